// One conversation that passes through several formats and models.

import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import {
  APIS,
  type Api,
  call,
  DONE,
  delta,
  type Endpoint,
  expect,
  Gate,
  type Installation,
  MODEL,
  REPOSITORY,
  reply,
  say,
} from "../harness/index.ts";
import { complete, PNG, test } from "../harness/turns.ts";

const FIXTURES = join(REPOSITORY, "tests/fixtures/sessions");
const DIRECTIONS = APIS.flatMap((from) => APIS.map((to): [Api, Api] => [from, to]));

/** The profiles have one address and one model, so that only the format tells their reasoning apart. */
function profiles({ url }: Endpoint): string {
  const rest = `base_url = "${url}"\napi_key_env = "SCRIPTED_KEY"\ndefault_model = "${MODEL}"`;
  return APIS.map((api) => `[providers.${api}]\napi = "${api}"\n${rest}`).join("\n");
}

test.for(DIRECTIONS)("from %s to %s within a turn, and back after it", async ([from, to], { horon, endpoint }) => {
  horon.configure({ tables: profiles(endpoint) });
  horon.write("a.txt", "alder");
  const gate = new Gate();
  const step = (reasoning: string, ...text: Parameters<typeof say>) =>
    reply({
      reasoning,
      text,
      calls: [
        ["read", { path: "a.txt" }],
        ["glob", { pattern: "*" }],
      ],
    });
  endpoint.script(step("First thought.", "One.", gate.wait), step("Second thought."), say("Two."));
  endpoint.script(step("Third thought."), say("Three."));
  const session = await horon.session({ profile: from, effort: "high" });
  const choose = (profile: Api, model: string) =>
    session.client.call("session.update", { session: session.id, settings: { profile, model } });
  const otherModel = from === to ? "other" : MODEL;

  await session.prompt("look", { images: [{ data: PNG }] });
  await gate.reached;
  await choose(to, otherModel);
  gate.open();
  expect((await session.events.next("turn_ended")).status).toBe("completed");
  await choose(from, MODEL);
  await complete(session, "again");

  expect(endpoint.turns.map(({ api, body }) => `${api} ${body.model}`)).toEqual([
    `${from} ${MODEL}`,
    ...Array(2).fill(`${to} ${otherModel}`),
    ...Array(2).fill(`${from} ${MODEL}`),
  ]);
  const thoughts = endpoint.turns.map(({ raw }) => String(raw).match(/\w+(?= thought\.)/g) ?? []);
  expect(thoughts.slice(1, 3)).toEqual([[], ["Second"]]);
  expect(thoughts[4]?.filter((which) => which !== "First")).toEqual(["Third"]);
  for (const [index, count] of [0, 2, 4, 4, 6].entries()) {
    const request = endpoint.turns[index];
    expect(request?.results).toHaveLength(count);
    expect(request?.entries.flatMap(({ images }) => images)).toHaveLength(1);
  }
  expect(endpoint.turns[4]?.texts("assistant").filter(Boolean)).toEqual(["One.", "Two."]);
});

test.for(APIS)("call ids that a local server repeats or misshapes can go to %s", async (api, { horon, endpoint }) => {
  horon.configure({ tables: profiles(endpoint) });
  const glob = { name: "glob", arguments: '{"pattern": "*"}' };
  const calling = (id: string) => ({
    parts: [delta({ tool_calls: [{ index: 0, id, function: glob }] }, "tool_calls"), DONE],
  });
  const ids = ["functions.glob:0", "functions.glob:0", "functions_glob_0", "x".repeat(90)];
  // The server that made such ids takes them back.
  endpoint.strict = false;
  endpoint.script(...ids.map(calling), say("One."), say("Two."));
  const session = await horon.session({ profile: "chat" });
  await complete(session);
  endpoint.strict = true;
  await session.client.call("session.update", { session: session.id, settings: { profile: api, model: "other" } });
  await complete(session);
  expect(endpoint.turns.at(-1)?.results).toHaveLength(4);
});

const STORED = readdirSync(FIXTURES).flatMap((name) => APIS.map((api): [string, Api] => [name, api]));

/** Installs a kept session as far as `end` lets it go, and continues it. Gives the first new request. */
async function continueKept(horon: Installation, endpoint: Endpoint, name: string, end: (log: string) => number) {
  const folder = join(horon.home, "sessions/kept");
  cpSync(join(FIXTURES, name), folder, { recursive: true });
  const { cwd } = JSON.parse(horon.read(join(folder, "witnessed.json")));
  // With the same address and model, its reasoning is the endpoint's own but for the format.
  const address = `"address":"${endpoint.url.replace("http://", "")}"`;
  const log = horon.read(join(folder, "events.jsonl"));
  const kept = log.slice(0, end(log)).replaceAll(cwd, horon.project);
  horon.write(join(folder, "events.jsonl"), kept.replaceAll(/"address":"[^"]+"/g, address));
  endpoint.script(call("glob", { pattern: "*" }), say("On."));
  expect(await horon.cli(["run", "--session", "kept", "Once more."])).toMatchObject({ code: 0, stdout: "On.\n" });
  return endpoint.turns[0];
}

test.for(STORED)("the kept session %s goes on in %s", async ([name, api], { horon, endpoint }) => {
  horon.configure({ api });
  const request = await continueKept(horon, endpoint, name, (log) => log.length);
  expect(request?.api).toBe(api);
  expect(request?.texts("user")[0]).toMatch(/café crème ✓.*The price went from 3 to 4\./s);
  expect(request?.results).toEqual([expect.stringContaining("checked")]);
});

// The summary hides the first turn, which has the reasoning, the parallel calls and the images.
test.for(STORED)("the first turn of %s goes on in %s", async ([name, api], { horon, endpoint }) => {
  horon.configure({ api });
  const request = await continueKept(
    horon,
    endpoint,
    name,
    (log) => log.indexOf("\n", log.indexOf('"turn_ended"')) + 1,
  );
  expect(request?.api).toBe(api);
  expect(request?.results).toHaveLength(name === "format-1-with-connections" ? 7 : 6);
  expect(request?.entries.flatMap(({ images }) => images)).toHaveLength(2);
});
