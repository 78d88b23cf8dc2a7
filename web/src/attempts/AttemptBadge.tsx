// The header's way from one attempt to the comparison of all.

import type { SessionInfo } from "@horon/sdk";
import { Columns3 } from "lucide-react";
import type { ReactNode } from "react";
import { useActions } from "../state/actions.ts";
import { showOverlay, useView } from "../state/view.ts";
import { Button } from "../ui/Button.tsx";
import { attemptOf, keptIn } from "./tags.ts";

const title = "Compare the attempts";

export function AttemptBadge({ session }: { session: SessionInfo }): ReactNode {
  const place = attemptOf(session);
  const kept = keptIn(session);
  const phone = useView((view) => view.phone);
  const run = () => showOverlay({ type: "attempts", session: session.id });
  useActions([{ title, icon: Columns3, command: "compare", enabled: Boolean(place || kept), run }]);
  const short = place ? `${place.number}/${place.total}` : kept;
  const long = place ? `Attempt ${place.number} of ${place.total}` : `From attempt ${kept}`;
  return (
    short && (
      <Button small variant={phone ? "ghost" : undefined} icon={Columns3} title={title} onClick={run}>
        {phone ? short : long}
      </Button>
    )
  );
}
