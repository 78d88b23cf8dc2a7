// Staging, unstaging and reverting in the Changes pane, judged by git's index and the files.

import { chmodSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { type AppWindow, call, expect, Gate, type Installation, reply, say, test } from "../harness/index.ts";
import { chooseBash, Viewer } from "../harness/terminals.ts";
import { doubleClick } from "./pointer.ts";
import { inspect, openSession, toast } from "./steps.ts";

const FILE = "src/limits.ts";

/** Thirty lines, of which the given ones are raised. */
function limits(...raised: number[]): string {
  const line = (at: number) => `export const limit${at} = ${raised.includes(at) ? 500 : 100};\n`;
  return Array.from({ length: 30 }, (_, index) => line(index + 1)).join("");
}

/** A button that has not just slid under the pointer. */
const button = (text: string) => ({ css: ".side-pane button:enabled:not([data-arriving])", text });
const file = (area: string, text: string) => ({ css: `[data-area=${area}] .changed-file-head`, text });
const inDialog = (text: string) => ({ css: ".dialog button", text });
const status = (horon: Installation) => horon.git("status", "--porcelain", "-uall");

async function openUncommitted(horon: Installation, width = 1440) {
  const { app, session } = await openSession(horon, { mode: "full" });
  await app.resize(width, 900);
  await app.until("return innerWidth === arguments[0]", width);
  await app.click({ css: ".header button", text: "Changes" });
  await app.click(button("Uncommitted"));
  return { app, session };
}

async function focus(app: AppWindow, text: string): Promise<void> {
  await app.script("arguments[0].focus()", await app.find(button(text)));
}

test("hunks and files are staged, unstaged and reverted, one for each double click", async ({ horon }) => {
  horon.write(FILE, limits());
  horon.commitProject();
  horon.write(FILE, limits(5, 15, 25));
  for (const name of ["a.txt", "b.txt"]) horon.write(`notes/${name}`, "A note");
  const { app } = await openUncommitted(horon);
  await app.find(button("Stage lines 22–28"));

  await doubleClick(app, button("Stage a.txt"));
  await app.find(file("staged", "a.txt"));
  await app.click(button("Comment on line 5"));
  await app.type(null, "Why?");
  await doubleClick(app, button("Stage lines 2–8"));
  await app.find(file("staged", "limits.ts"));
  await app.gone({ css: "[data-area=unstaged] button", text: "Stage lines 2–8" });
  expect([horon.git("show", `:${FILE}`), status(horon)]).toEqual([
    limits(5),
    `A  notes/a.txt\nMM ${FILE}\n?? notes/b.txt\n`,
  ]);
  await app.click({ css: "[data-area=staged] [aria-expanded]", text: "limits.ts" });
  expect(await app.text("[data-area=staged] .comment textarea")).toBe("Why?");
  expect(await inspect(app, "staging")).toEqual([]);

  await doubleClick(app, button("Revert lines 12–18"));
  await app.find(toast("Reverted a hunk of limits.ts."));
  expect(horon.read(FILE)).toBe(limits(5, 25));
  await app.click({ css: ".toast button", text: "Undo" });
  await app.find(button("Revert lines 12–18"));
  expect(horon.read(FILE)).toBe(limits(5, 15, 25));

  await focus(app, "Revert b.txt");
  await app.keys("Enter");
  await app.gone(file("unstaged", "b.txt"));
  await app.find({ css: "[aria-expanded]:focus", text: "limits.ts" });
  await app.click(button("Stage all"));
  await app.gone("[data-area=unstaged]");
  expect(status(horon)).toBe(`A  notes/a.txt\nM  ${FILE}\n`);
  await app.click(button("Unstage all"));
  await app.gone("[data-area=staged]");
  expect(status(horon)).toBe(` M ${FILE}\n?? notes/a.txt\n`);

  await app.click(button("This session"));
  await app.find({ css: ".point", text: "You reverted b.txt" });
  expect(await inspect(app, "staging-timeline")).toEqual([]);
  await app.click(button("Undo this revert"));
  await app.gone(button("Undo this revert"));
  expect(horon.read("notes/b.txt")).toBe("A note");
});

test("nothing is taken that was not shown, and a revert with no way back asks first", async ({ horon }) => {
  for (const name of [FILE, "gone.txt", "run.sh"]) horon.write(name, limits());
  horon.commitProject();
  horon.write(FILE, limits(5));
  rmSync(join(horon.project, "gone.txt"));
  chmodSync(join(horon.project, "run.sh"), 0o755);
  truncateSync(horon.write("demo\u202e.mp4", "\0"), 60_000_000);
  const { app } = await openUncommitted(horon, 900);
  await app.find({ css: ".diff-line", text: "limit5 = 500" });
  for (const text of ["run.sh", "demo"]) await app.click({ css: ".side-pane [aria-expanded]", text });
  await app.find({ css: ".diff-note", text: "It is now executable." });
  await app.find({ css: ".diff-note", text: "A binary file has no lines to show." });
  expect(await app.text(".side-pane")).not.toContain("\u202e");

  horon.write(FILE, limits(5, 6));
  await app.click(button("Revert limits.ts"));
  await app.find(toast(`${FILE} changed after it was shown`));
  await app.find({ css: ".diff-line", text: "limit6 = 500" });
  expect(horon.read(FILE)).toBe(limits(5, 6));
  expect(await inspect(app, "staging-narrow")).toEqual([]);

  await app.click(button("Revert all…"));
  expect(await app.text(".dialog .losses")).toMatch(/3 files.*gone\.txt.*run\.sh.*limits\.ts.*1 new file.*demo/s);
  expect(await inspect(app, "revert-all")).toEqual([]);
  horon.write("late.txt", "not listed");
  await app.click(inDialog("Revert"));
  await app.find({ css: ".dialog", text: "it is over 50 MB" });
  await app.gone(toast("changed after it was shown"));
  expect(horon.read(FILE)).toBe(limits(5, 6));
  expect(await inspect(app, "revert-for-good")).toEqual([]);
  await app.click(inDialog("Revert for good"));
  await app.find(toast("Not all of that can be undone."));
  expect(status(horon)).toBe("?? late.txt\n");
});

test("a button that an edit slides under the pointer waits, and a run of edits ends up shown", async ({
  horon,
  endpoint,
}) => {
  horon.commitProject();
  horon.write("b.txt", "mine\n");
  const [first, rest] = [new Gate(), new Gate()];
  const write = (path: string, content: string) => call("write", { path, content });
  endpoint.script(
    write("a.txt", "0\n"),
    reply({ text: [first.wait], calls: [["write", { path: "many/0.txt", content: "0\n" }]] }),
    ...Array.from({ length: 20 }, (_, at) => write(`many/${at % 4}.txt`, `edit ${at}\n`)),
    say("Done.", rest.wait),
  );
  const { app, session } = await openUncommitted(horon);
  await app.find({ css: ".diff-line", text: "mine" });
  await app.hover(button("Revert b.txt"));
  // The click comes in the very moment that the other file's button takes the place.
  await app.script(`
    new MutationObserver(([{ target }], observer) => {
      observer.disconnect();
      window.clicked = target.ariaLabel;
      target.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1 }));
    }).observe(document.body, { subtree: true, attributeFilter: ["data-arriving"] })`);
  await session.prompt("Write");
  expect(await app.until("return window.clicked")).toBe("Revert a.txt");

  first.open();
  for (const at of [16, 17, 18, 19]) await app.find({ css: ".side-pane .diff-line", text: `edit ${at}` });
  expect(await app.text(".changes-total")).toMatch(/6 files\s+\+6/);
  expect(horon.read("a.txt")).toBe("0\n");
});

test("a git command that ends in the terminal shows, and a revert comes back over later work", async ({ horon }) => {
  chooseBash(horon);
  horon.write(FILE, limits());
  horon.commitProject();
  horon.write(FILE, limits(5));
  const { app, session } = await openUncommitted(horon);
  await app.click(button("Revert limits.ts"));
  await app.find(toast("Reverted limits.ts."));
  horon.write(FILE, limits(25));
  await app.click({ css: ".toast button", text: "Undo" });
  await app.find(toast(`nothing was touched: ${FILE}. To bring it back all the same, go back`));
  await app.click(button("This session"));
  await app.click({ css: ".points button:not([data-arriving])", text: "Go back to before this" });
  await app.click(inDialog("Go back anyway"));
  await app.find(toast("Overwrote the later changes"));
  expect(horon.read(FILE)).toBe(limits(5));

  const shell = await Viewer.open(session.client, session.id);
  await shell.type(`sh -c 'echo waits$?; read go; git add ${FILE}'\r`);
  await shell.until(/waits0/);
  await app.click({ css: ".side-pane button", text: "Jobs" });
  await app.click({ css: ".side-pane button", text: "Changes" });
  await app.click(button("Uncommitted"));
  await app.find({ css: "[data-area=unstaged] .diff-line", text: "limit5 = 500" });
  await shell.type("\r");
  await app.find(file("staged", "limits.ts"));
  await app.gone("[data-area=unstaged]");
});
