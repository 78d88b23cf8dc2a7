// MCP servers in the settings, and their calls in the conversation.

import { AppWindow, call, expect, say, seriousFindings, test } from "../harness/index.ts";
import { serverArguments, serverProcesses, serverTable } from "../harness/mcp.ts";
import { APPROVAL, button, inspect, openSession, send } from "./steps.ts";

const status = (value: string) => `.server-status[data-status=${value}]`;

test("a server is added, started and removed, and a broken one says why", async ({ horon }) => {
  horon.configure({ tables: '[mcp.broken]\ncommand = "no-such-program"\n[mcp.idle]\ncommand = "true"' });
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
  await expect.poll(() => serverProcesses(horon)).toHaveLength(1);
  expect(await app.count(status("stopped"))).toBe(1);
  await app.click(".server-tools summary");
  expect(await app.text(".server-tools")).toContain("mcp__everything__echo");
  expect(await seriousFindings(app)).toEqual([]);

  await app.click('button[aria-label="Remove everything"]');
  await app.click(button("Remove the server"));
  await app.gone(status("running"));
  await expect.poll(() => serverProcesses(horon)).toEqual([]);
  expect(horon.read(horon.configFile)).not.toContain("everything");
});

test("a server is edited once it has started so, and keeps what the form does not show", async ({ horon }) => {
  const rest = 'timeout_seconds = 30 # Slow.\n[mcp.everything.env]\nAPI_TOKEN = "s3cr3t-123" # Mine.\n';
  horon.configure({ tables: serverTable(horon, "everything") + rest });
  const written = horon.read(horon.configFile);
  const app = await AppWindow.open(horon);
  await app.click("button[aria-label=Settings]");
  await app.click({ css: "[role=tab]", text: "MCP servers" });
  await app.click(button("Edit everything"));
  expect(await app.text("textarea[name=variables]")).toBe("API_TOKEN=••••••");
  await app.click("textarea[name=variables]");
  await app.keys("Control+End", "Enter");
  await app.type(null, 'export FOO="a b"');
  await app.type("input[name=target]", " $Q");
  await app.keys("Enter");
  await app.find({ css: "[role=alert]", text: "the variable Q is not set" });
  expect(await inspect(app, "mcp-edit")).toEqual([]);
  expect(horon.read(horon.configFile)).toBe(written);

  await app.keys("Backspace", "Backspace", "Enter");
  await app.find(status("running"));
  expect(await inspect(app, "mcp-servers")).toEqual([]);
  expect(horon.read(horon.configFile).trim()).toBe(`${written.trim()}\nFOO = "a b"`);

  await app.resize(900, 700);
  await app.click(button("Add a server"));
  await app.type("input[name=target]", 'claude mcp add later -e FOO="a b" -- not-installed-yet');
  await app.keys("Control+a", "Control+x", "Control+v");
  await expect.poll(() => app.text("input[name=name]")).toBe("later");
  expect(await app.text("textarea[name=variables]")).toBe("FOO='a b'");
  expect(await inspect(app, "mcp-new")).toEqual([]);
  await app.keys("Enter");
  await app.find(button("Save it anyway"));
  expect(horon.read(horon.configFile)).not.toContain("later");
  await app.click(button("Save it anyway"));
  await app.find({ css: ".server-error", text: "not-installed-yet is not on the PATH" });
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
