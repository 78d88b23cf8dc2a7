// A terminal from a paired device.

import { expect } from "../harness/index.ts";
import { chooseBash, Viewer } from "../harness/terminals.ts";
import { titled } from "../window/steps.ts";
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

test("on a phone, the terminal fits the screen and has the keys that its keyboard lacks", async ({
  mobile: phone,
  desk,
  person,
  horon,
}) => {
  chooseBash(horon);
  const { client, id } = await titled(horon, "Orchard");
  const shell = await Viewer.open(await horon.client(), id);
  await phone.pair(desk, person);
  const { devices } = await client.call("remote.get", {});
  await desk.call("remote.allow", { device: String(devices[0]?.id), administer: true });
  await phone.openSession("Orchard");
  await phone.tap("Changes");
  const { page } = phone;
  await page.getByRole("tab", { name: "Terminal" }).tap();
  await page.locator(".xterm-screen").tap();
  await page.keyboard.type("stty raw -echo; echo raw$? $COLUMNS; head -c 9 | od -An -tx1; stty sane\n");
  expect(Number((await shell.until(/raw0 (\d+)/))[1])).toBeLessThan(60);
  for (const key of ["Esc", "Tab", "Ctrl C", "Up", "Down"]) await phone.tap(key);
  await phone.see("1b 09 03 1b 5b 41 1b 5b 42");
  expect(await page.evaluate("document.activeElement.className")).toBe("xterm-helper-textarea");
  await phone.check("phone-terminal");

  await page.keyboard.type("seq 1000 1100\n");
  await phone.see(/^1100$/);
  const firstRow = async () => Number(await page.locator(".xterm-rows > div").first().innerText());
  const before = await firstRow();
  const devtools = await phone.context.newCDPSession(page);
  for (const [type, y] of [
    ["touchStart", 200],
    ["touchMove", 300],
    ["touchMove", 400],
  ] as const) {
    await devtools.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x: 100, y }] });
  }
  await expect.poll(firstRow, { message: "a finger scrolls back" }).toBeLessThan(before - 8);
});
