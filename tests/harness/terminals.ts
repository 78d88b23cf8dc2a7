// A client's side of a terminal: what the daemon sends, drawn by the same emulator as in the window.

import { join } from "node:path";
import type { Client, TerminalOutput, TerminalSize } from "@horon/sdk";
import xterm from "@xterm/xterm";
import type { Installation } from "./installation.ts";

const LIMIT_MS = 30_000;

/** Makes bash the person's shell, with the prompt `$ `. The system's own file greets a user who has no `.hushlogin`. */
export function chooseBash(horon: Installation): void {
  horon.env.SHELL = "/bin/bash";
  horon.write(join(horon.user, ".bashrc"), "PS1='$ '; unset PROMPT_COMMAND\n");
  horon.write(join(horon.user, ".hushlogin"), "");
}

export class Viewer {
  readonly emulator = new xterm.Terminal({ scrollback: 10_000 });
  readonly address: { session: string; terminal: string };
  /** The answers so far. */
  readonly outputs: TerminalOutput[] = [];
  readonly #client: Client;

  constructor(client: Client, session: string, terminal: string) {
    this.#client = client;
    this.address = { session, terminal };
  }

  /** Opens a shell, and returns once it shows its prompt. */
  static async open(client: Client, session: string, size: TerminalSize | null = null): Promise<Viewer> {
    const { id } = await client.call("terminal.open", { session, size });
    const viewer = new Viewer(client, session, id);
    await viewer.until(/\S/);
    return viewer;
  }

  /** The scrollback and the screen. A line that wrapped is whole. */
  get text(): string {
    const { active } = this.emulator.buffer;
    const rows = Array.from({ length: active.length }, (_, row) => active.getLine(row));
    const lines = rows.map((row) => `${row?.isWrapped ? "" : "\n"}${row?.translateToString(true)}`);
    return lines.join("").slice(1).replace(/ +$/gm, "").trimEnd();
  }

  async read(): Promise<TerminalOutput> {
    const output = await this.#client.call("terminal.read", { ...this.address, after: this.outputs.at(-1)?.next });
    this.outputs.push(output);
    if (output.redraw) {
      this.emulator.resize(output.redraw.size.columns, output.redraw.size.rows);
      this.emulator.reset();
    }
    await new Promise<void>((drawn) => this.emulator.write(output.text, drawn));
    return output;
  }

  /** Reads until the text has the pattern. */
  async until(pattern: RegExp): Promise<RegExpExecArray> {
    for (const deadline = Date.now() + LIMIT_MS; ; ) {
      const found = pattern.exec(this.text);
      if (found) return found;
      if (this.outputs.at(-1)?.ended || Date.now() > deadline)
        throw new Error(`${pattern} did not come. It shows:\n${this.text}`);
      await this.read();
    }
  }

  async untilEnded(): Promise<void> {
    while (!(await this.read()).ended);
  }

  async type(text: string): Promise<void> {
    await this.#client.call("terminal.write", { ...this.address, text });
  }

  /** Another client, which begins to look only now. */
  async latecomer(client = this.#client): Promise<Viewer> {
    const viewer = new Viewer(client, this.address.session, this.address.terminal);
    await viewer.read();
    return viewer;
  }
}
