// Git's global ignore file is that of the client who asks, whatever environment the daemon was started with.

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { bash, playCalls } from "../harness/calls.ts";
import { type Conversation, expect, Follower, type Installation, test } from "../harness/index.ts";

/** The daemon's list ignores the folder `first`. This gives a session of a client whose own list ignores `second`. */
async function withOwnList(horon: Installation): Promise<Conversation> {
  horon.commitProject();
  for (const folder of ["first", "second", "sub/second"]) horon.write(`${folder}/zq.txt`, folder);
  horon.write(join(horon.user, ".config/git/ignore"), "first/\n");
  await horon.client();
  horon.write(join(horon.user, "my list"), "/second/\n");
  horon.write(join(horon.user, "other-config"), '[core]\n\texcludesFile = "~/my list"\n');
  const client = await horon.client({ GIT_CONFIG_GLOBAL: join(horon.user, "other-config") });
  const { id } = await client.call("session.create", { cwd: horon.project, settings: { mode: "workspace" } });
  const prompt = (text: string): Promise<unknown> =>
    client.call("session.prompt", { session: id, id: randomUUID(), text, options: { interactive: true } });
  return { id, client, prompt, events: await Follower.start(client, id) };
}

test("the search for files and the list of a folder go by the client's ignore file", async ({ horon }) => {
  const { client, id } = await withOwnList(horon);
  const search = { cwd: horon.project, query: "zq" };
  expect((await client.call("files.find", search)).paths).toEqual(["first/zq.txt", "sub/second/zq.txt"]);
  const usual = await horon.client();
  expect((await usual.call("files.find", search)).paths).toEqual(["second/zq.txt", "sub/second/zq.txt"]);
  // A pattern that begins with a slash starts from the repository's root.
  const below = await client.call("files.find", { ...search, cwd: join(horon.project, "sub") });
  expect(below.paths).toEqual(["second/zq.txt"]);
  const { entries } = await client.call("files.list", { session: id, path: horon.project });
  expect(entries.filter(({ ignored }) => ignored).map(({ name }) => name)).toEqual(["second"]);
});

test("the tools and restore points go by the ignore file of whoever prompted", async ({ horon, endpoint }) => {
  const session = await withOwnList(horon);
  const { outputs, asked } = await playCalls(session, endpoint, [
    ["glob", { pattern: "zq.txt" }],
    bash("rm -r second"),
    bash("rm -r first"),
  ]);
  expect(asked).toMatchObject([{ subject: { command: "rm -r second" } }]);
  expect(outputs[0]?.trim().split("\n")).toEqual(["first/zq.txt", "sub/second/zq.txt"]);
  await session.client.call("session.undo", { session: session.id });
  expect(horon.read("first/zq.txt")).toBe("first");
});

test("a folder that only an earlier client ignored is covered for the next", async ({ horon, endpoint }) => {
  const earlier = await withOwnList(horon);
  await playCalls(earlier, endpoint, [bash("touch made")]);
  const session = await horon.session({ mode: "workspace" });
  expect((await playCalls(session, endpoint, [bash("rm -r second")])).asked).toEqual([]);
  await session.client.call("session.undo", { session: session.id });
  expect(horon.read("second/zq.txt")).toBe("second");
});
