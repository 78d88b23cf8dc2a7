import type { SessionInfo } from "@horon/sdk";
import type { ReactNode } from "react";

export default function Files(_: { session: SessionInfo }): ReactNode {
  return null;
}
