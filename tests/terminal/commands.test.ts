// The conversation's own `/` commands, typed at a terminal.

import { rmSync } from "node:fs";
import {
  type Call,
  call,
  expect,
  Gate,
  json,
  MODEL,
  play,
  refuse,
  SIDE_ANSWER,
  say,
  test,
  until,
} from "../harness/index.ts";
import { READY, Tmux } from "../harness/tmux.ts";

/** Runs a command, and gives what is printed after its echo once that has `wanted`. */
async function command(terminal: Tmux, line: string, wanted: RegExp | string): Promise<string> {
  const echoes = (text: string) => text.split(`› ${line}\n`);
  await terminal.shows(READY);
  const before = echoes(await terminal.all()).length;
  await terminal.enter(line);
  let printed = "";
  await until(`${wanted} after ${line}`, async () => {
    printed = echoes(await terminal.all())[before] ?? "";
    return typeof wanted === "string" ? printed.includes(wanted) : wanted.test(printed);
  }).catch(async (error: Error) => {
    throw new Error(`${error.message} The terminal shows:\n${await terminal.screen()}`);
  });
  return printed;
}

test("a slip or a command with words after it is kept from the model, and the person's own reach it", async ({
  horon,
  endpoint,
}) => {
  horon.write(`${horon.home}/commands/undo.md`, "Reverse $ARGUMENTS");
  horon.write("web/.claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ships.\n---\nShip it.");
  endpoint.fallback = say("Heard.");
  const terminal = await Tmux.converse(horon, "horon", { rows: 50 });
  expect(await command(terminal, "/help", "Ctrl-Z")).toMatch(/\/diff \[--all\] \[PATH\] +Show what this session/);
  await terminal.picture("commands-help");
  await command(terminal, "/redo", "this conversation begins with your first message");

  for (const [text, cause] of [
    ["/undp", "Did you mean /undo?"],
    ["/new tests for the parser", "/new takes nothing after its name"],
  ] as const) {
    await terminal.enter(text);
    await terminal.shows(cause);
    await terminal.shows(new RegExp(`^› ${text}$`, "m"));
    await terminal.press("C-c");
    await terminal.shows(READY);
  }
  await terminal.paste("/quit");
  await terminal.press("Enter");
  await terminal.shows(/not pasted\..*^› \/quit$/ms);
  await terminal.press("C-c");
  expect((await horon.cli(["sessions", "list"])).stdout).toBe("");

  const messages = [" /new tests", "/tmp is full", "/undo the rename", "/ship"];
  for (const message of messages) await terminal.enter(message);
  const heard = (await endpoint.turn(3)).texts("user");
  expect(heard.map((text) => text.trim().split("\n").at(-1))).toEqual([
    "/new tests",
    "/tmp is full",
    "Reverse the rename",
    "Ship it.",
  ]);
});

test("the model, effort and mode are chosen, although a provider does not answer", async ({ horon, endpoint }) => {
  const gate = new Gate();
  horon.configure({ tables: `[providers.slow]\nbase_url = "${endpoint.origin}/slow"\nauth = "none"` });
  const big = { id: "big-one", context_length: 200_000, pricing: { prompt: "0.000003", completion: "0.000015" } };
  endpoint.pages.set("/v1/models", json({ data: [big, { id: MODEL }] }));
  endpoint.pages.set("/slow/models", () => gate.wait().then(() => json({ data: [{ id: "latecomer" }] })));
  endpoint.fallback = say("Heard.");
  const terminal = await Tmux.converse(horon);

  const list = await command(terminal, "/model", "big-one");
  expect(list).toContain("slow has not answered yet.");
  expect(list).toMatch(/scripted:scripted ✓\n.*scripted:big-one +200,000 tokens · \$3.00 in, \$15.00 out/);
  await terminal.picture("commands-model");
  gate.open();
  await terminal.type("latec");
  await terminal.shows("slow:latecomer");
  await terminal.press("Escape");
  await terminal.shows("The model stays scripted.");

  await command(terminal, "/model big-on3", "Use that name anyway?");
  await terminal.press("Enter");
  await terminal.shows(/big-on3\.\n\nThe model stays scripted\./);
  await command(terminal, "/model big-one", "The model is big-one");
  await command(terminal, "/effort high", "The effort is high");
  await command(terminal, "/mode", /workspace ✓ +Free inside the project/);
  await terminal.press("Up", "Enter");
  await terminal.shows("The mode is ask.");
  await terminal.enter("hi");
  expect((await endpoint.turn(0)).body).toMatchObject({ model: "big-one", reasoning_effort: "high" });

  const client = await horon.client();
  const settings = async () => (await client.call("session.list", {})).sessions[0]?.settings;
  expect(await settings()).toMatchObject({ mode: "ask" });
  await terminal.press("BTab", "BTab");
  await expect.poll(settings).toMatchObject({ mode: "plan" });
  await command(terminal, "/model scripted", "• Model: scripted\n");
  await command(terminal, "/model slow:latecomer", "slow gets the whole conversation");
  expect(await settings()).toMatchObject({ profile: "slow", model: "latecomer" });
});

test("changes are shown, taken back and made again, and a later change is overwritten only after a yes", async ({
  horon,
  endpoint,
}) => {
  horon.write("src/a.txt", "one\n");
  await play({ horon, endpoint }, [
    "echo draft > src/a.txt; touch scrap",
    "echo two > src/a.txt; rm scrap",
    "printf 'new\\033[2J\\n' > b.txt",
  ]);
  const terminal = await Tmux.converse(horon, "horon --continue", { rows: 40 });
  const diff = await command(terminal, "/diff", "  src/a.txt +1 −1");
  expect(diff).toMatch(/b\.txt \(new\).*new\\u\{1b\}\[2J.*src\/a\.txt \+1 −1\n1 - one\n1 \+ two\n/s);
  expect(diff).toContain("Changed by this session: 2 files +2 −1\n  b.txt (new) +1\n  src/a.txt +1 −1\n");
  expect(await command(terminal, "/diff src", "1 file")).not.toContain("b.txt");
  await command(terminal, "/diff --all", "no git repository");
  await terminal.picture("commands-diff");

  await command(terminal, "/undo", "• Restored b.txt");
  expect(horon.exists("b.txt")).toBe(false);
  await command(terminal, "/redo", "• Redid the change to b.txt");
  expect(await terminal.all()).not.toContain("Took back");
  horon.commitProject();
  horon.write("b.txt", "mine\n");
  await command(terminal, "/diff --all", /mine.*Uncommitted: 1 file/s);
  expect(await command(terminal, "/undo", "Overwrite the later changes?")).toContain("touched: b.txt");
  await terminal.press("Enter");
  await terminal.shows("No file was touched.");
  expect(horon.read("b.txt")).toBe("mine\n");

  await command(terminal, "/restore", "Go back to before which change?");
  await terminal.press("Down", "Down", "Enter");
  expect(await terminal.shows("Go back?")).toMatch(/takes back 3 changes:\n +printf .*\n +echo two .*\n +echo draft/);
  await terminal.picture("commands-restore");
  await terminal.enter("yes");
  await terminal.shows("Overwrite the later changes?");
  await terminal.enter("yes");
  await terminal.shows("Overwrote a later change to b.txt");
  expect([horon.read("src/a.txt"), horon.exists("b.txt")]).toEqual(["one\n", false]);
  await command(terminal, "/diff", "This session has no changes.");
});

test("jobs are read, opened and stopped, and what was sent is shown, at 40 columns", async ({ horon, endpoint }) => {
  horon.write("notes.txt", "a note\n");
  horon.write(
    "serve.cjs",
    `require("http").createServer((_, out) => out.end("served")).listen(0, "127.0.0.1", () => console.log("ready"));`,
  );
  const calls: Call[] = [
    ["read", { path: "notes.txt" }],
    ["bash", { command: "node serve.cjs", background: true }],
  ];
  await play({ horon, endpoint }, calls);
  await until("the port", async () => JSON.parse((await horon.cli(["jobs", "list", "--json"])).stdout)[0]?.ports[0]);
  await until("the output", async () => (await horon.cli(["jobs", "output", "1"])).stdout);
  const terminal = await Tmux.converse(horon, "horon --continue", { columns: 40 });

  await command(terminal, "/jobs", /Job 1 node serve.cjs\n +running.*Stop job 1/s);
  await terminal.picture("commands-jobs");
  await terminal.press("Enter");
  await terminal.shows("The output of job 1\nready");
  await command(terminal, "/jobs", "Open port");
  await terminal.press("Down", "Enter");
  const [url = ""] = /^http:\S+$/m.exec(await terminal.shows(/ends:\nhttp:/)) ?? [];
  expect(await (await fetch(url)).text()).toBe("served");
  await command(terminal, "/jobs", "Stop job 1");
  await terminal.enter("stop");
  await terminal.shows("Job 1 has ended.");
  await expect(fetch(url)).rejects.toThrow();

  expect(await command(terminal, "/sent", "Look at one?")).toMatch(/Sent to\n +127\.0\.0\.1.*in it\n +notes\.txt/s);
  await terminal.picture("commands-sent");
  await terminal.enter("turn");
  const request = await terminal.has("For all of it");
  expect(request).toMatch(/POST.*carries notes\.txt.*New since.*\nassistant\n.*name:\s+bash.*serve\.cjs.*\ntool\n/s);
  expect(request).not.toContain('"role"');
  await terminal.picture("commands-request");
});

test("a session is continued, renamed, left for a new one and found again", async ({ horon, endpoint }) => {
  const terminal = await Tmux.open(horon);
  await terminal.enter("horon resume");
  await terminal.shows(/There is no session to resume yet.*\n\$$/s);

  endpoint.script(say("About pelicans."), refuse(400, "Not now."), say("Second try."));
  await horon.cli(["run", "--cwd", horon.user, "birds"]);
  await terminal.enter("horon");
  await terminal.shows(READY);
  await terminal.enter("hello");
  await terminal.shows("Not now.");
  await command(terminal, "/continue", "Second try.");
  await command(terminal, "/continue", "There is nothing to continue");
  await command(terminal, "/rename My own title", "The title is now");
  const client = await horon.client();
  const [mine] = (await client.call("session.list", { cwd: horon.project })).sessions;
  expect(mine?.title).toBe("My own title");
  await command(terminal, "/compact", "too short to compact");

  const asking = await horon.session({ mode: "ask" });
  endpoint.script(call("bash", { command: "touch x" }));
  await asking.prompt("touch it");
  await asking.events.next("approval_requested");
  await command(terminal, "/new", `/resume ${mine?.id}`);
  const list = await command(terminal, "/resume", "· ~");
  expect(list).toMatch(/has a question · just now · this folder\n.*My own title .*this folder\n.*· ~$/m);
  await terminal.picture("commands-resume");
  await terminal.type("pelican");
  await terminal.shows(/~ · .*pelicans/);
  await terminal.press("Enter");
  await terminal.shows(/› birds\n+.*About pelicans\./);

  await command(terminal, `/resume ${asking.id}`, "touch x");
  await asking.client.call("session.cancel", { session: asking.id });
  await command(terminal, "/exit", `resume ${asking.id}`);
  expect(endpoint.turns).toHaveLength(4);
});

test("a running turn is not left unasked, and /continue sends the queue after a stop", async ({ horon, endpoint }) => {
  endpoint.script(say("Working\n\n", new Gate().wait), say("Second answer."));
  const terminal = await Tmux.converse(horon);
  await terminal.enter("first");
  await terminal.shows("Working");
  await terminal.enter("second");
  await terminal.enter("/clear");
  await terminal.shows("Should it go on?");
  await terminal.enter("stay");
  await terminal.shows("Esc stops");
  await terminal.press("Escape");
  await terminal.shows("/continue sends the queue");
  await terminal.enter("/continue");
  await terminal.shows("Second answer.");
  expect(endpoint.turns[1]?.texts("user").at(-1)).toContain("second");
});

test("a project's files are trusted, and the context is shortened, without leaving", async ({ horon, endpoint }) => {
  horon.write(".horon/config.toml", '# \u200bhidden\n[permissions]\nallow = ["bash(make)"]\n');
  endpoint.script(say("A long answer. ".repeat(2_000)), say("Short."));
  endpoint.fallback = say("Third.");
  const terminal = await Tmux.converse(horon);
  await terminal.shows("are not trusted yet. /trust shows them.");
  await terminal.enter("first");
  await terminal.has("until you trust them: /trust.");
  await terminal.shows("tokens in");
  const client = await horon.client();
  const isTrusted = async () => (await client.call("trust.get", { cwd: horon.project })).trusted;
  expect(await command(terminal, "/trust", "Trust exactly")).toContain("│ # ‹U+200B›hidden\n  │ [permissions]\n");
  await terminal.picture("commands-trust");
  await terminal.press("Enter");
  await terminal.shows("The files are not trusted.");
  await command(terminal, "/trust", "Trust exactly");
  horon.write(".horon/config.toml", '[permissions]\nallow = ["full(make)"]\n');
  await terminal.enter("yes");
  await terminal.shows(/^! .*changed/m);
  expect(await isTrusted()).toBe(false);
  await command(terminal, "/trust", /full\(make\).*Trust exactly/s);
  await terminal.enter("yes");
  await terminal.shows("trusted until they change");
  expect(await isTrusted()).toBe(true);

  await command(terminal, "second", /Short\..*tokens in/s);
  await command(terminal, "/compact", /Shortened the conversation from [\d,]+ to [\d,]+ tokens \(Ctrl-O\).*tokens in/s);
  await terminal.press("C-o");
  await terminal.shows(SIDE_ANSWER);
  await terminal.enter("third");
  const sent = () => endpoint.turns.find((turn) => turn.texts("user").at(-1)?.endsWith("third"));
  const body = JSON.stringify((await until("the request", sent)).body);
  expect([body.includes(SIDE_ANSWER), body.includes("A long answer. ".repeat(2_000))]).toEqual([true, false]);
});

test("a resumed session says where it works, and /new leaves a folder that is gone", async ({ horon, endpoint }) => {
  horon.commitProject();
  const { id, cwd, worktree } = JSON.parse((await horon.cli(["spawn", "--worktree", "--json"])).stdout);
  await horon.cli(["sessions", "archive", id]);
  endpoint.script(call("bash", { command: "touch x" }), say("Left alone."));
  const terminal = await Tmux.converse(horon, "horon", { columns: 160 });
  expect(await command(terminal, `/resume ${id}`, "It is archived")).toContain(`, a worktree on ${worktree}\n`);
  rmSync(cwd, { recursive: true });
  await terminal.enter("hello");
  await terminal.shows(/has been removed.*\n\n› hello$/m);
  await terminal.press("C-c");
  await command(terminal, "/new", `new session in ${horon.project}.`);
  await command(terminal, "/ask", "The mode is ask");
  await terminal.enter("touch it");
  expect(await terminal.shows("Enter answers")).not.toContain("Waiting for your answer");
  await terminal.enter("n");
  expect(await terminal.shows("Left alone.")).toContain("✗ Run touch x · denied\n\nLeft alone.");
});
