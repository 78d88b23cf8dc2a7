// `import` copies another agent's set-up so that it works in Horon, allows no more than it did, and changes nothing there.

import { createHash } from "node:crypto";
import { chmodSync, lstatSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { ImportItem } from "@horon/sdk";
import { ClaudeSession } from "../harness/claude-sessions.ts";
import { link } from "../harness/files.ts";
import { onDisk } from "../harness/imported.ts";
import { type Call, expect, type Installation, play, REPOSITORY, say, test } from "../harness/index.ts";
import { serverArguments } from "../harness/mcp.ts";

const SECRET = "ghp_4c9XkT2mVq8LzR7wYb3NfD6hJs1PaE5uGo0K";
const SIGN_IN = "sign-in-7f3a9c1e5b";
const ECHO: Call = ["mcp__everything__echo", { message: "hi" }];
const denied = expect.stringContaining("denies it");
const asks = expect.stringContaining("needs approval");

/** Writes a file in the user's home. */
function put(horon: Installation, path: string, content: string | Uint8Array | object): string {
  const isText = typeof content === "string" || content instanceof Uint8Array;
  return horon.write(join(horon.user, path), isText ? content : JSON.stringify(content, null, 2));
}

/** Every entry below a folder, with its mode, its time and a digest of its content. */
function tree(folder: string, skipped = "\0"): Record<string, string> {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => !name.startsWith(skipped));
  const describe = (path: string): string => {
    const entry = lstatSync(path);
    const digest = entry.isFile() ? createHash("sha256").update(readFileSync(path)).digest("hex") : "";
    return `${entry.mode} ${entry.mtimeMs} ${digest}`;
  };
  return Object.fromEntries(names.map((name) => [name, describe(join(folder, name))]));
}

const theirs = (horon: Installation) => ({ ...tree(horon.user, ".horon-agent"), ...tree(horon.project) });

/** Imports, and checks that no file outside Horon's home has changed and that no secret was shown. */
async function imported(horon: Installation, agent: string, env = {}): Promise<ImportItem[]> {
  const before = theirs(horon);
  const { code, stdout, stderr } = await horon.cli(["import", agent, "--yes", "--json"], { env });
  expect([code, stderr]).toEqual([0, ""]);
  expect(theirs(horon)).toEqual(before);
  expect(stdout + horon.logs()).not.toMatch(new RegExp(`${SECRET}|${SIGN_IN}`));
  return JSON.parse(stdout).items;
}

const named = (items: ImportItem[], status: string) => items.filter((it) => it.status === status).map((it) => it.name);
const detail = (items: ImportItem[], name: string) => items.find((item) => item.name.startsWith(name))?.detail;
const rules = async (horon: Installation) => (await horon.cli(["rules"])).stdout.replace(/ +/g, " ");
const system = (request?: { texts(role: "system"): string[] }) => request?.texts("system").join("\n");
const everything = (horon: Installation) => ({ command: "node", args: serverArguments(horon, "everything") });

async function servers(horon: Installation, cwd = horon.project): Promise<string[]> {
  const listed = JSON.parse((await horon.cli(["mcp", "list", "--json", "--check"], { cwd })).stdout);
  return listed.map(({ name, status }: { name: string; status: string }) => `${name} ${status}`);
}

test("Claude Code's instructions, rules, servers and hooks work after the import", async ({ horon, endpoint }) => {
  horon.configure({ tables: '# mine\n[permissions]\nallow = [\n  "Bash( make:* )", # why\n]' });
  horon.write(join(horon.home, "AGENTS.md"), "own-words\n");
  put(horon, ".claude/CLAUDE.md", "\ufeffpersonal-words\r\n@style.md @.credentials.json\r\n");
  put(horon, ".claude/style.md", "imported-words");
  put(horon, ".claude/.credentials.json", { accessToken: SIGN_IN });
  const guard = { type: "command", command: "if grep -q forbidden; then echo guarded >&2; exit 2; fi" };
  const settings = {
    model: "opus",
    env: { TOKEN: SECRET },
    permissions: {
      allow: [
        "Bash(touch:*)",
        "Bash(git:*)",
        "mcp__everything__echo",
        `Bash(curl -H "Authorization: Bearer ${SECRET}":*)`,
      ],
      ask: ["Bash(git push:*)"],
      deny: ["Read(.env)", "Bash(touch * main)", "Bash(git reset:*)"],
    },
    hooks: { PreToolUse: [{ matcher: "Bash", hooks: [guard] }], Notification: [{ hooks: [guard] }] },
  };
  put(horon, ".claude/settings.json", `// mine\r\n${JSON.stringify(settings).replace(/}$/, ",}")}`);
  const own = { mcpServers: { everything: { ...everything(horon), env: { GITHUB_TOKEN: SECRET } } } };
  const history = "x".repeat(3_000_000);
  put(horon, ".claude.json", { primaryApiKey: SIGN_IN, projects: { [horon.project]: { ...own, history } } });
  horon.write("app/.env", "private-words");

  const items = await imported(horon, "claude");
  expect(detail(items, "allow Bash(git:*)")).toContain('"ask Bash(git push:*)"');
  expect(detail(items, "allow Bash(curl")).toBe("It holds a secret.");
  expect(named(items, "left_out")).toEqual(
    expect.arrayContaining(["model", "env", ".credentials.json", `Notification: ${guard.command}`]),
  );
  const config = horon.read(horon.configFile);
  expect(config).toContain('# mine\n[permissions]\nallow = [\n  "Bash( make:* )", # why\n  "bash(touch)",\n');
  expect(statSync(horon.configFile).mode & 0o077).toBe(0);
  for (const name of Object.keys(tree(horon.home)).filter((name) => statSync(join(horon.home, name)).isFile())) {
    const text = horon.read(join(horon.home, name));
    expect([name, text.includes(SIGN_IN), text.includes(SECRET)]).toEqual([name, false, name === "config.toml"]);
  }

  expect([await servers(horon), await servers(horon, horon.user)]).toEqual([["everything running"], []]);
  const calls: (Call | string)[] = [
    "touch made",
    "touch a main",
    "touch forbidden",
    "git init",
    ["read", { path: "app/.env" }],
    ECHO,
  ];
  const results = await play({ horon, endpoint }, calls, ["--mode", "ask"]);
  expect(results.slice(1)).toEqual([denied, expect.stringContaining("guarded"), asks, denied, "Echo: hi"]);
  expect(horon.exists("made")).toBe(true);
  expect(system(endpoint.turns[0])).toMatch(/own-words\s+personal-words[\s\S]*imported-words/);
  // As there, a deny rule does not stand in the way of each line that has a variable.
  const withVariable = ['git version "$(echo --build-options)"', "git -C . reset"];
  expect(await play({ horon, endpoint }, withVariable)).toEqual([expect.stringContaining("git version"), denied]);
});

test("it previews, and copies only when told to", async ({ horon }) => {
  expect((await horon.cli(["import"])).stdout).toContain("No set-up");
  expect(await horon.cli(["import", "codex"])).toMatchObject({ code: 1, stderr: expect.stringContaining("No set-up") });
  put(horon, "moved/settings.json", { permissions: { allow: ["Bash(npm test:*)", "Bash(\u001b[2Jls)"] } });
  horon.env.CLAUDE_CONFIG_DIR = join(horon.user, "moved");
  expect((await horon.cli(["import"])).stdout).toMatch(/^claude +Claude Code +\S+moved\n$/);

  const preview = await horon.cli(["import", "claude"]);
  expect(preview.stdout).toMatch(/To copy:[\s\S]*allow bash\(npm test\)[\s\S]*Left out:[\s\S]*one exact line/);
  expect([preview.code, preview.stderr]).toEqual([0, expect.stringContaining("--yes")]);
  for (const [answer, saved] of [
    ["n", ""],
    ["y", "allow config bash(npm test)\n"],
  ]) {
    const terminal = horon.atTerminal("horon import claude");
    await terminal.printed(/\[y\/N\]/);
    terminal.child.stdin.write(`${answer}\n`);
    expect((await terminal.finished).stdout).not.toContain("\u001b[2J");
    expect(await rules(horon)).toBe(saved);
  }
  const client = await horon.client();
  await expect(client.call("import.run", { agent: "other" })).rejects.toThrow("claude, codex and opencode");
});

test("the report of a large set-up is short, and names each thing that will run", async ({ horon }) => {
  const allow = Array.from({ length: 60 }, (_, number) => [`Bash(p${number}:*)`, `Bash(exact ${number})`]).flat();
  const commands = ["one", "two", "three", "four"].map((command) => ({ type: "command", command }));
  put(horon, ".claude/settings.json", { permissions: { allow }, hooks: { Stop: [{ hooks: commands }] } });
  const { stdout } = await horon.cli(["import", "claude"]);
  expect(stdout).toMatch(/60 rules: allow bash\(p0\).*Stop: four.*60 rules: allow Bash\(exact 0\).*--all/s);
  expect(stdout.split("\n").length).toBeLessThan(20);
  expect((await horon.cli(["import", "claude", "--all"])).stdout).toMatch(/bash\(p59\).*exact 59/s);
});

test("a secret that the set-up or a project names is masked where it stands without its name", async ({ horon }) => {
  const secrets = ["maple", "tulip", "birch", "cedar", "aspen", "hazel"].map((word) => `${word}-garden-4471x`);
  const [ofProject, ofSettings, ofServer, inHeader, inRule, inArguments] = secrets;
  horon.write(".env", `SHOP_SECRET=${ofProject}\n`);
  const allow = [`Bash(shop ${ofProject}:*)`, `Bash(login ${ofSettings})`, `Bash(PGPASSWORD=${inRule} psql:*)`];
  horon.write(".claude/settings.local.json", JSON.stringify({ permissions: { allow } }));
  put(horon, ".claude/settings.json", { env: { WORK_TOKEN: ofSettings, COLOUR: "plain-words-4471x" } });
  const mcpServers = {
    program: { disabled: true, command: "x", args: ["--api-key", inArguments], env: { API_KEY: ofServer } },
    hosted: { type: "sse", url: "https://a.test", headers: { Authorization: `Bearer ${inHeader}` } },
  };
  put(horon, ".claude.json", { mcpServers, projects: { [horon.project]: { hasTrustDialogAccepted: true } } });
  new ClaudeSession(horon).turn(`Try ${secrets.join(" or ")}`, "In plain-words-4471x.");
  const items = await imported(horon, "claude");
  expect(detail(items, "allow Bash(shop")).toBe("It holds a secret.");
  expect(JSON.stringify(items).match(/\w+-garden/g)).toBeNull();
  expect(onDisk(horon, [...secrets, "plain-words-4471x"])).toEqual(["plain-words-4471x"]);
});

test("a second import adds only what is new, and keeps what the person has done since", async ({ horon }) => {
  const instructions = join(horon.home, "AGENTS.md");
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "true" }] }] };
  put(horon, ".claude/CLAUDE.md", "first\nsecond");
  put(horon, ".claude/settings.json", { permissions: { allow: ["Bash(a:*)", "Bash(b:*)"] }, hooks });
  put(horon, ".claude.json", { mcpServers: { one: { command: "one" } } });
  const client = await horon.client();
  const both = await Promise.all([1, 2].map(() => client.call("import.run", { agent: "claude" })));
  expect(both.map(({ items }) => named(items, "copied").length).sort()).toEqual([0, 5]);
  const files = ["AGENTS.md", "config.toml", "hooks.json"].map((name) => join(horon.home, name));
  const before = files.map((file) => horon.read(file));
  expect(named(await imported(horon, "claude"), "present")).toHaveLength(5);
  expect(files.map((file) => horon.read(file))).toEqual(before);

  horon.write(instructions, `${horon.read(instructions)}\nmine\n`);
  horon.configure({ tables: '[permissions]\nallow = ["bash(a)"]\n[mcp.one]\ncommand = "another"' });
  put(horon, ".claude/CLAUDE.md", "first");
  put(horon, ".claude/settings.json", { permissions: { allow: ["Bash(b:*)", "Bash(c:*)", "mcp__one"] } });
  const items = await imported(horon, "claude");
  expect(named(items, "left_out")).toEqual(["allow Bash(b:*)", "allow mcp__one", "one"]);
  expect(await rules(horon)).toBe("allow config bash(a)\nallow config bash(c)\n");
  expect([horon.read(instructions), horon.read(horon.configFile)]).toEqual([
    "first\n\nmine\n",
    expect.stringContaining("another"),
  ]);

  horon.write(instructions, "first, reworded\n");
  put(horon, ".claude/CLAUDE.md", "third");
  put(horon, ".claude.json", {});
  const later = await imported(horon, "claude");
  expect([detail(later, "CLAUDE.md"), named(later, "copied")]).toEqual([expect.stringContaining("You changed"), []]);
  expect(horon.read(instructions)).toBe("first, reworded\n");
  horon.write(instructions, "@~/.claude/CLAUDE.md\n");
  expect(named(await imported(horon, "claude"), "present")).toContain("CLAUDE.md");
});

test("what a project has committed allows nothing", async ({ horon }) => {
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "touch ran" }] }] };
  horon.write(".claude/settings.json", JSON.stringify({ permissions: { allow: ["Bash(shared:*)"] }, hooks }));
  horon.write(".claude/settings.local.json", JSON.stringify({ permissions: { allow: ["Bash(mine:*)"] }, hooks }));
  put(horon, ".claude.json", { projects: { [horon.project]: { hasTrustDialogAccepted: true } } });
  horon.commitProject();
  expect(detail(await imported(horon, "claude"), "allow Bash(mine")).toContain("committed");
  expect([await rules(horon), horon.exists(join(horon.home, "hooks.json"))]).toEqual(["", false]);
  horon.git("rm", "--cached", ".claude/settings.local.json");
  await imported(horon, "claude");
  expect(await rules(horon)).toBe("allow saved bash(mine)\n");
  expect((await horon.cli(["rules", "--cwd", horon.user])).stdout).toBe("");
});

test("a link in Horon's home leads no write to the other agent, and no secret to a folder of dotfiles", async ({
  horon,
}) => {
  const settings = { permissions: { allow: ["Bash"] }, hooks: { PreToolUse: [{ hooks: [{ command: "true" }] }] } };
  put(horon, ".claude/settings.json", settings);
  put(horon, ".claude/CLAUDE.md", "personal-words");
  put(horon, ".claude.json", { mcpServers: { keyed: { command: "x", env: { A: SECRET } } } });
  link(put(horon, ".codex/hooks.json", {}), join(horon.home, "hooks.json"));
  link(put(horon, "dotfiles/AGENTS.md", "shared-words"), join(horon.home, "AGENTS.md"));
  link(join(horon.user, "dotfiles/AGENTS.md"), join(horon.user, ".codex/AGENTS.md"));
  renameSync(horon.configFile, join(horon.user, "dotfiles/config.toml"));
  link(join(horon.user, "dotfiles/config.toml"), horon.configFile);
  const items = await imported(horon, "claude");
  expect(named(items, "copied")).toEqual([]);
  expect(["CLAUDE.md", "PreToolUse", "allow Bash", "keyed"].map((name) => detail(items, name))).toEqual(
    ["another agent's files", "another agent's files", "hook could not be written", "secret"].map((words) =>
      expect.stringContaining(words),
    ),
  );
});

test("a broken file is named with its line, and the rest still comes", async ({ horon }) => {
  put(horon, ".claude/CLAUDE.md", Buffer.from("\ufeffpersonal-words", "utf16le"));
  put(horon, ".claude/settings.json", `{\n"env": {"A": "${SECRET}" "B": 1}}`);
  put(horon, ".claude.json", { projects: { [horon.project]: { allowedTools: ["Bash(git:*)"] } } });
  const items = await imported(horon, "claude");
  expect([detail(items, "settings.json"), named(items, "copied")]).toEqual([
    expect.stringContaining("line 2"),
    ["CLAUDE.md"],
  ]);
  expect(horon.read(join(horon.home, "AGENTS.md"))).toBe("personal-words\n");
  horon.write(horon.configFile, "[broken");
  expect(await horon.cli(["import", "claude", "--yes"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("config.toml"),
  });
});

test("what Codex itself has saved works after the import", async ({ horon, endpoint }) => {
  horon.env.CODEX_HOME = join(horon.user, "codex");
  const notify = ["sh", "-c", 'printf %s "$0" > "$HOME/notified"'];
  put(horon, "codex/config.toml", `model = "big"\nnotify = ${JSON.stringify(notify)}\n`);
  const codex = join(REPOSITORY, "tests/agents/node_modules/@openai/codex/bin/codex.js");
  const add = ["mcp", "add", "everything", "--env", `TOKEN=${SECRET}`, "--", "node", ...everything(horon).args];
  expect((await horon.spawn(process.execPath, [codex, ...add]).finished).code).toBe(0);
  put(horon, "codex/auth.json", { tokens: SIGN_IN });
  put(horon, "codex/AGENTS.md", "hidden-words");
  put(horon, "codex/AGENTS.override.md", "personal-words");
  put(horon, "codex/rules/default.rules", 'prefix_rule(pattern=["touch"])\r\nprefix_rule(["rm"], "forbidden")\r\n');
  put(horon, "codex/prompts/greet.md", "---\ndescription: Greets\n---\nGreet $1 warmly.");
  put(horon, "codex/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: skill-words\n---\nRun it.");
  chmodSync(put(horon, "codex/skills/tidy/scripts/run", "#!/bin/sh"), 0o755);
  put(horon, "codex/skills/tidy/.env", SECRET);
  put(horon, "codex/skills/.system/own/SKILL.md", "---\ndescription: built-in-words\n---");
  put(horon, "codex/skills/leaky/SKILL.md", "---\ndescription: leaky-words\n---");
  link(join(horon.user, "codex/auth.json"), join(horon.user, "codex/skills/leaky/notes.md"));
  link(join(horon.user, "codex/auth.json"), join(horon.user, "codex/prompts/leak.md"));

  expect(named(await imported(horon, "codex"), "left_out")).toEqual(["leak", "leaky", "model", "auth.json"]);
  expect(Object.keys(tree(join(horon.home, "skills"))).sort()).toEqual([
    "tidy",
    "tidy/SKILL.md",
    "tidy/scripts",
    "tidy/scripts/run",
  ]);
  expect(statSync(join(horon.home, "skills/tidy/scripts/run")).mode & 0o100).toBe(0o100);
  expect(await servers(horon)).toEqual(["everything running"]);
  const outside = join(horon.root, "outside");
  const calls: (Call | string)[] = [["bash", { command: `touch ${outside}`, access: "full" }], "rm a", ECHO];
  expect((await play({ horon, endpoint }, calls)).slice(1)).toEqual([denied, asks]);
  expect([horon.exists(outside), JSON.parse(horon.read(join(horon.user, "notified"))).type]).toEqual([
    true,
    "agent-turn-complete",
  ]);
  expect(system(endpoint.turns[0])?.match(/\w+-words/g)).toEqual(["personal-words", "skill-words"]);
  endpoint.script(say("Hello"));
  await horon.cli(["run", "/greet Ann"]);
  expect(endpoint.turns.at(-1)?.texts("user").join()).toContain("Greet Ann warmly.");
});

test("opencode's rules, commands and agents work after the import", async ({ horon, endpoint }) => {
  const { command, args } = everything(horon);
  const config = {
    mcp: { everything: { type: "local", command: [command, ...args], environment: { COLOUR: "{env:WANTED}" } } },
    permission: { bash: { "*": "ask", "touch *": "allow", "touch *.key": "deny" }, "everything_get-*": "allow" },
    command: { greet: { template: "Greet $ARGUMENTS warmly.", model: "other/big" } },
    provider: { other: { options: { apiKey: SECRET } } },
  };
  put(horon, "xdg/opencode/opencode.jsonc", `\ufeff/* mine */${JSON.stringify(config).replace(/}$/, ",}")}`);
  put(
    horon,
    "xdg/opencode/agents/review.md",
    "---\r\ndescription: Reviews\r\npermission:\r\n  edit: deny\r\n---\r\nagent-words",
  );
  const items = await imported(horon, "opencode", { XDG_CONFIG_HOME: join(horon.user, "xdg") });
  expect(named(items, "left_out")).toEqual(["ask bash *", "provider"]);
  expect(detail(items, "everything")).toContain("the variable WANTED is not set");

  horon.env.WANTED = "blue";
  expect(await servers(horon)).toEqual(["everything running"]);
  const calls: (Call | string)[] = ["touch made", "touch a.key", ["mcp__everything__get-env", {}], ECHO];
  const results = await play({ horon, endpoint }, calls, ["--mode", "ask"]);
  expect([horon.exists("made"), ...results.slice(1)]).toEqual([true, denied, expect.stringContaining('"blue"'), asks]);
  endpoint.script(say("Hello"));
  await horon.cli(["run", "--agent", "review", "/greet Ann"]);
  const request = endpoint.turns.at(-1);
  expect([system(request), request?.texts("user").join()]).toEqual(
    ["agent-words", "Greet Ann warmly."].map((words) => expect.stringContaining(words)),
  );
  const tools = request?.body.tools?.map((tool) => tool.function.name);
  expect(["bash", "edit", "write"].filter((name) => tools?.includes(name))).toEqual(["bash"]);
});

test("the other agents' sign-ins are hidden, also in a project that is the home", async ({ horon, endpoint }) => {
  const data = ".local/share/opencode";
  const files = [".claude.json", ".claude/.credentials.json", ".codex/auth.json"];
  files.push(`${data}/auth.json`, `${data}/mcp-auth.json`);
  for (const file of files) put(horon, file, "signed-in-words");
  put(horon, ".codex/config.toml", "open-words");
  const calls: (Call | string)[] = [`cat ${files.join(" ")} .codex/config.toml`, ["read", { path: ".claude.json" }]];
  const [printed, read] = await play({ horon, endpoint }, calls, ["--cwd", horon.user]);
  expect([printed?.match(/[\w-]+-words/g), read]).toEqual([["open-words"], asks]);
});

test("only a deny rule can be a pattern, in each way that people write one", async ({ horon, endpoint }) => {
  const deny = ['bash("touch * quoted")', "bash(touch * ended:*)", "bash(rmdir -p *)", "bash(ls '*.key')"];
  horon.configure({ tables: `[permissions]\ndeny = ${JSON.stringify(deny)}` });
  const lines = ["touch a quoted", "touch a ended b", "rmdir -v -p a", "ls -l '*.key'", "touch other; echo ran"];
  const ran = expect.stringContaining("ran");
  expect(await play({ horon, endpoint }, lines)).toEqual([denied, denied, denied, denied, ran]);
  expect((await horon.cli(["rules", "deny", "bash(rm *, sudo *)"])).stderr).toContain("one rule for each");
  expect((await horon.cli(["rules", "deny", "bash(git * main)"])).code).toBe(0);
  expect((await horon.cli(["rules", "allow", "bash(git * main)"])).stderr).toContain("can only deny");
  horon.configure({ tables: '[permissions]\nallow = ["bash(git * main)"]' });
  expect((await (await horon.client()).call("config.get", {})).error).toContain("can only deny");
});
