// The card for what the model asks, which is questions or a plan, and for an MCP server's form or page.

import type { ReactNode } from "react";
import type { CardProps } from "./Heading.tsx";
import { PlanForm } from "./PlanForm.tsx";
import { QuestionsForm } from "./QuestionsForm.tsx";
import { ServerForm } from "./ServerForm.tsx";
import { ServerLink } from "./ServerLink.tsx";
import "./questions.css";
import "./form.css";

export default function QuestionCard(card: CardProps): ReactNode {
  const { subject } = card.approval;
  if (subject.type === "plan") return <PlanForm card={card} subject={subject} />;
  if (subject.type === "form") return <ServerForm card={card} subject={subject} />;
  if (subject.type === "link") return <ServerLink card={card} subject={subject} />;
  return subject.type === "questions" && <QuestionsForm card={card} questions={subject.questions} />;
}
