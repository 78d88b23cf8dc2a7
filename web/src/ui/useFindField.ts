// The focus and the keys of a bar that finds text.

import { type KeyboardEvent, type RefObject, useEffect, useRef } from "react";
import { isComposing } from "./keys.ts";

interface FindField {
  input: RefObject<HTMLInputElement | null>;
  /** For the whole bar. Enter in the field steps on, with Shift it steps back, and Esc closes. */
  onKeyDown: (event: KeyboardEvent) => void;
}

/** The field takes the focus each time that `focusRequests` rises. */
export function useFindField(focusRequests: number, step: (by: number) => void, close: () => void): FindField {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (focusRequests === 0) return;
    input.current?.focus();
    input.current?.select();
  }, [focusRequests]);
  const onKeyDown = (event: KeyboardEvent) => {
    if (isComposing(event.nativeEvent)) return;
    if (event.key === "Enter" && event.target === input.current) step(event.shiftKey ? -1 : 1);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  };
  return { input, onKeyDown };
}
