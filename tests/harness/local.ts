// What a model on this computer needs, scripted: a hub with one model, and a `llama-server` that passes requests on to
// the scripted endpoint.

import { createHash } from "node:crypto";
import { delimiter, dirname } from "node:path";
import type { Endpoint } from "./endpoint.ts";
import type { Installation } from "./installation.ts";
import { json } from "./replies.ts";

export const WEIGHTS = Buffer.from(`GGUF${"weights ".repeat(20_000)}`);

/** Serves `repository` with the quant Q4_K_M, and gives the path of that file's page. */
export function serveHub(horon: Installation, endpoint: Endpoint, repository = "maker/tiny"): string {
  horon.env.HF_ENDPOINT = endpoint.origin;
  const lfs = { oid: createHash("sha256").update(WEIGHTS).digest("hex") };
  const files = [{ path: "README.md" }, { path: "tiny-Q4_K_M.gguf", size: WEIGHTS.length, lfs }];
  endpoint.pages.set(`/api/models/${repository}/tree/main`, json(files));
  const page = `/${repository}/resolve/main/tiny-Q4_K_M.gguf`;
  endpoint.pages.set(page, ({ headers }) => {
    const from = Number(/\d+/.exec(headers.range ?? "")?.[0] ?? 0);
    return { status: from > 0 ? 206 : 200, parts: [WEIGHTS.subarray(from)] };
  });
  return page;
}

export interface Start {
  pid: number;
  args: string[];
}

/** Puts it on the path, and gives a way to list its starts. It refuses a model whose name holds `broken`. */
export function installServer(horon: Installation, endpoint: Endpoint): () => Start[] {
  const log = horon.write(`${horon.root}/starts.jsonl`, "");
  const program = horon.writeProgram(
    `${horon.root}/llama/llama-server`,
    `#!${process.execPath}
    const http = require("node:http"), args = process.argv.slice(2), after = (flag) => args[args.indexOf(flag) + 1];
    require("node:fs").appendFileSync(${JSON.stringify(log)}, JSON.stringify({ pid: process.pid, args }) + "\\n");
    if (after("--model").includes("broken")) process.exit(console.error("error: unknown architecture") ?? 1);
    let looks = 0;
    http.createServer((request, response) => {
      if (request.url === "/health") return response.writeHead(++looks < 3 ? 503 : 200).end();
      const { method, headers } = request;
      const answer = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
      request.pipe(http.request("${endpoint.origin}" + request.url, { method, headers }, answer));
    }).listen(after("--host"));`,
  );
  horon.env.PATH = `${dirname(program)}${delimiter}${horon.env.PATH}`;
  return () => [...horon.read(log).matchAll(/.+/g)].map(([line]) => JSON.parse(line));
}
