// An MCP server for `crash.test.ts`. Its one tool adds a line to the file that its argument names.

import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

/** @type {Record<string, object>} */
const RESULTS = {
  initialize: {
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "notes", version: "1" },
  },
  "tools/list": { tools: [{ name: "add", inputSchema: { type: "object" } }] },
  "tools/call": { content: [{ type: "text", text: "Added." }] },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === "tools/call") appendFileSync(process.argv[2] ?? "", `${params.arguments.line}\n`);
  const result = RESULTS[method];
  const answer = result ? { result } : { error: { code: -32601, message: "Method not found" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
