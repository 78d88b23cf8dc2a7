// The real window on a private desktop, driven as a person would. It needs no Vitest, so scripts use it too.

import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { closeWindow, findWindow, startDesktop } from "./desktop.ts";
import { builtBinary, type Installation } from "./installation.ts";
import { until } from "./until.ts";
import { WebDriver, WebDriverError } from "./webdriver.ts";

/** A CSS selector, or the innermost visible element under one whose text or label contains `text`. */
export type Target = string | { css?: string; text: string };

export interface WindowOptions {
  /** By default the debug build's `horon-desktop`, or `HORON_DESKTOP_BIN`. */
  binary?: string;
  args?: string[];
  /** The desktop's theme. */
  theme?: "light" | "dark";
}

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
type Handle = Record<typeof ELEMENT, string>;

// biome-ignore format: a table
const KEYS: Record<string, string> = {
  Backspace: "\ue003", Tab: "\ue004", Enter: "\ue006", Shift: "\ue008", Control: "\ue009", Alt: "\ue00a",
  Escape: "\ue00c", Space: " ", PageUp: "\ue00e", PageDown: "\ue00f", End: "\ue010", Home: "\ue011",
  ArrowLeft: "\ue012", ArrowUp: "\ue013", ArrowRight: "\ue014", ArrowDown: "\ue015", Delete: "\ue017", F2: "\ue032",
};

const SEARCH = `
  const [css, text] = arguments;
  const reads = (element) => (element.getAttribute("aria-label") ?? "") + "\\n" + element.textContent;
  const found = [...document.querySelectorAll(css)].filter(
    (element) => element.getClientRects().length > 0 && (text === null || reads(element).includes(text)),
  );
  return text === null ? found : found.filter((outer) => !found.some((inner) => inner !== outer && outer.contains(inner)));
`;

const REDRAWN = new Set([
  "stale element reference",
  "no such element",
  "element not interactable",
  "element click intercepted",
]);

function unlessRedrawn(error: unknown): undefined {
  if (!(error instanceof WebDriverError && REDRAWN.has(error.code))) throw error;
}

export function desktopBinary(): string {
  return builtBinary("horon-desktop", "HORON_DESKTOP_BIN");
}

export class AppWindow {
  readonly #horon: Installation;
  readonly #options: WindowOptions;
  #driver: WebDriver;

  private constructor(horon: Installation, options: WindowOptions, driver: WebDriver) {
    this.#horon = horon;
    this.#options = options;
    this.#driver = driver;
  }

  /** Starts the app and returns once its page has loaded. Disposing of the installation ends it. */
  static async open(horon: Installation, options: WindowOptions = {}): Promise<AppWindow> {
    await startDesktop(horon);
    horon.env.HORON_WEB_DIST ??= process.env.HORON_WEB_DIST;
    horon.env.GTK_THEME = options.theme === "dark" ? "Adwaita:dark" : "Adwaita";
    const driver = await WebDriver.launch(horon, options.binary ?? desktopBinary(), options.args ?? []);
    const window = new AppWindow(horon, options, driver);
    await window.until("return location.href !== 'about:blank' && document.readyState === 'complete'");
    await window.focus();
    return window;
  }

  /** What the app has printed. */
  get log(): string {
    return this.#driver.program.stderr;
  }

  /** The app's process id. Its web view's processes are its children. */
  async pid(): Promise<number> {
    return Number(await this.xdotool("getwindowpid", await this.#id()));
  }

  /** Runs a function body in the page, with `arguments`. A promise that it returns is awaited. */
  script<Value = unknown>(body: string, ...args: unknown[]): Promise<Value> {
    return this.#driver.send("POST", "/execute/sync", { script: body, args });
  }

  /** Runs a function body in the page until it returns something truthy. */
  until<Value = unknown>(body: string, ...args: unknown[]): Promise<Value> {
    return this.#until(body, () => this.script<Value>(body, ...args));
  }

  /** Waits for a visible element, and gives a handle that `script` takes as an argument. */
  find(target: Target): Promise<Handle> {
    return this.#until(JSON.stringify(target), async () => (await this.#search(target))[0]);
  }

  /** Waits until no such element is visible. */
  async gone(target: Target): Promise<void> {
    await this.#until(`the end of ${JSON.stringify(target)}`, async () => (await this.count(target)) === 0);
  }

  /** How many such elements are visible now. */
  async count(target: Target): Promise<number> {
    return (await this.#search(target)).length;
  }

  /** An element's visible text, or a field's value. */
  async text(target: Target = "body"): Promise<string> {
    const body =
      "const [it] = arguments; return it.matches('input, textarea, select') ? it.value : it.innerText.trim()";
    return this.#act(target, (element) => this.script(body, element));
  }

  /** The text of each element that matches now, visible or not. */
  texts(css: string): Promise<string[]> {
    return this.script("return [...document.querySelectorAll(arguments[0])].map((it) => it.textContent)", css);
  }

  async click(target: Target): Promise<void> {
    await this.#act(target, (element) => this.#driver.send("POST", `/element/${element[ELEMENT]}/click`));
  }

  async hover(target: Target): Promise<void> {
    await this.#act(target, (origin) => {
      const actions = [{ type: "pointer", id: "mouse", actions: [{ type: "pointerMove", origin, x: 0, y: 0 }] }];
      return this.#driver.send("POST", "/actions", { actions });
    });
  }

  /** Types into an element, or with null into whatever has the focus. */
  async type(target: Target | null, text: string): Promise<void> {
    await this.#act(target ?? ":focus", (element) =>
      this.#driver.send("POST", `/element/${element[ELEMENT]}/value`, { text }),
    );
  }

  /** Presses keys or chords in turn: `keys("Control+k", "ArrowDown", "Enter")`. */
  async keys(...chords: string[]): Promise<void> {
    for (const chord of chords) {
      const values = chord.split(/\+(?=.)/).map((name) => {
        if (!KEYS[name] && [...name].length > 1) throw new Error(`There is no key named ${name}.`);
        return KEYS[name] ?? name;
      });
      const actions = [
        ...values.map((value) => ({ type: "keyDown", value })),
        ...values.toReversed().map((value) => ({ type: "keyUp", value })),
      ];
      await this.#driver.send("POST", "/actions", { actions: [{ type: "key", id: "keyboard", actions }] });
    }
  }

  async resize(width: number, height: number): Promise<void> {
    const id = await this.#id();
    await this.xdotool("windowmove", id, "0", "0", "windowsize", id, `${width}`, `${height}`);
    await this.until("return innerWidth === arguments[0] && innerHeight === arguments[1]", width, height);
  }

  /** Gives the window the keyboard's focus, as a window manager would. */
  async focus(): Promise<void> {
    await this.xdotool("windowfocus", "--sync", await this.#id());
  }

  /** Saves what the display shows of the window. The driver's own screenshot never returns from the software renderer. */
  async screenshot(path: string): Promise<void> {
    mkdirSync(dirname(path), { recursive: true });
    await this.#run("import", ["-silent", "-window", await this.#id(), path]);
  }

  /** Presses the window's close button, and waits for the app to end, as it does where there is no tray. */
  async close(): Promise<void> {
    const ps = async (...args: string[]) => (await this.#horon.spawn("ps", args).finished).stdout;
    const pid = await this.pid();
    const webView = (await ps("-o", "pid=,comm=", "--ppid", `${pid}`)).match(/\d+(?= WebKit)/g) ?? [];
    await closeWindow(this.#horon, await this.#id());
    await until("the app to end", async () => !/^[^Z]/m.test(await ps("-o", "stat=", "-p", [pid, ...webView].join())));
  }

  /** Ends the app as a crash would. The daemon lives on. */
  kill(): Promise<void> {
    return this.#driver.program.kill("SIGKILL");
  }

  /** Kills the app if it runs, and starts it again. */
  async reopen(options: WindowOptions = this.#options): Promise<void> {
    await this.kill();
    this.#driver = (await AppWindow.open(this.#horon, options)).#driver;
  }

  /** Acts on the display itself, which native dialogs need. */
  xdotool(...args: string[]): Promise<string> {
    return this.#run("xdotool", args);
  }

  async #run(program: string, args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.#horon.spawn(program, args).finished;
    if (code !== 0) throw new Error(`${program} ${args.join(" ")} failed: ${stderr}`);
    return stdout.trim();
  }

  #id(): Promise<string> {
    return until("the window", () => findWindow(this.#horon));
  }

  /** The driver fails if an element leaves the page between being found and being given a handle. */
  #search(target: Target): Promise<Handle[]> {
    const { css = "body *", text = null } = typeof target === "string" ? { css: target } : target;
    return until("a settled page", () => this.script<Handle[]>(SEARCH, css, text).catch(unlessRedrawn));
  }

  /** Tries again if the page drew the element anew, or still covers it. */
  async #act<Value>(target: Target, action: (element: Handle) => Promise<Value>): Promise<Value> {
    const [value] = await this.#until(`a usable ${JSON.stringify(target)}`, async () => {
      const [element] = await this.#search(target);
      return element && action(element).then((value) => [value] as const, unlessRedrawn);
    });
    return value;
  }

  async #until<Value>(what: string, ask: () => Promise<Value>): ReturnType<typeof until<Value>> {
    try {
      return await until(what, ask);
    } catch (cause) {
      const page = await this.script("return document.body.innerText.slice(-2000)").catch(() => "(no answer)");
      throw new Error(`${(cause as Error).message}\nThe page says:\n${page}`, { cause });
    }
  }
}
