// The abilities of the desktop shell.

import { Channel } from "@tauri-apps/api/core";
import { hostOfId, idOfHost, LOCAL } from "../state/computers.ts";
import { command } from "./command.ts";
import type { Destination, Native } from "./context.ts";
import { transportTo } from "./transport.ts";

const onNavigate = listenable<Destination & { host?: string | null }>("listen_for_navigation");

export const native: Native = {
  openLink: (url) => command("open_link", { url }),
  copyText: (text) => command("copy_text", { text }),
  onFilesDropped: listenable("listen_for_drops"),
  onNavigate: (listener) =>
    onNavigate(({ host, ...destination }) =>
      listener(destination.to === "session" && host ? { ...destination, computer: idOfHost(host) } : destination),
    ),
  pickFolder: (title) => command("pick_folder", { title }),
  openInEditor: (path, line) => command("open_in_editor", { path, line }),
  clipboardImage: () => command("clipboard_image"),
  startAtLogin: { get: () => command("starts_at_login"), set: (enabled) => command("set_start_at_login", { enabled }) },
  setWatchedSession(session, computer) {
    const host = hostOfId(computer);
    // The shell does not follow paired computers.
    return command("set_watched_session", { session: computer === LOCAL || host ? session : null, host });
  },
  async listenForBrowser(port) {
    const [id, address] = await command<[number, string]>("listen_for_browser", { port });
    return {
      address,
      visit: (page) => command("await_browser", { id, page }),
      close: () => command("stop_listening_for_browser", { id }),
    };
  },
  ssh: {
    hosts: () => command("ssh_hosts"),
    transport: transportTo,
    follow: (hosts) => command("follow_computers", { hosts }),
  },
};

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
