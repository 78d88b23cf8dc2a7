// The page with only a browser's abilities. It is built with `native/browser.ts` in place of `native/tauri.ts`, and
// runs in the shell's web view, which is a real browser engine and carries its lines to the daemon.

import { join } from "node:path";
import { build } from "vite";
import { AppWindow, call, expect, type Installation, REPOSITORY, say, test } from "../harness/index.ts";
import { PNG } from "../harness/turns.ts";
import { button, COMPOSER, takeTurn } from "./steps.ts";

/** Gives whether the page kept the browser from handling each of the two events. */
const DROP = `
  const [png] = arguments;
  const dataTransfer = new DataTransfer();
  const bytes = Uint8Array.from(atob(png), (character) => character.charCodeAt(0));
  dataTransfer.items.add(new File([bytes], "dot.png", { type: "image/png" }));
  dataTransfer.items.add(new File(["text"], "notes.txt", { type: "text/plain" }));
  const send = (type) => document.body.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }));
  return [!send("dragover"), !send("drop")];
`;

async function openAsBrowser(horon: Installation): Promise<AppWindow> {
  const [root, outDir] = [join(REPOSITORY, "web"), join(horon.root, "dist")];
  const alias = { "./native/tauri.ts": join(root, "src/native/browser.ts") };
  await build({ root, logLevel: "error", resolve: { alias }, build: { outDir } });
  horon.env.HORON_WEB_DIST = outDir;
  return AppWindow.open(horon);
}

test("a browser navigates, copies, opens links and takes drops, and offers nothing else", async ({
  horon,
  endpoint,
}) => {
  endpoint.script(call("write", { path: "a.txt", content: "a\n" }), say(`See [the page](${endpoint.url}/page).`));
  const session = await horon.session({ mode: "full" });
  await takeTurn(session, "Write it");
  const app = await openAsBrowser(horon);
  await app.find(COMPOSER);

  await app.script("location.hash = arguments[0]", `session=${session.id}`);
  await app.find({ css: ".reply", text: "See the page" });

  await app.hover(".user-message");
  await app.click(button("Copy the message"));
  await app.find(button("Copied"));
  expect((await horon.spawn("xclip", ["-selection", "clipboard", "-out"]).finished).stdout).toBe("Write it");

  // The shell refuses new windows, so the request for one is all that can be seen.
  await app.script("window.open = (...request) => { window.requested = request; }");
  await app.click("[role=link]");
  expect(await app.until("return window.requested")).toEqual([`${endpoint.url}/page`, "_blank", "noopener,noreferrer"]);

  expect(await app.script(DROP, PNG)).toEqual([true, true]);
  await app.find(`.attachments img[src$="${PNG}"]`);
  await app.find({ css: ".toast", text: "notes.txt is not a PNG" });

  await app.find(".card .diff");
  expect(await app.script("return document.querySelector('[aria-label=\"Open in the editor\"]')")).toBeNull();
  await app.keys("Control+o");
  await app.find({ css: ".picker", text: "Recent projects" });
  expect(await app.count({ text: "Browse…" })).toBe(0);
  await app.keys("Escape", "Control+,");
  await app.find({ css: ".settings-row", text: "config.toml" });
  expect(await app.text(".settings")).not.toMatch(/Start at login|Open in the editor/);
});
