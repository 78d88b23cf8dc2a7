// A pseudo-terminal with an emulator, which answers a program's queries at once and knows when each screen was complete.

import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import xterm from "@xterm/xterm";
import type { Home } from "../agents/home.ts";
import type { Interactive } from "./editors.ts";

const COLUMNS = 100;
const ROWS = 30;
const CELL = { width: 9, height: 18 };
/** For whatever ran before to be gone. */
const QUIET_MS = 250;
const LIMIT_MS = 60_000;
const RELAY = fileURLToPath(new URL("pseudo_terminal.py", import.meta.url));

/** When the write arrived that put something on the screen, and the last key before it. Both are in milliseconds. */
export interface Sighting {
  at: number;
  key: number;
}

export class Terminal {
  readonly #emulator = new xterm.Terminal({ cols: COLUMNS, rows: ROWS, allowProposedApi: true, logLevel: "off" });
  readonly #relay: ChildProcessByStdio<Writable, Readable, null>;
  readonly #ended: Promise<unknown>;
  readonly #watchers = new Set<(screen: string, sighting: Sighting) => void>();

  private constructor({ agent, command, installation }: Home<Interactive>, more: string[]) {
    const { env, project } = installation;
    const script = `${agent.needsRawMode ? "stty -icanon -echo; " : ""}printf "$ "; read -r _; exec "$@"`;
    // The environment is given to the command alone, so that the relay is not taken for one of the agent's processes.
    const variables = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
    const shell = ["env", "-i", ...variables, "sh", "-c", script, "sh", ...command, ...more];
    const args = [RELAY, String(COLUMNS), String(ROWS), ...shell];
    this.#relay = spawn("python3", args, { cwd: project, stdio: ["pipe", "pipe", "inherit"] });
    // An answer may come after the program's end.
    this.#relay.stdin.on("error", () => {});
    this.#ended = once(this.#relay, "close");
    createInterface({ input: this.#relay.stdout }).on("line", (line) => this.#draw(line));
    this.#answerQueries();
  }

  /** A shell that starts the agent at the next Enter, so that making the terminal is not timed. */
  static async open(home: Home<Interactive>, more: string[] = []): Promise<Terminal> {
    const terminal = new Terminal(home, more);
    await terminal.comes(/^\$/);
    await sleep(QUIET_MS);
    return terminal;
  }

  /** The rows that are in sight. */
  get screen(): string {
    const { active } = this.#emulator.buffer;
    const row = (index: number) => active.getLine(active.baseY + index)?.translateToString(true);
    return Array.from({ length: ROWS }, (_, index) => row(index)?.trimEnd()).join("\n");
  }

  get isOpen(): boolean {
    return this.#relay.exitCode === null;
  }

  type(keys: string): void {
    this.#send("key", keys);
  }

  /** Waits for the write that puts this on the screen. It must not be there yet. */
  comes(wanted: RegExp): Promise<Sighting> {
    return new Promise((resolve, reject) => {
      const fail = (why: string) => {
        stop();
        reject(new Error(`${wanted} ${why}. The terminal shows:\n${this.screen.trimEnd()}`));
      };
      const timer = setTimeout(fail, LIMIT_MS, "did not come");
      const ended = () => fail("did not come before the program ended");
      const watcher = (screen: string, sighting: Sighting) => {
        if (!wanted.test(screen)) return;
        stop();
        resolve(sighting);
      };
      const stop = () => {
        clearTimeout(timer);
        this.#relay.off("close", ended);
        this.#watchers.delete(watcher);
      };
      this.#relay.on("close", ended);
      this.#watchers.add(watcher);
      if (wanted.test(this.screen)) fail("was there too early to be timed");
    });
  }

  /** Hangs up, as closing a terminal's window does. */
  async close(): Promise<void> {
    this.#relay.stdin.end();
    await this.#ended;
  }

  #draw(line: string): void {
    const [at, key, written = ""] = line.split(" ");
    // After input the emulator parses a write at once, and otherwise only after a timer.
    this.#emulator.input("");
    this.#emulator.write(Buffer.from(written, "hex"), () => {
      // A terminal shows nothing of a synchronized frame before its end.
      if (this.#watchers.size === 0 || this.#emulator.modes.synchronizedOutputMode) return;
      const { screen } = this;
      for (const watcher of this.#watchers) watcher(screen, { at: Number(at) / 1e6, key: Number(key) / 1e6 });
    });
  }

  /** The emulator answers for the cursor, the modes and the device. Colours and pixels it knows only in a browser. */
  #answerQueries(): void {
    const { parser } = this.#emulator;
    const answer = (text: string | undefined) => {
      if (text) this.#send("answer", text);
      return true;
    };
    this.#emulator.onData(answer);
    const colors = { 10: "cccc/cccc/cccc", 11: "1e1e/1e1e/1e1e", 12: "cccc/cccc/cccc" };
    for (const [code, color] of Object.entries(colors)) {
      parser.registerOscHandler(Number(code), (query) => query === "?" && answer(`\x1b]${code};rgb:${color}\x1b\\`));
    }
    const sizes: Record<string, string> = {
      14: `\x1b[4;${ROWS * CELL.height};${COLUMNS * CELL.width}t`,
      16: `\x1b[6;${CELL.height};${CELL.width}t`,
      18: `\x1b[8;${ROWS};${COLUMNS}t`,
    };
    // The emulator would call no handler of these unless it were allowed to answer them itself.
    this.#emulator.options.windowOptions = { getWinSizePixels: true, getCellSizePixels: true, getWinSizeChars: true };
    parser.registerCsiHandler({ final: "t" }, ([query]) => answer(sizes[String(query)]));
  }

  #send(kind: "key" | "answer", text: string): void {
    this.#relay.stdin.write(`${kind} ${Buffer.from(text).toString("hex")}\n`);
  }
}
