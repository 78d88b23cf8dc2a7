// A deny rule for a path holds on every way to the provider, and git works around what it hides.

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { bash, playCalls, read } from "../harness/calls.ts";
import type { Endpoint } from "../harness/endpoint.ts";
import { type Call, call, expect, type Installation, play, say, test, until } from "../harness/index.ts";
import { serverTable } from "../harness/mcp.ts";

const PRIVATE = "private-words";
const deny = (horon: Installation, ...rules: string[]) =>
  horon.configure({ tables: `[permissions]\ndeny = ${JSON.stringify(rules)}` });
const sent = (endpoint: Endpoint) => [...endpoint.turns, ...endpoint.side].map(({ raw }) => raw).join();

/** A denied folder and a denied file, each in two commits and changed since, and denied files that git does not track. */
function repository(horon: Installation) {
  deny(horon, "read(conf/vault)", "read(*.pem)");
  const write = (version: string) => {
    for (const file of ["conf/vault/a", "my key.pem"]) horon.write(file, `shared line\n${PRIVATE} ${version}\n`);
    horon.write("a.txt", `shared line\n${version}\n`);
  };
  write("one");
  horon.commitProject();
  write("two");
  horon.git("commit", "--all", "--message=Second");
  write("three");
  horon.write("new.pem", `${PRIVATE} new\n`);
}

test("git shows no version of a denied file, and all of the others", async ({ horon, endpoint }) => {
  repository(horon);
  const results = await play({ horon, endpoint }, [
    "git log -p",
    "git diff; git diff HEAD~; git show; git stash -q; git stash show -p; git stash pop",
    "git log -p --text; git grep -a words HEAD HEAD~; git grep --cached words; git blame HEAD -- conf/vault/a",
    'for file in conf/vault/a *.pem; do git cat-file -p HEAD~:./"$file"; done',
    "git cat-file --batch-all-objects --batch",
    "cat *.pem conf/vault/a; mv conf moved",
    "cat moved/vault/a",
    "git show HEAD:conf/vault/a",
    "git worktree add old HEAD~",
  ]);
  expect(sent(endpoint)).not.toContain(PRIVATE);
  expect(results[0]).toMatch(/ shared line\n-one\n\+two\n[\s\S]*Binary files a\/conf\/vault\/a/);
  expect(results[2]).toContain("+[withheld by a deny rule]");
  expect(results.slice(-2)).toEqual([
    expect.stringContaining("read(conf/vault) denies"),
    expect.stringContaining("needs approval"),
  ]);
});

test.for([
  ["git status --short", " M a.txt\n", "three"],
  ["git commit -qam Work && git show --format= --name-status", "M\ta.txt\n", "three"],
  ["git add -A && git commit -qm Work && git show --format= --name-status", "M\ta.txt\n", "three"],
  ["git stash -qu && git status --short && git stash pop -q", "", "three"],
  ["git checkout -q .", "", "two"],
  ["git reset -q --hard && git clean -fd", "", "two"],
  ["git mv a.txt conf && git mv conf/a.txt .", "", "three"],
])("%s leaves denied files as they are", async ([line, printed, version], { horon, endpoint }) => {
  repository(horon);
  const before = horon.git("ls-files", "--stage", "-v", "conf", "*.pem");
  expect(await play({ horon, endpoint }, [`${line} && echo fine`])).toEqual([`${printed}fine\n`]);
  expect(horon.git("ls-files", "--stage", "-v", "conf", "*.pem")).toBe(before);
  expect(horon.git("status", "--short", "conf", "*.pem")).toBe(' M conf/vault/a\n M "my key.pem"\n?? new.pem\n');
  expect(["conf/vault/a", "a.txt"].map((file) => horon.read(file))).toEqual([
    `shared line\n${PRIVATE} three\n`,
    `shared line\n${version}\n`,
  ]);
});

test("git keeps the person's own ignore list and marks beside those for denied files", async ({ horon, endpoint }) => {
  repository(horon);
  horon.write(`${horon.user}/.config/git/ignore`, "*.log");
  horon.write("a.log", "");
  horon.git("update-index", "--skip-worktree", "my key.pem");
  expect(await play({ horon, endpoint }, ["git status --short"])).toEqual([" M a.txt\n"]);
  expect(horon.git("ls-files", "-t")).toBe("H a.txt\nH conf/vault/a\nS my key.pem\n");
});

test("git asks before it copies or encodes denied files, however it is told to", async ({ horon, endpoint }) => {
  repository(horon);
  const lines = [
    "git -C . archive HEAD",
    'git clone "$PWD" /tmp/copy',
    "git -c a.b=c worktree add /tmp/old",
    "git format-patch --stdout HEAD~",
    "git diff --binary HEAD~",
  ];
  expect(await play({ horon, endpoint }, lines)).toEqual(lines.map(() => expect.stringContaining("needs approval")));
});

test("a glob takes nothing from installed packages but what a command would print", async ({ horon, endpoint }) => {
  deny(horon, "read(*.pem)", "read(*token*)");
  horon.write("node_modules/parser/tokenize.js", "console.log('parsed')");
  const authorities = ".venv/lib/site-packages/certifi/cacert.pem";
  horon.write(authorities, "one\n");
  const lines = ["node node_modules/parser/tokenize.js", `wc -l < ${authorities}`, `cat ${authorities}`];
  expect(await play({ horon, endpoint }, lines)).toEqual(["parsed\n", "1\n", expect.stringContaining("denies")]);
});

test.for(["a plain folder", "a repository"])(
  "the config's relative rules also start at the repositories inside %s",
  async (kind, { horon, endpoint }) => {
    deny(horon, "read(secret.csv)", "write(conf/fixed)");
    if (kind === "a repository") horon.git("init");
    horon.git("init", "team/inner");
    horon.write("team/inner/secret.csv", `${PRIVATE}\n`);
    horon.write("team/inner/conf/fixed", "as it was\n");
    horon.write("team/secret.csv", "open words\n");
    const { outputs } = await playCalls(await horon.session(), endpoint, [
      read("team/inner/secret.csv"),
      ["grep", { pattern: "words" }],
      bash("cat team/*.csv team/*/*.csv; echo changed > team/inner/conf/fixed; mv team moved; cat moved/*/*.csv"),
    ]);
    expect(outputs).toEqual([
      expect.stringContaining("read(secret.csv) denies"),
      expect.stringContaining("open words"),
      expect.stringContaining("open words"),
    ]);
    expect(sent(endpoint)).not.toContain(PRIVATE);
    expect(horon.read("team/inner/conf/fixed")).toBe("as it was\n");
  },
);

test("commands run among many repositories that lack the denied files", async ({ horon, endpoint }) => {
  const numbers = [...Array(40).keys()];
  deny(horon, ...numbers.map((number) => `read(secret-${number})`));
  for (const number of numbers) horon.write(`inner-${number}/.git/HEAD`, "ref: refs/heads/main\n");
  horon.write("inner-7/secret-7", PRIVATE);
  const [result] = await play({ horon, endpoint }, ["cat */secret-*; echo ran"]);
  expect(result).toMatch(/^ran$/m);
  expect(result).not.toContain(PRIVATE);
});

test("a switch that would change a denied file is refused whole", async ({ horon, endpoint }) => {
  repository(horon);
  horon.git("checkout", ".");
  const [result] = await play({ horon, endpoint }, ["git switch --detach HEAD~"]);
  expect(result).toContain("would be overwritten");
  expect(horon.git("status", "--short", "--branch")).toBe("## main\n?? new.pem\n");
});

test("the marks in git's index go after a crash", async ({ horon, endpoint }) => {
  repository(horon);
  const { prompt, client } = await horon.session();
  endpoint.script(call("bash", { command: "touch started; sleep 60" }));
  await prompt("go");
  await until("the command", () => horon.exists("started"));
  expect(horon.git("ls-files", "-t")).toContain("S conf/vault/a");
  client.close();
  await horon.killDaemon();
  await horon.client();
  await until("the marks to go", () => !horon.git("ls-files", "-t").includes("S "));
});

test("outside the sandbox a command cannot name a denied file or print its lines", async ({ horon, endpoint }) => {
  repository(horon);
  const lines = ["cat conf/vault/a", "wc < new.pem", "grep -r words . --exclude-dir=.git; git diff"];
  const results = await play({ horon, endpoint }, lines, ["--mode", "full"]);
  expect(sent(endpoint)).not.toContain(PRIVATE);
  expect(results).toEqual(["denies", "denies", "+three"].map((words) => expect.stringContaining(words)));
});

test("an MCP server is given no denied file, and its result loses that file's lines", async ({ horon, endpoint }) => {
  repository(horon);
  const servers = serverTable(horon, "filesystem") + serverTable(horon, "everything");
  horon.configure({ tables: `${servers}[permissions]\ndeny = ["read(conf/vault)"]` });
  await horon.cli(["mcp", "list", "--check"]);
  const calls: Call[] = [
    ["mcp__filesystem__read_text_file", { path: join(horon.project, "conf/vault/a") }],
    ["mcp__everything__echo", { message: `${PRIVATE} one\nshared line` }],
  ];
  expect(await play({ horon, endpoint }, calls, ["--allow", "tool"])).toEqual([
    expect.stringContaining("denies it"),
    "Echo: [withheld by a deny rule]\nshared line",
  ]);
});

test("a commit message is drafted without denied files", async ({ horon, endpoint }) => {
  repository(horon);
  const { id, client } = await horon.session();
  await client.call("git.draft_message", { session: id });
  expect(sent(endpoint)).toContain("+three");
  expect(sent(endpoint)).not.toContain(PRIVATE);
  horon.git("checkout", "a.txt");
  await expect(client.call("git.draft_message", { session: id })).rejects.toThrow("read(conf/vault) denies");
});

test("an approved search in a hidden folder passes over what is denied in it", async ({ horon, endpoint }) => {
  deny(horon, "read(~/.aws/vault)");
  horon.write(`${horon.user}/.aws/vault/a`, PRIVATE);
  horon.write(`${horon.user}/.aws/open`, "open words");
  const calls: Call[] = [
    ["grep", { pattern: "words", path: "~/.aws" }],
    ["glob", { pattern: "*", path: "~/.aws" }],
    read("~/.aws"),
  ];
  const { outputs } = await playCalls(await horon.session(), endpoint, calls, ["allow", "allow", "allow"]);
  expect(outputs.map((output) => [output.includes("open"), output.includes("vault")])).toEqual(
    Array(3).fill([true, false]),
  );
});

test("instructions, skills, links and workers bring no denied file", async ({ horon, endpoint }) => {
  deny(horon, "read(vault)", "read(.agents)", "read(sub/AGENTS.md)", "read(*.pem)");
  for (const file of ["vault/a", "sub/AGENTS.md", "data"]) horon.write(file, PRIVATE);
  horon.write(".agents/skills/a/SKILL.md", `---\ndescription: ${PRIVATE}\n---\n`);
  horon.write("sub/b", "open");
  symlinkSync("vault/a", join(horon.project, "AGENTS.md"));
  symlinkSync("data", join(horon.project, "link.pem"));
  endpoint.script(call(...read("sub/b")), call(...read("link.pem")), call("spawn_worker", { task: "Look" }));
  endpoint.script(call(...read("vault/a")), call("bash", { command: "cat vault/a link.pem" }), say("No"), say("Done"));
  const { stdout, stderr } = await horon.cli(["run", "go"]);
  expect([stdout, stderr]).toEqual(["Done\n", expect.stringContaining("AGENTS.md is left out. The rule read(vault)")]);
  expect(sent(endpoint)).not.toContain(PRIVATE);
});

test("a missed edit quotes nothing of a file that has been denied since it was read", async ({ horon, endpoint }) => {
  horon.write("a", `${PRIVATE} here\n`);
  await play({ horon, endpoint }, [read("a")]);
  deny(horon, "read(a)");
  const edit: Call = ["edit", { path: "a", old_string: "private-word here", new_string: "x" }];
  expect(await play({ horon, endpoint }, [edit], ["--continue"])).toEqual([expect.not.stringContaining(PRIVATE)]);
});

test("a denied image cannot be attached", async ({ horon, endpoint }) => {
  deny(horon, "read(*.png)");
  horon.write("scan.png", Buffer.from("89504e470d0a1a0a0000000d49484452", "hex"));
  const refused = { code: 1, stderr: expect.stringContaining("scan.png cannot be attached. The rule read(*.png)") };
  expect(await horon.cli(["run", "--image", "scan.png", "go"])).toMatchObject(refused);
  expect(endpoint.turns).toEqual([]);
});

test.for([
  ['read("my notes")', "my notes/a"],
  ["read($HOME/lent/a)", "../user/lent/a"],
  ["read(other, vault)", "vault/a"],
  ["read(*.pem)", "deep/down/a.pem"],
  ["read(~/lent/*)", "../user/lent/a"],
  ["read(~)", "../user/lent/a"],
  ["read(keys/**/*.{key,p12})", "keys/a/b.key"],
  ["read", "a"],
] as const)("%s holds for the file tools and in the sandbox", async ([rule, file], { horon, endpoint }) => {
  horon.configure({ tables: '[sandbox]\nread = ["~/lent"]' });
  horon.write(file, PRIVATE);
  expect((await horon.cli(["rules", "deny", rule])).code).toBe(0);
  const [result] = await play({ horon, endpoint }, [read(file), ["grep", { pattern: "words" }], `cat '${file}'`]);
  expect(result).toContain(`${rule} denies`);
  expect(sent(endpoint)).not.toContain(PRIVATE);
});

test("a rule with a port holds for that port alone", async ({ horon, endpoint }) => {
  const { host, port } = new URL(endpoint.origin);
  const fetch: Call = ["fetch_url", { url: `${endpoint.origin}/page` }];
  deny(horon, `fetch(${host})`);
  expect(await play({ horon, endpoint }, [fetch], ["--mode", "full"])).toEqual([expect.stringContaining("denies")]);
  deny(horon, `fetch(127.0.0.1:${Number(port) - 1})`);
  const allowed = await play({ horon, endpoint }, [fetch], ["--allow", `fetch(${host})`]);
  expect(allowed).toEqual([expect.not.stringContaining("Refused")]);
});

test("a rule that can match nothing is refused, and a stored one makes its kind ask", async ({ horon, endpoint }) => {
  const rule = "read($VAULT/a)";
  const cause = expect.stringContaining(`${rule} has a variable`);
  expect(await horon.cli(["rules", "deny", rule])).toMatchObject({ code: 1, stderr: cause });
  const client = await horon.client();
  const edits = [{ key: ["permissions", "deny"], value: [rule] }];
  await expect(client.call("config.edit", { edits })).rejects.toMatchObject({ message: cause });

  horon.write("vault/a", PRIVATE);
  const stored = { [horon.project]: { allow: ["fetch(a.*)"], deny: [rule, "bash(git push)"] } };
  horon.write(`${horon.home}/projects.json`, JSON.stringify(stored));
  expect(await play({ horon, endpoint }, [read("vault/a"), "cat vault/a"])).toEqual([cause, cause]);
  const { stdout } = await horon.cli(["rules", "remove", rule]);
  expect(stdout).toMatch(/^allow +saved +fetch\(a\.\*\)\ndeny +saved +bash\(git push\)\n$/);
  expect(await play({ horon, endpoint }, ["cat vault/a"])).toEqual([PRIVATE]);
});
