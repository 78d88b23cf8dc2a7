// Unsent messages, one for each session and one for a new session, under the key that their connection's `keyOf` gives.
// Each change is saved at once: text in local storage, so that it is there at first paint, and images, which are too
// large for it, in IndexedDB.

import { del, get, set } from "idb-keyval";
import { create } from "zustand";
import { messageOf, reportFailure } from "../ui/notices.ts";
import { touch } from "../ui/touch.ts";

export interface Draft {
  text: string;
  /** In base64. */
  images: string[];
}

const useDrafts = create<Record<string, Draft>>(() => ({}));
const loaded = new Map<string, Draft>();

const storedAs = (key: string) => `draft:${key}`;

export function useDraft(key: string): Draft {
  return useDrafts(() => draftOf(key));
}

export function draftOf(key: string): Draft {
  return useDrafts.getState()[key] ?? loaded.get(key) ?? load(key);
}

export function changeDraft(key: string, change: Partial<Draft>): void {
  useDrafts.setState({ [key]: { ...draftOf(key), ...change } });
  save(storedAs(key), change).catch((error: unknown) => {
    reportFailure(`The draft could not be saved, so it will not survive a restart. ${messageOf(error)}`);
  });
}

/** Adds to a draft, below what is there. */
export function extendDraft(key: string, { text = "", images = [] }: Partial<Draft>): void {
  const draft = draftOf(key);
  if (text) changeDraft(key, { text: draft.text.trim() ? `${draft.text.trimEnd()}\n\n${text}` : text });
  if (images.length > 0) changeDraft(key, { images: [...new Set([...draft.images, ...images])] });
}

/** Removes a session's draft, and those of its messages that were being edited. */
export function forgetDrafts(key: string): void {
  changeDraft(key, { text: "", images: [] });
  for (const name of Object.keys(localStorage)) if (name.startsWith(`${storedAs(key)}:`)) localStorage.removeItem(name);
}

export function focusComposer(): void {
  if (!touch) document.querySelector<HTMLElement>("[data-home-focus]")?.focus();
}

/** Makes a handler that runs `action` and leaves the focus in the composer. */
export const refocusing = (action: () => void) => () => {
  action();
  focusComposer();
};

function load(key: string): Draft {
  const name = storedAs(key);
  const draft = { text: localStorage.getItem(name) ?? "", images: [] };
  loaded.set(key, draft);
  if (localStorage.getItem(`${name}:images`)) {
    get<string[]>(name).then((images) => extendDraft(key, { images }), reportFailure);
  }
  return draft;
}

async function save(name: string, { text, images }: Partial<Draft>): Promise<void> {
  if (text) localStorage.setItem(name, text);
  else if (text === "") localStorage.removeItem(name);
  if (images?.length) {
    localStorage.setItem(`${name}:images`, "yes");
    await set(name, images);
  } else if (images && localStorage.getItem(`${name}:images`)) {
    localStorage.removeItem(`${name}:images`);
    await del(name);
  }
}
