// Tools that are functions in a client's own process, spoken on bare connections.

import { findLocations } from "@horon/sdk/node";
import { call, expect, Gate, type Installation, Line, reply, say, test, until } from "../harness/index.ts";

const add = {
  name: "add",
  description: "Adds one.",
  parameters: { type: "object", properties: { to: { type: "integer" } }, required: ["to"] },
};

/** A new connection that has offered `add`. */
async function offer(horon: Installation, session: string): Promise<Line> {
  const line = await Line.open(findLocations(horon.env).apiSocket);
  await line.call("hello", { protocol: 1, client: "tests" });
  expect(await line.call("tools.offer", { session, tools: [add] })).toMatchObject({ result: {} });
  return line;
}

async function requested(line: Line) {
  const { method, params } = JSON.parse(await line.read());
  expect(method).toBe("tool_request");
  return params as { session: string; call: string; name: string; arguments: unknown };
}

test("a call is fitted, permitted, answered on another connection and masked", async ({ horon, endpoint }) => {
  horon.write(".env", "API_TOKEN=q8Zr41mXw07LpT3v\n");
  endpoint.script(call("add", {}), call("add", { to: "1" }), call("add", { to: 2 }), say("ok"));
  const { id: session, client, events, prompt } = await horon.session();
  const line = await offer(horon, session);
  await prompt("go");
  const { approval } = await events.next("approval_requested");
  expect(approval).toMatchObject({ subject: { type: "tool", arguments: { to: 1 } }, rules: ["tool(add)"] });
  await client.call("approval.answer", { session, approval: approval.id, decision: "always" });
  const first = await requested(line);
  expect(first).toEqual({ session, call: approval.call, name: "add", arguments: { to: 1 } });
  const answer = { session, call: first.call, output: "2 q8Zr41mXw07LpT3v" };
  await client.call("tools.answer", answer);
  await expect(client.call("tools.answer", answer)).rejects.toMatchObject({ code: "not_found" });
  await client.call("tools.answer", { session, call: (await requested(line)).call, output: "Too big.", error: true });
  await events.next("turn_ended");
  expect(events.all("tool_finished").map(({ status }) => status)).toEqual(["error", "ok", "error"]);
  expect(endpoint.turns[0]?.body.tools?.at(-1)?.function).toEqual(add);
  expect(endpoint.turns[3]?.results).toEqual([
    expect.stringContaining("`to` is missing"),
    expect.stringMatching(/^2 .*API_TOKEN/),
    "Too big.",
  ]);
});

test("a client that leaves gives errors, in mid-call and after", async ({ horon, endpoint }) => {
  endpoint.script(call("add", { to: 1 }), call("add", { to: 2 }), say("ok"));
  const { id, events, prompt } = await horon.session({ mode: "full" });
  const line = await offer(horon, id);
  await prompt("go");
  await requested(line);
  line.socket.destroy();
  expect((await events.next("turn_ended")).status).toBe("completed");
  expect(endpoint.turns[2]?.results).toEqual([
    expect.stringContaining("left before it answered"),
    expect.stringContaining("not connected"),
  ]);
});

test("a cancelled call no longer takes an answer", async ({ horon, endpoint }) => {
  endpoint.script(call("add", { to: 1 }));
  const { id: session, client, events, prompt } = await horon.session({ mode: "full" });
  const line = await offer(horon, session);
  await prompt("go");
  const late = { session, call: (await requested(line)).call, output: "2" };
  await client.call("session.cancel", { session });
  expect((await events.next("tool_finished")).status).toBe("interrupted");
  await expect(client.call("tools.answer", late)).rejects.toMatchObject({ code: "not_found" });
});

test("a reload waits for the call in flight, and its successor for the client", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(call("add", { to: 1 }), reply({ text: [gate.wait], calls: [["add", { to: 2 }]] }), say("ok"));
  const { id: session, client, events, prompt } = await horon.session({ mode: "full" });
  const line = await offer(horon, session);
  await prompt("go");
  const first = await requested(line);
  const reload = horon.cli(["reload"]);
  await until("the reload to begin", () => horon.logs().includes("reloading"));
  await client.call("tools.answer", { session, call: first.call, output: "2" });
  expect((await reload).code).toBe(0);
  gate.open();
  await events.next("tool_started", (started) => started.call !== first.call);
  const second = await requested(await offer(horon, session));
  await client.call("tools.answer", { session, call: second.call, output: "3" });
  await events.next("turn_ended");
  expect(endpoint.turns.at(-1)?.results).toEqual(["2", "3"]);
  expect(endpoint.turns.at(-1)?.body.tools).toEqual(endpoint.turns[0]?.body.tools);
});

test("workers share the offer, and an empty one withdraws it", async ({ horon, endpoint }) => {
  endpoint.script(call("spawn_worker", { task: "add" }), call("add", { to: 1 }), say("done"), say("ok"), say("ok"));
  const { id: session, client, events, prompt } = await horon.session({ mode: "full" });
  const line = await offer(horon, session);
  await prompt("go");
  const request = await requested(line);
  await client.call("tools.answer", { session: request.session, call: request.call, output: "2" });
  await events.next("turn_ended");
  expect([request.session, endpoint.turns[2]?.results]).toEqual([session, ["2"]]);
  await line.call("tools.offer", { session, tools: [] });
  await prompt("again");
  expect((await endpoint.turn(4)).body.tools?.map((tool) => tool.function.name)).not.toContain("add");
});

test("an offer that no endpoint would take is refused with its cause", async ({ horon }) => {
  const { id: session, client } = await horon.session();
  for (const [tools, cause] of [
    [[{ ...add, name: "add one" }], "no name for a tool"],
    [[{ ...add, name: "read" }], "named read already"],
    [[add, add], "named add already"],
    [[{ ...add, parameters: [] }], "JSON Schema"],
    [Array(200).fill(add), "at most"],
  ] as const) {
    await expect(client.call("tools.offer", { session, tools: [...tools] })).rejects.toThrow(cause);
  }
});
