// A throwaway Postgres cluster on a free port of loopback.

import { execFile, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { locate } from "../../scripts/packages.js";
import { freePort } from "../../services/local/ports.js";

const run = promisify(execFile);

export interface PostgresOptions {
  /** Whether commits wait for the disk, as they do in a deployment. */
  durable?: boolean;
  /** A certificate and its key, in PEM, with which it offers TLS. */
  tls?: { cert: Buffer; key: Buffer };
}

function program(name: string): string {
  const initdb = locate("initdb");
  if (!initdb) throw new Error("PostgreSQL is missing: `npm test` installs it.");
  return join(dirname(realpathSync(initdb)), name);
}

/** Postgres refuses to run as root. */
function owner(): { uid: number; gid: number } | undefined {
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return process.getuid?.() === 0 ? { uid: id("-u"), gid: id("-g") } : undefined;
}

export class Postgres {
  url = "";
  readonly #folder = mkdtempSync(join(tmpdir(), "horon-postgres-"));
  readonly #owner = owner();
  readonly #options = { ...this.#owner, cwd: this.#folder, env: { LC_ALL: "C" } };
  #settings: string[] = [];
  #stop: (() => Promise<unknown>) | undefined;

  static async start(options: PostgresOptions = {}): Promise<Postgres> {
    const postgres = new Postgres();
    try {
      await postgres.#create(options);
      await postgres.resume();
    } catch (error) {
      await postgres.close();
      throw error;
    }
    return postgres;
  }

  async #create({ durable = false, tls }: PostgresOptions): Promise<void> {
    const give = (path: string) => this.#owner && chownSync(path, this.#owner.uid, this.#owner.gid);
    const file = (name: string, content: string | Buffer) => {
      const path = join(this.#folder, name);
      writeFileSync(path, content, { mode: 0o600 });
      give(path);
      return path;
    };
    give(this.#folder);
    const password = randomUUID();
    // SCRAM would cost a debug build of the relay a long while for each connection.
    const access = ["--username=relay", `--pwfile=${file("password", password)}`, "--auth=password"];
    await run(program("initdb"), ["--pgdata=data", "--no-sync", "--encoding=UTF8", ...access], this.#options);
    const port = await freePort();
    this.url = `postgres://relay:${password}@127.0.0.1:${port}/postgres`;
    this.#settings = [`port=${port}`, "listen_addresses=127.0.0.1", "unix_socket_directories=", `fsync=${durable}`];
    if (tls) {
      this.#settings.push("ssl=on", `ssl_cert_file=${file("cert", tls.cert)}`, `ssl_key_file=${file("key", tls.key)}`);
    }
  }

  /** Starts the server, on the same port and data after `stop`. */
  async resume(): Promise<void> {
    const args = ["-D", "data", ...this.#settings.map((setting) => `--${setting}`)];
    const server = spawn(program("postgres"), args, { ...this.#options, stdio: ["ignore", "ignore", "pipe"] });
    const exited = once(server, "exit");
    this.#stop = () => Promise.all([server.kill("SIGQUIT"), exited]);
    let log = "";
    await new Promise<void>((resolve, reject) => {
      server.stderr.on("data", (text) => {
        log = (log + text).slice(-4000);
        if (log.includes("ready to accept connections")) resolve();
      });
      exited.then(() => reject(new Error(`Postgres ended:\n${log}`)), reject);
    });
  }

  /** Ends the server as a crash would. */
  async stop(): Promise<void> {
    await this.#stop?.();
  }

  /** Runs SQL, and gives its rows as lines. */
  async query(sql: string): Promise<string> {
    const flags = ["--no-psqlrc", "--no-align", "--tuples-only", "--command", sql];
    return (await run(program("psql"), [...flags, this.url])).stdout.trim();
  }

  /** All that it holds, as SQL. Bytes are written as text where they are printable, so that a search finds words. */
  async dump(): Promise<string> {
    const env = { PGOPTIONS: "-c bytea_output=escape" };
    return (await run(program("pg_dump"), [this.url], { env, maxBuffer: 2 ** 28 })).stdout;
  }

  async close(): Promise<void> {
    await this.stop();
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
