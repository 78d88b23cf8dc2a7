// Horon and its peers: how each is configured for the scripted endpoint, how it is started, and what its editor looks like.
// Updates, telemetry and first-run dialogs are off, and all else is as it comes.

import { join } from "node:path";
import { type Endpoint, type Installation, MODEL } from "../../../tests/harness/parts.ts";
import { peerFile } from "./install.ts";

export interface Agent {
  name: string;
  /** Writes its configuration into the home, adds to the home's environment, and gives the command that opens it. */
  setUp(home: Installation, endpoint: Endpoint): string[];
  /** Matches a screen on which its editor holds this text. Empty text matches any editor. */
  editor(text: string): RegExp;
  /** Whether it leaves it to the shell to turn off the terminal's own echo and lines. */
  needsRawMode?: boolean;
}

const CONTEXT_WINDOW = 200_000;

export const HORON: Agent = {
  name: "Horon",
  setUp(home) {
    home.configure({ profile: `context_window = ${CONTEXT_WINDOW}` });
    return [home.binary];
  },
  editor: (text) => new RegExp(`^› ?${text}`, "m"),
};

const JCODE: Agent = {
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
  editor: (text) => new RegExp(`^ *\\d+> ?${text}`, "m"),
};

const PI: Agent = {
  name: "pi",
  setUp(home, endpoint) {
    Object.assign(home.env, { PI_OFFLINE: "1", PI_TELEMETRY: "0" });
    const models = [{ id: MODEL, contextWindow: CONTEXT_WINDOW }];
    const bench = { baseUrl: endpoint.url, api: "openai-completions", apiKey: "SCRIPTED_KEY", models };
    home.write(join(home.user, ".pi/agent/models.json"), JSON.stringify({ providers: { bench } }));
    const program = peerFile("@mariozechner/pi-coding-agent/dist/cli.js");
    return [process.execPath, program, "--provider", "bench", "--model", MODEL];
  },
  editor: (text) => new RegExp(`^─+\\n${text}.*\\n─+$`, "m"),
};

const CODEX: Agent = {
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
  editor: (text) => new RegExp(`^› ?${text}`, "m"),
};

/** No agent: it shows a prompt and repeats keys, so its times are the benchmark's own share. */
export const FLOOR: Agent = {
  name: "cat",
  setUp: (home) => ["cat", home.write(join(home.root, "prompt"), `\n${MODEL}\n› `), "-"],
  editor: HORON.editor,
  needsRawMode: true,
};

export const PEERS = [JCODE, PI, CODEX];
