// The person's own terminals: real shells and programs, drawn by the window's emulator.

import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { playCalls } from "../harness/calls.ts";
import { filesHolding } from "../harness/files.ts";
import { describe, expect, type Installation, test, until } from "../harness/index.ts";
import { hasEnded } from "../harness/processes.ts";
import { chooseBash, Viewer } from "../harness/terminals.ts";

async function openShell(horon: Installation, size = { rows: 10, columns: 40 }) {
  chooseBash(horon);
  const session = await horon.session();
  const { client, id } = session;
  const list = async () => (await client.call("terminal.list", { session: id })).terminals;
  return { session, client, list, shell: await Viewer.open(client, id, size) };
}

/** Starts what a hang-up alone would not end, and gives its id and the shell's. */
async function startStubborn(shell: Viewer): Promise<string[]> {
  await shell.type(`sh -c 'trap "" HUP TERM; echo ids $$ $PPID.; exec sleep 600'\r`);
  const ids = (await shell.until(/ids (\d+) (\d+)\./)).slice(1);
  expect(ids.map(hasEnded)).toEqual([false, false]);
  return ids;
}

const numbers = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, n) => from + n).join("\n");

describe("a shell", () => {
  test("runs in the session's folder with the caller's variables, outside the sandbox", async ({ horon }) => {
    chooseBash(horon);
    const { id } = await horon.session({ mode: "read-only" });
    const client = await horon.client({ FLAVOUR: "mint", TMUX: "/elsewhere" });
    const shell = await Viewer.open(client, id);
    await shell.type('echo "$PWD $FLAVOUR $TERM [$TMUX] $(stty size) çay" > ~/made; cat ~/made; exit 3\r');
    await shell.untilEnded();
    expect(shell.text).toContain(`\n${horon.project} mint xterm-256color [] 24 80 çay\n`);
    const { terminals } = await client.call("terminal.list", { session: id });
    expect(terminals).toMatchObject([{ title: "bash", job: null, running: false, exit_code: 3 }]);
    expect((await shell.latecomer()).text).toBe(shell.text);
    await expect(shell.type("x")).rejects.toMatchObject({ code: "conflict" });

    await client.call("terminal.close", shell.address);
    await client.call("terminal.close", shell.address);
    await expect(shell.read()).rejects.toMatchObject({ code: "not_found" });
  });

  test("ends when it exits, though something that it started holds the terminal", async ({ horon }) => {
    const { shell } = await openShell(horon);
    await shell.type("until [ -e go ]; do sleep 0.05; done && touch went & exit\r");
    await shell.untilEnded();
    horon.write("go", "");
    await until("what it left to go on", () => horon.exists("went"));
  });

  test("names its programs and their ports, and Ctrl-C stops them", async ({ horon }) => {
    const { shell, list } = await openShell(horon, { rows: 10, columns: 120 });
    await shell.type("python3 -u -m http.server 0 --bind 127.0.0.1\r");
    const port = Number((await shell.until(/port (\d+) /))[1]);
    expect(await list()).toMatchObject([
      { programs: ["python3"], ports: [{ port, url: `http://localhost:${port}/` }] },
    ]);
    await shell.type("\x03");
    await expect.poll(list).toMatchObject([{ running: true, programs: [], ports: [] }]);
  });

  test("has its queries answered with no client there", async ({ horon }) => {
    const { shell } = await openShell(horon);
    await shell.type("clear; printf 'ab\\e[6n'; IFS=[ read -rsd R _ at; echo $at > answer\r");
    await expect.poll(() => horon.exists("answer") && horon.read("answer")).toBe("1;3\n");
  });

  test("tells a program that asks the colours of the client that typed last", async ({ horon }) => {
    const { session, client } = await openShell(horon);
    const [ink, paper] = [
      { red: 26, green: 25, blue: 3 },
      { red: 255, green: 250, blue: 248 },
    ];
    const dark = { foreground: paper, background: ink };
    const { id } = await client.call("terminal.open", { session: session.id, colors: dark });
    const shell = new Viewer(client, session.id, id);
    await client.call("terminal.resize", { ...shell.address, size: { rows: 12, columns: 60 } });
    horon.write("ask", `stty -echo; printf '\\e]%s;?\\a' $1; read -rd '\\' said; stty echo; echo "$2 \${said:2:-1}."`);
    await shell.type("bash ask 11 first\r");
    expect((await shell.until(/first (1\S+)\./))[1]).toBe("11;rgb:1a1a/1919/0303");
    const colors = { foreground: ink, background: paper };
    await client.call("terminal.write", { ...shell.address, colors, text: "bash ask 11 then; bash ask 10 last\r" });
    expect((await shell.until(/then (1\S+)\.\nlast (1\S+)\./)).slice(1)).toEqual([
      "11;rgb:ffff/fafa/f8f8",
      "10;rgb:1a1a/1919/0303",
    ]);
  });

  test("is out of the model's reach, and nothing of it is stored or sent", async ({ horon, endpoint }) => {
    const { session, shell } = await openShell(horon);
    await shell.type("echo $(tty) private-$((6 * 7))\r");
    const [, device] = await shell.until(/(\/dev\/\S+) private-42/);
    const { outputs } = await playCalls(session, endpoint, [
      ["job", {}],
      ["bash", { command: `test -e ${device} || echo no such terminal` }],
    ]);
    expect(outputs[0]).toBe("There are no jobs.");
    expect(outputs[1]).toContain("no such terminal");
    expect(JSON.stringify([endpoint.turns, endpoint.side])).not.toContain("private-");
    await expect.poll(() => filesHolding(horon.home, "private-")).toEqual([]);
  });

  test("refuses what it cannot take, and says why", async ({ horon }) => {
    const { session, client, shell } = await openShell(horon);
    const refused = (call: Promise<unknown>, code: string, words: string) =>
      expect(call).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
    const open = (by = client) => by.call("terminal.open", { session: session.id });
    for (const size of [
      { rows: 0, columns: 80 },
      { rows: 24, columns: 501 },
    ]) {
      await refused(client.call("terminal.resize", { ...shell.address, size }), "invalid_params", "2 to 500");
    }
    await refused(shell.type("x".repeat(2 ** 20 + 1)), "too_large", "Nothing was typed");
    await refused(client.call("terminal.control", { ...shell.address, keyboard: "model" }), "conflict", "cannot have");
    const other = await horon.session();
    await refused(client.call("terminal.read", { ...shell.address, session: other.id }), "not_found", "no such");
    await refused(open(await horon.client({ SHELL: "/no/shell" })), "conflict", "/no/shell did not start");

    await shell.type("stty raw -echo; echo deaf$?; sleep 600\r");
    await shell.until(/deaf0/);
    await refused(shell.type("x".repeat(2 ** 20)), "busy", "not reading");

    const opened = await Promise.allSettled(Array.from({ length: 12 }, () => open()));
    expect(opened.filter(({ status }) => status === "fulfilled")).toHaveLength(11);
    await refused(open(), "busy", "has 12 terminals");
    rmSync(horon.project, { recursive: true });
    await refused(client.call("terminal.open", { session: other.id }), "not_found", "no longer exists");
  });
});

describe("a client that comes late", () => {
  test("gets the scrollback, the colours and the cursor", async ({ horon }) => {
    const { shell } = await openShell(horon);
    await shell.type("printf '\\e[31mred\\e[m %090d 日本\\n' 7; seq 30; printf '\\e(0lqk\\e(B\\n'\r");
    await shell.until(/30\n┌─┐\n\$$/);
    await shell.type("unsent\x1b[D");
    await shell.until(/unsent/);
    while (shell.emulator.buffer.active.cursorX !== 7) await shell.read();
    const late = await shell.latecomer();
    expect(late.text).toBe(shell.text);
    expect(late.text).toContain(`\nred ${"7".padStart(90, "0")} 日本\n${numbers(1, 30)}`);
    const { active } = late.emulator.buffer;
    expect([active.cursorX, active.cursorY, late.emulator.modes.bracketedPasteMode]).toEqual([7, 9, true]);
    const rows = Array.from({ length: active.length }, (_, row) => active.getLine(row));
    expect(
      rows
        .find((row) => row?.translateToString().startsWith("red"))
        ?.getCell(0)
        ?.getFgColor(),
    ).toBe(1);

    await shell.type("\x05\x15clear\r");
    await shell.until(/^\$$/);
    expect((await shell.latecomer()).text).toBe("$");
  });

  test("gets a full-screen program with its modes, and afterwards what that hid", async ({ horon }) => {
    const { shell } = await openShell(horon);
    horon.write(
      "draw",
      `stty -echo; printf '\\e[?1049h\\e[?1h\\e[?1000h\\e[Hhead\\e[10Hfoot\\e[2;9r\\e[9Hone'
       read; printf 'two'; read; printf '\\e[r\\e[?1000l\\e[?1049l'; stty echo; echo after`,
    );
    await shell.type("seq 20; bash draw\r");
    await shell.until(/one/);
    const late = await shell.latecomer();
    expect(late.emulator.buffer.active.type).toBe("alternate");
    expect(late.emulator.modes).toMatchObject({ applicationCursorKeysMode: true, mouseTrackingMode: "vt200" });
    await late.type("\r");
    await Promise.all([late.until(/two/), shell.until(/two/)]);
    expect(late.text).toBe(shell.text);
    expect(late.text).toMatch(/^head\n+(one\n +|one)two\nfoot$/);
    await late.type("\r");
    await late.until(/after\n\$/);
    expect(late.text).toBe(`$ seq 20; bash draw\n${numbers(1, 20)}\nafter\n$`);
  });

  test("or reads nothing holds no flood up, and is told how much was dropped", async ({ horon }) => {
    const { shell } = await openShell(horon);
    await shell.type("seq 60000; touch done\r");
    await until("the flood's end", () => horon.exists("done"));
    expect((await shell.read()).redraw?.dropped_lines).toBeGreaterThan(0);
    await shell.until(/60000\n\$$/);
    const late = await shell.latecomer();
    const first = Number(late.text.split("\n", 1)[0]);
    expect(late.outputs[0]?.redraw?.dropped_lines).toBe(first);
    expect(late.text).toBe(`${numbers(first, 60_000)}\n$`);
    expect(60_000 - first).toSatisfy((kept: number) => kept >= 5000 && kept < 5600);

    await shell.type("head -c 3000000 /dev/zero | tr '\\0' x; touch again\r");
    await until("the long line's end", () => horon.exists("again"));
    expect((await shell.read()).text.length).toBeLessThan(2.1 * 2 ** 20);
  });

  test("finds a working terminal after binary output at any size", async ({ horon }) => {
    const { client, shell } = await openShell(horon);
    const pieces = [
      "日本",
      "é\u0301",
      "\r\n",
      "\t",
      "\x1b[?1049h",
      "\x1b[?1049l",
      "\x1b[2;3r",
      "\x1b[999;999H",
      "\x1b[9@",
      "\x1bM",
    ];
    const noise = createHash("shake256", { outputLength: 60_000 }).digest();
    horon.write("noise", Buffer.concat([...noise].map((byte) => Buffer.from(pieces[byte - 1] ?? [byte]))));
    await shell.type("until [ -e go ]; do cat noise; done; printf '\\ec'; echo over$?\r");
    for (const byte of noise.subarray(0, 30)) {
      await client.call("terminal.resize", {
        ...shell.address,
        size: { rows: 2 + (byte % 7), columns: 2 + (byte >> 5) },
      });
      await client.call("terminal.read", shell.address);
    }
    await client.call("terminal.resize", { ...shell.address, size: { rows: 10, columns: 40 } });
    horon.write("go", "");
    await until("the noise's end", async () => (await shell.latecomer()).text.startsWith("over0"));
  });

  test("sees lines wrapped anew after a change of size, and none cut", async ({ horon }) => {
    const { client, shell } = await openShell(horon, { rows: 10, columns: 100 });
    await shell.type("for n in $(seq 14); do printf '%070d\\n' $n; done\r");
    await shell.until(/014\n\$$/);
    const before = shell.text;
    for (const size of [
      { rows: 6, columns: 30 },
      { rows: 12, columns: 120 },
      { rows: 30, columns: 90 },
    ]) {
      await client.call("terminal.resize", { ...shell.address, size });
      expect((await shell.read()).redraw?.size).toEqual(size);
      await shell.until(/014\n\$$/);
      // A line that straddles the screen's top is drawn in two parts.
      expect(shell.text.replaceAll("\n", "")).toBe(before.replaceAll("\n", ""));
    }
    expect(shell.text).toBe(before);
    await shell.type("stty size\r");
    await shell.until(/\n30 90\n/);
  });
});

describe("a shell and all that runs in it", () => {
  type Opened = Awaited<ReturnType<typeof openShell>>;
  const ends: Record<string, (horon: Installation, opened: Opened) => Promise<unknown>> = {
    "it is closed": (_, { client, shell }) => client.call("terminal.close", shell.address),
    "its session is deleted": async (_, { client, session }) => {
      const { losses } = await client.call("session.losses", { session: session.id });
      expect(losses.flatMap(({ items }) => items)).toContain("bash, running sleep");
      await client.call("session.delete", { session: session.id });
    },
    "the daemon is stopped": (horon) => horon.cli(["stop"]),
    "the daemon crashes": (horon) => horon.killDaemon(),
    "the daemon crashes after a reload": (horon) => horon.cli(["reload"]).then(() => horon.killDaemon()),
  };
  test.for(Object.keys(ends))("end when %s", async (how, { horon }) => {
    const opened = await openShell(horon);
    const ids = await startStubborn(opened.shell);
    await until("sleep to run", async () => (await opened.list())[0]?.programs[0] === "sleep");
    await ends[how]?.(horon, opened);
    await until("their end", () => ids.every(hasEnded));
  });

  test("end when their worktree is removed, which names them first", async ({ horon }) => {
    horon.git("init", "-q");
    horon.git("commit", "-q", "--allow-empty", "-m", "Begin");
    const { client, list } = await openShell(horon);
    const { id: session } = await client.call("session.create", { cwd: horon.project, worktree: true });
    const ids = await startStubborn(await Viewer.open(client, session));
    await expect
      .poll(() => client.call("worktree.losses", { session }))
      .toMatchObject({ jobs: [expect.stringContaining("bash, running sleep")] });
    await client.call("worktree.remove", { session, force: true });
    await until("their end", () => ids.every(hasEnded));
    expect(await list()).toMatchObject([{ running: true }]);
  });

  test("go on through reloads, and lose no output", async ({ horon, endpoint }) => {
    const { client, session, shell, list } = await openShell(horon);
    const over = await Viewer.open(client, session.id);
    await over.type("exit 4\r");
    await over.untilEnded();
    await shell.type("n=0; until [ -e go ]; do echo $((++n)); sleep 0.02; done; echo last $n.\r");
    await shell.until(/\n3\n/);
    const following = shell.until(/last (\d+)\./);
    for (const _ of [1, 2]) {
      const before = await horon.daemonPid();
      expect((await horon.cli(["reload"])).code).toBe(0);
      expect(await horon.daemonPid()).not.toBe(before);
    }
    horon.write("go", "");
    const last = Number((await following)[1]);
    expect(shell.text).toContain(`\n${numbers(1, last)}\nlast`);
    expect((await shell.latecomer()).text).toContain(`\n${numbers(1, last)}\nlast`);
    expect(await list()).toMatchObject([{ running: true }, { running: false, exit_code: 4 }]);

    await client.call("session.update", { session: session.id, settings: { mode: "full" } });
    const { outputs } = await playCalls(session, endpoint, [["bash", { command: "ls -l /proc/$$/fd/" }]]);
    expect(outputs[0]).toMatch(/pipe/);
    expect(outputs[0]).not.toMatch(/ptmx/);

    await shell.type("exit\r");
    await shell.untilEnded();
  });

  test("type a write once that is sent again, also to the next daemon", async ({ horon }) => {
    const { client, shell } = await openShell(horon);
    const write = (id: string, text: string) => client.call("terminal.write", { ...shell.address, id, text });
    await write("first", "echo a");
    await write("first", "echo a");
    await write("second", "b");
    expect((await horon.cli(["reload"])).code).toBe(0);
    await client.call("session.list", {});
    await write("second", "b");
    await write("third", "b > typed\r");
    await expect.poll(() => horon.exists("typed") && horon.read("typed")).toBe("abb\n");
  });

  test("keep an idle daemon from leaving", async ({ horon }) => {
    const daemon = horon.start(["serve", "--on-demand", "--idle-seconds=1"]);
    await daemon.printed(/ready/);
    const { client, shell } = await openShell(horon);
    await shell.type("sleep 3; touch woke; exit\r");
    client.close();
    expect((await daemon.finished).code).toBe(0);
    expect(horon.exists("woke")).toBe(true);
  });
});
