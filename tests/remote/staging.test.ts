// What a paired device may stage and revert.

import { expect } from "../harness/index.ts";
import { test } from "./stage.ts";

test("a device stages and reverts in a shared project, but reverts no protected file", async ({ horon, phone }) => {
  horon.commitProject();
  for (const name of [".vscode/tasks.json", "a.txt", "b.txt"]) horon.write(name, "{}\n");
  const client = phone.client();
  const cwd = horon.project;
  const { id: session } = await client.call("session.create", { cwd });
  const { files } = await client.call("git.changes", { cwd });
  const shown = files.map(({ path, fingerprint }) => ({ path, fingerprint }));
  await expect(client.call("git.revert", { session, files: shown })).rejects.toMatchObject({ code: "forbidden" });
  await client.call("git.revert", { session, files: shown.slice(1, 2) });
  await client.call("git.stage", { cwd, files: shown.slice(2) });
  expect(horon.git("status", "--porcelain")).toBe("A  b.txt\n?? .vscode/\n");
});
