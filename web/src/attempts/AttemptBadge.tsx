// The header's way from one attempt to the comparison of all.

import type { SessionInfo } from "@horon/sdk";
import { Columns3 } from "lucide-react";
import type { ReactNode } from "react";
import { useActions } from "../state/actions.ts";
import { showOverlay, useView } from "../state/view.ts";
import { Button } from "../ui/Button.tsx";
import { attemptOf } from "./tags.ts";

const title = "Compare the attempts";

export function AttemptBadge({ session }: { session: SessionInfo }): ReactNode {
  const place = attemptOf(session);
  const phone = useView((view) => view.phone);
  const run = () => showOverlay({ type: "attempts", session: session.id });
  useActions([{ title, icon: Columns3, command: "compare", enabled: place !== undefined, run }]);
  return (
    place && (
      <Button small icon={Columns3} title={title} onClick={run}>
        {phone ? `${place.number}/${place.total}` : `Attempt ${place.number} of ${place.total}`}
      </Button>
    )
  );
}
