// Sessions through the API: lists, titles, history, going back, and folders handled by hand.

import { cpSync, readdirSync, rmSync } from "node:fs";
import type { Change, Event } from "@horon/sdk";
import { type Conversation, call, expect, Gate, SIDE_ANSWER, say, test, until } from "../harness/index.ts";

async function talk(session: Conversation, text: string) {
  await session.prompt(text);
  const { seq } = await session.events.next("user_message");
  await session.events.next("turn_ended");
  return seq as number;
}

const said = (events: Event[]) => events.flatMap((event) => (event.type === "user_message" ? event.text : []));

test("a title comes by itself and never replaces the person's", async ({ horon, endpoint }) => {
  endpoint.fallback = say("ok");
  const [plain, named] = [await horon.session(), await horon.session()];
  const title = async ({ client, id }: Conversation) => (await client.call("session.get", { session: id })).info.title;
  await talk(plain, "go");
  expect(await until("a title", () => title(plain))).toBe(SIDE_ANSWER);

  const gate = new Gate();
  endpoint.sideReply = say(gate.wait, "Too Late A Title");
  await talk(named, "go");
  await gate.reached;
  await named.client.call("session.update", { session: named.id, tags: { title: "Mine" } });
  gate.open();
  await endpoint.side.at(-1)?.ended;
  await talk(named, "again");
  expect(await title(named)).toBe("Mine");
});

test("watchers hear of activity, archiving and deleting", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say(gate.wait));
  const watcher = await horon.client();
  const changes: Change[] = [];
  watcher.watch((change) => changes.push(change));
  await watcher.call("daemon.watch", {});
  const { id: session, client, prompt } = await horon.session();
  await prompt("go");
  await until("running", () => changes.some((it) => it.type === "session" && it.session.activity === "running"));
  await client.call("session.update", { session, archived: true });
  expect((await client.call("session.list", {})).sessions).toEqual([]);
  expect((await client.call("session.list", { archived: true })).sessions).toMatchObject([{ id: session }]);
  await client.call("session.delete", { session });
  await until("the removal", () => changes.some((it) => it.type === "session_removed" && it.session === session));
  expect(readdirSync(`${horon.home}/sessions`)).toEqual([]);
  await expect(prompt("again")).rejects.toMatchObject({ code: "not_found" });
});

test("history pages from the tail and adds up to all that was heard", async ({ horon, endpoint }) => {
  const session = await horon.session();
  for (const text of ["one", "two", "three"]) {
    endpoint.script(call("glob", { pattern: "*" }), say("ok"));
    await talk(session, text);
  }
  const events: Event[] = [];
  let before: number | null | undefined;
  do {
    const page = await session.client.call("session.history", { session: session.id, before, limit: 3 });
    expect(page.events[0]?.type ?? "").not.toMatch(/^tool_/);
    events.unshift(...page.events);
    before = page.before;
  } while (before);
  expect(events).toEqual(session.events.events.filter((event) => event.seq));
});

test("a rewind takes back messages and, if asked, their edits; the log keeps them", async ({ horon, endpoint }) => {
  const write = (content: string) => [call("write", { path: "a.txt", content }), say("ok")];
  endpoint.script(...write("1"), ...write("2"), say("anew"));
  const session = await horon.session();
  await talk(session, "first");
  const before = await talk(session, "a wrong turn");
  const rewind = () => session.client.call("session.rewind", { session: session.id, before, undo_edits: true });
  horon.write("a.txt", "mine");
  await expect(rewind()).rejects.toMatchObject({ code: "conflict" });
  horon.write("a.txt", "2");
  await rewind();
  expect(horon.read("a.txt")).toBe("1");
  await talk(session, "second");
  expect(endpoint.turns.at(-1)?.texts("user")).toEqual(["first", "second"]);
  expect(said((await session.client.call("session.history", { session: session.id })).events)).toEqual([
    "first",
    "second",
  ]);
  expect(horon.read(`${horon.home}/sessions/${session.id}/events.jsonl`)).toContain("a wrong turn");
  await expect(rewind()).rejects.toMatchObject({ code: "invalid_params" });
});

test("a fork ends before the message and goes its own way", async ({ horon, endpoint }) => {
  endpoint.fallback = say("ok");
  const session = await horon.session();
  await talk(session, "shared");
  const before = await talk(session, "original");
  const fork = await session.client.call("session.fork", { session: session.id, before });
  expect(fork.last_turn).toBe("completed");
  await horon.cli(["run", "--session", fork.id, "forked"]);
  expect(endpoint.turns.at(-1)?.texts("user")).toEqual(["shared", "forked"]);
  expect(said((await session.client.call("session.history", { session: session.id })).events)).toEqual([
    "shared",
    "original",
  ]);
});

test("search finds what was said, and an export holds it with its fences whole", async ({ horon, endpoint }) => {
  horon.write("notes.md", "```\ncode\n```\n");
  endpoint.script(call("read", { path: "notes.md" }), say('The "naïve" way'));
  const session = await horon.session();
  const { client, id } = session;
  await talk(session, "go");
  await until("the title", async () => (await client.call("session.get", { session: id })).info.title);
  expect((await client.call("session.search", { query: '"NAÏVE"' })).hits).toMatchObject([{ session: { id } }]);
  const markdown = (await client.call("session.export", { session: id })).text;
  expect(markdown).toMatch(/## You\n\ngo\n\n## Horon\n.*````text\n.*\n````\n\nThe "naïve" way\n$/s);
  const exported = JSON.parse((await client.call("session.export", { session: id, format: "json" })).text);
  expect(exported.events).toEqual((await client.call("session.history", { session: id })).events);
});

test("a folder copied in or removed by hand is announced, and continues", async ({ horon, endpoint }) => {
  endpoint.fallback = say("ok");
  const session = await horon.session();
  await talk(session, "before the copy");
  let announced = false;
  session.client.watch(({ type }) => {
    announced ||= type === "sessions";
  });
  const announcedAs = async (present: boolean, id: string) => {
    if (!announced) return false;
    announced = false;
    const { sessions } = await session.client.call("session.list", {});
    return sessions.some((listed) => listed.id === id) === present;
  };
  await session.client.call("daemon.watch", {});
  const folder = `${horon.home}/sessions`;
  cpSync(`${folder}/${session.id}`, `${folder}/copied`, { recursive: true });
  await until("the copy", () => announcedAs(true, "copied"));
  rmSync(`${folder}/${session.id}`, { recursive: true });
  await until("the removal", () => announcedAs(false, session.id));
  await horon.cli(["run", "--session", "copied", "after"]);
  expect(endpoint.turns.at(-1)?.texts("user")).toEqual(["before the copy", "after"]);
});
