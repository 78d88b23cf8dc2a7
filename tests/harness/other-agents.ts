// The real Codex and opencode, run in an installation's home against a scripted endpoint of their own. Whatever else they
// would call goes to that endpoint as their proxy, which refuses it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { freePort } from "../../services/local/ports.js";
import { Endpoint } from "./endpoint.ts";
import { named } from "./formats/format.ts";
import { type Installation, REPOSITORY } from "./installation.ts";
import type { Program } from "./program.ts";
import type { Reply } from "./replies.ts";

function installed(path: string): string {
  const program = join(REPOSITORY, "tests/agents/node_modules", path);
  if (!existsSync(program)) throw new Error(`${program} is missing: run \`npm ci --prefix tests/agents\`.`);
  return program;
}

async function modelFor(): Promise<{ model: Endpoint; env: Record<string, string> }> {
  const model = await Endpoint.start();
  onTestFinished(() => model.close());
  // Its checks are of what Horon sends.
  model.strict = false;
  const { origin } = model;
  const closed = { HTTP_PROXY: origin, HTTPS_PROXY: origin, NO_PROXY: "127.0.0.1", npm_config_registry: origin };
  return { model, env: { ...closed, DO_NOT_TRACK: "1", SHELL: "/bin/bash" } };
}

/** A Responses reply that calls a tool whose input is plain text. */
export function freeform(name: string, input: string): Reply {
  const item = { type: "custom_tool_call", call_id: `call_${name}`, name, input };
  const response = { id: "resp_scripted" };
  const events = [
    { type: "response.created", response },
    { type: "response.output_item.done", item },
    { type: "response.completed", response },
  ];
  return { parts: events.map(named) };
}

interface CodexMessage {
  id?: number;
  method?: string;
  error?: unknown;
  result?: { thread?: { id: string }; turn?: { id: string } };
}

/** Codex's app server, which its terminal and its editors talk to. */
export class Codex {
  readonly model: Endpoint;
  readonly #program: Program;
  readonly #messages: AsyncIterator<string>;
  #calls = 0;
  #turnsEnded = 0;

  private constructor(model: Endpoint, program: Program) {
    this.model = model;
    this.#program = program;
    this.#messages = createInterface({ input: program.child.stdout })[Symbol.asyncIterator]();
  }

  static async start(horon: Installation): Promise<Codex> {
    const { model, env } = await modelFor();
    const off = ["plugins", "apps", "api_key_model_discovery", "daemon_auto_start", "shell_snapshot"];
    const config = [
      'model_provider = "scripted"\napproval_policy = "never"\nsandbox_mode = "danger-full-access"',
      "check_for_update_on_startup = false\n[analytics]\nenabled = false\n[features]",
      ...off.map((feature) => `${feature} = false`),
      `[model_providers.scripted]\nname = "scripted"\nbase_url = "${model.url}"\nwire_api = "responses"\n`,
    ];
    horon.write(join(horon.user, ".codex/config.toml"), config.join("\n"));
    const args = [installed("@openai/codex/bin/codex.js"), "app-server"];
    const codex = new Codex(model, horon.spawn(process.execPath, args, { env, input: null, group: true }));
    await codex.call("initialize", { clientInfo: { name: "tests", version: "1" } });
    return codex;
  }

  /** Gives the id of the thread or the turn that it made, if any. */
  async call(method: string, params: object): Promise<string> {
    const id = ++this.#calls;
    this.#program.child.stdin.write(`${JSON.stringify({ id, method, params })}\n`);
    for (;;) {
      const message = await this.#next();
      if (message.id !== id || message.method) continue;
      if (message.error) throw new Error(`${method}: ${JSON.stringify(message.error)}`);
      return message.result?.turn?.id ?? message.result?.thread?.id ?? "";
    }
  }

  /** Makes a call that begins a turn, and waits for that turn's end. */
  async finish(method: string, params: object, during?: (turn: string) => Promise<unknown>): Promise<string> {
    const before = this.#turnsEnded;
    const turn = await this.call(method, params);
    await during?.(turn);
    while (this.#turnsEnded === before) await this.#next();
    return turn;
  }

  prompt(threadId: string, text: string, ...more: object[]): Promise<string> {
    return this.finish("turn/start", { threadId, input: [{ type: "text", text }, ...more] });
  }

  async quit(): Promise<void> {
    this.#program.child.stdin.end();
    await this.#program.finished;
  }

  async #next(): Promise<CodexMessage> {
    const { done, value } = await this.#messages.next();
    if (done) throw new Error(`Codex has ended:\n${this.#program.stderr}`);
    const message: CodexMessage = JSON.parse(value);
    if (message.method === "turn/completed") this.#turnsEnded++;
    return message;
  }
}

/** opencode's server, which its terminal talks to. */
export class Opencode {
  readonly model: Endpoint;
  readonly program: Program;
  readonly #origin: string;

  private constructor(model: Endpoint, program: Program, origin: string) {
    this.model = model;
    this.program = program;
    this.#origin = origin;
  }

  static async start(horon: Installation): Promise<Opencode> {
    const { model, env } = await modelFor();
    const m = { limit: { context: 1e6, output: 8000 }, modalities: { input: ["text", "image"], output: ["text"] } };
    const scripted = { npm: "@ai-sdk/openai-compatible", options: { baseURL: model.url, apiKey: "-" }, models: { m } };
    const config = { model: "scripted/m", provider: { scripted }, permission: "allow", snapshot: false };
    horon.write(join(horon.user, ".config/opencode/opencode.json"), JSON.stringify(config));
    for (const name of ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"]) {
      env[`OPENCODE_DISABLE_${name}`] = "1";
    }
    // Asked for any port, it would try its usual one first.
    const port = await freePort();
    const binary = installed(`opencode-linux-${process.arch === "x64" ? "x64-baseline" : process.arch}/bin/opencode`);
    const program = horon.spawn(binary, ["serve", "--pure", "--port", String(port)], { env, group: true });
    await program.printed(/listening/);
    return new Opencode(model, program, `http://127.0.0.1:${port}`);
  }

  async get(path: string): Promise<string> {
    return (await fetch(this.#origin + path)).text();
  }

  async post(path: string, body: object = {}): Promise<{ id: string; info: { parentID: string } }> {
    const headers = { "content-type": "application/json" };
    const response = await fetch(this.#origin + path, { method: "POST", headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path}: ${text}`);
    return JSON.parse(text);
  }

  /** Waits for the turn's end, and gives the prompt's id. */
  async prompt(session: string, text: string, ...more: object[]): Promise<string> {
    const { info } = await this.post(`/session/${session}/message`, { parts: [{ type: "text", text }, ...more] });
    return info.parentID;
  }
}
