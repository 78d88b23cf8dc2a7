// A child process whose output is kept, and can be waited on.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";

export interface Finished {
  /** Null if a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface ProgramOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  /** Its standard input, by default empty. With null it stays open, for `child.stdin`. */
  input?: string | Uint8Array | null;
  /** Gives it a process group of its own, all of which `kill` signals. */
  group?: boolean;
}

export class Program {
  readonly child: ChildProcessWithoutNullStreams;
  /** Rejects only if the program could not be started. */
  readonly finished: Promise<Finished>;
  stdout = "";
  stderr = "";
  readonly #group: boolean;
  readonly #progress = new EventEmitter();

  constructor(program: string, args: string[], { input = "", group = false, ...options }: ProgramOptions = {}) {
    this.child = spawn(program, args, { ...options, detached: group });
    this.#group = group;
    for (const stream of ["stdout", "stderr"] as const) {
      this.child[stream].setEncoding("utf8").on("data", (text: string) => {
        this[stream] += text;
        this.#progress.emit("output");
      });
    }
    // A program may end without reading its input.
    this.child.stdin.on("error", () => {});
    if (input !== null) this.child.stdin.end(input);
    this.finished = once(this.child, "close").then(([code]) => ({ code, stdout: this.stdout, stderr: this.stderr }));
  }

  /** Waits until the program has printed something that matches, and fails if it ends first. */
  async printed(pattern: RegExp, stream: "stdout" | "stderr" = "stdout"): Promise<RegExpExecArray> {
    for (let over = false; ; ) {
      const match = pattern.exec(this[stream]);
      if (match) return match;
      if (over) throw new Error(`${this.child.spawnfile} ended before printing ${pattern}:\n${this.stderr}`);
      over = await Promise.race([once(this.#progress, "output").then(() => false), this.finished.then(() => true)]);
    }
  }

  /** Signals the program, if it still runs, and waits for its exit. */
  async kill(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    const { pid, exitCode, signalCode } = this.child;
    if (!pid || exitCode !== null || signalCode !== null) return;
    process.kill(this.#group ? -pid : pid, signal);
    await once(this.child, "exit");
  }

  /** Asks the program to end, so that it can remove its sockets and locks, and kills it if it does not. */
  async end(): Promise<void> {
    const timer = setTimeout(() => this.kill(), 5_000);
    await this.kill(this.#group ? "SIGKILL" : "SIGTERM").finally(() => clearTimeout(timer));
  }
}
