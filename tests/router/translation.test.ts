// Chat requests as clients really write them, and the bodies that providers need for those.

import { type Api, type Endpoint, expect } from "../harness/index.ts";
import type { Router } from "../harness/router.ts";
import { answer, ask, complete, openai, type Sending, serveOne, test, user } from "./stage.ts";

/** The body that the account is sent. */
async function sent(router: Router, endpoint: Endpoint, api: Api, request: object, sending?: Sending) {
  await serveOne(router, endpoint, api);
  endpoint.strict = false;
  endpoint.script(answer());
  await ask(router, request, sending);
  return JSON.parse(String((await endpoint.turn(0)).raw));
}

const MARK = { cache_control: { type: "ephemeral" } };

test("cache marks for a chat account change nothing else", async ({ router, endpoint }) => {
  const tools = [{ type: "openrouter:web_search" }];
  const messages = [
    { role: "system", content: "Be brief." },
    { ...user("Which tree?"), name: "ada" },
    { role: "assistant", content: "An alder." },
    user("And that?"),
  ];
  const body = await sent(router, endpoint, "chat", { model: "main:anthropic/claude", messages, tools });
  const marked = messages.map((it) =>
    it.role === "assistant" ? it : { ...it, content: [{ type: "text", text: it.content, ...MARK }] },
  );
  expect(body).toEqual({ model: "anthropic/claude", messages: marked, tools });
});

test("a reply that the client has begun stays the last message", async ({ router, endpoint }) => {
  const messages = [user("Which tree?"), { role: "assistant", content: "It is" }];
  const body = await sent(router, endpoint, "messages", { messages });
  expect(body.messages.at(-1)).toEqual({ role: "assistant", content: [{ type: "text", text: "It is" }] });
});

test("a tool without parameters takes an empty object", async ({ router, endpoint }) => {
  const tools = [{}, null, undefined].map((parameters, at) => ({
    type: "function",
    function: { name: `t${at}`, parameters },
  }));
  const body = await sent(router, endpoint, "messages", { tools });
  expect(body.tools).toMatchObject(Array(3).fill({ input_schema: { type: "object", properties: {} } }));
});

test("half of a surrogate pair becomes the replacement character", async ({ router, endpoint }) => {
  const body = await sent(router, endpoint, "messages", { messages: [user("🌳🌳".slice(0, 3))] });
  expect(body.messages[0].content[0].text).toBe("🌳\ufffd");
});

test("Responses gets the word that its JSON mode needs, and a limit that it takes", async ({ router, endpoint }) => {
  const messages = [{ role: "system", content: "Use JSON." }, user("Which tree?")];
  const body = await sent(router, endpoint, "responses", {
    messages,
    response_format: { type: "json_object" },
    max_tokens: 5,
  });
  expect([JSON.stringify(body.input).includes("JSON"), body.max_output_tokens]).toEqual([true, 16]);
});

test.for([
  [{}, true],
  [{ temperature: 0 }, false],
  [{ tool_choice: "required" }, false],
] as const)("with %o, the header turns thinking on: %s", async ([request, thinks], { router, endpoint }) => {
  const headers = { "x-horonrouter-reasoning": "on" };
  const body = await sent(router, endpoint, "messages", { model: "main:claude-next", ...request }, { headers });
  expect("thinking" in body).toBe(thinks);
});

test.for([true, false])(
  "a refusal from Responses is a refusal in chat, with stream = %s",
  async (stream, { router, endpoint }) => {
    await serveOne(router, endpoint, "responses");
    endpoint.script(answer({ refusal: "I will not." }));
    expect((await complete(openai(router), { stream })).message).toMatchObject({
      content: null,
      refusal: "I will not.",
    });
  },
);
