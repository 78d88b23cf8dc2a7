// Requests in an account's own format, which the router passes on.

import type { MessageParam } from "@anthropic-ai/sdk/resources/messages";
import type { ResponseInput } from "openai/resources/responses/responses";
import { APIS, expect, json, reply } from "../harness/index.ts";
import { keyOf, TOKEN } from "../harness/router.ts";
import { answer, anthropic, ask, native, openai, SCHEMA, serveBoth, serveOne, test, USAGE } from "./stage.ts";

const CALLING = answer({ reasoning: "Look first.", calls: [["look", { path: "a.txt" }]] });

test.for([true, false])(
  "the official Responses client finishes a turn, with stream = %s",
  async (stream, { router, endpoint }) => {
    await serveOne(router, endpoint, "responses");
    endpoint.script(CALLING, answer("An alder ✓"));
    const { responses } = openai(router);
    const send = (input: ResponseInput) => {
      const tools = [{ type: "function" as const, name: "look", parameters: SCHEMA, strict: false }];
      const request = {
        model: "main:m",
        input,
        tools,
        store: false,
        include: ["reasoning.encrypted_content" as const],
      };
      return stream ? responses.stream(request).finalResponse() : responses.create(request);
    };
    const input: ResponseInput = [{ role: "user", content: "Which tree?" }];
    const first = await send(input);
    expect(first).toMatchObject({
      output: [{ type: "reasoning" }, { type: "function_call", name: "look", arguments: '{"path":"a.txt"}' }],
      usage: { input_tokens: 120, output_tokens: 30 },
    });
    const results = first.output.flatMap((item) =>
      item.type === "function_call"
        ? { type: "function_call_output" as const, call_id: item.call_id, output: "alder" }
        : [],
    );
    const second = await send([...input, ...(first.output as ResponseInput), ...results]);
    expect(second.output).toMatchObject([{ content: [{ text: "An alder ✓" }] }]);
    expect([(await endpoint.turn(1)).results, endpoint.refused]).toEqual([["alder"], []]);
  },
);

test.for([true, false])(
  "the official Messages client finishes a turn, with stream = %s",
  async (stream, { router, endpoint }) => {
    await serveOne(router, endpoint, "messages");
    endpoint.script(CALLING, answer("An alder ✓"));
    const client = anthropic(router);
    const send = (messages: MessageParam[]) => {
      const request = { model: "main:m", max_tokens: 2_000, messages, tools: [{ name: "look", input_schema: SCHEMA }] };
      return stream ? client.messages.stream(request).finalMessage() : client.messages.create(request);
    };
    const question: MessageParam = { role: "user", content: "Which tree?" };
    const first = await send([question]);
    expect(first).toMatchObject({
      content: [
        { type: "thinking", thinking: "Look first." },
        { type: "tool_use", name: "look", input: { path: "a.txt" } },
      ],
      usage: { input_tokens: 120, output_tokens: 30 },
    });
    const results = first.content.flatMap((block) =>
      block.type === "tool_use" ? { type: "tool_result" as const, tool_use_id: block.id, content: "alder" } : [],
    );
    const second = await send([
      question,
      { role: "assistant", content: first.content },
      { role: "user", content: results },
    ]);
    expect(second.content).toMatchObject([{ text: "An alder ✓" }]);
    expect([(await endpoint.turn(1)).results, endpoint.refused]).toEqual([["alder"], []]);
  },
);

test("the official Messages client counts tokens", async ({ router, endpoint }) => {
  await serveOne(router, endpoint, "messages");
  endpoint.pages.set("/v1/messages/count_tokens", json({ input_tokens: 17 }));
  const messages = [{ role: "user" as const, content: "Which tree?" }];
  expect(await anthropic(router).messages.countTokens({ model: "main:m", messages })).toEqual({ input_tokens: 17 });
  expect(endpoint.other.at(-1)?.body).toEqual({ model: "m", messages });
});

test.for(APIS)("a request in %s changes only by the model and extra_body", async (api, { router, endpoint }) => {
  await serveOne(router, endpoint, api, 'extra_body = { service_tier = "flex" }');
  endpoint.script(answer());
  const [body, sending] = native(api, { made_up: { deep: [null, "ü🌳"] } });
  // More digits than a double holds.
  const seed = '"seed":9007199254740993';
  expect((await ask(router, body.replace("{", `{${seed},`), sending)).status).toBe(200);
  const sent = await endpoint.turn(0);
  expect(sent.body).toEqual({ ...JSON.parse(body), model: "m", service_tier: "flex", seed: expect.any(Number) });
  expect(sent.raw.toString()).toContain(seed);
});

test.for(["responses", "messages"] as const)(
  "a stream in %s arrives byte for byte",
  async (api, { router, endpoint }) => {
    await serveOne(router, endpoint, api);
    let written = "";
    endpoint.script((request) => {
      const { parts } = endpoint.written(reply({ reasoning: "Hm.", text: ["An ", "alder 🌳"], usage: USAGE }), request);
      written = [...parts.slice(0, -1), 'event: made_up\ndata: {"type":"made_up"}\n\n', parts.at(-1)].join("");
      const bytes = Buffer.from(written);
      const inTheTree = bytes.indexOf("🌳") + 2;
      return { parts: [bytes.subarray(0, 7), bytes.subarray(7, inTheTree), bytes.subarray(inTheTree)] };
    });
    const { text } = await ask(router, ...native(api, { stream: true }));
    expect(text).toBe(written);
  },
);

test.for(["responses", "messages"] as const)(
  "a request in %s passes over accounts in another format",
  async (api, { router, endpoint, spare }) => {
    await serveBoth(router, endpoint, spare, "chat", api);
    spare.script(answer());
    expect(await ask(router, ...native(api, { model: "coder" }))).toMatchObject({ status: 200, tried: ["spare"] });
    expect(await ask(router, ...native(api))).toMatchObject({ status: 400, text: expect.stringContaining("main") });
    expect([...endpoint.turns, ...endpoint.side]).toEqual([]);
  },
);

test("of a client's headers only the listed ones go on, beside the account's own", async ({ router, endpoint }) => {
  await serveOne(router, endpoint, "messages", 'headers = { "x-team" = "trees" }');
  endpoint.script(answer());
  const passed = {
    "anthropic-version": "2023-01-01",
    "anthropic-beta": "a-beta",
    "openai-beta": "another",
  };
  const kept = { cookie: "a=b", "x-made-up": "1", "openai-organization": "o", "x-horonrouter-conversation": "c" };
  const [body, sending] = native("messages");
  await ask(router, body, { ...sending, headers: { ...passed, ...kept, "user-agent": "editor/1.0" } });
  const { headers } = await endpoint.turn(0);
  expect(headers).toMatchObject({ ...passed, "x-team": "trees", "x-api-key": keyOf("main") });
  expect(headers["user-agent"]).toMatch(/^editor\/1\.0 horonrouter\//);
  expect(Object.keys(kept).filter((name) => name in headers)).toEqual([]);
  expect(JSON.stringify(headers)).not.toContain(TOKEN);
});

test("a response in the background is refused", async ({ router, endpoint }) => {
  await serveOne(router, endpoint, "responses");
  const refused = await ask(router, ...native("responses", { background: true }));
  expect(refused).toMatchObject({ status: 400, tried: [], text: expect.stringContaining("background") });
});
