// The cards and questions of the web and image tools, in the real window.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { call, expect, json, REPOSITORY, say, seriousFindings, test } from "../harness/index.ts";
import { APPROVAL, openSession, send } from "./steps.ts";

test("a search, a fetch and an image each ask, and then show what came of them", async ({ horon, endpoint }) => {
  horon.env.BRAVE_SEARCH_API_KEY = "brave-key-7c1d90aa42";
  horon.configure({
    profile: 'roles = { image = "painter" }',
    tables: `[tools]\ngenerate_image = true\nbrave_search_url = "${endpoint.origin}/search"`,
  });
  const url = `${endpoint.origin}/foxes`;
  const picture = readFileSync(join(REPOSITORY, "icons/128x128.png")).toString("base64");
  endpoint.pages
    .set("/search", json({ web: { results: [{ title: "Foxes", url, description: "All about foxes." }] } }))
    .set("/foxes", { parts: ["<h1>Foxes</h1><p>They are red."], headers: { "content-type": "text/html" } })
    .set("/v1/images/generations", json({ data: [{ b64_json: picture }] }));
  endpoint.script(
    call("brave_search", { query: "foxes" }),
    call("fetch_url", { url }),
    call("generate_image", { prompt: "A red fox, as a logo", path: "logo.png" }),
    say("Drawn."),
  );
  const { app } = await openSession(horon);
  await send(app, "Draw a fox");
  for (const [question, evidence] of [
    ["Search the web?", "foxes"],
    [`Fetch from ${new URL(url).host}?`, url],
    ["Have an image made?", "A red fox"],
  ] as const) {
    await app.find({ css: APPROVAL, text: question });
    expect(await app.text(`${APPROVAL} .card`)).toContain(evidence);
    await app.click({ css: `${APPROVAL} [data-armed=true] button`, text: "Allow" });
  }
  await app.find({ css: ".reply", text: "Drawn." });
  await app.find(".card img");
  await app.click({ css: "button", text: "Fetched" });
  await app.find({ css: ".output", text: "They are red." });
  expect(await app.text(".transcript")).toMatch(/Searched the web for\s+foxes\s*1 result.*Made\s+logo\.png/s);
  expect(await seriousFindings(app)).toEqual([]);
});
