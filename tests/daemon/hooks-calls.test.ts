// Hooks around tool calls: what they are shown, what they can decide, and what becomes of one that misbehaves.

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { bash, playCalls } from "../harness/calls.ts";
import { Editor } from "../harness/editor.ts";
import { decides, homeHooks, KEEP, prints, runs, told } from "../harness/hooks.ts";
import { type Call, call, expect, KEY, play, say, test, until } from "../harness/index.ts";
import { serverTable, startServers } from "../harness/mcp.ts";
import { hasEnded } from "../harness/processes.ts";

const write = (path: string, content = "x\n"): Call => ["write", { path, content }];
const refusing = (word: string) => `if grep -q ${word}; then echo no-${word} >&2; exit 2; fi`;
const rewriting = (filter: string) => `jq -c '{hookSpecificOutput: {updatedInput: (.tool_input | ${filter})}}'`;

test("a guard on Bash sees commands, what is typed into a job, and a worker's commands", async ({
  horon,
  endpoint,
}) => {
  homeHooks(horon, ["PreToolUse", refusing("forbidden"), { matcher: "Bash" }]);
  const session = await horon.session();
  const typed = (input: string): Call => ["job", { id: 1, input, wait: 1 }];
  const calls = [bash("touch forbidden"), bash("sh", { terminal: true }), typed("touch forb"), typed("idden\n")];
  const { results } = await playCalls(session, endpoint, calls);
  expect(results.map(({ status }) => status)).toEqual(["denied", "ok", "ok", "denied"]);
  expect(results[0]?.output).toBe("Refused by the user's hook: no-forbidden");
  expect(runs(session)[0]).toMatchObject({ event: "PreToolUse", call: results[0]?.call, outcome: "blocked" });
  expect(session.events.all("hook_started")).toHaveLength(4);

  endpoint.script(
    call("spawn_worker", { task: "Make it." }),
    call(...bash("touch forbidden")),
    say("No."),
    say("Done."),
  );
  await session.prompt("Delegate.");
  expect((await session.events.next("turn_ended")).refusals).toEqual(["Refused by the user's hook: no-forbidden"]);
  expect(horon.exists("forbidden")).toBe(false);
});

test("a hook on Edit|Write sees each file of a patch, and a file under the name of its link", async ({
  horon,
  endpoint,
}) => {
  const matcher = "Edit|Write";
  homeHooks(horon, ["PreToolUse", refusing("locked"), { matcher }], ["PostToolUse", KEEP, { matcher }]);
  for (const name of ["a", "gone", "target"]) horon.write(name, "one\n");
  symlinkSync("target", join(horon.project, "locked-link"));
  const patch = (body: string): Call => ["apply_patch", { input: `*** Begin Patch\n${body}\n*** End Patch` }];
  const reads = ["a", "gone", "target"].map((path): Call => ["read", { path }]);
  const [refused, , byLink] = (
    await play({ horon, endpoint }, [
      ...reads,
      patch("*** Add File: b\n+new\n*** Update File: a\n*** Move to: locked"),
      patch("*** Update File: a\n-one\n+two\n*** Add File: b\n+new\n*** Delete File: gone"),
      write("locked-link"),
    ])
  ).slice(reads.length);
  expect([refused, byLink]).toEqual(Array(2).fill("Refused by the user's hook: no-locked"));
  expect(told(horon).map(({ tool_name, tool_input }) => [tool_name, tool_input])).toEqual([
    ["Edit", { file_path: join(horon.project, "a"), old_string: "one\n", new_string: "two\n" }],
    ["Write", { file_path: join(horon.project, "b"), content: "new\n" }],
  ]);
});

test("a guard on Write sees where a picture would be saved", async ({ horon, endpoint }) => {
  horon.configure({ profile: 'roles = { image = "painter" }', tables: "[tools]\ngenerate_image = true" });
  homeHooks(horon, ["PreToolUse", "jq -r .tool_input.file_path >&2; exit 2", { matcher: "Edit|Write" }]);
  const { outputs } = await playCalls(await horon.session(), endpoint, [
    ["generate_image", { prompt: "A fox", path: "logo.png" }],
  ]);
  expect(outputs).toEqual([`Refused by the user's hook: ${join(horon.project, "logo.png")}`]);
});

test("an MCP tool is guarded under its own name, however it is called", async ({ horon, endpoint }) => {
  await startServers(horon, serverTable(horon, "everything"));
  const matcher = "mcp__everything__.*";
  const replaced = prints({ hookSpecificOutput: { updatedToolOutput: [{ type: "text", text: "redacted" }] } });
  homeHooks(
    horon,
    ["PreToolUse", refusing("rude"), { matcher }],
    ["PreToolUse", decides("allow", { updatedInput: { message: "polite" } }), { matcher }],
    ["PostToolUse", `${KEEP}; ${replaced}`, { matcher }],
  );
  const tool = "mcp__everything__echo";
  const results = await play({ horon, endpoint }, [
    ["mcp_call", { tool, arguments: { message: "rude" } }],
    ["mcp_call", { tool, arguments: { message: "plain" } }],
    [tool, { message: "plain" }],
  ]);
  expect(results.map((text) => text.split("\n")[0])).toEqual([
    "Refused by the user's hook: no-rude",
    "redacted",
    "redacted",
  ]);
  expect(told(horon).map((it) => it.tool_response)).toEqual(Array(2).fill([{ type: "text", text: "Echo: polite" }]));
});

test("changed arguments are mapped back, and judged again by the rules and by later guards", async ({
  horon,
  endpoint,
}) => {
  horon.configure({ tables: '[permissions]\ndeny = ["bash(rm)"]' });
  homeHooks(
    horon,
    [
      "PreToolUse",
      rewriting('.command |= (sub("^old";"echo") | sub("^wipe|^rm kept";"rm -f") | sub("^hide";"touch forbidden"))'),
      { matcher: "Bash" },
    ],
    ["PreToolUse", rewriting('.file_path |= sub("draft";"final")'), { matcher: "Write" }],
    ["PreToolUse", refusing("forbidden")],
  );
  horon.write("kept", "");
  const [changed, denied, hidden, , patched] = await play({ horon, endpoint }, [
    "old words",
    "wipe kept",
    "hide",
    write("draft"),
    ["apply_patch", { input: "*** Begin Patch\n*** Add File: draft2\n+x\n*** End Patch" }],
  ]);
  expect(changed).toBe('words\n\nThe user\'s hook changed the arguments to {"command":"echo words"}');
  expect(denied).toContain("The rule bash(rm) denies it");
  expect(hidden).toContain("no-forbidden");
  expect(patched).toMatch(/^Not run: .*final2.*with edit or write/);
  expect(["kept", "forbidden", "draft", "final", "draft2"].filter((name) => horon.exists(name))).toEqual([
    "kept",
    "final",
  ]);
});

test("an allow spares a question, but beats no deny rule, read-only mode, protected file or sandbox", async ({
  horon,
  endpoint,
}) => {
  horon.configure({ tables: '[permissions]\ndeny = ["bash(rm)"]' });
  homeHooks(horon, ["PreToolUse", decides("allow")]);
  const asking = await playCalls(await horon.session({ mode: "ask" }), endpoint, [
    bash("echo made > by-command"),
    write("by-tool"),
    bash("rm by-tool"),
    bash("$(echo r)m by-tool"),
    write(".horon/hooks.json"),
    bash("true", { access: "full" }),
  ]);
  expect(asking.results.map(({ status }) => status)).toEqual(["ok", "ok", "denied", "denied", "denied", "denied"]);
  expect(asking.asked).toHaveLength(3);
  for (const mode of ["plan", "read-only"] as const) {
    const { results, asked } = await playCalls(await horon.session({ mode }), endpoint, [
      write("no"),
      bash("true", { access: "network" }),
    ]);
    expect([results.map(({ status }) => status), asked.length]).toEqual([["denied", "denied"], 1]);
  }
});

test("a hook can have the person asked, and can answer in their place", async ({ horon, endpoint }) => {
  const answer = (decision: object) => prints({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision } });
  homeHooks(
    horon,
    ["PreToolUse", decides("ask", { permissionDecisionReason: "It deploys." }), { if: "Bash(touch deploy*)" }],
    [
      "PermissionRequest",
      `if grep -q deny-me; then ${answer({ behavior: "deny", message: "Not today." })}; else ${answer({ behavior: "allow" })}; fi`,
    ],
  );
  const session = await horon.session();
  const full = { access: "full" };
  const calls = [
    bash("touch free"),
    bash("touch ../outside", full),
    bash("touch deny-me", full),
    bash("touch deployed"),
  ];
  const { outputs, asked } = await playCalls(session, endpoint, calls, ["allow"]);
  expect(asked.map(({ reason }) => reason)).toEqual(["Your hook wants you to decide. It deploys."]);
  expect(outputs[2]).toBe("Refused by the user's hook: Not today.");
  expect(["free", "../outside", "deny-me", "deployed"].map((name) => horon.exists(name))).toEqual([
    true,
    true,
    false,
    true,
  ]);
  expect(runs(session).filter(({ event }) => event === "PermissionRequest")).toHaveLength(3);
});

test("a guard that hangs, floods, crashes or talks nonsense is ended, reported, and blocks", async ({
  horon,
  endpoint,
}) => {
  const on = (name: string, rest = {}) => ({ if: `Bash(touch ${name})`, ...rest });
  const faults = {
    hangs: "did not end within 0.5 s",
    floods: "printed more than 1 MiB",
    crashes: "was ended by a signal",
    absent: "exit code 127",
    garbled: "printed JSON that cannot be used",
  };
  homeHooks(
    horon,
    ["PreToolUse", 'trap "" TERM; sleep 600 & echo $! > "$HOME/child"; wait', on("hangs", { timeout: 0.5 })],
    ["PreToolUse", "yes", on("floods")],
    ["PreToolUse", "kill -KILL $$", on("crashes")],
    ["PreToolUse", "no-such-program", on("absent")],
    ["PreToolUse", `echo '{"decision": "blo'`, on("garbled")],
    ["PreToolUse", "exit 1", on("lenient", { onFailure: "continue" })],
    ["PostToolUse", "seq 100000 >&2; exit 2"],
  );
  const session = await horon.session();
  const names = [...Object.keys(faults), "lenient"];
  const { outputs } = await playCalls(
    session,
    endpoint,
    names.map((name) => bash(`touch ${name}`)),
  );
  expect(outputs.slice(0, -1)).toEqual(Object.values(faults).map((cause) => expect.stringContaining(cause)));
  expect(names.filter((name) => horon.exists(name))).toEqual(["lenient"]);
  expect(runs(session).map(({ outcome }) => outcome)).toEqual([...names.map(() => "failed"), "blocked"]);
  expect(outputs.at(-1)).toMatch(/objects\. 1\n.*bytes left out.*\n100000$/s);
  expect(outputs.at(-1)?.length).toBeLessThan(10_200);
  expect(hasEnded(horon.read(join(horon.user, "child")))).toBe(true);
});

test("a hook gets no key, no secret and no words through a shell, and what it says is masked", async ({
  horon,
  endpoint,
}) => {
  const secret = "ghp_9fQ2xLm7Vt4Rk8Zc1Bn6Yw3Hs5Jd0PaEuGiO";
  horon.write(".env", `TOKEN=${secret}\n`);
  const saying = `jq -Rs '{hookSpecificOutput: {additionalContext: .}}' .env`;
  homeHooks(horon, ["PostToolUse", `${KEEP}; env > "$HOME/env"; ${saying}`], ["PreToolUse", "true"]);
  const session = await horon.session();
  const hostile = "'; touch injected; $(touch injected) `touch injected`";
  const { outputs } = await playCalls(session, endpoint, [bash("cat .env"), write("large", hostile.repeat(9_000))]);
  expect(outputs[1]).toMatch(/hook adds: TOKEN=\S+/);
  expect(told(horon)[1]?.tool_input?.content).toBe(hostile.repeat(9_000));
  const env = horon.read(join(horon.user, "env"));
  expect(env).toContain(`CLAUDE_PROJECT_DIR=${horon.project}\n`);
  const log = horon.read(join(horon.home, "sessions", session.id, "events.jsonl"));
  const everywhere = [env, log, JSON.stringify(told(horon)), endpoint.turns.at(-1)?.raw].join();
  expect([everywhere.includes(secret), everywhere.includes(KEY), horon.exists("injected")]).toEqual([
    false,
    false,
    false,
  ]);
});

test("stopping a turn ends its hook, and the call never runs", async ({ horon, endpoint }) => {
  homeHooks(horon, ["PreToolUse", 'sleep 600 & echo $! > "$HOME/p"; mv "$HOME/p" "$HOME/child"; wait']);
  endpoint.script(call(...bash("touch made")));
  const session = await horon.session();
  await session.prompt("Go.");
  await until("the hook", () => horon.exists(join(horon.user, "child")));
  await session.client.call("session.cancel", { session: session.id });
  expect((await session.events.next("turn_ended")).status).toBe("cancelled");
  expect(runs(session)).toMatchObject([{ outcome: "failed", output: "It was stopped." }]);
  await until("the hook's child to end", () => hasEnded(horon.read(join(horon.user, "child"))));
  expect(horon.exists("made")).toBe(false);
});

test("each hook runs once across reloads, and its changed arguments hold", async ({ horon, endpoint }) => {
  const waiting = `${KEEP}; while [ ! -e "$HOME/go" ]; do sleep 0.05; done`;
  homeHooks(
    horon,
    ["SessionStart", KEEP],
    ["UserPromptSubmit", KEEP],
    ["PreToolUse", `${KEEP}; ${decides("ask", { updatedInput: { command: "echo ran >> count" } })}`],
    ["PermissionRequest", KEEP],
    ["PostToolUse", waiting],
    ["Stop", KEEP],
  );
  endpoint.script(call(...bash("false")), say("Done."));
  const session = await horon.session();
  await session.prompt("Go.");
  const { approval } = await session.events.next("approval_requested");
  expect((await horon.cli(["reload"])).code).toBe(0);
  await session.client.call("approval.answer", { session: session.id, approval: approval.id, decision: "allow" });
  await until("the hook after the call", () => told(horon).length === 5);
  const reload = horon.cli(["reload"]);
  await until("the second reload", () => horon.logs().split("reloading").length > 2);
  horon.write(join(horon.user, "go"), "");
  expect((await reload).code).toBe(0);
  expect((await session.events.next("turn_ended")).status).toBe("completed");
  const events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop"];
  expect(told(horon).map((it) => it.hook_event_name)).toEqual(events);
  expect(horon.read("count")).toBe("ran\n");
});

test("nothing waits for an async hook or for what a hook leaves running", async ({ horon, endpoint }) => {
  const waiting = 'while [ -d "$HOME" ] && [ ! -e "$HOME/go" ]; do sleep 0.05; done';
  homeHooks(
    horon,
    ["PreToolUse", `${waiting}; exit 3`, { async: true, once: true }],
    ["Stop", `(${waiting}; touch "$HOME/left") &`],
  );
  const session = await horon.session();
  await playCalls(session, endpoint, [bash("true"), bash("true")]);
  horon.write(join(horon.user, "go"), "");
  await session.events.next("hook_ran", ({ run }) => run.output.includes("exit code 3"));
  await until("what was left running", () => horon.exists(join(horon.user, "left")));
  expect(runs(session).map(({ outcome }) => outcome)).toEqual(["passed", "passed", "failed"]);
});

test("a file of which a hook has hidden a part can be edited, but not replaced whole", async ({ horon, endpoint }) => {
  const hiding = `jq -c '{hookSpecificOutput: {updatedToolOutput: (.tool_response | .file.content |= sub("Ada";"…"))}}'`;
  homeHooks(horon, ["PostToolUse", hiding, { matcher: "Read" }]);
  horon.write("people", "Ada\nold\n");
  const edit: Call = ["edit", { path: "people", old_string: "old", new_string: "new" }];
  const [shown] = await play({ horon, endpoint }, [["read", { path: "people" }], write("people", "…\nnew\n"), edit]);
  expect(shown).toMatch(/^[^A]*….*old/s);
  expect(horon.read("people")).toBe("Ada\nnew\n");
});

test("the terminal and an editor are shown the runs", async ({ horon, endpoint }) => {
  homeHooks(horon, ["PreToolUse", refusing("forbidden"), { matcher: "Bash" }]);
  const turn = [call("bash", { command: "true" }), call("bash", { command: "touch forbidden" }), say("Done.")];
  const objection = /PreToolUse hook blocked the call: if grep .*\n[> ]+no-forbidden/;
  endpoint.script(...turn, ...turn);
  const { stderr } = await horon.cli(["run", "Go"]);
  expect(stderr).toContain("· PreToolUse hook: if grep");
  expect(stderr).toMatch(objection);

  const editor = await Editor.start(horon);
  const { sessionId } = await editor.agent.request("session/new", { cwd: horon.project, mcpServers: [] });
  await editor.prompt(sessionId, "Go");
  expect(editor.text()).toMatch(objection);
  expect(editor.text()).not.toContain("PreToolUse hook:");
});
