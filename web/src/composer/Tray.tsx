// The plan and the messages that wait. While a question needs the room, more than two lines of them fold into one.

import { ChevronRight, ListChecks, ListEnd } from "lucide-react";
import { lazy, type ReactNode, use, useState } from "react";
import { useLive } from "../conversation/live.ts";
import { progressOf, Steps } from "../conversation/Steps.tsx";
import { useConnection } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { Boundary } from "../ui/states.tsx";
import { useQueueEdit } from "./queueEdits.ts";
import { UnsentListContext } from "./unsent.ts";

const Queue = lazy(() => import("./Queue.tsx"));

/** `question` is the id of the one that is shown. */
export function Tray({ session, question }: { session: string; question: string | undefined }): ReactNode {
  const UnsentList = use(UnsentListContext);
  const steps = useLive(({ status }) => status.plan);
  const queued = useLive(({ status }) => status.queue.length);
  const editing = useQueueEdit(useConnection().keyOf(session)) !== undefined;
  const [planOpen, setPlanOpen] = useState(false);
  const [unfoldedAt, setUnfoldedAt] = useState<string>();
  const next = steps.find(({ status }) => status === "active") ?? steps.find(({ status }) => status === "pending");
  const planLines = next ? 1 + (planOpen ? steps.length : 0) : 0;
  const folded = question !== undefined && question !== unfoldedAt && !editing && planLines + queued > 2;
  const togglePlan = () => {
    setPlanOpen(!planOpen);
    setUnfoldedAt(question);
  };
  return (
    <div className="tray">
      {folded && (
        <div className="plan">
          <button type="button" aria-expanded={false} onClick={() => setUnfoldedAt(question)}>
            {next ? <ListChecks /> : <ListEnd />}
            <span className="truncate spacer">
              {[next && `Plan: ${progressOf(steps)}`, queued > 0 && count(queued, "queued message")]
                .filter(Boolean)
                .join(" · ")}
            </span>
            <ChevronRight />
          </button>
        </div>
      )}
      {!folded && next && (
        <section className="plan" aria-label="Plan">
          <button type="button" aria-expanded={planOpen} onClick={togglePlan}>
            <ListChecks />
            <span className="truncate spacer">{planOpen ? "Plan" : next.text}</span>
            <span className="queue-note">{progressOf(steps)}</span>
            <ChevronRight />
          </button>
          {planOpen && <Steps steps={steps} />}
        </section>
      )}
      <Boundary>{!folded && <Queue key={session} session={session} />}</Boundary>
      {UnsentList && <UnsentList session={session} />}
    </div>
  );
}
