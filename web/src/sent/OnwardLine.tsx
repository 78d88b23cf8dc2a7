// Says what became of a request to a router.

import type { EgressEntry } from "@horon/sdk";
import { CornerDownRight } from "lucide-react";
import type { ReactNode } from "react";
import { describeOnward } from "./onward.ts";

export function OnwardLine({ entry }: { entry: EgressEntry }): ReactNode {
  const words = describeOnward(entry);
  if (!words) return null;
  return (
    <span className="sent-onward">
      <CornerDownRight />
      {words}
    </span>
  );
}
