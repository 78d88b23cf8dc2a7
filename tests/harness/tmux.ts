// A real terminal: bash in a tmux server of the test's own, at which the test types and whose screen it reads.

import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import type { Installation } from "./installation.ts";
import { until } from "./until.ts";

export interface TmuxOptions {
  columns?: number;
  rows?: number;
  /** Adds to the installation's. */
  env?: Record<string, string | undefined>;
}

export interface PictureOptions {
  /** Adds the scrollback above the screen, and leaves out the empty rows below the last text. */
  whole?: boolean;
  folder?: string;
}

/** What the editor shows while it is empty and no turn runs. */
export const READY = /› Ask anything/;

export class Tmux {
  readonly #horon: Installation;
  readonly #folder: string;

  private constructor(horon: Installation) {
    this.#horon = horon;
    this.#folder = join(horon.root, `tmux-${randomUUID().slice(0, 8)}`);
  }

  /** A shell in the project, with the prompt `$ ` and `horon` on its path. It ends with the installation. */
  static async open(horon: Installation, { columns = 100, rows = 30, env }: TmuxOptions = {}): Promise<Tmux> {
    const terminal = new Tmux(horon);
    const folder = terminal.#folder;
    mkdirSync(folder);
    symlinkSync(horon.binary, join(folder, "horon"));
    const settings = ["status off", "history-limit 50000", "escape-time 0", "default-terminal tmux-256color"];
    const config = horon.write(join(folder, "config"), settings.map((line) => `set -g ${line}\n`).join(""));
    const shell = { PATH: `${folder}${delimiter}${horon.env.PATH}`, ...env };
    horon.spawn("tmux", ["-S", join(folder, "socket"), "-f", config, "-u", "-D"], { env: shell });
    await until("tmux", () => terminal.command("show-options", "-g").catch(() => ""));
    const variables = Object.entries({ PS1: "$ ", ...shell }).map(([name, value]) => `${name}=${value ?? ""}`);
    const size = ["-x", String(columns), "-y", String(rows), "-c", horon.project];
    await terminal.command("new-session", "-d", ...size, "env", ...variables, "bash", "--norc", "--noprofile");
    await terminal.shows(/^\$$/m);
    return terminal;
  }

  /** Opens a terminal, runs the line there, and waits for the conversation's editor. */
  static async converse(horon: Installation, line = "horon", options?: TmuxOptions): Promise<Tmux> {
    const terminal = await Tmux.open(horon, options);
    await terminal.enter(line);
    await terminal.shows(READY);
    return terminal;
  }

  async command(...args: string[]): Promise<string> {
    const words = ["-S", join(this.#folder, "socket"), "-N", "-u", ...args];
    return (await promisify(execFile)("tmux", words, { env: this.#horon.env, maxBuffer: 1 << 28 })).stdout;
  }

  /** Types the text as it is. */
  async type(text: string): Promise<void> {
    await this.#send(text, "-r");
  }

  /** Types the text, and Enter. */
  async enter(text: string): Promise<void> {
    await this.type(`${text}\r`);
  }

  /** Presses keys by tmux's names, such as `Escape`, `C-c`, `Up` or `M-Enter`. */
  async press(...keys: string[]): Promise<void> {
    await this.command("send-keys", ...keys);
  }

  async paste(text: string): Promise<void> {
    await this.#send(text, "-p");
  }

  async resize(columns: number, rows: number): Promise<void> {
    await this.command("resize-window", "-x", String(columns), "-y", String(rows));
  }

  /** The rows that are in sight. */
  screen(): Promise<string> {
    return this.#capture();
  }

  /** The scrollback and the screen, as copying would give them: a line that the terminal wrapped is whole. */
  all(): Promise<string> {
    return this.#capture("-J", "-S", "-");
  }

  /** The same with the sequences that style it. */
  styled(): Promise<string> {
    return this.#capture("-J", "-e", "-S", "-");
  }

  /** With `HORON_SCREENSHOTS` or a folder, saves the screen there as `NAME-dark.png` and `NAME-light.png`. */
  async picture(name: string, { whole, folder = process.env.HORON_SCREENSHOTS }: PictureOptions = {}): Promise<void> {
    if (!folder) return;
    // In one command, so that the cursor belongs to these rows.
    const format = "#{pane_width} #{pane_height} #{cursor_flag} #{cursor_x} #{cursor_y}";
    const capture = ["capture-pane", "-p", "-e", "-N", "-S", whole ? "-" : "0"];
    const printed = await this.command("display-message", "-p", format, ";", ...capture);
    const [facts = "", ...rows] = printed.slice(0, -1).split("\n");
    const [columns = 0, height = 0, hasCursor, column = 0, rowInSight = 0] = facts.split(" ").map(Number);
    const row = rows.length - height + rowInSight;
    while (whole && rows.length > row + 1 && !rows.at(-1)?.trim()) rows.pop();
    const { savePictures } = await import("./terminal-picture.ts");
    await savePictures({ columns, rows, cursor: hasCursor ? { row, column } : undefined }, join(folder, name));
  }

  /** One of tmux's formats, such as `#{cursor_x}`. */
  async ask(format: string): Promise<string> {
    return (await this.command("display-message", "-p", format)).trimEnd();
  }

  /** Waits until the screen has this, and gives the screen. */
  shows(wanted: RegExp | string): Promise<string> {
    return this.#until(wanted, () => this.screen());
  }

  /** Waits until the scrollback or the screen has this, and gives both. */
  has(wanted: RegExp | string): Promise<string> {
    return this.#until(wanted, () => this.all());
  }

  async #until(wanted: RegExp | string, read: () => Promise<string>): Promise<string> {
    let text = "";
    const isThere = async () => {
      text = await read();
      return typeof wanted === "string" ? text.includes(wanted) : wanted.test(text);
    };
    await until(String(wanted), isThere).catch((error: Error) => {
      throw new Error(`${error.message} The terminal shows:\n${text.slice(-6_000)}`);
    });
    return text;
  }

  async #capture(...flags: string[]): Promise<string> {
    return (await this.command("capture-pane", "-p", ...flags)).replace(/ +$/gm, "").trimEnd();
  }

  /** Through a buffer, as an argument has a limit and a syntax. */
  async #send(text: string, flag: string): Promise<void> {
    const file = this.#horon.write(join(this.#folder, "typed"), text);
    await this.command("load-buffer", file, ";", "paste-buffer", "-d", flag);
  }
}
