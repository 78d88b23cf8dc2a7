// The fold of events into what holds for a session now. Folding events that its starting state already reflects ends
// in the same place, so the two may overlap.

import type { Approval, ContextUse, Event, EventOf, PlanStep, QueuedPrompt, SessionState } from "@horon/sdk";

/** What a running turn is doing, and since when. */
export type Phase = { since: number } & (
  | { type: "working" | "waiting" | "thinking" | "writing" | "compacting" | "tools" }
  | { type: "drafting"; title: string }
  | { type: "retrying"; attempt: number; attempts: number; delayMs: number; reason: string }
);

export interface Status {
  /** Null between turns. */
  phase: Phase | null;
  queue: QueuedPrompt[];
  approvals: Approval[];
  plan: PlanStep[];
  context: ContextUse | null;
  /** The hooks that are running. */
  hooks: EventOf<"hook_started">[];
}

export const IDLE: Status = { phase: null, queue: [], approvals: [], plan: [], context: null, hooks: [] };

export function statusOf({ info, queue, approvals, plan, context }: SessionState): Status {
  const phase: Phase | null = info.activity === "idle" ? null : { type: "working", since: info.updated };
  return { phase, queue, approvals, plan, context, hooks: [] };
}

/** A job's question about a host, or an MCP server's that belongs to no call, can outlast the turn. */
export function holdsTurn({ subject, call }: Approval): boolean {
  return subject.type === "form" || subject.type === "link" ? call !== "" : subject.type !== "host";
}

export function foldStatus(status: Status, event: Event): Status {
  const since = event.time;
  const enter = (type: "working" | "waiting" | "thinking" | "writing" | "compacting" | "tools"): Status =>
    status.phase?.type === type ? status : { ...status, phase: { type, since } };
  switch (event.type) {
    case "turn_started":
    case "reply_started":
      return enter("waiting");
    case "reasoning_delta":
      return enter("thinking");
    case "text_delta":
      return enter("writing");
    case "compacting":
      return enter("compacting");
    case "tool_output":
      return enter("tools");
    case "call_drafting":
      return { ...status, phase: { type: "drafting", since, title: event.title } };
    case "retrying": {
      const { attempt, max_attempts: attempts, delay_ms: delayMs, reason } = event;
      return { ...status, phase: { type: "retrying", since, attempt, attempts, delayMs, reason } };
    }
    case "assistant_message":
      return { ...(event.calls.length > 0 ? enter("tools") : status), context: event.context ?? status.context };
    case "compacted":
      return { ...enter("working"), context: event.context };
    case "tool_finished":
      return event.view?.type === "plan" ? { ...status, plan: event.view.steps } : status;
    case "hook_started":
      return { ...status, hooks: [...status.hooks, event] };
    case "hook_ran": {
      const { run } = event;
      const ended = status.hooks.find(
        ({ event, command, call }) => event === run.event && command === run.command && call === run.call,
      );
      return { ...status, hooks: status.hooks.filter((hook) => hook !== ended) };
    }
    case "turn_ended": {
      const approvals = status.approvals.filter((approval) => !holdsTurn(approval));
      return { ...status, phase: null, approvals, hooks: [] };
    }
    case "approval_requested":
      return { ...status, approvals: put(status.approvals, event.approval) };
    case "approval_resolved":
      return { ...status, approvals: status.approvals.filter(({ id }) => id !== event.approval) };
    case "prompt_queued":
      return { ...status, queue: put(status.queue, event.prompt) };
    case "user_message":
    case "prompt_withdrawn":
      return { ...status, queue: status.queue.filter(({ id }) => id !== event.id) };
    default:
      return status;
  }
}

function put<Item extends { id: string }>(items: Item[], item: Item): Item[] {
  const index = items.findIndex(({ id }) => id === item.id);
  return index < 0 ? [...items, item] : items.with(index, item);
}
