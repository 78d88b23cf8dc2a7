// The card for what the model itself asks: questions, or a plan.

import type { ReactNode } from "react";
import type { CardProps } from "./Heading.tsx";
import { PlanForm } from "./PlanForm.tsx";
import { QuestionsForm } from "./QuestionsForm.tsx";
import "./questions.css";

export default function QuestionCard(card: CardProps): ReactNode {
  const { subject } = card.approval;
  if (subject.type === "plan") return <PlanForm card={card} subject={subject} />;
  return subject.type === "questions" && <QuestionsForm card={card} questions={subject.questions} />;
}
