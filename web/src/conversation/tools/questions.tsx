// The cards for what the model has asked the person, and what they answered.

import { ClipboardList, MessageCircleQuestion } from "lucide-react";
import type { ReactNode } from "react";
import { MODES } from "../../composer/modes.ts";
import { Markdown } from "../../markdown/Markdown.tsx";
import { count } from "../../text/format.ts";
import { CopyButton } from "../../ui/Button.tsx";
import type { Call } from "../rows.ts";
import { type Card, Output } from "./card.tsx";
import { argument, questionsIn, replyIn, tense } from "./describe.ts";
import "./questions.css";

const WAITING = <span className="needs-you">needs your answer</span>;

export function questions(call: Call): Card {
  const answered = call.view?.type === "answers" ? call.view.answers : undefined;
  const all = answered ?? questionsIn(call).map((question) => ({ question, answer: undefined }));
  const passed = call.state === "ok" && !answered;
  const reply = passed && replyIn(call);
  const card = {
    icon: MessageCircleQuestion,
    verb: call.state === "asking" ? "Asks" : tense(call, ["Ask", "Asking", "Asked"]),
    subject: all.length > 1 ? count(all.length, "question") : "a question",
  };
  if (call.state === "asking") return { ...card, result: WAITING };
  return {
    ...card,
    result: passed && !reply && "skipped",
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
  const declined = call.state === "ok" && !approved;
  const reply = declined && replyIn(call);
  const title = /^#+ +(.{1,300})/.exec(plan.trimStart())?.[1]?.replace(/[*`]/g, "");
  const card = { icon: ClipboardList, verb: title ? "Plan:" : "A plan", subject: title };
  if (call.state === "asking") return { ...card, result: WAITING };
  const mode = MODES.find(({ value }) => value === approved?.mode)?.label;
  const approval = approved && (approved.edited ? "approved as edited" : "approved");
  return {
    ...card,
    result: approval ?? (declined && (reply ? "sent back" : "declined")),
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
