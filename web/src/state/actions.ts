// The registry of actions. Whatever is registered shows in the palette and answers to its shortcut.

import type { LucideIcon } from "lucide-react";
import { useEffect, useRef } from "react";
import { isComposing, matchesKeys } from "../ui/keys.ts";
import type { CommandName } from "./commands.ts";

export interface Action {
  title: string;
  icon?: LucideIcon;
  /** Such as "mod+shift+f". */
  keys?: string;
  /** Its name after "/" in the composer. */
  command?: CommandName;
  /** What the text after its command is, such as "new title". Without this, a command that has text is refused. */
  argument?: string;
  /** Further words that find it in the palette. */
  keywords?: string;
  /** False hides it and frees its shortcut. */
  enabled?: boolean;
  /** If it gives a promise that fails, what was typed comes back into the composer. */
  run: (argument?: string) => unknown;
}

const sources = new Set<{ current: Action[] }>();

/** Offers actions for as long as the component is mounted. */
export function useActions(actions: Action[]): void {
  const source = useRef(actions);
  useEffect(() => {
    source.current = actions;
  });
  useEffect(() => {
    sources.add(source);
    return () => void sources.delete(source);
  }, []);
}

const registered = () => [...sources].flatMap(({ current }) => current);

export function availableActions(): Action[] {
  return registered().filter(({ enabled }) => enabled !== false);
}

/** Whether it is available or not. */
export function commandNamed(name: string): Action | undefined {
  const named = registered().filter(({ command }) => command === name);
  return named.find(({ enabled }) => enabled !== false) ?? named[0];
}

/** Runs the action for a key that nothing nearer has handled. Dialogs and menus keep all keys, and fields the plain ones. */
export function runShortcut(press: KeyboardEvent): void {
  if (press.defaultPrevented || isComposing(press) || document.querySelector(".dialog, .menu, .popover")) return;
  const field = press.target instanceof Element && press.target.matches("input, textarea:not([data-home-focus])");
  // With Ctrl, End still moves the caret.
  if (field && (press.key === "End" || !(press.ctrlKey || press.metaKey || press.altKey))) return;
  const action = availableActions().find(({ keys }) => keys && matchesKeys(press, keys));
  if (!action) return;
  press.preventDefault();
  // A held key must not answer the next question too, or stop the turn after it.
  if (!press.repeat || !["Enter", "Escape"].includes(press.key)) action.run();
}
