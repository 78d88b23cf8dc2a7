// What the window's tests share: how to find its usual parts, and the steps that most of them begin with.

import { join } from "node:path";
import type { Settings } from "@horon/sdk";
import { seriousFindings } from "../harness/axe.ts";
import type { Conversation, Installation } from "../harness/installation.ts";
import { until } from "../harness/until.ts";
import { AppWindow, type Target, type WindowOptions } from "../harness/window.ts";

export const COMPOSER = "textarea[aria-label=Message]";
export const APPROVAL = "[aria-label=Approval]";
/** The question, once it has been on screen long enough to take an answer. */
export const ARMED = `${APPROVAL}:has([data-armed=true])`;
export const QUESTIONS = "[aria-label=Questions]:has([data-armed=true])";
export const PROPOSED_PLAN = "[aria-label='Proposed plan']:has([data-armed=true])";
export const CONFIRM = ".dialog-foot button:last-child";

export const button = (text: string): Target => ({ css: "button", text });
export const inDialog = (text: string): Target => ({ css: ".dialog button:enabled", text });
export const alert = (text: string): Target => ({ css: "[role=alert]", text });
export const option = (text: string): Target => ({ css: "[role=option]", text });
export const toast = (text: string): Target => ({ css: ".toast", text });

/** Opens the window on a new session. */
export async function openSession(horon: Installation, settings?: Settings, options?: WindowOptions) {
  const session = await horon.session(settings);
  return { session, app: await openOn(horon, session, options) };
}

export async function openOn(horon: Installation, { id }: Conversation, options?: WindowOptions): Promise<AppWindow> {
  const app = await AppWindow.open(horon, { ...options, args: ["--session", id] });
  await app.find(".transcript");
  return app;
}

/** Loads the page anew, and returns once the new one is drawn. */
export async function reload(app: AppWindow): Promise<void> {
  await app.script("window.replaced = true; location.reload()");
  await app.until("return !window.replaced && document.querySelector('.frame') !== null");
}

/** Gives the screen's serious faults of accessibility. With `HORON_SCREENSHOTS`, it saves the screen in both themes. */
export async function inspect(app: AppWindow, name: string): Promise<string[]> {
  const folder = process.env.HORON_SCREENSHOTS;
  const findings: string[] = [];
  for (const theme of folder ? ["dark", "light"] : []) {
    await app.script("document.documentElement.dataset.theme = arguments[0]", theme);
    findings.push(...(await seriousFindings(app)));
    await app.screenshot(join(String(folder), `${name}-${theme}.png`));
  }
  return folder ? findings : seriousFindings(app);
}

/** Types a message, and returns once the daemon has it. */
export async function send(app: AppWindow, text: string, keys = "Enter"): Promise<void> {
  await app.type(COMPOSER, text);
  await app.keys(keys);
  await until("the message to go", async () => (await app.text(COMPOSER)) === "");
}

/** A session with a title, which the daemon then does not ask the model for. */
export async function titled(horon: Installation, title: string, settings?: Settings): Promise<Conversation> {
  const session = await horon.session(settings);
  await session.client.call("session.update", { session: session.id, tags: { title } });
  return session;
}

export async function takeTurn(session: Conversation, prompt: string): Promise<void> {
  await session.prompt(prompt);
  await session.events.next("turn_ended");
}

/** Puts a program on the path that only notes its arguments, and gives the way to wait for them. */
export function standIn(horon: Installation, name: string): () => Promise<string[]> {
  const notes = join(horon.root, `${name}.notes`);
  const script = `#!/bin/sh\nprintf '%s\\n' "$@" > ${notes}.new && mv ${notes}.new ${notes}\n`;
  horon.writeProgram(join(horon.root, "bin", name), script);
  horon.env.PATH = `${horon.root}/bin:${horon.env.PATH}`;
  return async () => (await until(name, () => horon.exists(notes) && horon.read(notes))).trim().split("\n");
}
