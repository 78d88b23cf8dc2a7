// The tray and the notifications for a computer that the window has added, with no window open.

import { join } from "node:path";
import { call, desktopBinary, expect, Panel, say, startDesktop, until } from "../harness/index.ts";
import { REMOTE_KEY } from "../harness/sshd.ts";
import { test } from "./ssh-fixture.ts";

test("the tray follows another computer, and tells what happened there during an outage", async ({
  horon,
  endpoint,
  sshd,
}) => {
  const { remote } = sshd;
  remote.env.SCRIPTED_KEY = REMOTE_KEY;
  endpoint.script(call("bash", { command: "touch made" }), say("Done."));
  const { id, client, events, prompt } = await remote.session({ mode: "ask" });
  await client.call("session.update", { session: id, tags: { title: "Bump deps" } });
  await prompt("Go");
  const { approval } = await events.next("approval_requested");

  horon.write(join(horon.user, ".config/dev.horon.desktop/computers.json"), JSON.stringify([sshd.host]));
  const panel = await Panel.start(horon);
  await startDesktop(horon);
  horon.spawn(desktopBinary(), ["--tray"]);
  await expect.poll(async () => (await panel.menu()).slice(0, 2)).toEqual(["Needs you", "Bump deps (box)"]);
  await until("the notification", () => panel.notifications.length);

  sshd.down();
  await expect.poll(async () => (await panel.menu())[0]).toBe("No session is running");
  sshd.up();
  await client.call("approval.answer", { session: id, approval: approval.id, decision: "allow" });
  await expect
    .poll(() => panel.notifications)
    .toEqual([
      { title: "Bump deps", body: "Needs your answer on box" },
      { title: "Bump deps", body: "Finished on box" },
    ]);
});
