// Signing in to an MCP server and out of it, in the settings.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { HostedMcp } from "../harness/hosted-mcp.ts";
import { AppWindow, expect, seriousFindings, startKeyring, test } from "../harness/index.ts";
import { button, standIn } from "./steps.ts";

const SIGN_IN = 'button[aria-label="Sign in to tracker"]:enabled';

test("the shell receives the browser, after one attempt that is cancelled and one that is refused", async ({
  horon,
  onTestFinished,
}) => {
  await startKeyring(horon);
  const hosted = await HostedMcp.start();
  onTestFinished(() => hosted.close());
  horon.configure({ tables: hosted.table() });
  const browser = standIn(horon, "xdg-open");
  const app = await AppWindow.open(horon);
  const begin = async () => {
    rmSync(join(horon.root, "xdg-open.notes"), { force: true });
    await app.click(SIGN_IN);
    const [page = ""] = await browser();
    return page;
  };
  await app.click("button[aria-label=Settings]");
  await app.click({ css: "[role=tab]", text: "MCP servers" });
  await app.click(button("Start all"));
  await app.find(SIGN_IN);

  const redirect = new URL(await begin()).searchParams.get("redirect_uri") ?? "";
  await app.find({ css: ".server-sign-in", text: "in your browser" });

  expect(await seriousFindings(app)).toEqual([]);
  expect((await fetch(redirect)).status).toBe(400);
  await app.click(button("Cancel"));
  await app.gone(".server-sign-in");

  const second = await begin();
  // The port was closed, or it could not have been opened again.
  expect(new URL(second).searchParams.get("redirect_uri")).toBe(redirect);
  await fetch(await hosted.oauth.visit(second, "deny"));
  await app.find({ css: "[role=alert]", text: "access_denied" });

  await fetch(await hosted.oauth.visit(await begin()));
  await app.find(".server-status[data-status=running]");
  await app.find({ css: ".server-tools summary", text: "3 tools" });
  expect(await seriousFindings(app)).toEqual([]);

  const token = hosted.authorizations.at(-1);

  await app.click('button[aria-label="Sign out of tracker"]');
  await app.find(SIGN_IN);
  expect(await hosted.oauth.accepts(token)).toBe(false);
});
