// Unsent messages, one for each session and one for a new session. Each change is saved at once: text in local
// storage, so that it is there at first paint, and images, which are too large for it, in IndexedDB.

import { del, get, set } from "idb-keyval";
import { create } from "zustand";
import { messageOf, reportFailure } from "../ui/notices.ts";

export interface Draft {
  text: string;
  /** In base64. */
  images: string[];
}

const useDrafts = create<Record<string, Draft>>(() => ({}));
const loaded = new Map<string, Draft>();

const keyOf = (session: string | null) => `draft:${session ?? "new"}`;

export function useDraft(session: string | null): Draft {
  return useDrafts(() => draftOf(session));
}

export function draftOf(session: string | null): Draft {
  const key = keyOf(session);
  return useDrafts.getState()[key] ?? loaded.get(key) ?? load(session);
}

export function changeDraft(session: string | null, change: Partial<Draft>): void {
  const key = keyOf(session);
  useDrafts.setState({ [key]: { ...draftOf(session), ...change } });
  save(key, change).catch((error: unknown) => {
    reportFailure(`The draft could not be saved, so it will not survive a restart. ${messageOf(error)}`);
  });
}

/** Adds to a draft, below what is there. */
export function extendDraft(session: string | null, { text = "", images = [] }: Partial<Draft>): void {
  const draft = draftOf(session);
  if (text) changeDraft(session, { text: draft.text.trim() ? `${draft.text.trimEnd()}\n\n${text}` : text });
  if (images.length > 0) changeDraft(session, { images: [...new Set([...draft.images, ...images])] });
}

/** Removes a session's draft, and those of its messages that were being edited. */
export function forgetDrafts(session: string): void {
  changeDraft(session, { text: "", images: [] });
  for (const key of Object.keys(localStorage)) if (key.startsWith(`${keyOf(session)}:`)) localStorage.removeItem(key);
}

export function focusComposer(): void {
  document.querySelector<HTMLElement>("[data-home-focus]")?.focus();
}

/** Makes a handler that runs `action` and leaves the focus in the composer. */
export const refocusing = (action: () => void) => () => {
  action();
  focusComposer();
};

function load(session: string | null): Draft {
  const key = keyOf(session);
  const draft = { text: localStorage.getItem(key) ?? "", images: [] };
  loaded.set(key, draft);
  if (localStorage.getItem(`${key}:images`)) {
    get<string[]>(key).then((images) => extendDraft(session, { images }), reportFailure);
  }
  return draft;
}

async function save(key: string, { text, images }: Partial<Draft>): Promise<void> {
  if (text) localStorage.setItem(key, text);
  else if (text === "") localStorage.removeItem(key);
  if (images?.length) {
    localStorage.setItem(`${key}:images`, "yes");
    await set(key, images);
  } else if (images && localStorage.getItem(`${key}:images`)) {
    localStorage.removeItem(`${key}:images`);
    await del(key);
  }
}
