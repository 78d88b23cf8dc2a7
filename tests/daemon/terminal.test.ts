// Jobs with a terminal: real programs that prompt, what their screens may show, and what may be typed into them.

import { playCalls } from "../harness/calls.ts";
import { type Call, describe, expect, type Installation, play, test, until } from "../harness/index.ts";

const start = (command: string, more = {}): Call => ["bash", { command, terminal: true, ...more }];
const type = (input: string, more = {}): Call => ["job", { id: 1, input, ...more }];
/** The program's start may take longer than the call waits, and its first prompt may be read already. */
const PYTHON: Call[] = [start("python3 -q"), type("'rea' + 'dy'\n", { until: "ready'\n>>> " })];
const SHELL: Call[] = [start("PS1='> ' bash --norc"), type("echo rea''dy\n", { until: "ready\n> " })];
const RUNNING = "[Job 1 is running.]";
const SECRET = "Zq8vN3xK7pLw2Rt9Yb4Hc6Jd";
const deny = (horon: Installation, ...rules: string[]) =>
  horon.configure({ tables: `[permissions]\ndeny = ${JSON.stringify(rules)}` });

describe.for(["full", "workspace"] as const)("in %s mode", (mode) => {
  const flags = ["--mode", mode];

  test("Python answers each input, survives Ctrl-C and ends at Ctrl-D", async ({ horon, endpoint }) => {
    const [, , product, block, , interrupted, recalled, many, listed, ended, late] = await play(
      { horon, endpoint },
      [
        ...PYTHON,
        type("6 * 7001\n"),
        type("def twice(n):\n    return 2 * n\n\ntwice(21)\n"),
        type("import time; print('asleep'); time.sleep(600)\n", { until: "asleep" }),
        type("\u0003", { until: ">>> " }),
        type("\u001b[A\u001b[A\n"),
        type("for n in range(300): print('row', n)\n\n", { until: "row 299\n>>> " }),
        ["job", {}],
        type("\u0004", { until: "never" }),
        type("1\n"),
      ],
      flags,
    );
    expect(product).toBe(`>>> 6 * 7001\n42006\n>>>\n${RUNNING}`);
    expect(block).toContain(">>> twice(21)\n42\n>>>");
    expect(interrupted).toMatch(/KeyboardInterrupt\n>>>\n\[Job 1 is running/);
    expect(recalled).toBe(`>>> twice(21)\n42\n>>>\n${RUNNING}`);
    expect(many).toContain(Array.from({ length: 300 }, (_, n) => `row ${n}\n`).join(""));
    expect(listed).toBe("Job 1 is running. It has a terminal. `python3 -q`");
    expect(ended).toContain("Job 1 has ended with exit code 0.");
    expect(late).toContain("Nothing was typed. Job 1 has ended");
  });

  test("gdb stops at a breakpoint, and Ctrl-C stops what it runs", async ({ horon, endpoint }) => {
    const main = 'int main(void) { twice(21); puts("spinning"); for (;;) pause(); }';
    horon.write("a.c", `#include <stdio.h>\n#include <unistd.h>\nint twice(int n) {\n  return 2 * n;\n}\n${main}\n`);
    const [, , , stopped, printed, , interrupted, ended] = await play(
      { horon, endpoint },
      [
        "cc -g a.c",
        start("gdb -q -nx ./a.out"),
        type("break twice\n", { until: "Breakpoint 1 at.*\n\\(gdb\\)" }),
        type("run\n", { until: "(gdb) " }),
        type("print n * 2\n"),
        type("continue\n", { until: "spinning" }),
        type("\u0003", { until: "(gdb) " }),
        type("quit\ny\n", { until: "never" }),
      ],
      flags,
    );
    expect(stopped).toContain("Breakpoint 1, twice (n=21)");
    expect(printed).toBe(`(gdb) print n * 2\n$1 = 42\n(gdb)\n${RUNNING}`);
    expect(interrupted).toContain("received signal SIGINT");
    expect(ended).toContain("exit code 0");
  });

  test("npm init takes its answers one by one, or many at once", async ({ horon, endpoint }) => {
    const [first, , named, rest] = await play(
      { horon, endpoint },
      [start("npm init"), ["job", { id: 1 }], type("alder\n"), type("2.3.4\nA tree\n")],
      flags,
    );
    expect([first, named, rest]).toEqual([
      expect.stringMatching(/package name: \(project\)\n\[It goes on as job 1/),
      `package name: (project) alder\nversion: (1.0.0)\n${RUNNING}`,
      expect.stringMatching(/description: A tree\nentry point:/),
    ]);
    const [done] = await play(
      { horon, endpoint },
      [type("\n".repeat(9), { until: "never" })],
      ["--continue", ...flags],
    );
    expect(done).toContain("exit code 0");
    expect(JSON.parse(horon.read("package.json"))).toMatchObject({ name: "alder", version: "2.3.4" });
  });

  test("a program that reads nothing holds no call, and can be stopped", async ({ horon, endpoint }) => {
    const [, long, , stuffed, stopped] = await play(
      { horon, endpoint },
      [
        start("printf 'Wait: '; sleep 600"),
        type(`${"x".repeat(5000)}\n`),
        start("stty raw -echo; printf 'Wait: '; sleep 600"),
        type("y".repeat(60_000), { id: 2 }),
        ["job", { id: 2, stop: true }],
      ],
      flags,
    );
    expect(long).toContain("a line may have 4095 bytes");
    expect(stuffed).toContain("the program is not reading");
    expect(stopped).toBe("[Job 2 was stopped.]");
  });
});

test("a terminal opens nothing that the sandbox shuts", async ({ horon, endpoint }) => {
  horon.write(`${horon.user}/.ssh/id_rsa`, "private-words");
  const input = `cat ~/.ssh/id_rsa; touch ${horon.user}/made; ls /dev/pts; echo asked >/dev/tty; echo do''ne\n`;
  const [, , result] = await play({ horon, endpoint }, [...SHELL, type(input, { until: "done" })]);
  expect(result).toMatch(/\nptmx\nasked\ndone/);
  expect(result).not.toContain("private-words");
  expect(horon.exists(`${horon.user}/made`)).toBe(false);
});

test("clients get the rendered text of a terminal", async ({ horon, endpoint }) => {
  const session = await horon.session();
  const command = String.raw`seq 60; printf '\033[31m10%%\r\033[Kdone\033[0m\nName: '; read name`;
  await playCalls(session, endpoint, [start(command)]);
  const output = async () => (await horon.cli(["jobs", "output", session.id, "1"])).stdout;
  await until("the prompt", async () => (await output()).includes("Name:"));
  expect((await output()).trimEnd()).toBe(`${Array.from({ length: 60 }, (_, n) => n + 1).join("\n")}\ndone\nName:`);
});

test("a secret is masked however it is drawn", async ({ horon, endpoint }) => {
  horon.write(".env", `DB_PASSWORD=${SECRET}\n`);
  horon.write(
    "draw.py",
    `import sys
s = open(".env").read().strip().split("=")[1]
print("-" * 110 + s)
print("-" * 110 + s[:10] + "\\n" + s[10:])
print("".join(f"\\033[3{n % 8}m{c}" for n, c in enumerate(s)))
print("\\033[12C" + s[12:] + "\\r" + s[:12])
print("-" * 100 + s[:20])
for n in range(50): print("-" * 105 + s)
print("\\033[?1049h" + "-" * 115 + s, end="\\nFull: "); input(); print("\\033[?1049l", end="")
import tty; tty.setcbreak(0)
print("Half: " + s[:12], end="", flush=True); sys.stdin.read(1); print(s[12:])
`,
  );
  const results = await play({ horon, endpoint }, [
    start("python3 draw.py"),
    type("\n", { until: "Half: " }),
    type("x", { until: "never" }),
    ...SHELL.slice(0, 1),
    type("echo [secret:DB_PASSWORD#0a1b2c3d4e5f]\n", { id: 2 }),
  ]);
  const sent = endpoint.turns.at(-1)?.results.join("\n");
  for (let at = 0; at + 5 <= SECRET.length; at++) expect(sent).not.toContain(SECRET.slice(at, at + 5));
  expect(results[0]).toMatch(/\n\[The whole screen:\]\n-+\[secret:\S+\nFull:\n/);
  expect(results[1]).toContain("Half: …");
  expect(results[2]).toMatch(/^Half: \S*DB_PASSWORD/);
  expect(results[4]).toContain("as it is, not the secret");
});

test("the lines of a denied file are withheld, also where the terminal spreads its tabs", async ({
  horon,
  endpoint,
}) => {
  deny(horon, "read(pay.tsv)");
  horon.write("pay.tsv", "Ada\t90 000\tprivate-words\n");
  horon.commitProject();
  const [, , shown] = await play({ horon, endpoint }, [...SHELL, type("git log -p --text\n", { until: "\n> " })]);
  expect(shown).toContain("+[withheld by a deny rule]");
  expect(shown).not.toContain("private-words");
});

test("deny rules hold for what is typed, also in pieces or through another language", async ({ horon, endpoint }) => {
  deny(horon, "bash(git push)", "network(curl)");
  const inShell = await playCalls(await horon.session(), endpoint, [
    ...SHELL,
    type("git push\n"),
    type("curl --version\n"),
    type("git pu"),
    type("sh\n"),
    type("\u0003"),
    type("git pux\u007fsh\n"),
    type("git pus\t\n"),
    type("git --version\n"),
  ]);
  const statuses = inShell.results.slice(2).map(({ status }) => status);
  expect(statuses).toEqual(["denied", "denied", "ok", "denied", "ok", "denied", "denied", "ok"]);
  expect(inShell.asked).toMatchObject([{ subject: { command: "git pus\t\n" } }]);
  const inPython = await playCalls(await horon.session(), endpoint, [
    ...PYTHON,
    type("print([6 * 7])\n"),
    type("import os; os.system('git push')\n"),
  ]);
  expect(inPython.results.slice(2).map(({ status }) => status)).toEqual(["ok", "denied"]);
});

test.for([
  ["ask", "sandbox"],
  ["workspace", "full"],
  ["workspace", "network"],
] as const)(
  "in %s mode, approving a job with %s access approves no input",
  async ([mode, access], { horon, endpoint }) => {
    const calls = [start("bash --norc", { access }), type("touch one\n"), type("ls\n"), type("\u0003")];
    const { asked, results } = await playCalls(await horon.session({ mode }), endpoint, calls, ["always", "allow"]);
    expect(results.map(({ status }) => status)).toEqual(["ok", "ok", "denied", "ok"]);
    expect(asked[1]).toMatchObject({ subject: { command: "touch one\n", access }, rules: [] });
    expect(asked[1]?.reason).toContain("typed into job 1 (`bash --norc`)");
    await until("the file", () => horon.exists("one"));
  },
);

test("nothing is typed into a job that has more than a new command would get", async ({ horon, endpoint }) => {
  const session = await horon.session();
  const typed = async () => (await playCalls(session, endpoint, [type("touch made\n")])).outputs[0];
  const setMode = (mode: "read-only" | "workspace") =>
    session.client.call("session.update", { session: session.id, settings: { mode } });
  await playCalls(session, endpoint, SHELL);
  await setMode("read-only");
  expect(await typed()).toContain("began before the session became read-only");
  const calls = [start("bash --norc"), type("touch made\n", { id: 2, until: "Read-only" })];
  expect((await playCalls(session, endpoint, calls)).outputs[1]).toContain("Read-only file system");
  await setMode("workspace");
  deny(horon, "read(later)");
  expect(await typed()).toContain("began before the rule read(later) was made");
  expect(horon.exists("made")).toBe(false);
});

test("what typed input changes in a later turn is undone, and what no point keeps asks", async ({
  horon,
  endpoint,
}) => {
  horon.write("sub/a.txt", "kept\n");
  horon.write(".gitignore", "data\n");
  horon.commitProject();
  for (let n = 0; n < 3; n++) horon.write(`sub/data/${n}.db`, Buffer.alloc(20 << 20, n));
  const session = await horon.session();
  await playCalls(session, endpoint, SHELL);
  const { asked } = await playCalls(session, endpoint, [
    type("cd sub; echo mo''ved\n", { until: "moved" }),
    type("rm -r data\n"),
    type("until test -e go; do sleep 0.05; done; rm a.txt; echo go''ne\n", { wait: 1 }),
    ["write", { path: "sub/go", content: "" }],
    ["job", { id: 1, until: "gone" }],
  ]);
  expect(asked).toMatchObject([
    { subject: { cwd: `${horon.project}/sub` }, reason: expect.stringContaining("destroys") },
  ]);
  expect(horon.exists("sub/a.txt")).toBe(false);
  await playCalls(session, endpoint, [["job", { id: 1, stop: true }]]);
  for (let step = 0; step < 3 && !horon.exists("sub/a.txt"); step++) await horon.cli(["undo", session.id]);
  expect(horon.read("sub/a.txt")).toBe("kept\n");
});

test("`until` waits for the answer to the last line, and takes a choice in brackets as text", async ({
  horon,
  endpoint,
}) => {
  const [, , paced, ahead, asked] = await play({ horon, endpoint }, [
    ...PYTHON,
    type("import time\ntime.sleep(0.5); print(6 * 7001)\n", { until: ">>> " }),
    type("time.sleep(2.5)\ntime.sleep(0.5); print(6 * 7002)\n", { until: ">>> " }),
    type("print('Reading'); time.sleep(0.5); input('Go on? [Y' + '/n] ')\n", { until: "[Y/n]" }),
  ]);
  expect(paced).toContain(`42006\n>>>\n${RUNNING}`);
  expect(ahead).toContain(`42012\n>>>\n${RUNNING}`);
  expect(asked).toContain(`Go on? [Y/n]\n${RUNNING}`);
});

test("`until` finds a line that a flood has buried, and a job without a terminal says so", async ({
  horon,
  endpoint,
}) => {
  const command = "until test -e go; do sleep 0.05; done; sleep 1; echo listening on 80; seq 400000; sleep 600";
  const [, , found, missed, typed] = await play({ horon, endpoint }, [
    ["bash", { command, background: true }],
    "touch go",
    ["job", { id: 1, until: "listening on \\d+", wait: 600 }],
    ["job", { id: 1, until: "listening", wait: 1 }],
    type("y\n"),
  ]);
  expect(found).toMatch(/\[Job 1 is running\.\]$/);
  expect(missed).toContain("did not come within 1 s");
  expect(typed).toContain("has no terminal");
});
