// The MCP pool, against the reference servers and two of our own.

import { join } from "node:path";
import type { McpServerInfo } from "@horon/sdk";
import { filesHolding } from "../harness/files.ts";
import { type Call, call, expect, type Installation, KEY, play, say, test, until } from "../harness/index.ts";
import { serveOverHttp, serverArguments, serverProcesses, serverTable } from "../harness/mcp.ts";

const FULL = ["--mode", "full"];
const ECHO: Call = ["mcp__everything__echo", { message: "hi" }];
const SLOW: Call = ["mcp__everything__trigger-long-running-operation", { duration: 600, steps: 1 }];

async function list(horon: Installation, ...flags: string[]): Promise<McpServerInfo[]> {
  return JSON.parse((await horon.cli(["mcp", "list", "--json", ...flags])).stdout);
}

/** Returns once the servers are up, so that a busy machine cannot make a turn go on without them. */
async function start(horon: Installation, tables?: string): Promise<void> {
  if (tables) horon.configure({ tables });
  for (const server of await list(horon, "--check")) expect(server).toMatchObject({ status: "running", error: null });
}

const offered = (request?: { body: { tools?: { function: { name: string } }[] } }) =>
  request?.body.tools?.map((tool) => tool.function.name).filter((name) => name.startsWith("mcp_"));

const heard = (horon: Installation, method: string) =>
  until(method, () => horon.exists("heard") && horon.read("heard").includes(method));

test("with no server there is no tool, cache or process", async ({ horon, endpoint }) => {
  await play({ horon, endpoint }, []);
  expect([offered(endpoint.turns[0]), await list(horon)]).toEqual([[], []]);
  expect(horon.exists(join(horon.home, "cache/mcp"))).toBe(false);
});

test("30 sessions share one process, which the cache lets start at the first call", async ({ horon, endpoint }) => {
  await start(horon, serverTable(horon, "everything"));
  await horon.cli(["stop"]);
  await play({ horon, endpoint }, []);
  expect(offered(endpoint.turns[0])).toContain(ECHO[0]);
  expect(serverProcesses(horon)).toEqual([]);
  endpoint.fallback = (request) =>
    request.results.length > 0 ? say("Done") : call(ECHO[0], { message: request.texts("user")[0] });
  const sessions = await Promise.all(Array.from({ length: 30 }, () => horon.session({ mode: "full" })));
  await Promise.all(
    sessions.map(async ({ prompt, events }, index) => {
      await prompt(`number ${index}`);
      expect((await events.next("tool_finished")).output).toBe(`Echo: number ${index}`);
    }),
  );
  expect(serverProcesses(horon)).toHaveLength(1);
});

test("a folder of its own gets a process of its own", async ({ horon, endpoint }) => {
  horon.write("note.txt", "from the project");
  await start(horon, serverTable(horon, "filesystem"));
  const read = (path: string): Call => ["mcp__filesystem__read_text_file", { path }];
  const calls = [read(join(horon.project, "note.txt")), read(horon.configFile)];
  const results = await play({ horon, endpoint }, calls, [...FULL, "--cwd", horon.user]);
  expect(results).toEqual(["from the project", expect.stringContaining("Access denied")]);
  expect(serverProcesses(horon)).toHaveLength(2);
});

test("a server killed mid-call gives a tool error, and the next call works", async ({ horon, endpoint }) => {
  await start(horon, serverTable(horon, "everything"));
  const [first = Number.NaN] = serverProcesses(horon);
  const { prompt, events } = await horon.session({ mode: "full" });
  endpoint.script(call(...SLOW));
  await prompt("go");
  await events.next("tool_started");
  // A second session's answer comes through the same pipe, so by then the server has the slow call.
  const other = await horon.session({ mode: "full" });
  endpoint.script(call(...ECHO), say("Done"));
  await other.prompt("go");
  await other.events.next("turn_ended");
  endpoint.script(call(...ECHO), say("Done"));
  process.kill(first, "SIGKILL");
  const output = expect.stringMatching(/SIGKILL.*may have taken effect/s);
  expect(await events.next("tool_finished")).toMatchObject({ status: "error", output });
  expect(await events.next("tool_finished")).toMatchObject({ status: "ok", output: "Echo: hi" });
  expect(serverProcesses(horon)).toEqual([expect.toSatisfy((pid) => pid !== first)]);
});

test.for(["stop", "reload", "kill -9", "remove"])("no process is left after %s", async (ending, { horon }) => {
  await start(horon, serverTable(horon, "everything") + serverTable(horon, "awkward", "stubborn"));
  expect(serverProcesses(horon)).toHaveLength(3);
  if (ending === "kill -9") await horon.killDaemon();
  else if (ending === "remove") for (const name of ["everything", "awkward"]) await horon.cli(["mcp", "remove", name]);
  else {
    expect((await horon.cli([ending])).code).toBe(0);
    expect(serverProcesses(horon)).toEqual([]);
  }
  await expect.poll(() => serverProcesses(horon)).toEqual([]);
});

test("an idle server stops, and a call starts it again", async ({ horon, endpoint }) => {
  await start(horon, `${serverTable(horon, "everything")}idle_seconds = 1`);
  await expect.poll(() => serverProcesses(horon)).toEqual([]);
  expect(await list(horon)).toMatchObject([{ status: "stopped", tools: expect.arrayContaining([ECHO[0]]) }]);
  expect(await play({ horon, endpoint }, [ECHO], FULL)).toEqual(["Echo: hi"]);
});

test("a server gets its own variables and none of the client's keys", async ({ horon, endpoint }) => {
  Object.assign(horon.env, { COLOUR: "teal", UNRELATED: "private" });
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the config's syntax
  const env = 'env = { PAINT = "${COLOUR}-${SHADE:-dark}", SHOP_TOKEN = "written-in-the-config" }';
  await start(horon, serverTable(horon, "everything") + env);
  const [result = ""] = await play({ horon, endpoint }, [["mcp__everything__get-env", {}]], FULL);
  expect(Object.keys(JSON.parse(result)).sort().join(" ")).toBe("HOME LANG PAINT PATH SHOP_TOKEN XDG_RUNTIME_DIR");
  expect(JSON.parse(result).PAINT).toBe("teal-dark");
  expect(result).not.toMatch(new RegExp(`${KEY}|written-in-the-config`));
});

test("images, links, resources and structured results reach the model", async ({ horon, endpoint }) => {
  await start(horon, serverTable(horon, "everything"));
  const calls: Call[] = [
    ["mcp__everything__get-tiny-image", {}],
    ["mcp__everything__get-resource-links", { count: 1 }],
    ["mcp__everything__get-resource-reference", { resourceType: "Text", resourceId: 1 }],
    ["mcp__everything__get-structured-content", { location: "Chicago" }],
  ];
  const results = await play({ horon, endpoint }, calls, FULL);
  const patterns = [/\[image 1\]/, /\]\(demo:\/\//, /Resource 1: This is a plaintext/, /^\{"temperature":[^\n]*$/];
  expect(results).toEqual(patterns.map((pattern) => expect.stringMatching(pattern)));
  expect(endpoint.turns[1]?.raw.toString()).toContain("data:image/png;base64,iVBOR");
});

test("HTTP: calls are in the session's ledger, and a restarted server is found again", async ({ horon, endpoint }) => {
  const { url, port, program } = await serveOverHttp(horon, "everything");
  await start(horon, `[mcp.everything]\nurl = "${url}"`);
  const { id, prompt, events } = await horon.session({ mode: "full" });
  endpoint.script(call(...ECHO), call(...SLOW), say("Done"));
  await prompt("go");
  expect((await events.next("tool_finished")).output).toBe("Echo: hi");
  const sent = async (session: string) => {
    const entries: { id: number; purpose: string }[] = JSON.parse(
      (await horon.cli(["egress", "list", session, "--json"])).stdout,
    );
    const show = async (entry: { id: number }) => await horon.cli(["egress", "show", session, `${entry.id}`, "--raw"]);
    const shown = await Promise.all(entries.filter(({ purpose }) => purpose === "mcp").map(show));
    return shown.map(({ stdout }) => JSON.parse(stdout || "{}").method);
  };
  await expect.poll(() => sent(id)).toEqual(["tools/call", "tools/call"]);
  const shared = await sent("daemon");
  expect(shared.slice(0, 3)).toEqual(["server/discover", "initialize", "notifications/initialized"]);
  // The one without a method opens the stream on which the server may ask.
  const lists = ["prompts/list", "resources/list", "resources/templates/list", "tools/list", undefined];
  expect(shared.slice(3).sort()).toEqual(lists);
  await program.kill();
  expect((await events.next("tool_finished")).status).toBe("error");
  await events.next("turn_ended");
  expect(await play({ horon, endpoint }, [ECHO], FULL)).toEqual([expect.stringContaining("Could not connect")]);
  await serveOverHttp(horon, "everything", { PORT: port });
  expect(await play({ horon, endpoint }, [ECHO], FULL)).toEqual(["Echo: hi"]);
});

test("a server of revision 2026-07-28 works over both transports, with a token", async ({ horon, endpoint }) => {
  const { url } = await serveOverHttp(horon, "modern", { TOKEN: "the-right-token" });
  horon.configure({ tables: serverTable(horon, "modern") });
  await horon.cli(["mcp", "add", "far", "--url", url, "--header", "X-Team: blue", "--bearer-token-env", "FAR"]);
  const error = async () => (await list(horon, "--check"))[0]?.error;
  expect(await error()).toBe("the variable FAR is not set");
  horon.env.FAR = "a-mistaken-token";
  expect(await error()).toMatch(/401 Unauthorized: Not welcome: Bearer \[redacted\].*bearer_token_env/);
  horon.env.FAR = "the-right-token";
  await start(horon);
  const calls = ["far", "modern"].map((server): Call => [`mcp__${server}__greet`, {}]);
  expect(await play({ horon, endpoint }, calls, FULL)).toEqual(["Hello", "Hello"]);
});

test("a key that a variable puts into the URL is not in the ledger", async ({ horon, endpoint }) => {
  horon.env.FAR_TOKEN = "tk9Zx3cV5bN7mA2sD4";
  await horon.cli(["mcp", "add", "far", "--url", `${endpoint.origin}/s/\${FAR_TOKEN}/mcp`]);
  const shown = JSON.stringify(await list(horon, "--check")) + (await horon.cli(["egress", "list", "--json"])).stdout;
  expect(endpoint.other[0]?.path).toContain(horon.env.FAR_TOKEN);
  expect(shown).toContain("/s/[redacted]/mcp");
  expect(shown).not.toContain(horon.env.FAR_TOKEN);
});

test("odd names, schemas and habits cost nothing", async ({ horon, endpoint }) => {
  await start(horon, serverTable(horon, "awkward", "strict"));
  const calls: Call[] = [
    ["mcp__awkward__no_schema__", ""],
    ["mcp__awkward__tree_plant", { owner: null, size: "3" }],
    ["mcp__awkward__grow", {}],
  ];
  const results = await play({ horon, endpoint }, calls, FULL);
  expect(results).toEqual(["no schema/é got {}", 'tree.plant got {"owner":null,"size":3}', "grow got {}"]);
  expect(offered(endpoint.turns[0])).toEqual(Array(5).fill(expect.stringMatching(/^[\w-]{1,64}$/)));
  expect(JSON.stringify(endpoint.turns[0]?.body.tools)).not.toMatch(/\$ref|\$schema|\$defs/);
  await expect.poll(async () => (await list(horon))[0]?.tools).toContain("mcp__awkward__grown");
  expect(endpoint.turns.at(-1)?.body.tools).toEqual(endpoint.turns[0]?.body.tools);
});

test("a call ends at its time limit or when stopped, and the server is told", async ({ horon, endpoint }) => {
  await start(horon, `${serverTable(horon, "awkward")}timeout_seconds = 1`);
  expect((await play({ horon, endpoint }, [["mcp__awkward__hang", {}]], FULL))[0]).toContain("no answer within 1 s");
  await heard(horon, "notifications/cancelled");
  await start(horon, serverTable(horon, "awkward"));
  horon.write("heard", "");
  const { id, client, prompt, events } = await horon.session({ mode: "full" });
  endpoint.script(call("mcp__awkward__hang", {}));
  await prompt("go");
  await heard(horon, "tools/call");
  await client.call("session.cancel", { session: id });
  expect((await events.next("tool_finished")).status).toBe("interrupted");
  await heard(horon, "notifications/cancelled");
});

test("slow and broken servers cost one warning each, and a slow one joins later", async ({ horon, endpoint }) => {
  const broken = '[mcp.absent]\ncommand = "no-such-program"\n[mcp.crashing]\ncommand = "node"\nargs = ["absent.js"]\n';
  horon.configure({ tables: broken });
  expect((await horon.cli(["mcp", "list", "--check"])).code).toBe(1);
  horon.configure({ tables: broken + serverTable(horon, "awkward", "late") });
  const { prompt, events } = await horon.session();
  endpoint.fallback = say("Done");
  const turn = async () => {
    await prompt("go");
    expect((await events.next("turn_ended")).status).toBe("completed");
    return offered(endpoint.turns.at(-1));
  };
  expect([await turn(), await turn()]).toEqual([[], []]);
  expect(events.all("warning").map(({ text }) => text)).toEqual([
    expect.stringMatching(/absent: no-such-program is not on the PATH/),
    expect.stringMatching(/awkward: it is still starting/),
    expect.stringMatching(/crashing: it ended \(exit status: 1\).*Cannot find module/s),
  ]);
  horon.write("go", "");
  await list(horon, "--check");
  expect(await turn()).toContain("mcp__awkward__hang");
});

test("a project's servers do nothing until exactly that file is trusted", async ({ horon, endpoint }) => {
  const everything = { command: "node", args: serverArguments(horon, "everything") };
  const text = `\ufeff${JSON.stringify({ mcpServers: { everything } }, null, 2).replaceAll("\n", "\r\n")}`;
  horon.write(".mcp.json", text);
  const echo = async () => (await play({ horon, endpoint }, [ECHO], FULL))[0];
  expect(await list(horon, "--check")).toMatchObject([{ source: "project", status: "untrusted" }]);
  expect(await echo()).toContain("There is no tool");
  expect(serverProcesses(horon)).toEqual([]);
  await horon.cli(["trust", "--yes"]);
  await start(horon);
  expect(await echo()).toBe("Echo: hi");
  horon.write(".mcp.json", `${text} `);
  expect(await echo()).toContain("There is no tool");
});

test("each tool asks once", async ({ horon, endpoint }) => {
  await start(horon, serverTable(horon, "everything"));
  const { id, client, prompt, events } = await horon.session();
  endpoint.script(call(...ECHO), call(...ECHO), call("mcp__everything__get-sum", { a: 1, b: 2 }), say("Done"));
  await prompt("go");
  for (const [tool, decision] of [
    [ECHO[0], "allow"],
    ["mcp__everything__get-sum", "deny"],
  ] as const) {
    const { approval } = await events.next("approval_requested");
    expect(approval).toMatchObject({ tool, rules: [`tool(${tool})`] });
    await client.call("approval.answer", { session: id, approval: approval.id, decision });
  }
  await events.next("turn_ended");
  expect(events.all("tool_finished").map(({ status }) => status)).toEqual(["ok", "ok", "denied"]);
});

test("past the budget tools are searched for, and rules and tool lists still hold", async ({ horon, endpoint }) => {
  await start(horon, serverTable(horon, "awkward", "many"));
  const through = (tool: string): Call => ["mcp_call", { tool: `mcp__awkward__${tool}`, arguments: { litres: "2" } }];
  const calls: Call[] = [["mcp_search", { query: "water garden" }], through("extra150"), through("extra1")];
  expect(await play({ horon, endpoint }, calls, ["--allow", "tool(mcp__awkward__extra150)"])).toEqual([
    expect.stringMatching(/^mcp__awkward__extra150: Waters the garden\nParameters: .*litres/),
    'extra150 got {"litres":2}',
    expect.stringContaining("Refused to call mcp__awkward__extra1: it needs approval"),
  ]);
  expect(offered(endpoint.turns[0])).toEqual(["mcp_search", "mcp_call"]);
  const type = "---\ndescription: Few tools\ntools: mcp__awkward__extra*\n---\nWork.";
  horon.write(join(horon.home, "agents/narrow.md"), type);
  const narrowed = await play(
    { horon, endpoint },
    [through("extra1"), through("grow")],
    [...FULL, "--agent", "narrow"],
  );
  expect(narrowed).toEqual(['extra1 got {"litres":2}', expect.stringContaining("There is no tool")]);
});

test("a client's server lasts for its turn and is never written down", async ({ horon, endpoint }) => {
  const { prompt, events } = await horon.session({ mode: "full" });
  const env = { MARK: "only-in-memory" };
  const server = { type: "stdio", command: "node", args: serverArguments(horon, "awkward"), env } as const;
  const turn = async (mcp_servers: Record<string, typeof server>) => {
    endpoint.script(call("mcp__my_editor__grow", {}), say("Done"));
    await prompt("go", { options: { mcp_servers } });
    await events.next("turn_ended");
    return endpoint.turns.at(-1)?.results.at(-1);
  };
  await expect.poll(() => turn({ "my editor": server })).toBe("grow got {}");
  expect(await turn({})).toContain("There is no tool");
  expect(filesHolding(horon.home, env.MARK)).toEqual([]);
});

test("add and remove change the config and keep its comments", async ({ horon }) => {
  horon.configure({ tables: "# mine" });
  const before = horon.read(horon.configFile);
  const mcp = (...words: string[]) => horon.cli(["mcp", ...words]);
  expect((await mcp("add", "a.b", "--env", "K=x=y", "--", "./serve", "--api-key", "0123456789")).code).toBe(0);
  expect(horon.read(horon.configFile)).toContain(
    `[mcp."a.b"]\ncommand = "${horon.project}/serve"\nargs = ["--api-key", "0123456789"]\nenv = { K = "x=y" }\n`,
  );
  expect((await mcp("list")).stdout).toBe(`a.b  config  stopped  -  ${horon.project}/serve --api-key [redacted]\n`);
  for (const [words, code, cause] of [
    ["add a.b -- other", 1, "already"],
    ["add c", 2, "--url"],
    ["add c --url nowhere", 1, "http://"],
    ["remove c", 1, "no server named c"],
  ] as const) {
    expect(await mcp(...words.split(" "))).toMatchObject({ code, stderr: expect.stringContaining(cause) });
  }
  await mcp("remove", "a.b");
  expect(horon.read(horon.configFile)).toBe(before);
});
