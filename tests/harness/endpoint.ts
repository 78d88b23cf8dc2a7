// A scripted OpenAI-compatible endpoint on loopback, which records all that it is sent.

import { EventEmitter, once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { json, type Reply, refuse, say } from "./replies.ts";

export const MODEL = "scripted";
/** The answer to chat requests without tools, such as the one for a title. */
export const SIDE_ANSWER = "A Scripted Title";

export interface ChatMessage {
  role: "system" | "user" | "assistant" | "tool";
  content: string | { type: string; text?: string; [other: string]: unknown }[] | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
  [other: string]: unknown;
}

export interface ChatBody {
  model: string;
  messages: ChatMessage[];
  stream?: boolean;
  tools?: { function: { name: string; description: string; parameters: unknown } }[];
  [other: string]: unknown;
}

export class Recorded {
  readonly method: string;
  /** With the query. */
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  readonly raw: Buffer;
  /** Resolves when the answer is complete or the client has hung up. */
  readonly ended: Promise<unknown>;

  constructor(request: IncomingMessage, raw: Buffer, ended: Promise<unknown>) {
    this.method = request.method ?? "";
    this.path = request.url ?? "";
    this.headers = request.headers;
    this.raw = raw;
    this.ended = ended;
  }

  get body(): ChatBody {
    return JSON.parse(this.raw.toString());
  }

  /** The text of each message in a role, oldest first. */
  texts(role: ChatMessage["role"]): string[] {
    return this.body.messages
      .filter((message) => message.role === role)
      .map(({ content }) =>
        Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? ""),
      );
  }

  /** The tool results in the conversation, oldest first. */
  get results(): string[] {
    return this.texts("tool");
  }
}

export type Step = Reply | ((request: Recorded) => Reply | Promise<Reply>);

export class Endpoint {
  /** Chat requests with tools. They are answered from the script. */
  readonly turns: Recorded[] = [];
  /** Chat requests without tools. */
  readonly side: Recorded[] = [];
  /** Requests for any other path. They are answered from `pages`. */
  readonly other: Recorded[] = [];
  readonly pages = new Map<string, Step>([["/v1/models", json({ object: "list", data: [{ id: MODEL }] })]]);
  /** If set, a request under `/v1/` without this bearer key gets a 401 and uses up no reply. */
  key: string | undefined;
  sideReply: Step = (request) => (request.body.stream ? say(SIDE_ANSWER) : whole(SIDE_ANSWER));
  /** Answers turns once the script has run out. */
  fallback: Step = refuse(400, "The script has no reply left.");
  readonly #script: Step[] = [];
  readonly #arrivals = new EventEmitter();
  readonly #server = createServer({ noDelay: true }, (request, response) => void this.#serve(request, response));

  static async start(): Promise<Endpoint> {
    const endpoint = new Endpoint();
    await once(endpoint.#server.listen(0, "127.0.0.1"), "listening");
    return endpoint;
  }

  get origin(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** The `base_url` of a profile. */
  get url(): string {
    return `${this.origin}/v1`;
  }

  /** Adds replies for the coming turn requests, in order. */
  script(...steps: Step[]): void {
    this.#script.push(...steps);
  }

  /** Waits for the turn request with this index, counted from 0. */
  async turn(index: number): Promise<Recorded> {
    for (;;) {
      const request = this.turns[index];
      if (request) return request;
      await once(this.#arrivals, "request");
    }
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    await closed;
  }

  #route(request: Recorded): Step {
    const { pathname } = new URL(request.path, this.origin);
    const chat = pathname === "/v1/chat/completions";
    const turn = chat && Boolean(request.body.tools?.length);
    (turn ? this.turns : chat ? this.side : this.other).push(request);
    this.#arrivals.emit("request");
    if (this.key && pathname.startsWith("/v1/") && request.headers.authorization !== `Bearer ${this.key}`) {
      return refuse(401, "Incorrect API key provided.");
    }
    if (turn) return this.#script.shift() ?? this.fallback;
    return chat ? this.sideReply : (this.pages.get(pathname) ?? refuse(404, `There is nothing at ${pathname}.`));
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const ended = new Promise((resolve) => response.once("close", resolve));
    const raw = await buffer(incoming).catch(() => undefined);
    if (!raw) return;
    const request = new Recorded(incoming, raw, ended);
    const step = this.#route(request);
    const { parts, status = 200, headers, cut } = typeof step === "function" ? await step(request) : step;
    response.writeHead(status, { "content-type": "text/event-stream", ...headers }).flushHeaders();
    for (const part of parts) {
      if (response.destroyed) return;
      await (typeof part === "function" ? part() : new Promise((resolve) => response.write(part, resolve)));
    }
    if (cut) response.destroy();
    else response.end();
  }
}

function whole(content: string): Reply {
  const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }];
  return json({ id: "scripted", object: "chat.completion", model: MODEL, choices });
}
