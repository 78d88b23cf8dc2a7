// A bare connection to one of the daemon's sockets, for what the SDK would not send or would hide.

import { once } from "node:events";
import { createConnection, type Socket } from "node:net";
import { createInterface } from "node:readline";

export class Line {
  readonly socket: Socket;
  #lines: AsyncIterator<string> | undefined;

  private constructor(socket: Socket) {
    this.socket = socket.on("error", () => {});
  }

  static async open(path: string): Promise<Line> {
    const line = new Line(createConnection(path));
    await once(line.socket, "connect");
    return line;
  }

  /** The next line. Until the first call nothing is read. */
  async read(): Promise<string> {
    this.#lines ??= createInterface({ input: this.socket })[Symbol.asyncIterator]();
    const { value, done } = await this.#lines.next();
    if (done) throw new Error("The daemon closed the connection.");
    return value;
  }

  send(method: string, params: unknown = {}): void {
    this.socket.write(`${JSON.stringify({ jsonrpc: "2.0", id: method, method, params })}\n`);
  }

  /** Sends a request and gives the next message. */
  async call(method: string, params: unknown = {}) {
    this.send(method, params);
    return JSON.parse(await this.read());
  }
}
