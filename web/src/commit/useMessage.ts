// A commit's message while it is written. What the person types is kept until it is committed. What the model drafts
// goes with the dialog, unless they have edited it or tried to commit with it.

import { useState } from "react";
import { setCommitMessage, useUnsent } from "../changes/unsent.ts";

interface Message {
  text: string;
  /** Keeps this as the person's own. */
  keep: (text: string) => void;
  /** Shows a draft below what is typed, in the place of any earlier one. */
  offer: (draft: string) => void;
}

/** `proposed` is shown until the person changes it. */
export function useMessage(key: string, proposed = ""): Message {
  const typed = useUnsent(key, ({ message }) => message);
  const [draft, offer] = useState("");
  const [isTouched, setTouched] = useState(false);
  const keep = (text: string) => {
    offer("");
    setTouched(true);
    setCommitMessage(key, text);
  };
  const own = typed || (isTouched ? "" : proposed);
  return { text: draft ? `${own.trim()}\n\n${draft}`.trim() : own, keep, offer };
}
