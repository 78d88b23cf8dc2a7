// A side question's thread: what has been answered, the answer that is being written, and why one failed.

import { type ReactNode, useEffect, useRef } from "react";
import { Elapsed } from "../conversation/Activity.tsx";
import { Remedy } from "../conversation/Remedy.tsx";
import { Markdown } from "../markdown/Markdown.tsx";
import { useCall } from "../state/connection.ts";
import { codeOf } from "../ui/notices.ts";
import { Failure, Spinner } from "../ui/states.tsx";
import type { Thread } from "./threads.ts";

const PEEK_MS = 150;

interface AnswersProps {
  session: string;
  thread: Thread;
  onRetry: () => void;
}

export function Answers({ session, thread: { answered, waiting, error }, onRetry }: AnswersProps): ReactNode {
  const body = useRef<HTMLDivElement>(null);
  const latest = answered.at(-1);
  const asking = waiting ? { session, id: waiting.id } : null;
  const peeked = useCall("session.peek_ask", asking, { refetchInterval: PEEK_MS }).data?.text;
  // The daemon forgets the text a moment before the whole answer arrives.
  const soFar = useRef("");
  soFar.current = waiting ? peeked || soFar.current : "";

  // An answer is read from its start, which is brought to the top as it grows, until the person scrolls.
  const scrolled = useRef(false);
  const noteScrolling = () => {
    scrolled.current = true;
  };
  useEffect(() => {
    if (waiting || error !== undefined) scrolled.current = false;
  }, [waiting, error]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each of these changes what stands last
  useEffect(() => {
    const last = body.current?.lastElementChild;
    if (last instanceof HTMLElement && !scrolled.current) body.current?.scrollTo({ top: last.offsetTop });
  }, [latest, waiting, error, peeked]);

  if (!latest && !waiting && error === undefined) return null;
  return (
    <div
      ref={body}
      className="side-card-body"
      role="log"
      aria-label="Answers"
      aria-busy={soFar.current !== ""}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
      tabIndex={0}
      onWheel={noteScrolling}
      onPointerDown={noteScrolling}
      onKeyDown={noteScrolling}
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
        <Failure title="Your question got no answer" error={error} onRetry={onRetry}>
          <Remedy code={codeOf(error)} />
        </Failure>
      )}
    </div>
  );
}
