// Hooks around prompts, turns, workers, compactions and sessions.

import { join } from "node:path";
import { homeHooks, KEEP, prints, runs, told } from "../harness/hooks.ts";
import { call, expect, Gate, reply, say, until } from "../harness/index.ts";
import { complete, test, turn, warnings } from "../harness/turns.ts";

const REFUSING = "if grep -q classified; then echo Not that. >&2; exit 2; fi";

test("a refused prompt reaches the model in no request, not even after a restart", async ({ horon, endpoint }) => {
  homeHooks(
    horon,
    ["UserPromptSubmit", 'echo "About: $(jq -r .prompt)"'],
    ["UserPromptSubmit", REFUSING],
    ["Stop", KEEP],
  );
  const session = await horon.session();
  const { status, error } = await turn(session, "classified plans");
  expect([status, error?.code, error?.message]).toEqual(["failed", "hook", expect.stringContaining("Not that.")]);
  expect(told(horon)).toEqual([]);
  const exported = await session.client.call("session.export", { session: session.id, format: "atif" });
  expect(exported.text).toMatch(/classified plans.*A hook kept a message .* Not that\./s);

  const gate = new Gate();
  endpoint.script(say("Half", gate.wait), say("Again."));
  await session.prompt("open plans");
  await gate.reached;
  await session.prompt("classified steering", { delivery: "steer" });
  gate.open();
  expect((await session.events.next("turn_ended")).status).toBe("completed");
  await until("the title", () => endpoint.side.length > 0);
  await horon.killDaemon();
  await complete(session, "more");
  expect(endpoint.turns[0]?.texts("user").join("\n")).toMatch(/^open plans\s+The user's hook adds: About: open plans$/);
  expect([...endpoint.turns, ...endpoint.side].filter(({ raw }) => raw.includes("classified"))).toEqual([]);
  expect(endpoint.turns).toHaveLength(2);
  expect(horon.read(told(horon)[0]?.transcript_path ?? "").match(/open plans|classified|more/g)).toEqual([
    "open plans",
    "more",
  ]);
});

test("a prompt whose guard was stopped is judged in the next turn", async ({ horon, endpoint }) => {
  homeHooks(horon, ["UserPromptSubmit", `[ -e "$HOME/go" ] || sleep 600; ${REFUSING}`]);
  const session = await horon.session();
  await session.prompt("classified plans");
  await session.events.next("hook_started");
  await session.client.call("session.cancel", { session: session.id });
  await session.events.next("turn_ended");
  horon.write(join(horon.user, "go"), "");
  endpoint.script(say("Hello."));
  await complete(session, "hello");
  expect(endpoint.turns.map((request) => request.texts("user"))).toEqual([["hello"]]);
});

test("a Stop hook sends the model back, but not for ever and not past a limit", async ({ horon, endpoint }) => {
  homeHooks(horon, ["Stop", `${KEEP}; ${prints({ decision: "block", reason: "The tests fail." })}`]);
  endpoint.fallback = say("Done.");
  const session = await horon.session();
  await complete(session);
  expect(told(horon).map((it) => it.stop_hook_active)).toEqual([false, true, true, true, true, true]);
  expect(endpoint.turns).toHaveLength(6);
  expect(endpoint.turns[1]?.texts("user").at(-1)).toBe("The user's hook sends you back. The tests fail.");
  expect(warnings(session).at(-1)).toContain("5 times in a turn");
  await complete(session, "again", { options: { max_steps: 2 } });
  expect(endpoint.turns).toHaveLength(8);
});

test("a Stop hook hears of a turn that failed, and its own failure fails no turn", async ({ horon, endpoint }) => {
  homeHooks(horon, ["Stop", `${KEEP}; exit 1`]);
  const session = await horon.session();
  expect((await turn(session)).error?.message).toContain("no reply left");
  endpoint.script(say("Done."));
  await complete(session);
  expect(told(horon).map((it) => it.last_assistant_message)).toEqual(["", "Done."]);
  expect(runs(session).map(({ outcome }) => outcome)).toEqual(["failed", "failed"]);
});

test("a hook can end the turn before its other calls, and warn the person", async ({ horon, endpoint }) => {
  homeHooks(horon, ["PostToolUse", prints({ continue: false, stopReason: "Enough.", systemMessage: "Look at this." })]);
  endpoint.script(reply({ calls: ["one", "two"].map((name) => ["bash", { command: `touch ${name}` }]) }));
  const session = await horon.session();
  expect((await turn(session)).error).toMatchObject({ code: "hook", message: expect.stringContaining("Enough.") });
  expect([horon.exists("one"), horon.exists("two"), warnings(session)]).toEqual([true, false, ["Look at this."]]);
});

test("a worker is given a hook's context, and is sent back by one", async ({ horon, endpoint }) => {
  const matcher = "general-purpose";
  homeHooks(
    horon,
    ["SubagentStart", prints({ hookSpecificOutput: { additionalContext: "Be brief." } }), { matcher }],
    ["SubagentStart", KEEP, { matcher: "reviewer" }],
    ["SubagentStop", "jq -e .stop_hook_active || { echo Say why. >&2; exit 2; }", { matcher }],
  );
  endpoint.script(call("spawn_worker", { task: "Look." }), say("No."), say("No, because."), say("Done."));
  await complete(await horon.session());
  expect(endpoint.turns[2]?.texts("user").join("\n")).toMatch(/Look\..*Be brief\..*Say why\./s);
  expect([endpoint.turns[3]?.results, told(horon)]).toEqual([["No, because."], []]);
});

test("a hook can refuse a compaction, and another brings context back after one", async ({ horon, endpoint }) => {
  homeHooks(
    horon,
    ["PreCompact", '[ -e "$HOME/go" ] || exit 2', { matcher: "manual" }],
    ["SessionStart", "echo Use tabs.", { matcher: "compact" }],
  );
  endpoint.fallback = say("word ".repeat(1_000));
  const session = await horon.session();
  for (const text of ["one", "two", "three"]) await complete(session, text);
  const compact = async () => {
    await session.client.call("session.compact", { session: session.id });
    return session.events.next("turn_ended");
  };
  expect((await compact()).error?.message).toContain("refused the compaction");
  horon.write(join(horon.user, "go"), "");
  expect((await compact()).status).toBe("completed");
  await complete(session);
  expect(endpoint.turns.map(({ raw }) => raw.includes("Use tabs."))).toEqual([false, false, false, true]);
});

test("a rewind to the first message has the session start again", async ({ horon, endpoint }) => {
  homeHooks(horon, ["SessionStart", "echo Use tabs."], ["UserPromptSubmit", REFUSING]);
  endpoint.fallback = say("Done.");
  const session = await horon.session();
  await turn(session, "classified plans");
  await complete(session, "one");
  const before = session.events.all("user_message")[0]?.seq ?? 0;
  await session.client.call("session.rewind", { session: session.id, before });
  await complete(session, "two");
  expect(endpoint.turns.map((request) => request.texts("user"))).toEqual([
    ["The user's hook adds: Use tabs.\n\none"],
    ["two\n\nThe user's hook adds: Use tabs."],
  ]);
});

test("a session starts with its first turn, and ends with its last client, its deletion or the daemon", async ({
  horon,
  endpoint,
}) => {
  homeHooks(horon, ["SessionStart", `${KEEP}; echo On branch main.`], ["SessionEnd", KEEP]);
  endpoint.fallback = say("Done.");
  const heard = () => told(horon).map((it) => it.source ?? it.reason);
  for (const [index, flags] of [[], ["--continue"]].entries()) {
    await horon.cli(["run", ...flags, "go"]);
    await until("the session's end", () => heard().length === 2 * index + 2);
  }
  expect(heard()).toEqual(["startup", "prompt_input_exit", "resume", "prompt_input_exit"]);
  expect(endpoint.turns[0]?.texts("user").join()).toContain("On branch main.");

  const [deleted, kept] = [await horon.session(), await horon.session()];
  for (const session of [deleted, deleted, kept]) await complete(session);
  await deleted.client.call("session.delete", { session: deleted.id });
  expect(heard().slice(4)).toEqual(["startup", "startup", "other"]);
  await horon.cli(["stop"]);
  expect(told(horon).slice(7)).toMatchObject([{ reason: "other", session_id: kept.id }]);
});
