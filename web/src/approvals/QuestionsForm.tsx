// The model's questions, each with its choices and a field for the person's own words. Keys send only a whole answer.

import type { UserQuestion } from "@horon/sdk";
import { MessageCircleQuestion } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { focusComposer } from "../composer/drafts.ts";
import { useTurns } from "../conversation/turns.ts";
import { revealHidden } from "../text/hidden.ts";
import { matchesKeys } from "../ui/keys.ts";
import { useAnswering } from "./answers.ts";
import { Frame, GrowingField, isEnter, useFieldInView } from "./Frame.tsx";
import type { CardProps } from "./Heading.tsx";
import { Scrolling } from "./Scrolling.tsx";

export function QuestionsForm({ card, questions }: { card: CardProps; questions: UserQuestion[] }): ReactNode {
  const { answer } = useTurns(card.session);
  const answering = useAnswering(card.session, card.approval.id);
  const { chosen = {}, typed = {} } = answering.draft;
  const [list, setList] = useState<HTMLElement | null>(null);
  useFieldInView(list);
  const answers = questions.map((_, index) => [...(chosen[index] ?? []), typed[index]?.trim() ?? ""].filter(Boolean));
  const given = answers.filter((each) => each.length > 0).length;
  const missing = answers.findIndex((each) => each.length === 0);
  const several = questions.length > 1;

  const send = () => {
    focusComposer();
    return answering.send(["typed"], () => answer(card.approval, "allow", { answers }));
  };
  const skip = () => {
    focusComposer();
    return answering.send([], () => answer(card.approval, "deny"));
  };
  const goTo = (index: number) => {
    const question = list?.children[index];
    (question?.querySelector<HTMLElement>(":checked") ?? question?.querySelector("input, textarea"))?.focus();
    question?.scrollIntoView({ block: "nearest" });
  };
  const goOn = (from: number) => {
    if (from + 1 < questions.length) goTo(from + 1);
    else if (missing >= 0) goTo(missing);
    else if (card.armed) void send();
  };

  const whole = several ? "Send answers" : "Send answer";
  return (
    <Frame
      {...{ card, answering }}
      label="Questions"
      icon={MessageCircleQuestion}
      begun={given > 0}
      accept={{
        label: given > 0 && missing >= 0 ? `Send ${given} of ${questions.length} answers` : whole,
        title: "Send your answers",
        disabled: given === 0,
        run: send,
        onKeys: missing >= 0 ? () => goTo(missing) : undefined,
      }}
      decline={{ label: several ? "Skip all" : "Skip", title: "Skip the questions", run: skip }}
    >
      <Scrolling ref={setList} className="questions" tabIndex={undefined}>
        {questions.map((question, index) => (
          <Question
            // biome-ignore lint/suspicious/noArrayIndexKey: two questions can have the same text, and none moves
            key={index}
            question={question}
            place={several ? `${index + 1} of ${questions.length}` : undefined}
            isEntry={index === Math.max(missing, 0)}
            chosen={chosen[index] ?? []}
            typed={typed[index] ?? ""}
            onChoose={(choices) => answering.change({ chosen: { ...chosen, [index]: choices } })}
            onType={(text) => answering.change({ typed: { ...typed, [index]: text } })}
            onEnter={() => goOn(index)}
          />
        ))}
      </Scrolling>
    </Frame>
  );
}

interface QuestionProps {
  question: UserQuestion;
  place: string | undefined;
  /** Whether the keyboard comes into the card here. */
  isEntry: boolean;
  chosen: string[];
  typed: string;
  onChoose: (choices: string[]) => void;
  onType: (text: string) => void;
  onEnter: () => void;
}

function Question({ question, place, isEntry, chosen, typed, onChoose, onType, onEnter }: QuestionProps): ReactNode {
  const { text, choices, multiple } = question;
  const id = useId();
  // A single choice can be taken back too, as the person's own words may replace it.
  const toggle = (choice: string) =>
    onChoose(choices.filter((each) => (each === choice ? !chosen.includes(each) : multiple && chosen.includes(each))));
  const press = (event: KeyboardEvent<HTMLElement>) => {
    if (isEnter(event)) {
      event.preventDefault();
      if (!event.repeat) onEnter();
    }
    if (!(event.target instanceof HTMLInputElement)) return;
    const inputs = [...event.currentTarget.querySelectorAll("input")];
    const input = inputs.find(
      (it, at) => matchesKeys(event, `${at + 1}`) || (it === event.target && event.key === " "),
    );
    if (!input) return;
    event.preventDefault();
    input.focus();
    if (!event.repeat) toggle(input.value);
  };
  const hint = [place, multiple && choices.length > 1 && "choose any"].filter(Boolean).join(" · ");
  const own = chosen.length > 0 ? "Add a note" : choices.length > 0 ? "Or in your own words" : "Your answer";
  return (
    <fieldset aria-labelledby={id} onKeyDown={press}>
      {hint && <small>{hint}</small>}
      <p id={id} dir="auto">
        {revealHidden(text)}
      </p>
      {choices.map((choice, index) => (
        <label key={choice} className="choice">
          <input
            type={multiple ? "checkbox" : "radio"}
            name={id}
            value={choice}
            checked={chosen.includes(choice)}
            data-entry={(isEntry && index === 0) || undefined}
            readOnly
            onClick={() => toggle(choice)}
          />
          <span dir="auto">{revealHidden(choice)}</span>
          <kbd aria-hidden>{index + 1}</kbd>
        </label>
      ))}
      <GrowingField
        aria-label={`Your own words${place ? `, question ${place}` : ""}`}
        placeholder={own}
        data-entry={(isEntry && choices.length === 0) || undefined}
        value={typed}
        onChange={({ target }) => onType(target.value)}
      />
    </fieldset>
  );
}
