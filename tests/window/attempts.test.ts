// Attempts at one prompt in the window: choosing their models, comparing them, checking them and keeping one.

import { playByModel } from "../harness/attempts.ts";
import { type AppWindow, call, expect, Gate, json, say, test } from "../harness/index.ts";
import { until } from "../harness/until.ts";
import { button, COMPOSER, inspect, openSession } from "./steps.ts";

const FILE = "src/upload.js";
const SOURCE = "export async function upload(file) {\n  send(file);\n  await sleep(100);\n  return status(file);\n}\n";
const PROMPT = "The upload test fails one run in five. Fix it.";

const inDialog = (text: string) => ({ css: ".dialog:not([aria-hidden]) button:enabled", text });
const bash = (command: string, more = {}) => call("bash", { command, ...more });
const cell = (column: number, text: string) => ({ css: `.attempts tr > :nth-child(${column + 1})`, text });

async function chooseModel(app: AppWindow, attempt: number, model: string): Promise<void> {
  await app.click(`.start-options [aria-label^='Attempt ${attempt}:']`);
  await app.click({ css: ".picker .menu-item", text: model });
  await app.find(`[aria-label='Attempt ${attempt}: ${model}']`);
}

test("one message goes to three models, and the best of their results is kept", async ({ horon, endpoint }) => {
  horon.configure({ profile: "prices = { big = { input = 5, output = 25 }, scripted = { input = 1, output = 5 } }" });
  endpoint.pages.set("/v1/models", json({ data: ["scripted", "big", "local"].map((id) => ({ id })) }));
  horon.write(FILE, SOURCE);
  horon.write("Makefile", "test:\n\t@sh test.sh\n");
  horon.write("test.sh", `grep -q sleep ${FILE} && { echo "1 failed"; exit 1; }; echo "1 passed"\n`);
  horon.commitProject();
  const gate = new Gate();
  playByModel(endpoint, {
    scripted: [bash(`sed -i s/100/500/ ${FILE}`), bash("make test"), say("I made the wait **longer**.")],
    big: [
      bash(`sed -i '/sleep/d; s/send/await send/' ${FILE}; echo 'Uploads are awaited.' > NOTES.md`),
      say(gate.wait, "The test slept instead of waiting for `send`. It now awaits the upload."),
      say("It is in your project now."),
    ],
    local: [bash("curl example.com", { access: "full" })],
  });
  const { app } = await openSession(horon);
  await app.keys("Control+n");
  await app.click(button("Attempts"));
  await app.click(button("Add an attempt"));
  await chooseModel(app, 2, "big");
  await chooseModel(app, 3, "local");
  await app.type(COMPOSER, PROMPT);
  expect(await inspect(app, "start-attempts")).toEqual([]);

  // A start that fails keeps the message and the choices.
  horon.write(".git/refs/heads/horon", horon.git("rev-parse", "HEAD"));
  await app.click(COMPOSER);
  await app.keys("Enter");
  await app.find(".failure");
  expect(await app.text(COMPOSER)).toBe(PROMPT);
  horon.git("branch", "--delete", "horon");
  await app.keys("Enter");

  await app.find(cell(1, "Finished"));
  await app.find(cell(1, "Failed make test"));
  await app.find(cell(2, "await send(file)"));
  await app.find(cell(2, "Running"));
  await app.find(cell(3, "Needs you"));
  await app.find(cell(3, "Price unknown"));
  expect(await inspect(app, "attempts-running")).toEqual([]);
  gate.open();
  await app.find(cell(2, "Finished"));

  await app.click(inDialog("Discard all"));
  await app.find({ css: ".dialog", text: "A turn is running in attempt 3" });
  await app.click(inDialog("Stop it"));
  await app.find({ css: ".losses", text: "Lost with attempt 1" });
  await app.click(inDialog("Cancel"));
  await app.click(inDialog("Run in each"));
  await app.find(cell(2, "Passed make test"));
  await app.find(cell(3, "Failed make test"));
  await app.click({ css: ".attempts summary", text: "Passed" });
  await app.find({ css: "[open] > pre", text: "1 passed" });
  expect(await inspect(app, "attempts")).toEqual([]);
  await app.resize(900, 700);
  expect(await inspect(app, "attempts-narrow")).toEqual([]);
  await app.resize(1440, 900);

  horon.write("NOTES.md", "Mine.\n");
  await app.click("[title='Keep attempt 2']");
  await app.find({ css: ".dialog .failure", text: "NOTES.md changed in the project too" });
  expect(await inspect(app, "keep-conflict")).toEqual([]);
  horon.git("clean", "--force");

  // One click keeps an attempt, and one takes that back.
  await app.click("[title='Keep attempt 1']");
  await app.find({ css: ".side-pane", text: "upload.js" });
  expect(horon.read(FILE)).toContain("500");
  await app.click(button("From attempt 1"));
  await app.click("[aria-label='Take attempt 1 back']");
  await app.find(cell(1, "Finished"));
  await app.find(button("Attempt 1 of 3"));
  expect(horon.read(FILE)).toBe(SOURCE);
  await app.click("[title='Keep attempt 2']:enabled");
  await app.find({ css: ".side-pane", text: "NOTES.md" });
  expect(horon.read(FILE)).toContain("await send(file);\n  return");
  await until("the attempts to leave the sidebar", async () => (await app.count(".session")) === 2);
  await app.type(COMPOSER, "Where is it?");
  await app.keys("Enter");
  await app.find({ css: "main", text: "It is in your project now." });
  expect(endpoint.turns.at(-1)?.raw.toString()).toContain("It now awaits the upload.");
  expect(await inspect(app, "kept")).toEqual([]);

  await app.click(button("From attempt 2"));
  await app.find(cell(2, "Kept"));
  expect(await inspect(app, "attempts-kept")).toEqual([]);
  await app.click(inDialog("Remove the worktrees"));
  await app.find({ css: ".losses", text: "Lost with attempt 1" });
  expect(await app.count(".losses")).toBe(1);
  expect(await inspect(app, "discard")).toEqual([]);
  await app.click(inDialog("Remove them"));
  await until("the dialogs to close", async () => (await app.count(".dialog")) === 0);
  expect(horon.git("status", "--porcelain") + horon.git("branch")).toBe(` M ${FILE}\n?? NOTES.md\n* main\n`);
});
