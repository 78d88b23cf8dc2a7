import type { SessionInfo } from "@horon/sdk";
import type { ReactNode } from "react";

export default function Terminals(_: { session: SessionInfo }): ReactNode {
  return null;
}
