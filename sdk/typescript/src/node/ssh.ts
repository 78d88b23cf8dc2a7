// The transport to another computer. This computer's `horon-agent` holds the SSH connection, waits out outages and words
// the failures, and carries each connection to the daemon as a numbered channel.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { HoronError } from "../error.ts";
import type { Connection, Receiver, Transport } from "../transport.ts";
import { requireBinary } from "./launch.ts";
import { readLines, type SocketOptions } from "./socket.ts";

type Frame =
  | { type: "opened" | "close"; channel: number }
  | { type: "refused"; channel: number; message: string }
  | { type: "line"; channel: number; text: string };

export class SshTransport implements Transport {
  readonly #host: string;
  readonly #options: SocketOptions;
  readonly #channels = new Map<number, (frame: Frame) => void>();
  #program: ChildProcessWithoutNullStreams | undefined;
  #lastChannel = 0;

  constructor(host: string, options: SocketOptions) {
    this.#host = host;
    this.#options = options;
  }

  open(receiver: Receiver, { launch }: { launch: boolean }): Promise<Connection> {
    return new Promise((resolve, reject) => {
      this.#program ??= this.#start();
      const { stdin } = this.#program;
      const channel = ++this.#lastChannel;
      const send = (frame: object) => stdin.write(`${JSON.stringify({ ...frame, channel })}\n`);
      const close = () => {
        if (this.#channels.delete(channel)) send({ type: "close" });
      };
      this.#channels.set(channel, (frame) => {
        if (frame.type === "opened") resolve({ send: (text) => send({ type: "line", text }), close });
        else if (frame.type === "line") receiver.line(frame.text);
        else if (frame.type === "close" || frame.type === "refused") {
          this.#channels.delete(channel);
          if (frame.type === "refused") reject(new HoronError("unavailable", frame.message));
          receiver.closed();
        }
      });
      send({ type: "open", start: launch && this.#options.launch !== false });
    });
  }

  /** Ends the SSH connection. */
  close(): void {
    this.#program?.stdin.end();
  }

  #start(): ChildProcessWithoutNullStreams {
    const env = this.#options.env ?? process.env;
    const binary = requireBinary(env, this.#options.binary);
    // Detached, it outlives a Ctrl-C that this program catches. It ends with its input.
    const program = spawn(binary, [`--host=${this.#host}`, "stdio", "--channels"], {
      env,
      detached: true,
      windowsHide: true,
    });
    let said = "";
    program.stderr.setEncoding("utf8").on("data", (text: string) => {
      said += text;
    });
    program.on("error", (error) => {
      said += error.message;
    });
    program.stdin.on("error", () => program.stdin.destroy());
    readLines(program.stdout, {
      line: (line) => {
        const frame: Frame = JSON.parse(line);
        this.#channels.get(frame.channel)?.(frame);
      },
      closed() {},
    });
    program.on("close", () => {
      this.#program = undefined;
      const message = `Could not use ${binary} for SSH: ${said.split("\n")[0] || "it ended without a word."}`;
      for (const [channel, hear] of this.#channels) hear({ type: "refused", channel, message });
    });
    return program;
  }
}
