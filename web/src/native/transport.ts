// The SDK's transport through the shell, which holds the socket or the `ssh`: one command forwards lines, one channel
// brings them.

import { Channel } from "@tauri-apps/api/core";
import { command } from "./command.ts";
import type { PatientTransport } from "./context.ts";

/** With null, it leads to this computer's daemon. */
export function transportTo(host: string | null): PatientTransport {
  let fresh = true;
  return {
    forgetFailure() {
      fresh = true;
    },
    async open(receiver, { launch }) {
      // Lines come in batches, and null ends them.
      const channel = new Channel<string[] | null>((lines) => {
        if (lines) for (const line of lines) receiver.line(line);
        else receiver.closed();
      });
      const connecting = command<number>("connect", { channel, launch, host, fresh });
      fresh = false;
      const connection = await connecting;
      // Tauri may run commands in any order, so each waits for the one before.
      let sent = Promise.resolve();
      const forward = (take: () => string | null) => {
        sent = sent.then(() => command<void>("forward", { connection, line: take() })).catch(() => receiver.closed());
      };
      // On a busy page a command takes frames, so the lines that gather meanwhile go as one.
      const waiting: string[] = [];
      const send = (line: string) => {
        if (waiting.push(line) === 1) forward(() => waiting.splice(0).join("\n"));
      };
      return { send, close: () => forward(() => null) };
    },
  };
}

export const homeFolder = (): Promise<string> => command("home_folder");
