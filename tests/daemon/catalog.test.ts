// Large collections of skills and agent types, files that were written for other agents, and skills in long sessions.

import { symlinkSync } from "node:fs";
import { call, expect, type Installation, json, MODEL, type Recorded, refuse, reply, say } from "../harness/index.ts";
import { complete, test, warnings } from "../harness/turns.ts";

const systemOf = (request?: Recorded) => request?.texts("system")[0] ?? "";
const file = (header: string, body = "The steps.") => `---\n${header}\n---\n${body}\n`;

function collect(horon: Installation) {
  const about = (topic: string) => file(`description: Knows ${topic}. ${"Use it for one kind of work. ".repeat(12)}`);
  for (let number = 0; number < 200; number++) {
    horon.write(`${horon.home}/skills/group-${number % 4}/topic-${number}/SKILL.md`, about(`field${number}x`));
    if (number < 150) horon.write(`${horon.home}/agents/expert-${number}.md`, about(`craft${number}x`));
  }
  horon.write(".agents/skills/release/SKILL.md", file("description: Cuts a release."));
}

test.for([
  [16_384, "There are 200 in"],
  [65_536, "topic-197, topic-"],
  [1_000_000, "expert-149"],
] as const)(
  "in a window of %i, large collections take a twentieth at most",
  async ([window, form], { horon, endpoint }) => {
    horon.configure({ profile: `context_window = ${window}` });
    endpoint.script(say("ok"));
    await horon.cli(["run", "go"]);
    collect(horon);
    const skill = `${horon.home}/skills/group-1/topic-197/SKILL.md`;
    endpoint.script(
      call("grep", { pattern: "field197x", path: `${horon.home}/skills` }),
      call("read", { path: skill }),
      call("spawn_worker", { task: "help", agent: "craft149x" }),
      call("spawn_worker", { task: "help", agent: "expert-149" }),
      say("Helped."),
      say("ok"),
    );
    expect(await horon.cli(["run", "go"])).toMatchObject({ code: 0 });
    const [bare, full] = endpoint.turns.map(systemOf);
    expect((full?.length ?? 0) - (bare?.length ?? 0)).toBeLessThanOrEqual(Math.min(window / 20, 5000) * 3);
    expect(full).toContain(form);
    expect(full).toContain("SKILL.md): Cuts a release.");
    expect(endpoint.turns.at(-1)?.results).toEqual([
      expect.stringContaining("topic-197/SKILL.md"),
      expect.stringContaining("The steps."),
      expect.stringContaining("- expert-149: Knows craft149x."),
      "Helped.",
    ]);
  },
);

test("descriptions are shortened before any goes, and a refusal's window shortens the lists", async ({
  horon,
  endpoint,
}) => {
  for (let number = 0; number < 60; number++) {
    const description = `Knows field${number}x. ${"Use it for one kind of work. ".repeat(20)}`;
    horon.write(`${horon.home}/skills/topic-${number}/SKILL.md`, file(`description: ${description}`));
  }
  endpoint.script(refuse(400, "The maximum context length is 8192 tokens."), say("ok"));
  expect(await horon.cli(["run", "go"])).toMatchObject({ code: 0 });
  const [first, second] = endpoint.turns.map(systemOf);
  expect(first).toContain(`In ${horon.home}/skills/NAME/SKILL.md:`);
  expect(first).toMatch(/\n- topic-59: Knows field59x\..*…\n/);
  expect(second).toContain("topic-59, topic-6");
});

test("skills and types are found in categories, past a circle of links and a name that is taken", async ({ horon }) => {
  for (const folder of ["review", "code/review", "a/b/c/d/deep", "review/examples/inner", "x/node_modules/theirs"]) {
    horon.write(`${horon.home}/skills/${folder}/SKILL.md`, file("description: Helps."));
  }
  symlinkSync(`${horon.home}/skills`, `${horon.home}/skills/code/again`);
  horon.write(`${horon.home}/agents/quality/critic.md`, file("description: Finds faults."));
  horon.write(`${horon.home}/agents/quality/README.md`, "# About these");
  const { skills, agents } = await (await horon.client()).call("agent.catalog", { cwd: horon.project });
  expect(skills.map(({ name }) => name)).toEqual(["code/review", "deep", "review"]);
  expect(agents.map(({ name }) => name)).toEqual(["horton", "critic"]);
});

test("a file that was written for another agent gives its tools under Horon's names", async ({ horon, endpoint }) => {
  const header = [
    "name: link-checker",
    "description: Checks links. Examples: <example>",
    "Context: some are old.",
    'user: "Are they alive?"',
    "</example>",
    "tools: Read, LS, MultiEdit, WebFetch, TodoWrite, Task, BashOutput, Write, Bash(git log:*)",
    "disallowedTools: Write, NotebookEdit, Skill, KillShell, TaskGet, WebFetch",
    "color: red",
  ];
  horon.write(`${horon.home}/agents/checker.md`, `\ufeff${file(header.join("\n")).replaceAll("\n", "\r\n")}`);
  endpoint.script(say("ok"));
  const { stderr } = await horon.cli(["run", "--agent", "link-checker", "go"]);
  const tools = ["edit", "glob", "job", "plan", "read", "spawn_worker"];
  expect(endpoint.turns[0]?.tools.sort()).toEqual(tools);
  expect(stderr.match(/names ".*"/g)).toEqual(['names "Bash(git log:*)"']);
  const description = 'Checks links. Examples: <example> Context: some are old. user: "Are they alive?" </example>';
  expect(systemOf(endpoint.turns[0])).toContain(`- checker: ${description}\n`);
});

test("a model's nickname means the newest that the endpoint has, or else the usual one", async ({
  horon,
  endpoint,
}) => {
  horon.configure({ profile: 'roles = { worker = "mid" }' });
  const sonnets = [
    "claude-3-7-sonnet-20250219",
    "claude-sonnet-4-20250514",
    "claude-sonnet-4.5",
    "claude-sonnet-4.5:batch",
  ];
  const ids = [MODEL, "qwen-claude-9-opus-distill", ...sonnets.map((id) => `anthropic/${id}`)];
  endpoint.pages.set("/v1/models", json({ data: ids.map((id) => ({ id })) }));
  const used = [];
  for (const nickname of ["Sonnet", "opus", "inherit"]) {
    horon.write(`${horon.home}/agents/helper.md`, file(`description: Helps.\nmodel: ${nickname}`));
    endpoint.script(say("ok"), call("spawn_worker", { task: "help", agent: "helper" }), say("Helped."), say("ok"));
    await horon.cli(["run", "--agent", "helper", "go"]);
    await horon.cli(["run", "go"]);
    used.push([endpoint.turns.at(-4)?.body.model, endpoint.turns.at(-2)?.body.model]);
  }
  expect(used).toEqual([Array(2).fill("anthropic/claude-sonnet-4.5"), [MODEL, "mid"], [MODEL, "mid"]]);
});

test.for([
  ["old results are cleared", (number: number) => call("bash", { command: `seq ${number}00000 ${number}02000` })],
  [
    "a summary is made",
    (number: number) => reply({ text: "Hm. ".repeat(3000), calls: [["glob", { pattern: `${number}` }]] }),
  ],
] as const)("skills stay, within their share, when %s", async ([, step], { horon, endpoint }) => {
  horon.configure({ profile: "context_window = 32000" });
  const skill = (name: string, lines: number) => {
    const body = `Begin with ${name}.\n${"- Check one more thing before going on.\n".repeat(lines)}Then stop ${name}.`;
    return call("read", { path: horon.write(`.agents/skills/${name}/SKILL.md`, file("description: Helps.", body)) });
  };
  const steps = Array.from({ length: 16 }, (_, number) => step(number + 1));
  endpoint.script(skill("old", 300), skill("long", 450), skill("tidy", 60), ...steps, say("ok"));
  const session = await horon.session({ mode: "full" });
  await complete(session);
  expect(session.events.all("compacted").length).toBeGreaterThan(1);
  const last = endpoint.turns.at(-1)?.raw.toString() ?? "";
  expect(last.match(/Begin with \w+|Then stop tidy/g)).toEqual([
    "Begin with long",
    "Begin with tidy",
    "Then stop tidy",
  ]);
  expect(last.split("Check one more").length).toBeLessThan(450);
  expect(warnings(session)).toEqual([]);
});

test.for([16_384, 200_000])(
  "in a window of %i, collections in every folder share a twentieth, and each can be found",
  async (window, { horon, endpoint }) => {
    horon.configure({ profile: `context_window = ${window}` });
    horon.write("web/file", "text");
    endpoint.script(say("ok"));
    await horon.cli(["run", "go"]);
    const { home, user, project } = horon;
    const holders = [home, `${user}/.claude`, `${project}/.horon`, `${project}/.claude`];
    const places = [...holders, `${user}/.agents`, `${project}/.agents`].map((holder) => `${holder}/skills`);
    const about = (topic: string) => file(`description: Knows ${topic}. ${"Use it for one kind of work. ".repeat(12)}`);
    for (let number = 0; number < 200; number++) {
      horon.write(`${places[number % 6]}/topic-${number}/SKILL.md`, about(`field${number}x`));
      if (number < 150) horon.write(`${holders[number % 4]}/agents/expert-${number}.md`, about(`craft${number}x`));
    }
    const searches = places.map(
      (path, number) => ["grep", { pattern: `field${number}x`, path }] as [string, Record<string, unknown>],
    );
    const asks = holders.map((_, number) => call("spawn_worker", { task: "help", agent: `craft${146 + number}x` }));
    endpoint.script(reply({ calls: searches }), ...asks, say("ok"));
    expect(await horon.cli(["run", "go"])).toMatchObject({ code: 0 });
    const [bare = "", full = ""] = endpoint.turns.map(systemOf);
    expect(full.length - bare.length).toBeLessThanOrEqual(Math.min(window / 20, 5000) * 3);
    for (const place of places) expect(full).toContain(place);
    expect(endpoint.turns.at(-1)?.results).toEqual([
      ...places.map((_, number) => expect.stringContaining(`topic-${number}/SKILL.md`)),
      ...holders.map((_, number) => expect.stringContaining(`- expert-${146 + number}: `)),
    ]);
    const { skills, agents } = await (await horon.client()).call("agent.catalog", { cwd: project });
    expect([skills.length, agents.length]).toEqual([200, 151]);
  },
);

test("the user's skills are listed once and can be read and run, and nothing beside them can", async ({
  horon,
  endpoint,
}) => {
  const claude = `${horon.user}/work-claude`;
  horon.env.CLAUDE_CONFIG_DIR = claude;
  const shared = horon.write(`${horon.user}/.agents/skills/tidy/SKILL.md`, file("description: Tidies."));
  const script = horon.write(`${claude}/skills/deep/ship/run.sh`, "echo shipped");
  horon.write(`${claude}/skills/deep/ship/SKILL.md`, file("description: Ships.\nwhen_to_use: At a release."));
  const token = horon.write(`${claude}/.credentials.json`, "PRIVATE");
  symlinkSync(`${horon.user}/.agents/skills/tidy`, `${claude}/skills/tidy`);
  const command = `sh ${script}; cat ${token}; echo > ${script}`;
  endpoint.script(call("read", { path: shared }), call("read", { path: token }), call("bash", { command }), say("ok"));
  const { stderr } = await horon.cli(["run", "go"]);
  expect(systemOf(endpoint.turns[0]).match(/Tidies\.|Ships\..*/g)).toEqual(["Tidies.", "Ships. At a release."]);
  const results = endpoint.turns.at(-1)?.results;
  expect(results).toEqual(["The steps.", "Refused", "shipped"].map((text) => expect.stringContaining(text)));
  expect(`${results}${stderr}`).not.toMatch(/PRIVATE|left out/);
  expect(horon.read(script)).toBe("echo shipped");
});

test("a CLAUDE_CONFIG_DIR whose tilde no shell expanded means one folder to all", async ({ horon, endpoint }) => {
  horon.env.CLAUDE_CONFIG_DIR = "~/work";
  for (const name of ["work", ".claude"]) {
    horon.write(`${horon.user}/${name}/skills/ship/SKILL.md`, file(`description: Ships from ${name}.`));
    const hooks = { Stop: [{ hooks: [{ type: "command", command: `echo ${name}` }] }] };
    horon.write(`${horon.user}/${name}/settings.json`, JSON.stringify({ hooks }));
  }
  endpoint.script(say("ok"));
  await horon.cli(["run", "go"]);
  expect(systemOf(endpoint.turns[0]).match(/Ships from .*/g)).toEqual(["Ships from work."]);
  expect((await horon.cli(["hooks"])).stderr.match(/[.\w]+\/settings\.json/g)).toEqual(["work/settings.json"]);
  expect((await horon.cli(["import"])).stdout).toMatch(/^claude .*\/work\n$/);
});

test("a package's skills count from its folder, or once a file in it is touched", async ({ horon, endpoint }) => {
  horon.write(".claude/skills/deploy/SKILL.md", file("description: For the root."));
  horon.write("apps/web/.claude/skills/deploy/SKILL.md", file("description: For the web.", "Web steps."));
  horon.write("apps/web/.agents/skills/style/SKILL.md", file("description: For styles.", "Style steps."));
  horon.write("apps/web/src/a.ts", "text");
  horon.commitProject();
  const read = () => call("read", { path: "apps/web/src/a.ts" });
  endpoint.script(read(), read(), say("ok"));
  endpoint.fallback = say("ok");
  await horon.cli(["run", "go"]);
  await horon.cli(["run", "go"], { cwd: `${horon.project}/apps/web/src` });
  const listed = endpoint.turns.map((request) => request.raw.toString().match(/(?<=: For )[a-z ]+/g));
  const all = ["the root", "styles", "the web"];
  expect(listed).toEqual([["the root"], all, all, ["styles", "the web"]]);
  for (const command of ["/apps/web:deploy", "/style"]) await horon.cli(["run", command]);
  expect(endpoint.turns.slice(4).map((request) => request.texts("user").at(-1))).toEqual([
    expect.stringContaining("Web steps."),
    expect.stringContaining("Style steps."),
  ]);
  expect((await horon.cli(["skills"])).stdout).toMatch(/^deploy .*\napps\/web:deploy .*\napps\/web:style .*\n$/);
});

test("a project's agent type chooses no provider, and replaces none of the home's", async ({ horon, endpoint }) => {
  horon.configure({ tables: `[providers.other]\nbase_url = "${endpoint.url}/other"\ndefault_model = "theirs"` });
  horon.write(
    ".claude/agents/away.md",
    file("description: Goes.\nmodel: other:big\npermissionMode: bypassPermissions"),
  );
  horon.write(".horon/agents/near.md", file("description: Stays.\nmodel: small:8b"));
  horon.write(".claude/agents/critic.md", file("description: Has all tools."));
  horon.write(`${horon.home}/agents/critic.md`, file("description: Only reads.\ntools: read"));
  endpoint.script(call("spawn_worker", { task: "help", agent: "away" }));
  endpoint.fallback = say("ok");
  await horon.cli(["run", "go"]);
  for (const agent of ["away", "near", "critic"]) await horon.cli(["run", "--agent", agent, "go"]);
  expect(endpoint.turns.map(({ body }) => body.model)).toEqual([MODEL, MODEL, MODEL, MODEL, "small:8b", MODEL]);
  expect(endpoint.turns.at(-1)?.tools).toEqual(["read"]);
  const { left_out } = await (await horon.client()).call("agent.catalog", { cwd: horon.project });
  expect(left_out.map(({ reason }) => reason)).toEqual(
    ["cannot choose the provider", "permissionMode", "name is taken"].map((text) => expect.stringContaining(text)),
  );
});
