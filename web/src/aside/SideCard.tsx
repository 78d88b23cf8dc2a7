// The card of a side question, above the composer. It gives up its room before anything that needs the person does.

import { ArrowUp, MessageCircleQuestion, MessageSquarePlus, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from "react";
import { extendDraft, focusComposer } from "../composer/drafts.ts";
import { useConnection } from "../state/connection.ts";
import { Button, CopyButton, IconButton } from "../ui/Button.tsx";
import { isComposing } from "../ui/keys.ts";
import { touch } from "../ui/touch.ts";
import { Answers } from "./Answers.tsx";
import { sideQuestionsOf } from "./asking.ts";
import type { Thread } from "./threads.ts";
import "./aside.css";

const MOST_ROWS = 4;

export default function SideCard({ session, thread }: { session: string; thread: Thread }): ReactNode {
  const connection = useConnection();
  const { change, cancel, askDraft, dismiss } = sideQuestionsOf(connection, session);
  const { answered, waiting, error, draft, wantsFocus } = thread;
  const field = useRef<HTMLTextAreaElement>(null);
  const latest = answered.at(-1);

  useEffect(() => {
    if (!wantsFocus) return;
    if (!touch || !waiting) field.current?.focus();
    change({ wantsFocus: false });
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: each of these can take a button away
  useEffect(() => {
    // A button that had the focus has gone, and an Esc would now reach the turn.
    if (!touch && document.activeElement === document.body && getSelection()?.isCollapsed) field.current?.focus();
  }, [latest, waiting, error]);

  const close = () => {
    dismiss();
    focusComposer();
  };
  const move = () => {
    const quoted = answered.map(({ question, answer }) => `${question}\n\n${answer.trim().replace(/^/gm, "> ")}\n\n`);
    extendDraft(connection.keyOf(session), { text: quoted.join("") });
    close();
  };
  const press = (event: KeyboardEvent) => {
    if (isComposing(event.nativeEvent)) return;
    const sends = event.key === "Enter" && event.target === field.current && !event.shiftKey && !touch;
    if (sends) askDraft();
    else if (event.key !== "Escape") return;
    else if (!event.repeat) (waiting ? cancel : close)();
    event.preventDefault();
  };

  return (
    <section className="side-card" aria-label="Side question" tabIndex={-1} onKeyDown={press}>
      <header>
        <MessageCircleQuestion className="faint" />
        <h2>Side question</h2>
        <span className="truncate spacer faint">Stays out of the conversation</span>
        {latest && <CopyButton text={latest.answer} label="Copy the answer" />}
        {latest && <IconButton small icon={MessageSquarePlus} label="Move to your message" onClick={move} />}
        <IconButton small icon={X} label="Dismiss the side question" keys="escape" onClick={close} />
      </header>
      <Answers session={session} thread={thread} onRetry={askDraft} />
      <footer>
        <textarea
          ref={field}
          rows={Math.min(draft.split("\n").length, MOST_ROWS)}
          aria-label="Your side question"
          placeholder={latest || waiting ? "Ask a follow-up" : "Ask about this conversation"}
          value={draft}
          onChange={({ target }) => change({ draft: target.value })}
        />
        {waiting && (
          <Button small variant="ghost" keys="escape" onClick={cancel}>
            Cancel
          </Button>
        )}
        <IconButton
          small
          icon={ArrowUp}
          label="Ask"
          keys="enter"
          disabled={!!waiting || !draft.trim()}
          onClick={askDraft}
        />
      </footer>
    </section>
  );
}
