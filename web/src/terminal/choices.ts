// What the person has chosen about terminals: which one each session shows, and whether a screen reader follows them.

import { create } from "zustand";
import { persist } from "zustand/middleware";

interface Choices {
  /** By the session's key. */
  shown: Record<string, string | null>;
  /** It slows the drawing down, and a page cannot tell whether a screen reader runs. */
  screenReader: boolean;
}

export const useChoices = create<Choices>()(
  persist((): Choices => ({ shown: {}, screenReader: false }), {
    name: "terminal",
    partialize: ({ screenReader }) => ({ screenReader }),
  }),
);

export function chooseTerminal(sessionKey: string, terminal: string | null): void {
  useChoices.setState(({ shown }) => ({ shown: { ...shown, [sessionKey]: terminal } }));
}
