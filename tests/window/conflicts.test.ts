// A merge with conflicts in the Changes pane: resolved by hand or by the agent, and then finished or aborted.

import { AppWindow, call, expect, type Installation, say, test } from "../harness/index.ts";
import { CONFIRM, inspect, titled } from "./steps.ts";

const FILE = "src/upload.ts";
const TOPIC = "<b>backoff</b>";
const inPane = (text: string) => ({ css: ".conflicts button:enabled", text });
const inDialog = (text: string) => ({ css: ".dialog button:enabled:not([data-arriving])", text });
const summary = (text: string) => ({ css: ".conflicts", text });

const source = (first: string, second: string) => `import { send } from "./send.ts";

${first}

/** Sends a file, and tries again if the line drops. */
export async function upload(file: File): Promise<void> {
  const body = await file.arrayBuffer();
  const name = encodeURIComponent(file.name);
  ${second}
}
`;

/** A merge that was begun in a terminal has stopped on two conflicts in a text and one in a picture. */
async function inAMerge(horon: Installation, command = "merge") {
  const change = (first: string, second: string) => {
    horon.write(FILE, source(first, second));
    horon.write("logo.png", `\0${first}`);
  };
  change("const TRIES = 3;", "await send(name, body);");
  horon.commitProject();
  horon.git("switch", "--create", TOPIC);
  change("const TRIES = 3;\nconst PAUSE_MS = 250;", "await send(name, body, { pause: PAUSE_MS });");
  horon.git("commit", "--all", "--message=Pause");
  horon.git("switch", "main");
  change("const TRIES = 5;", "await send(name, body, { tries: TRIES });");
  horon.git("commit", "--all", "--message=Retry");
  expect(() => horon.git(command, TOPIC)).toThrow();
  const session = await titled(horon, "Retry uploads");
  const app = await AppWindow.open(horon, { args: ["--session", session.id] });
  await app.click({ css: ".header button", text: "Changes" });
  await app.find(summary(command === "merge" ? `Merging ${TOPIC} into main` : `Rebasing main onto ${TOPIC}`));
  return { session, app };
}

test("conflicts are resolved one by one, and the merge is finished", async ({ horon }) => {
  const { app } = await inAMerge(horon);
  expect(await app.count(inPane("Finish"))).toBe(0);
  expect(await inspect(app, "conflicts")).toEqual([]);
  await app.click(inPane("upload.ts"));
  expect(await app.text(".conflict [data-side=theirs]")).toContain("const PAUSE_MS = 250;");
  expect(await inspect(app, "conflict")).toEqual([]);
  await app.click(inDialog(`Keep ${TOPIC}`));
  await app.find({ css: ".conflict", text: "Conflict 1 of 1" });

  await app.click({ css: ".conflict header button", text: "Edit" });
  await app.keys("Control+a");
  await app.type(null, "  await send(name, body, OPTIONS);");
  await app.keys("Escape");
  await app.resize(900, 700);
  await app.gone(".conflicts");
  await app.click({ css: ".header button", text: "Changes" });
  await app.click(inPane("upload.ts"));
  expect(await app.text(".conflict textarea")).toBe("  await send(name, body, OPTIONS);");
  expect(await inspect(app, "conflict-edited")).toEqual([]);
  await app.click(inDialog("Use these lines"));
  await app.find({ css: ".dialog", text: "This file is resolved" });

  await app.click(inDialog("Next file"));
  await app.find({ css: ".dialog", text: "it is not text" });
  expect(await inspect(app, "conflict-whole")).toEqual([]);
  await app.click(inDialog("Keep the file from main"));
  await app.find({ css: ".dialog", text: "No conflicts are left" });
  await app.keys("Escape");
  expect(await inspect(app, "conflicts-resolved")).toEqual([]);

  await app.click(inPane("Finish"));
  await app.find({ css: ".commit-files", text: "upload.ts" });
  expect(await app.text(".dialog textarea")).toBe(`Merge branch '${TOPIC}'`);
  expect(await inspect(app, "merge-finish")).toEqual([]);
  await app.click(CONFIRM);
  await app.find({ css: ".toast", text: "Finished the merge" });
  await app.gone(".conflicts");
  expect(horon.git("log", "-1", "--format=%p")).toMatch(/^\w+ \w+\n/);
  expect(horon.git("show", `HEAD:${FILE}`)).toBe(
    source("const TRIES = 3;\nconst PAUSE_MS = 250;", "await send(name, body, OPTIONS);"),
  );
});

test("the agent is handed the conflicts, and its work can be reopened and the merge aborted", async ({
  horon,
  endpoint,
}) => {
  const { app } = await inAMerge(horon);
  horon.write("notes.txt", "mine\n");
  endpoint.script(
    call("bash", { command: "git checkout --theirs src logo.png && git add src logo.png" }),
    say("Resolved."),
  );
  await app.click(inPane("Hand to the agent"));
  await app.find({ css: ".transcript", text: "Resolved." });
  await app.find(summary("No conflicts are left"));
  expect(endpoint.turns[0]?.raw.toString()).toMatch(
    /Merging <b>backoff<\/b> into main.*upload\.ts\\": 2 conflicts.*Do not commit/,
  );

  await app.click(`.conflicts button[aria-label^='Reopen ${FILE}']`);
  expect(await inspect(app, "conflict-reopen")).toEqual([]);
  await app.click(CONFIRM);
  await app.find(inPane("2 conflicts"));

  await app.click(inPane("Abort"));
  expect(await app.text(".dialog")).toMatch(/Reset.*logo\.png.*upload\.ts.*Kept.*notes\.txt/s);
  expect(await inspect(app, "merge-abort")).toEqual([]);
  await app.click(CONFIRM);
  await app.gone(".conflicts");
  expect(horon.git("status", "--porcelain")).toBe("?? notes.txt\n");
});

test("a rebase is continued from the pane", async ({ horon }) => {
  const { app } = await inAMerge(horon, "rebase");
  await app.click(inPane("Abort"));
  expect(await app.text(".dialog")).toMatch(/Abort the rebase.*puts main back.*upload\.ts/s);
  await app.keys("Escape");
  horon.git("checkout", "--theirs", FILE);
  horon.git("add", FILE);
  await app.click(inPane("logo.png"));
  await app.click(inDialog("Keep the file from main"));
  await app.find({ css: ".dialog", text: "No conflicts are left" });
  await app.keys("Escape");
  await app.click(inPane("Continue"));
  await app.find({ css: ".commit-files", text: "upload.ts" });
  expect(await inspect(app, "rebase-continue")).toEqual([]);
  await app.click(CONFIRM);
  await app.find({ css: ".toast", text: "Finished the rebase" });
  await app.gone(".conflicts");
  expect(horon.git("log", "--format=%s", "main")).toBe("Retry\nPause\nStart\n");
});
