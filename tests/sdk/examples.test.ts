// The examples in the SDKs' READMEs, which are the same three in each language.

import { inject } from "vitest";
import { call, describe, expect, type Installation, say, test } from "../harness/index.ts";

describe.for(Object.entries(inject("installed").examples))("%s", ([, examples]) => {
  async function printed(horon: Installation, index: number): Promise<string> {
    const [program = "", ...args] = examples[index] ?? [];
    const { code, stdout, stderr } = await horon.spawn(program, args).finished;
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    return stdout;
  }

  test("one line", async ({ horon, endpoint }) => {
    expect(examples).toHaveLength(3);
    endpoint.script(say("It is empty."));
    expect(await printed(horon, 0)).toBe("It is empty.\n");
  });

  test("streaming, approvals and undo", async ({ horon, endpoint }) => {
    const write = call("write", { path: "CHANGELOG.md", content: "# Changes\n" });
    endpoint.script(call("bash", { command: "touch ran" }), write, say("Added ", "it."));
    expect(await printed(horon, 1)).toContain("Added it.");
    expect(endpoint.turns[2]?.results).toEqual([
      expect.stringContaining("Only edit files."),
      expect.stringContaining("CHANGELOG.md"),
    ]);
    expect([horon.exists("ran"), horon.exists("CHANGELOG.md")]).toEqual([false, false]);
  });

  test("a variant of the agent", async ({ horon, endpoint }) => {
    endpoint.script(call("owner", { path: "src/pay.py" }), say("Ask the payments team."));
    expect(await printed(horon, 2)).toBe("Ask the payments team.\n");
    expect(endpoint.turns[1]?.results).toEqual(["payments"]);
    expect(endpoint.turns[0]?.texts("system")[0]).toContain("You review code");
  });
});
