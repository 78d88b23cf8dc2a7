// The sessions of all computers that need you, outside the list that scrolls, so that none is out of sight.

import type { ReactNode } from "react";
import { useSeveralComputers } from "../state/computers.ts";
import { useListedSessions } from "../state/everywhere.ts";
import { needsYou, titleOf } from "../state/sessions.ts";
import { openSession, useView } from "../state/view.ts";
import { baseName } from "../text/paths.ts";
import { Item } from "./Item.tsx";
import { useInSight } from "./inSight.ts";

/** With `besideList` it leaves out the open session, and those whose own row is in sight. */
export function Waiting({ besideList }: { besideList?: boolean }): ReactNode {
  const several = useSeveralComputers();
  const inSight = useInSight();
  const open = useView(({ session }) => session);
  const waiting = useListedSessions().filter(({ computer, session }) => {
    const seen = besideList && (session.id === open || inSight[computer.connection.keyOf(session.id)]);
    return needsYou(session) && !seen;
  });
  if (waiting.length === 0) return null;
  return (
    <section className="waiting" aria-label="Sessions that need you">
      <h2>Needs you</h2>
      <ul>
        {waiting.map(({ computer, session }) => (
          <li key={computer.connection.keyOf(session.id)}>
            <Item
              className="waiting-session"
              title={titleOf(session)}
              onClick={() => openSession(session.id, null, computer.id)}
            >
              <span className="mark" role="img" aria-label="Needs you" />
              <span className="truncate spacer">{titleOf(session)}</span>
              <small className="truncate">{several ? computer.name : baseName(session.project)}</small>
            </Item>
          </li>
        ))}
      </ul>
    </section>
  );
}
