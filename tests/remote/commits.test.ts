// What a commit from a paired device may run.

import { join } from "node:path";
import { expect } from "../harness/index.ts";
import { test } from "./stage.ts";

test("a device's commit runs even the person's own hook in the sandbox, and finishes no merge", async ({
  horon,
  desk,
  phone,
}) => {
  horon.commitProject();
  horon.write("a.txt", "a");
  horon.writeProgram(".git/hooks/pre-commit", "#!/bin/sh\ntouch ~/witness\nexit 1\n");
  const witness = join(horon.user, "witness");
  const request = { cwd: horon.project, message: "Work" };
  const client = phone.client();
  await expect(client.call("git.commit", request)).rejects.toThrow("It ran in the sandbox");
  expect(horon.exists(witness)).toBe(false);
  await expect(client.call("git.commit", { ...request, scope: "merge" })).rejects.toMatchObject({ code: "forbidden" });
  await expect(desk.call("git.commit", request)).rejects.toThrow("It ran outside the sandbox");
  expect(horon.exists(witness)).toBe(true);
});
