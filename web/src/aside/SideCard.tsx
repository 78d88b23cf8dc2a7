// The card of a side question, above the composer. It gives up its room before anything that needs the person does.

import { ArrowUp, MessageCircleQuestion, MessageSquarePlus, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from "react";
import { extendDraft, focusComposer } from "../composer/drafts.ts";
import { Elapsed } from "../conversation/Activity.tsx";
import { Remedy } from "../conversation/Remedy.tsx";
import { Markdown } from "../markdown/Markdown.tsx";
import { useCall, useConnection } from "../state/connection.ts";
import { Button, CopyButton, IconButton } from "../ui/Button.tsx";
import { isComposing } from "../ui/keys.ts";
import { codeOf } from "../ui/notices.ts";
import { Failure, Spinner } from "../ui/states.tsx";
import { touch } from "../ui/touch.ts";
import { sideQuestionsOf } from "./asking.ts";
import type { Thread } from "./threads.ts";
import "./aside.css";

const MOST_ROWS = 4;
const PEEK_MS = 150;

export default function SideCard({ session, thread }: { session: string; thread: Thread }): ReactNode {
  const connection = useConnection();
  const { change, cancel, askDraft, dismiss } = sideQuestionsOf(connection, session);
  const { answered, waiting, error, draft, wantsFocus } = thread;
  const field = useRef<HTMLTextAreaElement>(null);
  const body = useRef<HTMLDivElement>(null);
  const latest = answered.at(-1);
  const asking = waiting ? { session, id: waiting.id } : null;
  const peeked = useCall("session.peek_ask", asking, { refetchInterval: PEEK_MS }).data?.text;
  // The daemon forgets the text a moment before the whole answer arrives.
  const soFar = useRef("");
  soFar.current = waiting ? peeked || soFar.current : "";

  useEffect(() => {
    if (!wantsFocus) return;
    if (!touch || !waiting) field.current?.focus();
    change({ wantsFocus: false });
  });
  // An answer is read from its start, which is brought to the top as it grows, until the person scrolls.
  const steered = useRef(false);
  const steer = () => {
    steered.current = true;
  };
  useEffect(() => {
    if (waiting || error !== undefined) steered.current = false;
  }, [waiting, error]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each of these changes what stands last
  useEffect(() => {
    const last = body.current?.lastElementChild;
    if (last instanceof HTMLElement && !steered.current) body.current?.scrollTo({ top: last.offsetTop });
  }, [latest, waiting, error, peeked]);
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
      {(latest || waiting || error !== undefined) && (
        <div
          ref={body}
          className="side-card-body"
          role="log"
          aria-label="Answers"
          aria-busy={soFar.current !== ""}
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
          tabIndex={0}
          onWheel={steer}
          onPointerDown={steer}
          onKeyDown={steer}
        >
          {answered.map(({ question, answer, truncated }, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: answers are only ever added at the end
            <article key={index}>
              <h3>{question}</h3>
              <Markdown text={answer} />
              {truncated && <p className="faint">The answer was cut off here. Ask for the rest.</p>}
            </article>
          ))}
          {waiting && (
            <article>
              <h3>{waiting.question}</h3>
              {soFar.current ? (
                <Markdown text={soFar.current} growing />
              ) : (
                <div className="side-card-wait">
                  <Spinner />
                  Waiting for the answer
                  <span aria-hidden>
                    <Elapsed since={waiting.since} />
                  </span>
                </div>
              )}
            </article>
          )}
          {error !== undefined && (
            <Failure title="Your question got no answer" error={error} onRetry={askDraft}>
              <Remedy code={codeOf(error)} />
            </Failure>
          )}
        </div>
      )}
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
