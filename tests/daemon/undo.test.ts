// Undoing and redoing what the file tools did, by the edit journal.

import { read } from "../harness/calls.ts";
import { expect } from "../harness/index.ts";
import { edit, test, write } from "./files-stage.ts";

test("undo goes back call by call, and redo forward, also after a crash", async ({ horon, agent }) => {
  const { client, id: session } = agent;
  const a = horon.write("a", "\ufeffone\r\n");
  await agent.does(read("a"), edit("a", "one", "two"), write("new/deep/b", "b"));
  await client.call("session.undo", { session });
  expect(horon.exists("new")).toBe(false);
  expect(await client.call("session.undo", { session })).toEqual({ paths: [a], overwritten: [] });
  expect(horon.read("a")).toBe("\ufeffone\r\n");
  await expect(client.call("session.undo", { session })).rejects.toThrow("nothing to undo");
  await client.call("session.redo", { session });
  expect(horon.read("a")).toBe("\ufefftwo\r\n");
  expect((await client.call("session.edits", { session })).edits).toMatchObject([{ undone: false }, { undone: true }]);
  await agent.does(write("c", "c"));
  await expect(client.call("session.redo", { session })).rejects.toThrow("nothing to redo");
  await horon.killDaemon();
  for (const _ of ["c", "a"]) await (await horon.client()).call("session.undo", { session });
  expect([horon.exists("c"), horon.read("a")]).toEqual([false, "\ufeffone\r\n"]);
});

test("undo and redo refuse to overwrite the person's change, unless forced", async ({ horon, agent }) => {
  const { client, id: session } = agent;
  const a = horon.write("a", "one");
  await agent.does(read("a"), write("a", "two"));
  for (const [method, content] of [
    ["session.undo", "one"],
    ["session.redo", "two"],
  ] as const) {
    horon.write("a", "mine");
    await expect(client.call(method, { session })).rejects.toMatchObject({
      code: "conflict",
      message: expect.stringContaining(a),
    });
    expect(horon.read("a")).toBe("mine");
    expect(await client.call(method, { session, force: true })).toEqual({ paths: [a], overwritten: [a] });
    expect(horon.read("a")).toBe(content);
  }
});
