// A request that the scripted endpoint received, which reads alike in all three formats.

import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { type ChatBody, chat } from "./formats/chat.ts";
import type { Api, Entry, Format } from "./formats/format.ts";
import { messages } from "./formats/messages.ts";
import type { MessagesBody } from "./formats/messages-request.ts";
import { responses } from "./formats/responses.ts";
import type { ResponsesBody } from "./formats/responses-request.ts";

export const FORMATS: Record<Api, Format<unknown>> = { chat, responses, messages };
const ROUTES: Record<string, Api | undefined> = {
  "/v1/chat/completions": "chat",
  "/v1/responses": "responses",
  "/v1/messages": "messages",
  "/openai/v1/chat/completions": "chat",
  "/openai/v1/responses": "responses",
};

const OVERVIEW = /^<project>\n(.*?)\n<\/project>\s*/s;

export class Recorded {
  /** When its last byte came, by `performance.now`. */
  readonly arrived = performance.now();
  readonly method: string;
  /** With the query. */
  readonly path: string;
  readonly url: URL;
  /** Undefined unless it asks a model for a reply. */
  readonly api: Api | undefined;
  readonly headers: IncomingHttpHeaders;
  readonly raw: Buffer;
  /** Resolves when the answer is complete or the client has hung up. */
  readonly ended: Promise<unknown>;

  constructor(request: IncomingMessage, pieces: Buffer[], ended: Promise<unknown>) {
    this.method = request.method ?? "";
    this.path = request.url ?? "";
    this.url = new URL(this.path, "http://127.0.0.1");
    this.api = ROUTES[this.url.pathname];
    this.headers = request.headers;
    this.raw = Buffer.concat(pieces);
    this.ended = ended;
  }

  get body(): ChatBody {
    return JSON.parse(this.raw.toString());
  }

  get responsesBody(): ResponsesBody {
    return JSON.parse(this.raw.toString());
  }

  get messagesBody(): MessagesBody {
    return JSON.parse(this.raw.toString());
  }

  /** The conversation, oldest first, without the overview. */
  get entries(): Entry[] {
    return this.#entries.map((entry) =>
      entry.role === "user" ? { ...entry, text: entry.text.replace(OVERVIEW, "") } : entry,
    );
  }

  /** What the first message says of the project. */
  get overview(): string | undefined {
    return this.#entries.find(({ role }) => role === "user")?.text.match(OVERVIEW)?.[1];
  }

  /** Whether it ends with the reminder to check edits. */
  get isReminder(): boolean {
    return (
      this.raw.includes("have run nothing since") &&
      /^You changed code.*answer again\.$/s.test(this.entries.at(-1)?.text ?? "")
    );
  }

  get #entries(): Entry[] {
    return FORMATS[this.api ?? "chat"].entries(this.body);
  }

  /** The text of each message in a role, oldest first. */
  texts(role: Entry["role"]): string[] {
    return this.entries.filter((entry) => entry.role === role).map(({ text }) => text);
  }

  /** The tool results in the conversation, oldest first. */
  get results(): string[] {
    return this.texts("tool");
  }

  /** The names of the tools that a chat request offers. */
  get tools(): string[] {
    return this.body.tools?.map((tool) => tool.function.name) ?? [];
  }

  /** The level of effort that it names. */
  get effort(): unknown {
    if (this.api === "responses") return this.responsesBody.reasoning?.effort;
    return this.api === "messages" ? this.messagesBody.output_config?.effort : this.body.reasoning_effort;
  }
}
