// The side question's card.

import { call, expect, Gate, refuse, say, test } from "../harness/index.ts";
import { ARMED, button, COMPOSER, inspect, openOn, send, takeTurn, titled } from "./steps.ts";

const CARD = "[aria-label='Side question']";
const FIELD = "textarea[aria-label='Your side question']";
const ANSWER =
  "It waits for `done` instead of sleeping:\n\n- **No race** with `close` in src/upload.rs:2\n- No fixed delay";

test("a side question is asked, cancelled, followed up and dismissed while the turn goes on", async ({
  horon,
  endpoint,
}) => {
  horon.write("src/upload.rs", "fn upload() {\n    close();\n}\n");
  const [own, side, half] = [new Gate(), new Gate(), new Gate()];
  endpoint.script(
    say("I will replace the sleep", own.wait, "."),
    say(side.wait),
    say(ANSWER.slice(0, 60), half.wait, ANSWER.slice(60)),
  );
  const session = await titled(horon, "Fix flaky upload test");
  const app = await openOn(horon, session);
  await send(app, "The upload test fails one run in five. Fix it.");
  await own.reached;

  await send(app, "/btw why is that better?");
  await side.reached;
  await app.find(`${FIELD}:focus`);
  await app.find({ css: CARD, text: "Waiting for the answer" });
  expect(await inspect(app, "side-question-waiting")).toEqual([]);
  await app.keys("Escape");
  await (await endpoint.turn(1)).ended;
  expect(await app.text(FIELD)).toBe("why is that better?");

  await app.keys("Enter");
  await app.find({ css: `${CARD} [aria-busy=true] strong`, text: "No race" });
  expect(await inspect(app, "side-question-growing")).toEqual([]);
  half.open();
  await app.find({ css: `${CARD} [role=link]`, text: "src/upload.rs:2" });
  expect(await inspect(app, "side-question")).toEqual([]);
  endpoint.script(refuse(400, "The service is unwell."), say("About a second."));
  await app.type(FIELD, "How much quicker?");
  await app.keys("Enter");
  await app.find({ css: `${CARD} [role=alert]`, text: "The service is unwell." });
  expect(await app.text(CARD)).not.toContain("continue the session");
  expect(await app.text(FIELD)).toBe("How much quicker?");
  expect(await inspect(app, "side-question-failed")).toEqual([]);
  await app.click({ css: `${CARD} button`, text: "Try again" });
  await app.find({ css: `${CARD} .markdown`, text: "About a second." });
  expect(endpoint.turns[4]?.texts("assistant")).toEqual([ANSWER]);
  await app.click(button("Copy the answer"));
  await app.find(button("Copied"));
  expect((await horon.spawn("xclip", ["-selection", "clipboard", "-out"]).finished).stdout).toBe("About a second.");

  await app.keys("Escape");
  await app.gone(CARD);
  await app.find(`${COMPOSER}:focus`);
  own.open();
  expect((await session.events.next("turn_ended")).status).toBe("completed");
  expect(await app.text(".transcript")).not.toMatch(/better|race|quicker/);
});

test("a long answer leaves an approval in sight, and Esc in the card does not deny it", async ({ horon, endpoint }) => {
  const session = await titled(horon, "Clean the build", { mode: "ask" });
  endpoint.script(say("Hello."), call("bash", { command: "touch made" }), say("It makes a file.\n\n".repeat(40)));
  await takeTurn(session, "Hello");
  const app = await openOn(horon, session);
  await app.resize(900, 600);
  await send(app, "Make it");
  await app.find(ARMED);
  await app.keys("Control+Shift+b");
  await app.type(`${FIELD}:focus`, "What does that do?");
  await app.keys("Enter");
  await app.find({ css: CARD, text: "It makes a file." });
  const isOnTop = `const [it] = arguments; const { left, right, bottom } = it.getBoundingClientRect();
    return it.contains(document.elementFromPoint((left + right) / 2, bottom - 2))`;
  const parts = [{ css: `${ARMED} button`, text: "Deny" }, { css: `${ARMED} *`, text: "touch made" }, COMPOSER, FIELD];
  for (const part of parts) expect(await app.script(isOnTop, await app.find(part)), JSON.stringify(part)).toBe(true);
  expect(await inspect(app, "side-question-approval")).toEqual([]);
  await app.keys("Escape");
  await app.gone(CARD);

  endpoint.script(say("Yes."), say("Made."));
  await send(app, "/btw Is it safe?");
  await app.click(button("Move to your message"));
  await app.gone(CARD);
  expect(await app.text(COMPOSER)).toBe("Is it safe?\n\n> Yes.\n\n");
  await app.click({ css: `${ARMED} button`, text: "Allow" });
  await session.events.next("turn_ended");
  expect(horon.exists("made")).toBe(true);
});
