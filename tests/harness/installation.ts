// A throwaway installation of Horon: its own user, home, project and runtime folders, and a config that points at a
// scripted endpoint. Nothing of the real user's reaches it but `PATH`, and disposing of it ends all that it started.

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { createConnection } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type Client, connect, findLocations, type Methods, type SessionId, type Settings } from "@horon/sdk/node";
import { type Endpoint, MODEL } from "./endpoint.ts";
import { Follower } from "./follow.ts";
import type { Api } from "./formats/format.ts";
import { type Finished, Program, type ProgramOptions } from "./program.ts";

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));
/** The profile's key, in the variable `SCRIPTED_KEY`. */
export const KEY = "scripted-key-5b1f0c7e9a";

/** The path of a binary in the debug build, unless a variable names another. */
function binaryPath(name: string, variable: string): string {
  const built = resolve(REPOSITORY, process.env.CARGO_TARGET_DIR ?? "target", "debug", name);
  return resolve(process.env[variable] || (process.platform === "win32" ? `${built}.exe` : built));
}

/** The same path, but it throws if nothing is there. */
export function builtBinary(name: string, variable: string): string {
  const path = binaryPath(name, variable);
  if (!existsSync(path)) throw new Error(`${path} is missing: run \`cargo build -p ${name}\` or set ${variable}.`);
  return path;
}

export interface ConfigExtras {
  /** The profile's format. Left out, the profile names none. */
  api?: Api;
  /** Lines for the profile's table. */
  profile?: string;
  /** Further tables. */
  tables?: string;
}

/** A session and a client that follows it from its start. */
export interface Conversation {
  id: SessionId;
  client: Client;
  events: Follower;
  /** Sends a prompt whose approvals the test can answer. */
  prompt(text: string, rest?: Partial<Methods["session.prompt"]["params"]>): Promise<unknown>;
}

export class Installation {
  /** Not under `/tmp`, which a sandbox replaces. */
  readonly root = realpathSync(mkdtempSync(join(process.platform === "win32" ? tmpdir() : "/var/tmp", "horon-")));
  /** `HOME`. */
  readonly user = join(this.root, "user");
  /** Horon's home. */
  readonly home = join(this.user, ".horon-agent");
  readonly project: string;
  readonly runtime = join(this.root, "run");
  /** What the CLI, the clients and the window get. Change it before they start. */
  readonly env: Record<string, string | undefined> = {
    PATH: process.env.PATH,
    SystemRoot: process.env.SystemRoot,
    LANG: "C.UTF-8",
    HOME: this.user,
    HORON_AGENT_HOME: this.home,
    HORON_AGENT_RUNTIME_DIR: this.runtime,
    HORON_AGENT_BIN: binaryPath("horon-agent", "HORON_AGENT_BIN"),
    XDG_RUNTIME_DIR: this.runtime,
    SCRIPTED_KEY: KEY,
  };
  readonly #endpoint: Endpoint;
  readonly #clients: Client[] = [];
  readonly #programs: Program[] = [];

  constructor(endpoint: Endpoint, projectName = "project") {
    this.project = join(this.root, projectName);
    this.#endpoint = endpoint;
    for (const folder of [this.home, this.project, this.runtime]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(join(this.user, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
    this.configure();
  }

  /** It need not be built until it is used, as the router runs without it. */
  get binary(): string {
    return builtBinary("horon-agent", "HORON_AGENT_BIN");
  }

  get configFile(): string {
    return join(this.home, "config.toml");
  }

  /** Writes `config.toml` anew, with the profile `scripted`. */
  configure({ api, profile = "", tables = "" }: ConfigExtras = {}): void {
    const lines = [
      "[provider]",
      'default_provider = "scripted"',
      "[providers.scripted]",
      `base_url = "${this.#endpoint.url}"`,
      api ? `api = "${api}"` : 'auth = "bearer"',
      'api_key_env = "SCRIPTED_KEY"',
      `default_model = "${MODEL}"`,
    ];
    writeFileSync(this.configFile, [...lines, profile, tables, ""].join("\n"));
  }

  /** Writes a file, with its folders, and gives its path. A relative path is in the project. */
  write(path: string, content: string | Uint8Array): string {
    const file = resolve(this.project, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  }

  /** Like `write`, but the file may be run. */
  writeProgram(path: string, content: string): string {
    const file = this.write(path, content);
    chmodSync(file, 0o755);
    return file;
  }

  read(path: string): string {
    return readFileSync(resolve(this.project, path), "utf8");
  }

  exists(path: string): boolean {
    return existsSync(resolve(this.project, path));
  }

  /** Runs git in the project. */
  git(...args: string[]): string {
    return execFileSync("git", args, { cwd: this.project, env: this.env, encoding: "utf8", stdio: "pipe" });
  }

  /** Makes the project a repository on `main`, with all its files committed. */
  commitProject(): void {
    this.git("init", "--initial-branch=main");
    this.git("add", "--all");
    this.git("commit", "--allow-empty", "--message=Start");
  }

  /** Starts any program, in the project. `env` adds to the installation's. */
  spawn(program: string, args: string[], options: ProgramOptions = {}): Program {
    const started = new Program(program, args, { cwd: this.project, ...options, env: { ...this.env, ...options.env } });
    this.#programs.push(started);
    return started;
  }

  /** Starts `horon-agent`. */
  start(args: string[], options?: ProgramOptions): Program {
    return this.spawn(this.binary, args, options);
  }

  /** Starts a shell line at a terminal of its own, at which the test types. `horon` in it is `horon-agent`. */
  atTerminal(line: string, env: ProgramOptions["env"] = {}): Program {
    const script = `horon() { "$HORON_AGENT_BIN" "$@"; }; ${line}`;
    return this.spawn("script", ["-qec", script, "/dev/null"], { input: null, env: { SHELL: "/bin/bash", ...env } });
  }

  /** Runs `horon-agent` to its end. */
  cli(args: string[], options?: ProgramOptions): Promise<Finished> {
    return this.start(args, options).finished;
  }

  /** A new client, which starts the daemon if need be. `env` adds to the installation's. */
  async client(env: ProgramOptions["env"] = {}): Promise<Client> {
    const client = await connect({ name: "tests", env: { ...this.env, ...env } });
    this.#clients.push(client);
    return client;
  }

  /** A new session in the project, on a client of its own. */
  async session(settings: Settings = {}): Promise<Conversation> {
    const client = await this.client();
    const { id } = await client.call("session.create", { cwd: this.project, settings });
    return {
      id,
      client,
      events: await Follower.start(client, id),
      prompt: (text, rest) =>
        client.call("session.prompt", { session: id, id: randomUUID(), text, options: { interactive: true }, ...rest }),
    };
  }

  /** The daemon's process id, if one answers. */
  async daemonPid(): Promise<number | undefined> {
    const socket = createConnection(findLocations(this.env).daemonSocket);
    try {
      socket.write('{"command":"status"}\n');
      const [answer] = await once(socket, "data", { signal: AbortSignal.timeout(30_000) });
      return JSON.parse(answer.toString()).pid;
    } catch {
      return undefined;
    } finally {
      socket.destroy();
    }
  }

  /** Ends the daemon as a crash would, and returns once its sockets are dead. Open clients start another. */
  async killDaemon(): Promise<void> {
    const pid = await this.daemonPid();
    if (!pid) throw new Error("No daemon is running.");
    const socket = createConnection(findLocations(this.env).daemonSocket).on("error", () => {});
    await once(socket, "connect");
    process.kill(pid, "SIGKILL");
    await new Promise((resolve) => socket.resume().on("close", resolve));
  }

  /** All that the daemon has logged. */
  logs(): string {
    const folder = join(this.home, "logs");
    const names = existsSync(folder) ? readdirSync(folder).sort() : [];
    return names.map((name) => this.read(join(folder, name))).join("");
  }

  async dispose(): Promise<void> {
    for (const client of this.#clients) client.close();
    // First, as an open window would start the daemon again.
    for (const program of this.#programs.toReversed()) await program.end();
    const pid = await this.daemonPid();
    if (pid) {
      // Stopping also ends the daemon's commands, which killing would leave behind.
      const timer = setTimeout(() => process.kill(pid, "SIGKILL"), 20_000);
      const { code } = await this.cli(["stop"], { cwd: this.root }).finally(() => clearTimeout(timer));
      if (code !== 0 && (await this.daemonPid())) await this.killDaemon();
    }
    await rm(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
