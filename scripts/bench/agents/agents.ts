// Horon and its peers: how each is configured for the scripted endpoint, how it is started, and how its tools are called.
// Updates, telemetry and first-run dialogs are off, and all else is as it comes.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Api, type Call, type Endpoint, type Installation, MODEL } from "../../../tests/harness/parts.ts";
import { peerFile } from "./install.ts";

/** What can be given a home. */
export interface Startable {
  name: string;
  /** Writes its configuration into the home, adds to the home's environment, and gives the command that opens it. */
  setUp(home: Installation, endpoint: Endpoint): string[];
}

/** The replacement of one line. */
export interface Edit {
  path: string;
  before: string;
  after: string;
}

export interface Agent extends Startable {
  api: Api;
  /** The argument before a prompt that makes it answer and exit. */
  oneShot: string;
  /** What a model would send to have it do these. */
  calls: {
    read(path: string): Call;
    edit(edit: Edit): Call;
    run(command: string): Call;
  };
  hasSandbox: boolean;
  /** Where in the home it keeps what it needs to undo a turn's changes, if it can. */
  undoFolder?: string;
}

/** So large that no agent compacts. */
const CONTEXT_WINDOW = 1_000_000;

export const HORON: Agent = {
  name: "Horon",
  setUp(home) {
    home.configure({ profile: `context_window = ${CONTEXT_WINDOW}` });
    return [home.binary];
  },
  api: "chat",
  oneShot: "run",
  calls: {
    read: (path) => ["read", { path }],
    edit: ({ path, before, after }) => ["edit", { path, old_string: before, new_string: after }],
    run: (command) => ["bash", { command }],
  },
  hasSandbox: true,
  undoFolder: ".horon-agent/restore",
};

/** How a file was written decides in what pieces it is paged in, so a build is written anew, as a package's program is. */
export function installedCopy(name: string, program: string): Agent {
  const setUp: Agent["setUp"] = (home, endpoint) => {
    HORON.setUp(home, endpoint);
    const copy = join(home.root, "horon-agent");
    writeFileSync(copy, readFileSync(program), { mode: 0o755, flush: true });
    home.env.HORON_AGENT_BIN = copy;
    return [copy];
  };
  return { ...HORON, name, setUp };
}

export const JCODE: Agent = {
  name: "jcode",
  setUp(home, endpoint) {
    Object.assign(home.env, { JCODE_NO_TELEMETRY: "1", JCODE_MEMORY_ENABLED: "0" });
    const config = `[providers.bench]
type = "openai-compatible"
base_url = "${endpoint.url}"
api_key_env = "SCRIPTED_KEY"
default_model = "${MODEL}"
[[providers.bench.models]]
id = "${MODEL}"
context_window = ${CONTEXT_WINDOW}
`;
    home.write(join(home.user, ".jcode/config.toml"), config);
    // It greets a new user for five launches.
    home.write(join(home.user, ".jcode/setup_hints.json"), JSON.stringify({ launch_count: 100 }));
    const program = peerFile("@1jehuang/jcode-linux-x64/bin/jcode-linux-x86_64.bin");
    return [program, "--no-update", "--provider-profile", "bench"];
  },
  api: "chat",
  oneShot: "run",
  calls: {
    read: (path) => ["read", { file_path: path, intent: "Read" }],
    edit: ({ path, before, after }) => [
      "edit",
      { file_path: path, old_string: before, new_string: after, intent: "Edit" },
    ],
    run: (command) => ["bash", { command, intent: "Check" }],
  },
  hasSandbox: false,
};

export const PI: Agent = {
  name: "pi",
  setUp(home, endpoint) {
    Object.assign(home.env, { PI_OFFLINE: "1", PI_TELEMETRY: "0" });
    const models = [{ id: MODEL, contextWindow: CONTEXT_WINDOW }];
    const bench = { baseUrl: endpoint.url, api: "openai-completions", apiKey: "SCRIPTED_KEY", models };
    home.write(join(home.user, ".pi/agent/models.json"), JSON.stringify({ providers: { bench } }));
    const program = peerFile("@mariozechner/pi-coding-agent/dist/cli.js");
    return [process.execPath, program, "--provider", "bench", "--model", MODEL];
  },
  api: "chat",
  oneShot: "--print",
  calls: {
    read: (path) => ["read", { path }],
    edit: ({ path, before, after }) => ["edit", { path, edits: [{ oldText: before, newText: after }] }],
    run: (command) => ["bash", { command }],
  },
  hasSandbox: false,
};

export const OPENCODE: Agent = {
  name: "opencode",
  setUp(home, endpoint) {
    for (const name of ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"]) {
      home.env[`OPENCODE_DISABLE_${name}`] = "1";
    }
    const options = { baseURL: endpoint.url, apiKey: "{env:SCRIPTED_KEY}" };
    const models = { [MODEL]: { limit: { context: CONTEXT_WINDOW, output: 8_000 } } };
    const provider = { bench: { npm: "@ai-sdk/openai-compatible", options, models } };
    const config = { model: `bench/${MODEL}`, provider };
    home.write(join(home.user, ".config/opencode/opencode.json"), JSON.stringify(config));
    return [peerFile("opencode-linux-x64/bin/opencode"), "--pure"];
  },
  api: "chat",
  oneShot: "run",
  calls: {
    read: (path) => ["read", { filePath: path }],
    edit: ({ path, before, after }) => ["edit", { filePath: path, oldString: before, newString: after }],
    run: (command) => ["bash", { command }],
  },
  hasSandbox: false,
  undoFolder: ".local/share/opencode/snapshot",
};

export const CODEX: Agent = {
  name: "Codex",
  setUp(home, endpoint) {
    // These would ask its maker's servers.
    const off = ["plugins", "apps", "api_key_model_discovery", "daemon_updates"];
    const config = `model = "${MODEL}"
model_provider = "bench"
model_context_window = ${CONTEXT_WINDOW}
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
${off.map((feature) => `${feature} = false`).join("\n")}
[projects.${JSON.stringify(home.project)}]
trust_level = "trusted"
[model_providers.bench]
name = "bench"
base_url = "${endpoint.url}"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
`;
    home.write(join(home.user, ".codex/config.toml"), config);
    const daemon = { updater: { autoUpdateEnabled: false } };
    home.write(join(home.user, ".codex/app-server-daemon/settings.json"), JSON.stringify(daemon));
    return [peerFile("@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex")];
  },
  api: "responses",
  oneShot: "exec",
  // It has no tool that reads, and with a model that it does not know, none that edits. It picks a patch out of a command.
  calls: {
    read: (path) => ["exec_command", { cmd: `cat ${path}` }],
    edit({ path, before, after }) {
      const patch = `*** Begin Patch\n*** Update File: ${path}\n@@\n-${before}\n+${after}\n*** End Patch`;
      return ["exec_command", { cmd: `apply_patch <<'END'\n${patch}\nEND` }];
    },
    run: (cmd) => ["exec_command", { cmd }],
  },
  hasSandbox: true,
};
