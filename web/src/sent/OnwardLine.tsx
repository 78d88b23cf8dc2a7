// Says what became of a request that never connected, or that went to a router.

import type { EgressEntry } from "@horon/sdk";
import { CornerDownRight, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { revealHidden } from "../text/hidden.ts";
import { describeOnward } from "./onward.ts";

export function OnwardLine({ entry }: { entry: EgressEntry }): ReactNode {
  const words = entry.unsent ? `Not sent: ${revealHidden(entry.unsent)}` : describeOnward(entry);
  if (!words) return null;
  return (
    <span className="sent-onward">
      {entry.unsent ? <Unplug /> : <CornerDownRight />}
      {words}
    </span>
  );
}
