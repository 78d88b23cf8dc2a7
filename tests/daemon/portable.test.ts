// What must hold on every system. On macOS and Windows these are the only tests of the built daemon that `npm test` runs,
// so they use no tool but git and Node.

import { type Call, expect, play, say, test } from "../harness/index.ts";

test("a turn edits a file and runs a command", async ({ horon, endpoint }) => {
  horon.write("notes.txt", "alpha\r\nbeta\r\n");
  horon.write("show.js", 'console.log(require("node:fs").readFileSync("notes.txt", "utf8").toUpperCase());');
  const read: Call = ["read", { path: "notes.txt" }];
  const edit: Call = ["edit", { path: "notes.txt", old_string: "beta", new_string: "gämma" }];
  const [, , shown, failed] = await play(
    { horon, endpoint },
    [read, edit, "node show.js", "exit 3"],
    ["--mode", "full"],
  );
  expect(horon.read("notes.txt")).toBe("alpha\r\ngämma\r\n");
  expect(shown).toContain("GÄMMA");
  expect(failed).toContain("Exit code 3");
});

test("a command stays in the project, or where there is no sandbox does not run unasked", async ({
  horon,
  endpoint,
}) => {
  horon.commitProject();
  const commands = ["echo a > inside.txt && git add inside.txt", "echo a > ../outside.txt", "echo a > .git/hooks/new"];
  await play({ horon, endpoint }, commands);
  expect(horon.git("status", "--short")).toBe(process.platform === "win32" ? "" : "A  inside.txt\n");
  expect([horon.exists("../outside.txt"), horon.exists(".git/hooks/new")]).toEqual([false, false]);
});

test("a client starts the daemon, outlives a reload, and the daemon stops", async ({ horon, endpoint }) => {
  const { client, id } = await horon.session();
  const before = await horon.daemonPid();
  expect(await horon.cli(["reload"])).toMatchObject({ code: 0 });
  expect(JSON.parse((await horon.cli(["status", "--json"])).stdout).pid).not.toBe(before);
  endpoint.script(say("Still here."));
  expect((await horon.cli(["run", "--session", id, "Hello?"])).stdout).toContain("Still here.");
  expect((await client.call("session.list", {})).sessions).toMatchObject([{ id }]);
  client.close();
  expect(await horon.cli(["stop"])).toMatchObject({ code: 0 });
  expect(await horon.cli(["status"])).toMatchObject({ code: 1 });
});
