// What a tool's card is made of.

import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { asPrinted } from "./describe.ts";

/** Its line is in the daemon's words, except for the parts that are given here. */
export interface Card {
  icon: LucideIcon;
  verb?: string;
  subject?: ReactNode;
  /** What came of it. */
  result?: ReactNode;
  body?: ReactNode;
  /** Further lines, in place of a body. */
  nested?: ReactNode;
  open?: boolean;
}

/** With `fromEnd` it opens at its end, and stays there as it grows. */
export function Output({ text, fromEnd }: { text: string; fromEnd?: boolean }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <div className="output" data-from-end={fromEnd} tabIndex={0}>
      <pre>{asPrinted(text)}</pre>
    </div>
  );
}
