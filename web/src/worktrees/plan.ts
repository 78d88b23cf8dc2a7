// What the new-session screen has planned for a folder, beyond a plain session.

import type { Settings } from "@horon/sdk";
import { create } from "zustand";
import { newSession, useView } from "../state/view.ts";

export interface Plan {
  /** What sets each attempt apart from the composer's choices. */
  attempts?: Settings[];
  /** Whether a worktree starts from the folder's uncommitted changes. */
  withChanges?: boolean;
}

const NONE: Plan = {};
const usePlans = create<Record<string, Plan>>(() => ({}));

/** Names the folder that a new session would work in. */
export function planKey({ computer, folder } = useView.getState()): string {
  return `${computer}\n${folder}`;
}

export function usePlan(): Plan {
  const key = useView(planKey);
  return usePlans((plans) => plans[key] ?? NONE);
}

export function planOf(key: string): Plan {
  return usePlans.getState()[key] ?? NONE;
}

export function changePlan(change: Plan, key = planKey()): void {
  usePlans.setState({ [key]: { ...planOf(key), ...change } });
}

/** Opens the new-session screen with attempts to choose models for. */
export function planAttempts(): void {
  if (useView.getState().session !== null) newSession();
  changePlan({ attempts: planOf(planKey()).attempts ?? [{}, {}] });
}
