// A provider's errors keep their words, and no key, token or content goes where it does not belong.

import { join } from "node:path";
import { filesHolding } from "../harness/files.ts";
import { APIS, expect, Gate, named, refuse, reply, sse } from "../harness/index.ts";
import { keyOf, TOKEN } from "../harness/router.ts";
import { answer, anthropic, ask, complete, hear, native, openai, post, ROUTE, serveOne, test, user } from "./stage.ts";

const KEY = keyOf("main");

test.for(APIS)("an error from %s keeps its status and words, without the key", async (api, { router, endpoint }) => {
  await serveOne(router, endpoint, api);
  for (const status of [400, 401, 403, 404, 422, 429, 500, 529]) {
    endpoint.fallback = refuse(status, `No luck with ${KEY} today.`, { "x-echo": KEY, "set-cookie": "a=b" });
    for (const request of [native("chat"), native(api, { stream: true })]) {
      const failed = await ask(router, ...request);
      expect([failed.status, JSON.parse(failed.text).error.message]).toEqual([
        status,
        expect.stringMatching(/No luck with .* today\./),
      ]);
      expect(JSON.stringify([failed.text, ...failed.headers])).not.toMatch(new RegExp(`${KEY}|set-cookie`));
    }
  }
});

test("the official clients raise their own errors for a provider's", async ({ router, endpoint }) => {
  await serveOne(router, endpoint, "messages");
  endpoint.sideReply = refuse(429, "Slow down.");
  const request = { model: "main:m", max_tokens: 300, messages: [{ role: "user" as const, content: "Hi" }] };
  await expect(openai(router).chat.completions.create(request)).rejects.toThrow(/^429 .*Slow down\./);
  await expect(anthropic(router).messages.create(request)).rejects.toMatchObject({
    status: 429,
    error: { type: "error", error: { type: "rate_limit_error", message: expect.stringContaining("Slow down.") } },
  });
});

test("an error that is not JSON keeps its words too", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  endpoint.script({
    status: 503,
    headers: { "content-type": "text/plain" },
    parts: [`No healthy upstream for ${KEY}`],
  });
  const { status, text } = await ask(router);
  expect([status, text.includes("No healthy upstream"), text.includes(KEY)]).toEqual([503, true, false]);
});

test.for(APIS)("an error in the middle of a stream from %s loses the key", async (api, { router, endpoint }) => {
  await serveOne(router, endpoint, api);
  const error = { type: "api_error", code: "server_error", message: `No luck with ${KEY} today.` };
  const event = {
    chat: sse({ error }),
    responses: named({ type: "response.failed", response: { status: "failed", error, output: [] } }),
    messages: named({ type: "error", error }),
  }[api];
  for (const request of [native("chat", { stream: true }), native(api, { stream: true })]) {
    const gate = new Gate();
    endpoint.script((asked) => ({
      parts: [...endpoint.written(reply({ text: ["First half", gate.wait], cut: true }), asked).parts, event],
    }));
    const rest = await hear(await post(router, ...request), "First half");
    gate.open();
    expect(await rest()).toMatch(/No luck with .* today\./);
    expect(await rest()).not.toContain(KEY);
  }
});

test.for([301, 302, 307, 308])(
  "a redirect with %i is not followed, and not handed on",
  async (status, { router, endpoint, spare }) => {
    await serveOne(router, endpoint);
    endpoint.fallback = { status, headers: { location: `${spare.url}/chat/completions` }, parts: [] };
    endpoint.pages.set("/v1/models", { status, headers: { location: `${spare.url}/models` }, parts: [] });
    const failed = await ask(router);
    expect([failed.status, failed.headers.get("location")]).toEqual([502, null]);
    await openai(router).models.list();
    expect([...spare.turns, ...spare.side, ...spare.other]).toEqual([]);
  },
);

test.for([false, true])(
  "no key or token reaches a file, any output or another host, with log_content = %s",
  async (logs, { router, horon, endpoint, spare }) => {
    const tables = [router.account("main", endpoint), router.account("spare", spare, "messages"), ROUTE];
    router.configure(tables, { top: `log_content = ${logs}` });
    await router.serve();
    endpoint.fallback = refuse(401, `Incorrect API key provided: ${KEY}`);
    spare.fallback = answer("A reply about alders.");
    for (const stream of [true, false]) {
      await complete(openai(router), { model: "coder", stream, messages: [user("A question about trees.")] });
    }
    await ask(router);
    await ask(router, {}, { token: "a-wrong-token-of-someone" });
    await openai(router).models.list();
    for (const args of [["status"], ["usage", "--requests"], ["accounts", "list"], ["clients", "list"]]) {
      await Promise.all([router.cli(args), router.json(...args)]);
    }
    await router.stop();

    const secrets = [KEY, keyOf("spare"), TOKEN, "a-wrong-token-of-someone"];
    const foundIn = (text: string) => secrets.filter((secret) => text.includes(secret));
    const [toMain, toSpare] = [endpoint, spare].map(({ turns, other }) =>
      [...turns, ...other].map(({ path, headers, raw }) => path + JSON.stringify(headers) + raw).join(),
    );
    expect([foundIn(router.output()), filesHolding(horon.root, ...secrets)]).toEqual([[], []]);
    expect([foundIn(toMain ?? ""), foundIn(toSpare ?? "")]).toEqual([[KEY], [keyOf("spare")]]);
    for (const content of ["A question about trees.", "A reply about alders."]) {
      const inContent = expect.stringContaining(join(router.folder, "content"));
      const files = filesHolding(horon.root, content);
      expect([files.length > 0, files]).toEqual([logs, files.map(() => inContent)]);
      expect(router.output()).not.toContain(content);
    }
  },
);
