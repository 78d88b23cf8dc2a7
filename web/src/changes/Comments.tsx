// Writing line comments, and sending them as one prompt.

import type { SessionInfo } from "@horon/sdk";
import { ChevronRight, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { create } from "zustand";
import { extendDraft, focusComposer } from "../composer/drafts.ts";
import { transcript } from "../conversation/transcript.ts";
import { useTurns } from "../conversation/turns.ts";
import { useActions } from "../state/actions.ts";
import { useConnection } from "../state/connection.ts";
import { closeDrawers } from "../state/view.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName } from "../text/paths.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { isComposing, matchesKeys } from "../ui/keys.ts";
import { Failure } from "../ui/states.tsx";
import { touch } from "../ui/touch.ts";
import { useTask } from "../ui/useTask.ts";
import { type Comment, numberOf, promptOf, written } from "./review.ts";
import { changeComments, useUnsent } from "./unsent.ts";

const SEND_KEYS = "mod+enter";

/** The view and the place of the comment that is to take the focus. */
const useWanted = create<string | null>(() => null);

export function startComment(session: string, view: string, comment: Comment): void {
  changeComments(session, (all) => {
    const kept = all.filter(({ text }) => text.trim());
    return kept.some(({ place }) => place === comment.place) ? kept : [...kept, comment];
  });
  useWanted.setState(view + comment.place, true);
}

function remove(session: string, place: string): void {
  changeComments(session, (all) => all.filter((comment) => comment.place !== place));
}

export function CommentBox({ session, view, place }: { session: string; view: string; place: string }): ReactNode {
  const comment = useUnsent(session, ({ comments }) => comments.find((comment) => comment.place === place));
  const wanted = useWanted((wanted) => wanted === view + place);
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (!wanted) return;
    field.current?.focus();
    useWanted.setState(null, true);
  }, [wanted]);
  if (!comment) return null;

  const leave = (keep: boolean) => {
    field.current?.closest(".comment")?.previousElementSibling?.querySelector("button")?.focus();
    if (!keep) remove(session, place);
  };
  const press = (event: KeyboardEvent) => {
    const ends = matchesKeys(event, "escape") || (matchesKeys(event, "enter") && !touch);
    if (isComposing(event.nativeEvent) || !ends) return;
    event.preventDefault();
    leave(comment.text.trim() !== "");
  };
  const write = (text: string) =>
    changeComments(session, (all) => all.map((other) => (other.place === place ? { ...other, text } : other)));
  return (
    <div className="comment">
      <div data-text={comment.text}>
        <textarea
          ref={field}
          rows={1}
          aria-label={`Your comment on line ${numberOf(comment.line)}`}
          placeholder="What should change here?"
          value={comment.text}
          onChange={({ target }) => write(target.value)}
          onKeyDown={press}
        />
      </div>
      <IconButton small icon={X} label="Remove the comment" onClick={() => leave(false)} />
    </div>
  );
}

/** Lists every comment, also one whose line has changed since and so has no place in a diff. */
export function ReviewBar({ session: { id, cwd, activity } }: { session: SessionInfo }): ReactNode {
  const { prompt } = useTurns(id);
  const session = useConnection().keyOf(id);
  const comments = written(useUnsent(session, ({ comments }) => comments));
  const [listed, setListed] = useState(false);
  const { busy, error, run } = useTask();

  const handOver = () => {
    changeComments(session, (all) => all.filter((comment) => !comments.includes(comment)));
    closeDrawers();
    focusComposer();
  };
  const send = () =>
    run(async () => {
      await prompt({ text: promptOf(comments, cwd) });
      handOver();
      transcript.current?.toLatest();
    });
  const addToDraft = () => {
    extendDraft(session, { text: promptOf(comments, cwd) });
    handOver();
  };
  useActions([
    { title: "Send the review comments", keys: SEND_KEYS, enabled: comments.length > 0 && !busy, run: send },
  ]);

  if (comments.length === 0) return null;
  return (
    <section className="review" aria-label="Review comments">
      {error !== undefined && <Failure title="The comments were not sent" error={error} />}
      {listed && (
        <ul>
          {comments.map(({ place, path, line, text }) => (
            <li key={place}>
              <p>
                <code title={revealHidden(path)}>{`${revealHidden(baseName(path))}:${numberOf(line)}`}</code> {text}
              </p>
              <IconButton small icon={X} label="Remove the comment" onClick={() => remove(session, place)} />
            </li>
          ))}
        </ul>
      )}
      <div className="pane-foot">
        <Button small variant="ghost" aria-expanded={listed} onClick={() => setListed(!listed)}>
          <ChevronRight className="chevron" />
          {count(comments.length, "comment")}
        </Button>
        <span className="spacer" />
        <Button small disabled={busy} onClick={addToDraft}>
          Add to draft
        </Button>
        <Button small variant="primary" keys={SEND_KEYS} disabled={busy} onClick={send}>
          {activity === "idle" ? "Send" : "Queue"}
        </Button>
      </div>
    </section>
  );
}
