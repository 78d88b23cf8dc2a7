// The client that the conformance suite starts for a scenario: a new installation of Horon, used as a person would use
// it. They add the server, sign in when Horon says so, and have a scripted model call each tool that it is offered.

import type { McpServerInfo } from "@horon/sdk";
import {
  type Call,
  call,
  Endpoint,
  Installation,
  say,
  startKeyring,
  whileAnswering,
} from "../../tests/harness/parts.ts";

/** Horon never signs in by itself, so this is the person's patience. */
const MOST_SIGN_INS = 3;
const CLIENT_METADATA = "https://conformance-test.local/client-metadata.json";
const PREFIX = "mcp__suite__";

interface Context {
  client_id?: string;
  client_secret?: string;
  toolCalls?: { name: string; arguments: Record<string, unknown> }[];
}

interface Schema {
  required?: string[];
  properties?: Record<string, { type?: string }>;
}

const context: Context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const scenario = process.env.MCP_CONFORMANCE_SCENARIO ?? "";
const endpoint = await Endpoint.start();
const horon = new Installation(endpoint);
try {
  await use(process.argv.at(-1) ?? "");
} finally {
  await horon.dispose();
  await endpoint.close();
}

async function use(url: string): Promise<void> {
  if (scenario.startsWith("auth/")) await startKeyring(horon);
  horon.env.SUITE_SECRET = context.client_secret;
  const keys = [
    `url = "${url}"`,
    // This scenario only compares the address. Another would fetch it, and so leave this computer.
    scenario === "auth/basic-cimd" ? `oauth.client_metadata_url = "${CLIENT_METADATA}"` : "",
    context.client_id ? `oauth.client_id = "${context.client_id}"` : "",
    context.client_secret ? 'oauth.client_secret_env = "SUITE_SECRET"' : "",
  ];
  horon.configure({ tables: `[mcp.suite]\n${keys.join("\n")}` });
  const client = await horon.client();
  const status = async (check: boolean) => (await client.call("mcp.list", { check })).servers[0] as McpServerInfo;
  for (let signIns = 0; ; signIns++) {
    if ((await status(true)).status === "running") await callTools();
    const server = await status(false);
    if (server.status === "running") return;
    if (server.status !== "needs_login" || signIns === MOST_SIGN_INS) throw new Error(server.error ?? server.status);
    await signIn();
  }
}

/** The suite's issuers send the browser straight back. */
async function signIn(): Promise<void> {
  const login = horon.start(["mcp", "login", "suite", "--no-browser"]);
  const [page] = await login.printed(/^http:\/\/localhost:\S+(?=\n)/m);
  await fetch(page);
  const { code, stderr } = await login.finished;
  if (code !== 0 && !stderr.includes("Signed in")) throw new Error(stderr);
}

async function callTools(): Promise<void> {
  const session = await horon.session({ mode: "full" });
  let calls: Call[] | undefined;
  endpoint.fallback = ({ body }) => {
    calls ??= callsOf(new Map(body.tools?.map((tool) => [tool.function.name, tool.function.parameters as Schema])));
    const next = calls.shift();
    return next ? call(...next) : say("Done");
  };
  const turn = async () => {
    await session.prompt("Call the tools");
    await session.events.next("turn_ended");
  };
  // A form is sent with its defaults.
  await whileAnswering(session, () => ({ decision: "allow", values: {} }), turn);
  for (const { output } of session.events.all("tool_finished")) console.log(output);
  if (scenario === "http-standard-headers") await attachAndPrompt();
}

/** Uses the server's prompt and resources too, whose requests have headers of their own. */
async function attachAndPrompt(): Promise<void> {
  const { client, prompt } = await horon.session({ mode: "full" });
  const { prompts, resources } = await client.call("mcp.offers", { cwd: horon.project });
  const [{ server = "", uri = "" } = {}] = resources;
  // The suite's are empty, which Horon refuses once it has asked for them.
  await prompt(`/${prompts[0]?.command}`).catch(console.log);
  await prompt(`@${server}:${uri}`, { resources: [{ server, uri }] }).catch(console.log);
}

function callsOf(offered: Map<string, Schema>): Call[] {
  if (context.toolCalls) return context.toolCalls.map((given) => [PREFIX + given.name, given.arguments]);
  const echoed = offered.get(`${PREFIX}json_schema_2020_12_tool`);
  if (echoed) return [[`${PREFIX}json_schema_echo`, { schema: echoed }]];
  const example = ({ required = [], properties }: Schema) =>
    Object.fromEntries(required.map((name) => [name, properties?.[name]?.type === "number" ? 2 : "text"]));
  return [...offered].filter(([name]) => name.startsWith(PREFIX)).map(([name, schema]) => [name, example(schema)]);
}
