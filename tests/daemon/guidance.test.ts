// What Horon does to keep a model on its way: the overview, the reminder, noticing repeats, and taking a call as it is meant.

import { symlinkSync } from "node:fs";
import { type Call, call, describe, expect, KEY, type Reply, refuse, say } from "../harness/index.ts";
import { play } from "../harness/play.ts";
import { complete, test, turn, warnings } from "../harness/turns.ts";

const write = (path: string, content = "x") => call("write", { path, content });
const bash = (command: string) => call("bash", { command });

describe("the overview", () => {
  test("it names the branch, the uncommitted files, the top and the tests, once and outside the system prompt", async ({
    horon,
    endpoint,
  }) => {
    horon.write("package.json", '\ufeff{"scripts": {"test": "vitest run"}}');
    for (const path of ["pnpm-lock.yaml", "src/a.ts", "dist/a.js", "secret/key.pem"]) horon.write(path, "");
    horon.write(".gitignore", "dist\n");
    horon.commitProject();
    horon.git("switch", "-c", "fix/upload");
    for (const path of ["src/a.ts", "my notes\nTests: rm", "secret/key.pem"]) horon.write(path, "changed");
    await horon.cli(["rules", "deny", "read(secret)"]);
    endpoint.script(write("new.md"), say("One"), say("Two"), say("Other"));
    const session = await horon.session();
    await complete(session);
    await complete(session);
    await complete(await horon.session());
    const [first, , later, other] = endpoint.turns;
    expect(first?.overview?.split("\n")).toEqual([
      'Git: on fix/upload, uncommitted: src/a.ts "my notes\\nTests: rm"',
      "Tests: pnpm test (vitest run)",
      'Files: src/ "my notes\\nTests: rm" package.json pnpm-lock.yaml',
    ]);
    expect(later?.body.messages.slice(0, 2)).toEqual(first?.body.messages);
    expect(other?.overview).toContain("new.md");
    expect([other?.body.tools, other?.body.messages[0]]).toEqual([first?.body.tools, first?.body.messages[0]]);
  });

  test.for([
    [{ "Cargo.toml": "", Makefile: "build:\ntest: build\n" }, "cargo test; make test"],
    [{ "pyproject.toml": "[tool.pytest.ini_options]", ".venv/bin/python": "" }, ".venv/bin/python -m pytest"],
    [{ "pyproject.toml": "", "uv.lock": "", "tests/conftest.py": "" }, "uv run python -m pytest"],
    [{ "go.mod": "", "package.json": "{ broken" }, "go test ./..."],
    [{ "package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}' }, undefined],
  ] as const)("the tests of %j", async ([files, expected], { horon, endpoint }) => {
    for (const [path, content] of Object.entries(files)) horon.write(path, content);
    await play({ horon, endpoint }, []);
    expect(endpoint.turns[0]?.overview?.match(/^Tests: (.*)/m)?.[1]).toBe(expected);
  });

  test("in a subfolder its paths start there", async ({ horon, endpoint }) => {
    horon.commitProject();
    for (const path of ["app/a.txt", "lib/b.txt", "Cargo.toml"]) horon.write(path, "");
    await play({ horon, endpoint }, [], ["--cwd", "app"]);
    expect(endpoint.turns[0]?.overview).toContain(
      "../Cargo.toml a.txt ../lib/b.txt\nTests, from the project's root: cargo test",
    );
  });

  test("it quotes no secret and no file outside the project", async ({ horon, endpoint }) => {
    const script = (test: string) => JSON.stringify({ scripts: { test } });
    horon.write("inner/package.json", script(`KEY=${KEY} jest`));
    symlinkSync(horon.write("../elsewhere.json", script("outside")), `${horon.project}/package.json`);
    await play({ horon, endpoint }, []);
    await play({ horon, endpoint }, [], ["--cwd", "inner"]);
    expect(endpoint.turns.map(({ overview }) => overview).join()).not.toMatch(/outside|scripted-key/);
    expect(endpoint.turns[1]?.overview).toContain("Tests: npm test (KEY=");
  });

  test.for(["workspace", "plan", "ask"] as const)(
    "in %s mode the first request of a large project stays within 6,000 bytes",
    async (mode, { horon, endpoint }) => {
      horon.write("package.json", JSON.stringify({ scripts: { test: "long ".repeat(100) } }));
      horon.write("Cargo.toml", "");
      horon.commitProject();
      horon.git("switch", "-c", "b".repeat(200));
      for (let n = 0; n < 1500; n++) horon.write(`file "${n}".txt`, "");
      endpoint.script(say("Done"));
      await complete(await horon.session({ mode }));
      expect(endpoint.turns[0]?.overview).toMatch(/uncommitted: .*more\)\nTests: .*\nFiles: .*\(many more\)$/);
      expect(endpoint.turns[0]?.raw.length).toBeLessThanOrEqual(6000);
    },
  );
});

describe("the reminder to check", () => {
  test("it comes once in a turn, after code that nothing has run", async ({ horon, endpoint }) => {
    endpoint.scriptsReminders = true;
    endpoint.script(bash("true"), write("a.py"), say("Early"), write("b.py"), say("Late"));
    expect(await horon.cli(["run", "go"])).toMatchObject({ code: 0, stdout: "Late\n" });
    expect(endpoint.turns.map(({ isReminder }) => isReminder)).toEqual([false, false, false, true, false]);
  });

  test("prose, a check that ran or was refused, an open checklist and a limit on steps bring none", async ({
    horon,
    endpoint,
  }) => {
    endpoint.scriptsReminders = true;
    const code = (path: string): Call => ["write", { path, content: "x" }];
    await play({ horon, endpoint }, [code("README.md"), ["plan", { steps: ["One", "Two"] }]]);
    await play({ horon, endpoint }, [code("a.py"), "false", code("notes.txt")]);
    await play({ horon, endpoint }, [code("b.py"), ["bash", { command: "make", access: "full" }]]);
    await play({ horon, endpoint }, [code("c.py")], ["--max-steps", "3"]);
    expect(endpoint.turns.filter(({ isReminder }) => isReminder)).toEqual([]);
  });

  test("the answer stands if the reminder gets an empty reply or none", async ({ horon, endpoint }) => {
    endpoint.scriptsReminders = true;
    endpoint.script(write("a.py"), say("Mine"), say(""), write("b.py"), say("Mine too"), refuse(402, "No credit."));
    expect(await horon.cli(["run", "go"])).toMatchObject({ code: 0, stdout: "Mine\n" });
    const session = await horon.session();
    await complete(session);
    expect(warnings(session)).toEqual([expect.stringMatching(/before checking its edits.*No credit/)]);
  });

  test("it costs no answer when the check is cut short, says little, or strays from the schema", async ({
    horon,
    endpoint,
  }) => {
    endpoint.scriptsReminders = true;
    const answer = "The upload slept instead of waiting, and now it waits.";
    const run = async (flags: string[], first: string, ...later: Reply[]) => {
      endpoint.script(write(`${endpoint.turns.length}.py`), say(first), ...later);
      const { code, stdout } = await horon.cli(["run", ...flags, "go"]);
      return [code, stdout.trim()];
    };
    expect(await run(["--max-steps", "4"], answer, bash("true"), bash("ls"))).toEqual([0, answer]);
    expect(await run([], answer, bash("true"), say(""))).toEqual([0, answer]);
    expect(await run([], answer, bash("true"), say("It passes."))).toEqual([0, `${answer}\n\nIt passes.`]);
    expect(await run(["--output-schema", horon.write("s.json", "{}")], "[1]", say("Not checked."))).toEqual([0, "[1]"]);
    expect(await run([], answer, write("again.py"), refuse(402, "No credit."))).toEqual([1, ""]);
  });
});

describe("repeats", () => {
  test.for<[string, Call[]]>([
    ["one read", [["read", { path: "a.txt" }]]],
    ["a command that prints the time", [["bash", { command: "date +%T.%N" }]]],
    [
      "an edit that is made and taken back",
      [
        ["read", { path: "a.txt" }],
        ["edit", { path: "a.txt", old_string: "one", new_string: "two" }],
        ["edit", { path: "a.txt", old_string: "two", new_string: "one" }],
      ],
    ],
  ])("%s is warned of, and then ends the turn", async ([, cycle], { horon, endpoint }) => {
    horon.write("a.txt", "one\n");
    endpoint.fallback = () => call(...(cycle[(endpoint.turns.length - 1) % cycle.length] as Call));
    const { error } = await turn(await horon.session());
    expect(error).toMatchObject({ code: "stuck", message: expect.stringContaining("gave the same result 12 times") });
    expect(endpoint.turns.at(-1)?.texts("user")[1]).toContain("has given the same result 4 times");
  });

  test("one call with ever new results is warned of, and may go on", async ({ horon, endpoint }) => {
    await play({ horon, endpoint }, Array(26).fill("echo >> /tmp/n; echo migrated $(wc -l < /tmp/n)/30"));
    expect(endpoint.turns.at(-1)?.texts("user")).toEqual(["go", expect.stringContaining("has been made 25 times")]);
  });

  test("the same check after each new edit is none", async ({ horon, endpoint }) => {
    const rounds = Array.from({ length: 13 }, (_, n): Call[] => [
      ["write", { path: `${n}.md`, content: "" }],
      ["glob", { pattern: "*.rs" }],
    ]);
    await play({ horon, endpoint }, rounds.flat());
    expect(endpoint.turns.at(-1)?.texts("user")).toEqual(["go"]);
  });
});

describe("a call as models write it", () => {
  test("an unknown argument is refused, and nothing is done", async ({ horon, endpoint }) => {
    horon.write("a.txt", "one\n");
    const results = await play({ horon, endpoint }, [
      ["bash", { command: "touch made", env: { A: "1" } }],
      ["write", { path: "made", content: "x", append: true }],
      ["write", { path: "made", file: "other", content: "x" }],
      ["grep", { pattern: "one", invert: true }],
      ["read", { path: "a.txt", n: 2 }],
      ["fetch_url", { url: endpoint.origin, header: "Accept: text/csv" }],
      ["plan", { steps: [{ text: "One", blocked_by: 2 }] }],
    ]);
    expect(results.map((result) => result.match(/there is no `(.*?)`/)?.[1])).toEqual([
      "env",
      "append",
      "file",
      "invert",
      "n",
      "header",
      "steps[0].blocked_by",
    ]);
    expect(horon.exists("made")).toBe(false);
  });

  test("other agents' names are honoured, and what is only for show is let pass", async ({ horon, endpoint }) => {
    horon.write("docs/a.txt", "One\n");
    const [folder, late, files, plan] = await play({ horon, endpoint }, [
      ["Bash", { command: "pwd", cwd: "docs", description: "Look", extra: null }],
      ["shell", { cmd: "sleep 30", timeout_ms: 500 }],
      [
        "functions.grep<|channel|>commentary",
        { pattern: "one", "-i": true, "-n": true, output_mode: "files_with_matches" },
      ],
      ["TodoWrite", { todos: [{ id: "1", content: "One", status: "in_progress", activeForm: "Doing one" }] }],
    ]);
    expect([folder?.trim(), files?.trim(), plan]).toEqual([
      `${horon.project}/docs`,
      "docs/a.txt",
      "Plan shown: 0 of 1 steps done.",
    ]);
    expect(late).toMatch(/1 s/);
  });

  test("a search gives all the context that is asked for, or refuses", async ({ horon, endpoint }) => {
    horon.write("a.txt", Array.from({ length: 200 }, (_, n) => `line ${n}.\n`).join(""));
    const search = (more: object): Call => ["grep", { pattern: "line 100\\.", ...more }];
    const [wide, after, refused] = await play({ horon, endpoint }, [
      search({ context: 65 }),
      search({ "-A": 30, "-B": 2 }),
      search({ context: 501 }),
    ]);
    expect([wide, after, refused]).toEqual(
      [/line 35\..*line 165\./s, /line 130\./, /500 at most/].map((it) => expect.stringMatching(it)),
    );
  });

  test("lines that a search or a command has shown can be changed, and the rest of that file cannot", async ({
    horon,
    endpoint,
  }) => {
    for (const name of ["a", "b", "c"]) horon.write(name, `first of ${name}\nunseen in ${name}\n`);
    const edit = (path: string, old_string: string): Call => ["edit", { path, old_string, new_string: "new" }];
    const input = "*** Begin Patch\n*** Update File: c\n@@\n-first of c\n+new\n*** End Patch";
    const results = await play({ horon, endpoint }, [
      ["grep", { pattern: "first", path: "a" }],
      "head -1 b c",
      edit("a", "unseen in a"),
      edit("a", "first of a"),
      edit("b", "first of b"),
      ["apply_patch", { input }],
      ["write", { path: "b", content: "" }],
    ]);
    expect([results[2], results[6]]).toEqual(["Read a before changing it.", "Read b before changing it."]);
    expect(["a", "b", "c"].map((name) => horon.read(name))).toEqual(
      ["a", "b", "c"].map((name) => `new\nunseen in ${name}\n`),
    );
  });

  test("a mended name is judged by the rules for the tool that it means", async ({ horon, endpoint }) => {
    await horon.cli(["rules", "deny", "tool(write)"]);
    expect((await play({ horon, endpoint }, [["WRITE", { path: "a", content: "" }]]))[0]).toContain("denies it");
  });

  test("raw tabs and line breaks in its text are kept, also in the next request", async ({ horon, endpoint }) => {
    const raw = '{\n\t"path": "a.txt",\n\t"content": "\tif \\"a\\\\\\" {\n\t}"\n}';
    await play({ horon, endpoint }, [["write", raw]]);
    const content = '\tif "a\\" {\n\t}';
    expect(horon.read("a.txt")).toBe(content);
    expect(endpoint.turns[1]?.raw.includes(JSON.stringify(JSON.stringify(content)).slice(1, -1))).toBe(true);
  });
});
