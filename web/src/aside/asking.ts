// Asks, cancels and dismisses a session's side questions. A question that gets no answer goes back into the field.

import type { Connection } from "../state/connection.ts";
import { closeDrawers } from "../state/view.ts";
import { messageOf, reportFailure } from "../ui/notices.ts";
import { type Thread, useThreads } from "./threads.ts";

export function sideQuestionsOf({ call, keyOf }: Connection, session: string) {
  const key = keyOf(session);
  const now = (): Thread => useThreads.getState()[key] ?? { open: false, answered: [], draft: "" };
  const change = (part: Partial<Thread>) => useThreads.setState({ [key]: { ...now(), ...part } });
  const takeBack = (error?: unknown) => {
    const { waiting, draft } = now();
    change({ waiting: undefined, error, draft: [waiting?.question, draft].filter(Boolean).join("\n\n") });
  };

  const ask = (question: string) => {
    const id = crypto.randomUUID();
    const { answered } = now();
    const earlier = answered.map(({ question, answer }) => ({ question, answer }));
    const isWanted = () => now().waiting?.id === id;
    change({ waiting: { id, question, since: Date.now() }, error: undefined });
    call("session.ask", { session, question, earlier, id }).then(
      ({ text: answer, truncated }) => {
        if (!isWanted()) return;
        if (answer === null) takeBack();
        else change({ waiting: undefined, answered: [...answered, { question, answer, truncated }] });
      },
      (error: unknown) => isWanted() && takeBack(error),
    );
  };
  const cancel = () => {
    const id = now().waiting?.id;
    if (id === undefined) return;
    takeBack();
    call("session.cancel_ask", { session, id }).catch((error: unknown) => {
      reportFailure(`The side question's request may still be running. ${messageOf(error)}`);
    });
  };

  return {
    change,
    cancel,
    open(question?: string): void {
      const { open, waiting, draft } = now();
      if (question && waiting) throw new Error("A side question is still waiting for its answer. Cancel it, or wait.");
      closeDrawers();
      change({ open: true, wantsFocus: true, draft: question && !open ? "" : draft });
      if (question) ask(question);
    },
    askDraft(): void {
      const { draft, waiting } = now();
      if (waiting || !draft.trim()) return;
      change({ draft: "" });
      ask(draft.trim());
    },
    /** What was typed and not answered is there again when the card is next opened without a question. */
    dismiss(): void {
      cancel();
      change({ open: false, answered: [], error: undefined });
    },
  };
}
