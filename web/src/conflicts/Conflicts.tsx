import type { SessionInfo } from "@horon/sdk";
import type { ReactNode } from "react";

export function Conflicts(_: { session: SessionInfo }): ReactNode {
  return null;
}
