// Workers, the plan and a project's own files, as the conversation shows them.

import { call, expect, Gate, say, test } from "../harness/index.ts";
import { APPROVAL, button, COMPOSER, openSession, send } from "./steps.ts";

test("a worker asks in its parent, and opens as a conversation of its own", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(
    call("spawn_worker", { task: "Count the files" }),
    call("bash", { command: "touch counted" }),
    say("Counting", gate.wait, " gave one."),
    say("The worker found one."),
  );
  const { app } = await openSession(horon, { mode: "ask" });
  await send(app, "Delegate it");
  await app.find({ css: APPROVAL, text: "Asked by a worker" });
  await app.click({ css: `${APPROVAL} [data-armed=true] button`, text: "Allow" });
  await app.click(button("Open its conversation"));
  await app.find({ css: ".reply", text: "Counting" });
  expect(await app.text(".user-message")).toContain("Count the files");
  expect(await app.count(".session")).toBe(1);
  await app.find(button("Stop the worker"));
  expect(await app.count(COMPOSER)).toBe(0);
  gate.open();
  await app.click(button("Back to the session that started it"));
  await app.find({ css: ".reply", text: "The worker found one." });
});

test("the plan shows the step under way, and the chosen model gets the next request", async ({ horon, endpoint }) => {
  const steps = [
    { text: "Look", status: "done" },
    { text: "Leap", status: "active" },
  ];
  endpoint.script(call("plan", { steps }), say("Planned."));
  const { app } = await openSession(horon);
  await app.click(button("Model: scripted"));
  await app.type(".picker input", "other-model");
  await app.click({ css: "[role=option]", text: "other-model" });
  await app.find(button("Model: other-model"));
  await send(app, "Plan it");
  await expect.poll(() => app.text(".plan")).toMatch(/Leap\s+1 of 2 done/);
  expect(endpoint.turns[0]?.body.model).toBe("other-model");
});

test("a project's own files are trusted only after they have been shown", async ({ horon }) => {
  horon.write(".mcp.json", '{ "mcpServers": { "notes": { "command": "true" } } }');
  const { app, session } = await openSession(horon);
  const trusted = async () => (await session.client.call("trust.get", { cwd: horon.project })).trusted;
  await app.click({ css: ".trust button", text: "Review" });
  await app.find({ css: ".dialog", text: '"command": "true"' });
  expect(await trusted()).toBe(false);
  await app.click(button("Trust these files"));
  await app.gone(".trust");
  expect(await trusted()).toBe(true);
});
