// The pairing link that waits to be used. It leaves the address at once, so that no request or history entry holds it.
// Local storage keeps it through a sign-in, which may end in another tab.

import { create } from "zustand";
import { RemoteError } from "../relay/index.ts";

interface Pairing {
  /** Whether the screen for pairing is shown, though there are computers. */
  open: boolean;
  link?: string;
  /** Why the last link was given up. */
  error?: unknown;
}

const STORED = "link";
const LIFETIME_MS = 10 * 60_000;

export const usePairing = create<Pairing>(() => ({ open: false }));

export function openPairing(): void {
  usePairing.setState({ open: true }, true);
}

export function closePairing(): void {
  localStorage.removeItem(STORED);
  usePairing.setState({ open: false }, true);
}

export function offerLink(link: string): void {
  localStorage.setItem(STORED, JSON.stringify({ link, time: Date.now() }));
  usePairing.setState({ open: true, link }, true);
}

export function dropLink(error?: unknown): void {
  localStorage.removeItem(STORED);
  usePairing.setState({ open: true, error }, true);
}

/** Takes a link from the address, now and whenever that changes, or else the one that was kept. */
export function watchForLinks(): void {
  const take = () => {
    const { href, hash, pathname } = location;
    if (!hash.startsWith("#pair")) return;
    history.replaceState(null, "", pathname);
    offerLink(href);
  };
  take();
  addEventListener("hashchange", take);
  const kept: { link: string; time: number } | null = JSON.parse(localStorage.getItem(STORED) ?? "null");
  if (!kept) return;
  if (Date.now() - kept.time > LIFETIME_MS) dropLink(new RemoteError("bad_code"));
  else usePairing.setState({ open: true, link: kept.link });
}
