// What a reply, a turn and a session have cost, the limit on it, and the meters beside the composer.

import {
  type AppWindow,
  type Call,
  expect,
  Gate,
  json,
  MODEL,
  reply,
  seriousFindings,
  test,
} from "../harness/index.ts";
import { button, COMPOSER, openOn, send, takeTurn, titled } from "./steps.ts";

const PRICES = `prices = { ${MODEL} = { input = 10, cached = 1, output = 100 } }`;
/** At those prices, 2 cents of input, 0.8 of cached input and 7.2 of output. */
const DIME = { prompt_tokens: 10_000, completion_tokens: 720, prompt_tokens_details: { cached_tokens: 8_000 } };
const LOOK: Call = ["glob", { pattern: "*" }];
const LIMIT = "input[aria-label^='Limit for one turn']";

const meter = (cost: string) => `button[aria-label="Cost: ${cost}"]`;
const details = async (app: AppWindow) => (await app.text(".popover")).replace(/\s+/g, " ");

/** The bytes that were sent come from a call of their own, and move the other meters aside. */
async function openMeter(app: AppWindow, cost: string) {
  await app.until("return document.querySelector('.bytes-sent') !== null");
  await app.click(meter(cost));
}

test("the cost grows with each reply, and stays through a restart and a rewind", async ({ horon, endpoint }) => {
  horon.configure({ profile: PRICES });
  const gate = new Gate();
  endpoint.script(reply({ calls: [LOOK], usage: DIME }), reply({ text: [gate.wait, "First."], usage: DIME }));
  endpoint.fallback = reply({ text: "Again.", usage: DIME });
  const session = await titled(horon, "Costly");
  const app = await openOn(horon, session);
  await send(app, "One");
  await openMeter(app, "$0.10");
  expect(await details(app)).toContain("This turn $0.10 Input tokens 10,000 Read from the cache 80% Output tokens 720");
  expect(await seriousFindings(app)).toEqual([]);
  await app.keys("Escape");
  await app.gone(".popover");
  gate.open();
  expect(await session.events.next("turn_ended")).toMatchObject({ status: "completed" });
  await app.find(meter("$0.20"));
  expect(await app.text(".ending")).toBe("Turn: $0.20 · 20k in, 80% cached · 1.4k out");

  await app.hover(".row[data-type=reads]");
  await app.until("return getComputedStyle(document.querySelector('.row-usage')).opacity === '1'");
  expect(await app.text(".row-usage")).toBe("Reply: $0.10 · 10k in, 80% cached · 720 out");

  await horon.killDaemon();
  await takeTurn(session, "Two");
  await app.find(meter("$0.30"));
  const before = session.events.all("user_message")[1]?.seq ?? 0;
  await session.client.call("session.rewind", { session: session.id, before });
  await app.gone({ css: ".reply", text: "Again." });
  await app.find(meter("$0.30"));
  await send(app, "Three");
  await app.find(meter("$0.40"));
  await app.reopen();
  await openMeter(app, "$0.40");
  expect(await details(app)).toContain("Last turn $0.10");
  await app.click(button("Usage of all sessions"));
  await app.find({ css: ".usage-totals", text: "$0.40" });
});

test("an unknown price and a guessed window say so, and the lines that they show mend them", async ({
  horon,
  endpoint,
}) => {
  endpoint.fallback = reply({ text: "Done.", usage: DIME });
  const session = await titled(horon, "Unknown", { model: "maker/odd-1.5" });
  await takeTurn(session, "One");
  const app = await openOn(horon, session);
  await app.click(button("as its size is a guess"));
  const [, window] = (await app.text(".config-hint pre")).split("\n");
  expect(window).toMatch(/^context_window = \d+$/);
  expect(await seriousFindings(app)).toEqual([]);
  await app.keys("Escape");

  await openMeter(app, "unknown, 11k tokens");
  const [, prices] = (await app.text(".config-hint pre")).split("\n");
  expect(await app.text()).not.toContain("$0");
  expect(await seriousFindings(app)).toEqual([]);
  await app.keys("Escape");

  horon.configure({ profile: `${window}\n${prices}` });
  await send(app, "Two");
  await app.find(meter("at least $0.019"));
  expect(await app.text(button("Context: "))).toMatch(/^\d+%$/);

  // The longest of the meter's labels must not push Send out of a composer that the side pane has narrowed.
  await app.keys("Control+2");
  await app.find(".side-pane");
  for (const width of [1100, 1190, 1310, 1410]) {
    await app.resize(width, 800);
    const overflow = "const it = document.querySelector('.composer-controls'); return it.scrollWidth - it.clientWidth";
    expect(await app.script(overflow), `at ${width} px`).toBe(0);
  }
});

test("a limit from the settings stops a turn, which can go on, and refuses an unknown price", async ({
  horon,
  endpoint,
}) => {
  horon.configure({ profile: PRICES });
  endpoint.script(reply({ calls: [LOOK], usage: DIME }), reply({ text: "Finished.", usage: DIME }));
  const session = await titled(horon, "Limited");
  const app = await openOn(horon, session);
  await app.click("button[aria-label=Settings]");
  await app.click({ css: "[role=tab]", text: "Providers" });
  await app.type(LIMIT, "0");
  await app.keys("Enter");
  await app.find({ css: "[role=alert]", text: "above 0" });
  expect(await seriousFindings(app)).toEqual([]);
  await app.type(LIMIT, ".05");
  await app.keys("Enter");
  await expect.poll(async () => (await session.client.call("config.get", {})).max_turn_cost).toBe(0.05);
  await app.keys("Escape");
  await app.gone(".dialog");

  await send(app, "Look");
  const { status, error } = await session.events.next("turn_ended");
  expect([status, error?.code]).toEqual(["limit", "cost_limit"]);
  expect(await app.text(".ending-line .spacer")).toBe(error?.message.replaceAll("`", ""));
  await app.click({ css: ".ending button", text: "Continue" });
  await app.find({ css: ".reply", text: "Finished." });

  await session.client.call("session.update", { session: session.id, settings: { model: "unpriced" } });
  await app.type(COMPOSER, "More");
  await app.keys("Enter");
  await app.click({ css: ".failure button", text: "Change the limit" });
  await app.click(LIMIT);
  await app.keys("Control+a", "Backspace", "Enter");
  await expect.poll(async () => (await session.client.call("config.get", {})).max_turn_cost).toBeNull();
});

test("the pickers show what is known of a model: its price, its window and its efforts", async ({
  horon,
  endpoint,
}) => {
  horon.configure({ api: "responses", profile: PRICES });
  endpoint.pages.set("/v1/models", json({ data: [{ id: MODEL, context_length: 200_000 }, { id: "gpt-4o" }] }));
  endpoint.fallback = reply({ text: "Done." });
  const app = await openOn(horon, await titled(horon, "Choices"));
  await app.click(button("Effort: Auto"));
  await app.click({ css: "[role=menuitemradio]", text: "Extra high" });
  await app.find(button("Effort: Extra high"));
  await send(app, "Think");
  expect((await endpoint.turn(0)).effort).toBe("xhigh");

  await app.click(button(`Model: ${MODEL}`));
  await app.find({ css: "[role=option]", text: "$10 in, $100 out 200k context" });
  expect(await seriousFindings(app)).toEqual([]);
  await app.click({ css: "[role=option]", text: "gpt-4o" });
  await app.find(button("Model: gpt-4o"));
  await app.gone(button("Effort: "));
});
