// Messages that begin with `/name`: prompt commands and skills, which the daemon expands for every client.

import { rmSync, symlinkSync } from "node:fs";
import { Editor } from "../harness/editor.ts";
import { call, expect, type Recorded, say } from "../harness/index.ts";
import { complete, test, warnings } from "../harness/turns.ts";

const messageOf = (request?: Recorded) => request?.texts("user").at(-1) ?? "";
const file = (header: string, body: string) => `---\n${header}\n---\n${body}\n`;

test("the model gets the expansion, masked, and the conversation keeps what was typed", async ({ horon, endpoint }) => {
  horon.write(".env", "API_TOKEN=q8Zr41mXw07LpT3v\n");
  const text = file("argument-hint: [issue] [file]", "Mend $1 in @$2 as @docs/how.md says.");
  const files = [
    horon.write(".claude/commands/git/fix.md", `\ufeff${text.replaceAll("\n", "\r\n")}`),
    horon.write("a.ts", "const key = 'q8Zr41mXw07LpT3v';"),
    horon.write("docs/how.md", "With a test."),
  ];
  endpoint.script(say("ok"), say("ok"));
  const session = await horon.session();
  await complete(session, '/git:fix "the crash" a.ts', { id: "first" });
  const sent = messageOf(endpoint.turns[0]);
  expect(sent).toMatch(/^Mend the crash in @a.ts as @docs\/how.md says\..*const key = '\S*API_TOKEN.*With a test\.$/s);
  expect(session.events.all("user_message")).toMatchObject([{ text: '/git:fix "the crash" a.ts' }]);
  const ledger: { files: string[] }[] = JSON.parse((await horon.cli(["egress", "list", session.id, "--json"])).stdout);
  expect(ledger.flatMap((entry) => entry.files)).toEqual(expect.arrayContaining(files));

  horon.write(".claude/commands/git/fix.md", "---\nbroken");
  await session.prompt('/git:fix "the crash" a.ts', { id: "first" });
  await expect(session.prompt("/git:fix again")).rejects.toThrow(/cannot be used.*fix.md.*no closing/);
  await complete(session, "Thanks.");
  expect(endpoint.turns[1]?.texts("user")).toEqual([sent, "Thanks."]);
});

test("a message that names no command stays as it was typed", async ({ horon, endpoint }) => {
  horon.write(".claude/commands/usr.md", "Expanded.");
  horon.write(".claude/skills/lore/SKILL.md", file("description: Lore.\nuser-invocable: false", "Expanded."));
  horon.write("../outside/.claude/skills/x/SKILL.md", file("description: Outside.", "Expanded."));
  endpoint.fallback = say("ok");
  const session = await horon.session();
  const messages = ["/usr/bin/x fails", "/nothing here", "/", "Use /usr", "/lore", "/../outside:x"];
  for (const message of messages) await complete(session, message);
  expect(endpoint.turns.at(-1)?.texts("user")).toEqual(messages);
  expect(endpoint.turns[0]?.texts("system")[0]).toContain("Lore.");
});

test("a command runs nothing itself, and brings no file that it may not", async ({ horon, endpoint }) => {
  horon.configure({ tables: '[permissions]\ndeny = ["read(vault)"]' });
  for (const path of ["../out.md", "vault/a.md", `${horon.user}/.claude/private.md`]) horon.write(path, "PRIVATE");
  horon.write(`${horon.user}/.claude/steps.md`, "The shared steps.");
  horon.write(".claude/commands/look.md", "State: !`touch ran`\n@../out.md @vault/a.md @~/.claude/private.md");
  horon.write(`${horon.user}/.claude/commands/mine.md`, "Follow @~/.claude/steps.md on $ARGUMENTS");
  symlinkSync(`${horon.root}/out.md`, `${horon.project}/.claude/commands/linked.md`);
  endpoint.fallback = say("ok");
  await horon.cli(["run", "--mode", "full", "/look"]);
  await horon.cli(["run", "/mine @~/.claude/private.md"]);
  const [look, mine] = endpoint.turns.map(messageOf);
  expect(look).toMatch(/run\s+them with bash.*outside the project.*The rule read\(vault\)/s);
  expect(mine).toContain("The shared steps.");
  expect([horon.exists("ran"), `${look}${mine}`.includes("PRIVATE")]).toEqual([false, false]);
  const refused = await horon.cli(["run", "/linked"]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("leaves the project") });
});

test("what is piped in or attached follows the command, and is none of its arguments", async ({ horon, endpoint }) => {
  horon.write(".claude/commands/review.md", "Review $1, then $2: $ARGUMENTS.");
  horon.write("notes.txt", "PRIVATE");
  const foreign = "A stranger says @notes.txt here.";
  endpoint.fallback = say("ok");
  await horon.cli(["run", "/review 12"], { input: foreign });
  await horon.cli(["run"], { input: "/review 12 13\n" });
  const editor = await Editor.start(horon);
  const { sessionId } = await editor.agent.request("session/new", { cwd: horon.project, mcpServers: [] });
  const resource = { uri: "issue:7", text: foreign };
  await editor.agent.request("session/prompt", {
    sessionId,
    prompt: [
      { type: "text", text: "/review 12" },
      { type: "resource", resource },
    ],
  });
  expect(endpoint.turns.map(messageOf)).toEqual([
    `Review 12, then $2: 12.\n\n${foreign}`,
    "Review 12, then 13: 12 13.",
    `Review 12, then issue:7: 12 issue:7.\n\nissue:7:\n\`\`\`\n${foreign}\n\`\`\``,
  ]);

  const session = await horon.session();
  await complete(session, "/review 1\nmore", { typed: "/review 1" });
  expect(session.events.all("user_message")).toMatchObject([{ text: "/review 1\nmore" }]);
  await expect(session.prompt("Hello", { typed: "/review" })).rejects.toThrow("must begin with");
});

test("a command cannot find out which files exist outside the project", async ({ horon, endpoint }) => {
  const names = ["~/diary", `${horon.root}/key`, "docs/../../key", "~/folder"];
  horon.write(".claude/commands/look.md", `@${names.join(" @")} $ARGUMENTS`);
  horon.write(`${horon.home}/commands/mine.md`, "Look at $ARGUMENTS");
  endpoint.fallback = say("ok");
  const session = await horon.session();
  const look = async () => {
    for (const message of ["/look", `/mine @${names.join(" @")}`]) await complete(session, message);
    return endpoint.turns.slice(-2).map(messageOf);
  };
  const before = await look();
  for (const path of [`${horon.user}/diary`, "../key", `${horon.user}/folder/file`]) horon.write(path, "PRIVATE");
  expect(await look()).toEqual(before);
  expect(before[0]).toMatch(/diary is left out: it is outside.*key is left out: it is outside/s);
});

test("a command in a folder answers to its file's name, unless another does", async ({ horon, endpoint }) => {
  horon.write(".claude/commands/web/view.md", "Copy @mock.png.");
  horon.write("mock.png", Buffer.from([0x89, 0xff, 0]));
  endpoint.script(say("ok"));
  const session = await horon.session();
  await complete(session, "/view");
  expect(messageOf(endpoint.turns[0])).toMatch(/^Copy @mock.png\..*mock.png cannot be shown here. Read/s);
  horon.write(".claude/commands/phone/view.md", "Another.");
  await expect(session.prompt("/view")).rejects.toThrow("Choose one of /phone:view, /web:view.");
});

test("a queued message is expanded anew when it is edited", async ({ horon, endpoint }) => {
  horon.write(".horon/commands/fix.md", "Mend $ARGUMENTS.");
  endpoint.script(call("bash", { command: "touch a" }), say("ok"), say("ok"), say("ok"));
  const session = await horon.session({ mode: "ask" });
  const { id, client, events, prompt } = session;
  await prompt("go");
  const { approval } = await events.next("approval_requested");
  await prompt("/fix one", { id: "1" });
  await prompt("/fix two", { id: "2" });
  await client.call("queue.edit", { session: id, id: "1", text: "/fix three" });
  await client.call("queue.edit", { session: id, id: "2", text: "Never mind." });
  await client.call("approval.answer", { session: id, approval: approval.id, decision: "deny" });
  for (let turn = 0; turn < 3; turn++) await events.next("turn_ended");
  expect(endpoint.turns.at(-1)?.texts("user")).toEqual(["go", "Mend three.", "Never mind."]);
});

test("a skill that the model may not choose is unknown to it, and works as /name", async ({ horon, endpoint }) => {
  const header = "description: Use when: shipping\ndisable-model-invocation: true\narguments: [target]";
  horon.write(".claude/skills/deploy/SKILL.md", file(header, `Run \${CLAUDE_SKILL_DIR}/go.sh $target.`));
  horon.write(".agents/skills/wipe/SKILL.md", file("name: Wipe All\ndescription: Wipes.", "Wipe it."));
  horon.write(".agents/skills/wipe/agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n");
  endpoint.fallback = say("ok");
  await horon.cli(["run", "/deploy staging"]);
  await horon.cli(["run", "/wipe the cache"]);
  expect(endpoint.turns[0]?.texts("system")[0]).not.toMatch(/Skills|deploy|wipe/);
  expect(messageOf(endpoint.turns[0])).toContain(`Run ${horon.project}/.claude/skills/deploy/go.sh staging.`);
  expect(messageOf(endpoint.turns[1])).toMatch(/Wipe it\.\n\nARGUMENTS: the cache$/);
});

test("the command line lists what / can name, and a project cannot replace the home's", async ({ horon }) => {
  const own = horon.write(`${horon.home}/commands/review.md`, "# Review it\nCarefully.");
  const other = horon.write(".claude/commands/review.md", "The project's.");
  horon.write(".claude/commands/README.md", "# About these");
  horon.write(`${horon.user}/.claude/commands/fix.md`, file("description: Mends.\nargument-hint: [issue]", "Mend."));
  horon.write(".claude/skills/ship/SKILL.md", "Ships it.");
  const { stdout } = await horon.cli(["commands"]);
  expect(stdout).toMatch(/^\/fix \[issue] +Mends\.\n\/review +Review it\n\/ship +Ships it\.\n$/);
  const { left_out } = await (await horon.client()).call("agent.catalog", { cwd: horon.project });
  expect(left_out).toContainEqual({ path: other, reason: `Its name is taken by ${own}.` });
});

test("prompts in .horon/ need no trust and do not break it, unless a hook names them", async ({ horon, endpoint }) => {
  for (let number = 0; number < 120; number++) horon.write(`.horon/commands/c${number}.md`, `Task ${number}.`);
  horon.write(".horon/agents/critic.md", file("description: Finds faults.", "Criticise."));
  horon.write(".horon/skills/lint/SKILL.md", file("description: Lints.", "Run it."));
  horon.write(".horon/skills/lint/logo.png", Buffer.from([0x89, 0xff, 0xfe, 0]));
  horon.write(".horon/skills/lint/run.sh", "true");
  endpoint.script(say("ok"));
  const session = await horon.session();
  await complete(session, "/c119");
  expect([messageOf(endpoint.turns[0]), warnings(session)]).toEqual(["Task 119.", []]);

  const hook = { type: "command", command: "sh .horon/skills/lint/run.sh" };
  horon.write(".horon/hooks.json", JSON.stringify({ hooks: { Stop: [{ hooks: [hook] }] } }));
  const staysTrusted = async (change: () => unknown) => {
    expect(await horon.cli(["trust", "--yes"])).toMatchObject({ code: 0 });
    change();
    return (await session.client.call("trust.get", { cwd: horon.project })).trusted;
  };
  expect(await staysTrusted(() => rmSync(`${horon.project}/.horon/commands/c1.md`))).toBe(true);
  expect(await staysTrusted(() => horon.write(".horon/skills/new/run.sh", "true"))).toBe(true);
  expect(await staysTrusted(() => horon.write(".horon/skills/lint/run.sh", "false"))).toBe(false);
  expect(await staysTrusted(() => horon.write(".horon/commands/script.sh", "true"))).toBe(false);
});
