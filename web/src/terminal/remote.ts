// The calls that tie an emulator to its terminal in the daemon. Calls run side by side there, so each waits for the last.

import type { Client, HoronError, TerminalColors, TerminalOutput, TerminalSize } from "@horon/sdk";
import { oneAtATime } from "../state/oneAtATime.ts";
import { codeOf } from "../ui/notices.ts";

export interface Address {
  session: string;
  terminal: string;
}

/** Reads until the terminal ends. It asks for more only once `show` has drawn the last, so a flood skips ahead. */
export async function follow(
  client: Client,
  address: Address,
  show: (output: TerminalOutput) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  let after: number | null = null;
  while (await connected(client, signal)) {
    let output: TerminalOutput;
    try {
      output = await client.call("terminal.read", { ...address, after });
    } catch (error) {
      if (client.state.status === "connected" && codeOf(error) !== "disconnected") throw error;
      continue;
    }
    if (signal.aborted) return;
    await show(output);
    if (output.ended) return;
    after = output.next;
  }
}

/**
 * Gives the function that types. Keys behind some that failed are dropped, or Enter would run half a command. The
 * colours go with the keys, so a program that asks gets those of the window in which it was started.
 */
export function keyboardOf(
  client: Client,
  address: Address,
  colors: () => TerminalColors,
  onError: (error: unknown) => void,
): (keys: string) => void {
  let waiting = "";
  const send = oneAtATime(async () => {
    const text = waiting;
    waiting = "";
    if (!text) return;
    const params = { ...address, text, colors: colors(), id: crypto.randomUUID() };
    const write = () => client.call("terminal.write", params);
    // An update of the daemon breaks the connection, also in the middle of a word.
    const again = (error: HoronError) =>
      error.code === "disconnected" && client.state.status !== "stopped" ? write() : Promise.reject(error);
    await write()
      .catch(again)
      .catch((error: unknown) => {
        waiting = "";
        onError(error);
      });
  });
  return (keys) => {
    waiting += keys;
    send();
  };
}

/** Gives the function that resizes to what `wanted` then says. */
export function resizerOf(
  client: Client,
  address: Address,
  wanted: () => TerminalSize | undefined,
  onError: (error: unknown) => void,
): () => void {
  return oneAtATime(async () => {
    const size = client.state.status === "connected" && wanted();
    if (size) await client.call("terminal.resize", { ...address, size }).catch(onError);
  });
}

/** A call would start a daemon that was stopped on purpose, so reading waits here. False once it is no longer wanted. */
function connected(client: Client, signal: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    const look = () => {
      if (!signal.aborted && client.state.status !== "connected") return;
      stop();
      signal.removeEventListener("abort", look);
      resolve(!signal.aborted);
    };
    const stop = client.onState(look);
    signal.addEventListener("abort", look);
    look();
  });
}
