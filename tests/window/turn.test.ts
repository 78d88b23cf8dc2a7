// The main job in the real window: ask, watch, approve, queue, steer and stop.

import { AppWindow, call, expect, Gate, refuse, say, test } from "../harness/index.ts";
import { APPROVAL, button, COMPOSER, openSession, send } from "./steps.ts";

test("a request streams its reply, asks for a command, and changes a file", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(
    say("I will ", gate.wait, "write it."),
    call("bash", { command: "echo hi > made.txt" }),
    say("Made."),
  );
  const app = await AppWindow.open(horon);
  await app.click(button("Open a folder"));
  await app.type(".picker input", horon.project);
  await app.click({ css: "[role=option]", text: horon.project });
  await app.find({ text: "What shall we do in project?" });
  await app.click(button("Mode:"));
  await app.click({ css: "[role=menuitemradio]", text: "Asks before edits" });

  await send(app, "Say what you will do");
  await app.find({ css: ".reply", text: "I will" });
  expect(await app.text(".reply")).not.toContain("write it");
  gate.open();
  await app.find({ css: ".reply", text: "I will write it." });

  await send(app, "Do it");
  await app.find({ css: APPROVAL, text: "echo hi > made.txt" });
  expect(horon.exists("made.txt")).toBe(false);
  await app.click({ css: `${APPROVAL} [data-armed=true] button`, text: "Allow" });
  await app.find({ css: ".reply", text: "Made." });
  expect(horon.read("made.txt")).toBe("hi\n");
});

test("a denial reaches the model with its reason, and any client can answer", async ({ horon, endpoint }) => {
  horon.write("a.txt", "old\n");
  const edit = (to: string) => call("edit", { path: "a.txt", old_string: "old", new_string: to });
  endpoint.script(call("read", { path: "a.txt" }), edit("first"), edit("second"), say("Edited."));
  const { app, session } = await openSession(horon, { mode: "ask" });
  await send(app, "Edit it");
  await app.find({ css: APPROVAL, text: "first" });
  expect(await app.text(APPROVAL)).toContain(`${horon.project}/a.txt`);
  await app.type(COMPOSER, "Use another word");
  await app.click({ css: `${APPROVAL} [data-armed=true] button`, text: "Deny with my message" });
  await app.find({ css: APPROVAL, text: "second" });
  expect(endpoint.turns[2]?.results.at(-1)).toContain("Use another word");
  expect(horon.read("a.txt")).toBe("old\n");
  expect(await app.text(COMPOSER)).toBe("");

  const [approval] = (await session.client.call("session.get", { session: session.id })).approvals;
  await session.client.call("approval.answer", {
    session: session.id,
    approval: approval?.id ?? "",
    decision: "allow",
  });
  await app.gone(APPROVAL);
  await app.find({ text: "1 file changed" });
  expect(horon.read("a.txt")).toBe("second\n");
});

test("during a turn a message is queued, edited or steered, and Escape stops", async ({ horon, endpoint }) => {
  const [first, last] = [new Gate(), new Gate()];
  const look = call("glob", { pattern: "*" });
  endpoint.script({ parts: [first.wait, ...look.parts] }, say("Steered."), say("Never ending", last.wait), say("On."));
  const { app } = await openSession(horon);
  await send(app, "Start");
  await app.find({ text: "Waiting for the model" });
  await send(app, "Aftrwards");
  await app.click(button("Edit the queued message"));
  expect(await app.text(".queue textarea:focus")).toBe("Aftrwards");
  await app.keys("Control+a", "Backspace");
  await app.type(null, "Afterwards");
  await app.keys("Enter");
  await app.find({ css: ".queue li", text: "after this turn" });
  await send(app, "Turn left", "Control+Enter");
  await app.find({ css: ".queue li", text: "at the next step" });
  first.open();

  await app.find({ css: ".reply", text: "Never ending" });
  expect(endpoint.turns.map((turn) => turn.texts("user").at(-1))).toEqual(
    ["Start", "Turn left", "Afterwards"].map((text) => expect.stringContaining(text)),
  );
  await app.keys("Escape");
  await app.find({ css: ".ending", text: "Stopped" });
  await endpoint.turns[2]?.ended;
  await app.click(button("Continue"));
  await app.find({ css: ".reply", text: "On." });
  await app.find({ css: ".reply", text: "Never ending" });
});

test("a retry says why and when, and a failure offers what mends it", async ({ horon, endpoint }) => {
  endpoint.script(refuse(429, "Slow down", { "retry-after": "50" }), refuse(401, "Bad key"), say("Mended."));
  const { app } = await openSession(horon);
  await send(app, "One");
  await expect.poll(() => app.text(".activity")).toMatch(/Trying again[\s\S]*in \d+ s/);
  await app.keys("Escape");
  await app.click(button("Continue"));
  await app.find({ css: ".failure", text: "The key is missing or was refused" });
  await app.find(button("Set the key"));
  await app.click(button("Try again"));
  await app.find({ css: ".reply", text: "Mended." });
});

test("a command's output shows while it runs", async ({ horon, endpoint }) => {
  const command = "echo ear''ly; until [ -e go ]; do sleep 0.05; done; exit 3";
  endpoint.script(call("bash", { command }), say("It failed."));
  const { app } = await openSession(horon, { mode: "full" });
  await send(app, "Run it");
  await app.find({ css: ".output", text: "early" });
  horon.write("go", "");
  await app.find({ css: ".fold-line", text: "exit 3" });
});

test("a whole task is done by keyboard alone", async ({ horon, endpoint }) => {
  horon.write("src/greeting.txt", "helo\n");
  horon.commitProject();
  endpoint.script(
    call("bash", { command: "touch unwanted" }),
    call("bash", { command: "echo hello > src/greeting.txt" }),
    say("Spelled."),
  );
  const app = await AppWindow.open(horon);
  await app.find(`${COMPOSER}:focus`);
  await app.keys("Control+o");
  await app.type(".picker input:focus", horon.project);
  await app.find({ css: "[role=option][aria-selected=true]", text: horon.project });
  await app.keys("Enter");
  await app.type(`${COMPOSER}:focus`, "/ask");
  await app.keys("Enter");
  await app.find(button("Mode: Ask"));
  await app.type(null, "Mend @gree");
  await app.find({ css: "[role=option]", text: "greeting.txt" });
  await app.keys("Tab");
  expect(await app.text(COMPOSER)).toBe("Mend @src/greeting.txt ");
  await app.keys("Enter");

  await app.find({ css: `${APPROVAL}:has([data-armed=true])`, text: "touch unwanted" });
  await app.keys("Escape");
  await app.find({ css: `${APPROVAL}:has([data-armed=true])`, text: "echo hello" });
  await app.keys("Enter");
  await app.find({ css: ".reply", text: "Spelled." });
  expect([horon.exists("unwanted"), horon.read("src/greeting.txt")]).toEqual([false, "hello\n"]);

  await app.keys("Control+1");
  await app.find(".side-pane");
  await app.keys("Control+k");
  await app.type(".picker input:focus", "rename");
  await app.keys("Enter");
  await app.type(".dialog .field input:focus", "Spelling");
  await app.keys("Enter");
  await app.find({ css: "h1", text: "Spelling" });
  await app.find(`${COMPOSER}:focus`);
});

test("Enter cannot allow a request that a drawer covers", async ({ horon, endpoint }) => {
  endpoint.script(call("bash", { command: "touch made" }), say("Denied, then."));
  const { app } = await openSession(horon, { mode: "ask" });
  await app.resize(900, 700);
  await send(app, "Go");
  await app.find(`${APPROVAL} [data-armed=true]`);
  await app.keys("Control+3");
  await app.find(".side-pane :focus");
  await app.keys("Enter", "Escape");
  await app.find(`${COMPOSER}:focus`);
  await app.keys("Escape");
  await app.find({ css: ".fold-line", text: "denied" });
  expect(horon.exists("made")).toBe(false);
});

test("Always allow saves its rule, and the same command is not asked for again", async ({ horon, endpoint }) => {
  const count = () => call("bash", { command: "touch made" });
  endpoint.script(count(), count(), say("Twice."));
  const { app, session } = await openSession(horon, { mode: "ask" });
  await send(app, "Go");
  await app.click(`${APPROVAL} [data-armed=true] .always`);
  await app.find({ css: ".reply", text: "Twice." });
  expect(session.events.all("approval_requested")).toHaveLength(1);
});
