// MCP servers for a test: the reference ones from npm, and our own in `tests/fixtures/mcp`.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Installation, REPOSITORY } from "./installation.ts";

const reference = (name: string) => join(REPOSITORY, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const fixture = (name: string) => join(REPOSITORY, `tests/fixtures/mcp/${name}.js`);

export const SERVERS = {
  everything: reference("everything"),
  filesystem: reference("filesystem"),
  modern: fixture("modern"),
  awkward: fixture("awkward"),
  asking: fixture("asking"),
  scripted: fixture("scripted"),
};

/** The arguments of `node` for a stdio server. The last one marks it as this installation's. */
export function serverArguments(horon: Installation, name: keyof typeof SERVERS, ...habits: string[]): string[] {
  return [SERVERS[name], ...(name === "everything" ? ["stdio"] : habits), horon.project];
}

/** The config's table for a stdio server. */
export function serverTable(horon: Installation, name: keyof typeof SERVERS, ...habits: string[]): string {
  return `[mcp.${name}]\ncommand = "node"\nargs = ${JSON.stringify(serverArguments(horon, name, ...habits))}\n`;
}

/** The ids of this installation's stdio servers and their children. */
export function serverProcesses(horon: Installation): number[] {
  const lines = execFileSync("ps", ["-A", "-ww", "-o", "pid=,args="], { encoding: "utf8" }).split("\n");
  return lines.filter((line) => /node /.test(line) && line.endsWith(horon.project)).map((line) => parseInt(line, 10));
}

/** Starts a server over HTTP on loopback. */
export async function serveOverHttp(horon: Installation, name: "everything" | "modern" | "asking", env = {}) {
  const transport = name === "everything" ? "streamableHttp" : "http";
  const preload = pathToFileURL(fixture("loopback")).href;
  const program = horon.spawn(process.execPath, ["--import", preload, SERVERS[name], transport], { env });
  const [, port] = await program.printed(/listening: .*"port":(\d+)/);
  return { program, port, url: `http://127.0.0.1:${port}/mcp` };
}

/** Configures the servers and returns once they are up, so that a busy machine cannot make a turn go on without them. */
export async function startServers(horon: Installation, tables: string): Promise<void> {
  horon.configure({ tables });
  const { code, stdout, stderr } = await horon.cli(["mcp", "list", "--check"]);
  if (code !== 0) throw new Error(`A server did not start: ${stdout}${stderr}`);
}

/** The config's table for a server over either transport. */
export async function tableOver(horon: Installation, name: "everything" | "asking", transport: string, env = {}) {
  if (transport === "stdio") return serverTable(horon, name);
  return `[mcp.${name}]\nurl = "${(await serveOverHttp(horon, name, env)).url}"\n`;
}

/** The bodies of the MCP requests in a ledger. One that is not kept is empty. */
export async function sentToServers(horon: Installation, session: string): Promise<string[]> {
  const listed = await horon.cli(["egress", "list", session, "--json"]);
  const entries: { id: number; purpose: string }[] = JSON.parse(listed.stdout);
  const show = async ({ id }: { id: number }) =>
    (await horon.cli(["egress", "show", session, `${id}`, "--raw"])).stdout;
  return Promise.all(entries.filter(({ purpose }) => purpose === "mcp").map(show));
}
