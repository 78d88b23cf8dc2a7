// What the real reference MCP server offers and asks: prompts, resources, a form and a page to open.

import { call, expect, type Installation, Panel, say, test } from "../harness/index.ts";
import { serverTable, startServers } from "../harness/mcp.ts";
import { button, COMPOSER, inspect, openSession, option, send, standIn, titled } from "./steps.ts";

const FORM = "[aria-label=Form]:has([data-armed=true])";
const PAGE = "[aria-label='Page to open']:has([data-armed=true])";

const use = (tool: string, args = {}) => call("mcp_call", { tool: `mcp__everything__${tool}`, arguments: args });

async function openWithServer(horon: Installation) {
  await startServers(horon, `${serverTable(horon, "everything")}[permissions]\nallow = ["tool(mcp__everything__*)"]`);
  return openSession(horon);
}

test("prompts are offered under / and resources under @, and a refusal keeps the draft", async ({
  horon,
  endpoint,
}) => {
  endpoint.script(say("Sunny."), say("Read."));
  const { app } = await openWithServer(horon);
  await app.type(COMPOSER, "/args");
  await app.find(option("<city>"));
  await app.keys("Enter", "Enter");
  await app.find({ css: ".failure", text: "city" });
  expect(await app.text(COMPOSER)).toMatch(/^\/.*args-prompt $/);
  await send(app, "Oslo");
  await app.find({ css: ".reply", text: "Sunny." });
  expect(JSON.stringify(endpoint.turns[0]?.body.messages)).toContain("weather in Oslo");

  await app.type(COMPOSER, "Read @every");
  await app.find(option("architecture.md"));
  expect(await inspect(app, "resources")).toEqual([]);
  await app.click(option("dynamic/text/{"));
  await app.type(null, "7");
  expect(await app.text(COMPOSER)).toBe("Read @everything:demo://resource/dynamic/text/7 ");
  await app.keys("End", "Enter");
  await app.find({ css: ".reply", text: "Read." });
  expect(JSON.stringify(endpoint.turns[1]?.body.messages)).toContain("Resource 7");
});

test("a notification names the server that asks", async ({ horon, endpoint }) => {
  const panel = await Panel.start(horon);
  endpoint.script(use("trigger-elicitation-request"));
  await openWithServer(horon);
  await (await titled(horon, "Survey")).prompt("Ask me");
  await expect
    .poll(() => panel.notifications)
    .toEqual([{ title: "Survey", body: "The MCP server everything needs your answer" }]);
});

test("a form is mended and sent, and a page opens only on a click", async ({ horon, endpoint }) => {
  const browser = standIn(horon, "xdg-open");
  const { host } = new URL(endpoint.url);
  const url = `http://${host}/pay?for=bank.example`;
  endpoint.script(use("trigger-elicitation-request"), use("trigger-url-elicitation", { url }));
  endpoint.script(use("trigger-elicitation-request"), say("Done."));
  const { app, session } = await openWithServer(horon);
  const result = async () => (await session.events.next("tool_finished")).output;
  await send(app, "Ask me");
  expect(await app.text(`${FORM} h2`)).toBe("The MCP server everything asks");
  await app.click(button("Send to everything"));
  await app.find({ css: "fieldset:focus-within", text: "This needs an answer." });
  expect(await inspect(app, "form")).toEqual([]);
  await app.type(null, "Shop");
  await app.click("input[value=false]");
  await app.type("textarea[name=integer]", "0");
  await app.click("input[value=fish-2]");
  await app.click("input[value=hero-3]");
  await app.keys("Alt+Enter");
  await app.find({ css: `${FORM} .failure`, text: "100" });
  expect(await inspect(app, "form-refused")).toEqual([]);
  await app.find("textarea[name=integer]:focus");
  await app.keys("Control+a", "7", "Alt+Enter");
  expect(JSON.parse((await result()).split("Raw result:")[1] ?? "").content).toMatchObject({
    name: "Shop",
    check: false,
    integer: 7,
    number: 3.14,
    titledSingleSelectEnum: "hero-3",
    titledMultipleSelectEnum: ["fish-1", "fish-2"],
  });

  expect(await app.text(`${PAGE} strong`)).toBe(host);
  expect(await app.text(`${PAGE} code`)).toBe(url);
  await app.keys("Enter", "Enter", "Alt+Enter");
  expect(await inspect(app, "link")).toEqual([]);
  expect([await app.count(PAGE), horon.exists("../xdg-open.notes")]).toEqual([1, false]);
  await app.click(button("Open the page"));
  expect(await browser()).toEqual([url]);
  await app.click(button("I am done there"));
  expect(await result()).toContain("accept");

  await app.type(`${FORM} textarea[name=name]`, "Private");
  await app.click(button("Decline"));
  expect(await result()).toContain("declined");
  await app.find({ css: ".reply", text: "Done." });
  expect(await app.text(COMPOSER)).toBe("");
});

test("a form that closes hands its text to the composer, but keeps no password", async ({ horon, endpoint }) => {
  await startServers(horon, `${serverTable(horon, "asking")}[permissions]\nallow = ["tool(mcp__asking__*)"]`);
  endpoint.script(call("mcp_call", { tool: "mcp__asking__enrol", arguments: {} }));
  const { app, session } = await openSession(horon);
  await send(app, "Enrol the shop");
  await app.type(`${FORM} textarea[name=password]`, "open-sesame");
  await app.type("textarea[name=name]", "Shop");
  expect(await app.script("return JSON.stringify(localStorage)")).not.toContain("open-sesame");
  await session.client.call("session.cancel", { session: session.id });
  await expect.poll(() => app.text(COMPOSER)).toBe("Shop");
});
