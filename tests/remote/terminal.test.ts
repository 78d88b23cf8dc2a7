// A terminal from a paired device.

import { expect } from "../harness/index.ts";
import { Viewer } from "../harness/terminals.ts";
import { test } from "./phone.ts";

test("a device gets no terminal in a shared project until it may administer", async ({ horon, desk, phone }) => {
  const { id: session } = await desk.call("session.create", { cwd: horon.project });
  const { address } = await Viewer.open(desk, session);
  const client = phone.client();
  const size = { rows: 10, columns: 40 };
  const calls = [
    () => client.call("terminal.open", { session }),
    () => client.call("terminal.list", { session }),
    () => client.call("terminal.read", address),
    () => client.call("terminal.write", { ...address, text: "\r" }),
    () => client.call("terminal.resize", { ...address, size }),
    () => client.call("terminal.control", { ...address, keyboard: "person" }),
    () => client.call("terminal.close", address),
  ];
  for (const call of calls) await expect(call()).rejects.toMatchObject({ code: "forbidden" });

  await horon.cli(["remote", "allow", "phone"]);
  await expect.poll(() => client.call("device.rights", {}).catch(() => {})).toMatchObject({ administer: true });
  const shell = new Viewer(client, session, address.terminal);
  await shell.type("echo sum$((40 + 2))\r");
  expect((await shell.until(/sum\d+/))[0]).toBe("sum42");
});
