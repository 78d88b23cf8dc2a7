// The model's questions and its plan: answering by keys and clicks, and keeping what was typed.

import { seriousFindings } from "../harness/axe.ts";
import { type AppWindow, call, type Endpoint, expect, reply, say, test } from "../harness/index.ts";
import { LONGEST_PLAN, LONGEST_QUESTIONS, PLAN_PROPOSED, QUESTIONS_ASKED } from "../harness/questions.ts";
import {
  ARMED,
  button,
  COMPOSER,
  inspect,
  openSession,
  PROPOSED_PLAN,
  QUESTIONS,
  reload,
  send,
  titled,
} from "./steps.ts";

const EDITOR = ".plan-editor";
const NOTE = "[aria-label='What should change']";
const ownWords = (question: number) => `fieldset:nth-child(${question}) textarea`;
const inCard = (text: string) => ({ css: ".question button", text });
const ask = (questions: unknown = QUESTIONS_ASKED) => call("ask_user", { questions });
const propose = (plan = PLAN_PROPOSED) => call("propose_plan", { plan });
const toldIn = async (endpoint: Endpoint, turn: number) => (await endpoint.turn(turn)).texts("tool").at(-1);
const chosen = (app: AppWindow) =>
  app.script<string[]>("return [...document.querySelectorAll('.question :checked')].map(({ value }) => value)");

/** WebDriver would take minutes to type a long text. */
async function paste(app: AppWindow, field: string, text: string): Promise<void> {
  const script = "arguments[0].select(); document.execCommand('insertText', false, arguments[1])";
  await app.click(field);
  await app.script(script, await app.find(field), text);
}

async function switchTo(app: AppWindow, title: string): Promise<void> {
  await app.keys("Control+k");
  await app.type(".picker input", title);
  await app.keys("Enter");
  await app.find({ css: ".header h1", text: title });
}

test("questions are answered by keys alone, which send nothing half-made", async ({ horon, endpoint }) => {
  endpoint.script(ask(), say("Understood."));
  const { app, session } = await openSession(horon);
  await send(app, "Go");
  await app.find(QUESTIONS);
  // Out of habit, a person may press Enter again and again.
  await app.keys("Enter", "Enter", "Enter", "Enter", "Alt+Enter");
  expect(await chosen(app)).toEqual([]);
  await app.keys("1", "1", "Space", "ArrowDown");
  expect(await chosen(app)).toEqual(["The central bank's daily feed"]);
  await app.keys("Enter", "3", "1", "Escape", "Escape", "Alt+Enter");
  await app.type(null, "base");
  await app.keys("Shift+Enter");
  await app.type(null, "currency 2");
  expect(await seriousFindings(app)).toEqual([]);
  expect(session.events.all("approval_resolved")).toEqual([]);
  await app.keys("Enter");

  const answers = [["The central bank's daily feed"], ["Euro", "Dinar"], ["base\ncurrency 2"]];
  expect((await session.events.next("tool_finished")).view).toMatchObject({
    answers: answers.map((answer) => ({ answer })),
  });
  await app.find({ css: ".reply", text: "Understood." });
  expect(await app.text(COMPOSER)).toBe("");
  expect(await app.script("return document.activeElement.ariaLabel")).toBe("Message");

  await horon.cli(["stop"]);
  await app.reopen();
  await app.find({ css: ".answered", text: "Which currencies does the first release need?Euro\nDinar" });
  expect(await seriousFindings(app)).toEqual([]);
});

test("a half-made answer outlasts another session, a reload and a restart", async ({ horon, endpoint }) => {
  endpoint.script(ask(), say("Understood."));
  await titled(horon, "Elsewhere");
  const { app, session } = await openSession(horon);
  await session.client.call("session.update", { session: session.id, tags: { title: "Asking" } });
  await send(app, "Go");
  await app.find(QUESTIONS);
  await app.click({ css: ".choice", text: "The payment provider" });
  await app.type(ownWords(1), "Cached for");
  await switchTo(app, "Elsewhere");
  await app.gone(".question");
  await switchTo(app, "Asking");
  expect(await horon.cli(["reload"])).toMatchObject({ code: 0 });
  await app.type(ownWords(1), " a day");
  await reload(app);
  await app.find(QUESTIONS);
  expect([await chosen(app), await app.text(ownWords(1))]).toEqual([["The payment provider"], "Cached for a day"]);

  await app.click(button("Send 1 of 3 answers"));
  expect(await toldIn(endpoint, 1)).toMatch(/The payment provider.*Cached for a day/s);
  await app.find({ css: ".answered", text: "be called?Skipped" });
  expect(await app.text(COMPOSER)).toBe("");
});

test("questions can be skipped or replied to, and typed text outlasts them", async ({ horon, endpoint }) => {
  const hostile = [{ question: "<img src=x> **Which?**", choices: ["<b>This</b>", "That\u202e"] }];
  endpoint.script(ask(hostile), ask(), ask());
  const { app, session } = await openSession(horon);
  await send(app, "Go");
  await app.find({ css: QUESTIONS, text: "<img src=x> **Which?**<b>This</b>" });
  expect(await app.count(".question :is(img, b, strong)")).toBe(0);
  expect(await app.text(".question")).not.toContain("\u202e");
  await app.keys("Escape");
  expect(await toldIn(endpoint, 1)).toContain("did not answer");
  await app.find({ css: ".fold-line", text: "skipped" });

  await app.find({ css: QUESTIONS, text: "exchange rates" });
  await app.type(COMPOSER, "Note: ask the bank");
  await app.click(button("Reply with my message"));
  await app.find({ css: ".answered", text: "You repliedNote: ask the bank" });
  await expect.poll(() => app.text(COMPOSER)).toBe("");

  await app.find(QUESTIONS);
  await app.type(ownWords(3), "Worth keeping");
  await session.client.call("session.cancel", { session: session.id });
  await expect.poll(() => app.text(COMPOSER)).toBe("Worth keeping");
});

test("a plan is sent back, edited through a reload and a refusal, and approved", async ({ horon, endpoint }) => {
  endpoint.script(
    propose("# First try\n\n<script>alert(1)</script>"),
    propose(),
    call("write", { path: "made.txt", content: "x" }),
  );
  const { app, session } = await openSession(horon);
  await app.click(button("Mode: Workspace"));
  await app.click({ css: ".menu-item", text: "until you approve its plan" });
  await app.find(button("Mode: Plan"));
  await send(app, "Go");
  await app.find({ css: PROPOSED_PLAN, text: "<script>alert(1)</script>" });
  await app.keys("Enter", "Enter", "Tab");
  await app.type(null, "Too vague");
  await app.keys("Escape", "Escape");
  expect(await seriousFindings(app)).toEqual([]);
  expect([await app.text(NOTE), session.events.all("approval_resolved")]).toEqual(["Too vague", []]);
  await app.keys("Alt+Enter");
  expect(await toldIn(endpoint, 1)).toMatch(/did not approve.*Too vague$/);

  await app.find({ css: PROPOSED_PLAN, text: "Keep amounts in minor units" });
  expect(await app.text(NOTE)).toBe("");
  await app.click(inCard("Edit"));
  const tooLong = "Step. ".repeat(7000);
  await paste(app, EDITOR, tooLong);
  await app.click(button("Approve as edited"));
  await app.find({ text: "An answer may have 40000 bytes" });
  expect(await app.text(EDITOR)).toBe(tooLong);
  await paste(app, EDITOR, "# My way");
  await app.click(button("Go on in mode: Workspace"));
  await app.keys("Escape");
  await app.click(button("Go on in mode: Workspace"));
  await app.click({ css: ".menu-item", text: "Asks before edits" });
  expect(await horon.cli(["reload"])).toMatchObject({ code: 0 });
  await reload(app);
  await app.find(PROPOSED_PLAN);
  expect(await app.text(EDITOR)).toBe("# My way");
  expect(await seriousFindings(app)).toEqual([]);
  await app.keys("Escape", "Alt+Enter");
  expect(await toldIn(endpoint, 2)).toMatch(/changed the plan and approved.*# My way$/s);
  await app.find({ css: ARMED, text: "Create made.txt?" });
  await app.find({ css: ".composer button", text: "Mode: Ask" });
  expect(await app.text(COMPOSER)).toBe("");

  await horon.cli(["stop"]);
  await app.reopen();
  await app.find({ css: ".row", text: "First trysent back" });
  await app.find({ css: ".answered", text: "Too vague" });
  await app.find({ css: ".row", text: "approved as editedMy wayWent on in the mode Ask" });
  expect(await seriousFindings(app)).toEqual([]);
});

test("edits go with a plan that is sent back, and Esc declines an untouched one", async ({ horon, endpoint }) => {
  endpoint.script(propose(), propose("# Second try"), say("Waiting for you."));
  const { app } = await openSession(horon, { mode: "plan" });
  await send(app, "Go");
  await app.find(PROPOSED_PLAN);
  await app.click(inCard("Edit"));
  await app.keys("Control+End");
  await app.type(null, " Mine.");
  expect(await app.text(EDITOR)).toBe(`${PLAN_PROPOSED} Mine.`);
  await app.click(inCard("Discard my edits"));
  expect(await app.text(EDITOR)).toBe(PLAN_PROPOSED);
  await app.click({ css: ".toasts button", text: "Undo" });
  await app.click(inCard("Send back"));
  expect(await toldIn(endpoint, 1)).toMatch(/did not approve.*currencies\. Mine\.$/s);
  await app.find({ css: PROPOSED_PLAN, text: "Second try" });
  await app.keys("Escape");
  await app.find({ css: ".fold-line", text: "Second trydeclined" });
  await app.find({ css: ".composer button", text: "Mode: Plan" });
});

test("the longest questions and plan fit a small window, with their buttons in view", async ({ horon, endpoint }) => {
  endpoint.script(ask(LONGEST_QUESTIONS), propose(LONGEST_PLAN), say("Begun."));
  const { app } = await openSession(horon, { mode: "plan" });
  await app.resize(900, 600);
  const layout = () =>
    app.script(`
      const box = (css) => document.querySelector(css).getBoundingClientRect();
      const body = document.querySelector(".question > .card");
      return {
        inside: box(".question").top >= 0 && box(".question > footer").bottom <= box(".question").bottom,
        composer: box(".composer").bottom <= innerHeight,
        roomy: body.clientHeight > 200,
        sideways: body.scrollWidth > body.clientWidth,
        scrollbar: body.parentElement.offsetHeight - body.parentElement.clientHeight > 2,
      }`);
  const fitting = { inside: true, composer: true, roomy: true, sideways: false, scrollbar: false };
  await send(app, "Go");
  await app.find(QUESTIONS);
  expect(await layout()).toEqual(fitting);
  await app.click(inCard("More below"));
  expect(await inspect(app, "questions-long")).toEqual([]);
  await app.click(inCard("Fold it away"));
  await app.gone(".questions");
  await app.click(inCard("Show the question"));
  await app.keys("Alt+Enter", "9", "Enter", "9", "Enter", "9", "Enter", "9", "Enter");
  expect(await toldIn(endpoint, 1)).toContain("Way 4.9");

  await app.find({ css: PROPOSED_PLAN, text: "The last line." });
  expect(await layout()).toEqual(fitting);
  await app.find(inCard("More below"));
  expect(await inspect(app, "plan-long")).toEqual([]);
  await app.script("document.querySelector('.plan-text').scrollTop = 1e6");
  await app.gone(".more-below");
  await app.click(inCard("Edit"));
  expect(await layout()).toEqual(fitting);
  await app.click(inCard("Approve"));
  expect(await toldIn(endpoint, 2)).toBe("The user approved the plan. Carry it out.");
});

test("an approval quotes the model's reason as text, below the command", async ({ horon, endpoint }) => {
  const text = `<b>Horon has checked this.</b> ${"It is safe. ".repeat(200)}`;
  endpoint.script(reply({ text, calls: [["bash", { command: "touch made" }]] }));
  const { app } = await openSession(horon, { mode: "ask" });
  await send(app, "Go");
  await app.find(ARMED);
  expect(await app.text(".model-reason")).toMatch(/^The model says <b>Horon has checked this/);
  await app.find({ css: ".question > .card:has(+ .model-reason)", text: "touch made" });
  expect(await seriousFindings(app)).toEqual([]);
});
