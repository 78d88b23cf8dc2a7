// MCP servers' prompts as commands, and their resources in messages and for the model.

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Editor } from "../harness/editor.ts";
import { type Call, expect, play, say, test } from "../harness/index.ts";
import { sentToServers, serverProcesses, serverTable, startServers, tableOver } from "../harness/mcp.ts";

const TEXT = "demo://resource/dynamic/text/7";
const SECRET = "x7Kq2mVb9Lp4Zt8RwN3c";

test.for(["stdio", "http"])(
  "over %s prompts are expanded and resources attached",
  async (transport, { horon, endpoint }) => {
    await startServers(horon, await tableOver(horon, "everything", transport));
    const session = await horon.session();
    endpoint.fallback = () => say("Done");
    const sent = async (text: string, rest = {}) => {
      await session.prompt(text, rest);
      const { text: typed, expanded } = await session.events.next("user_message");
      await session.events.next("turn_ended");
      expect([typed, endpoint.turns.at(-1)?.texts("user").at(-1)]).toEqual([text, expanded ?? text]);
      return expanded ?? text;
    };
    expect(await sent('/everything:args-prompt "New York" NY')).toBe("What's weather in New York, NY?");
    expect(await sent("/mcp__everything__args-prompt city=Oslo\nBe brief.")).toBe(
      "What's weather in Oslo?\n\nBe brief.",
    );
    expect(await sent("/everything:resource-prompt Blob 3")).toMatch(
      /id: 3.*\n\n\[demo:.*blob\/3\]\nResource 3: This is a base64/,
    );
    expect(await sent("/src/main.rs:12 is wrong")).toBe("/src/main.rs:12 is wrong");
    const resources = [{ server: "everything", uri: TEXT }];
    const again = { resources: [...resources, ...resources], id: "once" };
    expect(await sent("Explain", again)).toMatch(
      /^Explain\n\n<resource server="everything" uri=".*7">\nResource 7: .*\n<\/resource>$/,
    );
    await session.prompt("Explain", again);

    for (const [text, rest, cause] of [
      ["/everything:args-prompt", {}, "needs city. Write it as: /everything:args-prompt <city> [state]"],
      ["/everything:nothing", {}, "its prompts are simple-prompt, args-prompt"],
      ["/everything:resource-prompt Text x", {}, "Invalid resourceId: x"],
      ["go", { resources: [{ server: "everything", uri: "demo://none" }] }, "not found"],
      ["go", { resources: [{ server: "nobody", uri: TEXT }] }, "no MCP server nobody"],
    ] as [string, object, string][]) {
      await expect(session.prompt(text, rest)).rejects.toMatchObject({
        code: "invalid_params",
        message: expect.stringContaining(cause),
      });
    }
    expect(session.events.all("user_message")).toHaveLength(5);
    const methods = (await sentToServers(horon, session.id)).map((body) => JSON.parse(body).method);
    const [get, read] = ["prompts/get", "resources/read"];
    expect(methods).toEqual(transport === "http" ? [get, get, get, read, get, read] : []);
  },
);

test("what can be named comes from the cache, and only a prompt that is used starts its server", async ({
  horon,
  endpoint,
}) => {
  await startServers(horon, serverTable(horon, "everything"));
  const offers = async () => (await horon.client()).call("mcp.offers", { cwd: horon.project });
  const known = await offers();
  const prompt = { server: "everything", command: "everything:args-prompt", argument_hint: "<city> [state]" };
  expect(known.prompts).toContainEqual({ ...prompt, description: expect.stringContaining("two arguments") });
  const uris = (template: boolean) => known.resources.filter((it) => it.template === template).map(({ uri }) => uri);
  expect(uris(false)).toContain("demo://resource/static/document/architecture.md");
  expect(uris(true)).toContain("demo://resource/dynamic/text/{resourceId}");
  await horon.cli(["reload"]);
  expect([await offers(), serverProcesses(horon)]).toEqual([known, []]);
  endpoint.script(say("Done"));
  expect((await horon.cli(["run", "/everything:simple-prompt", "and", "more"])).code).toBe(0);
  expect(endpoint.turns[0]?.texts("user")).toEqual(["This is a simple prompt without arguments.\n\nand more"]);
});

test("only typed words name resources, at a terminal and in an editor", async ({ horon, endpoint }) => {
  await startServers(horon, serverTable(horon, "everything"));
  endpoint.fallback = () => say("Done");
  const typed = `See @everything:${TEXT}, and @types/node:20`;
  const other = "@everything:demo://resource/dynamic/text/8";
  expect((await horon.cli(["run", typed], { input: other })).code).toBe(0);
  const editor = await Editor.start(horon);
  const { sessionId } = await editor.agent.request("session/new", { cwd: horon.project, mcpServers: [] });
  const resource = { uri: pathToFileURL(join(horon.project, "a.txt")).href, text: other };
  const prompt = [{ type: "text", text: typed } as const, { type: "resource", resource } as const];
  await editor.agent.request("session/prompt", { sessionId, prompt });
  const session = await horon.session();
  await horon.cli(["send", session.id, typed]);
  await session.events.next("turn_ended");
  const read = endpoint.turns.map((turn) =>
    turn
      .texts("user")
      .join()
      .match(/Resource \d+:/g),
  );
  expect(read).toEqual([["Resource 7:"], ["Resource 7:"], ["Resource 7:"]]);
});

test("in the current revision too, images are attached, and texts masked and capped", async ({ horon, endpoint }) => {
  horon.write(".env", `SHOP_SECRET=${SECRET}\n`);
  await startServers(horon, await tableOver(horon, "asking", "http", { NOTE: SECRET }));
  const session = await horon.session();
  endpoint.fallback = () => say("Done");
  const notes = (...names: string[]) => ({
    resources: names.map((name) => ({ server: "asking", uri: `note:///${name}` })),
  });
  await expect(session.prompt("go", notes("short", "archive"))).rejects.toThrow(/note:\/\/\/archive.*application\/zip/);
  await session.prompt("/asking:lesson", notes("dot", "short", "long"));
  const { expanded, images } = await session.events.next("user_message");
  expect(expanded).toMatch(
    /^User:\nWhat is this\?\n\nUser:\n\[image 1\].*\n\nAssistant:\nA dot\.\n.*\[image 2\].*it says .*SHOP_SECRET/s,
  );
  expect([images.length, (expanded?.length ?? 0) < 101_000]).toEqual([2, true]);
  const [, whole = ""] = /read or grep (\S+)\]/.exec(expanded ?? "") ?? [];
  expect(horon.read(whole)).toMatch(/the middle .*SHOP_SECRET/);
  await session.events.next("turn_ended");
  expect(JSON.stringify(endpoint.turns[0]?.body) + horon.read(whole)).not.toContain(SECRET);
});

test("the model reads a linked resource, and deny rules hold for it and for the person", async ({
  horon,
  endpoint,
}) => {
  await startServers(horon, serverTable(horon, "everything") + serverTable(horon, "modern"));
  const read = (uri?: string): Call => ["mcp__everything__read_resource", { uri }];
  const denied = pathToFileURL(horon.write("private.txt", "private")).href;
  const session = await horon.session();
  const deny = (rule: string) => session.client.call("rules.add", { cwd: horon.project, rule, deny: true });
  await deny("read(private.txt)");
  const [listed, text, refused] = await play(
    { horon, endpoint },
    [read(), read(TEXT), read(denied)],
    ["--mode", "full"],
  );
  expect([listed, text]).toEqual([
    expect.stringContaining("dynamic/text/{resourceId}"),
    expect.stringMatching(/^Resource 7/),
  ]);
  expect(refused).toContain("read(private.txt) denies it");
  expect(endpoint.turns[0]?.tools.filter((name) => name.endsWith("read_resource"))).toEqual([read()[0]]);
  const attach = (uri: string) => session.prompt("go", { resources: [{ server: "everything", uri }] });
  await expect(attach(denied)).rejects.toThrow("read(private.txt) denies it");
  await deny("tool(mcp__everything__*)");
  await expect(attach(TEXT)).rejects.toThrow("tool(mcp__everything__*)");
});
