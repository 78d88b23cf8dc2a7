// Agent types, a client's own variant of the agent, skills and nested instructions.

import { rmSync, symlinkSync } from "node:fs";
import { call, expect, Follower, MODEL, type Recorded, reply, say, test } from "../harness/index.ts";

const systemOf = (request?: Recorded) => request?.texts("system")[0] ?? "";
const asOnWindows = (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
const skill = (description: string) => `---\ndescription: ${description}\n---\nThe steps.\n`;
const reading = (...paths: string[]) => reply({ calls: paths.map((path) => ["read", { path }]) });

const REVIEWER = asOnWindows(`---
description: >-
  Reviews
  a change.
model: careful
tools: Read, Grep
---
You review.
Be brief.
`);

test("--agent gives a session the type's prompt, model and tools for good", async ({ horon, endpoint }) => {
  const file = horon.write(`${horon.home}/agents/reviewer.md`, REVIEWER);
  endpoint.fallback = say("ok");
  await horon.cli(["run", "--agent", "reviewer", "--model", "mine", "go"]);
  const id = (await horon.cli(["spawn", "--agent", "reviewer"])).stdout.trim();
  rmSync(file);
  await horon.cli(["stop"]);
  await horon.cli(["run", "--session", id, "go"]);
  const fork = await (await horon.client()).call("session.fork", { session: id });
  await horon.cli(["run", "--session", fork.id, "--model", "other", "go"]);
  expect(endpoint.turns.map((request) => request.body.model)).toEqual(["mine", "careful", "other"]);
  for (const request of endpoint.turns) {
    expect(systemOf(request)).toMatch(/^You review\.\nBe brief\.\n\nFolder: /);
    expect(request?.tools).toEqual(["read", "grep"]);
  }
  expect(fork.agent).toBe("reviewer");
});

test("a type that is missing or broken is refused with its cause", async ({ horon, endpoint }) => {
  horon.write(`${horon.home}/agents/broken.md`, '---\nmodel: a\ntools: "read" grep\n---\n');
  const refusal = (cause: string) => ({ code: 1, stderr: expect.stringContaining(cause) });
  expect(await horon.cli(["run", "--agent", "../config", "go"])).toMatchObject(refusal("The types are: horton."));
  expect(await horon.cli(["spawn", "--agent", "broken"])).toMatchObject(refusal("line 3 is not valid YAML"));
  endpoint.script(say("ok"));
  const run = await horon.cli(["run", "--agent", "horton", "go"]);
  expect(run).toMatchObject({ code: 0, stderr: expect.stringContaining("broken.md is left out") });
  expect(systemOf(endpoint.turns[0])).toMatch(/^You are Horton/);
});

test("a worker can be of a type that the parent was told of", async ({ horon, endpoint }) => {
  horon.configure({ profile: 'roles = { worker = "mid" }' });
  horon.write(`${horon.home}/agents/reviewer.md`, REVIEWER);
  const spawn = (more: object) => call("spawn_worker", { task: "look", ...more });
  const tries = [
    spawn({ agent: "nobody" }),
    spawn({ agent: "reviewer", tools: ["bash"] }),
    spawn({ agent: "reviewer" }),
  ];
  endpoint.script(...tries, say("fine"), say("ok"));
  await horon.cli(["run", "go"]);
  const [worker, last] = endpoint.turns.slice(3);
  expect(systemOf(last)).toContain("- reviewer: Reviews a change.");
  expect(last?.results).toEqual([
    expect.stringContaining("horton, reviewer"),
    expect.stringContaining("read, grep"),
    "fine",
  ]);
  expect([worker?.body.model, worker?.tools, last?.body.model]).toEqual(["careful", ["read", "grep"], MODEL]);
  expect(systemOf(worker)).toMatch(/^You review.*You are a worker/s);
});

test("the catalog shows what is sent, and a client builds its own agent on it", async ({ horon, endpoint }) => {
  endpoint.fallback = say("ok");
  await horon.cli(["run", "go"]);
  const client = await horon.client();
  const catalog = await client.call("agent.catalog", { cwd: horon.project });
  expect(catalog.tools).toEqual(endpoint.turns[0]?.body.tools?.map((tool) => tool.function));
  expect(systemOf(endpoint.turns[0]).startsWith(`${catalog.prompt}\n\nFolder`)).toBe(true);
  expect(catalog).toMatchObject({ agents: [{ name: "horton", prompt: catalog.prompt }], skills: [], warnings: [] });

  const agent = { prompt: `${catalog.prompt}\nAnswer in verse.`, tools: ["g*", "raed"] };
  const { id } = await client.call("session.create", { cwd: horon.project, agent });
  const events = await Follower.start(client, id);
  await client.call("session.prompt", { session: id, id: "1", text: "go" });
  expect((await events.next("warning")).text).toContain('"raed"');
  await events.next("turn_ended");
  expect(systemOf(endpoint.turns[1])).toContain("Answer in verse.\n\nFolder");
  expect(endpoint.turns[1]?.tools).toEqual(["grep", "glob"]);
});

test("skills are listed by description and read on demand, without asking", async ({ horon, endpoint }) => {
  const notes = horon.write(`${horon.home}/skills/notes/SKILL.md`, asOnWindows(skill("Use when: notes are due")));
  horon.write(`${horon.home}/skills/release/SKILL.md`, skill("The home's way"));
  const release = horon.write(".agents/skills/release/SKILL.md", skill("|\n  The project's\n  way"));
  horon.write(".agents/skills/mute/SKILL.md", "No header.");
  horon.write("../elsewhere/SKILL.md", skill("From outside"));
  symlinkSync(`${horon.root}/elsewhere`, `${horon.project}/.agents/skills/linked`);
  endpoint.script(reading(notes, release), say("ok"));
  const { stderr } = await horon.cli(["run", "go"]);
  const listed = `\n- notes (${notes}): Use when: notes are due\n- release (${release}): The project's way\n\n`;
  expect(systemOf(endpoint.turns[0])).toContain(listed);
  expect(systemOf(endpoint.turns[0])).not.toMatch(/The steps|From outside/);
  expect(endpoint.turns[1]?.results).toEqual(Array(2).fill(expect.stringContaining("The steps.")));
  const { skills, warnings } = await (await horon.client()).call("agent.catalog", { cwd: horon.project });
  expect(skills.map(({ path }) => path)).toEqual([notes, release]);
  expect(warnings).toEqual([expect.stringContaining("leaves the project"), expect.stringContaining("no description")]);
  for (const warning of warnings) expect(stderr).toContain(warning);
});

test("a skill that is added later joins at the next turn, and the prompt otherwise stays", async ({
  horon,
  endpoint,
}) => {
  endpoint.fallback = say("ok");
  await horon.cli(["run", "go"]);
  horon.write(".agents/skills/late/SKILL.md", skill("Came late"));
  await horon.cli(["run", "--continue", "go"]);
  horon.write("AGENTS.md", "Would show in a new system prompt.");
  await horon.cli(["run", "--continue", "go"]);
  expect(systemOf(endpoint.turns[1])).toContain("Came late");
  expect(systemOf(endpoint.turns[2])).toBe(systemOf(endpoint.turns[1]));
});

test("a nested AGENTS.md is given once, masked, and shows in the ledger", async ({ horon, endpoint }) => {
  horon.write(".env", "API_TOKEN=q8Zr41mXw07LpT3v\n");
  horon.write("AGENTS.md", "@root");
  const nested = [
    horon.write("app/AGENTS.md", asOnWindows("@app\nuses q8Zr41mXw07LpT3v\n")),
    horon.write("app/ui/AGENTS.md", "@ui"),
  ];
  horon.write("other/AGENTS.md", "@other");
  for (const path of ["top", "app/ui/a", "app/ui/b", "app/c"]) horon.write(path, "text");
  const added = call("write", { path: "other/new", content: "x" });
  endpoint.script(reading("top"), reading("app/ui/a", "app/ui/b"), say("ok"), reading("app/c"), added, say("ok"));
  await horon.cli(["run", "go"]);
  await horon.cli(["stop"]);
  await horon.cli(["run", "--continue", "more"]);
  const marks = endpoint.turns.map((request) => request.raw.toString().match(/@\w+/g)?.join(""));
  expect(marks).toEqual(["@root", "@root", ...Array(3).fill("@root@app@ui"), "@root@app@ui@other"]);
  expect(endpoint.turns[2]?.texts("user").at(-1)).toMatch(/\n\n@app\nuses .*API_TOKEN/);
  const client = await horon.client();
  const session = (await client.call("session.list", {})).sessions[0]?.id ?? "";
  const ledger = JSON.parse((await horon.cli(["egress", "list", session, "--json"])).stdout);
  expect(ledger.at(-1).files).toEqual(expect.arrayContaining(nested));
});

test("a nested AGENTS.md that is broken warns once, and one that a rule denies stays home", async ({
  horon,
  endpoint,
}) => {
  horon.write("old/AGENTS.md", Buffer.from("caf\xe9", "latin1"));
  horon.write("private/AGENTS.md", "@private");
  for (const path of ["old/a", "private/a"]) horon.write(path, "text");
  endpoint.script(reading("old/a", "private/a"), reading("old/a"), say("ok"));
  const { client, events, prompt } = await horon.session();
  await client.call("rules.add", { cwd: horon.project, rule: "read(private/AGENTS.md)", deny: true });
  await prompt("go");
  await events.next("turn_ended");
  expect(events.all("warning").map(({ text }) => text)).toEqual([expect.stringContaining("line 1 is not UTF-8")]);
  expect(endpoint.turns[2]?.texts("user")).toEqual(["go"]);
});

test("the command line lists skills and agent types, and says why one is left out", async ({ horon }) => {
  horon.write(".agents/skills/release/SKILL.md", "---\ndescription: Cut a release.\n---\nSteps.");
  horon.write(".agents/skills/bare/SKILL.md", "No description.");
  horon.write(`${horon.home}/agents/critic.md`, "---\ndescription: Finds faults.\ntools: read, grep\n---\nCriticise.");
  const skills = await horon.cli(["skills"]);
  expect(skills.stdout).toBe("release  Cut a release.\n");
  expect(skills.stderr).toMatch(/bare.*description/);
  expect((await horon.cli(["agents"])).stdout).toMatch(/^horton +- +all +.+\ncritic +- +read,grep +Finds faults.\n$/);
});

test("a deny rule that names one of Horon's own tools holds in every mode", async ({ horon, endpoint }) => {
  horon.configure({ tables: '[permissions]\ndeny = ["tool(spawn_worker)"]' });
  endpoint.script(call("spawn_worker", { task: "Look around." }), say("Done."));
  await horon.cli(["run", "--mode", "full", "Delegate"]);
  expect(endpoint.turns.map(({ results }) => results)).toEqual([
    [],
    ["Refused to call spawn_worker. The rule tool(spawn_worker) denies it."],
  ]);
});
