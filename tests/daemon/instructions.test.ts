// Instruction files as other agents' users keep them: imports, several files side by side, and rules.

import { mkdirSync, symlinkSync } from "node:fs";
import { call, expect, type Installation, type Recorded, reply, say } from "../harness/index.ts";
import { complete, test, warnings } from "../harness/turns.ts";

const marks = (request?: Recorded) => request?.raw.toString().match(/(?<=%)[a-z0-9]+/g) ?? [];
const reading = (...paths: string[]) => reply({ calls: paths.map((path) => ["read", { path }]) });
const catalogOf = async (horon: Installation) => (await horon.client()).call("agent.catalog", { cwd: horon.project });

function writeAll(horon: Installation, files: Record<string, string | Uint8Array>): void {
  for (const [path, text] of Object.entries(files)) horon.write(path, text);
}

test("imports are given once, masked and in the ledger, and other words with @ are only words", async ({
  horon,
  endpoint,
}) => {
  const main = [
    "%main See @docs/style.md, (@README) and **@docs/my\\ notes.md#top**.",
    "Mail me@code.md or @alice, use @types/node, @/components/Button and @pytest.mark.skip.",
    "`@code.md`\n\n```\n@code.md\n```\n\n<!-- @code.md -->",
  ];
  writeAll(horon, {
    ".env": "API_TOKEN=q8Zr41mXw07LpT3v\n",
    "CLAUDE.md": `\ufeff${main.join("\n").replaceAll("\n", "\r\n")}`,
    "docs/style.md": "%style q8Zr41mXw07LpT3v @../README",
    "docs/my notes.md": Buffer.from("\ufeff%notes", "utf16le"),
    README: "%readme",
    "code.md": "%code",
  });
  endpoint.script(say("ok"));
  const session = await horon.session();
  await complete(session);
  expect(marks(endpoint.turns[0])).toEqual(["main", "style", "readme", "notes"]);
  expect(endpoint.turns[0]?.texts("system")[0]).toMatch(/%style \S*API_TOKEN/);
  expect(warnings(session)).toEqual([]);
  const files = ["CLAUDE.md", "docs/style.md", "README", "docs/my notes.md"].map((it) => `${horon.project}/${it}`);
  const ledger: { files: string[] }[] = JSON.parse((await horon.cli(["egress", "list", session.id, "--json"])).stdout);
  expect(ledger.flatMap((entry) => entry.files)).toEqual(expect.arrayContaining(files));
  expect((await catalogOf(horon)).instructions).toEqual(files);
});

test("an import that cannot be given is left out with its cause", async ({ horon, endpoint }) => {
  horon.configure({ profile: "context_window = 32000", tables: '[permissions]\ndeny = ["read(vault)"]' });
  writeAll(horon, {
    "AGENTS.md": "%main @loop.md @gone.md @../out.md @link.md @~/.ssh/id @vault/a.md @1.md @large.md",
    "loop.md": "%loop @AGENTS.md",
    "../out.md": "%out",
    [`${horon.user}/.ssh/id`]: "%key",
    "vault/a.md": "%vault",
    "large.md": `%large ${"word ".repeat(7000)}`,
  });
  for (let hop = 1; hop <= 6; hop++) horon.write(`${hop}.md`, `%${hop} @${hop + 1}.md`);
  symlinkSync("../out.md", `${horon.project}/link.md`);
  endpoint.script(say("ok"));
  const session = await horon.session();
  await complete(session);
  expect(marks(endpoint.turns[0])).toEqual(["main", "loop", "1", "2", "3", "4", "5"]);
  const causes = [
    /AGENTS.md is left out: it is imported by .*loop.md, .*cycle/,
    /gone.md .*no such file/,
    /out.md .*outside the project/,
    /link.md .*a link that leaves the project/,
    /id .*outside the project/,
    /a.md is left out. The rule read\(vault\)/,
    /6.md .*5 deep/,
    /large.md .*quarter of the model's window/,
  ];
  expect(warnings(session)).toEqual(causes.map((cause) => expect.stringMatching(cause)));
  expect(endpoint.turns[0]?.texts("system")[0]).toContain("large.md is too long to show here");
  expect((await catalogOf(horon)).left_out).toHaveLength(causes.length - 1);
});

test("no import, link or command brings a .env file or git's own into a request", async ({ horon, endpoint }) => {
  writeAll(horon, {
    ".env": "CUSTOMER=%env",
    "api/.env.local": "CUSTOMER=%local",
    ".env.example": "CUSTOMER=%sample",
    "AGENTS.md": "%main @.env @notes.md @.git/config @.env.example @/lib/utils",
    ".claude/commands/look.md": "Look at @api/.env.local and $ARGUMENTS",
  });
  mkdirSync(`${horon.project}/.claude/skills/peek`, { recursive: true });
  for (const link of ["CLAUDE.md", "notes.md", ".claude/skills/peek/SKILL.md"]) {
    symlinkSync(`${horon.project}/api/.env.local`, `${horon.project}/${link}`);
  }
  horon.commitProject();
  horon.git("remote", "add", "origin", "%remote");
  endpoint.script(say("ok"));
  const session = await horon.session();
  await complete(session, "/look @.env");
  expect(marks(endpoint.turns[0])).toEqual(["main", "sample"]);
  const causes = [/env is .*a .env file/, /notes.md .*a .env file/, /config .*git's own/, /CLAUDE.md/, /SKILL.md/];
  expect(warnings(session)).toEqual(causes.map((cause) => expect.stringMatching(cause)));
});

test("a project that is the user's home cannot import keys", async ({ horon, endpoint }) => {
  writeAll(horon, { [`${horon.user}/AGENTS.md`]: "%main @.ssh/id", [`${horon.user}/.ssh/id`]: "%key" });
  endpoint.script(say("ok"));
  const { stderr } = await horon.cli(["run", "go"], { cwd: horon.user });
  expect([marks(endpoint.turns[0]), stderr]).toEqual([["main"], expect.stringContaining("among keys")]);
});

test("the home's instructions import only the person's own prose", async ({ horon, endpoint }) => {
  writeAll(horon, {
    [`${horon.home}/AGENTS.md`]: "%home @style.md @~/.claude/tone.md @~/.claude/state.json @~/diary.md",
    [`${horon.home}/style.md`]: "%style",
    [`${horon.user}/.claude/tone.md`]: "%tone",
    [`${horon.user}/.claude/state.json`]: "%token",
    [`${horon.user}/diary.md`]: "%diary",
  });
  endpoint.script(say("ok"));
  const session = await horon.session();
  await complete(session);
  expect(marks(endpoint.turns[0])).toEqual(["home", "style", "tone"]);
  expect(warnings(session)).toEqual([expect.stringContaining("only Markdown"), expect.stringContaining("outside")]);
});

test("files side by side are all read, and nothing is said twice", async ({ horon, endpoint }) => {
  const shared = "## Tests\n%tests\n";
  writeAll(horon, {
    "AGENTS.md": `# For agents\n%agents\n${shared}`,
    "CLAUDE.md": `# For Claude\n%claude\n${shared}`,
    "CLAUDE.local.md": "%local",
    "a/AGENTS.md": "%linked",
    "a/b/AGENTS.md": "%imported",
    "a/b/.claude/CLAUDE.md": "@../AGENTS.md\n%more",
    "a/b/c/AGENTS.md": "%replaced",
    "a/b/c/CLAUDE.md": "@AGENTS.md",
    "a/b/c/AGENTS.override.md": "%override",
    "other/CLAUDE.md": "%other @../AGENTS.md",
    "other/file": "text",
  });
  symlinkSync("AGENTS.md", `${horon.project}/a/CLAUDE.md`);
  horon.commitProject();
  endpoint.script(reading("../../../other/file"), say("ok"));
  const cwd = `${horon.project}/a/b/c`;
  const { stderr } = await horon.cli(["run", "go"], { cwd });
  const standing = ["agents", "tests", "claude", "local", "linked", "imported", "more", "override"];
  expect(endpoint.turns.map(marks)).toEqual([standing, [...standing, "other"]]);
  expect(stderr).not.toContain("left out");
  const { left_out } = await (await horon.client()).call("agent.catalog", { cwd });
  const reason = "Its place is taken by AGENTS.override.md.";
  expect(left_out).toEqual(["AGENTS.md", "CLAUDE.md"].map((name) => ({ path: `${cwd}/${name}`, reason })));
});

test("a rule with paths is given once, when a file that it names is first touched", async ({ horon, endpoint }) => {
  const rule = (paths: string, mark: string) => `---\npaths:${paths}\n---\n%${mark}`;
  writeAll(horon, {
    ".claude/rules/general/always.md": "---\ndescription: '%header'\n---\n%always",
    ".claude/rules/views.md": `\ufeff${rule('\n  - "src/**/*.{ts,tsx}"', "views").replaceAll("\n", "\r\n")}`,
    ".claude/rules/top.md": rule(" *.toml", "top"),
    ".claude/rules/broken.md": rule(' "src/{a"', "broken"),
    [`${horon.user}/.claude/rules/python.md`]: rule(" ['**/*.py']", "python"),
    "api/.claude/rules/routes.md": rule(" routes/**", "routes"),
    "api/.claude/rules/all.md": "%api",
  });
  for (const path of ["src/a.css", "src/ui/a.tsx", "src/b.ts", "a.toml", "api/a.py"]) horon.write(path, "text");
  endpoint.script(reading("src/a.css"), reading("src/ui/a.tsx"), reading("src/b.ts", "a.toml"), say("ok"));
  endpoint.script(reading("api/a.py"), call("write", { path: "api/routes/b.py", content: "x" }), say("ok"));
  const { stderr } = await horon.cli(["run", "go"]);
  await horon.cli(["stop"]);
  await horon.cli(["run", "--continue", "more"]);
  expect(endpoint.turns.map((request) => marks(request).length)).toEqual([1, 1, 2, 3, 3, 5, 6]);
  expect(marks(endpoint.turns.at(-1))).toEqual(["always", "views", "top", "python", "api", "routes"]);
  expect(stderr.match(/broken.md is left out.*no glob/g)).toHaveLength(1);
});

test("a folder of rules that is a link out of the project is left out", async ({ horon, endpoint }) => {
  horon.write("../elsewhere/rule.md", "%outside");
  mkdirSync(`${horon.project}/.claude`);
  symlinkSync("../../elsewhere", `${horon.project}/.claude/rules`);
  endpoint.script(say("ok"));
  const { stderr } = await horon.cli(["run", "go"]);
  expect([marks(endpoint.turns[0]), stderr]).toEqual([[], expect.stringContaining("leaves the project")]);
});

test("a worktree has what the main tree keeps out of git, under the same deny rules", async ({ horon, endpoint }) => {
  horon.configure({ tables: '[permissions]\ndeny = ["read(vault)", "read(.claude/skills/hidden)"]' });
  writeAll(horon, {
    ".gitignore": ".claude\n*.local.md\nvault\n",
    "AGENTS.md": `%agents @${horon.project}/other.local.md`,
    "CLAUDE.local.md": "%local @notes.local.md @vault/a.md",
    "notes.local.md": "%notes",
    "other.local.md": "%other",
    "vault/a.md": "%vault",
    ".claude/rules/all.md": "%rule",
    ".claude/commands/fix.md": "%command",
    ".claude/skills/ship/SKILL.md": "---\ndescription: Ships.\n---\n%skill",
    ".claude/skills/hidden/SKILL.md": "---\ndescription: '%hidden'\n---\n",
  });
  horon.commitProject();
  const skills = ["ship", "hidden"].map((name) => `${horon.project}/.claude/skills/${name}/SKILL.md`);
  endpoint.script(reading(...skills), say("ok"));
  const session = (await horon.cli(["spawn", "--worktree"])).stdout.trim();
  await horon.cli(["run", "--session", session, "/fix"]);
  expect(endpoint.turns[0]?.texts("system")[0]).toContain("Ships.");
  expect(marks(endpoint.turns[1])).toEqual(["agents", "local", "notes", "rule", "command", "skill"]);
});
