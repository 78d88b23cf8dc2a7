// A conversation stays on the account that last answered it.

import { type Endpoint, expect, refuse, until } from "../harness/index.ts";
import type { Router } from "../harness/router.ts";
import { answer, ask, native, ROUTE, serveBoth, test, user } from "./stage.ts";

const FAILURE = refuse(500, "It broke.");

/** `main` fails once, and both answer from then on. */
function failOnce(main: Endpoint, spare: Endpoint): void {
  main.script(FAILURE);
  main.fallback = answer();
  spare.fallback = answer();
}

function going(first: string, ...more: string[]) {
  const later = more.flatMap((text) => [{ role: "assistant", content: "An alder." }, user(text)]);
  return { model: "coder", messages: [{ role: "system", content: "Be brief." }, user(first), ...later] };
}

/** Ends each rest, which only the running router knows of. */
async function restart(router: Router): Promise<void> {
  await router.stop();
  await router.serve();
}

test("a conversation stays when the route's first account is back", async ({ router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare);
  endpoint.script(refuse(429, "Rate limit reached.", { "retry-after": "1" }));
  endpoint.fallback = answer();
  spare.fallback = answer();
  expect((await ask(router, going("Which tree?"))).account).toBe("spare");
  let others = 0;
  await until("the end of the rest", async () => (await ask(router, going(`Other ${++others}`))).account === "main");
  expect((await ask(router, going("Which tree?", "Sure?"))).tried).toEqual(["spare"]);
});

test.for([
  ["its first message", (name: string, step: string) => [going(name, ...(step === "later" ? [step] : [])), {}]],
  ["its header", (name: string, step: string) => [going(step), { "x-horonrouter-conversation": name }]],
  ["session_id", (name: string, step: string) => [going(step), { session_id: name }]],
  ["prompt_cache_key", (name: string, step: string) => [{ ...going(step), prompt_cache_key: name }, {}]],
] as [string, (name: string, step: string) => [object, Record<string, string>]][])(
  "a conversation is known by %s, also after a restart",
  async ([, request], { router, endpoint, spare }) => {
    await serveBoth(router, endpoint, spare);
    failOnce(endpoint, spare);
    const tried = async (name: string, step: string) => {
      const [body, headers] = request(name, step);
      return (await ask(router, body, { headers })).tried;
    };
    expect(await tried("one", "first")).toEqual(["main", "spare"]);
    await restart(router);
    expect(await tried("one", "later")).toEqual(["spare"]);
    expect(await tried("two", "first")).toEqual(["main"]);
  },
);

test.for([true, false])(
  "previous_response_id leads to the account that holds it, with stream = %s",
  async (stream, { router, endpoint, spare }) => {
    await serveBoth(router, endpoint, spare, "responses");
    failOnce(endpoint, spare);
    const { text } = await ask(router, ...native("responses", { model: "coder", stream }));
    await restart(router);
    const next = { model: "coder", previous_response_id: /resp_\d+/.exec(text)?.[0], input: [user("Sure?")] };
    expect((await ask(router, ...native("responses", next))).tried).toEqual(["spare"]);
  },
);

test("a conversation in Messages is the same when its cache mark moves on", async ({ router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare, "messages");
  failOnce(endpoint, spare);
  const said = (text: string, rest = {}) => ({ role: "user", content: [{ type: "text", text, ...rest }] });
  const mark = { cache_control: { type: "ephemeral" } };
  await ask(router, ...native("messages", { model: "coder", messages: [said("Which tree?", mark)] }));
  await restart(router);
  const messages = [said("Which tree?"), { role: "assistant", content: "An alder." }, said("Sure?", mark)];
  expect((await ask(router, ...native("messages", { model: "coder", messages }))).tried).toEqual(["spare"]);
});

test("a conversation moves when its account fails, and stays there", async ({ router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare);
  endpoint.script(answer());
  failOnce(endpoint, spare);
  expect((await ask(router, going("Which tree?"))).tried).toEqual(["main"]);
  expect((await ask(router, going("Which tree?", "Sure?"))).tried).toEqual(["main", "spare"]);
  await restart(router);
  expect((await ask(router, going("Which tree?", "Sure?", "Really?"))).tried).toEqual(["spare"]);
});

test("a conversation leaves an account that is taken out of its route", async ({ router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare);
  endpoint.fallback = answer();
  spare.fallback = answer();
  await ask(router, going("Which tree?"));
  router.configure([router.account("main", endpoint), router.account("spare", spare), ROUTE.replace('"main:m", ', "")]);
  expect((await ask(router, going("Which tree?", "Sure?"))).tried).toEqual(["spare"]);
});
