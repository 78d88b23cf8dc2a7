// The provider behind both proxies, as a process of its own. Its replies are written beforehand and it parses no timed
// request, so that it costs as little as it can. It prints its base URL, and sends the next burst at `POST /burst`.

import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Api } from "../../../tests/harness/formats/format.ts";
import { FORMATS } from "../../../tests/harness/recorded.ts";
import { AUDIT, CHUNKS, fingerprint, KEY, type Kind, MARKER, MODEL, SCRIPTS, SLOT, USAGE } from "./script.ts";

const ROUTES: Record<string, Api | undefined> = {
  "/v1/chat/completions": "chat",
  "/v1/responses": "responses",
  "/v1/messages": "messages",
};

const written = new Map<string, string[]>();
/** Each sends the next burst of a paced reply, and leaves the set with the last. */
const paced = new Set<() => void>();

/** The reply in bursts. Only a paced one has several: the last of them has no text, and ends it. */
function write(api: Api, kind: Kind, stream: boolean): string[] {
  const { reasoning, text, calls } = SCRIPTS[kind];
  if (api === "chat" && !stream) {
    const message = { role: "assistant", content: text.join("") };
    const usage = { ...USAGE, total_tokens: USAGE.prompt_tokens + USAGE.completion_tokens };
    const choices = [{ index: 0, message, finish_reason: "stop" }];
    return [JSON.stringify({ id: "scripted", object: "chat.completion", created: 0, model: MODEL, choices, usage })];
  }
  const pause = async () => {};
  const pieces = text.flatMap((chunk, index) =>
    kind === "paced" && (index + 1) % CHUNKS === 0 ? [chunk, pause] : chunk,
  );
  const answering = { body: { model: MODEL, stream }, secret: "" };
  const { parts } = FORMATS[api].write({ reasoning, text: pieces, calls, usage: USAGE }, answering);
  const joined = parts.map((part) => (typeof part === "string" ? part : "\0")).join("");
  // A provider gives each call an id of its own, and the router keeps reasoning under it.
  return joined.replace(/"(call|toolu)_\d+/g, `$&_${SLOT}`).split("\0");
}

function audit(api: Api, request: IncomingMessage, raw: Buffer): string {
  const body = JSON.parse(raw.toString());
  if (body.model !== MODEL) throw new Error(`There is no model ${body.model}.`);
  FORMATS[api].check(body, request.headers, "");
  return fingerprint(api, body).slice(0, SLOT.length);
}

function answer(request: IncomingMessage, raw: Buffer, response: ServerResponse): void {
  const api = ROUTES[request.url?.split("?")[0] ?? ""];
  const marker = raw.indexOf(MARKER);
  if (!api || marker < 0) throw new Error(`${request.method} ${request.url} is no request of the benchmark's.`);
  if ((request.headers["x-api-key"] ?? request.headers.authorization?.slice("Bearer ".length)) !== KEY) {
    throw new Error("The request lacks the account's key.");
  }
  const [kind, number = ""] = raw.toString("latin1", marker + MARKER.length, raw.indexOf("]", marker)).split(" ");
  const opening = Number(number) === AUDIT ? audit(api, request, raw) : number;
  const flag = raw.indexOf('"stream":');
  const stream = flag >= 0 && raw.toString("latin1", flag, flag + '"stream": true'.length).includes("true");
  const name = `${api} ${kind} ${stream}`;
  const bursts = written.get(name) ?? write(api, kind as Kind, stream);
  written.set(name, bursts);

  response.writeHead(200, { "content-type": stream ? "text/event-stream" : "application/json" });
  let sent = 0;
  const next = () => {
    const burst = bursts[sent++]?.replaceAll(SLOT, opening) ?? "";
    if (sent < bursts.length) return void response.write(burst);
    paced.delete(next);
    response.end(burst);
  };
  if (bursts.length > 1) paced.add(next);
  next();
}

const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
  const pieces: Buffer[] = [];
  request.on("data", (piece) => pieces.push(piece));
  request.on("end", () => {
    if (request.url === "/burst") {
      for (const next of paced) next();
      return void response.end();
    }
    try {
      answer(request, Buffer.concat(pieces), response);
    } catch (error) {
      response.writeHead(400, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: { type: "invalid_request_error", message: String(error) } }));
    }
  });
});
server.listen({ host: "127.0.0.1", port: 0, backlog: 4_096 }, () => {
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`);
});
