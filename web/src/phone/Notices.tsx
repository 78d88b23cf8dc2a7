// What stands above the list of sessions: a computer that cannot be reached, and the offer of notifications.

import type { ReactNode } from "react";
import { OnComputer } from "../computers/OnComputer.tsx";
import { reasonOf } from "../relay/index.ts";
import { useComputers, useSeveralComputers } from "../state/computers.ts";
import { type Explanation, useComputer, useConnectionState } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { useSessions } from "../state/sessions.ts";
import { Button } from "../ui/Button.tsx";
import { reportFailure } from "../ui/notices.ts";
import { withCode } from "../ui/states.tsx";
import { usePaired } from "./paired.ts";
import { pushObstacle, setNotifications } from "./push.ts";

export function Notices(): ReactNode {
  const computers = useComputers();
  return (
    <div className="notices">
      {computers.map((computer, index) => (
        <OnComputer key={computer.id} computer={computer}>
          <ComputerNotice first={index === 0} />
        </OnComputer>
      ))}
      <OfferNotifications />
    </div>
  );
}

function ComputerNotice({ first }: { first: boolean }): ReactNode {
  const { name, connection } = useComputer();
  const several = useSeveralComputers();
  const { error } = useConnectionState();
  const { administer, projects } = useRights();
  const empty = useSessions(({ loaded, byId }) => loaded && Object.keys(byId).length === 0);
  // The relay is the same for all computers, so once is enough.
  if (reasonOf(error) === "relay_away" && !first) return null;
  // Of several computers some usually sleep, and their headings say so.
  if (reasonOf(error) === "asleep" && several) return null;
  const unshared = `${name} shares no project yet. In a project's folder there, run \`horon remote share\`.`;
  const idle = empty && !administer && projects.length === 0 ? { text: unshared } : undefined;
  const notice: Explanation | undefined = error ? (connection.explain?.(error) ?? { text: error.message }) : idle;
  if (!notice) return null;
  const { text, action } = notice;
  return (
    <div className="notice" role="status">
      <p>{withCode(text)}</p>
      {action && <Button onClick={action.run}>{action.label}</Button>}
    </div>
  );
}

function OfferNotifications(): ReactNode {
  const undecided = usePaired(({ notifications }) => notifications === null);
  if (!undecided || pushObstacle()) return null;
  return (
    <div className="notice">
      <p>Be told when a session needs you or has finished.</p>
      <Button onClick={() => setNotifications(true).catch(reportFailure)}>Turn on notifications</Button>
      <Button variant="ghost" onClick={() => usePaired.setState({ notifications: false })}>
        Not now
      </Button>
    </div>
  );
}
