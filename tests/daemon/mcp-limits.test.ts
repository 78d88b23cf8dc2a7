// What a server's prompts, resources and forms may cost, and what becomes of odd ones.

import { type Call, call, expect, type Installation, play, say, test, until } from "../harness/index.ts";
import { serverProcesses, serverTable, startServers } from "../harness/mcp.ts";

const FULL = ["--mode", "full"];
const LIST: Call = ["mcp__scripted__read_resource", {}];

const offers = async (horon: Installation) => (await horon.client()).call("mcp.offers", { cwd: horon.project });
const resources = async (horon: Installation) => (await offers(horon)).resources.map(({ name }) => name);

test("a server that is used only for its tools lists its prompts and resources once", async ({ horon, endpoint }) => {
  await startServers(horon, serverTable(horon, "scripted"));
  expect(await resources(horon)).toEqual(["first"]);
  await horon.cli(["reload"]);
  horon.write("heard", "");
  expect(await play({ horon, endpoint }, [["mcp__scripted__add", {}]], FULL)).toEqual(['"added"']);
  expect(horon.read("heard").match(/\S+\/list/g)).toEqual(["tools/list"]);
  await until("the new resource", async () => (await resources(horon)).includes("second"));
});

test("a list that fails stays as it was known, and an overlong name is left out", async ({ horon, endpoint }) => {
  await startServers(horon, serverTable(horon, "scripted"));
  expect(await resources(horon)).toEqual(["first"]);
  horon.write("broken", "");
  const [listed] = await play({ horon, endpoint }, [LIST], FULL);
  expect(await resources(horon)).toEqual(["first"]);
  expect(listed).toMatch(/note:\/\/\/first.*The database is down/s);
  expect((await offers(horon)).prompts.map(({ command }) => command)).toEqual(["scripted:short"]);
});

test("completing a name or naming one starts no server of an untrusted project", async ({ horon, endpoint }) => {
  const args = JSON.parse(/args = (.*)/.exec(serverTable(horon, "scripted"))?.[1] ?? "");
  horon.write(".mcp.json", JSON.stringify({ mcpServers: { scripted: { command: "node", args } } }));
  expect(await offers(horon)).toEqual({ prompts: [], resources: [] });
  endpoint.script(say("Done"));
  expect((await horon.cli(["run", "/scripted:short"])).code).toBe(0);
  expect((await horon.cli(["run", "See @scripted:note:///first"])).stderr).toContain("not trusted");
  expect([serverProcesses(horon), horon.exists("heard")]).toEqual([[], false]);
  expect((await horon.cli(["trust", "--yes"])).code).toBe(0);
  await until("its resources", async () => (await resources(horon)).includes("first"));
});

test("forms past the limit are refused at once, while the first is still open", async ({ horon, endpoint }) => {
  await startServers(horon, serverTable(horon, "scripted"));
  const { prompt, events } = await horon.session({ mode: "full" });
  endpoint.script(call("mcp__scripted__ask", { field: { type: "string" }, times: 60 }), say("Done"));
  await prompt("go");
  expect((await events.next("tool_finished")).output).toContain("50 questions");
});

test("a field whose schema refers to itself or to a file can be filled in", async ({ horon, endpoint }) => {
  await startServers(horon, serverTable(horon, "scripted"));
  const { id, client, prompt, events } = await horon.session({ mode: "full" });
  const file = `file://${horon.write("never.json", "false")}`;
  for (const rule of [{ $ref: "#" }, { allOf: [{ $ref: "#" }] }, { $ref: file }, { $ref: `${endpoint.origin}/a` }]) {
    endpoint.script(call("mcp__scripted__ask", { field: { type: "string", ...rule } }), say("Done"));
    await prompt("go");
    const { approval } = await events.next("approval_requested");
    await client.call("approval.answer", {
      session: id,
      approval: approval.id,
      decision: "allow",
      values: { field: "a" },
    });
    expect((await events.next("tool_finished")).output).toContain('{"field":"a"}');
    await events.next("turn_ended");
  }
  expect(endpoint.other.filter(({ path }) => path === "/a")).toEqual([]);
});

test("a server's key is masked in a command's output, whatever its variable is called", async ({ horon, endpoint }) => {
  const values = { ONE: "q7Wm2xPz9Lk4Vt", TWO: "h3Jd8sRn5Bc1Yf", THREE: "u6Ge0aKw4Nz7Xp", FOUR: "m9Tb5cQy2Ds8Hr" };
  Object.assign(horon.env, values, { TEAM: "blue-team-2024" });
  const url = `${endpoint.origin}/mcp`;
  horon.configure({
    tables: `[mcp.a]\nurl = "${url}"\nbearer_token_env = "ONE"
      [mcp.b]\nurl = "${url}"\noauth = { client_id = "app", client_secret_env = "TWO" }
      [mcp.c]\nurl = "${url}"\nheaders = { X-Api-Key = "\${THREE}", X-Team = "\${TEAM}" }`,
  });
  horon.write(".mcp.json", JSON.stringify({ mcpServers: { d: { url, bearer_token_env: "FOUR" } } }));
  expect((await horon.cli(["trust", "--yes"])).code).toBe(0);
  const [output = ""] = await play({ horon, endpoint }, ["echo $ONE, $TWO, $THREE, $FOUR, $TEAM"], FULL);
  expect(Object.values(values).filter((value) => output.includes(value))).toEqual([]);
  expect(output).toContain("blue-team-2024");
});
