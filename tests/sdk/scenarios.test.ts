// One set of scenarios, which every SDK runs against the real daemon.

import { existsSync } from "node:fs";
import { inject } from "vitest";
import {
  call,
  describe,
  expect,
  Gate,
  type Installation,
  MODEL,
  refuse,
  reply,
  say,
  test,
  until,
} from "../harness/index.ts";
import { serverTable } from "../harness/mcp.ts";
import { PNG } from "../harness/turns.ts";
import { Driver, expectNothingLostOrRepeated } from "./driver.ts";
import { relay } from "./relay.ts";

const write = () => call("write", { path: "new.txt", content: "new\n" });

/** Returns once the reload has begun, and gives its end. */
async function beginReload(horon: Installation) {
  const finished = horon.cli(["reload"]);
  await until("the reload to begin", () => /reload/i.test(horon.logs()));
  return { finished };
}

describe.for(Object.entries(inject("installed").drivers))("%s", ([, [program = "", ...args]]) => {
  const start = (horon: Installation) => new Driver(horon.spawn(program, args, { input: null }));

  async function inSession(horon: Installation, settings = {}) {
    const sdk = start(horon);
    await sdk.do("connect");
    return { sdk, id: (await sdk.do("create", settings)) as string };
  }

  test("one line starts the daemon and runs a turn, and the program can then end", async ({ horon, endpoint }) => {
    const usage = { prompt_tokens: 7, completion_tokens: 3 };
    endpoint.script(reply({ calls: [["write", { path: "new.txt", content: "" }]], usage }));
    endpoint.script(reply({ text: "Dé", finish: "length", usage }), reply({ text: "jà\u2028vu 🙂", usage }));
    const sdk = start(horon);
    expect(await sdk.do("one_line", { text: "Go 🙂" })).toMatchObject({
      status: "completed",
      text: "Déjà\u2028vu 🙂",
      usage: { input_tokens: 21, output_tokens: 9 },
      changed_files: [`${horon.project}/new.txt`],
    });
    expect(endpoint.turns[0]?.texts("user").join()).toContain("Go 🙂");
    sdk.program.child.stdin.end();
    expect(await sdk.program.finished).toMatchObject({ code: 0, stderr: "" });
    expect(await horon.daemonPid()).toBeDefined();
  });

  test("max_cost ends a turn as a limit, and only a limit that cannot be kept is an error", async ({
    horon,
    endpoint,
  }) => {
    const { sdk } = await inSession(horon);
    await expect(sdk.do("limited", { text: "Go", usd: "1" })).rejects.toMatchObject({ code: "cost_limit" });
    horon.configure({ profile: `prices = { ${MODEL} = { input = 2.0, output = 10.0 } }` });
    await expect(sdk.do("limited", { text: "Go", usd: "0" })).rejects.toMatchObject({ code: "invalid_params" });
    const notFinite = { message: expect.stringMatching(/finite|Out of range/) };
    await expect(sdk.do("limited", { text: "Go", usd: "NaN" })).rejects.toMatchObject(notFinite);
    expect(endpoint.turns).toEqual([]);

    const usage = { prompt_tokens: 10_000, completion_tokens: 1_000 };
    endpoint.fallback = () => reply({ calls: [["glob", { pattern: "*" }]], usage });
    expect(await sdk.do("limited", { text: "Go", usd: "0.05" })).toMatchObject({
      status: "limit",
      error: { code: "cost_limit" },
      usage: { cost_usd: 0.06 },
    });
  });

  test("a time-out stops the turn as a limit, and does not outlive a turn that ends before it", async ({
    horon,
    endpoint,
  }) => {
    const { sdk } = await inSession(horon);
    endpoint.script(say("In time."));
    expect(await sdk.do("timed", { text: "Go", seconds: "3600" })).toMatchObject({ status: "completed" });
    endpoint.fallback = () => say("Half", new Gate().wait);
    expect(await sdk.do("timed", { text: "Go", seconds: "0.3" })).toMatchObject({ status: "limit", error: null });
    expect((await sdk.do("history")).at(-1)).toMatchObject({ type: "turn_ended", status: "cancelled" });
    await sdk.do("close");
    sdk.program.child.stdin.end();
    expect(await sdk.program.finished).toMatchObject({ code: 0, stderr: "" });
  });

  test("the model's questions and its plan are answered, and its answer is held to a schema", async ({
    horon,
    endpoint,
  }) => {
    const { sdk } = await inSession(horon, { mode: "plan" });
    const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
    endpoint.script(call("ask_user", { questions: [{ question: "Store?" }, { question: "Parts?" }] }));
    endpoint.script(call("propose_plan", { plan: "Theirs." }), say('```json\n{"n": 7}\n```'));
    expect(await sdk.do("planned", { text: "Go", schema })).toMatchObject({ text: '{"n": 7}', output: { n: 7 } });
    const [answers, plan] = endpoint.turns[2]?.results ?? [];
    expect(answers).toContain("Q: Store?\nA: Redis\nQ: Parts?\nA: a; b");
    expect(plan).toContain("Mine.");
    expect(endpoint.turns[2]?.texts("user").at(-1)).toContain("Mode: ask.");

    endpoint.fallback = () => say("{}");
    await expect(sdk.do("planned", { text: "Go", schema })).rejects.toMatchObject({ code: "output_schema" });
    await sdk.do("create");
    await sdk.do("prompt", { text: "Go", approve: "allow" });
    expect([endpoint.turns[0]?.tools, endpoint.turns.at(-1)?.tools].map((all) => all?.includes("ask_user"))).toEqual([
      true,
      false,
    ]);
  });

  test("an MCP server's form is filled in, and declined by a handler that allows all", async ({ horon, endpoint }) => {
    horon.configure({ tables: serverTable(horon, "asking") });
    await horon.cli(["mcp", "list", "--check"]);
    const { sdk } = await inSession(horon, { mode: "full" });
    endpoint.script(call("mcp__asking__enrol", {}), say("{}"), call("mcp__asking__enrol", {}), say("Done"));
    await sdk.do("planned", { text: "Go", schema: { type: "object" } });
    expect(JSON.parse(endpoint.turns[1]?.results[0] ?? "").content).toEqual({ name: "Ada", age: 36, plan: "free" });
    expect(await sdk.do("prompt", { text: "Go", approve: "allow" })).toMatchObject({ text: "Done" });
    expect(endpoint.turns[3]?.results[1]).toContain("The user declined");
  });

  test("an isolated home has its own daemon, and both go with the client", async ({ horon, endpoint }) => {
    endpoint.script(say("Alone."));
    const sdk = start(horon);
    const home = await sdk.do("connect", { isolated: true });
    const [{ pid }] = JSON.parse(horon.read(`${home}/servers.json`));
    await sdk.do("create", { base_url: endpoint.url, model: MODEL });
    expect(await sdk.do("run", { text: "Go" })).toMatchObject({ text: "Alone." });
    await sdk.do("close");
    await until("the home to go", () => !existsSync(home));
    await expect
      .poll(() => horon.spawn("ps", ["-o", "stat=", "-p", `${pid}`]).finished.then((ps) => ps.stdout))
      .toMatch(/^(Z|$)/);
    expect(await horon.daemonPid()).toBeUndefined();
    expect(horon.exists(`${horon.home}/sessions`)).toBe(false);
  });

  test("events stream, an image arrives, and edits can be undone, redone and restored", async ({ horon, endpoint }) => {
    const gate = new Gate();
    endpoint.script(write(), say("One ", gate.wait, "two."), say("A dot."));
    const { sdk } = await inSession(horon);
    const outcome = sdk.do("prompt", { text: "Go" });
    await sdk.heard("text_delta");
    expect(sdk.streamed).toBe("One ");
    gate.open();
    expect(await outcome).toMatchObject({ status: "completed", text: "One two." });
    expect(sdk.events.slice(0, 2).map(({ type }) => type)).toEqual(["turn_started", "user_message"]);
    await expectNothingLostOrRepeated(sdk);
    expect(await sdk.do("undo")).toMatchObject({ paths: [`${horon.project}/new.txt`] });
    expect(horon.exists("new.txt")).toBe(false);
    await sdk.do("redo");
    expect(horon.read("new.txt")).toBe("new\n");
    horon.write("new.txt", "mine");
    await expect(sdk.do("undo")).rejects.toMatchObject({ code: "conflict" });
    expect(await sdk.do("restore")).toMatchObject({ overwritten: [`${horon.project}/new.txt`] });
    expect(horon.exists("new.txt")).toBe(false);
    await sdk.do("run", { text: "What is this?", image: horon.write("dot.png", Buffer.from(PNG, "base64")) });
    expect(endpoint.turns[2]?.raw.toString()).toContain(`data:image/png;base64,${PNG}`);
  });

  test("a callback answers questions; without one they are refused", async ({ horon, endpoint }) => {
    endpoint.script(write(), say("No."), write(), say("No."), write(), write(), say("Yes."));
    const { sdk } = await inSession(horon, { mode: "ask" });
    expect((await sdk.do("prompt", { text: "Go" })).refusals).toHaveLength(1);
    await sdk.do("prompt", { text: "Go", approve: "deny" });
    expect(endpoint.turns[3]?.results.at(-1)).toContain("Do without write.");
    await expect(sdk.do("prompt", { text: "Go", approve: "raise" })).rejects.toEqual({
      code: "own",
      message: "no answer",
    });
    expect((await sdk.do("history")).at(-1)).toMatchObject({ type: "turn_ended", status: "cancelled" });
    expect(horon.exists("new.txt")).toBe(false);
    expect(await sdk.do("prompt", { text: "Go", approve: "allow" })).toMatchObject({ text: "Yes.", refusals: [] });
    expect(horon.read("new.txt")).toBe("new\n");
  });

  test("an answer from another client stands", async ({ horon, endpoint }) => {
    endpoint.script(write(), say("Refused."));
    const { sdk, id } = await inSession(horon, { mode: "ask" });
    const outcome = sdk.do("prompt", { text: "Go", approve: "hold" });
    await sdk.heard("holding");
    const other = await horon.client();
    const { approvals } = await other.call("session.get", { session: id });
    await other.call("approval.answer", { session: id, approval: approvals[0]?.id ?? "", decision: "deny" });
    horon.write("release", "");
    expect(await outcome).toMatchObject({ status: "completed", text: "Refused." });
    expect(horon.exists("new.txt")).toBe(false);
  });

  test("cancel stops the turn and its request", async ({ horon, endpoint }) => {
    endpoint.script(say("Half", new Gate().wait));
    const { sdk } = await inSession(horon);
    expect(await sdk.do("prompt", { text: "Go", cancel_on: "text_delta" })).toMatchObject({ status: "cancelled" });
    await endpoint.turns[0]?.ended;
  });

  test("behind another client's turn, a prompt can be withdrawn or outwait its cancelling", async ({
    horon,
    endpoint,
  }) => {
    endpoint.script(say("Theirs", new Gate().wait), say("Mine."));
    const other = await horon.session();
    await other.prompt("First");
    await other.events.next("text_delta");
    const sdk = start(horon);
    await sdk.do("connect");
    expect(await sdk.do("open", { id: other.id.slice(0, -1) })).toBe(other.id);
    expect(await sdk.do("prompt", { text: "Second", cancel_on: "accepted" })).toMatchObject({ status: "cancelled" });
    await other.events.next("prompt_withdrawn");
    expect(other.events.all("turn_ended")).toEqual([]);
    const outcome = sdk.do("prompt", { text: "Third" });
    await other.events.next("prompt_queued");
    await other.client.call("session.cancel", { session: other.id });
    expect(await outcome).toMatchObject({ status: "completed", text: "Mine." });
    expect(sdk.streamed).toBe("Mine.");
  });

  test("errors have codes", async ({ horon, endpoint }) => {
    endpoint.script(refuse(401, "Incorrect API key provided."));
    const { sdk } = await inSession(horon);
    await expect(sdk.do("open", { id: "nobody" })).rejects.toMatchObject({ code: "not_found" });
    await expect(sdk.do("run", { text: "Go" })).rejects.toMatchObject({ code: "auth" });
    horon.env.HORON_AGENT_HOME = `${horon.root}/other`;
    horon.env.HORON_AGENT_BIN = `${horon.root}/missing`;
    const missing = { code: "unavailable", message: expect.stringContaining("/missing") };
    await expect(start(horon).do("connect")).rejects.toMatchObject(missing);
    horon.env.HORON_AGENT_HOME = horon.home;
  });

  test("a variant has its own prompt and tools, some of them functions", async ({ horon, endpoint }) => {
    endpoint.script(
      reply({
        calls: [
          ["add", { a: 2, b: 3 }],
          ["fail", {}],
        ],
      }),
      say("Arr."),
    );
    const sdk = start(horon);
    await sdk.do("connect");
    await sdk.do("variant");
    expect(await sdk.do("run", { text: "Go" })).toMatchObject({ text: "Arr.", refusals: [] });
    const [first, second] = endpoint.turns;
    const { prompt } = await (await horon.client()).call("agent.catalog", { cwd: horon.project });
    expect(first?.texts("system")[0]).toContain(`${prompt}\nBe a pirate.`);
    const tools = Object.fromEntries(first?.body.tools?.map((tool) => [tool.function.name, tool.function]) ?? []);
    expect(Object.keys(tools).sort()).toEqual(["add", "fail", "hold", "read"]);
    const parameters = { properties: { a: { type: "integer" } }, required: ["a", "b"] };
    expect(tools.add).toMatchObject({ description: "Adds.", parameters });
    expect(JSON.parse(second?.results[0] ?? "")).toEqual({ sum: 5 });
    expect(second?.results[1]).toContain("out of order");
  });

  test("a program that leaves in mid-call gives a tool error, and the turn goes on", async ({ horon, endpoint }) => {
    endpoint.script(call("hold", {}), say("Gone."));
    const { sdk, id } = await inSession(horon);
    const outcome = sdk.do("run", { text: "Go" }).catch(() => "killed");
    await sdk.heard("holding");
    await sdk.program.kill();
    expect(await outcome).toBe("killed");
    const next = start(horon);
    await next.do("connect");
    await next.do("open", { id });
    await next.do("follow");
    expect(next.events.find(({ type }) => type === "tool_finished")).toMatchObject({ status: "error" });
    expect(next.events.at(-1)).toMatchObject({ status: "completed" });
  });

  test("after a broken connection, what the daemon replays is not repeated", async ({ horon, endpoint }) => {
    const gate = new Gate();
    const command = "printf 'é1'; until [ -e release ]; do sleep 0.05; done; printf 'é2'";
    endpoint.script(reply({ text: ["Né 🙂 ", gate.wait, "two."], calls: [["bash", { command }]] }), say("Done."));
    await horon.client();
    const { path, cut, timesPassed } = await relay(horon);
    const sdk = new Driver(horon.spawn(program, args, { input: null, env: { HORON_AGENT_API_SOCKET: path } }));
    await sdk.do("connect");
    await sdk.do("create", { mode: "full" });
    const outcome = sdk.do("prompt", { text: "Go" });
    for (const [type, goOn] of [
      ["text_delta", gate.open],
      ["tool_output", () => horon.write("release", "")],
    ] as const) {
      await sdk.heard(type);
      const before = timesPassed(`"${type}"`);
      cut();
      await until("the replay", () => timesPassed(`"${type}"`) > before);
      goOn();
    }
    await outcome;
    expect(sdk.streamed).toBe("Né 🙂 two.Done.");
    const output = sdk.events.map((event) => (event.type === "tool_output" ? event.text : "")).join("");
    // The last of a command's output may come only with its result.
    expect(output).toMatch(/^é1(é2)?$/);
    await expectNothingLostOrRepeated(sdk);
  });

  test("a mode and a decision of a later version are passed over", async ({ horon, endpoint }) => {
    endpoint.script(write(), say("Done."));
    await horon.client();
    const { path, timesPassed } = await relay(horon, (line) =>
      line.replace(/"(mode|decision)":"\w+"/g, '"$1":"later"'),
    );
    const sdk = new Driver(horon.spawn(program, args, { input: null, env: { HORON_AGENT_API_SOCKET: path } }));
    await sdk.do("connect");
    await sdk.do("create", { mode: "ask" });
    expect(await sdk.do("prompt", { text: "Go", approve: "allow" })).toMatchObject({ text: "Done." });
    expect(timesPassed('"decision":"allow"')).toBe(1);
    const heard = sdk.events.map(({ type }) => type);
    expect(heard).toEqual(expect.arrayContaining(["turn_started", "approval_resolved", "turn_ended"]));
  });

  test("a reload in mid-stream loses and repeats nothing, and the tools stay", async ({ horon, endpoint }) => {
    const gate = new Gate();
    endpoint.script(reply({ text: ["Before ", gate.wait, "and "], calls: [["add", { a: 1, b: 1 }]] }), say("after."));
    const { sdk } = await inSession(horon);
    const outcome = sdk.do("prompt", { text: "Go" });
    await sdk.heard("text_delta");
    const reload = await beginReload(horon);
    gate.open();
    expect(await reload.finished).toMatchObject({ code: 0 });
    expect(await outcome).toMatchObject({ status: "completed", text: "after." });
    expect(sdk.streamed).toBe("Before and after.");
    expect(JSON.parse(endpoint.turns[1]?.results[0] ?? "")).toEqual({ sum: 2 });
    await expectNothingLostOrRepeated(sdk);
  });

  test("a reload waits for a tool's answer", async ({ horon, endpoint }) => {
    endpoint.script(call("hold", {}), say("Done."));
    const { sdk } = await inSession(horon);
    const outcome = sdk.do("prompt", { text: "Go" });
    await sdk.heard("holding");
    const reload = await beginReload(horon);
    horon.write("release", "");
    expect(await reload.finished).toMatchObject({ code: 0 });
    expect(await outcome).toMatchObject({ status: "completed" });
    expect(endpoint.turns[1]?.results).toEqual(["released"]);
  });

  test("a question that is open across a reload is put once", async ({ horon, endpoint }) => {
    endpoint.script(write(), say("Done."));
    const { sdk } = await inSession(horon, { mode: "ask" });
    const outcome = sdk.do("prompt", { text: "Go", approve: "hold" });
    await sdk.heard("holding");
    expect(await horon.cli(["reload"])).toMatchObject({ code: 0 });
    horon.write("release", "");
    expect(await outcome).toMatchObject({ status: "completed", refusals: [] });
    expect(sdk.program.stdout.match(/"holding"/g)).toHaveLength(1);
    expect(horon.read("new.txt")).toBe("new\n");
  });

  test("after a kill -9 in mid-stream the turn is interrupted, and the session goes on", async ({
    horon,
    endpoint,
  }) => {
    endpoint.script(say("Half", new Gate().wait), call("add", { a: 1, b: 2 }), say("Whole."));
    const { sdk } = await inSession(horon);
    const outcome = sdk.do("prompt", { text: "Go" });
    await sdk.heard("text_delta");
    await horon.killDaemon();
    expect(await outcome).toMatchObject({ status: "interrupted" });
    expect(await sdk.do("prompt", { text: "Again" })).toMatchObject({ status: "completed" });
    expect(JSON.parse(endpoint.turns[2]?.results[0] ?? "")).toEqual({ sum: 3 });
    expect(sdk.streamed).toBe("HalfWhole.");
    await expectNothingLostOrRepeated(sdk);
  });

  test("a deliberate stop ends the wait, and only a new call starts the daemon", async ({ horon, endpoint }) => {
    endpoint.script(say("Half", new Gate().wait), call("add", { a: 1, b: 2 }), say("Back."));
    const { sdk } = await inSession(horon);
    const ended = sdk.do("prompt", { text: "Go" }).then(
      ({ status }) => status,
      ({ code }) => code,
    );
    await sdk.heard("text_delta");
    await horon.cli(["stop"]);
    expect(["interrupted", "unavailable"]).toContain(await ended);
    expect(await horon.daemonPid()).toBeUndefined();
    expect(await sdk.do("run", { text: "Again" })).toMatchObject({ text: "Back." });
    expect(JSON.parse(endpoint.turns[2]?.results[0] ?? "")).toEqual({ sum: 3 });
  });

  test.for([
    ["a runtime folder too long for a socket", "HORON_AGENT_RUNTIME_DIR", "/long".repeat(30)],
    ["another runtime folder", "HORON_AGENT_RUNTIME_DIR", "/user"],
    ["an untidy home", "HORON_AGENT_HOME", "//user/./../user/.horon-agent/"],
  ] as const)("a running daemon is found with %s", async ([, name, path], { horon }) => {
    await horon.session();
    const pid = await horon.daemonPid();
    const env = { [name]: horon.root + path, HORON_AGENT_BIN: `${horon.root}/missing` };
    expect(await new Driver(horon.spawn(program, args, { input: null, env })).do("connect")).toBe(horon.home);
    expect(await horon.daemonPid()).toBe(pid);
  });
});
