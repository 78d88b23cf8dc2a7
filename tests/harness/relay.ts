// The built `horon-relay` on free ports of loopback, with a throwaway SQLite file or a test's Postgres.

import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "../../services/local/ports.js";
import { builtBinary } from "./installation.ts";
import { Program } from "./program.ts";

export interface RelayOptions {
  /** Its metadata is fetched at the first token, so it need not be up yet. */
  issuer: string;
  /** A file or a `postgres://` URL. By default a file that `close` removes. */
  database?: string;
  port?: number;
  /** Further flags, such as `["--heartbeat", "500ms"]`. */
  flags?: string[];
}

export class Relay {
  /** Where devices reach it, with no slash at its end. */
  url = "";
  /** Where `/health` and `/metrics` are. It changes at a restart. */
  monitor = "";
  readonly database: string;
  readonly #options: RelayOptions;
  readonly #folder = mkdtempSync(join(tmpdir(), "horon-relay-"));
  readonly #programs: Program[] = [];

  private constructor(options: RelayOptions) {
    this.#options = options;
    this.database = options.database ?? join(this.#folder, "relay.db");
  }

  static async start(options: RelayOptions): Promise<Relay> {
    const relay = new Relay(options);
    try {
      await relay.#serve(options.port ?? (await freePort()));
    } catch (error) {
      await relay.close();
      throw error;
    }
    return relay;
  }

  async #serve(port: number): Promise<void> {
    const { issuer, flags = [] } = this.#options;
    const addresses = ["--listen", `127.0.0.1:${port}`, "--monitor", "127.0.0.1:0"];
    const args = ["--issuer", issuer, "--database", this.database, ...addresses, ...flags];
    const program = new Program(builtBinary("horon-relay", "HORON_RELAY_BIN"), args, { cwd: this.#folder, env: {} });
    this.#programs.push(program);
    [, this.url = "", this.monitor = ""] = await program.printed(/^(\S+)\nmonitor: (\S+)\n/);
  }

  /** The process that was last started. */
  get program(): Program {
    const program = this.#programs.at(-1);
    if (!program) throw new Error("The relay has not been started.");
    return program;
  }

  /** Ends it as a crash would. */
  kill(): Promise<void> {
    return this.program.kill("SIGKILL");
  }

  /** Kills it if it still runs, and starts it on the same port and database. */
  async restart(): Promise<void> {
    await this.kill();
    await this.#serve(Number(new URL(this.url).port));
  }

  /** The value of one series, such as `devices` or `refusals_total{code="invalid"}`. */
  async metric(name: string): Promise<number> {
    const lines = (await (await fetch(`${this.monitor}/metrics`)).text()).split("\n");
    return Number(lines.find((line) => line.startsWith(`horon_relay_${name} `))?.split(" ")[1] ?? 0);
  }

  /** The bytes of every file that it has written: its default database, with the write-ahead log. */
  dump(): Buffer {
    return Buffer.concat(readdirSync(this.#folder).map((name) => readFileSync(join(this.#folder, name))));
  }

  /** All that it has printed, also before a restart. */
  logs(): string {
    return this.#programs.map(({ stdout, stderr }) => stdout + stderr).join("");
  }

  async close(): Promise<void> {
    await this.#programs.at(-1)?.kill("SIGKILL");
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
