// The Files pane, and the paths that open it.

import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type AppWindow, call, expect, Gate, type Installation, say, test } from "../harness/index.ts";
import { PNG } from "../harness/turns.ts";
import { button, COMPOSER, inspect, openOn, standIn, takeTurn, titled } from "./steps.ts";

const UPLOAD = `//! Sends a file in parts.

use std::time::Duration;

/// Gives up after three tries, and says which part failed so that the caller can go on from there.
pub async fn upload(parts: &[Part]) -> Result<(), Error> {
    for part in parts {
        retry(3, Duration::from_millis(250), || send(part, "PUT")).await?;
    }
\tif DONE {
\t\treturn Ok(()); // Indented with tabs, and long enough to wrap in a narrow pane.
\t}
}
`;

const row = (text: string) => ({ css: "[role=treeitem]", text });
const link = (text: string) => ({ css: ".transcript [role=link]", text });
const marked = (app: AppWindow) => app.texts(".source-line[data-marked=true]");
const clipboard = async (horon: Installation) =>
  (await horon.spawn("xclip", ["-selection", "clipboard", "-out"]).finished).stdout;

/** How far below the viewer's top the first marked line is, or null if it is out of sight. */
const markedAt = (app: AppWindow) =>
  app.script<number | null>(`
    const source = document.querySelector(".source");
    const { top, bottom } = source.getBoundingClientRect();
    const line = document.querySelector(".source-line[data-marked=true]")?.getBoundingClientRect();
    return line && line.bottom > top && line.top < bottom ? Math.round(line.top - top - source.clientTop) : null`);

async function goTo(app: AppWindow, name: string): Promise<void> {
  await app.keys("Control+p");
  await app.type("[aria-label='Go to a file']:focus", name);
  await app.keys("Enter");
  await app.find({ css: ".viewer h2", text: name.split(":")[0] ?? "" });
}

test("the tree and the viewer work by keyboard, and lines go to the message", async ({ horon }) => {
  const editor = standIn(horon, "code");
  horon.env.VISUAL = "code";
  horon.write("src/upload.rs", UPLOAD);
  for (const name of ["src/main.rs", "Cargo.toml", "README.md", "tests/upload.rs", "target/out"]) horon.write(name, "");
  for (let number = 1; number <= 3000; number++) horon.write(`fixtures/case-${number}.json`, "");
  horon.write(".gitignore", "target\n");
  horon.write(join(horon.root, "design/notes.md"), "Notes");
  const session = await titled(horon, "Fix flaky upload test", { folders: [{ path: join(horon.root, "design") }] });
  const app = await openOn(horon, session);
  const active = () => app.texts("[role=treeitem][data-active=true]");
  await app.keys("Control+4");
  await app.find(row("Cargo.toml"));
  expect(await app.texts("[role=treeitem][aria-level='1']")).toEqual(["project", "design"]);
  expect(await app.texts("[role=treeitem][data-dimmed=true]")).toEqual(["target"]);

  await app.keys("ArrowDown", "ArrowRight");
  await app.find(row("case-10.json"));
  expect(await app.count("[role=treeitem]")).toBeLessThan(100);
  await app.keys("End");
  await expect.poll(active).toEqual(["design"]);
  await app.find(row("case-3000.json"));
  await app.keys("Home", "ArrowRight", "ArrowRight", "ArrowLeft", "ArrowLeft", "s", "Enter");
  await app.find(row("main.rs"));
  await app.keys("ArrowDown", "ArrowDown");
  expect(await inspect(app, "files-tree")).toEqual([]);

  await app.keys("Enter");
  await app.find({ css: ".source:focus .hljs-keyword", text: "async" });
  await app.keys("Control+f");
  await app.type("[aria-label='Find in this file']:focus", "FOR PART");
  await app.find({ css: "[role=status]", text: "1 of 1" });
  expect((await app.texts("mark")).join("")).toBe("for part");
  expect(await inspect(app, "files-find")).toEqual([]);
  await app.keys("Escape", "Shift+ArrowDown", "Shift+ArrowDown");
  await app.find({ css: "[role=status]", text: "Lines 7–9" });
  const lines = UPLOAD.split("\n").slice(6, 9).join("\n");
  await app.keys("Control+c");
  await expect.poll(() => clipboard(horon)).toBe(lines);
  await app.keys("Enter");
  await expect.poll(() => app.text(COMPOSER)).toBe(`src/upload.rs:7-9\n\`\`\`rust\n${lines}\n\`\`\`\n`);

  const path = join(horon.project, "src/upload.rs");
  await app.click(button("Add the path to your message"));
  expect(await app.text(COMPOSER)).toMatch(/\n\n@src\/upload.rs $/);
  await app.click(button("Copy the path"));
  await expect.poll(() => clipboard(horon)).toBe(path);
  await app.click({ css: ".viewer button", text: "Open in the editor" });
  expect((await editor()).join(" ")).toContain(`${path}:7`);

  await app.resize(1440, 900);
  await app.type(".resizer", "\ue012".repeat(8));
  await app.click(row("README.md"));
  await app.find({ text: "This file is empty" });
  await app.type("[aria-label='Go to a file']", "upl");
  await app.find({ css: "[role=option]", text: "tests" });
  expect(await inspect(app, "files-go-to")).toEqual([]);
  await app.keys("Enter");
  await app.find(".source");
  expect(await inspect(app, "files-wide")).toEqual([]);
  await goTo(app, "notes.md");
  await app.click(".source-number[data-number='1']");
  await expect.poll(() => marked(app)).toEqual(["Notes"]);

  await titled(horon, "Another task");
  await app.click({ css: ".sidebar .session", text: "Another task" });
  await app.find("[role=tree][aria-busy=false]");
  expect([await app.count(".viewer"), await app.count(`${COMPOSER}:focus`)]).toEqual([0, 1]);
});

test("a path in a reply or on a card opens at its line, and the viewer keeps its place through edits", async ({
  horon,
  endpoint,
}) => {
  const numbered = Array.from({ length: 40_000 }, (_, index) => `const line${index + 1} = ${index + 1};\n`).join("");
  const path = horon.write("src/big.ts", numbered);
  horon.write("src/upload.rs", UPLOAD);
  const session = await titled(horon, "Fix flaky upload test", { mode: "full" });
  const app = await openOn(horon, session);
  const gate = new Gate();
  const answer = `The retry in \`src/upload.rs:8\` is too quick; see src/big.ts:30000:7, [the loop](src/upload.rs#L7-L9) and ${path}.
Neither \`src/new.rs\` nor src/ nor Node.js nor \`../home/config.toml\` is a file here, but big.ts:2 is.\n\nLast, src/upload.rs`;
  endpoint.script(say(answer, gate.wait, ":3 is unused."));
  await session.prompt("Why does the upload fail?");
  const links = ["src/upload.rs:8", "src/big.ts:30000:7", "the loop", path, "big.ts:2"];
  await expect.poll(() => app.texts(".transcript [role=link]")).toEqual(links);
  gate.open();
  await session.events.next("turn_ended");
  await app.find(link("src/upload.rs:3"));

  await app.click(link("the loop"));
  await expect.poll(() => marked(app)).toEqual(UPLOAD.split("\n").slice(6, 9));
  expect(await inspect(app, "files-from-reply")).toEqual([]);
  await app.click(link("src/big.ts:30000"));
  await app.find({ css: ".source-line[data-marked=true] .hljs-number", text: "30000" });
  await expect.poll(() => markedAt(app)).toBe(100);
  expect(await app.count(".source-line")).toBeLessThan(150);

  await app.click(".source-line[data-marked=true] .hljs-number");
  const command = "sed -i -e '5i // one\\n// two' -e '30003s/const/let/' -e '39000d' src/big.ts";
  endpoint.script(
    call("bash", { command }),
    call("write", { path: "src/new.rs", content: "fn new() {}\n" }),
    say("Done."),
  );
  await takeTurn(session, "Tidy up");
  await app.find({ css: ".source-line", text: "let line30003" });
  await app.find({ css: "[role=status]", text: "Line 30002" });
  await expect.poll(() => markedAt(app)).toBe(100);
  expect(await marked(app)).toEqual(["const line30000 = 30000;"]);
  await app.find(link("src/new.rs"));
  await app.find(`.transcript [role=link][title="${path}:2"]`);
  await app.keys("Control+1", "Control+4");
  await expect.poll(() => markedAt(app).catch(() => null)).toBe(100);

  await app.click({ css: ".path-link", text: "src/new.rs" });
  await expect.poll(() => marked(app)).toEqual(["fn new() {}"]);
  rmSync(join(horon.project, "src/new.rs"));
  endpoint.script(say("Gone."));
  await takeTurn(session, "And now?");
  await app.find({ css: ".viewer", text: "It does not exist" });
  await app.gone(link("src/new.rs"));

  await app.resize(900, 700);
  await app.script("document.querySelector('.transcript').scrollTop = 0");
  await app.click(link("src/upload.rs:8"));
  await app.find(".source-line[data-marked=true]");
  expect(await inspect(app, "files-narrow")).toEqual([]);
});

test("content stays text, and what cannot be shown whole says why", async ({ horon }) => {
  const hostile = '<img src=x onerror="window.ran = true"><script>window.ran = true</script> \u202eadmin\u001b[31m';
  horon.write("page.html", `${hostile}\nsecond\n`);
  horon.write("bundle.js", `${"a=1;".repeat(500_000)}needle${"b=2;".repeat(900_000)}`);
  horon.write("program.bin", new Uint8Array(2000));
  horon.write("dot.png", Buffer.from(PNG, "base64"));
  execFileSync("mkfifo", [join(horon.project, "pipe")]);
  const app = await openOn(horon, await titled(horon, "Odd files"));

  await goTo(app, "page.html:90");
  await app.find({ css: ".source-note", text: "There is no line 90. The file has 2 lines." });
  await app.find(".source .hljs-name");
  expect(await app.texts(".source-line")).toEqual([hostile, "second"]);
  expect(await app.count(".source-hidden[data-name='‹U+202E›']")).toBe(1);
  expect(await app.script("return [window.ran, document.querySelector('.source img')]")).toEqual([null, null]);
  await app.script(`
    const [first, second] = document.querySelectorAll(".source-line code");
    getSelection().setBaseAndExtent(first, 0, second.firstChild.firstChild, 3)`);
  await app.find({ css: "[role=status]", text: "Lines 1–2" });
  await app.keys("Control+c");
  await expect.poll(() => clipboard(horon)).toBe(`${hostile}\nsec`);
  expect(await inspect(app, "files-hostile")).toEqual([]);

  await goTo(app, "bundle.js");
  await app.find({ css: ".source-note", text: "Only the start of this 5.6 MB file" });
  await app.keys("Control+f");
  await app.type("[aria-label='Find in this file']:focus", "needle");
  await app.find({ css: "mark[data-current=true]", text: "needle" });
  expect((await app.text(".source")).length).toBeLessThan(100_000);
  expect(await inspect(app, "files-cut")).toEqual([]);

  await goTo(app, "dot.png");
  await app.find({ css: ".viewer footer", text: "1 × 1" });
  await goTo(app, "program.bin");
  await app.find({ css: ".viewer", text: "Its 2 kB are neither text nor" });
  expect(await inspect(app, "files-binary")).toEqual([]);
  await app.keys("Escape");
  await app.click(row("pipe"));
  await app.find({ css: ".viewer", text: "It is a pipe" });
});
