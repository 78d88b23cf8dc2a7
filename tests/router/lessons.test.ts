// What one request's trouble may change for later ones, and what it must not.

import { expect, Gate, json, type Recorded, refuse } from "../harness/index.ts";
import { answer, ask, native, ROUTE, serveBoth, TOOLS, test, user } from "./stage.ts";

const CODER = { model: "coder" };

test("a count of tokens that fails over moves no conversation and rests no account", async ({
  router,
  endpoint,
  spare,
}) => {
  await serveBoth(router, endpoint, spare, "messages");
  endpoint.fallback = answer();
  endpoint.pages.set("/v1/messages/count_tokens", refuse(503, "Not now."));
  spare.pages.set("/v1/messages/count_tokens", json({ input_tokens: 7 }));
  const [body, sending] = native("messages", CODER);
  const headers = { "x-horonrouter-conversation": "one" };
  const accounts = [];
  for (const path of [sending.path, "/messages/count_tokens", sending.path]) {
    accounts.push((await ask(router, body, { path, headers })).account);
  }
  expect(accounts).toEqual(["main", "spare", "main"]);
});

test("after a move, only the old account's reasoning stays out, and it is refused once", async ({
  router,
  endpoint,
  spare,
}) => {
  await serveBoth(router, endpoint, spare, "responses");
  const thinking = answer({ reasoning: "Hm.", calls: [["look", { path: "a" }]] });
  endpoint.script(thinking, refuse(402, "Insufficient credits."));
  spare.fallback = thinking;
  const input: object[] = [user("Which tree?")];
  for (let step = 0; step < 4; step++) {
    const request = { ...CODER, input, store: false, include: ["reasoning.encrypted_content"] };
    const { output } = JSON.parse((await ask(router, ...native("responses", request))).text);
    input.push(...output, { type: "function_call_output", call_id: output.at(-1).call_id, output: "alder" });
  }
  const thoughts = ({ body }: Recorded) => JSON.stringify(body.input).split('"encrypted_content"').length - 1;
  expect(spare.turns.map(thoughts)).toEqual([1, 0, 1, 2]);
  expect(spare.refused).toHaveLength(1);
});

test("schemas are simplified only in the conversation that needs it, and never a strict one", async ({
  router,
  endpoint,
  spare,
}) => {
  await serveBoth(router, endpoint, spare);
  const parameters = { type: "object", properties: { path: { anyOf: [{ type: "string" }, { type: "integer" }] } } };
  const send = (opening: string, strict = false) => {
    const tools = [{ type: "function", function: { ...TOOLS[0]?.function, parameters, strict } }];
    return ask(router, { ...CODER, messages: [user(opening)], tools });
  };
  const refusal = refuse(400, "Invalid schema: anyOf is not supported.");
  endpoint.script(refusal, answer(), answer(), answer(), refusal);
  const statuses = [await send("One"), await send("One"), await send("Two"), await send("Three", true)];
  expect(statuses.map(({ status }) => status)).toEqual([200, 200, 200, 400]);
  expect(endpoint.turns.map(({ raw }) => raw.includes("anyOf"))).toEqual([true, false, false, true, true]);
});

test("a spare's refusal does not hide that the conversation's own account may come back", async ({
  router,
  endpoint,
  spare,
}) => {
  await serveBoth(router, endpoint, spare);
  endpoint.script(refuse(529, "Overloaded."), answer());
  spare.fallback = refuse(400, "The prompt is too long.");
  expect(await ask(router, CODER)).toMatchObject({ status: 529, tried: ["main", "spare"] });
  expect(await ask(router, CODER)).toMatchObject({ status: 200, tried: ["spare", "main"] });
});

test("an account whose stream does not begin is passed over, and rests", async ({ router, endpoint, spare }) => {
  router.configure([
    router.account("main", endpoint, "chat", "first_byte_seconds = 1"),
    router.account("spare", spare),
    ROUTE,
  ]);
  await router.serve();
  endpoint.script({ parts: [new Gate().wait] });
  spare.fallback = answer();
  expect(await ask(router, { ...CODER, stream: true })).toMatchObject({ status: 200, tried: ["main", "spare"] });
  expect((await router.json("status")).accounts[0].rests).toMatchObject([{ model: "m", cause: "stalls" }]);
});

test("an error that may be about one request does not rest the whole account", async ({ router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare);
  endpoint.script(refuse(400, "The tool get_rate_limit! has a wrong name."), {
    status: 403,
    parts: ["<title>Blocked</title>"],
  });
  const rests = async () => (await ask(router)) && (await router.json("status")).accounts[0].rests;
  expect(await rests()).toEqual([]);
  expect(await rests()).toMatchObject([{ model: "m" }]);
});

test("an account whose key cannot be had rests", async ({ router, endpoint, spare }) => {
  const failing = `[accounts.main]\nbase_url = "${endpoint.url}"\napi_key_command = "exit 1"`;
  router.configure([failing, router.account("spare", spare), ROUTE]);
  await router.serve();
  spare.script(answer());
  expect((await ask(router, CODER)).account).toBe("spare");
  expect((await router.json("status")).accounts[0].rests).toMatchObject([{ cause: "has no usable key" }]);
});
