import type { ReactNode } from "react";

export default function Worktrees(_: { project: string }): ReactNode {
  return null;
}
