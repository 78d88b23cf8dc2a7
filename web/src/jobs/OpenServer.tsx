import type { SessionInfo } from "@horon/sdk";
import type { ReactNode } from "react";

export function OpenServer(_: { session: SessionInfo }): ReactNode {
  return null;
}
