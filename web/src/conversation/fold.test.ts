import type { CallWords, Event, EventBody, ToolCall, TurnStatus } from "@horon/sdk";
import { describe, expect, test } from "vitest";
import { switchesIn } from "./accounts.ts";
import { foldTail, NO_PAGES, pageOf, reachesTail, shownPages, wholePage, withoutFarPage } from "./pages.ts";
import { callsOf, foldRows, indexOfSeq, type Row } from "./rows.ts";
import { foldStatus, IDLE } from "./status.ts";

const usage = { input_tokens: 0, cached_tokens: 0, output_tokens: 0, cost_usd: null, known_cost_usd: 0 };
const PASSING = new Set(["reply_started", "text_delta", "reasoning_delta", "retrying", "tool_output"]);

/** Numbers the events that the daemon would store. */
function log(...bodies: EventBody[]): Event[] {
  let seq = 0;
  return bodies.map((body, time) => ({ ...body, session: "s", time, seq: PASSING.has(body.type) ? null : ++seq }));
}

const user = (text: string): EventBody => ({ type: "user_message", id: text, text, images: [] });
const started: EventBody = { type: "reply_started", reply: "r" };
const delta = (text: string): EventBody => ({ type: "text_delta", text });
const words: CallWords = {
  kind: "other",
  asked: "Do",
  doing: "Doing",
  done: "Did",
  subject: "",
  literal: false,
  place: "",
};
const tool = (id: string, name: string): ToolCall => ({ id, name, arguments: {}, words });
const retrying: EventBody = { type: "retrying", attempt: 2, max_attempts: 5, delay_ms: 10, reason: "Busy" };
function said(text: string, calls: ToolCall[] = [], cut = false): EventBody {
  return { type: "assistant_message", text, reasoning: "", calls, cut, usage, context: null, answered_by: null };
}
function finished(call: string, output = ""): EventBody {
  const words = { verb: "Did", failure: "", outcome: "" };
  return { type: "tool_finished", call, name: "", status: "ok", output, view: null, duration_ms: 1, words };
}
function ended(status: TurnStatus, changed_files: string[] = []): EventBody {
  return { type: "turn_ended", status, error: null, usage, changed_files, refusals: [], answer: null, output: null };
}
const fold = (...bodies: EventBody[]) => log(...bodies).reduce<Row[]>(foldRows, []);

describe("hooks", () => {
  const hook = (event: string, call: string | null) => ({ event, command: "check", call });
  const ran = (event: string, call: string | null): EventBody => ({
    type: "hook_ran",
    run: { ...hook(event, call), outcome: "passed", verdict: "passed", output: "", duration_ms: 1 },
  });

  test("a run stands with its call, and one whose call is on another page is not lost", () => {
    const calls = said("", [tool("a", "bash"), tool("b", "bash")]);
    expect(
      fold(calls, finished("a"), ran("PostToolUse", "a"), ran("PreToolUse", "far"), ran("Stop", null)),
    ).toMatchObject([
      { call: { id: "a", hooks: [{ event: "PostToolUse" }] } },
      { call: { id: "b" } },
      { type: "hooks", runs: [{ event: "PreToolUse" }, { event: "Stop" }] },
    ]);
  });

  test("a hook counts as running until its own end or that of the turn, and starts no turn", () => {
    const starts = ["a", "b"].map((call): EventBody => ({ type: "hook_started", ...hook("PreToolUse", call) }));
    const status = log(...starts, ran("PreToolUse", "b")).reduce(foldStatus, IDLE);
    expect(status).toMatchObject({ phase: null, hooks: [{ call: "a" }] });
    expect(log(ended("cancelled")).reduce(foldStatus, status).hooks).toEqual([]);
  });
});

describe("rows", () => {
  test("a streamed reply ends as the stored one, in the same row", () => {
    const streaming = fold(user("Hi"), started, delta("Hel"), delta("lo"));
    expect(streaming[1]).toMatchObject({ text: "", draft: { text: "Hello" } });
    const done = fold(user("Hi"), started, delta("Hel"), delta("lo"), said("Hello"), ended("completed"));
    expect(done).toHaveLength(2);
    expect(done[1]).toMatchObject({ key: streaming[1]?.key, text: "Hello", draft: undefined, final: true });
  });

  test("a delta leaves every other row as it is", () => {
    const before = fold(user("Hi"), said("", [tool("a", "bash")]), finished("a"), delta("One"));
    const after = log(delta(" two")).reduce(foldRows, before);
    expect(after.map((row, index) => row === before[index])).toEqual([true, true, false]);
  });

  test("a retry takes back the words of the failed attempt", () => {
    expect(fold(delta("Wrong"), retrying)).toEqual([]);
    expect(fold(delta("Wrong"), retrying, started, delta("Right"))).toMatchObject([{ draft: { text: "Right" } }]);
  });

  test("a reply that was cut goes on in its row, but not into the next turn", () => {
    expect(fold(said("Half", [], true), started, delta("way"), said("way"))).toMatchObject([{ text: "Halfway" }]);
    expect(fold(said("Half", [], true), ended("completed"), said("New"))).toHaveLength(2);
  });

  test("a change of the router's account is at the row where it happened, also within a run of reads", () => {
    const read = (id: string, account: string) =>
      ({ ...said("", [tool(id, "read")]), answered_by: { account, model: null } }) as EventBody;
    const rows = fold(read("a", "main"), read("b", "main"), read("c", "spare"), said("Direct"), read("d", "spare"));
    expect(rows.map((row) => callsOf(row).length)).toEqual([2, 1, 0, 1]);
    expect([...switchesIn(rows)]).toEqual([["call:c", "main"]]);
  });

  test("reads in a run share a row, until something else comes between", () => {
    const rows = fold(
      said("", [tool("a", "read"), tool("b", "grep")]),
      said("", [tool("c", "glob"), tool("d", "bash"), tool("e", "read")]),
    );
    expect(rows.map((row) => callsOf(row).map(({ id }) => id))).toEqual([["a", "b", "c"], ["d"], ["e"]]);
  });

  test("live output is bounded, and gives way to the result", () => {
    const output = (text: string): EventBody => ({ type: "tool_output", call: "a", offset: 0, text });
    const running: EventBody[] = [said("", [tool("a", "bash")]), { type: "tool_started", call: "a", name: "bash" }];
    const [live] = fold(...running, output("x".repeat(100_000)), output("end")).flatMap(callsOf);
    expect(live?.output).toMatch(/^\[Earlier output is not shown\]\nx{1,20000}end$/);
    const [done] = fold(...running, output("early"), finished("a", "all"), output("late")).flatMap(callsOf);
    expect(done).toMatchObject({ state: "ok", output: "all" });
  });

  test("a turn's end leaves no call open, and has a row only if there is something to say", () => {
    expect(fold(said("", [tool("a", "bash")]), ended("interrupted"))).toMatchObject([
      { call: { state: "interrupted" } },
      { type: "ending" },
    ]);
    expect(fold(ended("completed"))).toEqual([]);
    expect(fold(ended("completed", ["a.txt"]))).toMatchObject([{ type: "ending" }]);
  });

  test("a reply's usage goes to its words, else to its first call, and a turn with a cost gets an ending", () => {
    const costing = (body: EventBody, usd: number) => ({ ...body, usage: { ...usage, known_cost_usd: usd } });
    const rows = fold(
      costing(said("Half", [], true), 1),
      costing(said("way", [tool("a", "bash")]), 2),
      costing(said("", [tool("b", "read"), tool("c", "read")]), 4),
      costing(said("", [tool("d", "grep"), tool("e", "bash")]), 8),
      costing(ended("completed"), 15),
    );
    expect(rows.map((row) => [row.type, row.usage?.known_cost_usd])).toEqual([
      ["reply", 3],
      ["tool", undefined],
      ["reads", 12],
      ["tool", undefined],
      ["ending", undefined],
    ]);
  });

  test("a result is found in the row of its call", () => {
    const rows = fold(user("Go"), said("", [tool("a", "bash"), tool("b", "bash")]), finished("a"), finished("b"));
    expect([1, 3, 4].map((seq) => indexOfSeq(rows, seq))).toEqual([0, 1, 2]);
  });
});

describe("status", () => {
  const subject = { type: "read", path: "/a" } as const;
  const approval = {
    id: "q",
    call: "a",
    tool: "read",
    subject,
    reason: "",
    title: "Read a?",
    model_reason: null,
    rules: [],
    worker: null,
  };
  const prompt = { id: "Next", text: "Next", images: [], delivery: "queue" as const };
  const waiting = log(started, { type: "prompt_queued", prompt }, { type: "approval_requested", approval });

  test("events that the state already reflects change nothing", () => {
    const once = waiting.reduce(foldStatus, IDLE);
    expect(once).toMatchObject({ queue: [prompt], approvals: [approval] });
    expect(waiting.reduce(foldStatus, once)).toEqual(once);
  });

  test("a turn's end clears its questions, and a queued prompt stays until it is delivered", () => {
    const stopped = [...waiting, ...log(ended("cancelled"))].reduce(foldStatus, IDLE);
    expect(stopped).toEqual({ ...IDLE, queue: [prompt] });
    expect(log(user("Next")).reduce(foldStatus, stopped)).toEqual(IDLE);
  });

  test("questions about hosts outlast a turn, start none, and keep their order", () => {
    const about = (host: string) => {
      const subject = { type: "host" as const, host, port: 443, command: "serve", registries: [] };
      return { type: "approval_requested" as const, approval: { ...approval, id: host, call: "", subject } };
    };
    const events = [...waiting, ...log(about("a.test"), ended("completed"), about("b.test"))];
    const idle = events.reduce(foldStatus, IDLE);
    expect([idle.phase, idle.approvals.map(({ id }) => id)]).toEqual([null, ["a.test", "b.test"]]);
    const withdrawn = log({ type: "approval_resolved", approval: "a.test", decision: null });
    expect(withdrawn.reduce(foldStatus, idle).approvals.map(({ id }) => id)).toEqual(["b.test"]);
  });
});

describe("pages", () => {
  const steps = Array.from({ length: 400 }, (_, n) => [said(`Step ${n}`, [tool(`${n}`, "bash")]), finished(`${n}`)]);
  const events = log(...steps.flat());

  test("a long tail becomes pages that hold the same rows", () => {
    const pages = events.reduce(foldTail, NO_PAGES);
    expect(pages.past.length).toBeGreaterThan(2);
    expect(shownPages(pages).flatMap(({ rows }) => rows)).toEqual(pageOf(events, 0, 801).rows);
  });

  test("without its newest page, the past is shown apart from the tail", () => {
    const pages = withoutFarPage(events.reduce(foldTail, NO_PAGES), "newest");
    expect(reachesTail(pages)).toBe(false);
    expect(shownPages(pages)).toEqual(pages.past);
  });

  test("a page never parts a call from its result", () => {
    expect(wholePage(events.slice(0, 5), 1, 6).end).toBe(5);
    expect(wholePage(events.slice(0, 6), 1, 7).end).toBe(7);
  });
});
