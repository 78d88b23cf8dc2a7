// Git in the sandbox behaves as the person's own does, and has none of their credentials.

import { chmodSync } from "node:fs";
import { dirname, join } from "node:path";
import { link } from "../harness/files.ts";
import { expect, type Installation, play, test } from "../harness/index.ts";

const AUTHOR = "git commit -q --allow-empty -m Work && git log -1 --format=%ae";

const personal = (horon: Installation, path: string, text: string) => horon.write(join(horon.user, path), text);

function program(horon: Installation, path: string, text: string): string {
  const file = personal(horon, path, `#!/bin/sh\n${text}\n`);
  chmodSync(file, 0o755);
  return file;
}

test("the author comes from includes, on their conditions and through links", async ({ horon, endpoint }) => {
  horon.commitProject();
  const conditional = `[includeIf "gitdir:${horon.project}/"]\npath = work/identity\n`;
  const other = '[includeIf "gitdir:/elsewhere/"]\npath = ~/other\n[includeIf "onbranch:side"]\npath = ~/other\n';
  link(personal(horon, "dotfiles/config", "[include]\npath = .local-git\n"), `${horon.user}/.gitconfig`);
  personal(horon, ".local-git", `[user]\nname = Me\nemail = home@example.com\n${conditional}${other}`);
  personal(horon, "dotfiles/work/identity", "[user]\nemail = work@example.com\n");
  link("dotfiles/work", `${horon.user}/work`);
  personal(horon, "other", "[user]\nemail = side@example.com\n");
  const results = await play({ horon, endpoint }, [AUTHOR, `git switch -qc side && ${AUTHOR}`]);
  expect(results).toEqual(["work@example.com\n", "side@example.com\n"]);
  personal(horon, "other", "[user]\nemail = changed@example.com\n");
  expect(await play({ horon, endpoint }, [AUTHOR])).toEqual(["changed@example.com\n"]);
  personal(horon, "other", "[user\n");
  expect(await play({ horon, endpoint }, [AUTHOR])).toEqual([expect.stringContaining("bad config line")]);
});

test("it does so in the project that holds the person's config, too", async ({ horon, endpoint }) => {
  const config = horon.write("gitconfig", "# Mine\n[user]\nname = Me\n[include]\npath = ~/.private\n");
  personal(horon, ".private", "[user]\nemail = me@example.com\n");
  link(config, `${horon.user}/.gitconfig`);
  horon.commitProject();
  expect(await play({ horon, endpoint }, [`git status --short; ${AUTHOR}`])).toEqual(["me@example.com\n"]);
});

test("every setting reads as it does outside", async ({ horon, endpoint }) => {
  const odd = String.raw`[a "B \"c\\.d"]
flag
empty =
text = " two\nlines\t# é \\ \""
text = again`;
  personal(horon, ".gitconfig", `${odd}\n`);
  expect(await play({ horon, endpoint }, ["git config --global --list"])).toEqual([
    horon.git("config", "--global", "-l"),
  ]);
});

test.for([
  ["named in the config", "lists", '[core]\nexcludesFile = ~/lists/ignore\nattributesFile = "~/lists/attributes"\n'],
  ["in the usual place", ".config/git", ""],
  ["under XDG_CONFIG_HOME", "xdg/git", ""],
] as const)("ignore and attributes files hold when %s", async ([, folder, config], { horon, endpoint }) => {
  horon.commitProject();
  if (folder.startsWith("xdg")) horon.env.XDG_CONFIG_HOME = `${horon.user}/xdg`;
  link(personal(horon, "dotfiles/patterns", "*.private\n"), `${horon.user}/${folder}/ignore`);
  personal(horon, `${folder}/attributes`, "*.txt mine\n");
  personal(horon, folder === "lists" ? ".gitconfig" : `${folder}/config`, `${config}[alias]\nstaged = ls-files\n`);
  const command = "touch a.txt a.private; git add -A; git staged; git check-attr mine a.txt";
  expect(await play({ horon, endpoint }, [command])).toEqual(["a.txt\na.txt: mine: set\n"]);
});

test("a global hook runs, with the scanner and the rules that it names", async ({ horon, endpoint }) => {
  horon.commitProject();
  horon.git("config", "--global", "core.hooksPath", "~/hooks");
  personal(horon, ".scan-patterns", "forbidden\n");
  personal(horon, ".scan-token", "private words");
  link(
    program(horon, "tools/scan-1.0", 'git diff --cached | grep -qf "$HOME"/.scan-patterns'),
    `${horon.user}/bin/scan`,
  );
  horon.env.PATH = `${horon.user}/bin:${horon.env.PATH}`;
  program(horon, "dotfiles/lib/check", ": ~/.scan-token; if scan; then echo Found a secret; exit 1; fi");
  const hook = program(horon, "dotfiles/hooks/pre-commit", '"$(dirname "$(readlink -f "$0")")/../lib/check"');
  link(hook, `${horon.user}/hooks/pre-commit`);
  const commit = (text: string) => `echo ${text} > a; git add a; git commit -qm ${text}`;
  const results = await play({ horon, endpoint }, [
    commit("forbidden"),
    commit("fine"),
    "cat ~/.scan-token; : > ~/hooks/x",
  ]);
  expect(results[0]).toContain("Found a secret");
  expect(results[2]).toMatch(/No such file.*Read-only/s);
  expect(horon.git("log", "--format=%s")).toBe("fine\nStart\n");
});

test("templates, aliases and filters find their files", async ({ horon, endpoint }) => {
  horon.commitProject();
  personal(horon, "texts/start", "From the template\n");
  program(horon, "scripts/hello", "echo hello");
  program(horon, "scripts/upper", "tr a-z A-Z");
  const settings = {
    "commit.template": "~/texts/start",
    "alias.hi": "!~/scripts/hello",
    "filter.up.clean": "~/scripts/upper",
  };
  for (const [key, value] of Object.entries(settings)) horon.git("config", "--global", key, value);
  horon.write(".gitattributes", "a filter=up\n");
  const commands = ["git hi", "echo low > a; git add a; git show :a", "GIT_EDITOR='head -1' git commit"];
  expect(await play({ horon, endpoint }, commands)).toEqual([
    "hello\n",
    "LOW\n",
    expect.stringMatching(/^From the template/),
  ]);
});

test("a repository's own include and linked hook hold, and it can call up nothing else", async ({
  horon,
  endpoint,
}) => {
  horon.commitProject();
  horon.git("config", "include.path", personal(horon, "work", "[user]\nemail = work@example.com\n"));
  link(program(horon, "shared/check", "echo Checked"), join(horon.project, ".git/hooks/pre-commit"));
  expect(await play({ horon, endpoint }, [AUTHOR])).toEqual(["Checked\nwork@example.com\n"]);
  const notes = personal(horon, "notes/diary", "[today]\nwrote = private words\n");
  horon.git("config", "--add", "include.path", notes);
  horon.git("config", "core.excludesFile", notes);
  horon.git("config", "core.hooksPath", dirname(notes));
  expect(await play({ horon, endpoint }, [`cat ${notes}`])).toEqual([expect.stringContaining("No such file")]);
});

test("credentials stay outside", async ({ horon, endpoint }) => {
  const secrets = [
    "# token = hush",
    "[github]\ntoken = hush",
    '[url "https://hush@git.example.com/"]\ninsteadOf = https://git.example.com/',
    "[http]\nextraHeader = Authorization: Basic hush",
    "[credential]\nhelper = store --file ~/.config/git/logins",
  ].join("\n");
  personal(horon, ".gitconfig", `${secrets}\n[include]\npath = ~/more\n`);
  personal(horon, "more", `${secrets}\n[user]\nname = Kept\n`);
  for (const file of [".config/git/config", ".config/git/logins", ".git-credentials"]) personal(horon, file, secrets);
  const command = "git config user.name; { git config -l; cat ~/.git* ~/more ~/.config/git/*; } 2>&1 | grep -c hush; :";
  expect(await play({ horon, endpoint }, [command])).toEqual(["Kept\n0\n"]);
});
