// The cards for patches, for jobs with a terminal, and for a turn that its own rules ended.

import { seriousFindings } from "../harness/axe.ts";
import { call, expect, say, test } from "../harness/index.ts";
import { button, openSession, takeTurn } from "./steps.ts";

const line = (text: string) => ({ css: ".fold-line", text });
const patch = (...lines: string[]) =>
  call("apply_patch", { input: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });

test("a patch shows each file, reaches Changes, and is undone as one", async ({ horon, endpoint }) => {
  horon.write("a.txt", "one\n");
  horon.write("b.txt", "gone\n");
  horon.commitProject();
  endpoint.script(
    call("read", { path: "a.txt" }),
    call("read", { path: "b.txt" }),
    patch("*** Update File: a.txt", "@@", "-absent", "+two"),
    patch("*** Update File: a.txt", "@@", "-one", "+two", "*** Delete File: b.txt", "*** Add File: c.txt", "+new"),
    say("Patched."),
  );
  const { app, session } = await openSession(horon, { model: "gpt-5" });
  await app.keys("Control+1");
  await takeTurn(session, "Go");
  for (const text of ["Edited 3 files+2−2", "Edited a.txt+1−1", "Deleted b.txt−1", "Created c.txt+1"]) {
    await app.find(line(text));
  }
  await app.find({ css: ".transcript .diff-line[data-kind=added]", text: "two" });
  await app.click(line("Edit a.txtfailed"));
  await app.find({ css: ".output", text: "Nothing was changed" });
  await app.find({ css: ".ending", text: "3 files changed" });
  await app.find({ css: ".side-pane .changed-file-head", text: "c.txt" });
  expect(await seriousFindings(app)).toEqual([]);
  await app.click({ css: ".side-pane button", text: "Undo" });
  await app.find({ text: "All undone" });
  expect([horon.read("a.txt"), horon.read("b.txt"), horon.exists("c.txt")]).toEqual(["one\n", "gone\n", false]);
});

test("a terminal's calls say what was typed, and Jobs shows its screen", async ({ horon, endpoint }) => {
  horon.write("src/a.txt", "needle\nneedle\n");
  endpoint.script(
    call("grep", { pattern: "needle", output: "files" }),
    call("bash", { command: "python3 -q", workdir: "src", terminal: true }),
    call("job", { id: 1, input: "print('\\x1b[31mdraft\\rfinal', 6 * 7)\n", until: "42\n>>> " }),
    call("job", { id: 1, input: "\u0003" }),
    call("job", { id: 1, until: "never", wait: 1 }),
    call("job", {}),
    say("It runs."),
  );
  const { app, session } = await openSession(horon);
  await takeTurn(session, "Go");
  for (const text of [
    "Looked for files with needle1 file",
    "Ran python3 -q in srcin a terminal as job 1",
    "6 * 7)↵",
    "Typed into job 1: ‹Ctrl-C›",
    "Waited for job 1 to print never",
    "Listed the jobs",
  ]) {
    await app.find(line(text));
  }
  await app.click(line("6 * 7)↵"));
  await app.click(button("Show the job"));
  await expect.poll(() => app.text(".job-output")).toMatch(/6 \* 7\)\nfinal 42\n>>>.*KeyboardInterrupt\n>>>$/s);
  expect(await seriousFindings(app)).toEqual([]);
});

test("a turn that repeats itself, or misses its schema, says so", async ({ horon, endpoint }) => {
  const { app, session } = await openSession(horon);
  endpoint.fallback = () => call("glob", { pattern: "*.none" });
  await takeTurn(session, "Look");
  await app.find({ css: ".failure", text: "The model kept repeating itself" });
  endpoint.fallback = () => say("No JSON here.");
  await session.prompt("Answer", { options: { output_schema: { type: "object" } } });
  await app.find({ css: ".failure", text: "The answer did not fit the schema" });
});
