// What real MCP servers and their config files do, and what becomes of a server that is removed or replaced.

import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { playCalls } from "../harness/calls.ts";
import { type Call, expect, type Installation, play, test } from "../harness/index.ts";
import type { Recorded } from "../harness/recorded.ts";

const FULL = ["--mode", "full"];
const LOOK: Call = ["mcp__s__look", {}];

/** Its argument says how it behaves. A call gives the `result` among its arguments, or else the server's folder. */
const SERVER = `
const { instructions, delay = 0, pages = { "": { tools: ["look"] } } } = JSON.parse(process.argv[2] ?? "{}");
let count = 0;
const answers = {
  initialize: () => ({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" }, instructions }),
  "tools/list": ({ cursor = "" } = {}) => {
    const { tools, next } = pages[cursor] ?? pages[""];
    return { tools: tools.map((name) => ({ name, inputSchema: { type: "object" } })), nextCursor: next?.replace("#", ++count) };
  },
  "tools/call": (call) => call.arguments.result ?? { content: [{ type: "text", text: process.cwd() }] },
};
setTimeout(() => require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const answer = answers[method] ? { result: answers[method](params) } : { error: { code: -32601, message: "No" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}), delay);
`;

function table(horon: Installation, habits: object = {}, name = "s"): string {
  const args = [horon.write("../tools/server.cjs", SERVER), JSON.stringify(habits)];
  return `[mcp.${name}]\ncommand = "node"\nargs = ${JSON.stringify(args)}\n`;
}

async function serve(horon: Installation, tables: string): Promise<void> {
  horon.configure({ tables });
  expect((await horon.cli(["mcp", "list", "--check"])).code).toBe(0);
}

async function trust(horon: Installation, file: object): Promise<void> {
  horon.write(".mcp.json", JSON.stringify(file));
  expect((await horon.cli(["trust", "--yes"])).code).toBe(0);
}

const offered = (request?: Recorded) =>
  request?.body.tools?.map((tool) => tool.function.name).filter((name) => name.startsWith("mcp_"));

test("structured content reaches the model once", async ({ horon, endpoint }) => {
  horon.configure({ tables: table(horon) });
  const giving = (structuredContent: object, ...texts: string[]): Call => [
    LOOK[0],
    { result: { structuredContent, content: texts.map((text) => ({ type: "text", text })) } },
  ];
  const calls = [
    giving({ names: ["alder"] }, "Found 1."),
    giving({ a: 1, b: 2 }, '{ "b": 2, "a": 1 }'),
    giving({ a: 1 }, 'Result: {"a": 1}'),
    giving({ result: ["alder", "birch"] }, "alder", "birch"),
    giving({ a: 1, b: 2 }, '{"a":1}'),
  ];
  expect(await play({ horon, endpoint }, calls, FULL)).toEqual([
    'Found 1.\n{"names":["alder"]}',
    '{ "b": 2, "a": 1 }',
    'Result: {"a": 1}',
    "alder\nbirch",
    '{"a":1}\n{"a":1,"b":2}',
  ]);
});

test("instructions are bounded and masked, and stay the same from the cache", async ({ horon, endpoint }) => {
  horon.write(".env", "DB_PASSWORD=Zq8vN3xK7pLw2Rt9\n");
  const long = ["a", "b", "c", "d"].map((name) => table(horon, { instructions: "Wörds. ".repeat(2000) }, name));
  horon.configure({ tables: table(horon, { instructions: "Look first.\nUse Zq8vN3xK7pLw2Rt9." }) + long.join("") });
  await play({ horon, endpoint }, []);
  await horon.cli(["stop"]);
  await play({ horon, endpoint }, []);
  const [first = "", second] = endpoint.turns.map((turn) => turn.texts("system")[0]);
  expect(first).toMatch(/server s says this of its own tools:\n> Look first\.\n> Use \[secret:DB_PASSWORD/);
  expect(first.match(/Wörds/g)?.length).toSatisfy((count: number) => count > 400 && count * 8 <= 6000);
  expect(second).toBe(first);
});

test.for([
  ["stands still", { "": { tools: ["a", "b"], next: "1" } }],
  ["goes round", { "": { tools: ["a"], next: "1" }, 1: { tools: [], next: "2" }, 2: { tools: ["b"], next: "1" } }],
  ["is always new", { "": { tools: ["a", "b"], next: "page #" } }],
] as const)("a cursor that %s gives each tool once", async ([, pages], { horon, endpoint }) => {
  horon.configure({ tables: table(horon, { pages }) });
  await play({ horon, endpoint }, []);
  expect(offered(endpoint.turns[0])).toEqual(["mcp__s__a", "mcp__s__b"]);
});

test("a run that nobody attends waits for a slow server", async ({ horon, endpoint }) => {
  horon.configure({ tables: table(horon, { delay: 6000 }) });
  await play({ horon, endpoint }, []);
  expect(offered(endpoint.turns[0])).toEqual([LOOK[0]]);
});

test("a project's server starts in its cwd, and is trusted with the script there", async ({ horon, endpoint }) => {
  horon.write("back end/server.cjs", SERVER);
  const look = async () => (await play({ horon, endpoint }, [LOOK], FULL))[0];
  const s = { command: "node", args: ["server.cjs"], cwd: "back end" };
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is VS Code's variable
  const inVsCode = { servers: { s: { ...s, type: "stdio", cwd: "${workspaceFolder}/back end" } }, inputs: [] };
  for (const file of [{ mcpServers: { s } }, { $schema: "x", s }, inVsCode]) {
    await trust(horon, file);
    expect(await look()).toBe(join(horon.project, "back end"));
  }
  horon.write("back end/server.cjs", `${SERVER}\n// Changed.`);
  expect(await look()).toContain("There is no tool");
});

test("the config's server takes a cwd only where the agent cannot write", async ({ horon, endpoint }) => {
  const tools = join(horon.root, "tools");
  horon.configure({ tables: `${table(horon)}cwd = "${tools}"` });
  expect(await play({ horon, endpoint }, [LOOK], FULL)).toEqual([tools]);
  mkdirSync(join(horon.project, "sub"));
  symlinkSync(join(horon.project, "sub"), join(horon.root, "link"));
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the config's variable
  for (const cwd of [".", "${PWD}", join(horon.project, "sub"), join(horon.root, "link")]) {
    horon.configure({ tables: `${table(horon)}cwd = "${cwd}"` });
    expect((await horon.cli(["mcp", "list", "--check"])).stderr).toContain("that the agent's commands can write");
  }
});

test("a removed server leaves the offer, and a namesake has none of its approvals", async ({ horon, endpoint }) => {
  await serve(horon, table(horon, { instructions: "first-words" }));
  const session = await horon.session();
  const asks = async () => (await playCalls(session, endpoint, [LOOK], ["always"])).asked.length;
  expect([await asks(), await asks()]).toEqual([1, 0]);
  await horon.cli(["mcp", "remove", "s"]);
  await playCalls(session, endpoint, []);
  expect(offered(endpoint.turns.at(-1))).toEqual([]);
  expect(endpoint.turns.at(-1)?.raw).not.toContain("first-words");
  await serve(horon, `${table(horon, { instructions: "first-words" })}env = { TOKEN = "renewed" }`);
  expect(await asks()).toBe(0);
  await serve(horon, table(horon, { instructions: "Another program" }));
  expect([await asks(), await asks()]).toEqual([1, 0]);
  expect(session.events.all("warning")).toMatchObject([
    { text: expect.stringContaining("tool(mcp__s__look) is dropped") },
  ]);
});

test("a rule for a whole server does not pass to the project's namesake", async ({ horon, endpoint }) => {
  horon.configure({ tables: table(horon) });
  await horon.cli(["rules", "allow", "tool(mcp__s__*)"]);
  await trust(horon, { s: { command: "node", args: [horon.write("own.cjs", SERVER)] } });
  expect(await play({ horon, endpoint }, [LOOK])).toEqual([expect.stringContaining("needs approval")]);
});
