// What can befall a conversation at a terminal: resizes, signals, hostile text, and a daemon that goes away.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { call, expect, Gate, say, test, until } from "../harness/index.ts";
import { READY, Tmux } from "../harness/tmux.ts";

const MODES = "#{cursor_flag} #{wrap_flag} #{alternate_on} #{keypad_cursor_flag} #{mouse_any_flag} #{pane_title}";

/** `read` keeps the shell from mending the terminal's settings before the test has seen them. */
const AND_WAIT = 'horon; echo left $?; read -r typed; echo "typed <$typed>"';

const times = (text: string, part: string) => text.split(part).length - 1;
const run = (program: string, ...args: string[]) => execFileSync(program, args, { encoding: "utf8" }).trim();

async function processOf(terminal: Tmux): Promise<number> {
  return Number(run("ps", "-o", "pid=", "--ppid", await terminal.ask("#{pane_pid}")));
}

async function stateOf(terminal: Tmux): Promise<string[]> {
  return [run("stty", "-g", "-F", await terminal.ask("#{pane_tty}")), await terminal.ask(MODES)];
}

test.for(["C-d", "SIGTERM", "SIGINT", "SIGHUP"])("after %s the terminal is as it was found", async (how, { horon }) => {
  const terminal = await Tmux.open(horon);
  // Unlike bash, sh does not put the settings back after a program that a signal has ended.
  await terminal.enter(`exec sh -c 'stty -ixon; printf unfinished; read -r go; ${AND_WAIT}; read -r end'`);
  await terminal.shows(/^unfinished/m);
  const before = await stateOf(terminal);
  await terminal.enter("");
  await terminal.shows(READY);
  expect(await stateOf(terminal)).not.toEqual(before);
  if (how === "C-d") await terminal.press(how);
  else {
    await terminal.type("my draft");
    await terminal.shows("› my draft");
    process.kill(await processOf(terminal), how);
  }
  const screen = await terminal.shows(/^left \d+$/m);
  expect(screen).toMatch(how === "C-d" ? /project\nleft 0$/ : /Not sent:\nmy draft\nleft 130$/);
  expect(await stateOf(terminal)).toEqual(before);
  await terminal.paste("unmarked\n");
  await terminal.shows(/^unmarked\ntyped <unmarked>$/m);
});

test.for(["SIGTERM", "SIGHUP"])(
  "%s closes the person's editor, and what they saved is kept",
  async (how, { horon }) => {
    const script =
      'trap "echo politely > ended; exit" TERM; echo saved > "$1"; echo editing; while sleep 0.05; do :; done';
    const EDITOR = `sh ${horon.write(join(horon.root, "editor"), script)}`;
    const terminal = await Tmux.converse(horon, 'horon; echo "left $?"', {
      env: { EDITOR, VISUAL: "", TMPDIR: horon.root },
    });
    await terminal.type("my draft\x07");
    await terminal.shows(/^editing$/m);
    process.kill(await processOf(terminal), how);
    const screen = await terminal.shows(/Not sent:\nmy draft\nleft 130$/m);
    expect(horon.read("ended")).toBe("politely\n");
    expect(horon.read(/saved\s+is\s+in\s+(\S+)/.exec(screen)?.[1] ?? "")).toBe("saved\n");
  },
);

test("Ctrl-C in the person's editor leaves the conversation open", async ({ horon }) => {
  const script = 'trap "exit 0" INT; echo saved > "$1"; echo editing; while :; do sleep 0.05; done';
  const EDITOR = `sh ${horon.write(join(horon.root, "editor"), script)}`;
  const terminal = await Tmux.converse(horon, "horon", { env: { EDITOR, VISUAL: "", TMPDIR: horon.root } });
  await terminal.type("\x07");
  await terminal.shows(/^editing$/m);
  await terminal.press("C-c");
  await terminal.shows("› saved");
  await terminal.type(" and more");
  await terminal.shows("› saved and more");
});

test("it is suspended and resumed in the middle of a turn", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say("Before.\n\n", "Half", gate.wait, " and the rest."));
  const terminal = await Tmux.converse(horon);
  await terminal.type("begin\rdraft");
  await terminal.shows(/Half.*› draft/s);
  await terminal.press("C-z");
  expect(await terminal.shows(/Stopped.*\n\$$/)).not.toContain("draft");
  gate.open();
  await terminal.enter("echo meanwhile-$((1 + 1)); fg");
  await terminal.shows(/meanwhile-2.*Half and the rest\..*› draft/s);

  // Stopped from outside, it has no chance to tidy up first.
  process.kill(await processOf(terminal), "SIGSTOP");
  await terminal.has(/Stopped.*Stopped.*\$/s);
  await terminal.enter("fg");
  await terminal.shows(/Stopped.*fg\n.*› draft/s);
  await terminal.type("s\x01two ");
  await terminal.shows(/^› two drafts$/m);
  expect(times(await terminal.all(), "Before.")).toBe(1);
});

test("a resize leaves each line once, down to 40 columns", async ({ horon, endpoint }) => {
  const gate = new Gate();
  const filler = Array.from({ length: 30 }, (_, at) => `Line ${at}.\n\n`);
  const open = `Opening ${"of a long paragraph ".repeat(6)}with 日本語 and e\u0301`;
  endpoint.script(say(...filler, open, gate.wait, " at its end."));
  const terminal = await Tmux.converse(horon);
  await terminal.type(`begin\rDraft ${"that is wider than forty columns ".repeat(2)}`);
  await terminal.shows(/日本語.*› Draft.*columns.*columns/s);
  const sizes = [
    [40, 30],
    [120, 24],
    [57, 35],
    [40, 20],
  ] as const;
  for (const [at, [columns, rows]] of sizes.entries()) {
    await terminal.resize(columns, rows);
    const tty = await terminal.ask("#{pane_tty}");
    await until("the new size", () => run("stty", "size", "-F", tty) === `${rows} ${columns}`);
    await terminal.type(`<${at}>`);
    const all = await terminal.has(`<${at}>`);
    expect([times(all, "Opening"), times(all, "› Draft"), times(all, "Line 29.")]).toEqual([1, 1, 1]);
  }
  gate.open();
  const all = await terminal.has(/its\s+end\./);
  expect(all.match(/^Line \d+\.$/gm)).toEqual(filler.map((line) => line.trim()));
  expect(all.replaceAll("\n", " ")).toContain(`${open} at its end.`);
});

test("control sequences in a reply, a file or a command's output never reach the terminal", async ({
  horon,
  endpoint,
}) => {
  const hostile = "\x1b]2;TITLE\x07\x1b[?1049h\x1b[2J\x1b[3J\x1b[?1000h\x1b]52;c;SEk=\x07\x1b[41m\u009b2J\x1b[6n";
  horon.write("hostile.txt", `start ${hostile} end\n`);
  endpoint.script(
    call("bash", { command: "cat hostile.txt" }),
    call("write", { path: `new${hostile}.txt`, content: `added ${hostile}\n` }),
    say(`Prose ${hostile} &#27;[2J\n\n\`\`\`sh\necho ${hostile}\n\`\`\`\n\nFinished.`),
  );
  const terminal = await Tmux.converse(horon, "echo kept-$((1 + 1)); horon --mode full", { env: { NO_COLOR: "1" } });
  const before = await terminal.ask(MODES);
  await terminal.enter("begin");
  await terminal.shows(/Finished\..*› Ask anything/s);
  await terminal.press("C-o", "C-o");
  await terminal.type("typed");
  await terminal.shows(/^› typed$/m);
  expect(await terminal.ask(MODES)).toBe(before);
  expect(await terminal.command("list-buffers")).toBe("");
  expect(await terminal.all()).toMatch(/kept-2.*start .* end.*added .*Prose\s\\u\{1b\}/s);
  // biome-ignore lint/suspicious/noControlCharactersInRegex: styles are made of them
  const styles = [...(await terminal.styled()).matchAll(/\x1b\[([\d;]*)m/g)].flatMap(([, codes = ""]) =>
    codes.split(";"),
  );
  expect(styles.filter((code) => Number(code) > 29 && !["39", "49"].includes(code))).toEqual([]);
});

test("it carries on when the daemon reloads, dies or is stopped", async ({ horon, endpoint }) => {
  const [reloading, dying] = [new Gate(), new Gate()];
  endpoint.script(say("One ", reloading.wait, "whole."), say("Two ", dying.wait), say("Three."), say("Four."));
  const terminal = await Tmux.converse(horon);
  await terminal.enter("first");
  await terminal.shows("One");
  const first = await horon.daemonPid();
  const reloaded = horon.cli(["reload"]);
  reloading.open();
  expect((await reloaded).code).toBe(0);
  expect(await horon.daemonPid()).not.toBe(first);
  await terminal.shows(/One whole\..*› Ask anything/s);

  await terminal.enter("second");
  await terminal.shows("Two");
  await horon.killDaemon();
  await terminal.shows(/daemon ended.*\/continue.*› Ask anything/s);
  await terminal.enter("/continue");
  await terminal.shows(/Three\..*› Ask anything/s);

  expect((await horon.cli(["stop"])).code).toBe(0);
  await terminal.shows("The daemon was stopped.");
  await terminal.type("fourth");
  await terminal.shows("› fourth");
  expect(await horon.daemonPid()).toBeUndefined();
  await terminal.press("Enter");
  const all = await terminal.has("Four.");
  expect(["One whole.", "Three.", "› second"].map((part) => times(all, part))).toEqual([1, 1, 1]);

  const [{ id }] = JSON.parse((await horon.cli(["sessions", "list", "--json"])).stdout);
  await horon.cli(["sessions", "delete", id, "--yes"]);
  await terminal.shows("This session has been deleted.");
});

test("a paste without marks, or with an end mark in it, sends nothing", async ({ horon, endpoint }) => {
  const terminal = await Tmux.converse(horon);
  await terminal.type("a line of a log\r".repeat(100));
  await terminal.shows("› [Pasted: 100 lines]");
  await terminal.type("\x1b[200~one\x1b[201~\rtwo\x1b[201~");
  await terminal.shows("lines]one\\u{1b}[201~\n  two");
  // Ctrl-C in a Russian layout, by the kitty keyboard protocol.
  await terminal.type("\x1b[1089::99;5u");
  await terminal.shows(READY);
  expect(endpoint.turns).toEqual([]);
});

test("it ends when the terminal hangs up and no signal says so", async ({ horon }) => {
  const terminal = await Tmux.converse(horon, `exec sh -c 'trap "" HUP; horon; echo $? > code'`);
  await terminal.command("kill-pane");
  expect(await until("its end", () => horon.exists("code") && horon.read("code"))).toBe("130\n");
});

test("closing the terminal ends the program and not the turn", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say("Half ", gate.wait, "and the rest."));
  const terminal = await Tmux.converse(horon);
  await terminal.enter("begin");
  await terminal.shows("Half");
  const pid = await processOf(terminal);
  await terminal.command("kill-pane");
  await until("its end", () => !new RegExp(`^ *${pid} [^Z]`, "m").test(run("ps", "-e", "-o", "pid=,stat=")));
  gate.open();
  expect(await horon.cli(["observe", "--until-idle"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Half and the rest."),
  });
});
