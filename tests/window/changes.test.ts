// The Changes pane: review, comments, undo and redo, judged by the files and the repository.

import { join } from "node:path";
import { seriousFindings } from "../harness/axe.ts";
import { AppWindow, call, type Endpoint, expect, type Installation, say, test } from "../harness/index.ts";
import { COMPOSER, inDialog, standIn } from "./steps.ts";

const FILE = "src/upload.ts";
const BEFORE = "export function upload() {\n  return retry(send, 3);\n}\n";
const AFTER = BEFORE.replace("3", "5");

const button = (text: string) => ({ css: ".side-pane button:enabled", text });
const UNDONE = { css: ".point", text: "Undone" };

async function openChanges(horon: Installation, session: string): Promise<AppWindow> {
  const app = await AppWindow.open(horon, { args: ["--session", session] });
  await app.click({ css: ".header button", text: "Changes" });
  return app;
}

/** A repository in which the agent has edited one line. */
async function afterAnEdit(horon: Installation, endpoint: Endpoint) {
  horon.write(FILE, BEFORE);
  horon.commitProject();
  endpoint.script(
    call("read", { path: FILE }),
    call("edit", { path: FILE, old_string: "3", new_string: "5" }),
    say("Done."),
  );
  const session = await horon.session();
  await session.prompt("Retry more often");
  await session.events.next("turn_ended");
  return { session, app: await openChanges(horon, session.id) };
}

test("an edit is reviewed, and a line comment becomes a prompt", async ({ horon, endpoint }) => {
  const { session, app } = await afterAnEdit(horon, endpoint);
  await app.find({ css: ".changes-turn-head", text: "Retry more often" });
  expect(await app.text(".changes-total")).toMatch(/1 file\s+\+1\s+−1/);
  expect(await app.text(".side-pane [data-kind=added] .changed")).toBe("5");
  await app.find({ css: ".side-pane .hljs-keyword", text: "return" });

  await app.click(button("Comment on line 1"));
  await app.keys("Escape");
  await app.gone(".comment");
  await app.click(button("Comment on line 2"));
  await app.type(null, "Name this <number>.");
  await app.find(button("1 comment"));
  expect(await seriousFindings(app)).toEqual([]);

  await app.script("location.reload()");
  await app.click({ css: ".header button", text: "Changes" });
  expect(await app.text(".comment textarea")).toBe("Name this <number>.");
  endpoint.script(say("Named."));
  await app.click({ css: ".review button", text: "Send" });
  const prompt =
    "Please address this review comment.\n\nsrc/upload.ts:2\n> return retry(send, 5);\nName this <number>.";
  expect((await session.events.next("user_message")).text).toBe(prompt);
  await app.gone(".review");
  await app.gone(".comment");
});

test("a file opens in the editor at its first change, and a comment is sent by keys", async ({ horon, endpoint }) => {
  const editor = standIn(horon, "zed");
  horon.env.VISUAL = "zed";
  const { session, app } = await afterAnEdit(horon, endpoint);
  await app.click(button("Open upload.ts in the editor"));
  expect(await editor()).toEqual([`${join(horon.project, FILE)}:2`]);

  endpoint.script(say("Noted."));
  await app.script("arguments[0].focus()", await app.find(button("Open upload.ts in the editor")));
  await app.keys("Tab", "Tab", "Enter");
  await app.find(".comment textarea:focus");
  await app.keys("a", "Shift+Enter", "b", "Enter");
  await app.find({ css: "button:focus", text: "Comment on line 2" });
  await app.keys("Control+Enter");
  expect((await session.events.next("user_message")).text).toMatch(/upload.ts:2\n> .*\na\nb$/);
});

test("a comment outlives its line, and joins the draft", async ({ horon, endpoint }) => {
  const { app } = await afterAnEdit(horon, endpoint);
  await app.type(COMPOSER, "Also:");
  await app.click(button("Uncommitted"));
  await app.gone(".changes-turn");
  await app.click(button("Comment on removed line 2"));
  await app.type(null, "Three was right.");
  horon.git("commit", "--all", "--message=Elsewhere");
  await app.click(button("Look again"));
  await app.find({ text: "Nothing to commit" });

  await app.click(button("1 comment"));
  await app.find({ css: ".review li", text: "upload.ts:2 Three was right." });
  await app.click(button("Add to draft"));
  await app.gone(".review");
  expect(await app.text(COMPOSER)).toMatch(/^Also:\n\n.*upload.ts:2 \(a removed line\).*Three was right\.$/s);
});

test("undo and redo, refused over someone's change until forced", async ({ horon, endpoint }) => {
  const { app } = await afterAnEdit(horon, endpoint);
  await app.click(button("Undo"));
  await app.find(UNDONE);
  expect(horon.read(FILE)).toBe(BEFORE);
  expect(await seriousFindings(app)).toEqual([]);
  await app.click(button("Redo"));
  await app.gone(UNDONE);
  expect(horon.read(FILE)).toBe(AFTER);

  horon.write(FILE, "mine\n");
  await app.click(button("Undo"));
  expect(await app.text(".dialog")).toContain(FILE);
  expect(await seriousFindings(app)).toEqual([]);
  await app.click(inDialog("Keep the files"));
  await app.gone(".dialog");
  expect(horon.read(FILE)).toBe("mine\n");

  await app.click(button("Undo"));
  await app.click(inDialog("Undo anyway"));
  await app.find({ css: ".toast", text: `Overwrote the later changes to ${FILE}.` });
  expect(horon.read(FILE)).toBe(BEFORE);

  await app.click({ css: ".point[data-kind=forced] button", text: "Go back to before this" });
  await app.find({ css: ".point", text: "Brought back what was overwritten" });
  expect(horon.read(FILE)).toBe("mine\n");
});

test("outside a repository the pane says so", async ({ horon }) => {
  const app = await openChanges(horon, (await horon.session()).id);
  await app.find({ text: "No changes to review" });
  await app.click(button("Uncommitted"));
  await app.find({ text: "Not a git repository" });
  expect(await seriousFindings(app)).toEqual([]);

  horon.commitProject();
  await app.click(button("Look again"));
  await app.find({ text: "Nothing to commit" });
});
