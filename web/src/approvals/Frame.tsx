// What questions, a plan and a form share: a heading, a body that scrolls, the ways to answer, and their keys.
// No key turns a question down once an answer has been begun.

import { Check, ChevronDown, ChevronUp, type LucideIcon, TextCursor, X } from "lucide-react";
import { type ComponentProps, type KeyboardEvent, type ReactNode, useEffect, useState } from "react";
import { changeDraft, draftOf, focusComposer, useDraft } from "../composer/drafts.ts";
import { remainder } from "../composer/editing.ts";
import { isMessage } from "../composer/slash.ts";
import { useTurns } from "../conversation/turns.ts";
import { useActions } from "../state/actions.ts";
import { useConnection } from "../state/connection.ts";
import { isCovered, useView } from "../state/view.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { isComposing, matchesKeys } from "../ui/keys.ts";
import { Spinner } from "../ui/states.tsx";
import { touch } from "../ui/touch.ts";
import { type Answering, focusQuestion } from "./answers.ts";
import { type CardProps, Heading } from "./Heading.tsx";

interface AnswerButton {
  label: ReactNode;
  /** Its name in the palette. */
  title: string;
  run: () => unknown;
}

interface FrameProps {
  card: CardProps;
  answering: Answering;
  label: string;
  icon: LucideIcon;
  /** `onKeys` stands in for `run` where the keys should not send yet. */
  accept: AnswerButton & { disabled: boolean; onKeys?: () => void };
  /** With `main`, it is what the keys do. */
  decline: AnswerButton & { main?: boolean };
  begun: boolean;
  /** Buttons for the heading. */
  tools?: ReactNode;
  /** What stands beside the button that accepts. */
  option?: ReactNode;
  children: ReactNode;
}

const SEND_KEYS = "alt+enter";
/** A field stops growing long before this much text. */
const MEASURED_CHARACTERS = 2000;

export function Frame(props: FrameProps): ReactNode {
  const { card, answering, label, icon, accept, decline, begun, tools, option, children } = props;
  const { answer } = useTurns(card.session);
  const draftKey = useConnection().keyOf(card.session);
  const message = useDraft(draftKey).text;
  const covered = useView(isCovered);
  const [folded, setFolded] = useState(false);
  const modelAsks = card.approval.subject.type !== "form";
  const ready = card.armed && !answering.sending;
  const onceReady = (run: () => unknown, enabled = true) => ({
    "aria-disabled": !(ready && enabled),
    onClick: () => ready && enabled && run(),
  });
  const sendMessage = () =>
    answering.send([], async () => {
      const counted = await answer(card.approval, "deny", { message });
      if (counted) changeDraft(draftKey, remainder(draftOf(draftKey), { text: message, images: [] }));
      return counted;
    });

  const usable = ready && !covered && !folded;
  const acceptKeys = decline.main || accept.onKeys ? undefined : SEND_KEYS;
  const declineKeys = decline.main ? SEND_KEYS : begun ? undefined : "escape";
  useActions([
    { title: accept.title, icon: Check, keys: acceptKeys, enabled: usable && !accept.disabled, run: accept.run },
    { title: decline.title, icon: X, keys: declineKeys, enabled: usable, run: decline.run },
    {
      title: "Go to the question",
      icon: TextCursor,
      keys: SEND_KEYS,
      enabled: !covered,
      run: (!folded && accept.onKeys) || focusQuestion,
    },
  ]);
  // The window's shortcuts leave Esc to a field.
  const press = (event: KeyboardEvent) => {
    if (event.defaultPrevented || isComposing(event.nativeEvent) || !matchesKeys(event, "escape")) return;
    event.preventDefault();
    if (begun || folded) focusComposer();
    else if (ready && !event.repeat) decline.run();
  };

  return (
    <section className="question asking" aria-label={label} tabIndex={-1} onKeyDown={press}>
      <Heading {...card} icon={icon}>
        {answering.sending && (
          <span className="sending" role="status" aria-label="Sending the answer">
            <Spinner />
          </span>
        )}
        {!folded && tools}
        <IconButton
          small
          icon={folded ? ChevronUp : ChevronDown}
          label={folded ? "Show the question" : "Fold it away to read the conversation"}
          aria-expanded={!folded}
          data-entry={folded || undefined}
          onClick={() => setFolded(!folded)}
        />
      </Heading>
      {!folded && children}
      {!folded && (
        <footer data-armed={card.armed}>
          <Button
            variant={decline.main ? "plain" : "primary"}
            keys={acceptKeys}
            {...onceReady(accept.run, !accept.disabled)}
          >
            {accept.label}
          </Button>
          {option}
          <span className="spacer" />
          {isMessage(message) && !begun && modelAsks && (
            <Button {...onceReady(sendMessage)}>Reply with my message</Button>
          )}
          <Button variant={decline.main ? "primary" : "plain"} keys={declineKeys} {...onceReady(decline.run)}>
            {decline.label}
          </Button>
        </footer>
      )}
    </section>
  );
}

/** A field of one line that grows with its text. */
export function GrowingField({ value, ...rest }: ComponentProps<"textarea"> & { value: string }): ReactNode {
  return (
    <div className="words" data-text={value.slice(0, MEASURED_CHARACTERS)}>
      <textarea rows={1} value={value} {...rest} />
    </div>
  );
}

/** A field grows as it is typed into, and a keyboard that opens shrinks the list around it. */
export function useFieldInView(list: HTMLElement | null): void {
  useEffect(() => {
    if (!list) return;
    const observer = new ResizeObserver(() =>
      list.querySelector("textarea:focus")?.scrollIntoView({ block: "nearest" }),
    );
    for (const part of [list, ...list.children]) observer.observe(part);
    return () => observer.disconnect();
  }, [list]);
}

/** Whether it is an Enter that confirms. On a touch screen, Enter makes a new line. */
export function isEnter(event: KeyboardEvent): boolean {
  return !touch && !isComposing(event.nativeEvent) && matchesKeys(event, "enter");
}
