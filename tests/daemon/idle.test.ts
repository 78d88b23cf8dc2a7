// What must still work once the daemon has given back the memory of idle sessions.

import { randomBytes } from "node:crypto";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { findLocations } from "@horon/sdk/node";
import { playCalls } from "../harness/calls.ts";
import {
  type Call,
  type Conversation,
  call,
  Endpoint,
  expect,
  Follower,
  type Installation,
  Line,
  say,
  until,
} from "../harness/index.ts";
import { complete, PNG, test } from "../harness/turns.ts";

function openTrace(horon: Installation): Promise<Line> {
  return Line.open(findLocations(horon.env).apiSocket.replace("-api.", "-debug."));
}

async function comeBack(horon: Installation, { id }: Conversation): Promise<Conversation> {
  const client = await horon.client();
  const { info } = await client.call("session.get", { session: id });
  const prompt = (text: string): Promise<unknown> =>
    client.call("session.prompt", { session: id, id: "again", text, options: { interactive: true } });
  return { id, client, prompt, events: await Follower.start(client, id, info.last_seq) };
}

test("the next request, the ledger and the journal are whole after memory is given back", async ({
  horon,
  endpoint,
}) => {
  horon.configure({ profile: "context_window = 1000000" });
  await horon.start(["serve", "--debug-socket"]).printed(/Listening/, "stderr");
  const session = await horon.session({ mode: "workspace" });
  const { client, id } = session;
  const content = "a line of the file\n".repeat(8000);
  endpoint.script(call("write", { path: "a", content }), say("Done"), say("Again"));
  await complete(session, "look", { images: [{ data: PNG }] });
  const { edits } = await client.call("session.edits", { session: id });
  expect(edits).toMatchObject([{ files: [{ added: 8000, patch: expect.stringContaining("+a line of the file") }] }]);

  const trace = await openTrace(horon);
  await until("memory to be given back", async () => (await trace.read()).includes("memory is given back"));
  expect(await client.call("session.edits", { session: id })).toEqual({ edits });
  await complete(session, "again");
  const [before = "", after = ""] = endpoint.turns.slice(-2).map(({ raw }) => raw.toString());
  expect(after.startsWith(before.slice(0, -"]}".length))).toBe(true);
  const { entries } = await client.call("egress.list", { session: id });
  const latest = entries.filter(({ purpose }) => purpose === "turn").at(-1);
  expect((await client.call("egress.get", { session: id, id: latest?.id ?? 0 })).body).toBe(after);
  await client.call("session.undo", { session: id });
  await client.call("session.redo", { session: id });
  expect(horon.read("a")).toBe(content);
});

test("a session that has left memory keeps its approvals and the secrets that it has masked", async ({
  horon,
  endpoint,
  onTestFinished,
}) => {
  const site = await Endpoint.start();
  onTestFinished(() => site.close());
  site.pages.set("/page", { parts: ["A page"], headers: { "content-type": "text/plain" } });
  await horon.start(["serve", "--debug-socket", "--idle-seconds=1"]).printed(/Listening/, "stderr");
  const secret = randomBytes(16).toString("hex");
  horon.write(".env", `SERVICE_TOKEN=${secret}\n`);
  horon.write("notes", `It was ${secret} then.\n`);
  const read: Call = ["read", { path: "notes" }];
  const fetch: Call = ["fetch_url", { url: `${site.origin}/page` }];
  const [reader, fetcher] = [await horon.session({ mode: "workspace" }), await horon.session({ mode: "workspace" })];
  await playCalls(reader, endpoint, [read]);
  expect((await playCalls(fetcher, endpoint, [fetch], ["allow"])).asked).toHaveLength(1);
  for (const { client } of [reader, fetcher]) client.close();
  await until("both to leave", async () => JSON.parse(await (await openTrace(horon)).read()).sessions.length === 0);

  horon.write(".env", "");
  const { outputs } = await playCalls(await comeBack(horon, reader), endpoint, [read]);
  expect(outputs).toEqual([expect.stringMatching(/It was .*SERVICE_TOKEN.* then/)]);
  const { asked, results } = await playCalls(await comeBack(horon, fetcher), endpoint, [fetch]);
  expect([asked, results[0]?.status]).toEqual([[], "ok"]);
});

test("a session that has left memory keeps the deny rules that a link once led to", async ({ horon, endpoint }) => {
  await horon.start(["serve", "--debug-socket", "--idle-seconds=1"]).printed(/Listening/, "stderr");
  horon.write("shared/settings.json", JSON.stringify({ permissions: { deny: ["Read(vault)"] } }));
  horon.write("vault", "private words");
  symlinkSync("shared", join(horon.project, ".claude"));
  const read: Call = ["read", { path: "vault" }];
  const denied = [expect.stringContaining("denies it")];
  const session = await horon.session({ mode: "workspace" });
  expect((await playCalls(session, endpoint, [read])).outputs).toEqual(denied);
  rmSync(join(horon.project, ".claude"));
  // This one keeps the daemon from leaving too.
  await horon.client();
  session.client.close();
  await until("it to leave", async () => JSON.parse(await (await openTrace(horon)).read()).sessions.length === 0);
  expect((await playCalls(await comeBack(horon, session), endpoint, [read])).outputs).toEqual(denied);
});
