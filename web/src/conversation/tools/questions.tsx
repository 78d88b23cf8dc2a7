// The cards for what the model has asked the person, and what they answered.

import { ClipboardList, MessageCircleQuestion } from "lucide-react";
import type { ReactNode } from "react";
import { MODES } from "../../composer/modes.ts";
import { Markdown } from "../../markdown/Markdown.tsx";
import { CopyButton } from "../../ui/Button.tsx";
import type { Call } from "../rows.ts";
import { type Card, Output } from "./card.tsx";
import { argument, questionsIn, replyIn } from "./describe.ts";
import "./questions.css";

const WAITING = <span className="needs-you">needs your answer</span>;

export function questions(call: Call): Card {
  const answered = call.view?.type === "answers" ? call.view.answers : undefined;
  const all = answered ?? questionsIn(call).map((question) => ({ question, answer: undefined }));
  const reply = call.state === "ok" && !answered && replyIn(call);
  if (call.state === "asking") return { icon: MessageCircleQuestion, verb: "Asks", result: WAITING };
  return {
    icon: MessageCircleQuestion,
    open: call.state === "ok",
    body: (
      <>
        {all.map(({ question, answer }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two questions can have the same text, and none moves
          <div key={index} className="answered">
            <p dir="auto">{question}</p>
            {answer && (answer.length > 0 ? <Said words={answer.join("\n")} /> : <p className="faint">Skipped</p>)}
          </div>
        ))}
        {reply && <Reply words={reply} />}
        {call.state === "error" && <Output text={call.output} />}
      </>
    ),
  };
}

export function proposedPlan(call: Call): Card {
  const approved = call.view?.type === "approved_plan" ? call.view : undefined;
  const plan = approved?.plan ?? argument(call, "plan");
  const reply = call.state === "ok" && !approved && replyIn(call);
  if (call.state === "asking") return { icon: ClipboardList, result: WAITING };
  const mode = MODES.find(({ value }) => value === approved?.mode)?.label;
  return {
    icon: ClipboardList,
    open: call.state === "ok",
    body: (
      <>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
        <div className="past-plan" data-approved={approved !== undefined} tabIndex={0}>
          <Markdown text={plan} />
        </div>
        {reply && <Reply words={reply} />}
        {call.state === "error" && <Output text={call.output} />}
        {approved && (
          <div className="card-bar">
            <span className="spacer">{mode && `Went on in the mode ${mode}`}</span>
            <CopyButton text={plan} label="Copy the plan" />
          </div>
        )}
      </>
    ),
  };
}

function Reply({ words }: { words: string }): ReactNode {
  return (
    <div className="answered">
      <p className="faint">You replied</p>
      <Said words={words} />
    </div>
  );
}

function Said({ words }: { words: string }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <p className="said" dir="auto" tabIndex={0}>
      {words}
    </p>
  );
}
