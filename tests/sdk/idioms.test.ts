// What only one language's SDK has.

import { connect } from "@horon/sdk/node";
import { inject } from "vitest";
import { call, expect, Follower, Gate, type Installation, say, test } from "../harness/index.ts";

function python(horon: Installation, source: string) {
  const [program = ""] = inject("installed").drivers.Python ?? [];
  return horon.spawn(program, ["-c", source]);
}

test.for([
  ["the synchronous API", "import horon; horon.run('Go')"],
  ["asyncio", "import asyncio, horon; asyncio.run(horon.aio.run('Go'))"],
] as const)("Python: Ctrl+C cancels the turn in %s", async ([, source], { horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say("Half", gate.wait));
  const program = python(horon, source);
  await gate.reached;
  program.child.kill("SIGINT");
  expect((await program.finished).stderr).toMatch(/KeyboardInterrupt\n$/);
  const client = await horon.client();
  const { sessions } = await client.call("session.list", {});
  const events = await Follower.start(client, sessions[0]?.id ?? "");
  expect(await events.next("turn_ended")).toMatchObject({ status: "cancelled" });
});

test("Python: a function's annotations become its schema", async ({ horon }) => {
  const source = `
import json, horon
from typing import Annotated, Literal
def find(words: list[str], order: Literal["up", "down"], *, most: Annotated[int | None, "At most"] = None, more=1): ...
print(json.dumps(horon.Tool.of(find).parameters))`;
  expect(JSON.parse((await python(horon, source).finished).stdout)).toEqual({
    type: "object",
    properties: {
      words: { type: "array", items: { type: "string" } },
      order: { enum: ["up", "down"] },
      most: { anyOf: [{ type: "integer" }, { type: "null" }], description: "At most" },
      more: {},
    },
    required: ["words", "order"],
  });
});

test.for([
  ["horon.run('Go', mdoe='ask')", "TypeError: There is no option 'mdoe'"],
  ["horon.run('Go', tools=[lambda *all: 1])", "TypeError: The model cannot pass *all"],
  ["horon.run('Go', timeout='1m')", "ValueError: timeout must be a positive number"],
  ["horon.Client(launch=False)", "UnavailableError: No daemon answers"],
  ["c = horon.Client(); s = c.create_session(); c.close(); s.history()", "ClosedError"],
] as const)("Python: %s says what is wrong", async ([source, error], { horon }) => {
  const { stderr } = await python(horon, `import horon; ${source}`).finished;
  expect(stderr.trim().split("\n").at(-1)).toContain(error);
});

test("one string in place of a list is one item, and not its letters", async ({ horon, endpoint }) => {
  const writes = (path: string) => [call("write", { path, content: "" }), say("Done.")];
  endpoint.script(...writes("python.txt"), ...writes("node.txt"));
  const source = "import horon; print(horon.run('Go', mode='ask', allow='write', agent={'tools': 'write'}).refusals)";
  expect(await python(horon, source).finished).toMatchObject({ stdout: "[]\n", stderr: "" });
  const client = await connect({ env: horon.env });
  const session = await client.createSession({ cwd: horon.project, mode: "ask", agent: { tools: "write" as never } });
  expect(await session.run("Go", { allow: "write" })).toMatchObject({ refusals: [] });
  await expect(session.setFolders("../lib" as never)).rejects.toThrow("folders must be a list");
  await client.close();
  expect([horon.read("python.txt"), horon.read("node.txt")]).toEqual(["", ""]);
  expect(endpoint.turns.map(({ body }) => body.tools?.length)).toEqual([1, 1, 1, 1]);
});

test("TypeScript: a signal cancels a turn, and closing the client ends the wait for one", async ({
  horon,
  endpoint,
}) => {
  endpoint.fallback = () => say("Half", new Gate().wait);
  const client = await connect({ env: horon.env });
  const session = await client.createSession({ cwd: horon.project });
  const stop = new AbortController();
  const outcome = session.run("Go", { signal: stop.signal });
  await endpoint.turn(0);
  stop.abort();
  expect(await outcome).toMatchObject({ status: "cancelled" });
  const turn = await session.prompt("Again");
  await client.close();
  await expect(turn.finish()).rejects.toMatchObject({ code: "closed" });
});
