// `horon-agent acp`, driven by the official client.

import { once } from "node:events";
import { pathToFileURL } from "node:url";
import type { McpServer } from "@agentclientprotocol/sdk";
import { Editor } from "../harness/editor.ts";
import {
  call,
  cutOff,
  expect,
  Follower,
  Gate,
  type Installation,
  MODEL,
  refuse,
  reply,
  say,
  test,
  until,
} from "../harness/index.ts";
import { serveOverHttp, serverArguments } from "../harness/mcp.ts";
import { PNG } from "../harness/turns.ts";

const IMAGE = { type: "image", data: PNG, mimeType: "image/png" } as const;
const END = { stopReason: "end_turn" };
const write = (path = "new.txt") => call("write", { path, content: "new\n" });
const never = (signal: AbortSignal) => once(signal, "abort").then(() => undefined);

async function open(horon: Installation, modeId?: string, mcpServers: McpServer[] = []) {
  const editor = await Editor.start(horon);
  const { sessionId } = await editor.agent.request("session/new", { cwd: horon.project, mcpServers });
  if (modeId) await editor.agent.request("session/set_mode", { sessionId, modeId });
  return { editor, sessionId };
}

async function load(horon: Installation, sessionId: string) {
  const editor = await Editor.start(horon);
  const loaded = await editor.agent.request("session/load", { sessionId, cwd: horon.project, mcpServers: [] });
  return { editor, loaded };
}

test("it speaks version 1, whatever is asked for, and ends with its input", async ({ horon }) => {
  const editor = new Editor(horon);
  expect(await editor.agent.request("initialize", { protocolVersion: 9 })).toMatchObject({
    protocolVersion: 1,
    agentCapabilities: { loadSession: true, promptCapabilities: { image: true, embeddedContext: true } },
  });
  await editor.agent.request("session/new", { cwd: horon.project, mcpServers: [] });
  editor.program.child.stdin.end();
  expect(await editor.program.finished).toMatchObject({ code: 0, stderr: "" });
});

test("a turn shows its thoughts, plan, diffs, commands and usage, live and when loaded", async ({
  horon,
  endpoint,
}) => {
  const middle = "same\n".repeat(20);
  const path = horon.write("a.txt", `old\n${middle}old`);
  const steps = [
    { text: "Read", status: "done" },
    { text: "Edit", status: "active" },
  ];
  endpoint.script(
    reply({
      reasoning: ["Let me ", "see."],
      calls: [
        ["read", { path: "a.txt" }],
        ["plan", { steps }],
      ],
    }),
    call("edit", { path: "a.txt", old_string: "old", new_string: "--new", replace_all: true }),
    write(),
    call("bash", { command: "echo '```'; exit 3" }),
    reply({ text: ["All ", "done."], usage: { prompt_tokens: 2900, completion_tokens: 100 } }),
  );
  horon.configure({ profile: "context_window = 50000" });
  const { editor: live, sessionId } = await open(horon, "full");
  expect(await live.prompt(sessionId, "Go", IMAGE)).toEqual(END);
  const { editor: later, loaded } = await load(horon, sessionId);
  expect(loaded.modes?.currentModeId).toBe("full");
  expect(live.updates("user_message_chunk")).toEqual([]);
  expect(later.updates("user_message_chunk")).toMatchObject([{ content: { text: "Go" } }, { content: IMAGE }]);
  for (const editor of [live, later]) {
    expect([editor.text("agent_thought_chunk"), editor.text()]).toEqual(["Let me see.", "All done."]);
    expect(editor.updates("plan")).toMatchObject([
      { entries: [{ content: "Read", status: "completed" }, { status: "in_progress" }] },
    ]);
    expect(editor.updates("usage_update").at(-1)).toMatchObject({ used: 3_000, size: 50_000 });
    const [read, , edit, created, command] = editor.cards;
    expect(read).toMatchObject({
      kind: "read",
      title: "Read a.txt",
      status: "completed",
      locations: [{ path, line: 1 }],
    });
    expect(edit?.content).toEqual([
      { type: "diff", path, oldText: "old\nsame\nsame\nsame\n", newText: "--new\nsame\nsame\nsame\n" },
      { type: "diff", path, oldText: "same\nsame\nsame\nold", newText: "same\nsame\nsame\n--new" },
    ]);
    expect(created?.content).toEqual([{ type: "diff", path: `${horon.project}/new.txt`, newText: "new\n" }]);
    const text = expect.stringMatching(/^````\n```\n.*\n````$/s);
    expect(command).toMatchObject({ kind: "execute", content: [{ content: { text } }] });
  }
});

test("a prompt that embeds a denied file is refused", async ({ horon, endpoint }) => {
  horon.configure({ tables: '[permissions]\ndeny = ["read(my notes)"]' });
  const { editor, sessionId } = await open(horon);
  const uri = `${pathToFileURL(horon.write("my notes/a.md", "words")).href}#L1:2`;
  const embedded = { type: "resource", resource: { uri, text: "words" } } as const;
  await expect(editor.prompt(sessionId, "Read ", embedded)).rejects.toThrow("denies it");
  expect(endpoint.turns).toEqual([]);
});

test("a prompt carries text, images, links and embedded resources", async ({ horon, endpoint }) => {
  endpoint.script(say("Seen."));
  const { editor, sessionId } = await open(horon);
  const uri = (name: string) => pathToFileURL(`${horon.project}/${name}`).href;
  const link = { type: "resource_link", name: "a b.txt", uri: uri("a b.txt") } as const;
  const embedded = { type: "resource", resource: { uri: `${uri("c.md")}#L1:2`, text: "```\nunsaved\n" } } as const;
  await editor.prompt(sessionId, "Compare ", link, " with", embedded, IMAGE);
  const [a, c] = [`${horon.project}/a b.txt`, `${horon.project}/c.md#L1:2`];
  expect(endpoint.turns[0]?.texts("user").join()).toContain(
    `Compare ${a} with ${c}\n\n${c}:\n\`\`\`\`\n\`\`\`\nunsaved\n\`\`\`\``,
  );
  expect(endpoint.turns[0]?.raw.toString()).toContain(`data:image/png;base64,${PNG}`);
});

test("a second client follows live, and the editor sees that client's turns and mode", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say("One ", gate.wait, "two."), say(" Three."));
  const { editor, sessionId: session } = await open(horon);
  const client = await horon.client();
  const events = await Follower.start(client, session);
  const turn = editor.prompt(session, "Go");
  expect(await events.next("text_delta")).toMatchObject({ text: "One " });
  gate.open();
  await turn;
  await client.call("session.update", { session, settings: { mode: "read-only" } });
  await client.call("session.prompt", { session, id: "theirs", text: "More" });
  await expect.poll(() => editor.text()).toBe("One two. Three.");
  expect(editor.text("user_message_chunk")).toBe("More");
  expect(editor.updates("current_mode_update")).toMatchObject([{ currentModeId: "read-only" }]);
});

test("a session that the editor never used does not stay", async ({ horon, endpoint }) => {
  endpoint.script(say("Hello."));
  const { editor, sessionId } = await open(horon);
  await editor.prompt(sessionId, "Go");
  await editor.agent.request("session/new", { cwd: horon.project, mcpServers: [] });
  editor.program.child.stdin.end();
  await editor.program.finished;
  const { sessions } = await (await horon.client()).call("session.list", {});
  expect(sessions.map(({ id }) => id)).toEqual([sessionId]);
});

test("sessions are listed by folder", async ({ horon, endpoint }) => {
  endpoint.script(say("Hello."));
  const { editor, sessionId } = await open(horon);
  await editor.prompt(sessionId, "Go");
  await editor.agent.request("session/new", { cwd: horon.user, mcpServers: [] });
  expect((await editor.agent.request("session/list", {})).sessions).toHaveLength(2);
  const { sessions } = await editor.agent.request("session/list", { cwd: horon.project });
  expect(sessions).toEqual([
    { sessionId, cwd: horon.project, title: expect.any(String), updatedAt: expect.stringMatching(/^20.*Z$/) },
  ]);
});

test("permission can be denied, given once, or given for good", async ({ horon, endpoint }) => {
  const fetch = () => call("fetch_url", { url: `${endpoint.origin}/page` });
  endpoint.script(write("no.txt"), write(), fetch(), fetch(), say("Done."));
  const { editor, sessionId } = await open(horon, "ask");
  const answers = ["deny", "allow", "always"];
  editor.answer = () => answers.shift();
  expect(await editor.prompt(sessionId, "Go")).toEqual(END);
  expect([horon.exists("no.txt"), horon.exists("new.txt")]).toEqual([false, true]);
  expect(endpoint.other.filter(({ path }) => path === "/page")).toHaveLength(2);
  expect(editor.questions.map(({ toolCall }) => toolCall.toolCallId)).toEqual(
    editor.cards.slice(0, 3).map((card) => card.toolCallId),
  );
  expect(editor.questions[0]?.toolCall.content?.[0]).toMatchObject({ type: "diff", newText: "new\n" });
  expect(editor.questions[2]?.options.map(({ kind }) => kind)).toEqual(["allow_once", "allow_always", "reject_once"]);
  expect(editor.cards[0]?.status).toBe("failed");
});

test("a worker's question has a card of its own", async ({ horon, endpoint }) => {
  endpoint.script(call("spawn_worker", { task: "Write it" }), write(), say("Written."), say("Done."));
  const { editor, sessionId } = await open(horon, "ask");
  expect(await editor.prompt(sessionId, "Go")).toEqual(END);
  expect(horon.read("new.txt")).toBe("new\n");
  const { toolCallId } = editor.questions[0]?.toolCall ?? {};
  expect(editor.cards).toMatchObject([
    { title: "Worker: Write it", status: "completed" },
    { toolCallId, title: `Worker: write ${horon.project}/new.txt`, status: "completed" },
  ]);
  expect(editor.text()).toBe("Done.");
});

test("a question that another client answers is withdrawn from the editor", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(write(), say(gate.wait, "Done."));
  const { editor, sessionId: session } = await open(horon, "ask");
  editor.answer = (signal) => never(signal).finally(gate.open);
  const turn = editor.prompt(session, "Go");
  await until("the question", () => editor.questions[0]);
  const client = await horon.client();
  const { approvals } = await client.call("session.get", { session });
  await client.call("approval.answer", { session, approval: approvals[0]?.id ?? "", decision: "allow" });
  expect(await turn).toEqual(END);
  expect(horon.exists("new.txt")).toBe(true);
});

test("a question outlasts the editor, and is put again when the session is loaded", async ({ horon, endpoint }) => {
  endpoint.script(write(), say("Done."));
  const { editor, sessionId } = await open(horon, "ask");
  editor.answer = () => new Promise(() => {});
  const turn = editor.prompt(sessionId, "Go").catch(() => "left");
  await until("the question", () => editor.questions[0]);
  editor.program.child.stdin.end();
  expect([await turn, (await editor.program.finished).code]).toEqual(["left", 0]);
  const { editor: again } = await load(horon, sessionId);
  await expect.poll(() => again.text()).toBe("Done.");
  expect(horon.read("new.txt")).toBe("new\n");
});

test("a turn is cancelled in mid-stream, at once, at a question, or by closing", async ({ horon, endpoint }) => {
  const cancelled = { stopReason: "cancelled" };
  endpoint.fallback = () => say("Half", new Gate().wait);
  const { editor, sessionId } = await open(horon, "ask");
  const streaming = editor.prompt(sessionId, "Go");
  await expect.poll(() => editor.text()).toBe("Half");
  await editor.agent.notify("session/cancel", { sessionId });
  expect(await streaming).toEqual(cancelled);
  await endpoint.turns[0]?.ended;

  endpoint.script(write());
  editor.answer = () => undefined;
  expect(await editor.prompt(sessionId, "Again")).toEqual(cancelled);
  expect(horon.exists("new.txt")).toBe(false);

  const [atOnce] = await Promise.all([
    editor.prompt(sessionId, "Once more"),
    editor.agent.notify("session/cancel", { sessionId }),
  ]);
  expect(atOnce).toEqual(cancelled);
  const [closed] = await Promise.all([
    editor.prompt(sessionId, "Last"),
    editor.agent.request("session/close", { sessionId }),
  ]);
  expect(closed).toEqual(cancelled);
  await expect(editor.prompt(sessionId, "Closed")).rejects.toMatchObject({ code: -32002 });
});

test("the editor's MCP servers give tools, over stdio and HTTP", async ({ horon, endpoint }) => {
  const env = [{ name: "MARK", value: "from the editor" }];
  const local = { name: "local", command: process.execPath, args: serverArguments(horon, "everything"), env };
  const remote = {
    type: "http" as const,
    name: "remote",
    url: (await serveOverHttp(horon, "everything")).url,
    headers: [],
  };
  const { editor, sessionId } = await open(horon, "full", [local, remote]);
  // A turn does not wait long for a server that is starting.
  await until("both servers", async () => {
    endpoint.script(
      reply({
        calls: [
          ["mcp__local__get-env", {}],
          ["mcp__remote__echo", { message: "hi" }],
        ],
      }),
      say("Done."),
    );
    await editor.prompt(sessionId, "Go");
    return editor.cards.slice(-2).every(({ status }) => status === "completed");
  });
  expect(endpoint.turns.at(-1)?.results.slice(-2)).toEqual([expect.stringContaining("from the editor"), "Echo: hi"]);
});

test("errors name their cause, and the connection goes on", async ({ horon, endpoint }) => {
  endpoint.script(refuse(401, "Incorrect API key provided."), say("Fine."));
  const { editor, sessionId } = await open(horon);
  const { agent } = editor;
  const invalid = { code: -32602 };
  const sse = { type: "sse" as const, name: "old", url: endpoint.origin, headers: [] };
  await expect(agent.request("session/new", { cwd: "relative", mcpServers: [] })).rejects.toMatchObject(invalid);
  await expect(agent.request("session/new", { cwd: horon.project, mcpServers: [sse] })).rejects.toMatchObject(invalid);
  await expect(agent.request("session/set_mode", { sessionId, modeId: "bold" })).rejects.toThrow("read-only");
  await expect(load(horon, "nobody")).rejects.toMatchObject({ code: -32002 });
  editor.program.child.stdin.write("not JSON\n");
  await editor.program.printed(/"code":-32700/);
  await expect(agent.request("logout", {})).rejects.toMatchObject({ code: -32601 });
  await expect(editor.prompt(sessionId, { type: "audio", data: "", mimeType: "audio/wav" })).rejects.toMatchObject(
    invalid,
  );
  await expect(editor.prompt(sessionId, "Go")).rejects.toMatchObject({ data: { code: "auth" } });
  expect(await editor.prompt(sessionId, "Go")).toEqual(END);
});

test("a retry is a notice for an editor that shows them", async ({ horon, endpoint }) => {
  endpoint.script(cutOff("Hal"), say("Whole."));
  const editor = await Editor.start(horon, { session: { notices: {} } });
  const { sessionId } = await editor.agent.request("session/new", { cwd: horon.project, mcpServers: [] });
  await editor.prompt(sessionId, "Go");
  expect(editor.updates("notice")).toMatchObject([{ severity: "warning", title: expect.stringContaining("Attempt") }]);
  expect(editor.text()).toMatch(/^(Hal\n\n)?Whole\.$/);
});

test("the session outlasts a reload, a kill -9 and a stop", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say("a", gate.wait, "b"), say("c", new Gate().wait), say("d"), say("e"));
  const { editor, sessionId } = await open(horon);
  const reloaded = editor.prompt(sessionId, "One");
  await expect.poll(() => editor.text()).toBe("a");
  const reload = horon.cli(["reload"]);
  await until("the reload to begin", () => /reload/i.test(horon.logs()));
  gate.open();
  expect([await reloaded, (await reload).code]).toEqual([END, 0]);

  const killed = editor.prompt(sessionId, "Two").catch((error) => error.message);
  await expect.poll(() => editor.text()).toBe("abc");
  await horon.killDaemon();
  expect(await killed).toContain("in the middle of the turn");
  expect(await editor.prompt(sessionId, "Three")).toEqual(END);

  await horon.cli(["stop"]);
  await editor.program.printed(/stopped/, "stderr");
  expect(await horon.daemonPid()).toBeUndefined();
  expect(await editor.prompt(sessionId, "Four")).toEqual(END);
  expect(editor.text()).toBe("abcde");
});

const PRICES = `prices = { ${MODEL} = { input = 2.0, output = 10.0 } }`;
/** At those prices it costs 3 cents. */
const USAGE = { prompt_tokens: 10_000, completion_tokens: 1_000 };
const lastCost = (editor: Editor) => editor.updates("usage_update").at(-1)?.cost;

test("usage updates carry the session's whole cost, live and when loaded, until a price is unknown", async ({
  horon,
  endpoint,
}) => {
  horon.configure({ profile: PRICES });
  endpoint.sideReply = reply({ text: "A Title", usage: USAGE });
  endpoint.script(reply({ calls: [["spawn_worker", { task: "look" }]], usage: USAGE }));
  endpoint.fallback = reply({ text: "Done", usage: USAGE });
  const { editor, sessionId } = await open(horon);
  await editor.prompt(sessionId, "Go");
  // Two replies, the worker's and the title.
  await expect.poll(() => lastCost(editor)).toEqual({ amount: 0.12, currency: "USD" });

  const { editor: later } = await load(horon, sessionId);
  expect(later.updates("usage_update")).toMatchObject([{ used: 11_000, cost: { amount: 0.12 } }]);
  await later.prompt(sessionId, "Again");
  expect(lastCost(later)?.amount).toBe(0.15);
  horon.configure();
  await later.prompt(sessionId, "Unpriced");
  expect(lastCost(later)).toBeUndefined();
});

test("a turn that reaches its limit on cost says so, and does not blame the number of requests", async ({
  horon,
  endpoint,
}) => {
  horon.configure({ profile: PRICES });
  horon.write(horon.configFile, horon.read(horon.configFile).replace("[provider]", "[provider]\nmax_turn_cost = 0.01"));
  endpoint.script(reply({ calls: [["glob", { pattern: "*" }]], usage: USAGE }));
  const { editor, sessionId } = await open(horon);
  const stopped = { message: expect.stringContaining("$0.01"), data: { code: "cost_limit" } };
  await expect(editor.prompt(sessionId, "Go")).rejects.toMatchObject(stopped);
});
