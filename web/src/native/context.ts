// What the page asks of the program that shows it. That program leaves out an ability that it lacks, and the page then
// hides the control for it. A function that fails rejects with an `Error` whose message can be shown.

import type { Transport } from "@horon/sdk";
import { createContext, use } from "react";

export interface Native {
  /** Opens an http, https or mailto link outside the app, and refuses any other. */
  openLink(url: string): Promise<void>;
  copyText(text: string): Promise<void>;
  /** A browser knows no paths, and hands over `File`s. Gives the function that stops listening. */
  onFilesDropped(listener: (files: (DroppedFile | File)[]) => void): () => void;
  /** A request from before the window opened goes to the first listener. Gives the function that stops listening. */
  onNavigate(listener: (destination: Destination) => void): () => void;
  /** `title` is the dialog's. Gives null if the person cancels. */
  pickFolder?(title: string): Promise<string | null>;
  /** Opens a file, given by its absolute path, in a text editor. The file is never run. */
  openInEditor?(path: string, line?: number): Promise<void>;
  /** For a web view whose paste events carry no image: the clipboard's as a PNG in base64, or null if it holds none. */
  clipboardImage?(): Promise<string | null>;
  startAtLogin?: { get(): Promise<boolean>; set(enabled: boolean): Promise<void> };
  /** Names the session on screen, about which no notification is shown while the window has the focus. */
  setWatchedSession?(session: string | null, computer: string): Promise<void>;
  ssh?: Ssh;
  /** Opens a loopback port for the end of a sign-in: `port` if that is free, else any. It closes the last such port. */
  listenForBrowser?(port: number | null): Promise<BrowserReturn>;
}

export interface BrowserReturn {
  /** Where the browser is to be sent back to. */
  address: string;
  /** Opens a page in the browser, and gives the address at which that comes back, or null once the port is closed. */
  visit(page: string): Promise<string | null>;
  close(): Promise<void>;
}

/** The person's own `ssh`. */
export interface Ssh {
  /** The hosts that its config names. */
  hosts(): Promise<string[]>;
  transport(host: string): PatientTransport;
  /** Names the hosts whose sessions the tray and the notifications cover. */
  follow(hosts: string[]): Promise<void>;
}

/** A transport that may answer with its last failure for a while, so that retries do not hammer the other side. */
export interface PatientTransport extends Transport {
  forgetFailure?(): void;
}

export interface DroppedFile {
  path: string;
  /** The content in base64, if it is a PNG, JPEG, GIF or WebP file that a prompt can carry. */
  image: string | null;
}

/** Where the tray, a menu, a second launch or the page's address asks the window to go. */
export type Destination = { to: "session"; session: string; computer?: string } | { to: "new" } | { to: "settings" };

export const NativeContext = createContext<Native | null>(null);

export function useNative(): Native {
  const native = use(NativeContext);
  if (!native) throw new Error("This component needs a NativeContext above it.");
  return native;
}
