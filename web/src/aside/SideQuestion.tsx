import type { ReactNode } from "react";

export function SideQuestion(_: { session: string }): ReactNode {
  return null;
}
