// Which changes the pane shows. It is the same for all sessions.

import type { DiffBase } from "@horon/sdk";
import { create } from "zustand";

export type Scope = "session" | DiffBase;

export const useScope = create<Scope>(() => "session");

export function setScope(scope: Scope): void {
  useScope.setState(scope, true);
}
