// Where the person writes. It stays mounted from one session to the next, and so keeps the focus.

import { X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useLayoutEffect, useRef, useState } from "react";
import { useLive } from "../conversation/live.ts";
import { transcript } from "../conversation/transcript.ts";
import { useNative } from "../native/context.ts";
import { useConnection } from "../state/connection.ts";
import { relativeTo } from "../text/paths.ts";
import { IconButton } from "../ui/Button.tsx";
import { touch } from "../ui/touch.ts";
import { attachDropped, attachPasted } from "./attach.ts";
import { Controls } from "./Controls.tsx";
import { changeDraft, draftOf, focusComposer, useDraft } from "./drafts.ts";
import { blankIn, completionAt, type Intent, insertWords, intentOf, isEmpty, mention } from "./editing.ts";
import { type Suggestion, useOffer } from "./offers.ts";
import { Suggestions } from "./Suggestions.tsx";
import { sendDraft } from "./send.ts";

interface ComposerProps {
  session: string | null;
  cwd: string | null;
  /** Given while a question waits: Enter in the empty composer calls it. */
  onAllow?: () => void;
}

/** The field stops growing long before this much text. */
const MEASURED_CHARACTERS = 3000;

export function Composer({ session, cwd, onAllow }: ComposerProps): ReactNode {
  const connection = useConnection();
  const native = useNative();
  const listId = useId();
  const field = useRef<HTMLTextAreaElement>(null);
  const draftKey = connection.keyOf(session);
  const draft = useDraft(draftKey);
  const running = useLive(({ status }) => status.phase !== null);
  const [caret, setCaret] = useState(0);
  const [active, setActive] = useState(0);
  const [offering, setOffering] = useState(false);
  const completion = offering ? completionAt(draft.text, caret) : null;
  const { suggestions, note, hint } = useOffer(draft.text, completion, cwd);
  const chosen = suggestions[Math.min(active, suggestions.length - 1)];

  const wantedSelection = useRef<[start: number, end: number]>(undefined);
  useLayoutEffect(() => {
    if (wantedSelection.current) field.current?.setSelectionRange(...wantedSelection.current);
    wantedSelection.current = undefined;
  });
  const write = ({ text, caret }: { text: string; caret: number }, selection?: [start: number, end: number]) => {
    wantedSelection.current = selection ?? [caret, caret];
    setOffering(false);
    changeDraft(draftKey, { text });
  };

  // biome-ignore lint/correctness/useExhaustiveDependencies: it takes the focus for each session that is opened
  useEffect(() => {
    if (!document.querySelector(".dialog")) focusComposer();
  }, [session]);

  useEffect(() =>
    native.onFilesDropped((dropped) => {
      const paths = attachDropped(draftKey, dropped).map((path) => mention(relativeTo(cwd ?? "\0", path)));
      const { text } = draftOf(draftKey);
      const at = field.current?.selectionEnd ?? text.length;
      if (paths.length > 0) write(insertWords(text, { start: at, end: at }, paths.join(" ")));
      field.current?.focus();
    }),
  );

  const choose = ({ value, template }: Suggestion) => {
    if (typeof value === "function") {
      write({ text: "", caret: 0 });
      value();
    } else if (completion) {
      const written = insertWords(draft.text, completion, value);
      write(written, template ? blankIn(written.text, completion.start, written.caret) : undefined);
    }
  };
  const step = (by: number) => setActive((active + by + suggestions.length) % suggestions.length);
  const acts: Record<Intent, () => void> = {
    send: () => sendDraft(connection, "queue"),
    steer: () => sendDraft(connection, "steer"),
    allow: () => onAllow?.(),
    nothing: () => {},
    recall: () => {
      const text = connection.live.store.getState().pages.tail.rows.findLast((row) => row.type === "user")?.text ?? "";
      write({ text, caret: text.length });
    },
    "page-up": () => transcript.current?.turnPage(-1),
    "page-down": () => transcript.current?.turnPage(1),
    accept: () => chosen && choose(chosen),
    complete: () => chosen && choose({ ...chosen, value: chosen.words ?? chosen.value }),
    next: () => step(1),
    previous: () => step(-1),
    dismiss: () => setOffering(false),
  };
  const press = (event: KeyboardEvent) => {
    const situation = { empty: isEmpty(draft), suggesting: chosen !== undefined, asking: onAllow !== undefined, touch };
    const intent = note && event.key === "Escape" ? "dismiss" : intentOf(event.nativeEvent, situation);
    if (intent === null) return;
    event.preventDefault();
    acts[intent]();
  };

  return (
    <div className="composer">
      <Suggestions
        id={listId}
        {...{ suggestions, note }}
        active={chosen ? suggestions.indexOf(chosen) : 0}
        onChoose={choose}
      />
      <Attachments draftKey={draftKey} images={draft.images} />
      <div className="composer-text" data-text={draft.text.slice(0, MEASURED_CHARACTERS)}>
        {hint && (
          <div className="composer-hint truncate">
            <span>{draft.text}</span>
            <span id={`${listId}-hint`}>{hint}</span>
          </div>
        )}
        <textarea
          ref={field}
          rows={1}
          data-home-focus
          aria-label="Message"
          aria-autocomplete="list"
          aria-describedby={hint && `${listId}-hint`}
          aria-controls={chosen && listId}
          aria-activedescendant={chosen && `${listId}-${suggestions.indexOf(chosen)}`}
          placeholder={running ? "Queue a message, or steer this turn" : "Message, @ for files, / for commands"}
          value={draft.text}
          onChange={({ target }) => {
            changeDraft(draftKey, { text: target.value });
            setCaret(target.selectionStart);
            setActive(0);
            setOffering(true);
          }}
          onSelect={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
          onBlur={({ relatedTarget }) => relatedTarget?.id !== listId && setOffering(false)}
          onKeyDown={press}
          onPaste={({ clipboardData }) => attachPasted(native, draftKey, clipboardData)}
        />
      </div>
      <Controls session={session} empty={isEmpty(draft)} running={running} />
    </div>
  );
}

function Attachments({ draftKey, images }: { draftKey: string; images: string[] }): ReactNode {
  if (images.length === 0) return null;
  const remove = (image: string) => changeDraft(draftKey, { images: images.filter((other) => other !== image) });
  return (
    <ul className="attachments">
      {images.map((image, index) => (
        <li key={image}>
          {/* Browsers tell the kind of a picture from its content. */}
          <img src={`data:image/png;base64,${image}`} alt={`Attachment ${index + 1}`} />
          <IconButton
            small
            variant="plain"
            icon={X}
            label={`Remove attachment ${index + 1}`}
            onClick={() => remove(image)}
          />
        </li>
      ))}
    </ul>
  );
}
