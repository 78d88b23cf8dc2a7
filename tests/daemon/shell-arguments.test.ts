// What `bash` makes of its folder and its time-out, and how much of a test run's log the model gets.

import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { playCalls } from "../harness/calls.ts";
import { type Call, expect, play, REPOSITORY, test } from "../harness/index.ts";

const inside = (workdir: string, command: string, more = {}): Call => ["bash", { command, workdir, ...more }];

test("a command runs in its workdir, which must be a folder", async ({ horon, endpoint }) => {
  horon.write("it's here/a.txt", "");
  const results = await play({ horon, endpoint }, [
    inside("it's here", "pwd"),
    "mkdir /tmp/horon-own",
    inside("/tmp/horon-own", "pwd"),
    inside("absent", "touch made"),
    inside("it's here/a.txt", "touch made"),
  ]);
  expect(results).toEqual([
    `${horon.project}/it's here\n`,
    "(no output)",
    "/tmp/horon-own\n",
    expect.stringContaining("absent does not exist"),
    expect.stringContaining("is no folder"),
  ]);
  expect(horon.exists("made")).toBe(false);
});

test("a command is judged in its workdir", async ({ horon, endpoint }) => {
  horon.configure({ tables: '[permissions]\nallow = ["full(make)"]\ndeny = ["read(conf/key)", "read(vault)"]' });
  for (const file of ["conf/key", "vault/a"]) horon.write(file, "private-words\n");
  for (const folder of ["it's", "../outside"]) horon.write(`${folder}/Makefile`, "all:\n\t@echo built\n");
  symlinkSync(join(horon.root, "outside"), join(horon.project, "link"));
  horon.write(".gitignore", "data\n");
  horon.commitProject();
  for (let n = 0; n < 3; n++) horon.write(`conf/data/${n}.db`, Buffer.alloc(20 << 20, n));
  const full = { access: "full" };
  const { outputs, asked } = await playCalls(await horon.session(), endpoint, [
    inside("it's", "make", full),
    inside("conf", "cat key", full),
    inside("vault", "ls"),
    inside("link", "make", full),
    inside("conf", "rm -r data"),
  ]);
  expect(outputs.slice(0, 3)).toEqual([
    "built\n",
    expect.stringContaining("read(conf/key) denies"),
    expect.stringContaining("read(vault) denies"),
  ]);
  expect(asked).toMatchObject([
    { subject: { command: "make", cwd: join(horon.root, "outside") } },
    { subject: { cwd: join(horon.project, "conf") }, reason: expect.stringContaining("destroys") },
  ]);
});

test("a time or a pair of arguments is honoured or refused", async ({ horon, endpoint }) => {
  const results = await play({ horon, endpoint }, [
    ["bash", { command: "sleep 600", timeout: 4000 }],
    ["bash", { command: "touch made", timeout: 7200 }],
    ["bash", { command: "touch made", terminal: true, background: false }],
    ["bash", { command: "sleep 600", background: true, timeout: 3 }],
    ["job", { id: 1, wait: 601 }],
    ["job", { id: 1, wait: 600 }],
    ["job", { stop: true }],
  ]);
  expect(results).toEqual([
    expect.stringContaining("Stopped after 4 s"),
    expect.stringContaining("in seconds, at most 3600"),
    expect.stringContaining("always a job"),
    expect.stringContaining("timeout"),
    expect.stringContaining("in seconds, at most 600"),
    "[Job 1 was stopped at its timeout.]",
    expect.stringContaining("Say which job"),
  ]);
  expect(horon.exists("made")).toBe(false);
});

/** Each has 2,000 tests, of which number 1,000 fails if BAD is 1000. */
const RUNNERS: Record<string, { files: Record<string, string>; command: string; summary: string }> = {
  pytest: {
    files: {
      "test_a.py": `import os, pytest
@pytest.mark.parametrize("n", range(2000))
def test_number(n):
    assert str(n) != os.environ["BAD"], "the " + "cause"
`,
    },
    command: "pytest -v",
    summary: "2000 passed",
  },
  "npm test": {
    files: {
      "package.json": '{ "scripts": { "test": "node --test --test-reporter=tap a.test.js" } }',
      "a.test.js": `for (let n = 0; n < 2000; n++)
  require("node:test")("number " + n, () => { if (String(n) === process.env.BAD) throw new Error("the " + "cause"); });`,
    },
    command: "npm test",
    summary: "pass 2000",
  },
  vitest: {
    files: {
      "a.test.js": `for (let n = 0; n < 2000; n++)
  test("number " + n, () => { if (String(n) === process.env.BAD) throw new Error("the " + "cause"); });`,
    },
    command: `${REPOSITORY}node_modules/.bin/vitest run --globals --reporter=verbose`,
    summary: "2000 passed",
  },
  "make check": {
    files: {
      Makefile: `check:\n\t@for n in $$(seq 2000); do test $$n != $(BAD) || { echo the cause; exit 1; }; echo "comparing the output of case $$n"; done; echo all well\n`,
    },
    command: "make check",
    summary: "all well",
  },
  "a noisy script": {
    files: {
      "run-tests.sh": `for n in $(seq 2000); do
  echo "connecting to the database for case $n"
  test $n != $BAD || { echo "FAIL: case $n"; echo the cause; }
done; test $BAD = none && echo 2000 passed || echo finished`,
    },
    command: "sh run-tests.sh",
    summary: "2000 passed",
  },
  "a loop that announces each case": {
    files: {},
    command: `for n in $(seq 2000); do echo "running $n"; test $n = $BAD && echo "the cause" || echo "test $n ... ok"; done`,
    summary: "test 2000 ... ok",
  },
  "a loop": {
    files: {},
    command: `for n in $(seq 2000); do test $n = $BAD && echo "not ok $n: the cause" || echo "ok $n - a case of some length"; done`,
    summary: "ok 2000",
  },
};

test.for(Object.entries(RUNNERS))(
  "%s costs little when it passes, and keeps its failure",
  async ([, runner], { horon, endpoint }) => {
    for (const [name, text] of Object.entries(runner.files)) horon.write(name, text);
    const calls = [`export BAD=none; ${runner.command}`, `export BAD=1000; ${runner.command} 2>&1 | cat`];
    const [passed = "", failed] = await play({ horon, endpoint }, calls, ["--mode", "full"]);
    expect(Buffer.byteLength(passed)).toBeLessThanOrEqual(4000);
    expect(passed).toContain(runner.summary);
    const whole = readFileSync(/read or grep (\S+)\]/.exec(passed)?.[1] ?? "", "utf8");
    expect(whole.split("\n").length).toBeGreaterThan(2000);
    expect(failed).toContain("the cause");
  },
);

test("Go's test names are no passwords, and failures that a passing run provokes cost little", async ({
  horon,
  endpoint,
}) => {
  horon.write(
    "test.sh",
    'for n in $(seq 1000); do echo "log: login FAILED"; echo "--- PASS: TestLogin$n (0.00s)"; done',
  );
  const [result = ""] = await play({ horon, endpoint }, ["sh test.sh"]);
  expect(Buffer.byteLength(result)).toBeLessThanOrEqual(4000);
  expect(result).toContain("--- PASS: TestLogin1000 (0.00s)");
});

test("a command's name makes no test log, and errors behind a pipe are kept", async ({ horon, endpoint }) => {
  const each = (line: string) => `for n in $(seq 150); do echo "${line}"; done`;
  horon.write("check_rows.sh", each("row MARK$n has a date that is no date"));
  horon.write("test.sh", `${each("a.c:$n: error: MARK$n is not declared")}; echo 3 passed; exit 1`);
  horon.write("Makefile", "check:\n\t@sh check_rows.sh\n");
  horon.write("test_a.py", "def test_a():\n    for n in range(150): print(f'MARK{n} is the state of the thing')\n");
  const commands = [
    "sh check_rows.sh --env test | tee rows",
    "make check",
    "sh test.sh 2>&1 | tail -200",
    "pytest -s",
    "cat < rows; pytest -q",
    "echo rows | xargs cat && pytest -q",
  ];
  const results = await play({ horon, endpoint }, commands, ["--mode", "full"]);
  expect(results.map((result) => result.match(/MARK\d/g)?.length)).toEqual(commands.map(() => 150));
});

test("a command whose point is its output is not shortened", async ({ horon, endpoint }) => {
  const log = Array.from({ length: 2000 }, (_, n) => `ok ${n}\n`).join("");
  horon.write("tests/run.log", "");
  horon.write("check.sh", "echo 3 passed");
  horon.commitProject();
  horon.write("tests/run.log", log);
  const printers = [
    "cat tests/run.log",
    "grep ok tests/run.log",
    "sed -n 1,2000p tests/run.log",
    "awk 1 tests/run.log",
  ];
  const others = ["git diff", "sh check.sh && git diff", "seq 2000", `python3 -c "for n in range(2001): print(n)"`];
  const results = await play({ horon, endpoint }, [...printers, ...others]);
  expect(results.slice(0, 4)).toEqual([log, log, log, log]);
  for (const [at, result] of results.entries()) expect(result, String(at)).toMatch(/\b1000\n.*1001\n/);
});
