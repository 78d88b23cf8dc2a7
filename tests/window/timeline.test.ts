// The timeline of restore points and the rewind, judged by the files and the repository.

import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bash, playCalls } from "../harness/calls.ts";
import {
  type AppWindow,
  type Conversation,
  call,
  expect,
  Gate,
  type Installation,
  say,
  seriousFindings,
  test,
} from "../harness/index.ts";
import { APPROVAL, button, inDialog, openOn, send, takeTurn } from "./steps.ts";

const point = (text: string) => ({ css: ".point", text });
const file = (text: string) => ({ css: ".changed-file-head", text });
const goBackBefore = (title: string) => `.point-line > [title="${title}"] + button`;
const BEFORE_TURN = button("Go back to before this turn");

async function openTimeline(horon: Installation, session: Conversation): Promise<AppWindow> {
  const app = await openOn(horon, session);
  await app.click({ css: ".header button", text: "Changes" });
  return app;
}

test("a turn that edits, formats, deletes and resets is taken back after a restart", async ({ horon, endpoint }) => {
  horon.write("price.ts", "export const price = 1;\n");
  horon.write("tax.ts", "export const tax = 2;\n");
  horon.commitProject();
  horon.write("docs/guide.md", "A guide\n");
  horon.git("add", "docs");
  horon.git("commit", "--message=Add a guide");
  horon.write("tax.ts", "export const tax = 3;\n");
  horon.git("stash", "push", "--message=An idea");
  horon.write("price.ts", "export const price = 10;\n");
  horon.git("add", "price.ts");
  horon.write("price.ts", "export const price = 100;\n");
  horon.write("notes.txt", "Not in git\n");
  const asked = [["status", "--porcelain"], ["log"], ["stash", "list", "--patch"], ["diff"], ["diff", "--cached"]];
  const state = () => asked.map((args) => horon.git(...args));
  const before = state();

  const session = await horon.session({ mode: "full" });
  await playCalls(session, endpoint, [
    ["write", { path: "total.ts", content: "export const total = 0;\n" }],
    bash("perl -pi -e 's/;$//' *.ts"),
    bash("rm notes.txt"),
    bash("git stash drop && git reset --hard HEAD~1"),
  ]);
  const after = state();
  expect(after.slice(1, 3)).toEqual([expect.not.stringContaining("Add a guide"), ""]);
  await horon.killDaemon();

  const app = await openTimeline(horon, session);
  await app.find({ css: ".ending", text: "5 files changed" });
  await app.find(point("Edited total.ts"));
  expect(await app.text(point("git reset"))).toMatch(/In git: .*stash/);
  await app.find(file("notes.txt"));
  await app.find({ css: ".changes-total", text: "5 files" });
  expect(await seriousFindings(app)).toEqual([]);

  await app.click(BEFORE_TURN);
  await app.find({ css: ".changes-total", text: "All undone" });
  expect(state()).toEqual(before);
  expect(horon.read("notes.txt")).toBe("Not in git\n");
  await app.find({ css: ".transcript", text: "Restored 4 files and git's state" });
  expect(await seriousFindings(app)).toEqual([]);

  await app.click({ css: ".toast button", text: "Undo" });
  await app.find({ css: ".point[data-kind=restore]", text: "Undone" });
  expect(state()).toEqual(after);
});

test("one command's diff is shown alone, takes a comment, and is gone back over", async ({ horon, endpoint }) => {
  const session = await horon.session();
  await playCalls(session, endpoint, [bash("echo one > a.txt"), bash("echo two | tee a.txt b.txt")]);
  const app = await openTimeline(horon, session);
  await app.find(file("b.txt"));
  await app.click({ css: ".point button", text: "echo one" });
  await app.gone(file("b.txt"));
  await app.click(button("Comment on line 1"));
  await app.type(null, "This was right.");
  expect(await seriousFindings(app)).toEqual([]);
  await app.click(button("Show the whole turn"));
  await app.find(file("b.txt"));
  expect(await app.text(".comment textarea")).toBe("This was right.");

  horon.write("b.txt", "mine\n");
  await app.click(goBackBefore("echo two | tee a.txt b.txt"));
  expect(await app.text(".dialog")).toContain("touched: b.txt.");
  expect(horon.read("a.txt")).toBe("two\n");
  await app.click(inDialog("Go back anyway"));
  await app.find({ css: ".toast", text: "Overwrote the later changes to b.txt." });
  expect([horon.read("a.txt"), horon.exists("b.txt")]).toEqual(["one\n", false]);
  await app.click({ css: ".toast button", text: "Undo" });
  await app.find({ css: ".point[data-kind=restore]", text: "Undone" });
  expect(horon.read("b.txt")).toBe("mine\n");
});

test("a long session shows its latest turns, and a large change its first files", async ({ horon, endpoint }) => {
  const session = await horon.session();
  for (const name of ["first", "second", "third"]) {
    endpoint.script(call("write", { path: `${name}.txt`, content: name }), say("Done."));
    await takeTurn(session, `The ${name} turn`);
  }
  await playCalls(session, endpoint, [bash("mkdir many && cd many && touch $(seq 230)")]);
  const app = await openTimeline(horon, session);
  await app.find({ css: ".changes-line", text: "only its first 200 files" });
  await app.find(file("third.txt"));
  await app.find(file("second.txt"));
  expect(await app.count(file("first.txt"))).toBe(0);
  expect(await app.text(".changes-total")).toBe("4 changes");

  await app.click(button("Show earlier turns (1 left)"));
  await app.find({ css: ".changes-turn-head", text: "The first turn" });
  await app.find(file("first.txt"));
  await app.click(goBackBefore("Edited second.txt"));
  await app.find({ css: ".toast", text: "Restored 232 files." });
  expect(readdirSync(horon.project)).toEqual(["first.txt"]);
});

test("what no point covers is listed, asked about, and named when going back", async ({ horon, endpoint }) => {
  horon.write(".gitignore", "data/\nmodel.bin\n");
  horon.write("data/orders.csv", "1,2\n");
  horon.write("model.bin", Buffer.alloc(51 << 20));
  horon.commitProject();
  const session = await horon.session();
  await playCalls(session, endpoint, [bash("touch new.txt")]);
  const app = await openTimeline(horon, session);
  await app.click(button("What restore points do not cover here"));
  await app.find({ css: ".timeline-foot li", text: "data: it is a folder that git ignores." });

  endpoint.script(call(...bash("rm -rf data model.bin")), say("Gone."));
  await send(app, "Clean up");
  expect(await app.text(APPROVAL)).toMatch(/no restore point covers\.\sdata: it is a folder/);
  expect(await seriousFindings(app)).toEqual([]);
  await app.click({ css: `${APPROVAL} [data-armed=true] button`, text: "Allow" });
  expect(await app.text(point("rm -rf"))).toMatch(/Cannot be brought back.*model\.bin/s);
  // The later turn's diffs push the button down when they arrive.
  await app.find({ css: ".ending", text: "2 files changed" });
  await app.find(file("model.bin"));

  await app.click(goBackBefore("touch new.txt"));
  expect(await app.text(".dialog")).toMatch(/Not all was brought back.*model\.bin/s);
  expect(await seriousFindings(app)).toEqual([]);
  expect(horon.exists("new.txt")).toBe(false);
});

test("what another session did during a command is marked, and is not this one's to undo", async ({
  horon,
  endpoint,
}) => {
  const [session, other] = [await horon.session(), await horon.session()];
  const waiting = "echo waiting; until [ -e stop ]; do sleep 0.05; done; rm stop";
  endpoint.script(call(...bash(waiting)));
  await session.prompt("Wait");
  await session.events.next("tool_output");
  await playCalls(other, endpoint, [bash("touch theirs.txt")]);
  endpoint.script(say("Done."));
  horon.write("stop", "");
  await session.events.next("turn_ended");

  const app = await openTimeline(horon, session);
  await app.find(point("another session may have done this"));
  expect(await app.count(BEFORE_TURN)).toBe(0);
  await app.find({ css: ".pane-bar button:disabled", text: "Undo" });
  await app.find({ css: ".changes-total", text: "No changes of its own" });
  await app.click({ css: ".point button", text: "Changed during" });
  await app.find(file("theirs.txt"));
  expect(await seriousFindings(app)).toEqual([]);
});

test("a damaged point is shown, and passed over only on request", async ({ horon, endpoint }) => {
  const session = await horon.session();
  await playCalls(session, endpoint, [bash("touch a"), bash("touch b"), bash("touch c")]);
  const store = join(horon.home, "restore");
  const stored = readdirSync(store, { recursive: true, encoding: "utf8" });
  writeFileSync(join(store, stored.find((path) => path.endsWith(join(session.id, "2.jsonl.gz"))) ?? ""), "broken");
  await horon.killDaemon();

  const app = await openTimeline(horon, session);
  await app.find(point("A damaged restore point"));
  await app.click(BEFORE_TURN);
  await app.find({ css: ".dialog", text: "Restore point 2 is damaged" });
  expect(horon.exists("c")).toBe(true);
  await app.click(inDialog("Go back anyway"));
  await app.find({ css: ".dialog", text: "was passed over" });
  expect(readdirSync(horon.project)).toEqual(["b"]);
});

test("a refused rewind leaves the turn running, and one that works takes a command back", async ({
  horon,
  endpoint,
}) => {
  const session = await horon.session();
  const gate = new Gate();
  endpoint.script(call(...bash("echo made > made.txt")), say("Still ", gate.wait, "here."));
  const app = await openTimeline(horon, session);
  await send(app, "Make a file");
  await gate.reached;
  await app.find(file("made.txt"));

  horon.write("made.txt", "mine\n");
  await app.hover({ css: ".transcript *", text: "Make a file" });
  await app.click({ css: ".transcript button", text: "Edit" });
  await app.click({ css: ".dialog label", text: "Also take back" });
  await app.click(inDialog("Send from here"));
  await app.find({ css: ".dialog .failure", text: "made.txt" });
  expect((await session.client.call("session.get", { session: session.id })).info.activity).not.toBe("idle");
  expect(session.events.all("turn_ended")).toEqual([]);

  horon.write("made.txt", "made\n");
  endpoint.script(say("Nothing made."));
  await app.click(inDialog("Send from here"));
  await app.find({ css: ".reply", text: "Nothing made." });
  expect(horon.exists("made.txt")).toBe(false);
  await app.find({ css: ".changes-turn-head", text: "A turn no longer in the conversation" });
  await app.find(point("Undone"));
});
