// What hooks change in the project is taken back with the session's own changes.

import { join } from "node:path";
import { playCalls } from "../harness/calls.ts";
import { homeHooks } from "../harness/hooks.ts";
import { call, expect, say, until } from "../harness/index.ts";
import { complete, test } from "../harness/turns.ts";

test("one undo takes back an edit with what a Stop hook made of it", async ({ horon, endpoint }) => {
  homeHooks(horon, ["Stop", "sed -i s/draft/tidy/ notes.txt; touch index.txt"]);
  endpoint.script(call("write", { path: "notes.txt", content: "draft\n" }), say("Done."));
  const session = await horon.session();
  expect((await complete(session)).changed_files).toHaveLength(2);
  expect(horon.read("notes.txt")).toBe("tidy\n");
  expect((await horon.cli(["undo", session.id])).code).toBe(0);
  expect([horon.exists("notes.txt"), horon.exists("index.txt")]).toEqual([false, false]);
});

test("a hook that logs every event in the project does not stand in the way of undo", async ({ horon, endpoint }) => {
  const events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"];
  homeHooks(horon, ...events.map((event): [string, string] => [event, `echo ${event} >> events.txt`]));
  const write = (path: string) => call("write", { path, content: "text\n" });
  const read = call("read", { path: "one.txt" });
  endpoint.script(write("one.txt"), read, say("Done."), write("two.txt"), read, say("Done."), say("Yes."));
  const session = await horon.session();
  for (const _ of ["one", "two", "a question"]) await complete(session);
  session.client.close();
  const client = await horon.client();
  await until("the point of the session's end", async () =>
    (await horon.cli(["restore", session.id])).stdout.includes("SessionEnd hook"),
  );
  await client.call("session.undo", { session: session.id });
  expect([horon.exists("one.txt"), horon.exists("two.txt")]).toEqual([true, false]);
  await client.call("session.undo", { session: session.id });
  expect([horon.exists("one.txt"), horon.read("events.txt")]).toEqual([false, "SessionStart\nUserPromptSubmit\n"]);
});

test("an async formatter that ends after the turn is undone with its edit", async ({ horon, endpoint }) => {
  const late = 'until [ -e "$HOME/go" ]; do sleep 0.05; done; sed -i s/draft/tidy/ notes.txt';
  homeHooks(horon, ["PostToolUse", late, { async: true }]);
  const session = await horon.session();
  await playCalls(session, endpoint, [["write", { path: "notes.txt", content: "draft\n" }]]);
  horon.write(join(horon.user, "go"), "");
  await session.events.next("files_changed");
  expect(horon.read("notes.txt")).toBe("tidy\n");
  expect((await horon.cli(["undo", session.id])).stderr).toBe("");
  expect(horon.exists("notes.txt")).toBe(false);
});
