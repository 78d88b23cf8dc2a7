// WebKitWebDriver, which starts the app and drives its web view, and the little of its protocol that tests need.

import { freePort } from "../../services/local/ports.js";
import type { Installation } from "./installation.ts";
import type { Program } from "./program.ts";
import { until } from "./until.ts";

export class WebDriverError extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(`${code}: ${message}`);
    this.code = code;
  }
}

export class WebDriver {
  /** The app is its child, and prints to its streams. */
  readonly program: Program;
  #base: string;

  private constructor(program: Program, port: number) {
    this.program = program;
    this.#base = `http://127.0.0.1:${port}`;
  }

  static async launch(horon: Installation, binary: string, args: string[]): Promise<WebDriver> {
    // The driver cannot be asked to choose its own port.
    const port = await freePort();
    const env = { TAURI_WEBVIEW_AUTOMATION: "true" };
    const driver = new WebDriver(horon.spawn("WebKitWebDriver", [`--port=${port}`], { env, group: true }), port);
    const session = async () => {
      await until("WebKitWebDriver to listen", () => driver.send("GET", "/status").catch(() => false));
      const capabilities = {
        alwaysMatch: { "webkitgtk:browserOptions": { binary, args }, timeouts: { script: 120_000 } },
      };
      return driver.send<{ sessionId: string }>("POST", "/session", { capabilities });
    };
    const ended = driver.program.finished.then(() => Promise.reject(new Error("WebKitWebDriver ended.")));
    const { sessionId } = await Promise.race([session(), ended]).catch((cause) => {
      throw new Error(`The window did not open:\n${driver.program.stderr}`, { cause });
    });
    driver.#base += `/session/${sessionId}`;
    return driver;
  }

  async send<Value = unknown>(method: "GET" | "POST", path: string, body: unknown = {}): Promise<Value> {
    const response = await fetch(this.#base + path, { method, body: method === "POST" ? JSON.stringify(body) : null });
    const { value } = await response.json();
    if (!response.ok) throw new WebDriverError(value.error, value.message);
    return value;
  }
}
