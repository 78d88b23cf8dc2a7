// MCP servers' forms and links, as questions to the person.

import type { AnswerApproval } from "@horon/sdk";
import { Editor } from "../harness/editor.ts";
import { filesBelow } from "../harness/files.ts";
import { type Call, type Conversation, call, expect, KEY, play, say, test } from "../harness/index.ts";
import { sentToServers, serverProcesses, serverTable, startServers, tableOver } from "../harness/mcp.ts";

const FORM: Call = ["mcp__everything__trigger-elicitation-request", {}];
const LINK = "mcp__everything__trigger-url-elicitation";
const ENROL: Call = ["mcp__asking__enrol", {}];

/** Waits for the session's next question. */
async function asked({ id, client, events }: Conversation) {
  const { approval } = await events.next("approval_requested");
  const answer = (parts: Partial<AnswerApproval>) =>
    client.call("approval.answer", { session: id, approval: approval.id, decision: "allow", ...parts });
  return { ...approval, answer };
}

const output = async ({ events }: Conversation) => (await events.next("tool_finished")).output;
/** What `server-everything` says that it got. */
const received = (text: string) => JSON.parse(/Raw result: (\{.*\})/s.exec(text)?.[1] ?? "null");

test.for(["stdio", "http"])(
  "over %s a form is checked, filled in, declined and dismissed",
  async (transport, { horon, endpoint }) => {
    await startServers(horon, await tableOver(horon, "everything", transport));
    const session = await horon.session({ mode: "full" });
    endpoint.script(call(...FORM), call(...FORM), call(...FORM), say("Done"));
    await session.prompt("go");
    const { subject, tool, answer } = await asked(session);
    if (subject.type !== "form") throw new Error(`A form is expected, not ${subject.type}.`);
    expect([tool, subject.server, subject.fields.length]).toEqual([FORM[0], "everything", 13]);
    expect(subject.fields[0]).toMatchObject({ name: "name", title: "String", kind: "text", required: true });
    expect(subject.fields[6]).toMatchObject({ kind: "integer", default: 42, minimum: 1, maximum: 100 });
    expect(subject.fields.slice(8).map(({ kind, choices }) => [kind, choices[0]?.label])).toEqual([
      ["choice", "Monica"],
      ["choices", "Guitar"],
      ["choice", "Superman"],
      ["choices", "Tuna"],
      ["choice", "Cats"],
    ]);
    const wrong = { email: "nobody", integer: 101, number: "1", titledSingleSelectEnum: "Superman", colour: "red" };
    expect((await answer({ values: wrong }).catch((error) => error.message)).split("\n")).toEqual([
      "String: this must be filled in.",
      "String with email format: this must be an e-mail address.",
      "Integer: this is greater than the maximum of 100.",
      "Number in range 1-1000: this must be a number.",
      "Titled Single Select Enum: this must be one of hero-1, hero-2, hero-3.",
      "The form has no field colour.",
    ]);
    await answer({ values: { name: "Ada", check: false, firstLine: null } });
    const { action, content } = received(await output(session));
    expect([action, content.firstLine]).toEqual(["accept", undefined]);
    expect(content).toMatchObject({ name: "Ada", check: false, integer: 42, titledMultipleSelectEnum: ["fish-1"] });

    await (await asked(session)).answer({ decision: "deny", message: "Use my account" });
    expect(await output(session)).toMatch(/"decline".*They add: Use my account$/s);
    await (await asked(session)).answer({ decision: "deny", dismissed: true });
    expect(received(await output(session))).toEqual({ action: "cancel" });
    const answers = (await sentToServers(horon, session.id)).flatMap((body) => JSON.parse(body).result?.action ?? []);
    expect(answers).toEqual(transport === "http" ? ["accept", "decline", "cancel"] : []);
  },
);

test("a link is asked in both ways, and only a web address is; nobody is asked in a script", async ({
  horon,
  endpoint,
}) => {
  await startServers(horon, serverTable(horon, "everything"));
  const session = await horon.session({ mode: "full" });
  const link = (url: string, errorPath = false) => call(LINK, { url, errorPath });
  endpoint.script(
    link("https://bücher.example/a", true),
    link("file:///etc/hosts"),
    link("https://a.example@b.example"),
  );
  endpoint.script(say("Done"));
  await session.prompt("go");
  for (const url of ["https://modelcontextprotocol.io/", "https://xn--bcher-kva.example/a"]) {
    const { subject, answer } = await asked(session);
    expect(subject).toMatchObject({ type: "link", server: "everything", url });
    await answer({});
  }
  expect(received(await output(session))).toEqual({ action: "accept" });
  for (const _ of [1, 2]) expect(await output(session)).toContain("not a plain http");
  await session.events.next("turn_ended");
  const [declined] = await play({ horon, endpoint }, [FORM], ["--mode", "full"]);
  expect(declined).toMatch(/"decline".*nobody can be asked: Please provide inputs/s);
});

test.for([
  ["stdio", "current"],
  ["http", "current"],
  ["http", "earlier"],
] as const)(
  "over %s in the %s revision, the server gets secrets that nothing stores",
  async ([transport, ERA], { horon, endpoint }) => {
    await startServers(horon, await tableOver(horon, "asking", transport, { ERA }));
    const session = await horon.session({ mode: "full" });
    endpoint.script(call(...ENROL), say("Done"));
    await session.prompt("go");
    await (await asked(session)).answer({ values: { name: KEY, password: "tr0ub4dor-x91" } });
    // A placeholder under the field's name shows that the server has repeated the real value.
    const content = {
      name: expect.stringContaining("secret"),
      password: expect.stringContaining("password"),
      plan: "free",
    };
    expect(JSON.parse(await output(session))).toEqual({ action: "accept", content });
    await session.events.next("turn_ended");
    const sent = await sentToServers(horon, session.id);
    expect(sent).toEqual(transport === "http" ? [expect.stringContaining("tools/call"), ""] : []);
    const stored = filesBelow(horon.home).map((file) => horon.read(file));
    expect(stored.join()).toContain('"topic":"form"');
    expect(stored.join()).not.toMatch(new RegExp(`${KEY}|tr0ub4dor`));
  },
);

test("a worker's form is answered in the person's session", async ({ horon, endpoint }) => {
  await startServers(horon, serverTable(horon, "asking"));
  const session = await horon.session({ mode: "full" });
  endpoint.script(call("spawn_worker", { task: "Enrol" }), call(...ENROL), say("Enrolled"), say("Done"));
  await session.prompt("go");
  const { worker, answer } = await asked(session);
  await answer({ values: { name: "Ada", password: "plain" } });
  await session.events.next("turn_ended");
  expect(worker).not.toBeNull();
  expect(JSON.parse(endpoint.turns[2]?.results[0] ?? "").content.name).toBe("Ada");
  expect(endpoint.turns[2]?.results[0]).not.toContain("[redacted]");
});

test("the person's time is not the call's, and a server may wait for a page", async ({ horon, endpoint }) => {
  await startServers(
    horon,
    `${serverTable(horon, "asking")}timeout_seconds = 4\n${serverTable(horon, "awkward")}timeout_seconds = 5`,
  );
  const [session, clock] = [await horon.session({ mode: "full" }), await horon.session({ mode: "full" })];
  endpoint.script(call("mcp__asking__pay", {}), call("mcp__awkward__hang", {}), say("Done"), say("Done"));
  await session.prompt("go");
  const { subject, answer } = await asked(session);
  expect(subject).toMatchObject({ url: "https://shop.example/pay?token=Zq81xLw0Pa77bcD3" });
  await clock.prompt("go");
  expect(await output(clock)).toContain("no answer within 5 s");
  await answer({});
  expect(await output(session)).toBe('"paid"');
});

test.for(["stdio", "http"])(
  "over %s, sessions that share a server each get their own form",
  async (transport, { horon, endpoint }) => {
    await startServers(horon, await tableOver(horon, "everything", transport));
    const [first, second] = [await horon.session({ mode: "full" }), await horon.session({ mode: "full" })];
    const link = (name: string) => call(LINK, { url: `https://${name}.example/` });
    endpoint.script(link("first"), link("second"), call("mcp__everything__echo", { message: "hi" }), say("Done"));
    await first.prompt("go");
    const firsts = await asked(first);
    await second.prompt("go");
    await second.events.next("tool_started");
    // A call that asks nothing is not held up, and by its end the server has asked for the second session too.
    const third = await horon.session({ mode: "full" });
    await third.prompt("go");
    expect(await output(third)).toBe("Echo: hi");
    await third.events.next("turn_ended");
    endpoint.script(say("Done"), say("Done"));
    if (transport === "stdio") await firsts.answer({});
    const seconds = await asked(second);
    await seconds.answer({ decision: "deny" });
    if (transport === "http") await firsts.answer({});
    expect([firsts.subject, seconds.subject]).toMatchObject(
      [{ url: /first/ }, { url: /second/ }].map(({ url }) => ({ url: expect.stringMatching(url) })),
    );
    expect([received(await output(first)), received(await output(second))]).toEqual([
      { action: "accept" },
      { action: "decline" },
    ]);
    expect([first, second, third].map(({ events }) => events.all("approval_requested").length)).toEqual([1, 1, 0]);
  },
);

test.for(["stop", "death", "reload"])(
  "a form is withdrawn when its call ends by a %s",
  async (ending, { horon, endpoint }) => {
    await startServers(horon, serverTable(horon, "everything"));
    const session = await horon.session({ mode: "full" });
    endpoint.script(call(...FORM), say("Done"));
    await session.prompt("go");
    const { id, answer } = await asked(session);
    if (ending === "stop") await session.client.call("session.cancel", { session: session.id });
    if (ending === "death") for (const pid of serverProcesses(horon)) process.kill(pid, "SIGKILL");
    if (ending === "reload") expect((await horon.cli(["reload"])).code).toBe(0);
    expect(await session.events.next("approval_resolved")).toMatchObject({ approval: id, decision: null });
    const said = { stop: /./, death: /SIGKILL/, reload: /Horon was updated/ }[ending];
    expect(await output(session)).toMatch(said ?? "");
    expect((await session.events.next("turn_ended")).status).toBe(ending === "stop" ? "cancelled" : "completed");
    await expect(answer({ values: { name: "Late" } })).rejects.toMatchObject({ code: "not_found" });
  },
);

test("at a terminal a form is asked field by field, and again where it does not fit", async ({ horon, endpoint }) => {
  await startServers(horon, serverTable(horon, "asking"));
  endpoint.script(call(...ENROL), call(...ENROL), say("Done"));
  const run = horon.atTerminal("horon run --mode full go");
  for (const [prompt, line] of [
    [/server asking asks:\s+Who enrols\?\\u\{1b\}\[2J.*instead: $/s, "y"],
    [/\(1 of 4\) Name\s+Your answer \(at least 2 characters\): $/, ""],
    [/must be filled in: $/, "Ada"],
    [/\(2 of 4\) Age.*skip: $/s, "old"],
    [/Type a whole number: $/, "200"],
    [/1\. free\s+2\. paid.*Enter for free: $/s, "2"],
    [/\(4 of 4\).*skip: $/s, ""],
    [/Age: 200\s+plan: paid.*\[n\]o: $/s, "y"],
    [/maximum of 150.*Enter for 200: $/s, "36"],
    [/Age: 36.*\[n\]o: $/s, "y"],
    [/Age: 36.*Who enrols.*instead: $/s, "n"],
  ] as const) {
    await run.printed(prompt);
    run.child.stdin.write(`${line}\n`);
  }
  expect((await run.finished).code).toBe(0);
  const [sent = "", declined] = endpoint.turns[2]?.results ?? [];
  expect(JSON.parse(sent).content).toEqual({ name: "Ada", age: 36, plan: "paid" });
  expect(declined).toContain('"decline"');
});

test("an editor gets the form, and again if the answer does not fit; one without forms can decline", async ({
  horon,
  endpoint,
}) => {
  await startServers(horon, serverTable(horon, "everything"));
  const turn = async (editor: Editor, made: Call) => {
    endpoint.script(call(...made), say("Done"));
    const { sessionId } = await editor.agent.request("session/new", { cwd: horon.project, mcpServers: [] });
    await editor.agent.request("session/set_mode", { sessionId, modeId: "full" });
    expect(await editor.prompt(sessionId, "go")).toEqual({ stopReason: "end_turn" });
    return received(endpoint.turns.at(-1)?.results[0] ?? "");
  };
  const editor = await Editor.start(horon, { elicitation: { form: {} } });
  editor.fillIn = () => ({ action: "accept", content: { name: "Ada", email: editor.forms.length === 1 ? "no" : "" } });
  expect((await turn(editor, FORM)).content).toMatchObject({ name: "Ada", integer: 42 });
  const properties = { name: { default: "Ada" }, integer: { type: "integer", maximum: 100, default: 42 } };
  const message = expect.stringContaining("String with email format: ");
  expect(editor.forms[1]).toMatchObject({ message, requestedSchema: { properties, required: ["name"] } });
  editor.fillIn = () => ({ action: "cancel" });
  expect(await turn(editor, FORM)).toEqual({ action: "cancel" });

  const plain = await Editor.start(horon);
  expect(await turn(plain, [LINK, { url: "https://a.example/" }])).toEqual({ action: "accept" });
  expect(JSON.stringify(plain.questions[0])).toContain("<https://a.example/>");
  plain.answer = () => "deny";
  expect(await turn(plain, FORM)).toEqual({ action: "decline" });
  expect(plain.questions[1]?.options.map(({ optionId }) => optionId)).toEqual(["deny"]);
});
