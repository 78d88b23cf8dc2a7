// The Terminal pane: the person's shell, and a job's terminal.

import { type AppWindow, call, expect, Gate, say, test, until } from "../harness/index.ts";
import { chooseBash } from "../harness/terminals.ts";
import { ARMED, button, COMPOSER, CONFIRM, inspect, openSession, standIn, takeTurn } from "./steps.ts";

const SCREEN = ".xterm-rows";
const row = (text: string) => ({ css: `${SCREEN} > div`, text });
const state = (text: string) => ({ css: ".terminal-foot", text });
const tab = (text: string) => ({ css: ".terminals .tab", text });
const hasFocus = (app: AppWindow, css: string) => app.until("return document.activeElement.matches(arguments[0])", css);

/** Waits until the shell has the keys and shows its prompt. */
async function ready(app: AppWindow): Promise<void> {
  await hasFocus(app, ".xterm-helper-textarea");
  await app.find(row("$"));
}

async function run(app: AppWindow, line: string): Promise<void> {
  await app.xdotool("type", "--delay", "2", `${line}\r`);
}

/** Clicks the middle of a row as the desktop would. xterm.js finds a link once the mouse has moved over it. */
async function clickLink(app: AppWindow, address: string): Promise<void> {
  const aim = "const { x, y } = arguments[0].getBoundingClientRect(); return [screenX + x + 60, screenY + y + 8]";
  const place = await app.script<number[]>(aim, await app.find(row(address)));
  await app.xdotool("mousemove", ...place.map((at) => `${Math.round(at)}`));
  await app.find(".xterm-cursor-pointer");
  await app.xdotool("click", "1");
}

test("a shell takes every key while it has the focus, outlives the window, and ends", async ({ horon, endpoint }) => {
  chooseBash(horon);
  const thinking = new Gate();
  endpoint.script(call("bash", { command: "touch asked" }), say(thinking.wait, "Done."));
  const { app, session } = await openSession(horon, { mode: "ask" });
  await app.resize(1440, 860);
  await app.keys("Control+5");
  await ready(app);
  await session.prompt("Go");
  await app.find(ARMED);

  await run(app, "stty raw -echo; echo raw$?; head -c 9 | od -An -tx1 > keys; stty sane");
  await app.find(row("raw0"));
  await app.keys("Escape", "Alt+Enter", "Control+c", "Control+k", "Control+r", "Control+n", "Tab", "Enter");
  await expect.poll(() => horon.read("keys").trim()).toBe("1b 1b 0d 03 0b 12 0e 09 0d");
  expect([session.events.all("approval_resolved"), await app.count(".dialog")]).toEqual([[], 0]);
  await app.click({ css: `${ARMED} button`, text: "Allow" });
  await thinking.reached;
  await app.click(".xterm-screen");
  await run(app, "echo cat$?; cat");
  await app.find(row("cat0"));
  await app.keys("Escape", "Escape", "Enter", "Control+d", "Shift+Escape");
  await hasFocus(app, ".terminals .tab");
  thinking.open();
  expect(await session.events.next("turn_ended")).toMatchObject({ status: "completed" });

  horon.write(
    "colours",
    "for n in 1 2 3 4 5 6 7; do printf '\\e[3%smcolour \\e[1mbold\\e[m \\e[7;3%sm %s \\e[m\\n' $n $n $n; done",
  );
  await app.click(".xterm-screen");
  await run(app, "clear; bash colours; stty size > wide; sleep 600");
  await app.find(row("bold  7"));
  expect(await inspect(app, "terminal")).toEqual([]);
  await app.keys("Control+5");
  await hasFocus(app, COMPOSER);

  await app.reopen();
  await app.find(".transcript");
  await app.resize(900, 700);
  await app.keys("Control+5");
  await app.find(row("colour bold"));
  await hasFocus(app, ".xterm-helper-textarea");
  await app.click(button("New terminal"));
  await app.find({ css: ".terminals .tab[aria-selected=true]", text: "bash 2" });
  await ready(app);
  await run(app, "stty size > narrow; exit 3");
  await app.find(state("The shell has ended with exit 3."));
  expect(horon.read("narrow")).not.toBe(horon.read("wide"));
  expect(horon.read("narrow").split(" ")[0]).toBe(`${await app.count(`${SCREEN} > div`)}`);
  expect(await inspect(app, "terminal-ended-narrow")).toEqual([]);
  await app.click(button("Close this terminal"));
  await app.gone(tab("bash 2"));

  await app.click(button("Close this terminal"));
  await app.find({ css: ".dialog .losses pre", text: "sleep" });
  expect(await inspect(app, "terminal-close")).toEqual([]);
  await app.click(CONFIRM);
  await app.find({ css: ".empty", text: "No terminal" });
  expect(await inspect(app, "terminal-none")).toEqual([]);
  expect(await session.client.call("terminal.list", { session: session.id })).toEqual({ terminals: [] });
});

test("output only draws, and text goes by copy, paste, link and to the composer", async ({ horon }) => {
  chooseBash(horon);
  const browser = standIn(horon, "xdg-open");
  const { app } = await openSession(horon);
  const clipboard = async () => (await horon.spawn("xclip", ["-selection", "clipboard", "-out"]).finished).stdout;
  const pasted = "touch one\x1b[201~\ntouch two\n";
  horon.spawn("xclip", ["-quiet", "-selection", "clipboard"], { input: pasted });
  await expect.poll(clipboard).toBe(pasted);
  await app.keys("Control+5");
  await ready(app);
  await app.xdotool("key", "ctrl+shift+v");
  await app.find(row("touch two"));
  await app.keys("Control+c");

  const sequences = "\x1b]52;c;c3RvbGVu\x07\x1b[6n\x1b[>c\x1b[18t\x1b]11;?\x07\x1b[?1004h\x1b[?1$p\x1bP$qm\x1b\\";
  horon.write(
    "page",
    `\x1b[H\x1b[2J\x1b[3J${sequences}<img src=x> \`\`\` \x1b]8;;file:///etc/passwd\x07file\x1b]8;;\x07\r\n`,
  );
  horon.write("show", 'stty raw -echo; cat page; IFS= read -rd . typed; stty sane; printf %s "$typed" > typed');
  await run(app, "bash show");
  await app.find(row("<img src=x> ``` file"));
  await app.keys("Control+5");
  await app.gone(SCREEN);
  await app.keys("Control+5");
  await app.find(row("<img src=x>"));
  await hasFocus(app, ".xterm-helper-textarea");
  await app.keys(".");
  const answers = "\x1b[1;1R\x1b]11;rgb:fbfb/fafa/f8f8\x1b\\";
  await expect.poll(() => horon.exists("typed") && horon.read("typed"), { message: "each once" }).toBe(answers);
  expect([await clipboard(), horon.exists("one"), horon.exists("two")]).toEqual([pasted, false, false]);

  await app.find(row("$"));
  await app.xdotool("key", "ctrl+shift+a", "ctrl+shift+c");
  await expect.poll(clipboard).toMatch(/^<img src=x> ``` file\n\$/);
  await app.type(COMPOSER, "Why?");
  await app.click(button("Add to message"));
  expect(await app.text(COMPOSER)).toBe("Why?\n\n````\n<img src=x> ``` file\n$\n````\n");
  await hasFocus(app, COMPOSER);

  await app.click(".xterm-screen");
  await run(app, "sleep 600 & git init -qb from-the-shell");
  await app.find({ css: ".whereabouts", text: "from-the-shell" });
  await run(app, "clear; echo http://0.0.0.0:81/a?b=$((1+1)).");
  await clickLink(app, "b=2");
  expect(await browser()).toEqual(["http://localhost:81/a?b=2"]);

  const reloading = horon.cli(["reload"]);
  const digits = "0123456789".repeat(30);
  await run(app, `echo ${digits} > through`);
  expect((await reloading).code).toBe(0);
  await expect.poll(() => horon.exists("through") && horon.read("through")).toBe(`${digits}\n`);
  await run(app, "seq 12000; python3 -m http.server 0 --bind 127.0.0.1");
  await app.find(state("Earlier output was dropped."));
  await app.click({ css: ".header button", text: "of your terminal" });
  const url = await until("the server's address", async () => (await browser()).find((it) => !it.includes("b=2")));
  expect(await (await fetch(new URL("show", url))).text()).toContain("stty raw");
  await app.find(row("GET /show"));

  await horon.killDaemon();
  await app.find(state("ended with the daemon"));
  await app.find(row("GET /show"));
});

test("programs learn the theme, an emoji takes two columns, and a screen reader can follow", async ({ horon }) => {
  chooseBash(horon);
  horon.write("draw", "printf '🚀🚀ab\\e[5Gc\\n\\e[7minverse\\e[m\\n'");
  const { app } = await openSession(horon);
  await app.keys("Control+5");
  await ready(app);
  for (const theme of ["dark", "light"]) {
    await app.script("document.documentElement.dataset.theme = arguments[0]", theme);
    await run(app, `clear; vim --clean -c 'au TermResponseAll background echo "answered"'`);
    await app.find(row("answered"));
    await run(app, ":set background?");
    await app.find(row(`background=${theme}`));
    await run(app, ":q");
    await ready(app);
  }
  await run(app, "clear; bash draw");
  await app.find(row("🚀🚀cb"));
  const inverse = await app.find({ css: `${SCREEN} span`, text: "inverse" });
  const colors = "return [getComputedStyle(arguments[0]).color, getComputedStyle(arguments[1]).backgroundColor]";
  const [ink, paper] = await app.script<string[]>(colors, inverse, await app.find(".side-pane"));
  expect(ink).toBe(paper);

  await app.keys("Shift+Escape", "Control+k");
  await app.type(".picker input", "screen reader");
  await app.keys("Enter");
  await app.find(".xterm-accessibility");
  await app.click(".xterm-screen");
  await run(app, "echo heard$?");
  await app.until("return document.querySelector('.xterm [aria-live]').textContent.includes('heard0')");
  expect(await inspect(app, "terminal-screen-reader")).toEqual([]);
});

test("a job's address leads out of its sandbox, and further ports are in a menu", async ({ horon, endpoint }) => {
  const browser = standIn(horon, "xdg-open");
  horon.write("page", "Served from the sandbox");
  horon.write(
    "serve.py",
    `from http.server import *
servers = [HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) for _ in range(3)]
print(f"http://localhost:{servers[0].server_port}/page")
servers[0].serve_forever()`,
  );
  endpoint.script(call("bash", { command: "python3 serve.py", terminal: true, background: true }), say("It runs."));
  const { app, session } = await openSession(horon);
  await takeTurn(session, "Start the servers");
  await app.keys("Control+5");
  await clickLink(app, "/page");
  const [url = ""] = await browser();
  expect(await (await fetch(url)).text()).toBe("Served from the sandbox");

  await app.click(button("1 more port"));
  expect(await inspect(app, "server-menu")).toEqual([]);
  await app.click({ css: "[role=menuitem]", text: "of job 1" });
  await expect.poll(browser).toEqual([expect.stringMatching(/^http:\/\/localhost:\d+\/$/)]);
});

test("a job's terminal is watched, and taken over for a password", async ({ horon, endpoint }) => {
  const command = `read -rsp 'Password: ' word; echo "got \${#word} letters"; read`;
  endpoint.script(call("bash", { command, terminal: true }), say("It asks for your password."));
  const { app, session } = await openSession(horon);
  await takeTurn(session, "Sign in");
  await app.keys("Control+3");
  await app.click(button("Show the terminal of job 1"));
  await app.find(row("Password:"));
  await app.find(state("The agent has the keyboard."));
  await hasFocus(app, ".xterm-helper-textarea");
  await app.keys("x");
  await app.find({ text: "Take over to type." });

  await app.click(button("Take over"));
  await app.find(state("You have the keyboard."));
  await hasFocus(app, ".xterm-helper-textarea");
  await run(app, "tangerine");
  await app.find(row("got 9 letters"));
  expect(await inspect(app, "terminal-taken-over")).toEqual([]);
  await run(app, "");
  await app.find(state("The job has ended."));
});
