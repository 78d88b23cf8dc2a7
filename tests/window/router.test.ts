// The window sets up the router with no key, and says which account answered and where each request went on to.

import { rmSync } from "node:fs";
import { hostOf, SPARE_MODEL, test } from "../daemon/router-stage.ts";
import { AppWindow, call, expect, Gate, MODEL, refuse, say, seriousFindings } from "../harness/index.ts";
import { alert, button, openOn, send, takeTurn, titled } from "./steps.ts";

const tile = (text: string) => ({ css: ".setup-tile", text });

test("first run offers the running router, and leads to a first answer with no key", async ({
  horon,
  endpoint,
  stage: { router },
}) => {
  rmSync(horon.configFile);
  await router.serve();
  endpoint.script(call("say", {}), say("Hello from the model."));
  const app = await AppWindow.open(horon);
  await app.find(tile("Running."));
  expect(await seriousFindings(app)).toEqual([]);
  await app.click(tile("horonrouter"));
  await app.find({ text: "finds the running router" });
  expect(await app.count("input[name=key], input[name=url]")).toBe(0);
  expect(await seriousFindings(app)).toEqual([]);
  await app.keys("Enter");
  await app.click({ css: "[role=option]", text: `main:${MODEL}` });
  await app.find({ text: "passed the test" });
  await app.type(null, horon.project);
  await app.keys("Enter");
  await app.type("textarea", "Hello");
  await app.keys("Enter");
  await app.find({ css: ".row-account", text: `Answered by main · ${MODEL}` });
  expect(horon.read(horon.configFile)).not.toMatch(/base_url|auth|api_key/);
});

test("a router that is not running is said to be so, with no offer to change an address", async ({ horon, stage }) => {
  const app = await openOn(horon, await horon.session());
  await send(app, "Hello");
  await app.find(alert("horonrouter serve"));
  expect(await app.count(button("Check the address"))).toBe(0);
  await app.click("button[aria-label=Settings]");
  await app.click({ css: "[role=tab]", text: "Providers" });
  await app.find({ text: "coder · through the router" });
  await app.find(alert("The router did not answer"));
  expect(await seriousFindings(app)).toEqual([]);
  await stage.router.serve();
  stage.spare.fallback = say("Hello");
  await app.click("button[aria-label='Edit horonrouter']");
  await app.click(button("Connect"));
  await app.click({ css: "[role=option]", text: "gpt-5" });
  await app.find({ text: "gpt-5 · through the router" });
  await app.gone(alert("The router did not answer"));
});

test.for(["light", "dark"] as const)(
  "a change of account stands out, and Sent follows a request until the router says where it went (%s)",
  async (theme, { horon, endpoint, stage: { router, spare } }) => {
    await router.serve();
    horon.write("upload.rs", "sleep(100);\n");
    const gate = new Gate();
    endpoint.script(say("It sleeps where it should wait."), () => gate.wait().then(() => refuse(402, "No credit.")));
    spare.script(call("read", { path: "upload.rs" }), say("The sleep is on line 1."));
    const session = await titled(horon, "Flaky upload test");
    await takeTurn(session, "Why does the upload test fail?");
    const app = await openOn(horon, session, { theme });
    await app.click({ css: ".header button", text: "Sent" });
    await send(app, "Where is that?");
    await app.find({ css: ".sent-row", text: "May have gone on" });
    gate.open();

    await expect
      .poll(() => app.texts(".row-account"))
      .toEqual([
        `Answered by main · ${MODEL}`,
        `Switched from main to spare · ${SPARE_MODEL}`,
        `Answered by spare · ${SPARE_MODEL}`,
      ]);
    const both = `Went on to main (${hostOf(endpoint.url)}), then spare (${hostOf(spare.url)})`;
    await app.find({ css: ".sent-row", text: both });
    await app.find({ css: ".sent-summary h2", text: "to 1 host, and on to 2 more" });
    expect(await app.text(".sent-hosts")).not.toContain("this computer");
    expect(await seriousFindings(app)).toEqual([]);
    await app.click({ css: ".sent-row", text: both });
    await app.find({ css: ".request-head", text: both });
    expect(await seriousFindings(app)).toEqual([]);
  },
);

test("an endpoint's words for its account are shown as text", async ({ horon, endpoint }) => {
  const markup = "<img src=x>";
  const headers = {
    "x-horonrouter-account": markup,
    "x-horonrouter-model": "m%E2%80%AE",
    "x-horonrouter-sent-to": "<b>a</b>=<i>h</i>",
  };
  endpoint.script({ ...say("Hello"), headers });
  const session = await titled(horon, "Markup");
  await takeTurn(session, "Hello");
  const app = await openOn(horon, session);
  await app.click({ css: ".header button", text: "Sent" });
  await app.find({ css: ".sent-row", text: "Went on to <b>a</b> (<i>h</i>)" });
  expect(await app.text(".row-account")).toContain(markup);
  expect(await app.text(".row-account")).not.toContain("\u202e");
});
