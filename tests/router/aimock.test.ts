// Turns against aimock, whose authors read the formats without knowing of the router or the scripted endpoint.

import type { MessageParam } from "@anthropic-ai/sdk/resources/messages";
import { LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";
import { APIS, type Api, expect } from "../harness/index.ts";
import type { Router } from "../harness/router.ts";
import { answered, anthropic, complete, openai, SCHEMA, test, user } from "./stage.ts";

const ROUTES = { chat: "/v1/chat/completions", responses: "/v1/responses", messages: "/v1/messages" };

/** Gives a way to list how the posts to the account ended. */
async function serveMock(router: Router, api: Api): Promise<() => string[]> {
  const mock = new LLMock({ host: "127.0.0.1", port: 0, chunkSize: 5, strict: true });
  mock.on({ toolResultContains: "alder" }, { content: "The tree is an alder ✓" });
  mock.on(
    { userMessage: "Which tree?", toolName: "look", hasToolResult: false },
    { reasoning: "Look first.", toolCalls: [{ name: "look", arguments: '{"path":"a.txt"}' }] },
  );
  await mock.start();
  onTestFinished(() => mock.stop());
  router.configure([`[accounts.main]\napi = "${api}"\nbase_url = "${mock.url}/v1"\napi_key_env = "SCRIPTED_KEY"`]);
  await router.serve();
  return () =>
    mock.getRequests().flatMap(({ method, path, response }) => (method === "POST" ? `${response.status} ${path}` : []));
}

test.for(APIS)("the chat client finishes a turn with an account in %s, streamed and not", async (api, { router }) => {
  const posts = await serveMock(router, api);
  for (const stream of [true, false]) {
    const request = { stream, reasoning_effort: "high" } as const;
    const first = await complete(openai(router), request);
    expect(first).toMatchObject({ reasoning: "Look first.", finish: "tool_calls" });
    expect(first.message.tool_calls).toMatchObject([{ function: { name: "look", arguments: '{"path":"a.txt"}' } }]);
    const messages = answered([user("Which tree?")], first.message);
    expect((await complete(openai(router), { ...request, messages })).message.content).toBe("The tree is an alder ✓");
  }
  expect(posts()).toEqual(Array(4).fill(`200 ${ROUTES[api]}`));
});

test("the Messages client finishes a turn", async ({ router }) => {
  await serveMock(router, "messages");
  const tools = [{ name: "look", input_schema: SCHEMA }];
  const send = (...messages: MessageParam[]) =>
    anthropic(router).messages.stream({ model: "main:m", max_tokens: 2_000, messages, tools }).finalMessage();
  const question: MessageParam = { role: "user", content: "Which tree?" };
  const { content } = await send(question);
  const results = content.flatMap((block) =>
    block.type === "tool_use" ? { type: "tool_result" as const, tool_use_id: block.id, content: "alder" } : [],
  );
  const last = await send(question, { role: "assistant", content }, { role: "user", content: results });
  expect(last.content).toMatchObject([{ text: "The tree is an alder ✓" }]);
});
