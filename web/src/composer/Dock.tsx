// The foot of the conversation: the composer, and above it whatever waits on the person.

import { lazy, type ReactNode, useState } from "react";
import { focusQuestion, needsMoreThanYes, useUnsentAnswer } from "../approvals/answers.ts";
import { mayAllow } from "../approvals/rights.ts";
import { SideQuestion } from "../aside/SideQuestion.tsx";
import { useLive } from "../conversation/live.ts";
import { Remedy } from "../conversation/Remedy.tsx";
import { turnsOf } from "../conversation/turns.ts";
import { showFolders, useFolders } from "../folders/added.ts";
import { useCall, useConnection } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { useSession } from "../state/sessions.ts";
import { Button } from "../ui/Button.tsx";
import { codeOf } from "../ui/notices.ts";
import { Boundary, Failure } from "../ui/states.tsx";
import { Toasts } from "../ui/Toasts.tsx";
import { Composer } from "./Composer.tsx";
import { noteSending, sendDraft, useSending } from "./send.ts";
import { Tray } from "./Tray.tsx";
import "./composer.css";
import "./tray.css";

const ApprovalCard = lazy(() => import("../approvals/ApprovalCard.tsx"));
const QuestionCard = lazy(() => import("../approvals/QuestionCard.tsx"));
const TrustPrompt = lazy(() => import("../approvals/TrustPrompt.tsx"));
const WorkerBar = lazy(() => import("./WorkerBar.tsx"));

export function Dock({ session, cwd }: { session: string | null; cwd: string | null }): ReactNode {
  const connection = useConnection();
  const approvals = useLive(({ status }) => status.approvals);
  // The oldest stays in front, so that one which arrives later never takes an answer that was meant for it.
  const [approval] = approvals;
  const parent = useSession(session)?.parent;
  const [seen, setSeen] = useState<string>();
  const armed = session !== null && approval !== undefined && approval.id === seen;
  const { administer } = useRights();
  const trust = useCall("trust.get", cwd !== null && administer ? { cwd } : null).data;
  const allow =
    armed && mayAllow(approval, administer) ? () => turnsOf(connection, session).answer(approval, "allow") : undefined;
  const needsForm = approval !== undefined && needsMoreThanYes(approval);
  const Card = needsForm ? QuestionCard : ApprovalCard;
  useUnsentAnswer(session);
  return (
    <div className="dock column">
      <Toasts layer="dock" />
      <SendFailure session={session} />
      <Boundary>
        {cwd !== null && trust && !trust.trusted && trust.files.length > 0 && <TrustPrompt cwd={cwd} trust={trust} />}
      </Boundary>
      <Boundary>{session !== null && <SideQuestion session={session} />}</Boundary>
      {session !== null && <Tray session={session} question={approval?.id} />}
      <Boundary>
        {session !== null && approval && (
          <Card key={approval.id} {...{ session, approval, armed }} others={approvals.slice(1)} onSeen={setSeen} />
        )}
      </Boundary>
      {session !== null && parent ? (
        <Boundary>
          <WorkerBar session={session} parent={parent} />
        </Boundary>
      ) : (
        <Composer session={session} cwd={cwd} onAllow={needsForm ? focusQuestion : allow} />
      )}
    </div>
  );
}

function SendFailure({ session }: { session: string | null }): ReactNode {
  const connection = useConnection();
  const draftKey = connection.keyOf(session);
  const { error } = useSending(draftKey);
  const folders = useFolders();
  if (error === undefined) return null;
  return (
    <Failure title="Your message was not sent" error={error} onRetry={() => sendDraft(connection, "queue")}>
      <Remedy code={codeOf(error)} />
      {session === null && folders.length > 0 && <Button onClick={showFolders}>Added folders…</Button>}
      <Button onClick={() => noteSending(draftKey, {})}>Dismiss</Button>
    </Failure>
  );
}
