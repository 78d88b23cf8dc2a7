// The boundaries between Horon's crates, and what in the output of `cargo metadata` breaks them.

/**
 * Each crate of the workspace, and those of the workspace that it may depend on, also in its tests.
 * @type {Record<string, string[]>}
 */
const ALLOWED = {
  "horon-desktop": ["agent-sdk", "login-shell", "oauth-redirect"],
  "horon-agent": [
    "base",
    "cli",
    "harness-api",
    "import",
    "login-shell",
    "media",
    "model-catalog",
    "model-wire",
    "provider-core",
    "session-store",
    "system",
  ],
  horonrouter: ["base", "harness-api", "model-catalog", "model-wire", "oauth-redirect", "provider-core", "system"],
  "horon-relay": [],
  "agent-sdk": ["harness-api"],
  "login-shell": [],
  base: ["provider-core"],
  cli: ["agent-sdk", "base", "harness-api", "login-shell", "oauth-redirect", "system"],
  "oauth-redirect": [],
  "harness-api": [],
  import: ["base", "harness-api", "session-store"],
  media: [],
  "model-catalog": ["model-wire", "provider-core"],
  "model-wire": ["provider-core"],
  "provider-core": [],
  "session-store": ["base"],
  system: ["base", "harness-api", "model-wire", "provider-core"],
};

const HEADLESS = "horon-agent";
const GUI =
  /^(tauri|wry|tao|muda|tray-icon|rfd|arboard|winit|egui|iced|slint|gtk\d?|gdk\w*|webkit\w*|webview2|x11\w*|wayland|objc2-app-kit|cocoa)($|-)/;

/**
 * @typedef {object} Metadata
 * @property {{ id: string, name: string, dependencies: { name: string, path?: string }[] }[]} packages
 * @property {string[]} workspace_members
 * @property {{ nodes: { id: string, dependencies: string[] }[] }} resolve
 */

/**
 * @param {Metadata} metadata
 * @returns {string[]} A sentence for each breach.
 */
export function breaches(metadata) {
  const members = metadata.packages.filter(({ id }) => metadata.workspace_members.includes(id));
  return members.flatMap(({ id, name, dependencies }) => {
    const allowed = ALLOWED[name];
    if (!allowed) return [`${name} has no row in scripts/check/graph.js.`];
    const forbidden = dependencies.filter((other) => other.path && !allowed.includes(other.name));
    return [
      ...forbidden.map((other) => `${name} must not depend on ${other.name}.`),
      ...(name === HEADLESS ? guiChains(metadata, id).map((chain) => `A GUI crate is in the daemon: ${chain}.`) : []),
    ];
  });
}

/**
 * The shortest way from a crate to each GUI crate that it reaches.
 * @param {Metadata} metadata
 * @param {string} start
 * @returns {string[]}
 */
function guiChains({ packages, resolve }, start) {
  const names = new Map(packages.map(({ id, name }) => [id, name]));
  const edges = new Map(resolve.nodes.map(({ id, dependencies }) => [id, dependencies]));
  const chains = new Map([[start, HEADLESS]]);
  const found = [];
  for (const [id, chain] of chains) {
    if (GUI.test(names.get(id) ?? "")) found.push(chain);
    else
      for (const next of edges.get(id) ?? []) if (!chains.has(next)) chains.set(next, `${chain} → ${names.get(next)}`);
  }
  return found;
}
