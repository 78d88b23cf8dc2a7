// The form that an MCP server asks the person to fill in. A refused answer leaves it as it was, with the reason.

import type { FormField } from "@horon/sdk";
import { Blocks } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { focusComposer } from "../composer/drafts.ts";
import { useTurns } from "../conversation/turns.ts";
import { revealHidden } from "../text/hidden.ts";
import { messageOf } from "../ui/notices.ts";
import { Failure } from "../ui/states.tsx";
import { type SubjectOf, useAnswering } from "./answers.ts";
import { Frame, GrowingField, isEnter, useFieldInView } from "./Frame.tsx";
import {
  answerFor,
  choicesOf,
  defaultEntry,
  describeField,
  type Entry,
  isMissing,
  mayBeSecret,
  titleOf,
} from "./fields.ts";
import type { CardProps } from "./Heading.tsx";
import { Scrolling } from "./Scrolling.tsx";

export function ServerForm({ card, subject }: { card: CardProps; subject: SubjectOf<"form"> }): ReactNode {
  const { server, message, fields } = subject;
  const { answer } = useTurns(card.session);
  const answering = useAnswering(card.session, card.approval.id);
  const { chosen = {}, typed = {} } = answering.draft;
  // These are never saved with the draft, and so never move to the composer.
  const [secrets, setSecrets] = useState<Record<number, Entry>>({});
  const [list, setList] = useState<HTMLElement | null>(null);
  const [tried, setTried] = useState(false);
  const [refusal, setRefusal] = useState<unknown>();
  useFieldInView(list);
  const filled = fields.map((field, index) => ({
    field,
    entry: secrets[index] ?? chosen[index] ?? typed[index] ?? defaultEntry(field),
  }));

  const goTo = (index: number) => {
    const field = list?.querySelectorAll("fieldset")[index];
    (field?.querySelector<HTMLElement>(":checked") ?? field?.querySelector("input, textarea"))?.focus();
    field?.scrollIntoView({ block: "nearest" });
  };
  const showRefusal = (error: unknown) => {
    setRefusal(error);
    goTo(fields.findIndex((field) => messageOf(error).startsWith(`${titleOf(field)}:`)));
  };
  const submit = () => {
    const missing = filled.findIndex(({ field, entry }) => isMissing(field, entry));
    setTried(true);
    setRefusal(undefined);
    if (missing >= 0) return goTo(missing);
    const values = Object.fromEntries(filled.map(({ field, entry }) => [field.name, answerFor(field, entry)]));
    void answering.send(["typed"], async () => {
      const counted = await answer(card.approval, "allow", { values }, showRefusal);
      if (counted) focusComposer();
      return counted;
    });
  };
  // What the person has kept from the server does not move on to the model's message either.
  const decline = () => {
    focusComposer();
    return answering.send(["typed"], () => answer(card.approval, "deny"));
  };
  const enter = (field: FormField, index: number, entry: Entry) => {
    if (typeof entry !== "string") answering.change({ chosen: { ...chosen, [index]: entry } });
    else if (mayBeSecret(field)) setSecrets({ ...secrets, [index]: entry });
    else answering.change({ typed: { ...typed, [index]: entry } });
  };

  return (
    <Frame
      {...{ card, answering }}
      label="Form"
      icon={Blocks}
      begun={Object.keys({ ...chosen, ...typed, ...secrets }).length > 0}
      accept={{
        label: <span className="truncate">Send to {revealHidden(server)}</span>,
        title: "Send the form",
        disabled: false,
        run: submit,
      }}
      decline={{ label: "Decline", title: "Decline the form", run: decline }}
    >
      <Scrolling ref={setList} className="questions form" data-entry={fields.length === 0 || undefined}>
        <p dir="auto">{revealHidden(message)}</p>
        {filled.map(({ field, entry }, index) => (
          <Field
            key={field.name}
            {...{ field, entry }}
            isEntry={index === 0}
            missing={tried && isMissing(field, entry)}
            onChange={(entry) => enter(field, index, entry)}
            onEnter={() => (index + 1 < fields.length ? goTo(index + 1) : card.armed && submit())}
          />
        ))}
      </Scrolling>
      {refusal !== undefined && <Failure error={refusal} />}
    </Frame>
  );
}

interface FieldProps {
  field: FormField;
  entry: Entry;
  /** Whether the keyboard comes into the card here. */
  isEntry: boolean;
  /** Whether its emptiness has held up the answer. */
  missing: boolean;
  onChange: (entry: Entry) => void;
  onEnter: () => void;
}

function Field({ field, entry, isEntry, missing, onChange, onEnter }: FieldProps): ReactNode {
  const id = useId();
  const choices = choicesOf(field) ?? [];
  const multiple = field.kind === "choices";
  const toggle = (value: string) => {
    const values = choices.map((choice) => choice.value);
    onChange(values.filter((each) => (each === value ? !entry.includes(each) : multiple && entry.includes(each))));
  };
  const press = (event: KeyboardEvent) => {
    if (!isEnter(event)) return;
    event.preventDefault();
    if (!event.repeat) onEnter();
  };
  return (
    <fieldset aria-labelledby={id} aria-describedby={`${id}-about`} onKeyDown={press}>
      <div id={`${id}-about`}>
        <strong id={id} dir="auto">
          {revealHidden(titleOf(field))}
        </strong>{" "}
        {missing ? (
          <small className="bad" role="alert">
            This needs an answer.
          </small>
        ) : (
          <small>{describeField(field)}</small>
        )}
        {field.description && <p dir="auto">{revealHidden(field.description)}</p>}
      </div>
      {typeof entry === "string" ? (
        <GrowingField
          name={field.name}
          aria-labelledby={id}
          aria-required={field.required}
          aria-invalid={missing}
          autoCapitalize={field.format ? "off" : undefined}
          spellCheck={false}
          data-entry={isEntry || undefined}
          value={entry}
          onChange={({ target }) => onChange(target.value)}
        />
      ) : (
        <div className="form-choices">
          {choices.map(({ value, label }, index) => (
            <label key={value} className="choice">
              <input
                type={multiple ? "checkbox" : "radio"}
                name={id}
                value={value}
                checked={entry.includes(value)}
                data-entry={(isEntry && index === 0) || undefined}
                readOnly
                onClick={() => toggle(value)}
              />
              <span dir="auto">{revealHidden(label)}</span>
            </label>
          ))}
        </div>
      )}
    </fieldset>
  );
}
