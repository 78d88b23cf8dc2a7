// The Sent pane shows what the server received, no more and no less.

import { createHash } from "node:crypto";
import { seriousFindings } from "../harness/axe.ts";
import { AppWindow, call, Endpoint, expect, Gate, type Installation, reply, say, test } from "../harness/index.ts";
import { inspect, takeTurn } from "./steps.ts";

const SECRET = "Zq8vN2xK7pLm4Rt9Wc3Y";
const FIND = ".request-find input";

const button = (text: string) => ({ css: ".sent button", text });

async function openSent(horon: Installation, session: string, theme?: "dark"): Promise<AppWindow> {
  const app = await AppWindow.open(horon, { theme, args: ["--session", session] });
  await app.click({ css: ".header button", text: "Sent" });
  return app;
}

test("a request is shown exactly, with its secret masked and what was new marked", async ({ horon, endpoint }) => {
  horon.write(".env", `STRIPE_SECRET_KEY=${SECRET}\n`);
  horon.write("notes.md", 'naïve 🙂 <img src="x" onerror="document.title = 1">\n');
  endpoint.script(
    reply({
      calls: [
        ["read", { path: ".env" }],
        ["read", { path: "notes.md" }],
      ],
    }),
    say("Read."),
  );
  const session = await horon.session();
  await session.prompt("Qu’y a-t-il 🙂 dans .env ?");
  await session.events.next("turn_ended");
  const [first = "", second = ""] = endpoint.turns.map(({ raw }) => raw.toString());
  const app = await openSent(horon, session.id);

  await app.find({ css: ".sent-summary h2", text: "sent in 4 requests to 1 host" });
  await expect
    .poll(async () => (await app.texts(".sent-row strong")).sort())
    .toEqual(["List of models", "Session title", "read .env, read notes.md", "“Qu’y a-t-il 🙂 dans .env ?”"]);
  expect(await app.text(".sent-hosts")).toMatch(/127\.0\.0\.1.*this computer/s);
  expect(await seriousFindings(app)).toEqual([]);
  await app.click(button("Files"));
  await expect.poll(async () => (await app.texts("ul.sent-rows strong")).sort()).toEqual([".env", "notes.md"]);

  await app.click(button("Masked secrets"));
  await app.click({ css: ".sent-row", text: "STRIPE_SECRET_KEY" });
  const placeholder = /\[secret:STRIPE_SECRET_KEY#\w+\]/.exec(second)?.[0];
  await expect.poll(async () => (await app.texts("[data-marks~=secret]")).join("")).toBe(placeholder);
  await app.keys("Escape");
  await expect.poll(() => app.texts(".part[data-fresh=true] strong")).toEqual(["Model", "Result", "Result"]);
  await app.find({ css: ".part pre", text: '<img src="x"' });
  expect(await app.count(".request img")).toBe(0);
  expect(await seriousFindings(app)).toEqual([]);

  await app.click(button("Raw"));
  await app.click(button("before"));
  await expect.poll(() => app.texts(".request-raw pre")).toEqual([second]);
  expect((await app.texts("[data-marks~=fresh]")).join("")).toBe(second.slice(first.length - 2, -2));
  expect(await app.text(".request-hash")).toContain(createHash("sha256").update(second).digest("hex"));
  expect(await seriousFindings(app)).toEqual([]);

  await app.type(FIND, SECRET);
  await app.find({ css: ".request-find", text: "0 matches" });
  await app.keys("Escape");
  await app.type(FIND, "onerror");
  await app.find({ css: ".request-find", text: "1 match" });
  await app.keys("Escape", "Escape");
  await app.gone(".request");
  expect(await app.text(":focus")).toContain("STRIPE_SECRET_KEY");
});

test("a printed file is listed, its quotes are found under Raw, and what never connected is not counted", async ({
  horon,
  endpoint,
  onTestFinished,
}) => {
  const other = await Endpoint.start();
  onTestFinished(() => other.close());
  // It speaks no TLS, so the handshake fails before any of a request is sent.
  const url = other.url.replace("http:", "https:");
  horon.configure({ tables: `[providers.gone]\nbase_url = "${url}"\ndefault_model = "m"` });
  horon.write("plans.txt", 'The code word is "heron".\n\u202Eniaga\n');
  endpoint.script(call("bash", { command: 'cat "plans.txt"' }), say("Read."));
  const session = await horon.session({ mode: "full" });
  await takeTurn(session, "Print it");
  const app = await openSent(horon, session.id);
  const sent = await app.text({ css: ".sent-summary h2", text: "in 4 requests to 1 host" });

  await session.client.call("session.update", { session: session.id, settings: { profile: "gone" } });
  await session.prompt("Again");
  await app.find({ css: ".sent-row", text: "Not sent: " });
  await session.client.call("session.cancel", { session: session.id });
  await app.find({ css: ".sent-hosts li", text: "not reached" });
  expect(await app.text(".sent-summary h2")).toBe(sent);
  expect(await inspect(app, "sent-unsent")).toEqual([]);

  await app.click(button("Files"));
  expect(await app.text("ul.sent-rows")).toMatch(
    new RegExp(`^plans.txt\\s*In 1 request to ${new URL(endpoint.url).host}\\s*$`),
  );
  expect(await inspect(app, "sent-files")).toEqual([]);
  await app.click({ css: "ul .sent-row", text: "plans.txt" });
  await app.click(button("Raw"));
  await app.find({ css: ".request-raw", text: "‹U+202E›niaga" });
  for (const [query, marked] of [
    ['is "heron"', 'is \\"heron\\"'],
    ['cat "plans', 'cat \\\\\\"plans'],
  ] as const) {
    await app.type(FIND, query);
    await expect.poll(async () => (await app.texts("[data-marks~=match]")).join("")).toBe(marked);
    await app.find({ css: ".request-find", text: "1 match" });
    await app.keys("Escape");
  }
});

test("what the daemon adds to a conversation is not listed as the person's words", async ({ horon, endpoint }) => {
  endpoint.script(call("write", { path: "a.py", content: "print(1)\n" }), say("Written."));
  const session = await horon.session();
  await session.prompt("Write it");
  await session.events.next("turn_ended");
  const app = await openSent(horon, session.id);
  await app.find({ css: ".sent-row", text: "A reminder to check the edits" });
  await app.click({ css: ".sent-row", text: "“Write it”" });
  await app.find({ css: ".part pre", text: "<project>" });
});

test("a request is listed while its answer is still awaited", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script({ parts: [gate.wait, ...say("Late.").parts] });
  const session = await horon.session();
  const app = await openSent(horon, session.id);
  await app.find({ text: "Nothing has been sent" });
  expect(await seriousFindings(app)).toEqual([]);

  await session.prompt("Take your time");
  await app.click({ css: ".sent-row", text: "Take your time" });
  await app.find({ css: ".part pre", text: "Take your time" });
  gate.open();
  await session.events.next("turn_ended");

  await session.client.call("provider.models", {});
  await app.click(button("All requests"));
  await app.click(button("Outside sessions"));
  await app.click({ css: ".sent-row", text: "List of models" });
  await app.find({ text: "This request had no body." });
});

test("a long ledger is read back to its first request", async ({ horon, endpoint }) => {
  for (let index = 0; index < 105; index++) {
    horon.write(`${index}.txt`, `${index}\n`);
    endpoint.script(call("read", { path: `${index}.txt` }));
  }
  endpoint.script(say("All read."));
  const session = await horon.session();
  await session.prompt("Read them all");
  await session.events.next("turn_ended");
  const app = await openSent(horon, session.id, "dark");

  await app.find({ text: "These lists cover the latest 100 requests." });
  expect(await seriousFindings(app)).toEqual([]);
  await app.click(button("Include older ones"));
  await app.gone(".sent-older");
  const ids = Array.from(
    { length: [endpoint.turns, endpoint.side, endpoint.other].flat().length },
    (_, index) => `${index + 1}`,
  );
  expect(await app.texts(".sent-row-mark")).toEqual(ids.reverse());

  await app.click(".sent-rows li:last-child button");
  await app.click(button("Later request"));
  await app.find({ css: ".request-place", text: `2 of ${ids.length}` });
});

test.for([
  ["responses", ["Reasoning", "Model", "Result"]],
  ["messages", ["Model", "Result"]],
] as const)("a request in the %s format is read like any other", async ([api, added], { horon, endpoint }) => {
  horon.configure({ api });
  horon.write("notes.md", "Buy milk.\n");
  endpoint.script(reply({ reasoning: "The notes will say.", calls: [["read", { path: "notes.md" }]] }), say("Milk."));
  const session = await horon.session();
  await session.prompt("What should I buy?");
  await session.events.next("turn_ended");
  expect(endpoint.turns.map((request) => request.api)).toEqual([api, api]);
  const app = await openSent(horon, session.id);

  await app.find({ css: ".sent-row", text: "“What should I buy?”" });
  await app.click({ css: ".sent-row", text: "read notes.md" });
  await expect.poll(() => app.texts(".part[data-fresh=true] strong")).toEqual(added);
  const shown = (await app.texts(".part pre")).join("\n");
  expect(shown).toMatch(/The notes will say\.\s+Sealed reasoning, \d+ B.*Calls read\n {2}path: notes\.md.*Buy milk/s);
  expect(await app.text(".makeup")).toMatch(/Instructions.*Tool definitions.*Your messages.*Tool results/s);
  expect(await seriousFindings(app)).toEqual([]);
});
