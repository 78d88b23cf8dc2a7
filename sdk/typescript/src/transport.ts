import type { Hello } from "./generated.ts";

/** A way to reach the daemon. The client opens a new connection whenever the last one has broken. */
export interface Transport {
  /** With `launch`, the transport may start the daemon if none answers. */
  open(receiver: Receiver, options: { launch: boolean }): Promise<Connection>;
}

/** Hears a connection's lines, in order and without their line ends, and then its end. */
export interface Receiver {
  line(line: string): void;
  closed(): void;
}

export interface Connection {
  /** What the transport adds to the client's `hello`. */
  readonly hello?: Pick<Hello, "env" | "binary">;
  /** Sends a line. A failure shows as the connection's end. */
  send(line: string): void;
  close(): void;
}
