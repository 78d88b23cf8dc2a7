// What `run` is given by a script: its words, its standard input and a schema for its answer.

import { call, describe, expect, reply, say, test } from "../harness/index.ts";

test.for(["---\ntitle: Task\n---\nDo it.", "- one\n- two", "--verbose is broken", "-m is ignored"])(
  "%j is a prompt and no flag",
  async (prompt, { horon, endpoint }) => {
    endpoint.script(say("Done"));
    expect(await horon.cli(["run", prompt, "--max-steps=2"])).toMatchObject({ code: 0, stdout: "Done\n" });
    expect(endpoint.turns[0]?.texts("user")).toEqual([prompt]);
  },
);

test("a mistyped flag is still no prompt", async ({ horon }) => {
  expect((await horon.cli(["run", "--mdoe", "go"])).code).toBe(2);
});

describe("an input that is left open", () => {
  test("does not hold a prompt that was given", async ({ horon, endpoint }) => {
    endpoint.script(say("Done"));
    const { code, stderr } = await horon.cli(["run", "go"], { input: null });
    expect([code, stderr]).toEqual([0, expect.stringContaining("Going on without standard input")]);
  });

  test("is waited for where it is the prompt, but not past --timeout", async ({ horon, endpoint }) => {
    expect(await horon.cli(["run", "--timeout", "0.5"], { input: null })).toMatchObject({ code: 3 });
    expect(endpoint.turns).toEqual([]);
  });

  test("is waited for where it is a slow command's output", async ({ horon, endpoint }) => {
    endpoint.script(say("Done"));
    const line = '{ read go >/dev/null; echo "late log"; } | "$HORON_AGENT_BIN" run explain';
    const run = horon.spawn("sh", ["-c", line], { input: null });
    await run.printed(/Waiting for the end/, "stderr");
    run.child.stdin.end("\n");
    expect((await run.finished).code).toBe(0);
    expect(endpoint.turns[0]?.texts("user")).toEqual(["explain\n\nlate log"]);
  });
});

describe("--output-schema", () => {
  const SCHEMA = {
    type: "object",
    properties: { id: { $ref: "#/$defs/id" }, tags: { type: "array", items: { enum: ["a", "b"] } } },
    required: ["id"],
    additionalProperties: false,
    $defs: { id: { type: "integer", minimum: 1 } },
  };
  const RUN = ["run", "--output-schema", "schema.json", "go"];

  test("a misfit is sent back with its place, and the output is the JSON alone", async ({ horon, endpoint }) => {
    horon.write("schema.json", `\ufeff${JSON.stringify(SCHEMA, null, 2).replaceAll("\n", "\r\n")}`);
    const json = '{"id": 12345678901234567891, "tags": ["a"]}';
    endpoint.script(
      call("spawn_worker", { task: "Look" }),
      say("In prose."),
      say("It is seven."),
      say('{"id": 1, "tags": ["c"]}'),
    );
    endpoint.script(
      reply({ text: `Here:\n\`\`\`json\n${json.slice(0, 9)}`, finish: "length" }),
      say(`${json.slice(9)}\n\`\`\``),
    );
    expect(await horon.cli(RUN)).toMatchObject({ code: 0, stdout: `${json}\n` });
    expect(endpoint.turns[0]?.texts("user")[0]).toContain(JSON.stringify(SCHEMA));
    expect(endpoint.turns[1]?.raw.includes("$defs")).toBe(false);
    expect(endpoint.turns[4]?.texts("user").slice(1)).toEqual([
      expect.stringContaining("not JSON"),
      expect.stringContaining("at /tags/0"),
    ]);
  });

  test("a model that never fits fails the run, with nothing on standard output", async ({ horon, endpoint }) => {
    horon.write("schema.json", JSON.stringify(SCHEMA));
    endpoint.fallback = () => say('{"id": 0}');
    expect(await horon.cli(RUN)).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("at /id") });
    expect(endpoint.turns).toHaveLength(3);
    endpoint.fallback = () => say('{"id": 2}');
    const { stdout } = await horon.cli([...RUN, "--json"]);
    expect(JSON.parse(stdout.trim().split("\n").at(-1) ?? "")).toMatchObject({ type: "result", output: { id: 2 } });
  });

  test("a schema that cannot be used is refused before any request", async ({ horon, endpoint }) => {
    const cases = [
      ['{"type": "object",}', "not JSON"],
      ['{"type": "objekt"}', "cannot be used"],
      [JSON.stringify({ $ref: `${endpoint.origin}/schema.json` }), "cannot be used"],
      [JSON.stringify({ $ref: `file://${horon.write("other.json", "{}")}` }), "cannot be used"],
      [JSON.stringify({ description: "x".repeat(70_000) }), "64 KiB"],
    ];
    for (const [schema = "", cause = ""] of cases) {
      horon.write("schema.json", schema);
      const { code, stderr } = await horon.cli(RUN);
      expect([code === 0, stderr]).toEqual([false, expect.stringContaining(cause)]);
    }
    expect([endpoint.turns, endpoint.other]).toEqual([[], []]);
  });
});
