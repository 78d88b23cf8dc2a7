// What the person has made so far of an answer to questions, a plan or a form. It is saved like a draft, one for each
// session. Typed text never goes with its question: what was not sent moves to the composer.

import type { Approval, Mode, Subject } from "@horon/sdk";
import { useEffect, useMemo } from "react";
import { create } from "zustand";
import { changeDraft, draftOf, extendDraft, useDraft } from "../composer/drafts.ts";
import { useLive } from "../conversation/live.ts";
import { useConnection } from "../state/connection.ts";
import { notify } from "../ui/notices.ts";

export interface AnswerDraft {
  approval: string;
  /** By the index of the question, or of the form's field. */
  chosen?: Record<number, string[]>;
  typed?: Record<number, string>;
  /** The plan, while it differs from the model's. */
  plan?: string;
  /** What the model should change in its plan. */
  note?: string;
  mode?: Mode;
}

export interface Answering {
  draft: AnswerDraft;
  change: (parts: Partial<AnswerDraft>) => void;
  sending: boolean;
  /** Runs `deliver`, and if that counts, forgets the parts that it has carried. */
  send: (carried: (keyof AnswerDraft)[], deliver: () => Promise<boolean>) => Promise<void>;
}

export type SubjectOf<Type extends Subject["type"]> = Extract<Subject, { type: Type }>;

/** By the draft's key. A question can close before the call that answered it has returned. */
const useSendings = create<Record<string, boolean>>(() => ({}));

/** Whether the model or an MCP server asks, so that a plain yes does not answer it. */
export function needsMoreThanYes({ subject }: Approval): boolean {
  return ["questions", "plan", "form", "link"].includes(subject.type);
}

export function focusQuestion(): void {
  document.querySelector<HTMLElement>(".question [data-entry]")?.focus();
}

export function useAnswering(session: string, approval: string): Answering {
  const key = `${useConnection().keyOf(session)}:answer`;
  const { text } = useDraft(key);
  const draft = useMemo(() => draftFor(approval, text), [approval, text]);
  const change: Answering["change"] = (parts) =>
    changeDraft(key, { text: JSON.stringify({ ...draftFor(approval, draftOf(key).text), ...parts }) });
  const send: Answering["send"] = async (carried, deliver) => {
    if (useSendings.getState()[key]) return;
    useSendings.setState({ [key]: true });
    const now = (await deliver()) && parse(draftOf(key).text);
    if (now && now.approval === approval) {
      // The person can go on typing while the answer waits for a connection.
      const unchanged = carried.filter((part) => JSON.stringify(now[part]) === JSON.stringify(draft[part]));
      change(Object.fromEntries(unchanged.map((part) => [part, undefined])));
    }
    useSendings.setState({ [key]: false });
  };
  return { draft, change, send, sending: useSendings((all) => all[key] ?? false) };
}

/** Once a draft's question has closed, this moves its typed text to the composer and forgets the rest. */
export function useUnsentAnswer(session: string | null): void {
  const composer = useConnection().keyOf(session);
  const key = `${composer}:answer`;
  const { text } = useDraft(key);
  const draft = useMemo(() => parse(text), [text]);
  const sending = useSendings((all) => all[key]);
  const closed = useLive(
    (live) => live.ready && live.session === session && !live.status.approvals.some(({ id }) => id === draft?.approval),
  );
  useEffect(() => {
    if (!draft || !closed || sending || draftOf(key).text === "") return;
    const words = [...Object.values(draft.typed ?? {}), draft.note, draft.plan].filter((part) => part?.trim());
    extendDraft(composer, { text: words.join("\n\n") });
    changeDraft(key, { text: "" });
    if (words.length > 0) notify("The question has closed. What you typed and did not send is now in your message.");
  }, [composer, key, draft, closed, sending]);
}

function draftFor(approval: string, text: string): AnswerDraft {
  const stored = parse(text);
  return stored?.approval === approval ? stored : { approval };
}

function parse(text: string): AnswerDraft | undefined {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}
