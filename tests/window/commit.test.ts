// The Commit dialog, judged by the repository: it commits what it lists, and loses nothing that was typed or staged.

import { AppWindow, call, expect, Gate, type Installation, refuse, say, test } from "../harness/index.ts";
import { inDialog, inspect, titled } from "./steps.ts";

const MESSAGE = ".dialog textarea";
const button = (text: string) => ({ css: ".side-pane button:enabled", text });
const CONFIRM = ".dialog-foot button:last-child:enabled";
const listed = (text: string) => ({ css: ".commit-files", text });

/** A repository with one changed file, and its uncommitted changes on screen. */
async function withAChange(horon: Installation) {
  horon.write("src/upload.ts", "retry(send, 3);\n");
  horon.commitProject();
  horon.write("src/upload.ts", "retry(send, 5);\n");
  const session = await titled(horon, "Retry uploads");
  const app = await AppWindow.open(horon, { args: ["--session", session.id] });
  await app.click({ css: ".header button", text: "Changes" });
  await app.click(button("Uncommitted"));
  const open = async (file: string) => {
    await app.click(button("Commit…"));
    await app.find(listed(file));
  };
  return { session, app, open };
}

test("all is committed with a drafted message, and a cancelled draft is gone", async ({ horon, endpoint }) => {
  const { app, open } = await withAChange(horon);
  horon.write("made by hand.txt", "hello\n");
  horon.writeProgram(".git/hooks/pre-commit", "#!/bin/sh\necho >>src/upload.ts\ngit add src\n");
  await open("made by hand.txt");
  await app.find({ css: ".dialog", text: "Commit to main" });
  endpoint.sideReply = refuse(401, "No such key");
  await app.click(inDialog("Draft a message"));
  await app.find({ css: ".dialog .failure", text: "No message was drafted" });

  endpoint.sideReply = say("A draft that is not wanted");
  await app.click(inDialog("Draft a message"));
  await expect.poll(() => app.text(MESSAGE)).toBe("A draft that is not wanted");
  await app.click(inDialog("Cancel"));
  await open("upload.ts");
  expect(await app.text(MESSAGE)).toBe("");

  const gate = new Gate();
  endpoint.sideReply = say("A draft that comes late", gate.wait);
  await app.click(inDialog("Draft a message"));
  await gate.reached;
  await app.click(inDialog("Cancel"));
  await open("upload.ts");
  gate.open();
  endpoint.sideReply = say("Retry uploads five times");
  await app.click(inDialog("Draft a message"));
  await expect.poll(() => app.text(MESSAGE)).toBe("Retry uploads five times");
  expect(await inspect(app, "commit")).toEqual([]);
  await app.keys("Control+Enter");

  expect(await app.text(".toast")).toMatch(/Committed 2 files as \w+, with your hooks' edits to src\/upload.ts\./);
  expect(horon.git("log", "-1", "--format=%B").trim()).toBe("Retry uploads five times");
  expect(horon.git("status", "--porcelain")).toBe("");
});

test("what is staged is committed, and a hook's refusal loses neither it nor the message", async ({ horon }) => {
  const { app, open } = await withAChange(horon);
  horon.write("notes.txt", "not yet\n");
  horon.git("add", "src");
  const scanner = "#!/bin/sh\necho '<b>Scanning</b> `now`'\necho 'upload.ts:1: looks like a key'\nexit 1\n";
  horon.writeProgram(".git/hooks/pre-commit", scanner);
  await open("upload.ts");
  expect(await app.count(listed("notes.txt"))).toBe(0);
  await app.find({ css: ".commit-note", text: "Runs pre-commit outside the sandbox" });
  await app.click(inDialog("Everything"));
  await app.find(listed("notes.txt"));
  await app.type(MESSAGE, "Retry");
  await app.click(CONFIRM);
  expect(await app.text(".git-output")).toBe("<b>Scanning</b> `now`\nupload.ts:1: looks like a key");
  expect(await inspect(app, "commit-refused")).toEqual([]);
  expect(horon.git("status", "--porcelain")).toBe("M  src/upload.ts\n?? notes.txt\n");

  await app.keys("Escape");
  await open("upload.ts");
  expect(await app.text(MESSAGE)).toBe("Retry");
  await app.click(CONFIRM);
  await app.click(inDialog("Commit without hooks"));
  await app.find({ css: ".toast", text: "Committed 1 file" });
  expect(horon.git("status", "--porcelain")).toBe("?? notes.txt\n");
});

test("a detached head is warned of, and a file that changes meanwhile is not committed unseen", async ({
  horon,
  endpoint,
}) => {
  const { app, session, open } = await withAChange(horon);
  horon.git("switch", "--detach");
  await open("upload.ts");
  await app.find({ css: ".commit-detached", text: "You are not on a branch" });
  await app.type(MESSAGE, "Retry");
  await app.type(".commit-detached input", "retry/more");
  expect(await inspect(app, "commit-detached")).toEqual([]);

  endpoint.script(call("write", { path: "late.txt", content: "late" }), say("Done."));
  await session.prompt("One more");
  await app.find({ css: ".changed-file-head", text: "late.txt" });
  await app.click(CONFIRM);
  await app.find({ css: ".dialog .failure", text: "late.txt changed after" });
  expect(horon.git("log", "--format=%s") + horon.git("branch", "--show-current")).toBe("Start\n");

  await app.click(inDialog("Look again"));
  await app.find(listed("late.txt"));
  await app.click(CONFIRM);
  await app.find({ css: ".toast", text: "Committed 2 files" });
  expect(horon.git("branch", "--show-current")).toBe("retry/more\n");
});
