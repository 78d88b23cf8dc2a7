// The model's own questions, its plans, and the reason that it gives for a call.

import type { AnswerApproval } from "@horon/sdk";
import { Editor } from "../harness/editor.ts";
import { type Conversation, call, describe, expect, KEY, reply, say } from "../harness/index.ts";
import { play } from "../harness/play.ts";
import { complete, test } from "../harness/turns.ts";

const STORE = { question: "Which store?", choices: ["Redis", "SQLite"] };
const PARTS = { question: "Which parts?", choices: ["api", "web", "docs"], multiple: true };
const ask = (...questions: object[]) => call("ask_user", { questions });
const propose = (plan = "1. Add a.txt") => call("propose_plan", { plan });
const write = (path = "a.txt") => call("write", { path, content: "a\n" });

async function asked(session: Conversation) {
  const { approval } = await session.events.next("approval_requested");
  const answer = (parts: Partial<AnswerApproval>) =>
    session.client.call("approval.answer", { session: session.id, approval: approval.id, decision: "allow", ...parts });
  return { ...approval, answer };
}

describe("ask_user", () => {
  test("its questions outlast a reload, and the answers reach the model masked", async ({ horon, endpoint }) => {
    endpoint.script(ask(STORE, PARTS, { question: "Key?" }, { question: "More?" }), say("Done"));
    const session = await horon.session();
    await session.prompt("go");
    const { id, subject, answer } = await asked(session);
    expect(subject).toMatchObject({
      type: "questions",
      questions: [{ text: STORE.question }, { multiple: true }, {}, {}],
    });
    expect((await horon.cli(["reload"])).code).toBe(0);
    expect((await session.client.call("session.get", { session: session.id })).approvals).toMatchObject([{ id }]);

    for (const wrong of [{ answers: [["Redis"]] }, { plan: "x" }, { decision: "deny" as const, answers: [[]] }]) {
      await expect(answer(wrong)).rejects.toMatchObject({ code: "invalid_params" });
    }
    await expect(answer({ answers: [["x".repeat(50_000)], [], [], []] })).rejects.toMatchObject({ code: "too_large" });
    await answer({ answers: [["SQLite"], ["api", "web"], [`It is ${KEY}`], []] });
    expect((await session.events.next("tool_finished")).view).toMatchObject({ type: "answers" });
    expect((await session.events.next("turn_ended")).status).toBe("completed");
    expect(endpoint.turns[1]?.results[0]).toMatch(
      /A: SQLite\n.*\nA: api; web\n.*\nA: It is .*\nQ: More\?\nA: \(skipped\)$/,
    );
    expect(endpoint.turns[1]?.raw.includes(KEY)).toBe(false);
    expect(session.events.all("approval_requested")).toHaveLength(1);
  });

  test("a client that knows only yes and no leaves the model to decide", async ({ horon, endpoint }) => {
    endpoint.script(ask(STORE), ask(PARTS), say("Done"));
    const session = await horon.session();
    await session.prompt("go");
    await (await asked(session)).answer({});
    await (await asked(session)).answer({ decision: "deny", message: "Do the least." });
    await session.events.next("turn_ended");
    expect(endpoint.turns[2]?.results).toEqual([
      expect.stringContaining("Decide for"),
      expect.stringContaining("Do the least."),
    ]);
  });

  test("it is not offered where nobody can answer, and a call does not wait", async ({ horon, endpoint }) => {
    expect(await play({ horon, endpoint }, [["ask_user", { questions: [STORE] }]])).toEqual([
      expect.stringContaining("Nobody can answer"),
    ]);
    endpoint.script(call("spawn_worker", { task: "Look" }), ask(STORE), say("Looked"), say("Done"), say("Alone"));
    const session = await horon.session();
    await complete(session);
    await complete(await horon.session(), "again", { options: { interactive: true, questions: false } });
    expect(endpoint.turns.map(({ tools }) => tools.includes("ask_user"))).toEqual([
      false,
      false,
      true,
      false,
      false,
      true,
      false,
    ]);
    expect(session.events.all("approval_requested")).toEqual([]);
  });

  test("another agent's form of it is taken, and too many questions are refused", async ({ horon, endpoint }) => {
    const options = [{ label: "Redis", description: "fast" }, { label: "SQLite" }];
    endpoint.script(ask(STORE, STORE, STORE, STORE, STORE));
    endpoint.script(
      call("AskUserQuestion", { questions: [{ question: "Store?", header: "Store", options, multiSelect: true }] }),
    );
    const session = await horon.session();
    await session.prompt("go");
    expect((await asked(session)).subject).toEqual({
      type: "questions",
      questions: [{ text: "Store?", choices: ["Redis: fast", "SQLite"], multiple: true }],
    });
    expect(endpoint.turns[1]?.results).toEqual(["Ask 1 to 4 questions, not 5."]);
    await session.client.call("session.cancel", { session: session.id });
    expect((await session.events.next("approval_resolved")).decision).toBeNull();
  });
});

describe("plan mode", () => {
  test("nothing changes until an edited plan is approved, also across a reload", async ({ horon, endpoint }) => {
    endpoint.script(
      write(),
      call("bash", { command: "touch b.txt" }),
      propose("First"),
      propose(),
      write(),
      say("Done"),
    );
    const session = await horon.session({ mode: "plan" });
    await session.prompt("go");
    await (await asked(session)).answer({ decision: "deny", message: "Shorter." });
    const { subject, answer } = await asked(session);
    expect(subject).toEqual({ type: "plan", plan: "1. Add a.txt", mode: "workspace" });
    expect((await horon.cli(["reload"])).code).toBe(0);
    expect([horon.exists("a.txt"), horon.exists("b.txt")]).toEqual([false, false]);
    for (const wrong of [{ mode: "plan" as const }, { plan: " " }]) {
      await expect(answer(wrong)).rejects.toMatchObject({ code: "invalid_params" });
    }
    await answer({ plan: "1. Add a.txt, politely" });
    expect((await session.events.next("settings_changed")).settings.mode).toBe("workspace");
    expect((await session.events.next("turn_ended")).status).toBe("completed");
    expect(horon.read("a.txt")).toBe("a\n");
    const [refused, , sentBack, approved] = endpoint.turns[4]?.results ?? [];
    expect([refused, sentBack, approved]).toEqual(
      ["until the user approves a plan", "Shorter.", "politely"].map((text) => expect.stringContaining(text)),
    );
    const [first, last] = [endpoint.turns[0]?.body, endpoint.turns[5]?.body];
    expect([last?.tools, last?.messages[0]]).toEqual([first?.tools, first?.messages[0]]);
  });

  test("a plain yes goes back to asking, if that was the mode before", async ({ horon, endpoint }) => {
    endpoint.script(say("Hello"), propose(), write());
    const session = await horon.session({ mode: "ask" });
    await complete(session);
    await session.client.call("session.update", { session: session.id, settings: { mode: "plan" } });
    await session.prompt("go");
    await (await asked(session)).answer({});
    expect((await asked(session)).subject.type).toBe("write");
    expect(endpoint.turns.map(({ tools }) => tools.includes("propose_plan"))).toEqual([false, true, true]);
  });

  test("a plain yes keeps a mode that was chosen by hand, and going back to before it plans again", async ({
    horon,
    endpoint,
  }) => {
    endpoint.script(propose(), say("Done"));
    const session = await horon.session({ mode: "plan" });
    const { client, id } = session;
    const mode = async (of: string) => (await client.call("session.get", { session: of })).info.settings.mode;
    await session.prompt("go");
    const before = (await session.events.next("user_message")).seq ?? 0;
    const { answer } = await asked(session);
    await client.call("session.update", { session: id, settings: { mode: "ask" } });
    await answer({});
    await session.events.next("turn_ended");
    const whole = await client.call("session.fork", { session: id });
    const part = await client.call("session.fork", { session: id, before });
    expect([await mode(id), await mode(whole.id), await mode(part.id)]).toEqual(["ask", "ask", "plan"]);
    await client.call("session.rewind", { session: id, before });
    expect(await mode(id)).toBe("plan");
  });

  test("with nobody to approve, the plan is the answer and the session stays in plan mode", async ({
    horon,
    endpoint,
  }) => {
    const calls: Parameters<typeof play>[1] = [["propose_plan", { plan: "Mine" }], "touch a.txt"];
    expect((await play({ horon, endpoint }, calls, ["--mode", "plan"]))[0]).toContain("Give it as your answer");
    expect(endpoint.turns[0]?.tools).not.toContain("propose_plan");
    expect(endpoint.turns[0]?.texts("system").join()).toContain("answer with your plan");
    expect(horon.exists("a.txt")).toBe(false);
  });

  test("the approved plan and the answers outlast a compaction", async ({ horon, endpoint }) => {
    const long = (text: string) => `${text} ${"and so on ".repeat(30)}`;
    endpoint.script(ask(STORE), propose(long("Use a ring buffer")));
    for (const n of [1, 2, 3, 4])
      endpoint.script(
        reply({ text: long("Looking").repeat(40), calls: [["bash", { command: `seq ${n}000 ${n}900` }]] }),
      );
    endpoint.script(say("Done"), say("Again"));
    const session = await horon.session({ mode: "plan" });
    await session.prompt("go");
    await (await asked(session)).answer({ answers: [[long("A flat file")]] });
    await (await asked(session)).answer({});
    await session.events.next("turn_ended");
    await session.client.call("session.compact", { session: session.id });
    expect((await session.events.next("compacted")).summary).not.toBeNull();
    await session.events.next("turn_ended");
    await complete(session);
    expect(endpoint.turns.at(-1)?.texts("user")[0]).toMatch(/A flat file.*Use a ring buffer/s);
  });
});

test("an approval carries the model's reason, as one masked line", async ({ horon, endpoint }) => {
  endpoint.script(
    call("bash", { command: "touch a", reason: `To mark\nit with ${KEY}` }),
    call("write", { path: "b", content: "", description: "x".repeat(300) }),
    reply({ text: "I looked.\n\nNow the config.", calls: [["write", { path: "c", content: "" }]] }),
    write("d"),
  );
  const session = await horon.session({ mode: "ask" });
  await session.prompt("go");
  for (const expected of [
    expect.stringMatching(/^To mark it with (?!scripted)\S+$/),
    `${"x".repeat(200)}…`,
    "Now the config.",
    null,
  ]) {
    const { model_reason, answer } = await asked(session);
    expect(model_reason).toEqual(expected);
    await answer({});
  }
});

describe("at a terminal", () => {
  test("questions are answered by number or in words, also while the input is a pipe", async ({ horon, endpoint }) => {
    endpoint.script(ask(STORE, PARTS, { question: "Port?", choices: ["80"] }, { question: "More?" }), say("Over"));
    const run = horon.atTerminal("echo piped | horon run go");
    const type = async (prompt: RegExp, line: string) => {
      await run.printed(prompt);
      run.child.stdin.write(`${line}\n`);
    };
    await type(/\(1 of 4\) Which store\?\s+1\. Redis\s+2\. SQLite.*skip: $/s, "1 2");
    await type(/\(1 of 4\).*\(1 of 4\).*skip: $/s, "2");
    await type(/\(2 of 4\).*skip: $/s, "1, 3");
    await type(/\(3 of 4\).*skip: $/s, "8080");
    await type(/\(4 of 4\).*skip: $/s, "");
    expect((await run.finished).code).toBe(0);
    expect(endpoint.turns[0]?.texts("user")).toEqual(["go\n\npiped"]);
    expect(endpoint.turns[1]?.results[0]?.match(/(?<=^A: ).*/gm)).toEqual(["SQLite", "api; docs", "8080", "(skipped)"]);
  });

  test("a plan is edited in the person's editor, and goes on in the mode that they choose", async ({
    horon,
    endpoint,
  }) => {
    endpoint.script(propose(), call("bash", { command: "touch a.txt", reason: "As planned" }), say("Over"));
    const run = horon.atTerminal("horon run --mode plan go", { EDITOR: "sed -i s/Add/Make/" });
    for (const [prompt, line] of [
      [/1\. Add a\.txt.*change: $/s, "e"],
      [/1\. Make a\.txt.*change: $/s, "a"],
      [/touch a\.txt\s+The model says: As planned.*instead: $/s, "y"],
    ] as const) {
      await run.printed(prompt);
      run.child.stdin.write(`${line}\n`);
    }
    expect((await run.finished).code).toBe(0);
    expect(endpoint.turns[1]?.results[0]).toContain("1. Make a.txt");
    expect(horon.exists("a.txt")).toBe(true);
  });

  test("SIGTERM stops a run whose plan is open in the person's editor", async ({ horon, endpoint }) => {
    endpoint.script(propose());
    const run = horon.atTerminal('echo $$ > pid; exec "$HORON_AGENT_BIN" run --mode plan go', { EDITOR: "tail -f" });
    await run.printed(/change: $/);
    run.child.stdin.write("e\n");
    await run.printed(/change: e\s.*1\. Add a\.txt/s);
    process.kill(Number(horon.read("pid")), "SIGTERM");
    expect((await run.finished).code).toBe(130);
  });

  test.for(["set -m; echo go | horon run & wait $!", "horon run go </dev/null"])(
    "%s never waits for the keyboard",
    async (line, { horon, endpoint }) => {
      endpoint.script(ask(STORE), say("Over"));
      expect((await horon.atTerminal(line).finished).code).toBe(0);
      expect(endpoint.turns[1]?.results[0]).toContain("Nobody can answer");
    },
  );
});

describe("in an editor", () => {
  async function open(editor: Editor, cwd: string) {
    return (await editor.agent.request("session/new", { cwd, mcpServers: [] })).sessionId;
  }

  test("questions are one form where it shows forms", async ({ horon, endpoint }) => {
    endpoint.script(ask(STORE, PARTS, { question: "Why?" }), ask(STORE), say("Done"));
    const editor = await Editor.start(horon, { elicitation: { form: {} } });
    const content = { q1: "Redis", q2: ["api"], q2_text: "cli", q3_text: "Speed" };
    editor.fillIn = () => (editor.forms.length === 1 ? { action: "accept", content } : { action: "cancel" });
    expect(await editor.prompt(await open(editor, horon.project), "go")).toEqual({ stopReason: "end_turn" });
    expect(editor.forms[0]).toMatchObject({ requestedSchema: { properties: { q1: { enum: STORE.choices } } } });
    const [answers, dismissed] = endpoint.turns[2]?.results ?? [];
    expect(answers?.match(/(?<=^A: ).*/gm)).toEqual(["Redis", "api; cli", "Speed"]);
    expect(dismissed).toContain("did not answer");
  });

  test("elsewhere each is a request of its own, and a plan offers the modes", async ({ horon, endpoint }) => {
    endpoint.script(ask(STORE, { question: "Why?" }), propose(), write(), say("Done"));
    const editor = await Editor.start(horon);
    const sessionId = await open(editor, horon.project);
    await editor.agent.request("session/set_mode", { sessionId, modeId: "plan" });
    const picks = ["1", "message", "ask", "allow"];
    editor.answer = () => picks.shift();
    expect(await editor.prompt(sessionId, "go")).toEqual({ stopReason: "end_turn" });
    expect(endpoint.turns[1]?.results[0]).toMatch(/A: SQLite\n.*\nA: I will answer in my next message/);
    expect(editor.questions[2]?.options.map(({ optionId }) => optionId)).toEqual(["workspace", "ask", "full", "deny"]);
    expect(editor.updates("current_mode_update").at(-1)?.currentModeId).toBe("ask");
    expect(horon.read("a.txt")).toBe("a\n");
  });
});
