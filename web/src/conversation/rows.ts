// The fold of events into the rows that a conversation shows. A row that an event leaves alone keeps its identity, so
// it is not drawn again.

import type {
  AnsweredBy,
  CallWords,
  Event,
  EventOf,
  HookRun,
  Image,
  ResultWords,
  ToolCall,
  ToolStatus,
  ToolView,
  Usage,
} from "@horon/sdk";
import { sum } from "../cost/spending.ts";
import { describeRestored, formatTokens } from "../text/format.ts";

export interface Call extends ToolCall {
  state: "pending" | "asking" | "running" | ToolStatus;
  /** While it runs, the end of what it has printed; afterwards, what the model was told. */
  output: string;
  view?: ToolView | null;
  /** What came of it, in the daemon's words. */
  result?: ResultWords;
  started?: number;
  durationMs?: number;
  /** The session of the worker that it started. */
  worker?: string;
  /** The `seq` of its result. */
  resultSeq?: number;
  /** The hooks that have run for it. */
  hooks?: HookRun[];
  /** The `seq` of each of those runs. */
  hookSeqs?: number[];
}

interface Words {
  text: string;
  reasoning: string;
}

interface Placed {
  key: string;
  seq: number;
  /** What the replies used that begin in this row. A reply without words begins in the row of its first call. */
  usage?: Usage;
  /** The router's account that gave the latest of those replies. */
  answeredBy?: AnsweredBy;
}

export type Row = Placed &
  /** `expanded` is what the model got in place of the text. */
  (
    | { type: "user"; text: string; expanded?: string | null; images: Image[]; time: number }
    /** `draft` is the part in flight. A reply that was `cut` short goes on in the same row. */
    | ({ type: "reply"; draft?: Words; cut: boolean; final: boolean } & Words)
    | { type: "tool"; call: Call }
    | { type: "reads"; calls: Call[] }
    | { type: "hooks"; runs: HookRun[] }
    | { type: "note"; kind: "warning" | "compacted" | "restored"; text: string; detail?: string | null }
    | { type: "ending"; turn: EventOf<"turn_ended"> }
  );

export type RowOf<Type extends Row["type"]> = Extract<Row, { type: Type }>;

const READING_TOOLS = new Set(["read", "grep", "glob"]);
const LIVE_OUTPUT_KEPT = 16_000;
const LEFT_OUT = "[Earlier output is not shown]\n";
/** The daemon lists no more than these. */
const MOST_RESTORED_PATHS = 1_000;
/** A daemon that a newer one could not replace may send no words. The call then shows under its tool's name. */
const UNWORDED: CallWords = { kind: "other", asked: "", doing: "", done: "", subject: "", literal: false, place: "" };
const NO_WORDS: Words = { text: "", reasoning: "" };

export function foldRows(rows: Row[], event: Event): Row[] {
  const place = { key: String(event.seq), seq: event.seq ?? Number.POSITIVE_INFINITY };
  switch (event.type) {
    case "user_message": {
      const { text, expanded, images, time } = event;
      return [...rows, { ...place, type: "user", text, expanded, images, time }];
    }
    case "reply_started":
    case "retrying":
      return withoutDraft(rows);
    case "text_delta":
    case "reasoning_delta": {
      const part = event.type === "text_delta" ? "text" : "reasoning";
      return changeReply(rows, event, ({ draft = NO_WORDS }) => ({
        draft: { ...draft, [part]: draft[part] + event.text },
      }));
    }
    case "assistant_message": {
      const replied = changeReply(rows, event, (row) => ({
        seq: Math.min(row.seq, place.seq),
        text: row.text + event.text,
        reasoning: row.reasoning + event.reasoning,
        draft: undefined,
        cut: event.cut && event.calls.length === 0,
        final: event.calls.length === 0,
      }));
      const called = event.calls.reduce((rows, call) => addCall(rows, call, event), replied.filter(hasContent));
      return addUsage(
        called,
        event,
        replied.find((row, index) => row !== rows[index]),
      );
    }
    case "approval_requested":
      return changeCall(rows, event.approval.call, ({ state }) => (state === "pending" ? { state: "asking" } : {}));
    case "worker_started":
      return changeCall(rows, event.call, () => ({ worker: event.worker }));
    case "tool_started":
      return changeCall(rows, event.call, () => ({ state: "running", started: event.time }));
    case "tool_output":
      return changeCall(rows, event.call, ({ output, state }) =>
        state === "running" ? { output: endOf(output + event.text) } : {},
      );
    case "tool_finished": {
      const { status: state, output, view, words: result, duration_ms: durationMs } = event;
      return changeCall(rows, event.call, () => ({ state, output, view, result, durationMs, resultSeq: place.seq }));
    }
    case "hook_ran":
      return addHookRun(rows, event.run, place);
    case "turn_ended": {
      const ended = withoutDraft(rows).map(closeRow);
      const quiet = event.status === "completed" && event.changed_files.length === 0 && !event.usage.known_cost_usd;
      return quiet ? ended : [...ended, { ...place, type: "ending", turn: event }];
    }
    case "compacted": {
      const text = `Context shortened from ${formatTokens(event.tokens_before)} to ${formatTokens(event.context.tokens)} tokens`;
      return [...rows, { ...place, type: "note", kind: "compacted", text, detail: event.summary }];
    }
    case "files_restored": {
      if (event.paths.length === 0) return rows;
      const more = event.paths.length >= MOST_RESTORED_PATHS ? "at least " : "";
      const text = `${event.redo ? "Redid the change to" : "Restored"} ${more}${describeRestored(event.paths)}`;
      return [...rows, { ...place, type: "note", kind: "restored", text, detail: event.paths.join("\n") }];
    }
    case "warning":
      return [...rows, { ...place, type: "note", kind: "warning", text: event.text }];
    default:
      return rows;
  }
}

export function isOpen({ state }: Call): boolean {
  return state === "pending" || state === "asking" || state === "running";
}

/** Whether a hook passed with nothing to say. */
export function isQuiet({ outcome, output }: HookRun): boolean {
  return outcome === "passed" && !/\S/.test(output);
}

export function isGrowing(row: Row): boolean {
  return row.type === "reply" && row.draft !== undefined;
}

export function callsOf(row: Row): Call[] {
  if (row.type === "reads") return row.calls;
  return row.type === "tool" ? [row.call] : [];
}

/** The index of the row that shows the event with this `seq`, or of the nearest one before it. */
export function indexOfSeq(rows: Row[], seq: number): number {
  const result = rows.findIndex((row) =>
    callsOf(row).some((call) => call.resultSeq === seq || call.hookSeqs?.includes(seq)),
  );
  const exact = result >= 0 ? result : rows.findIndex((row) => row.seq === seq);
  const nearest = exact >= 0 ? exact : rows.findLastIndex((row) => row.seq < seq);
  return Math.max(nearest, 0);
}

function endOf(output: string): string {
  return output.length > LIVE_OUTPUT_KEPT ? LEFT_OUT + output.slice(LEFT_OUT.length - LIVE_OUTPUT_KEPT) : output;
}

function changeReply(rows: Row[], event: Event, change: (row: RowOf<"reply">) => Partial<RowOf<"reply">>): Row[] {
  const growing = rows.findLastIndex(isGrowing);
  const index = growing >= 0 ? growing : rows.length - 1;
  const row = rows[index];
  if (row?.type === "reply" && (row.draft || row.cut)) return rows.with(index, { ...row, ...change(row) });
  const key = String(event.seq ?? `${event.time}:${rows.length}`);
  const seq = Number.POSITIVE_INFINITY;
  const fresh: RowOf<"reply"> = { key, seq, type: "reply", ...NO_WORDS, cut: false, final: false };
  return [...rows, { ...fresh, ...change(fresh) }];
}

function withoutDraft(rows: Row[]): Row[] {
  if (!rows.some(isGrowing)) return rows;
  return rows.map((row) => (isGrowing(row) ? { ...row, draft: undefined } : row)).filter(hasContent);
}

function hasContent(row: Row): boolean {
  return row.type !== "reply" || row.draft !== undefined || /\S/.test(row.text) || /\S/.test(row.reasoning);
}

function addCall(rows: Row[], asked: ToolCall, { seq, answered_by }: EventOf<"assistant_message">): Row[] {
  const call: Call = { ...asked, words: asked.words ?? UNWORDED, state: "pending", output: "" };
  const place = { key: `call:${call.id}`, seq: seq ?? Number.POSITIVE_INFINITY };
  const last = rows.at(-1);
  if (!READING_TOOLS.has(call.name)) return [...rows, { ...place, type: "tool", call }];
  // A row has one account, so that a change shows where it happened.
  const isOtherAccount = last?.answeredBy && last.answeredBy.account !== answered_by?.account;
  if (last?.type === "reads" && !isOtherAccount) return rows.with(-1, { ...last, calls: [...last.calls, call] });
  return [...rows, { ...place, type: "reads", calls: [call] }];
}

/** A run stands with its call, if that is among the rows, and else with the runs just before it. */
function addHookRun(rows: Row[], run: HookRun, place: Placed): Row[] {
  const add = ({ hooks = [], hookSeqs = [] }: Call) => ({ hooks: [...hooks, run], hookSeqs: [...hookSeqs, place.seq] });
  const withCall = run.call ? changeCall(rows, run.call, add) : rows;
  if (withCall !== rows) return withCall;
  const last = rows.at(-1);
  if (last?.type === "hooks") return rows.with(-1, { ...last, runs: [...last.runs, run] });
  return [...rows, { ...place, type: "hooks", runs: [run] }];
}

function addUsage(rows: Row[], event: EventOf<"assistant_message">, reply: Row | undefined): Row[] {
  const { calls, usage, answered_by } = event;
  const isStart = (row: Row) => callsOf(row).some(({ id }) => id === calls[0]?.id);
  const index = reply && hasContent(reply) ? rows.lastIndexOf(reply) : rows.findLastIndex(isStart);
  const row = rows[index];
  if (!row) return rows;
  const answeredBy = answered_by ?? row.answeredBy;
  return rows.with(index, { ...row, answeredBy, usage: row.usage ? sum(row.usage, usage) : usage });
}

function changeCall(rows: Row[], id: string, change: (call: Call) => Partial<Call>): Row[] {
  const index = rows.findLastIndex((row) => callsOf(row).some((call) => call.id === id));
  const row = rows[index];
  const changed = row && mapCalls(row, (call) => (call.id === id ? { ...call, ...change(call) } : call));
  return changed ? rows.with(index, changed) : rows;
}

function closeRow(row: Row): Row {
  if (row.type === "reply") return row.cut ? { ...row, cut: false } : row;
  if (!callsOf(row).some(isOpen)) return row;
  return mapCalls(row, (call) => (isOpen(call) ? { ...call, state: "interrupted" } : call));
}

function mapCalls(row: Row, map: (call: Call) => Call): Row {
  if (row.type === "reads") return { ...row, calls: row.calls.map(map) };
  return row.type === "tool" ? { ...row, call: map(row.call) } : row;
}
