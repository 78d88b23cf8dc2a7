// Reasoning that a chat client drops, and the router puts back.

import { filesHolding } from "../harness/files.ts";
import { APIS, type Api, DONE, delta, describe, expect, type Recorded, refuse } from "../harness/index.ts";
import type { Router } from "../harness/router.ts";
import {
  answer,
  answered,
  ask,
  type ChatRequest,
  complete,
  native,
  openai,
  serveBoth,
  serveOne,
  test,
  user,
} from "./stage.ts";

const THOUGHT = "A private thought about bark.";
const THINKING = answer({ reasoning: THOUGHT, calls: [["look", { path: "a.txt" }]] });
const HIGH = { reasoning_effort: "high" } as const;

/** Has the model think and call, and gives the next request of a client that drops the thought. */
async function begin(router: Router, request: ChatRequest = {}): Promise<ChatRequest> {
  const { message } = await complete(openai(router), { ...HIGH, ...request });
  return { ...HIGH, ...request, messages: answered(request.messages ?? [user("Which tree?")], message) };
}

/** The reasoning in a request, in the form that its format has. */
function reasoningIn(request: Recorded): unknown[] {
  if (request.api === "chat") return request.body.messages.flatMap((message) => message.reasoning_content || []);
  if (request.api === "responses") return request.responsesBody.input.filter(({ type }) => type === "reasoning");
  const blocks = request.messagesBody.messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
  return blocks.filter(({ type }) => type?.endsWith("thinking"));
}

const RETURNED: Record<Api, unknown> = {
  chat: THOUGHT,
  responses: expect.objectContaining({ encrypted_content: expect.stringMatching(/^gAAAA[0-9a-f]{32}$/) }),
  messages: { type: "thinking", thinking: THOUGHT, signature: expect.any(String) },
};

describe.for(APIS)("in %s", (api) => {
  test.for([true, false])(
    "it goes back at each step of a turn, with stream = %s",
    async (stream, { router, endpoint }) => {
      await serveOne(router, endpoint, api);
      endpoint.script(THINKING, THINKING, answer());
      await complete(openai(router), await begin(router, await begin(router, { stream })));
      expect(endpoint.turns.map(reasoningIn)).toEqual([[], [RETURNED[api]], [RETURNED[api], RETURNED[api]]]);
      expect(endpoint.refused).toEqual([]);
    },
  );

  test("it goes back in later turns too", async ({ router, endpoint }) => {
    await serveOne(router, endpoint, api);
    endpoint.script(THINKING, answer({ reasoning: "Now I know.", text: "An alder." }), THINKING, answer());
    const first = await begin(router);
    const { content } = (await complete(openai(router), first)).message;
    const messages = [...(first.messages ?? []), { role: "assistant" as const, content }, user("And the other?")];
    await complete(openai(router), await begin(router, { messages }));
    expect([reasoningIn(await endpoint.turn(3)), endpoint.refused]).toEqual([[RETURNED[api], RETURNED[api]], []]);
  });

  test("it goes back after a restart, and no file shows it", async ({ router, endpoint }) => {
    await serveOne(router, endpoint, api);
    endpoint.script(THINKING, answer());
    const next = await begin(router);
    await router.stop();
    await router.serve();
    await complete(openai(router), next);
    const returned = reasoningIn(await endpoint.turn(1));
    expect(returned).toEqual([RETURNED[api]]);
    const signatures = JSON.stringify(returned).match(/[0-9a-f]{32}/g) ?? [];
    expect(filesHolding(router.folder, THOUGHT, "Which tree?", ...signatures)).toEqual([]);
  });

  test("it goes to no other client, account or model", async ({ router, endpoint, spare }) => {
    router.env.SCRIPT_TOKEN = "the-token-of-the-script";
    const script = '[clients.script]\ntoken_env = "SCRIPT_TOKEN"';
    router.configure([router.account("main", endpoint, api), router.account("spare", spare, api), script]);
    await router.serve();
    endpoint.script(THINKING);
    endpoint.fallback = answer();
    spare.fallback = answer();
    const next = await begin(router);
    await complete(openai(router, { apiKey: router.env.SCRIPT_TOKEN }), next);
    await complete(openai(router), { ...next, model: "main:another" });
    await complete(openai(router), { ...next, model: "spare:m" });
    await complete(openai(router), next);
    expect(endpoint.turns.map(reasoningIn)).toEqual([[], [], [], [RETURNED[api]]]);
    expect(spare.turns.map(reasoningIn)).toEqual([[]]);
  });

  test("a client that keeps it does not have it sent twice", async ({ router, endpoint }) => {
    await serveOne(router, endpoint, api);
    endpoint.script(THINKING, answer());
    const next = await begin(router);
    const messages = next.messages?.map((it) => (it.role === "assistant" ? { ...it, reasoning_content: THOUGHT } : it));
    await complete(openai(router), { ...next, messages });
    expect([reasoningIn(await endpoint.turn(1)), endpoint.refused]).toEqual([[RETURNED[api]], []]);
  });
});

test.for(["responses", "messages"] as const)(
  "in %s, reasoning without words and after the text keeps its place",
  async (api, { router, endpoint }) => {
    await serveOne(router, endpoint, api);
    const script = { hiddenReasoning: true, reasoning: THOUGHT, text: "Let me see.", laterReasoning: "And then." };
    endpoint.script(answer({ ...script, calls: [["look", { path: "a.txt" }]] }), answer());
    await complete(openai(router), await begin(router, { stream: true }));
    expect([reasoningIn(await endpoint.turn(1)).length, endpoint.refused]).toEqual([3, []]);
  },
);

test("a call's thought signature goes back", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  const extra_content = { google: { thought_signature: "signed-1" } };
  const call = { index: 0, id: "call_1", type: "function", function: { name: "look", arguments: "{}" }, extra_content };
  endpoint.script(
    { parts: [delta({ role: "assistant", tool_calls: [call] }), delta({}, "tool_calls"), DONE] },
    answer(),
  );
  await complete(openai(router), await begin(router, { stream: true }));
  expect((await endpoint.turn(1)).body.messages[1]?.tool_calls).toMatchObject([{ id: "call_1", extra_content }]);
});

test("two conversations whose calls have the same id each get their own", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  const call = { index: 0, id: "call_0", type: "function", function: { name: "look", arguments: "{}" } };
  const thinking = (reasoning_content: string) => ({
    parts: [delta({ role: "assistant", reasoning_content }), delta({ tool_calls: [call] }, "tool_calls"), DONE],
  });
  endpoint.script(thinking("Of trees."), thinking("Of birds."), answer(), answer());
  const trees = await begin(router, { stream: true, messages: [user("Which tree?")] });
  const birds = await begin(router, { stream: true, messages: [user("Which bird?")] });
  for (const next of [trees, birds]) await complete(openai(router), next);
  expect(endpoint.turns.slice(2).map(reasoningIn)).toEqual([["Of trees."], ["Of birds."]]);
});

describe.for(["responses", "messages"] as const)("signed reasoning in %s", (api) => {
  test.for(APIS)("stays behind when a chat conversation moves to %s", async (next, { router, endpoint, spare }) => {
    await serveBoth(router, endpoint, spare, api, next);
    endpoint.script(THINKING, refuse(402, "Insufficient credits."));
    spare.script(THINKING, answer());
    const last = await complete(openai(router), await begin(router, await begin(router, { model: "coder" })));
    expect(last.message.content).toBe("An alder.");
    expect([spare.turns.map(reasoningIn), spare.refused]).toEqual([[[], [RETURNED[next]]], []]);
  });

  test("is left out when a client sends it itself, and the new account refuses it", async ({
    router,
    endpoint,
    spare,
  }) => {
    await serveBoth(router, endpoint, spare, api);
    endpoint.script(THINKING, refuse(402, "Insufficient credits."));
    spare.script(answer());
    const start = {
      model: "coder",
      ...(api === "responses" && { store: false, include: ["reasoning.encrypted_content"] }),
    };
    const { output, content } = JSON.parse((await ask(router, ...native(api, start))).text);
    const history =
      api === "responses"
        ? {
            input: [
              user("Which tree?"),
              ...output,
              { type: "function_call_output", call_id: output[1].call_id, output: "alder" },
            ],
          }
        : {
            messages: [
              user("Which tree?"),
              { role: "assistant", content },
              { role: "user", content: [{ type: "tool_result", tool_use_id: content[1].id, content: "alder" }] },
            ],
          };
    expect(await ask(router, ...native(api, { ...start, ...history }))).toMatchObject({
      status: 200,
      account: "spare",
    });
    expect(reasoningIn(await endpoint.turn(1))).toEqual([RETURNED[api]]);
    expect(spare.turns.map((request) => [reasoningIn(request), request.results]).at(-1)).toEqual([[], ["alder"]]);
  });

  test("is left out when the account that made it no longer accepts it", async ({ router, endpoint }) => {
    await serveOne(router, endpoint, api);
    endpoint.script(THINKING, answer());
    const next = await begin(router);
    endpoint.secret = "another";
    expect((await complete(openai(router), next)).message.content).toBe("An alder.");
    expect(endpoint.turns.map(reasoningIn)).toEqual([[], [RETURNED[api]], []]);
  });
});
