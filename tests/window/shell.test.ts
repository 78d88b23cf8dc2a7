// What the shell gives the page, and what it keeps from it.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { family } from "../../scripts/bench/measure.ts";
import { AppWindow, expect, KEY, REPOSITORY, say, test, until } from "../harness/index.ts";
import { standIn } from "./steps.ts";

/** Calls a command as the page does. A refusal comes back as `{ error }`. */
function invoke(app: AppWindow, command: string, parameters = {}) {
  return app.script(
    "return __TAURI_INTERNALS__.invoke(...arguments).catch((error) => ({ error }))",
    command,
    parameters,
  );
}

test("the page reaches the display, with the renderer that the shell chose", async ({ horon }) => {
  const app = await AppWindow.open(horon);
  await app.find("h1");
  const picture = join(horon.root, "window.png");
  const colours = async () => {
    await app.screenshot(picture);
    return Number((await horon.spawn("identify", ["-format", "%k", picture]).finished).stdout);
  };
  await expect.poll(colours, { timeout: 30_000 }).toBeGreaterThan(100);
  await app.script("document.body.replaceChildren()");
  await expect.poll(colours, { timeout: 30_000 }).toBe(1);
});

test("a key that only the login shell knows reaches the endpoint", async ({ horon, endpoint }) => {
  horon.write(join(horon.user, ".profile"), `echo Welcome back\nexport SCRIPTED_KEY=${KEY}\n`);
  horon.env.SCRIPTED_KEY = undefined;
  endpoint.key = KEY;
  endpoint.script(say("The key fits."));
  const session = await horon.session();
  const app = await AppWindow.open(horon, { args: ["--session", session.id] });
  await app.type("textarea", "Hello");
  await app.keys("Enter");
  await app.find({ text: "The key fits." });
});

test("the page can neither leave, nor load from outside, nor use Tauri's own commands", async ({ horon, endpoint }) => {
  const app = await AppWindow.open(horon);
  const outcomes = await app.script(
    `const [url] = arguments;
    window.stayed = true;
    window.open(url);
    location.href = url;
    const inline = Object.assign(document.createElement("script"), { textContent: "window.ran = true" });
    document.head.append(inline);
    const image = Object.assign(new Image(), { src: url });
    return Promise.allSettled([fetch(url, { mode: "no-cors" }), image.decode()]).then((all) => all.map((it) => it.status))`,
    `${endpoint.origin}/outside`,
  );
  expect(outcomes).toEqual(["rejected", "rejected"]);
  for (const command of ["plugin:window|close", "plugin:clipboard-manager|read_text", "plugin:dialog|open"]) {
    expect(await invoke(app, command)).toEqual({ error: expect.stringContaining("not allowed") });
  }
  expect(await app.script("return [window.stayed, window.ran ?? false]")).toEqual([true, false]);
  expect(endpoint.other).toEqual([]);
});

test("web links open outside, and a script opens in the editor without being run", async ({ horon, endpoint }) => {
  const [browser, editor] = [standIn(horon, "xdg-open"), standIn(horon, "zed")];
  horon.env.VISUAL = "zed";
  const path = horon.writeProgram("run me.sh", `#!/bin/sh\ntouch ${horon.project}/ran\n`);
  const app = await AppWindow.open(horon);
  expect(await invoke(app, "open_link", { url: `file://${path}` })).toEqual({
    error: expect.stringContaining("Only http"),
  });
  await invoke(app, "open_link", { url: `${endpoint.origin}/a?b=$(c)` });
  expect(await browser()).toEqual([`${endpoint.origin}/a?b=$(c)`]);
  await invoke(app, "open_in_editor", { path, line: 2 });
  expect(await editor()).toEqual([`${path}:2`]);
  expect(await invoke(app, "open_in_editor", { path: "--help" })).toEqual({ error: "There is no file at --help." });
  expect(horon.exists("ran")).toBe(false);
});

test("what the shell sets for its web view reaches no other program", async ({ horon }) => {
  const notes = (name: string) => join(horon.root, `${name}.environment`);
  for (const name of ["xdg-open", "zed"]) {
    const script = `#!/bin/sh\nenv > ${notes(name)}.new && mv ${notes(name)}.new ${notes(name)}\n`;
    horon.writeProgram(join(horon.root, "bin", name), script);
  }
  Object.assign(horon.env, { PATH: `${horon.root}/bin:${horon.env.PATH}`, VISUAL: "zed", JSC_logGC: "0" });
  const app = await AppWindow.open(horon);
  await invoke(app, "open_link", { url: "mailto:someone@example.com" });
  await invoke(app, "open_in_editor", { path: horon.write("a.txt", "") });
  const settings = (environment: string) => environment.match(/\b(JSC_|WEBKIT_DISABLE_)\w+=\w*/g);
  const ofProcess = (pid: unknown) => settings(readFileSync(`/proc/${pid}/environ`, "utf8"));

  const [, ...webView] = family(await app.pid());
  expect(webView.flatMap(ofProcess)).toContain("JSC_useGenerationalGC=0");
  // Commands and terminals get the daemon's environment, or the one that the app sends it, which the editor gets too.
  expect(ofProcess(await until("the daemon", () => horon.daemonPid()))).toEqual(["JSC_logGC=0"]);
  for (const name of ["xdg-open", "zed"]) {
    expect(settings(await until(name, () => horon.exists(notes(name)) && horon.read(notes(name))))).toEqual([
      "JSC_logGC=0",
    ]);
  }
});

test("text goes to the clipboard, and an image comes from it", async ({ horon }) => {
  const app = await AppWindow.open(horon);
  await invoke(app, "copy_text", { text: "çay ☕" });
  expect((await horon.spawn("xclip", ["-selection", "clipboard", "-out"]).finished).stdout).toBe("çay ☕");
  expect(await invoke(app, "clipboard_image")).toBeNull();
  const input = readFileSync(join(REPOSITORY, "icons/32x32.png"));
  horon.spawn("xclip", ["-quiet", "-selection", "clipboard", "-target", "image/png"], { input });
  const png = await until("the image", () => invoke(app, "clipboard_image"));
  const size = `const image = new Image();
    image.src = "data:image/png;base64," + arguments[0];
    return image.decode().then(() => [image.width, image.height])`;
  expect(await app.script(size, png)).toEqual([32, 32]);
});

test("starting at login adds and removes an entry for the tray", async ({ horon }) => {
  const entry = join(horon.user, ".config/autostart/Horon.desktop");
  const app = await AppWindow.open(horon);
  expect(await invoke(app, "starts_at_login")).toBe(false);
  expect(await invoke(app, "set_start_at_login", { enabled: true })).toBeNull();
  expect(horon.read(entry)).toMatch(/^Exec=.*horon-desktop.* --tray/m);
  expect(await invoke(app, "starts_at_login")).toBe(true);
  await invoke(app, "set_start_at_login", { enabled: false });
  expect(horon.exists(entry)).toBe(false);
});

test("Browse takes a folder from the system's dialog", async ({ horon }) => {
  const app = await AppWindow.open(horon);
  await app.click({ css: "button", text: "Open a folder" });
  await app.click({ css: "[role=option]", text: "Browse" });
  const dialog = await app.xdotool("search", "--sync", "--onlyvisible", "--name", "Choose a project folder");
  await app.xdotool("windowfocus", "--sync", dialog);
  // The dialog goes to the home folder, and ignores Open until it has read that.
  await until("the choice", async () => {
    await app.xdotool("key", "alt+o", "alt+Home");
    return app.count({ text: "What shall we do in user?" });
  });
});
