import Anthropic from "@anthropic-ai/sdk";
import OpenAI, { type ClientOptions } from "openai";
import type {
  ChatCompletion,
  ChatCompletionCreateParamsBase,
  ChatCompletionMessage,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions";
import {
  type Api,
  test as base,
  DONE,
  Endpoint,
  json,
  named,
  type Recorded,
  type Reply,
  reply,
  type Streamed,
  sse,
} from "../harness/index.ts";
import { Router, TOKEN } from "../harness/router.ts";

export const test = base.extend<{ router: Router; spare: Endpoint }>({
  router: async ({ horon, task }, use) => {
    const router = new Router(horon);
    await use(router);
    if (task.result?.state === "fail") console.error(`The router printed:\n${router.output().slice(-4_000)}`);
  },
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads what a fixture needs from this pattern.
  spare: async ({}, use) => {
    const endpoint = await Endpoint.start();
    await use(endpoint);
    await endpoint.close();
  },
});

export const ROUTE = '[routes]\ncoder = ["main:m", "spare:other"]';
export const SCHEMA = { type: "object" as const, properties: { path: { type: "string" } }, required: ["path"] };
/** The scripted endpoint answers from its script only if a request offers tools. */
export const TOOLS = [
  { type: "function" as const, function: { name: "look", description: "Reads a file.", parameters: SCHEMA } },
];
export const USAGE = { prompt_tokens: 120, completion_tokens: 30 };

export type ChatRequest = Partial<Omit<ChatCompletionCreateParamsBase, "stream">> & { stream?: boolean };

export function user(content: string): ChatCompletionMessageParam {
  return { role: "user", content };
}

/** A conversation with a reply and its results added, as a client that drops all reasoning sends it. */
export function answered(before: ChatCompletionMessageParam[], { content, tool_calls = [] }: ChatCompletionMessage) {
  const calls = tool_calls.flatMap((call) => (call.type === "function" ? call : []));
  const bare = calls.map(({ id, type, function: { name, arguments: args } }) => ({
    id,
    type,
    function: { name, arguments: args },
  }));
  const results = calls.map(({ id }) => ({ role: "tool" as const, tool_call_id: id, content: "alder" }));
  return [...before, { role: "assistant" as const, content, tool_calls: bare }, ...results];
}

/** Starts the router with the one account `main`. */
export function serveOne(router: Router, endpoint: Endpoint, api: Api = "chat", lines = ""): Promise<string> {
  router.configure([router.account("main", endpoint, api, lines)]);
  return router.serve();
}

/** Starts the router with `main`, `spare` and the route `coder` over both. */
export function serveBoth(router: Router, main: Endpoint, spare: Endpoint, first: Api = "chat", second = first) {
  router.configure([router.account("main", main, first), router.account("spare", spare, second), ROUTE]);
  return router.serve();
}

export function openai(router: Router, options: ClientOptions = {}): OpenAI {
  return new OpenAI({ baseURL: router.url, apiKey: TOKEN, maxRetries: 0, ...options });
}

export function anthropic(router: Router): Anthropic {
  return new Anthropic({ baseURL: router.url, apiKey: TOKEN, maxRetries: 0 });
}

/** A reply through the official client, which also puts a stream together. */
export async function complete(client: OpenAI, { stream, ...rest }: ChatRequest = {}) {
  const request = { model: "main:m", messages: [user("Which tree?")], tools: TOOLS, ...rest };
  const read = ({ choices: [choice], usage }: ChatCompletion) => {
    if (!choice) throw new Error("The reply has no choice.");
    return { message: choice.message, finish: choice.finish_reason, usage, reasoning: reasoningOf(choice.message) };
  };
  if (!stream) return read(await client.chat.completions.create(request));
  const streamed = client.chat.completions.stream({ stream_options: { include_usage: true }, ...request });
  let reasoning = "";
  for await (const { choices } of streamed) reasoning += reasoningOf(choices[0]?.delta);
  return { ...read(await streamed.finalChatCompletion()), reasoning };
}

function reasoningOf(message: object = {}): string {
  return (message as { reasoning_content?: string | null }).reasoning_content ?? "";
}

export interface Sending {
  path?: string;
  token?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** A bare request. An object adds to a small chat request, and a string is the whole body. */
export function post(router: Router, body: object | string = {}, sending: Sending = {}): Promise<Response> {
  const { path = "/chat/completions", token = TOKEN, headers, signal } = sending;
  const small = { model: "main:m", messages: [user("Which tree?")], tools: TOOLS };
  return fetch(router.url + path, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json", ...headers },
    body: typeof body === "string" ? body : JSON.stringify({ ...small, ...body }),
    redirect: "manual",
    signal,
  });
}

/** The same, read to its end. */
export async function ask(router: Router, body: object | string = {}, sending: Sending = {}) {
  const response = await post(router, body, sending);
  const { status, headers } = response;
  const account = headers.get("x-horonrouter-account");
  const sentTo = headers.get("x-horonrouter-sent-to")?.split(", ") ?? [];
  return { status, headers, account, tried: sentTo.map((entry) => entry.split("=")[0]), text: await response.text() };
}

/** A small request in a format, with the route that takes it. */
export function native(api: Api, rest: object = {}): [body: string, sending: Sending] {
  const messages = [user("Which tree?")];
  const bodies = {
    chat: { messages, tools: TOOLS },
    responses: { input: messages, tools: [{ type: "function", name: "look", parameters: SCHEMA }] },
    messages: { messages, max_tokens: 2_000, tools: [{ name: "look", input_schema: SCHEMA }] },
  };
  const path = api === "chat" ? "/chat/completions" : `/${api}`;
  return [JSON.stringify({ model: "main:m", ...bodies[api], ...rest }), { path }];
}

/** Reads a stream until these words have come, and leaves it open. Gives a way to read the rest. */
export async function hear(response: Response, words: string): Promise<() => Promise<string>> {
  if (!response.body) throw new Error("The answer has no body.");
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let heard = "";
  while (!heard.includes(words)) {
    const { done, value } = await reader.read();
    if (done) throw new Error(`The answer ended before "${words}":\n${heard}`);
    heard += value;
  }
  return async () => {
    for (let next = await reader.read(); !next.done; next = await reader.read()) heard += next.value;
    return heard;
  };
}

let callsMade = 0;

/** Like `reply`, but with usage, and in one piece for a chat request that asks for no stream. */
export function answer(given: Streamed | string = "An alder."): (request: Recorded) => Reply {
  const script = { usage: USAGE, ...(typeof given === "string" ? { text: given } : given) };
  return ({ api, body }) => {
    if (api !== "chat") return reply(script);
    if (body.stream) {
      // The official client reads usage only from a chunk that has an id.
      const usage = sse({ id: "scripted", object: "chat.completion.chunk", choices: [], usage: script.usage });
      return { parts: [...reply({ ...script, usage: undefined }).parts.slice(0, -1), usage, DONE] };
    }
    const calls = script.calls?.map(([name, args]) => ({
      id: `call_whole_${++callsMade}`,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    }));
    const { text = null, reasoning, finish = calls ? "tool_calls" : "stop", usage } = script;
    const message = { role: "assistant", content: text, reasoning_content: reasoning, tool_calls: calls };
    const choices = [{ index: 0, message, finish_reason: finish }];
    return json({ id: "scripted", object: "chat.completion", created: 0, model: body.model, choices, usage });
  };
}

/** A stream that is accepted with 200, and then says that the service is overloaded. */
export function overloadedStream(api: Api): Reply {
  const message = "The service is overloaded.";
  const response = { id: "resp_1", object: "response", output: [] };
  const failed = { ...response, status: "failed", error: { code: "server_error", message } };
  const opening = { id: "msg_1", type: "message", role: "assistant", content: [], usage: { input_tokens: 9 } };
  const parts = {
    chat: [sse({ error: { message, type: "server_error" } }), DONE],
    responses: [
      named({ type: "response.created", response: { ...response, status: "in_progress" } }),
      named({ type: "response.failed", response: failed }),
    ],
    messages: [
      named({ type: "message_start", message: opening }),
      named({ type: "ping" }),
      named({ type: "error", error: { type: "overloaded_error", message } }),
    ],
  };
  return { parts: parts[api] };
}

export interface Attempt {
  client: string;
  account: string;
  model: string;
  outcome: string;
  input_tokens: number;
  output_tokens: number;
  cost_usd: number | null;
}

/** Each attempt that is on record. */
export function attempts(router: Router): Promise<Attempt[]> {
  return router.json("usage", "--requests");
}

/** The dollars that all attempts have cost. */
export async function spent(router: Router): Promise<number> {
  return (await attempts(router)).reduce((sum, { cost_usd }) => sum + (cost_usd ?? 0), 0);
}
