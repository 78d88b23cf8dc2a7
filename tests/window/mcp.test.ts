// MCP servers in the settings, and their calls in the conversation.

import { AppWindow, call, expect, say, seriousFindings, test } from "../harness/index.ts";
import { serverArguments, serverProcesses, serverTable } from "../harness/mcp.ts";
import { APPROVAL, button, openSession, send } from "./steps.ts";

const status = (value: string) => `.server-status[data-status=${value}]`;

test("a server is added, started and removed, and a broken one says why", async ({ horon }) => {
  horon.configure({ tables: '[mcp.broken]\ncommand = "no-such-program"' });
  const app = await AppWindow.open(horon);
  await app.click("button[aria-label=Settings]");
  await app.click({ css: "[role=tab]", text: "MCP servers" });
  await app.find({ css: ".server-error", text: "no-such-program is not on the PATH" });

  await app.click(button("Add a server"));
  await app.type("input[name=name]", "everything");
  await app.type("input[name=target]", `node "${serverArguments(horon, "everything").join('" "')}`);
  await app.click(button("Add and start"));
  await app.find({ css: "[role=alert]", text: "not closed" });
  expect(await seriousFindings(app)).toEqual([]);
  await app.type("input[name=target]", '"');
  await app.click(button("Add and start"));
  await app.find(status("running"));
  expect(serverProcesses(horon)).toHaveLength(1);
  await app.click(".server-tools summary");
  expect(await app.text(".server-tools")).toContain("mcp__everything__echo");
  expect(await seriousFindings(app)).toEqual([]);

  await app.click('button[aria-label="Remove everything"]');
  await app.click(button("Remove the server"));
  await app.gone(status("running"));
  await expect.poll(() => serverProcesses(horon)).toEqual([]);
  expect(horon.read(horon.configFile)).not.toContain("everything");
});

test("a call asks by the tool's name, and its card shows the server and the image", async ({ horon, endpoint }) => {
  horon.configure({
    tables: `${serverTable(horon, "everything")}[permissions]\nallow = ["tool(mcp__everything__get*)"]`,
  });
  expect((await horon.cli(["mcp", "list", "--check"])).code).toBe(0);
  const { app } = await openSession(horon);
  endpoint.script(
    call("mcp_search", { query: "echo" }),
    call("mcp_call", { tool: "mcp__everything__echo", arguments: { message: "Good morning" } }),
    call("mcp__everything__get-tiny-image", {}),
    say("That is the logo."),
  );
  await send(app, "Try the server");
  expect(await app.text(APPROVAL)).toContain("Use echo (everything)?");
  await app.click({ css: `${APPROVAL} [data-armed=true] button`, text: "Allow" });
  await app.find({ text: "That is the logo." });
  await app.find('.picture[aria-label="The image from get-tiny-image (everything)"] img');
  await app.click({ css: ".transcript button", text: "Called echo (everything)" });
  await app.find({ css: ".output", text: "Echo: Good morning" });
  expect(await seriousFindings(app)).toEqual([]);
});
