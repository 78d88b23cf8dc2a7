// The model's questions, its plan and an MCP server's form on a phone: by touch, above the keyboard, and through a broken connection.

import type { Client, Settings } from "@horon/sdk";
import { call, expect, Follower, type Installation, reply, say } from "../harness/index.ts";
import { serverTable, startServers } from "../harness/mcp.ts";
import { LONGEST_PLAN, LONGEST_QUESTIONS, PLAN_PROPOSED, QUESTIONS_ASKED } from "../harness/questions.ts";
import { type Phone, test } from "./phone.ts";

/** What a keyboard leaves of the screen. */
const ABOVE_KEYBOARD = 400;

async function openSession(phone: Phone, desk: Client, horon: Installation, settings: Settings) {
  const { id } = await desk.call("session.create", { cwd: horon.project, settings });
  await desk.call("session.update", { session: id, tags: { title: "Currencies" } });
  await phone.openSession("Currencies");
  return { id, events: await Follower.start(desk, id) };
}

/** Lays the keyboard over the page as iOS does, and wants the field and the button in view above it. */
async function typeAboveKeyboard(phone: Phone, screen: string, label: string, text: string, button: RegExp) {
  const { page } = phone;
  const cover = (px: number) => page.evaluate(`document.documentElement.style.setProperty("--keyboard", "${px}px")`);
  const field = page.getByLabel(label, { exact: true });
  await field.tap();
  await cover((page.viewportSize()?.height ?? 0) - ABOVE_KEYBOARD);
  await page.keyboard.press("Control+End");
  await page.keyboard.type(text);
  await phone.check(screen);
  for (const part of [field, phone.button(button)]) {
    const { y = -1, height = 0 } = (await part.boundingBox()) ?? {};
    expect([y >= 0, y + height <= ABOVE_KEYBOARD]).toEqual([true, true]);
  }
  expect((await page.locator(".question > .card").boundingBox())?.height).toBeGreaterThan(200);
  await cover(0);
}

test("questions are answered by touch, through a reload of the daemon and of the page", async ({
  mobile: phone,
  desk,
  person,
  horon,
  endpoint,
}) => {
  endpoint.script(
    call("ask_user", { questions: QUESTIONS_ASKED }),
    call("ask_user", { questions: LONGEST_QUESTIONS }),
    reply({ text: "This brings the rates up to date.", calls: [["bash", { command: "touch rates.json" }]] }),
  );
  await phone.pair(desk, person);
  const { events } = await openSession(phone, desk, horon, { mode: "ask" });
  const { page } = phone;
  await phone.send("Go");
  await page.getByRole("radio", { name: "The payment provider" }).tap();
  await page.getByRole("checkbox", { name: "Yen" }).tap();
  await phone.check("questions");
  await typeAboveKeyboard(
    phone,
    "questions-keyboard",
    "Your own words, question 3 of 3",
    "base\nunit",
    /^Send answers/,
  );
  expect(await horon.cli(["reload"])).toMatchObject({ code: 0 });
  await page.reload();
  await phone.tap("Send answers");
  expect((await events.next("tool_finished")).view).toMatchObject({
    answers: [["The payment provider"], ["Yen"], ["base\nunit"]].map((answer) => ({ answer })),
  });

  await page.getByRole("checkbox", { name: /^Way 4\.9/ }).tap();
  await phone.check("questions-longest");
  await phone.tap("Send 1 of 4 answers");
  await phone.see("The model says");
  await phone.check("model-reason");
  expect(await phone.composer.inputValue()).toBe("");
});

test("a plan is edited and approved, through a lost relay and a reload, but not into full access", async ({
  mobile: phone,
  deployment,
  desk,
  person,
  horon,
  endpoint,
}) => {
  endpoint.script(call("propose_plan", { plan: LONGEST_PLAN }), call("propose_plan", { plan: PLAN_PROPOSED }));
  endpoint.script(say("Begun."));
  await phone.pair(desk, person);
  const { id, events } = await openSession(phone, desk, horon, { mode: "full" });
  await desk.call("session.update", { session: id, settings: { mode: "plan" } });
  const { page } = phone;
  await phone.send("Go");
  await phone.see("Move every invoice");
  await phone.check("plan-longest");
  await typeAboveKeyboard(phone, "plan-note", "What should change", "Shorter, please", /^Send back/);
  await phone.tap("Send back");

  await phone.see("Keep amounts in minor units");
  await phone.check("plan");
  await phone.tap("Go on in mode: Workspace");
  await page.getByRole("menuitemradio").first().waitFor();
  expect(await page.getByRole("menuitemradio").allInnerTexts()).toEqual(
    ["Ask", "Workspace"].map((mode) => expect.stringMatching(`^${mode}`)),
  );
  await page.getByRole("menuitemradio", { name: /^Ask/ }).tap();
  await phone.tap("Edit");
  await typeAboveKeyboard(phone, "plan-keyboard", "The plan, in Markdown", "\n- Rounding.", /^Approve/);
  expect(await horon.cli(["reload"])).toMatchObject({ code: 0 });
  await deployment.relay.kill();
  await phone.see("The relay cannot be reached.");
  await deployment.relay.restart();
  await page.locator(".banner").waitFor({ state: "detached" });
  await phone.tap("Approve");
  await phone.see("Begun.");
  await events.next("turn_ended");
  expect(events.all("tool_finished").map(({ view }) => view)).toEqual([
    null,
    { type: "approved_plan", plan: `${PLAN_PROPOSED}\n- Rounding.`, edited: true, mode: "ask" },
  ]);
  await phone.check("plan-approved");
  expect(await phone.composer.inputValue()).toBe("");
});

test("an MCP server's prompt is offered, and its form is filled in by touch", async ({
  mobile: phone,
  desk,
  person,
  horon,
  endpoint,
}) => {
  await startServers(horon, `${serverTable(horon, "everything")}[permissions]\nallow = ["tool(mcp__everything__*)"]`);
  endpoint.script(
    call("mcp_call", { tool: "mcp__everything__trigger-elicitation-request", arguments: {} }),
    call("mcp_call", { tool: "mcp__everything__trigger-url-elicitation", arguments: { url: `${endpoint.url}/pay` } }),
    say("Done."),
  );
  await phone.pair(desk, person);
  const { events } = await openSession(phone, desk, horon, { mode: "ask" });
  const { page } = phone;
  await phone.composer.fill("/args");
  await page.getByRole("option", { name: /args-prompt/ }).waitFor();
  await phone.check("mcp-prompts");
  await phone.send("Go");
  await page.getByRole("textbox", { name: "String", exact: true }).fill("Shop");
  await page.getByRole("radio", { name: "Yes" }).tap();
  await phone.check("mcp-form");
  await phone.tap("Send to everything");
  expect((await events.next("tool_finished")).output).toMatch(/Name: Shop\s+- Agreed to terms: true/);
  await phone.see("asks you to open a page");
  await phone.check("mcp-page");
  await phone.tap("Decline");
  await phone.see("Done.");
});
