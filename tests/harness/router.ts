// `horonrouter` in a throwaway installation: its config, its commands, and the server that they start.

import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Endpoint } from "./endpoint.ts";
import type { Api } from "./formats/format.ts";
import { builtBinary, type Installation } from "./installation.ts";
import type { Finished, Program, ProgramOptions } from "./program.ts";

/** The token of the client `editor`, in the variable `EDITOR_TOKEN`. */
export const TOKEN = "editor-token-7d41c09be2";

export interface RouterConfig {
  /** By default any free port on loopback. */
  listen?: string;
  /** Further lines before the first table. */
  top?: string;
  /** Lines for the table of the client `editor`. */
  editor?: string;
}

/** The key of an account that `Router.account` describes. */
export function keyOf(account: string): string {
  return `key-of-${account}-3e8a61f0d5`;
}

export class Router {
  readonly binary = builtBinary("horonrouter", "HORONROUTER_BIN");
  /** Adds to the installation's environment, for the router alone. Change it before the router starts. */
  readonly env: Record<string, string | undefined> = { EDITOR_TOKEN: TOKEN };
  readonly configFile: string;
  /** Where it keeps its files. */
  readonly folder: string;
  /** The base URL of the server that was last started. */
  url = "";
  readonly #horon: Installation;
  readonly #programs: Program[] = [];
  #server: Program | undefined;

  /** Disposing of the installation ends the router too. */
  constructor(horon: Installation) {
    this.#horon = horon;
    this.configFile = join(horon.home, "router.toml");
    this.folder = join(horon.home, "router");
    this.configure();
  }

  /** The table of an account at a scripted endpoint. Its key goes into `env`, and the endpoint then demands it. */
  account(name: string, endpoint: Endpoint, api: Api = "chat", lines = ""): string {
    const variable = `${name.toUpperCase().replace(/\W/g, "_")}_KEY`;
    this.env[variable] = keyOf(name);
    endpoint.key = keyOf(name);
    return `[accounts.${name}]\nbase_url = "${endpoint.url}"\napi = "${api}"\napi_key_env = "${variable}"\n${lines}`;
  }

  /** Writes `router.toml` anew, with these tables and the client `editor`. */
  configure(tables: string[] = [], { listen = "127.0.0.1:0", top = "", editor = "" }: RouterConfig = {}): void {
    const client = `[clients.editor]\ntoken_env = "EDITOR_TOKEN"\n${editor}`;
    this.write([`listen = "${listen}"`, top, ...tables, client, ""].join("\n"));
  }

  /** Replaces `router.toml` in one step, so that a running router never reads half of it. */
  write(content: string | Uint8Array): void {
    writeFileSync(`${this.configFile}.new`, content);
    renameSync(`${this.configFile}.new`, this.configFile);
  }

  /** Starts a command. */
  start(args: string[], options: ProgramOptions = {}): Program {
    const program = this.#horon.spawn(this.binary, args, { ...options, env: { ...this.env, ...options.env } });
    this.#programs.push(program);
    return program;
  }

  /** Runs a command to its end. */
  cli(args: string[], options?: ProgramOptions): Promise<Finished> {
    return this.start(args, options).finished;
  }

  /** What a command prints with `--json`. */
  async json(...args: string[]) {
    const { code, stdout, stderr } = await this.cli([...args, "--json"]);
    if (code !== 0) throw new Error(`horonrouter ${args.join(" ")} exited with ${code}:\n${stderr}`);
    return JSON.parse(stdout);
  }

  /** Starts the server, and gives its base URL once it listens. */
  async serve(...args: string[]): Promise<string> {
    this.#server = this.start(["serve", ...args]);
    [this.url] = await this.#server.printed(/\S+(?=\n)/);
    return this.url;
  }

  /** The server that was last started. */
  get server(): Program {
    if (!this.#server) throw new Error("The router has not been started.");
    return this.#server;
  }

  /** Asks the server to end, and waits for that. */
  stop(): Promise<void> {
    return this.server.kill("SIGTERM");
  }

  /** Ends the server as a crash would. */
  kill(): Promise<void> {
    return this.server.kill("SIGKILL");
  }

  /** All that its servers and commands have printed. */
  output(): string {
    return this.#programs.map(({ stdout, stderr }) => stdout + stderr).join("");
  }
}
