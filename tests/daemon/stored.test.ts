// Sessions that earlier versions wrote must open, continue, and give back their requests exactly.
// With HORON_RECORD_SESSION=NAME, the session that this version writes is kept among them.

import { createHash, randomUUID } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "@horon/sdk";
import { hostOf } from "../harness/hosts.ts";
import {
  call,
  type Endpoint,
  expect,
  Follower,
  type Installation,
  REPOSITORY,
  reply,
  say,
  test,
  until,
} from "../harness/index.ts";

const FIXTURES = join(REPOSITORY, "tests/fixtures/sessions");
const GIF = "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=";
const TASK = "Raise the price of café crème ✓";
const SUMMARY = "The price went from 3 to 4.";

/** What was seen from outside while a session was written. */
interface Witnessed {
  cwd: string;
  /** The hashes of the bodies that the endpoint received, sorted. */
  requests: string[];
  history: unknown[];
  /** The ledger's entries for commands. Older sessions have none. */
  connections?: unknown[];
}

const sha256 = (bytes: string | Buffer) => createHash("sha256").update(bytes).digest("hex");

async function talk(client: Client, session: string, events: Follower, text: string, rest = {}) {
  await client.call("session.prompt", { session, id: randomUUID(), text, options: { interactive: true }, ...rest });
  expect((await events.next("turn_ended")).status).toBe("completed");
}

/** Holds a conversation with most kinds of record in it, and copies it to `folder`. */
async function record(horon: Installation, endpoint: Endpoint, cwd: string, folder: string) {
  horon.write(join(cwd, "menu.txt"), "café crème: 3\r\n");
  horon.write(join(cwd, "logo.gif"), Buffer.from(GIF, "base64"));
  horon.write(join(cwd, ".env"), "TILL_TOKEN=k3Jx9Qw7Zp2Lm8Vt\n");
  horon.configure({ tables: '[permissions]\nallow = ["bash(curl)"]\ndeny = ["host(old.test)"]' });
  const client = await horon.client();
  const settings = { mode: "ask" as const, folders: [{ path: "/usr/share", read_only: true }] };
  const { id: session } = await client.call("session.create", { cwd, title: "Prices", settings });
  const events = await Follower.start(client, session);
  endpoint.sideReply = say(SUMMARY);
  endpoint.script(
    reply({
      reasoning: "Look first.",
      calls: [
        ["plan", { steps: [{ text: "raise it", status: "active" }] }],
        ["read", { path: "menu.txt" }],
        ["read", { path: "logo.gif" }],
        ["read", { path: "absent.txt" }],
        ["grep", { pattern: "TOKEN" }],
      ],
    }),
    call("edit", { path: "menu.txt", old_string: "3", new_string: "4" }),
    call("bash", { command: `${hostOf(endpoint).fetch} http://old.test` }),
    reply({ text: "A long account. ".repeat(1_100), usage: { prompt_tokens: 1_500, completion_tokens: 4_400 } }),
    say("Taken back."),
    call("bash", { command: "echo checked | tee checked.txt" }),
    say("It is 4 now."),
  );
  const first = talk(client, session, events, TASK, { images: [{ data: GIF }] });
  for (const index of [0, 1]) {
    const approval = await until("the question", () => events.all("approval_requested")[index]?.approval.id);
    await client.call("approval.answer", { session, approval, decision: "allow" });
  }
  await first;
  await talk(client, session, events, "A mistake.");
  await client.call("session.rewind", { session, before: events.all("user_message")[1]?.seq as number });
  await client.call("session.undo", { session });
  await client.call("session.redo", { session });
  await client.call("session.compact", { session });
  await events.next("compacted");
  await events.next("turn_ended");
  await client.call("session.update", { session, settings: { mode: "full" } });
  await talk(client, session, events, "Check it.");

  const sent = [...endpoint.turns, ...endpoint.side].map(({ raw }) => sha256(raw));
  const history = (await client.call("session.history", { session })).events.map(({ session: _, ...event }) => event);
  const connections = (await client.call("egress.list", { session })).entries.filter(({ connection }) => connection);
  expect(connections).toMatchObject([{ connection: { received: expect.any(Number) } }]);
  const witnessed: Witnessed = { cwd, requests: sent.sort(), history, connections };
  cpSync(join(horon.home, "sessions", session), folder, { recursive: true });
  writeFileSync(join(folder, "witnessed.json"), `${JSON.stringify(witnessed)}\n`);
}

async function opensAndContinues(horon: Installation, endpoint: Endpoint, folder: string) {
  const witnessed: Witnessed = JSON.parse(readFileSync(join(folder, "witnessed.json"), "utf8"));
  // The project and the endpoint are now somewhere else. The ledger stays as it was.
  const address = `"address":"${endpoint.url.replace("http://", "")}"`;
  const moved = (text: string) =>
    text.replaceAll(witnessed.cwd, horon.project).replaceAll(/"address":"[^"]+"/g, address);
  const [session, log] = ["kept", join(horon.home, "sessions/kept/events.jsonl")];
  cpSync(folder, join(horon.home, "sessions/kept"), { recursive: true });
  const before = horon.read(horon.write(log, moved(horon.read(log))));
  horon.write("menu.txt", "café crème: 4\r\n");

  const client = await horon.client();
  const { info, plan } = await client.call("session.get", { session });
  expect({ ...info, plan }).toMatchObject({ title: "Prices", last_turn: "completed", plan: [{ text: "raise it" }] });
  const history = (await client.call("session.history", { session })).events;
  expect(history).toMatchObject(JSON.parse(moved(JSON.stringify(witnessed.history))));
  expect(await client.call("session.blob", { session, blob: sha256(Buffer.from(GIF, "base64")) })).toEqual({
    data: GIF,
  });

  endpoint.script(call("edit", { path: "menu.txt", old_string: "4", new_string: "5" }), say("It is 5 now."));
  await talk(client, session, await Follower.start(client, session, info.last_seq), "Once more.");
  const continued = endpoint.turns.slice(-2).map(({ raw }) => raw);
  for (const kept of [TASK, SUMMARY, "checked", "It is 4 now."]) expect(String(continued[0])).toContain(kept);
  expect(String(continued[0])).not.toMatch(/A mistake|A long account/);
  expect(horon.read("menu.txt")).toBe("café crème: 5\r\n");
  expect(horon.read(log).startsWith(before)).toBe(true);

  const { entries } = await client.call("egress.list", { session });
  expect(entries.filter(({ connection }) => connection)).toMatchObject(witnessed.connections ?? []);
  const posts = entries.filter(({ method }) => method === "POST");
  const bodies = await Promise.all(posts.map(({ id }) => client.call("egress.get", { session, id })));
  expect(bodies.map(({ body }) => sha256(body ?? "")).sort()).toEqual(
    [...witnessed.requests, ...continued.map(sha256)].sort(),
  );
}

test("a session that this version writes opens and continues", async ({ horon, endpoint, onTestFinished }) => {
  const name = process.env.HORON_RECORD_SESSION;
  const cwd = name ? "/var/tmp/shop" : join(horon.root, "shop");
  const folder = name ? join(FIXTURES, name) : join(horon.root, "recorded");
  expect(existsSync(folder), "a kept session is never replaced").toBe(false);
  mkdirSync(cwd);
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  await record(horon, endpoint, cwd, folder);
  await opensAndContinues(horon, endpoint, folder);
});

test.for(readdirSync(FIXTURES))("the kept session %s opens and continues", (name, { horon, endpoint }) =>
  opensAndContinues(horon, endpoint, join(FIXTURES, name)),
);
