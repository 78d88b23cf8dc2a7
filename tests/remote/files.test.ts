// What a paired device sees of a session's files.

import { generateKeyPairSync } from "node:crypto";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "@horon/sdk";
import { call, expect, say } from "../harness/index.ts";
import { takeTurn, titled } from "../window/steps.ts";
import { test } from "./phone.ts";

test("a device reads only what the model could show it, in the folders that are shared", async ({
  horon,
  desk,
  phone,
}) => {
  horon.configure({ tables: '[permissions]\ndeny = ["read(private/**)", "read(salaries.csv)"]' });
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" });
  horon.write("deploy.txt", `${key}last line\n`);
  horon.write("deep/down/.env", "PORT=3000\nDB_PASSWORD=correct-horse-battery\n");
  horon.write("private/plans.md", "plans");
  horon.write("salaries.csv", "salaries");
  symlinkSync("salaries.csv", join(horon.project, "innocent.txt"));
  horon.git("init");
  const unshared = horon.write(join(horon.root, "unshared/notes.md"), "notes");
  const settings = { folders: [{ path: join(horon.root, "unshared") }] };
  const { id: session } = await desk.call("session.create", { cwd: horon.project, settings });
  const client = phone.client();
  const text = async (path: string) => {
    const { content } = await client.call("files.read", { session, path });
    return content.type === "text" ? content.text : "";
  };

  expect(await text("deep/down/.env")).toMatch(/^PORT=3000\nDB_PASSWORD=.*DB_PASSWORD.*\n$/);
  expect(await text("deep/down/.env")).not.toContain("correct-horse");
  const lines = (await text("deploy.txt")).split("\n");
  expect(lines.indexOf("last line")).toBe(horon.read("deploy.txt").split("\n").indexOf("last line"));
  expect(lines).not.toContain(String(key).split("\n")[5]);

  const closed = ["salaries.csv", "innocent.txt", "private/plans.md", "private/missing.md", unshared, horon.configFile];
  for (const path of closed) await expect(text(path), path).rejects.toMatchObject({ code: "forbidden" });
  expect((await client.call("files.locate", { session, paths: closed })).files).toEqual(closed.map(() => null));
  const found = async (by: Client, cwd: string, query: string) => (await by.call("files.find", { cwd, query })).paths;
  expect((await found(client, horon.project, "")).sort()).toEqual(["deep/down/.env", "deploy.txt"]);
  expect(await found(client, join(horon.project, "private"), "")).toEqual([]);
  expect(await found(desk, horon.project, "plans")).toEqual(["private/plans.md"]);
  expect((await client.call("files.locate", { session, paths: ["plans.md"], search: true })).files).toEqual([null]);
  const names = async (path?: string) =>
    (await client.call("files.list", { session, path })).entries.map(({ name }) => name);
  expect(await names()).toEqual([horon.project]);
  expect(await names(".")).not.toContain("salaries.csv");
  expect(await names("private").catch(() => [])).toEqual([]);
  expect((await desk.call("files.read", { session, path: "salaries.csv" })).content).toMatchObject({
    text: "salaries",
  });

  await desk.call("remote.allow", { device: phone.identity.id, administer: true });
  const allowed = phone.client();
  const { id: wide } = await desk.call("session.create", { cwd: horon.root });
  await expect(allowed.call("files.read", { session: wide, path: horon.configFile })).rejects.toThrow(
    "Horon's own files",
  );
  expect(await found(desk, horon.root, "config.toml")).toHaveLength(1);
  expect(await found(allowed, horon.root, "config.toml")).toEqual([]);
});

test("on a phone, a path opens the computer's file, and a side question is answered", async ({
  mobile: phone,
  desk,
  person,
  horon,
  endpoint,
}) => {
  horon.write("src/config.py", 'PORT = 3000\nDB_PASSWORD = "x7Kq92mfTz41"\n');
  endpoint.script(call("grep", { pattern: "PORT" }), say("It is set in `src/config.py:2`."), say("In **Python**."));
  await takeTurn(await titled(horon, "Orchard"), "Where is the password?");
  await phone.pair(desk, person);
  await phone.openSession("Orchard");
  const { page } = phone;
  await page.getByRole("link", { name: "src/config.py:2" }).tap();
  await phone.see("1 secret masked");
  expect(await page.locator(".source-line[data-marked=true]").innerText()).toContain("[secret:DB_PASSWORD");
  await phone.tap("Find in this file");
  await phone.check("phone-file");
  await phone.tap("Close the file");
  await page.getByRole("treeitem", { name: "config.py" }).waitFor();
  await phone.check("phone-tree");
  await phone.tap("Close the pane");

  await phone.tap(/^Searched for/);
  await page.getByRole("link", { name: "src/config.py:1" }).waitFor();
  await phone.send("/btw Which language is that?");
  await phone.see("Python");
  await phone.check("phone-side-question");
});
