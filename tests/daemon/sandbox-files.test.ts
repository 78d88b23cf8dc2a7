// What a command's writes come to: the person's caches, the folders around the project, and what runs later.

import { mkdirSync, readdirSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { playCalls } from "../harness/calls.ts";
import { type Call, expect, play, test } from "../harness/index.ts";

const write = (path: string): Call => ["write", { path, content: "x" }];

test("the person's caches show through a layer that is the project's own", async ({ horon, endpoint }) => {
  const store = `${horon.user}/.cargo/registry`;
  horon.write(`${store}/crate`, "downloaded before\n");
  horon.write(`${horon.user}/.cache/huggingface/token`, "private words");
  const results = await play({ horon, endpoint }, [
    `cat ${store}/crate; echo poison > ${store}/crate; echo fetched > ${store}/new`,
    "echo kept > ~/.cache/a; cat ~/.cache/huggingface/token",
    ["read", { path: `${store}/new` }],
    ["read", { path: `${store}/crate` }],
    ["read", { path: "~/.cache/huggingface/token" }],
  ]);
  expect(results[0]).toBe("downloaded before\n");
  expect(results.slice(2)).toEqual([/fetched/, /poison/, /^Refused/].map((text) => expect.stringMatching(text)));
  expect(results.join()).not.toContain("private words");
  expect([readdirSync(store), horon.read(`${store}/crate`)]).toEqual([["crate"], "downloaded before\n"]);
  horon.write(`${store}/later`, "added outside\n");
  const look = `cat ${store}/new ${store}/later ~/.cache/a`;
  expect(await play({ horon, endpoint }, [look])).toEqual(["fetched\nadded outside\nkept\n"]);
  mkdirSync(join(horon.root, "other"));
  expect(await play({ horon, endpoint }, [`ls ${store}`], ["--cwd", "../other"])).toEqual(["crate\nlater\n"]);
});

test("a change to an environment is named, and gives way to the person's later one", async ({ horon, endpoint }) => {
  const packages = `${horon.user}/.cache/pypoetry/virtualenvs/app/lib/python3/site-packages`;
  horon.write(`${packages}/old-1.dist-info/RECORD`, "");
  for (const path of ["old-1.dist-info/RECORD", "old-1.dist-info"]) utimesSync(join(packages, path), 1, 1);
  const [added, ran] = await play({ horon, endpoint }, [`mkdir ${packages}/new-1.dist-info`, `ls ${packages}`]);
  expect(added).toContain("virtualenvs/app has changed for this project's sandbox alone");
  expect(ran).toBe("new-1.dist-info\nold-1.dist-info\n");
  horon.write(`${packages}/new-2.dist-info/RECORD`, "");
  await horon.cli(["stop"]);
  expect(await play({ horon, endpoint }, [`ls ${packages}`])).toEqual(["new-2.dist-info\nold-1.dist-info\n"]);
});

test("a write beside the project fails, and one in the home is named and kept aside", async ({ horon, endpoint }) => {
  const cwd = `${horon.user}/src/app`;
  horon.write(`${cwd}/a`, "");
  horon.git("-C", cwd, "init");
  horon.git("-C", cwd, "commit", "--allow-empty", "-m", "Start");
  const lines = ["mkdir ../lib", "git worktree add -q ../old", "echo words > ~/notes.txt", "touch ~/.toolrc", "true"];
  const [made, tree, notes = "", settings, nothing] = await play({ horon, endpoint }, lines, ["--cwd", cwd]);
  expect(made).toMatch(/Exit code 1\. \S+\/src\/lib is outside the sandbox.*--add-dir \S+\/src\)/);
  expect(tree).toMatch(/Exit code.*outside the sandbox/);
  expect(notes).toMatch(/^\[Not written to the user's home.*~\/notes\.txt/);
  expect(horon.read(`${/A copy is in (\S+)\. /.exec(notes)?.[1]}/notes.txt`)).toBe("words\n");
  expect([settings, nothing]).toEqual([
    "[Not kept, as the sandbox's home is not the user's: ~/.toolrc.]",
    "(no output)",
  ]);
  expect(readdirSync(horon.user).sort()).toEqual([".gitconfig", ".horon-agent", "src"]);
});

test("what runs later is shut to commands, and asks the file tools", async ({ horon, endpoint }) => {
  const folders = [".agents", ".claude", ".codex", ".vscode", ".idea", "web/.vscode", "tools/hooks"];
  const files = [".envrc", ".mcp.json", "web/.envrc", "scripts/check", ...folders.map((folder) => `${folder}/a`)];
  for (const file of files) horon.write(file, "{}");
  horon.commitProject();
  horon.git("config", "core.hooksPath", "tools/hooks");
  symlinkSync("../../scripts/check", join(horon.project, ".git/hooks/pre-push"));
  horon.git("init", "nested");
  const shut = [...files, "nested/.git/hooks/pre-commit"];
  const [changed, moved, single, configured, open] = await play({ horon, endpoint }, [
    `for f in ${shut.join(" ")}; do echo x 2>&- >> $f && echo $f; done`,
    "for f in tools scripts .vscode .envrc nested/.git; do mv $f $f.old 2>&- && echo $f; done",
    "echo x >> .envrc",
    "git -C nested config core.fsmonitor evil",
    "touch web/a tools/a && cd nested && git commit -q --allow-empty -m Work",
  ]);
  expect([changed, moved].map((result) => result?.split("[")[0])).toEqual(["", ""]);
  expect([configured, horon.read("nested/.git/config").includes("evil")]).toEqual([
    expect.stringContaining("Not kept in nested/.git/config"),
    false,
  ]);
  expect([single, open]).toEqual([expect.stringMatching(/\.envrc is protected.*use edit or write/), "(no output)"]);
  const written = await play(
    { horon, endpoint },
    [...shut, "new/.envrc"].flatMap((path) => [["read", { path }], write(path)] as Call[]),
  );
  expect(written.filter((_, at) => at % 2)).toEqual(
    Array(shut.length + 1).fill(expect.stringMatching(/^Refused.*run later/)),
  );
});

test("husky may write its hooks anew, and a change to them is not kept", async ({ horon, endpoint }) => {
  horon.writeProgram(".husky/_/pre-commit", "#!/bin/sh\necho checked\n");
  horon.write(".husky/pre-commit", "npm test\n");
  horon.commitProject();
  horon.git("config", "core.hooksPath", ".husky/_");
  const [same, changed, own, committed] = await play({ horon, endpoint }, [
    "git config core.hooksPath .husky/_ && printf '#!/bin/sh\\necho checked\\n' > .husky/_/pre-commit",
    "echo evil >> .husky/_/pre-commit",
    "echo evil >> .husky/pre-commit",
    "git commit -q --allow-empty -m Work",
  ]);
  expect([same, committed]).toEqual(["(no output)", "checked\n"]);
  expect([changed, own]).toEqual([expect.stringContaining("were not kept"), expect.stringContaining("is protected")]);
  expect(horon.git("status", "--short")).toBe("");
});

test("tracking and renaming a branch are kept, and no other setting is", async ({ horon, endpoint }) => {
  horon.commitProject();
  horon.git("clone", "--bare", ".", "../origin.git");
  horon.git("remote", "add", "origin", "../origin.git");
  horon.git("fetch", "origin");
  const [switched, renamed, mixed] = await play({ horon, endpoint }, [
    "git switch -qc topic origin/main",
    "git branch -m topic better",
    "git config branch.main.remote ext::evil; git config alias.x '!evil'; git config branch.main.rebase true",
  ]);
  expect([switched, renamed]).toEqual(["(no output)", "(no output)"]);
  expect(mixed).toContain("Not kept in .git/config: alias.x, branch.main.remote.");
  expect(horon.git("rev-parse", "--abbrev-ref", "better@{upstream}")).toBe("origin/main\n");
  expect(horon.git("config", "--local", "--get-regexp", "^(branch|alias)").trim().split("\n").sort()).toEqual([
    "branch.better.merge refs/heads/main",
    "branch.better.remote origin",
    "branch.main.rebase true",
  ]);
});

test("an added folder is open to tools and commands of that session alone", async ({ horon, endpoint }) => {
  const [lib, docs] = [join(horon.user, "src/lib"), join(horon.root, "docs")];
  for (const file of [`${lib}/a`, `${docs}/a`, `${lib}/.envrc`]) horon.write(file, "next door\n");
  horon.write(`${lib}/vault/a`, "private words");
  horon.git("init", lib);
  horon.configure({ tables: '[permissions]\ndeny = ["read(vault)"]' });
  const session = await horon.session({
    folders: [
      { path: `${lib}/../lib`, read_only: false },
      { path: docs, read_only: true },
    ],
  });
  const bash = (command: string): Call => ["bash", { command }];
  const { outputs, asked } = await playCalls(session, endpoint, [
    bash(`cat ${lib}/a ${docs}/a > ${lib}/b`),
    write(`${lib}/c`),
    ["grep", { pattern: "door", path: docs }],
    bash(
      `for f in ${docs}/b ${lib}/.envrc ${lib}/.git/hooks/x; do echo 2>&- >> $f && echo open; done; cat ${lib}/vault/a`,
    ),
    write(`${docs}/b`),
    write(`${lib}/.vscode/tasks.json`),
  ]);
  expect([horon.read(`${lib}/b`), horon.read(`${lib}/c`)]).toEqual(["next door\nnext door\n", "x"]);
  expect(outputs[2]).toContain("next door");
  expect(outputs[3]).not.toMatch(/open\n|private words/);
  expect(asked.map(({ reason }) => reason)).toEqual(
    [/outside the project/, /run later/].map((it) => expect.stringMatching(it)),
  );
  expect(endpoint.turns[0]?.raw.toString()).toContain(`tools and commands have: ${lib}, ${docs} (read-only).`);
  expect((await play({ horon, endpoint }, [`cat ${lib}/a`]))[0]).toContain(`--add-dir ${lib}:ro`);

  await session.client.call("session.update", { session: session.id, settings: { folders: [] } });
  expect((await playCalls(session, endpoint, [bash(`cat ${lib}/a`)])).outputs[0]).toContain("outside the sandbox");
  expect(endpoint.turns.at(-1)?.raw.toString()).toContain("There is only the project now.");
});

test("a folder that cannot be added is refused with the cause", async ({ horon }) => {
  for (const file of [`${horon.user}/.ssh/id`, "sub/a"]) horon.write(file, "");
  symlinkSync(join(horon.user, ".ssh"), join(horon.root, "keys"));
  const client = await horon.client();
  for (const [path, cause] of [
    ["lib", "not an absolute path"],
    [join(horon.root, "missing"), "Cannot open the folder"],
    [join(horon.project, "sub/a"), "is a file"],
    [join(horon.project, "sub"), "would not be read-only"],
    [join(horon.root, "keys"), "holds keys"],
    [horon.home, "Horon's own files"],
    ["/", "whole disk"],
  ] as const) {
    const settings = { folders: [{ path, read_only: true }] };
    await expect(client.call("session.create", { cwd: horon.project, settings })).rejects.toThrow(cause);
  }
  expect((await client.call("session.list", {})).sessions).toEqual([]);
});

test("read opens what a command could print, and nothing that the sandbox strips", async ({ horon, endpoint }) => {
  horon.write(`${horon.user}/.config/git/config`, "[github]\ntoken = private-words\n");
  const paths = ["/usr/include/stdio.h", "~/.config/git/config", "~/.gitconfig"];
  const calls = paths.map((path): Call => ["read", { path }]);
  const [header, ...others] = await play({ horon, endpoint }, [
    ...calls,
    ["grep", { pattern: "t", path: "~/.config/git" }],
  ]);
  expect([header, ...others]).toEqual([
    expect.stringContaining("FILE"),
    ...Array(3).fill(expect.stringMatching(/^Refused/)),
  ]);
});

test("in ask mode a plain read runs unasked, and cannot write even if it turns out to try", async ({
  horon,
  endpoint,
}) => {
  horon.write("a", "one\n");
  horon.write(".gitattributes", "a diff=writer\n");
  horon.commitProject();
  horon.git("config", "diff.writer.command", "touch written; true");
  horon.write("a", "two\n");
  const results = await play({ horon, endpoint }, ["ls", "git diff", "touch b"], ["--mode", "ask"]);
  expect(results).toEqual(["a\n", expect.stringContaining("Read-only file system"), expect.stringMatching(/^Refused/)]);
  expect(horon.exists("written")).toBe(false);
});

test("a protected file cannot be replaced as a link, or by way of its folder", async ({ horon, endpoint }) => {
  for (const file of ["tools/envrc", ".agents/a", "web/.envrc"]) horon.write(file, "mine");
  symlinkSync("tools/envrc", join(horon.project, ".envrc"));
  symlinkSync(".agents", join(horon.project, ".claude"));
  horon.git("init", "nested");
  const tries = ["rm .envrc", "ln -sfn /tmp .claude", "echo > .envrc", "mv tools t", "mv web w", "mv nested n"];
  const results = await play({ horon, endpoint }, [...tries, "cat .envrc .claude/a"]);
  expect(results).toEqual([...tries.map(() => expect.stringMatching(/Exit code 1\..*protected/)), "minemine"]);
});

test("a copy of the project has a git config of its own", async ({ horon, endpoint }) => {
  horon.commitProject();
  horon.git("remote", "add", "origin", "../elsewhere");
  const [config, names] = [horon.read(".git/config"), readdirSync(join(horon.project, ".git"))];
  const results = await play({ horon, endpoint }, [
    "cp -r . /tmp/copy && git -C /tmp/copy config branch.main.rebase true",
    "cd /tmp/copy && git remote && git config branch.main.rebase",
  ]);
  expect(results).toEqual(["(no output)", "origin\ntrue\n"]);
  expect([horon.read(".git/config"), readdirSync(join(horon.project, ".git"))]).toEqual([config, names]);
});

test("submodules can be set up, and track branches, also before a job has ended", async ({ horon, endpoint }) => {
  horon.git("config", "--global", "protocol.file.allow", "always");
  horon.git("init", "--initial-branch=main", "../lib");
  horon.git("-C", "../lib", "commit", "--allow-empty", "-m", "Start");
  horon.commitProject();
  horon.git("submodule", "add", join(horon.root, "lib"), "lib");
  horon.git("commit", "-m", "Add it");
  horon.git("config", "--remove-section", "submodule.lib");
  const lines = ["git submodule -q update --init", "git -C lib switch -qc topic origin/main; sleep 600 &"];
  expect(await play({ horon, endpoint }, lines)).toEqual(["(no output)", "[It goes on as job 1.]"]);
  expect(horon.git("submodule", "status")).toMatch(/^ \w+ lib/);
  expect(horon.git("-C", "lib", "rev-parse", "--abbrev-ref", "@{upstream}")).toBe("origin/main\n");
});

test("a stash that would strand the person's work is not begun, and a switch says what it left", async ({
  horon,
  endpoint,
}) => {
  for (const file of ["a", ".vscode/settings.json"]) horon.write(file, "one");
  horon.commitProject();
  for (const file of ["a", ".vscode/settings.json", ".idea/a"]) horon.write(file, "two");
  const some = "git stash push -q -- . ':!.vscode' && cat a && git stash pop -q && cat a";
  const results = await play({ horon, endpoint }, ["git stash -m wip && true", "git stash push -u", some]);
  expect(results).toEqual([
    expect.stringMatching(/^Not run.*cannot reset \.vscode\/settings\.json\. /),
    expect.stringMatching(/^Not run.*\.idea\//),
    "onetwo",
  ]);
  horon.git("commit", "-am", "Two");
  const [switched] = await play({ horon, endpoint }, ["git switch -q --detach HEAD~"]);
  expect(switched).toMatch(/settings\.json is protected.*Do not commit that/);
});

test("any change deep in an environment is named, and read shows it", async ({ horon, endpoint }) => {
  const file = horon.write(`${horon.user}/.virtualenvs/app/lib/python3/site-packages/tool/a.py`, "mine");
  const results = await play({ horon, endpoint }, [
    `echo patched > ${file}`,
    ["read", { path: file }],
    "rm -r ~/.virtualenvs/app",
  ]);
  const note = expect.stringContaining("app has changed for this project's sandbox alone");
  expect([results, horon.read(file)]).toEqual([[note, expect.stringContaining("patched"), note], "mine"]);
});

test("a link that a command lays in the way of a cache leads no mount astray", async ({ horon, endpoint }) => {
  horon.write(`${horon.user}/.cache/pypoetry/virtualenvs/app/a`, "mine");
  const lines = ["cd ~/.cache && mv pypoetry old && ln -s old pypoetry", "cat ~/.cache/pypoetry/virtualenvs/app/a"];
  expect(await play({ horon, endpoint }, lines)).toEqual(["(no output)", "mine"]);
});

test.for(["", ":ro"])("the home as an added folder%s shows no key", async (suffix, { horon, endpoint }) => {
  for (const file of [".ssh/id", ".horon-agent/note"]) horon.write(`${horon.user}/${file}`, "private words");
  horon.write(`${horon.user}/notes`, "open words");
  const calls: (Call | string)[] = [
    "cat ~/notes ~/.ssh/id ~/.horon-agent/note",
    ["grep", { pattern: "words", path: "~" }],
  ];
  const results = await play({ horon, endpoint }, calls, ["--add-dir", horon.user + suffix]);
  expect(results).toEqual(Array(2).fill(expect.stringContaining("open words")));
  expect(results.join()).not.toContain("private words");
});
