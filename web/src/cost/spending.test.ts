import type { Event, EventBody, SessionState, Usage } from "@horon/sdk";
import { expect, test } from "vitest";
import { foldSpending, spendingOf } from "./spending.ts";

const costing = (usd: number | null): Usage => {
  return { input_tokens: 100, cached_tokens: 50, output_tokens: 10, cost_usd: usd, known_cost_usd: usd ?? 0 };
};
const started: EventBody = { type: "turn_started", profile: "p", model: "m", mode: "workspace" };
const spent = (purpose: string, usd: number): EventBody => ({ type: "spent", purpose, usage: costing(usd) });
function replied(usd: number | null): EventBody {
  const usage = costing(usd);
  return {
    type: "assistant_message",
    text: "",
    reasoning: "",
    calls: [],
    cut: false,
    usage,
    context: null,
    answered_by: null,
  };
}
function ended(usd: number): EventBody {
  return {
    type: "turn_ended",
    status: "completed",
    error: null,
    usage: costing(usd),
    changed_files: [],
    refusals: [],
    answer: null,
    output: null,
  };
}
const from = (first: number, ...bodies: EventBody[]): Event[] =>
  bodies.map((body, index) => ({ ...body, session: "s", time: 0, seq: first + index }));
const state = (usd: number, last_seq: number, activity = "running") =>
  ({ usage: costing(usd), info: { last_seq, activity } }) as SessionState;

test("a reply that came between the history and the subscription counts once, for the session and for the turn", () => {
  const opened = spendingOf(state(11, 3), from(1, started, replied(1)));
  const { session, turn } = from(3, replied(2), replied(4)).reduce(foldSpending, opened);
  expect([session.cost_usd, turn?.usage.cost_usd]).toEqual([15, 7]);
});

test("a title counts for the session alone, a worker for the turn too, and a turn's end adds nothing", () => {
  const running = from(1, started, spent("title", 1), spent("worker", 2)).reduce(
    foldSpending,
    spendingOf(state(0, 0, "idle"), []),
  );
  expect([running.session.cost_usd, running.turn?.usage.cost_usd]).toEqual([3, 2]);
  const over = from(4, ended(2), spent("compaction", 4)).reduce(foldSpending, running);
  expect(over).toMatchObject({ session: { cost_usd: 7 }, turn: { usage: { cost_usd: 2 }, open: false } });
});

test("one request without a price makes the sum a least amount for good", () => {
  const { session } = from(1, replied(null), replied(2)).reduce(foldSpending, spendingOf(state(1, 0), []));
  expect(session).toMatchObject({ cost_usd: null, known_cost_usd: 3, input_tokens: 300, cached_tokens: 150 });
});

test("a turn that began before the loaded page has a least cost until its end tells all", () => {
  const opened = spendingOf(state(50, 900), from(900, replied(2)));
  expect(opened.turn?.usage).toMatchObject({ cost_usd: null, known_cost_usd: 2 });
  expect(from(901, ended(40)).reduce(foldSpending, opened).turn?.usage.cost_usd).toBe(40);
});
