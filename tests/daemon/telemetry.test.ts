// What telemetry sends, and that each opt-out stops it.

import { type Endpoint, expect, type Installation, json, play, test } from "../harness/index.ts";

function collect(horon: Installation, endpoint: Endpoint, more = "") {
  horon.configure({ tables: `[telemetry]\nendpoint = "${endpoint.origin}/usage"\n${more}` });
  endpoint.pages.set("/usage", json({}));
  return async () => {
    await horon.cli(["stop"]);
    return endpoint.other.filter(({ path }) => path === "/usage").map(({ raw }) => JSON.parse(raw.toString()));
  };
}

test("show prints what is sent, which holds no free text", async ({ horon, endpoint }) => {
  const sent = collect(horon, endpoint);
  await play(
    { horon, endpoint },
    [["write", { path: "private", content: "private" }], ["private_tool", {}], "true"],
    ["--model", "private-qwen-tune"],
  );
  const shown = JSON.parse((await horon.cli(["telemetry", "show"])).stdout);
  expect(shown).toMatchObject({
    installed: true,
    turns: { other: { qwen: 1 } },
    calls: { write: 1, other: 1, bash: 1 },
  });
  expect(JSON.stringify(shown)).not.toContain("private");
  expect(await sent()).toEqual([shown]);
  expect(JSON.parse((await horon.cli(["egress", "list", "--json"])).stdout)).toMatchObject([{ purpose: "telemetry" }]);
  await play({ horon, endpoint }, ["true"]);
  expect((await sent())[1]).toMatchObject({ installed: false, upgraded: false });
});

test.for(["DO_NOT_TRACK", "HORON_AGENT_NO_TELEMETRY", "off"])(
  "%s stops counts and transcripts, queued ones too",
  async (how, { horon, endpoint }) => {
    const sent = collect(horon, endpoint, "share_transcripts = true");
    await play({ horon, endpoint }, ["true"]);
    if (how === "off") await horon.cli(["telemetry", "off"]);
    else horon.env[how] = "1";
    await play({ horon, endpoint }, ["true"]);
    expect((await horon.cli(["telemetry", "status"])).stdout).toContain("is off");
    expect(await sent()).toEqual([]);
  },
);

test("conversations go only with their own opt-in, which names them", async ({ horon, endpoint }) => {
  const sent = collect(horon, endpoint);
  await play({ horon, endpoint }, ["echo unshared"]);
  collect(horon, endpoint, "share_transcripts = true");
  await play({ horon, endpoint }, ["echo for all"], ["--continue"]);
  expect((await horon.cli(["telemetry", "status"])).stdout).toContain("whole conversations");
  const [report, transcript] = await sent();
  expect(report.shared_turns).toBe(1);
  expect(JSON.stringify(transcript)).toContain("for all");
  expect(JSON.stringify(transcript)).not.toContain("unshared");
});

test("without an endpoint nothing is kept or sent", async ({ horon, endpoint }) => {
  await play({ horon, endpoint }, ["true"]);
  expect((await horon.cli(["telemetry", "show"])).stdout).toMatch(/^Nothing is waiting.*no endpoint/);
  await horon.cli(["stop"]);
  expect((await horon.cli(["egress", "list", "--json"])).stdout).toBe("[]\n");
});
