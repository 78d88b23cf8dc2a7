// A walk through each main screen, on the demo's story. The accessibility test and the screenshots both take it.

import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { stageEarlierDays } from "../../scripts/demo/earlier.ts";
import { PROMPT, stageStory } from "../../scripts/demo/story.ts";
import type { Endpoint } from "../harness/endpoint.ts";
import type { Installation } from "../harness/installation.ts";
import { call, Gate, refuse, reply, say } from "../harness/replies.ts";
import { chooseBash } from "../harness/terminals.ts";
import { AppWindow, type Target, type WindowOptions } from "../harness/window.ts";
import { startSite } from "./sites.ts";
import { APPROVAL, ARMED, button, COMPOSER, send, takeTurn, titled } from "./steps.ts";
import { tourQuestions } from "./tour-questions.ts";

export interface Tour extends Pick<WindowOptions, "theme"> {
  width: number;
  /** Called at each screen, once it is complete. */
  look(screen: string, app: AppWindow): Promise<unknown>;
}

const PLAN = [
  { text: "Find where amounts are formatted", status: "done" },
  { text: "Pass the currency through", status: "active" },
  { text: "Cover yen and dinars in the tests", status: "pending" },
];

const FAIRNESS_TEST = `
test("the first pay the odd cents", () => {
  assert.deepEqual(split(5, 3), [2, 2, 1]);
});
`;

export async function takeTour(horon: Installation, endpoint: Endpoint, { theme, width, look }: Tour): Promise<void> {
  rmSync(horon.configFile);
  chooseBash(horon);
  stageEarlierDays(horon);
  const app = await AppWindow.open(horon, { theme });
  await app.resize(width, 900);
  const at = async (screen: string, ...marks: Target[]) => {
    for (const mark of marks) await app.find(mark);
    await look(screen, app);
  };
  const command = async (text: string) => {
    await app.keys("Control+k");
    await app.type(".picker input", text);
    await app.keys("Enter");
  };
  await app.gone(COMPOSER);
  await at("first-run", "h1");
  await app.click(button("Azure"));
  await at("first-run-key", "input[name=url]");

  horon.configure();
  await app.script("location.reload()");
  await at("no-project", { text: "Where should Horon work?" }, button("Model: scripted"));
  stageStory(horon, endpoint);
  await app.keys("Control+o");
  await app.type(".picker input", horon.project);
  await app.keys("Enter");
  await at("new-session", { text: "In a new worktree" });
  await stageOtherSessions(horon, endpoint);

  const story = await titled(horon, "Fix the lost cent in split bills");
  await command("lost cent");
  await at("empty-session", { text: "Nothing here yet" });
  await send(app, PROMPT);
  await story.events.next("turn_ended");
  await at("conversation", { text: "1 file changed" }, ".reply .hljs-number");
  for (const [index, pane] of ["changes", "sent", "jobs"].entries()) {
    await app.keys(`Control+${index + 1}`);
    await at(pane, ".side-pane .tab-panel :is(button, h2)");
  }
  await tourFinishing(horon, app, at);

  await app.click(button("Cost: $"));
  await at("cost", ".popover");
  await app.click(button("Usage of all sessions"));
  await at("usage", ".chart-bar");
  await app.click(button("Tokens"));
  await at("usage-tokens", ".chart-key");
  await app.click(button("Table"));
  await at("usage-table", ".usage-days");
  await app.keys("Escape");
  await app.gone(".dialog");
  await app.click(button("Model: scripted"));
  await at("models", ".model-facts");
  await app.keys("Escape");
  await app.gone(".dialog");

  await app.keys("Control+k");
  await at("palette", ".picker [role=option]");
  await app.keys("Escape");
  await app.keys("Control+,");
  await at("settings", ".dialog [role=tabpanel] button");
  for (const section of ["Providers", "Permissions", "Tools", "Agents"]) {
    await app.click({ css: ".dialog [role=tab]", text: section });
    await at(`settings-${section.toLowerCase()}`, ".dialog [role=tabpanel] input");
  }
  await app.click({ css: ".dialog [role=tab]", text: "Computers" });
  await at("settings-computers", button("Sign in"));
  await app.click(button("Add a computer"));
  await at("add-computer", ".add-computer");
  await app.keys("Escape");
  await app.gone(".add-computer");
  await app.keys("Escape");
  await app.gone(".dialog");
  await app.keys("Control+Shift+f");
  await app.type(".sidebar input", "cent");
  await at("search", ".hit");
  await app.keys("Escape");

  await command("Explain how tips");
  await app.click(button("Cost: unknown"));
  await at("cost-unknown", ".config-hint");
  await app.keys("Escape");
  await app.click(button("is a guess"));
  await at("context-guessed", ".config-hint");
  await app.keys("Escape");
  await app.gone(".popover");

  await command("Move the invoices");
  await app.hover(".reply");
  await at("cost-limit", button("Change the limit"));

  await command("Update the dependencies");
  await at("approval", `${APPROVAL} [data-armed=true]`);
  await tourSandbox(horon, endpoint, app, at, command);
  await tourQuestions({ horon, endpoint, app, at, command });
  await command("Write the release notes");
  await at("failure", ".failure");
  await command("Support other currencies");
  await app.find(".plan");
  await send(app, "Then update the README");
  await app.type(COMPOSER, "Keep the rounding in ");
  await at("running", ".queue li");
  await app.type(COMPOSER, "@sp");
  await at("mention", ".suggestions [role=option]");
}

/** What follows the story's turn: its file, a terminal, and a branch with work to commit and to push. */
async function tourFinishing(
  horon: Installation,
  app: AppWindow,
  at: (screen: string, ...marks: Target[]) => Promise<void>,
): Promise<void> {
  await app.keys("Control+4");
  await app.click({ css: ".files-row", text: "src" });
  await at("files", { css: ".files-row", text: "split.js" });
  await app.click({ css: ".files-row", text: "split.js" });
  await at("file", ".viewer .hljs-keyword");

  await app.keys("Control+5");
  await app.find({ css: ".xterm-rows > div", text: "$" });
  await app.xdotool("type", "--delay", "2", "node --test\r");
  await at("terminal", { css: ".xterm-rows > div", text: "pass 3" });

  const remote = join(horon.root, "billing.git");
  horon.git("init", "--bare", remote);
  horon.git("remote", "add", "origin", remote);
  horon.git("push", "--set-upstream", "origin", "HEAD");
  horon.git("switch", "--create", "fair-shares");
  horon.write("README.md", `${horon.read("README.md")}\nThe shares always add up to the bill.\n`);
  horon.git("commit", "--message", "Promise that the shares add up", "README.md");
  horon.write("test/split.test.js", horon.read("test/split.test.js") + FAIRNESS_TEST);
  horon.git("add", "test");
  await app.keys("Control+1");
  await app.click(button("Uncommitted"));
  await at("uncommitted", button("Unstage all"), button("Push"), ".side-pane .diff-line");
  await app.keys("Control+1");
}

/** An install that asks for the registries, the dev server after it, and a library beside the project. */
async function tourSandbox(
  horon: Installation,
  endpoint: Endpoint,
  app: AppWindow,
  at: (screen: string, ...marks: Target[]) => Promise<void>,
  command: (text: string) => Promise<void>,
): Promise<void> {
  const mirror = await startSite((_, response) => response.setHeader("connection", "close").end("x".repeat(40_000)));
  try {
    const library = join(horon.user, "src/currencies");
    mkdirSync(library, { recursive: true });
    horon.write("scripts/install.sh", `${mirror.curl("/[1-120]")} > /dev/null\n`);
    horon.env.npm_config_registry = `http://${mirror.host}/`;
    const session = await titled(horon, "Preview the bill page", { folders: [{ path: library, read_only: true }] });
    endpoint.script(
      reply({ text: "I'll install the packages first.", calls: [["bash", { command: "sh scripts/install.sh" }]] }),
      call("bash", { command: "python3 -u -m http.server 0 --bind 127.0.0.1", background: true }),
      say("The preview is running."),
    );
    await command("Preview the bill");
    await session.prompt("Start a preview of the bill page.");
    await at("host", ARMED);
    await app.click(button("Allow for this session"));
    await session.events.next("turn_ended");
  } finally {
    await mirror.close();
  }
  await app.keys("Control+2");
  await app.find(".sent-summary");
  await at("sent-with-connections", { css: ".sent-row", text: "connections by commands" });
  await app.click({ css: ".sent-row", text: "connections by commands" });
  await at("connections", ".connections-host");
  await app.keys("Control+3");
  await at("job-ports", ".job-ports");
  await app.keys("Control+3");
  await app.click(button("Added folders: 1"));
  await at("folders", ".folders li");
  await app.keys("Escape");
  await app.gone(".dialog");
}

/** One session in each state that the sidebar marks. */
async function stageOtherSessions(horon: Installation, endpoint: Endpoint): Promise<void> {
  endpoint.script(say("`withTip` rounds the tip to the nearest cent, and adds it to the bill."));
  await takeTurn(await titled(horon, "Explain how tips are rounded", { model: "unlisted" }), "How are tips rounded?");

  const usage = { prompt_tokens: 184_000, completion_tokens: 900 };
  endpoint.script(reply({ text: "I'll look for their uses first.", calls: [["grep", { pattern: "invoice" }]], usage }));
  const limited = await titled(horon, "Move the invoices to cents");
  await limited.prompt("Store every invoice in cents.", { options: { max_cost: 0.5 } });
  await limited.events.next("turn_ended");

  endpoint.script(refuse(401, "Incorrect API key provided."));
  await takeTurn(await titled(horon, "Write the release notes"), "Write the release notes for 1.2.");

  const text = "Two packages are behind. I'll update them, and then run the tests.";
  endpoint.script(reply({ text, calls: [["bash", { command: "npm update --save && node --test" }]] }));
  const asking = await titled(horon, "Update the dependencies", { mode: "ask" });
  await asking.prompt("Bring the dependencies up to date.");
  await asking.events.next("approval_requested");

  const working = new Gate();
  endpoint.script(
    call("plan", { steps: PLAN }),
    reply({ text: "Amounts are plain cents throughout.", calls: [["read", { path: "src/split.js" }]] }),
    reply({ reasoning: ["Yen have no minor unit, so cents are the wrong name for it.", working.wait] }),
  );
  await (await titled(horon, "Support other currencies")).prompt("Make it work for currencies other than dollars.");
  await working.reached;
}
