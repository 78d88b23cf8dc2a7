import type { SessionInfo } from "@horon/sdk";
import type { ReactNode } from "react";

export default function Attempts(_: { session: SessionInfo }): ReactNode {
  return null;
}
