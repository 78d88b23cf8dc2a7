// The little that the relay's client needs of a WebSocket.

import type { Bytes } from "./bytes.ts";

export interface Wire {
  send(message: string | Bytes): void;
  close(): void;
}

export interface WireListener {
  opened(): void;
  message(message: string | Bytes): void;
  /** Also called if it never opened. */
  closed(): void;
}

export type Dial = (url: string, listener: WireListener) => Wire;

/** Takes the browser's `WebSocket`, or that of the package `ws`. */
export function dialWith(Socket: new (url: string) => unknown): Dial {
  return (url, listener) => {
    const socket = new Socket(url) as WebSocket;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => listener.opened();
    socket.onmessage = ({ data }) => listener.message(typeof data === "string" ? data : new Uint8Array(data));
    socket.onclose = () => listener.closed();
    // The end follows each error, and `ws` throws one that nobody listens for.
    socket.onerror = () => {};
    return { send: (message) => socket.send(message), close: () => socket.close() };
  };
}
