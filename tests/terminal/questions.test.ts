// Every kind of question, answered in a conversation at a real terminal.

import { hostOf } from "../harness/hosts.ts";
import { call, expect, Gate, reply, say, test, until } from "../harness/index.ts";
import { serverTable, startServers } from "../harness/mcp.ts";
import { PLAN_PROPOSED, QUESTIONS_ASKED } from "../harness/questions.ts";
import { READY, Tmux } from "../harness/tmux.ts";

/** Waits until the question that has printed this takes Enter. */
const asks = (terminal: Tmux, text: string) => terminal.has(new RegExp(`${text}.*Enter answers`, "s"));

test("a command and a change are shown in full, and no stray Enter approves one", async ({ horon, endpoint }) => {
  const gate = new Gate();
  const command = `touch first;${" ".repeat(300)}echo\u200b${"\n".repeat(60)}true`;
  const content = Array.from({ length: 60 }, (_, at) => `line ${at + 1}\n`).join("");
  endpoint.script(
    reply({ text: [gate.wait], calls: [["bash", { command, reason: "To mark the start" }]] }),
    call("write", { path: "second.txt", content }),
    call("bash", { command: "touch third" }),
    say("Over."),
  );
  const terminal = await Tmux.converse(horon, "horon --mode ask");
  await terminal.enter("go");
  await gate.reached;
  await terminal.type("half a message");
  await terminal.shows("half a message");
  gate.open();
  expect(await asks(terminal, "touch first")).toMatch(
    /│ touch first; ‹300 spaces› echo‹U\+200B›\n {2}│ ‹59 blank lines›\n {2}│ true\n.*says:\n {2}│ To mark the start/s,
  );
  expect(await terminal.screen()).not.toContain("Waiting for your answer");
  // The first Enter was meant for the message, and the last ones are one too many.
  await terminal.type("\rn\r\r\r");
  expect(await asks(terminal, "line 60")).toMatch(/› No\n.*Create second\.txt\?\n {2}│ second\.txt .*line 1\n/s);
  expect([horon.exists("first"), horon.exists("second.txt")]).toEqual([false, false]);
  await terminal.picture("question-write");
  await terminal.type("y\r\r");
  await asks(terminal, "touch third");
  await terminal.enter("not that one");
  await terminal.shows(/Over\..*› half a message/s);
  expect([horon.read("second.txt"), horon.exists("third")]).toEqual([content, false]);
  expect(endpoint.turns[3]?.results.at(-1)).toContain("not that one");
  expect(await terminal.all()).not.toContain("the user said no");
  expect((await terminal.all()).match(/line 30\n/g)).toHaveLength(1);
  await terminal.picture("question-answered", { whole: true });
});

test("a script may answer run as soon as it has read the question", async ({ horon, endpoint }) => {
  endpoint.script(...["one", "two", "three"].map((name) => call("bash", { command: `touch ${name}` })), say("Over."));
  const terminal = await Tmux.open(horon);
  await terminal.enter("horon run --mode ask go");
  for (const [name, line] of Object.entries({ one: "y\r", two: "n\r\r", three: "yes\n" })) {
    await terminal.has(`│ touch ${name}`);
    await terminal.type(line);
  }
  await terminal.has("Over.");
  expect(["one", "two", "three"].map((name) => horon.exists(name))).toEqual([true, false, true]);
});

test("the model's questions and its plan fit 40 columns and 10 rows without colour", async ({ horon, endpoint }) => {
  endpoint.script(
    call("ask_user", { questions: QUESTIONS_ASKED }),
    call("propose_plan", { plan: PLAN_PROPOSED }),
    say("Over."),
  );
  const env = { NO_COLOR: "1", EDITOR: "sed -i s/dinars/pesos/" };
  const terminal = await Tmux.converse(horon, "horon --mode plan", { columns: 40, rows: 10, env });
  await terminal.enter("go");
  await asks(terminal, "1 of 3");
  await terminal.picture("question-narrow");
  await terminal.enter("2");
  await asks(terminal, "2 of 3");
  await terminal.press("Down", "Space", "Down", "Down", "Space");
  await terminal.shows("▸ 3  [x] Dinar");
  await terminal.picture("question-ticks");
  await terminal.type("\rcurrency\r");
  await asks(terminal, "between currencies");
  expect(await terminal.screen()).toMatch(/Approve this plan\?\n▸ y {2}Yes, in workspace mode/);
  await terminal.enter("e");
  await asks(terminal, "pesos");
  await terminal.enter("a");
  expect(await terminal.has("Over.")).toMatch(/› Euro, Dinar\n.*› currency\n.*currencies\.\n {2}› Yes, in ask mode\n/s);
  const [answers, plan] = endpoint.turns[2]?.results ?? [];
  expect(answers?.match(/(?<=^A: ).*/gm)).toEqual(["The central bank's daily feed", "Euro; Dinar", "currency"]);
  expect(plan).toContain("yen and pesos");
  await terminal.picture("question-plan", { whole: true });
});

test("a worker's form is mended after a refusal, and a link is answered", async ({ horon, endpoint }) => {
  await startServers(horon, serverTable(horon, "asking"));
  endpoint.script(call("spawn_worker", { task: "Enrol" }), call("mcp__asking__enrol", {}), say("Enrolled"));
  endpoint.script(call("mcp__asking__pay", {}), say("Over."));
  const terminal = await Tmux.converse(horon, "horon --mode full");
  await terminal.enter("go");
  await asks(terminal, "in a worker's call.*│ Who enrols\\?‹U\\+001B›");
  await terminal.type("\rA\r\r\rtr0ub4dor\r");
  await asks(terminal, "plan: free.*Send this to asking");
  await terminal.enter("y");
  await asks(terminal, "! Name: .*1 of 4");
  await terminal.picture("question-form");
  await terminal.type("da\ry\r");
  await asks(terminal, "https://shop.example/pay.*The page is at shop.example");
  await terminal.enter("y");
  expect(await terminal.has("Over.")).not.toContain("tr0ub4dor");
  expect(JSON.parse(endpoint.turns[2]?.results[0] ?? "").content).toMatchObject({ name: "Ada", plan: "free" });
  expect(endpoint.turns[4]?.results.at(-1)).toContain("paid");
  await terminal.picture("question-forms", { whole: true });
});

test("a question outlasts a reload, and keeps typed words when another client or a crash closes it", async ({
  horon,
  endpoint,
}) => {
  endpoint.script(...["one", "two", "three"].map((name) => call("bash", { command: `touch ${name}` })));
  const session = await horon.session({ mode: "ask" });
  await session.prompt("go");
  const { approval } = await session.events.next("approval_requested");
  const terminal = await Tmux.open(horon);
  await terminal.enter(`horon resume ${session.id}`);
  await asks(terminal, "touch one");
  await terminal.type("first words");
  await terminal.shows("▸ first words");
  await session.client.call("approval.answer", { session: session.id, approval: approval.id, decision: "allow" });
  await asks(terminal, "Answered elsewhere: yes.*touch two");
  expect((await horon.cli(["reload"])).code).toBe(0);
  await terminal.enter("y");
  await asks(terminal, "touch three");
  expect(horon.exists("two")).toBe(true);
  await terminal.type("second words");
  await terminal.shows("▸ second words");
  await horon.killDaemon();
  await terminal.has("Withdrawn without an answer.");
  expect(await terminal.shows(/› (first|second) words\s+(first|second) words/)).not.toContain("Enter answers");
  expect(horon.exists("three")).toBe(false);
});

test("a job asks for a host between turns, and rings the bell", async ({ horon, endpoint }) => {
  const { address, job } = hostOf(endpoint);
  endpoint.script(call(...job), say("Started."));
  const terminal = await Tmux.converse(horon);
  await terminal.enter("go");
  await terminal.shows(new RegExp(`Started\\..*${READY.source}`, "s"));
  horon.write("go", "");
  await asks(terminal, `Connect to ${address}`);
  expect(await terminal.ask("#{window_bell_flag}")).toBe("1");
  await terminal.picture("question-host");
  await terminal.press("Down", "Enter");
  await until("the job's answer", () => horon.exists("got"));
  await terminal.shows(`always in this project: host(${address})`);
  expect((await horon.cli(["rules"])).stdout).toContain(`host(${address})`);
});
