// The person's own skills and rules as installers and folders of dotfiles leave them: behind links.

import { link } from "../harness/files.ts";
import { call, expect, type Installation, type Recorded, reply, say } from "../harness/index.ts";
import { test } from "../harness/turns.ts";

const systemOf = (request?: Recorded) => request?.texts("system")[0] ?? "";

/** The folder is below the user's home. */
function skill(horon: Installation, folder: string): void {
  const name = folder.split("/").at(-1);
  horon.write(`${horon.user}/${folder}/SKILL.md`, `---\ndescription: Knows ${name}.\n---\nSteps of ${name}.`);
}

test("linked skills can be read and run where the model is told they are", async ({ horon, endpoint }) => {
  const { user, home } = horon;
  for (const folder of ["dot/agents/skills/added", "dot/one", "dot/two", "dot/three", "pack/skills/four"]) {
    skill(horon, folder);
  }
  horon.write(`${user}/dot/one/run.sh`, "echo ran");
  horon.write(`${user}/dot/claude/rules/style.md`, "@../tone.md");
  horon.write(`${user}/dot/claude/tone.md`, "Be brief.");
  const beside = [horon.write(`${user}/dot/private`, "PRIVATE"), horon.write(`${user}/dot/three/private`, "PRIVATE")];
  horon.git("init", `${user}/dot`);
  link("dot/agents", `${user}/.agents`);
  link("dot/claude", `${user}/.claude`);
  link(`${user}/.agents/skills/added`, `${user}/.claude/skills/added`);
  link("../../one", `${user}/.claude/skills/one`);
  link(`${user}/dot/two`, `${home}/skills/kind/two`);
  link(`${user}/dot/three/SKILL.md`, `${user}/.claude/skills/three/SKILL.md`);
  link(`${user}/pack/skills`, `${user}/.agents/skills/pack`);
  endpoint.script(say("ok"));
  await horon.cli(["run", "go"]);
  expect(systemOf(endpoint.turns[0])).toContain("Be brief.");
  const paths = systemOf(endpoint.turns[0]).match(/(?<=\()\S+SKILL.md/g) ?? [];
  const command = `cat ${[...paths, ...beside].join(" ")}; sh ${user}/dot/one/run.sh; echo > ${user}/dot/one/run.sh`;
  endpoint.script(reply({ calls: paths.map((path) => ["read", { path }]) }), call("bash", { command }), say("ok"));
  await horon.cli(["run", "go"]);
  const results = endpoint.turns.at(-1)?.results ?? [];
  const steps = ["added", "four", "one", "three", "two"].map((name) => `Steps of ${name}`);
  for (const text of [results.slice(0, -1).join(), results.at(-1)]) {
    expect(text?.match(/Steps of \w+|PRIVATE/g)?.sort()).toEqual(steps);
  }
  expect([results.at(-1), horon.read(`${user}/dot/one/run.sh`)]).toEqual([expect.stringContaining("ran"), "echo ran"]);
});

test("a link among the skills opens nothing but a skill", async ({ horon, endpoint }) => {
  const { user } = horon;
  skill(horon, ".claude/skills/honest");
  skill(horon, "other");
  horon.write(`${user}/SKILL.md`, "The whole home.");
  const names = [".git-credentials", "papers/diary.md", "other/data", "letter"];
  const files = names.map((name) => horon.write(`${user}/${name}`, "PRIVATE"));
  link(`${user}/.git-credentials`, `${user}/.claude/skills/keys/SKILL.md`);
  link(`${user}/papers`, `${user}/.claude/skills/papers`);
  link(`${user}/papers`, `${user}/.claude/skills/honest/data`);
  link(user, `${user}/.claude/skills/home`);
  // A command could point this one anywhere.
  link(`${user}/other`, `${horon.project}/skill`);
  link(`${horon.project}/skill`, `${user}/.claude/skills/swapped`);
  const command = `cat ${files.join(" ")}`;
  endpoint.script(reply({ calls: files.map((path) => ["read", { path }]) }), call("bash", { command }), say("ok"));
  const { stderr } = await horon.cli(["run", "go"]);
  expect(endpoint.turns).toHaveLength(3);
  expect(endpoint.turns[2]?.raw.toString()).not.toContain("PRIVATE");
  expect(stderr).toMatch(/keys\/SKILL.md is left out: it lies among keys/);
});

test("each of many linked skills can be found as the prompt says", async ({ horon, endpoint }) => {
  horon.configure({ profile: "context_window = 12000" });
  const place = `${horon.user}/.claude/skills`;
  for (let number = 0; number < 200; number++) {
    skill(horon, `dot/topic-${number}`);
    link(`../../dot/topic-${number}`, `${place}/topic-${number}`);
  }
  const path = `${place}/topic-197/SKILL.md`;
  endpoint.script(call("bash", { command: `grep -Rl topic-197 ${place}` }), call("read", { path }), say("ok"));
  await horon.cli(["run", "go"]);
  expect(systemOf(endpoint.turns[0])).toContain(`There are 200 in ${place}, behind links: run grep -R`);
  expect(endpoint.turns.at(-1)?.results).toEqual([path, "Steps of topic-197"].map((it) => expect.stringContaining(it)));
});
