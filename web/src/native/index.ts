// What only the desktop shell can do. This folder alone knows Tauri. A function that fails rejects with an `Error`
// whose message can be shown.

import { Channel } from "@tauri-apps/api/core";
import { command } from "./command.ts";

export { transport } from "./transport.ts";

export interface DroppedFile {
  path: string;
  /** The content in base64, if it is a PNG, JPEG, GIF or WebP file that a prompt can carry. */
  image: string | null;
}

/** Where the tray, a menu or a second launch asks the window to go. */
export type Destination = { to: "session"; session: string } | { to: "new" } | { to: "settings" };

/** Gives null if the person cancels. */
export const pickFolder = (): Promise<string | null> => command("pick_folder");

export const homeFolder = (): Promise<string> => command("home_folder");

/** Opens an http, https or mailto link outside the app, and refuses any other. */
export const openLink = (url: string): Promise<void> => command("open_link", { url });

/** Opens a file, given by its absolute path, in a text editor. The file is never run. */
export const openInEditor = (path: string, line?: number): Promise<void> => command("open_in_editor", { path, line });

export const copyText = (text: string): Promise<void> => command("copy_text", { text });

/** The clipboard's image as a PNG in base64, or null if it holds none. */
export const clipboardImage = (): Promise<string | null> => command("clipboard_image");

export const startAtLogin = {
  get: (): Promise<boolean> => command("starts_at_login"),
  set: (enabled: boolean): Promise<void> => command("set_start_at_login", { enabled }),
};

/** Names the session on screen, about which no notification is shown while the window has the focus. */
export const setWatchedSession = (session: string | null): Promise<void> => command("set_watched_session", { session });

/** Gives the function that stops listening. */
export const onFilesDropped = listenable<DroppedFile[]>("listen_for_drops");

/** A request from before the window opened goes to the first listener. Gives the function that stops listening. */
export const onNavigate = listenable<Destination>("listen_for_navigation");

function listenable<Value>(name: string): (listener: (value: Value) => void) => () => void {
  const listeners = new Set<(value: Value) => void>();
  let channel: Channel<Value> | undefined;
  return (listener) => {
    listeners.add(listener);
    if (!channel) {
      channel = new Channel((value) => {
        for (const each of [...listeners]) each(value);
      });
      void command(name, { channel });
    }
    return () => void listeners.delete(listener);
  };
}
