// When the page asks the daemon again, judged by the calls that it really sends.

import { type AppWindow, type Call, call, expect, Gate, MODEL, reply, say, test } from "../harness/index.ts";
import { button, openOn, openSession, titled } from "./steps.ts";

const file = (text: string) => ({ css: ".changed-file-head", text });

/** Gives the way to take the calls about files that the page has sent since the last time. */
async function recordCalls(app: AppWindow): Promise<() => Promise<string[]>> {
  await app.script(`
    const { stringify } = JSON;
    window.sent = [];
    JSON.stringify = (value, ...rest) => {
      if (value?.jsonrpc && /^git\\.(changes|patch|diff|status)$|^session\\.points$/.test(value.method)) {
        sent.push([value.method, ...(value.params.paths ?? []).map((path) => path.split("/").at(-1))].join(" "));
      }
      return stringify(value, ...rest);
    };
  `);
  return () => app.script("return sent.splice(0).sort()");
}

test.for([
  ["This session", "No changes to review", ["session.points"]],
  ["Uncommitted", "Nothing to commit", ["git.patch price.ts"]],
] as const)(
  "%s is not read again after reads, and after an edit only for its file",
  async (row, { horon, endpoint }) => {
    const [scope, empty, refetched] = row;
    horon.write("price.ts", "export const price = 1;\n");
    horon.commitProject();
    const [read, edited] = [new Gate(), new Gate()];
    const edit: Call = ["edit", { path: "price.ts", old_string: "1", new_string: "2" }];
    endpoint.script(
      call("read", { path: "price.ts" }),
      call("grep", { pattern: "price" }),
      call("bash", { command: "cat price.ts" }),
      reply({ text: ["I have read it.", read.wait], calls: [edit] }),
      say("I have edited it.", edited.wait),
    );
    const session = await titled(horon, "Prices", { mode: "full" });
    const app = await openOn(horon, session);
    await app.click({ css: ".header button", text: "Changes" });
    await app.click({ css: ".changes-scopes button", text: scope });
    await app.find({ text: empty });
    const takeCalls = await recordCalls(app);

    await session.prompt("Raise the price");
    await app.find({ css: ".reply", text: "I have read it." });
    expect(await takeCalls()).toEqual([]);
    read.open();
    await app.find({ css: ".reply", text: "I have edited it." });
    await app.find({ css: ".side-pane .diff-line", text: "price = 2" });
    expect(await takeCalls()).toEqual(refetched);
  },
);

test("what a command, a worker, the person and another session change all shows without being asked for", async ({
  horon,
  endpoint,
}) => {
  horon.write("price.ts", "export const price = 1;\n");
  horon.commitProject();
  const [ran, written, delegated] = [new Gate(), new Gate(), new Gate()];
  endpoint.script(
    call("bash", { command: "echo one > by-command.txt" }),
    reply({ text: ["It ran.", ran.wait], calls: [["spawn_worker", { task: "Write a file" }]] }),
    call("write", { path: "by-worker.txt", content: "two\n" }),
    say("Written.", written.wait),
    say("The worker is done.", delegated.wait),
  );
  const { app, session } = await openSession(horon, { mode: "full" });
  await app.click({ css: ".header button", text: "Changes" });
  await app.click({ css: ".changes-scopes button", text: "Uncommitted" });
  await app.find({ text: "Nothing to commit" });

  await session.prompt("Change things");
  await app.find(file("by-command.txt"));
  ran.open();
  await app.find(file("by-worker.txt"));
  written.open();
  await delegated.reached;
  horon.write("by-person.txt", "three\n");
  delegated.open();
  await app.find(file("by-person.txt"));

  const open = new Gate();
  endpoint.script(call("write", { path: "by-neighbour.txt", content: "four\n" }), say("Written.", open.wait));
  await (await titled(horon, "Beside it")).prompt("Write");
  await app.find(file("by-neighbour.txt"));
});

test("the model's label follows the config, the settings and the session, and never asks for a choice", async ({
  horon,
}) => {
  await titled(horon, "Another", { model: "own-model" });
  const { app, session } = await openSession(horon);
  await app.find(button(`Model: ${MODEL}`));
  await app.script(`
    const label = document.querySelector(".composer .model");
    window.labels = [];
    const changes = { subtree: true, childList: true, characterData: true };
    new MutationObserver(() => labels.push(label.textContent)).observe(label, changes);
  `);
  const edits = [{ key: ["providers", "scripted", "default_model"], value: "configured" }];
  await session.client.call("config.edit", { edits });
  await app.find(button("Model: configured"));
  await session.client.call("session.update", { session: session.id, settings: { model: "chosen" } });
  await app.find(button("Model: chosen"));
  await app.click({ css: ".session", text: "Another" });
  await app.find(button("Model: own-model"));
  await app.keys("Control+n");
  await app.find(button("Model: configured"));
  expect(await app.script("return labels")).toEqual(["configured", "chosen", "own-model", "configured"]);
});
