// A scripted endpoint on loopback, which records all that it is sent. It speaks the format of the route that is asked,
// and refuses what the real service would refuse.

import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { PromptCache } from "./formats/cache.ts";
import { type Api, Invalid } from "./formats/format.ts";
import { closeServer, listen, portOf } from "./loopback.ts";
import { FORMATS, Recorded } from "./recorded.ts";
import { json, type Reply, refuse, type Streamed, say } from "./replies.ts";

export type { Recorded };

export const MODEL = "scripted";
/** The answer to requests without tools, such as the one for a title. */
export const SIDE_ANSWER = "A Scripted Title";

export type Step = Reply | ((request: Recorded) => Reply | Promise<Reply>);

export class Endpoint {
  /** Requests to a model with tools. They are answered from the script. */
  readonly turns: Recorded[] = [];
  /** Requests to a model without tools. */
  readonly side: Recorded[] = [];
  /** Requests for any other path. They are answered from `pages`. */
  readonly other: Recorded[] = [];
  readonly pages = new Map<string, Step>([["/v1/models", json({ object: "list", data: [{ id: MODEL }] })]]);
  /** Why requests were refused as malformed, which the daemon may hide by adapting. Such a request uses up no reply. */
  readonly refused: string[] = [];
  /** If set, a request under `/v1/` without this key gets a 401 and uses up no reply. */
  key: string | undefined;
  /** Benchmarks turn this off, so that no request is read and a long one costs the endpoint next to nothing. */
  strict = true;
  /** If set, the replies of turns report the usage that it counts. */
  cache: PromptCache | undefined;
  /** Signs reasoning. After a change all earlier reasoning is refused, as it is after a change of account. */
  secret: string = randomUUID();
  sideReply: Step = ({ api, body }) => (api === "chat" && !body.stream ? whole(SIDE_ANSWER) : say(SIDE_ANSWER));
  /** Answers turns once the script has run out. */
  fallback: Step = refuse(400, "The script has no reply left.");
  /** Unless this is set, the model has nothing to add when it is reminded to check its edits, and that is no turn. */
  scriptsReminders = false;
  readonly #script: Step[] = [];
  readonly #arrivals = new EventEmitter();
  readonly #server = createServer({ noDelay: true }, (request, response) => void this.#serve(request, response));

  static async start(): Promise<Endpoint> {
    const endpoint = new Endpoint();
    await listen(endpoint.#server);
    return endpoint;
  }

  get origin(): string {
    return `http://127.0.0.1:${portOf(this.#server)}`;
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
    await closeServer(this.#server);
  }

  #route(request: Recorded): Step {
    const { api, url, headers, raw } = request;
    if (api && !this.scriptsReminders && request.isReminder) return this.#refusal(request, api) ?? say("");
    const turn = api && (this.strict ? request.body.tools?.length : raw.includes('"tools":[{'));
    (turn ? this.turns : api ? this.side : this.other).push(request);
    this.#arrivals.emit("request");
    const key =
      headers["anthropic-version"] && headers["x-api-key"] ? `Bearer ${headers["x-api-key"]}` : headers.authorization;
    if (this.key && url.pathname.startsWith("/v1/") && key !== `Bearer ${this.key}`) {
      return refuse(401, "Incorrect API key provided.");
    }
    if (!api) return this.pages.get(url.pathname) ?? refuse(404, `There is nothing at ${url.pathname}.`);
    return this.#refusal(request, api) ?? (turn ? (this.#script.shift() ?? this.fallback) : this.sideReply);
  }

  #refusal(request: Recorded, api: Api): Reply | undefined {
    try {
      if (this.strict) FORMATS[api].check(request.body, request.headers, this.secret);
      return undefined;
    } catch (error) {
      const invalid = error instanceof Invalid ? error : new Invalid(`The request has the wrong shape: ${error}`);
      this.refused.push(invalid.message);
      return json(FORMATS[api].errorBody(invalid), invalid.status);
    }
  }

  /** The answer as it goes out in the format of this request. */
  written(answer: Reply, request: Recorded): Reply {
    const { api } = request;
    const { error, status, headers } = answer;
    if (!api || (api === "chat" && !this.cache)) return answer;
    if (error !== undefined) return json(FORMATS[api].errorBody(new Invalid(error, { status })), status, headers);
    if (!answer.script) return answer;
    const script = { ...answer.script, usage: this.#counted(request, api) ?? answer.script.usage };
    const body = this.strict ? request.body : undefined;
    return { status, headers, cut: answer.cut, ...FORMATS[api].write(script, { body, secret: this.secret }) };
  }

  #counted(request: Recorded, api: Api): Streamed["usage"] {
    if (!this.cache || !this.turns.includes(request)) return undefined;
    const { body } = request;
    const { input, cached, written } = this.cache.count(
      body.model,
      FORMATS[api].segments(body),
      FORMATS[api].needsMarks,
    );
    const prompt_tokens_details = { cached_tokens: cached, cache_write_tokens: written };
    return { prompt_tokens: input, completion_tokens: 10, prompt_tokens_details };
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const ended = new Promise((resolve) => response.once("close", resolve));
    const pieces = await incoming.toArray().catch(() => undefined);
    if (!pieces) return;
    const request = new Recorded(incoming, pieces, ended);
    const step = this.#route(request);
    const answer = typeof step === "function" ? await step(request) : step;
    const { parts, status = 200, headers, cut } = this.written(answer, request);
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
