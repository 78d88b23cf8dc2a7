// MCP servers for a test: the reference ones from npm, and two in `tests/fixtures/mcp`.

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
export async function serveOverHttp(horon: Installation, name: "everything" | "modern", env = {}) {
  const transport = name === "everything" ? "streamableHttp" : "http";
  const preload = pathToFileURL(fixture("loopback")).href;
  const program = horon.spawn(process.execPath, ["--import", preload, SERVERS[name], transport], { env });
  const [, port] = await program.printed(/listening: .*"port":(\d+)/);
  return { program, port, url: `http://127.0.0.1:${port}/mcp` };
}
