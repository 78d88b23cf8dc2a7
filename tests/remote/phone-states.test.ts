// The phone's page when things are not simple: a computer that sleeps, links that fail, and accounts and tabs that change.

import { randomBytes, randomUUID } from "node:crypto";
import { gzipSync } from "node:zlib";
import { onTestFinished } from "vitest";
import { call, expect, Installation, say, until } from "../harness/index.ts";
import { PNG } from "../harness/turns.ts";
import { titled } from "../window/steps.ts";
import { expectAbsent, test } from "./phone.ts";

const FIRST_SCREEN_BYTES = 300_000;

/** Runs in the page. The camera then shows this QR code. */
function holdUpCode(rows: string[]): void {
  const canvas = Object.assign(document.createElement("canvas"), { width: 640, height: 640 });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  const draw = () => {
    context.fillStyle = "white";
    context.fillRect(0, 0, 640, 640);
    context.fillStyle = "black";
    for (const [y, row] of rows.entries()) {
      for (const [x, square] of [...row].entries()) if (square === "1") context.fillRect(80 + x * 8, 80 + y * 8, 8, 8);
    }
  };
  setInterval(draw, 100);
  navigator.mediaDevices.getUserMedia = async () => canvas.captureStream();
}

test("prompts for a sleeping computer wait through reloads and without a network, and run once, in order", async ({
  mobile: phone,
  desk,
  deployment: { accounts, relay },
  person,
  horon,
  endpoint,
}) => {
  endpoint.fallback = say("Noted.");
  const { id, client } = await titled(horon, "Orchard");
  await phone.pair(desk, person);
  await phone.see("Orchard");
  await phone.worker();
  for (const each of [desk, client]) each.close();
  await horon.killDaemon();

  await phone.page.reload();
  await phone.see("desk is asleep or offline.");
  await phone.check("asleep-list");
  await phone.openSession("Orchard");
  await phone.see("This conversation is on desk");
  const before = relay.dump();
  await phone.send("First the mulberry");
  await phone.see("Waits at the relay until desk wakes.");
  expect(relay.dump().equals(before)).toBe(false);
  expectAbsent(["mulberry", id, horon.root], [relay.dump(), relay.logs(), await accounts.dump(), accounts.logs()]);

  await phone.context.setOffline(true);
  await phone.page.reload();
  await phone.see("The relay cannot be reached.");
  await phone.see("First the mulberry");
  await phone.send("Then the mistake");
  await phone.tap("Edit the waiting message");
  await expect.poll(() => phone.composer.inputValue()).toBe("Then the mistake");
  await phone.send("Then the medlar");
  await phone.see("Waits on this device");
  await phone.check("asleep-session");
  await phone.context.setOffline(false);
  await expect.poll(() => phone.page.getByText("Waits at the relay").count()).toBe(2);

  await phone.page.close();
  const awake = await horon.client();
  const prompts = async () => {
    const { events } = await awake.call("session.history", { session: id });
    return events.flatMap((event) => (event.type === "user_message" ? [event.text] : []));
  };
  await expect.poll(prompts).toEqual(["First the mulberry", "Then the medlar"]);

  // The page sends both again, as no letter is answered. The third follows them on the same channel.
  await phone.open();
  await phone.openSession("Orchard");
  await phone.see("Noted.");
  await phone.send("Last the sloe");
  await expect.poll(prompts).toEqual(["First the mulberry", "Then the medlar", "Last the sloe"]);
  await expect.poll(() => phone.storage()).not.toContain("medlar");
});

test("a session is worked by touch, within a paired device's rights, and the back gesture closes what is on top", async ({
  mobile: phone,
  desk,
  person,
  horon,
  endpoint,
}) => {
  endpoint.script(
    call("bash", { command: "touch outside", access: "full" }),
    say("As you wish.\n\n```sh\nls --almost-all --human-readable --time-style=long-iso\n```"),
  );
  const { id, events } = await titled(horon, "Orchard");
  await phone.pair(desk, person);
  const { page, composer } = phone;
  const isTyping = () => page.evaluate(() => document.activeElement?.matches("input, textarea"));
  await phone.openSession("Orchard");
  await phone.see("Nothing here yet");
  expect(await isTyping()).toBe(false);

  // Each is small enough to keep its bytes. Together they exceed a channel's credit, so both ends must give credit back.
  const images = [1, 2].map(() => Buffer.concat([Buffer.from(PNG, "base64"), randomBytes(600_000)]));
  await page
    .locator("input[type=file]")
    .setInputFiles(images.map((buffer) => ({ name: "a.png", mimeType: "image/png", buffer })));
  await composer.tap();
  await page.keyboard.type("One\nTwo");
  await page.getByAltText("Attachment 2").waitFor();
  await phone.tap("Send");
  expect((await events.next("user_message")).text).toBe("One\nTwo");
  const shown = () =>
    page.locator(".pictures img").evaluateAll((all) => all.map((it) => it.getAttribute("src")).join());
  await expect
    .poll(async () => {
      const sources = await shown();
      return images.map((image) => sources.includes(image.toString("base64")));
    })
    .toEqual([true, true]);

  await phone.see("This device cannot grant full access. Allow it at desk.");
  expect(await page.getByLabel("Approval").getByRole("button", { name: /llow/ }).count()).toBe(0);
  await composer.fill("Later");
  await phone.check("full-access");
  // A notch, a bar for gestures, and what a keyboard leaves of the screen.
  const devtools = await phone.context.newCDPSession(page);
  await devtools.send("Emulation.setSafeAreaInsetsOverride", { insets: { top: 40, bottom: 30 } });
  await page.setViewportSize({ width: 360, height: 480 });
  await phone.check("keyboard");
  const edges = async (name: string | RegExp) => {
    const { y = 0, height = 0 } = (await phone.button(name).boundingBox()) ?? {};
    return { top: y, bottom: y + height };
  };
  expect((await edges(/^Show the sidebar/)).top).toBeGreaterThanOrEqual(40);
  expect((await page.locator(".question > .card").boundingBox())?.height).toBeGreaterThanOrEqual(64);
  expect((await edges("Queue for after this turn")).bottom).toBeLessThanOrEqual(480 - 30);
  const { y = 0, height = 0 } = (await page.getByLabel("Approval").boundingBox()) ?? {};
  expect((await edges("Deny with my message")).bottom).toBeLessThanOrEqual(y + height);
  await page.setViewportSize({ width: 360, height: 740 });
  // Two taps as iOS reports them, each as a first click.
  await phone.button("Queue for after this turn").tap();
  await page.locator(".queue li").waitFor();
  const taken = await phone.button("Remove from the queue").evaluate((button) => {
    const tap = () => {
      button.dispatchEvent(new PointerEvent("pointerdown", { bubbles: true, pointerType: "touch" }));
      return button.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1 }));
    };
    return [tap(), tap()];
  });
  expect(taken).toEqual([true, false]);
  await phone.see("Removed from the queue.");
  await phone.tap("Dismiss");
  await phone.tap("Deny");
  await phone.see("As you wish.");
  expect(await isTyping()).toBe(false);

  await desk.call("session.update", { session: id, settings: { mode: "full" } });
  await composer.fill("Refused, and kept");
  await phone.tap("Send");
  await phone.see("This session has full access");
  expect(await composer.inputValue()).toBe("Refused, and kept");
  await phone.check("refused");

  await phone.tap(/^Model:/);
  await page.getByRole("option").first().waitFor();
  await phone.check("models");
  expect(await isTyping()).toBe(false);
  await page.goBack();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await phone.tap("Changes");
  await phone.see("No changes to review");
  await page.getByRole("tab", { name: "Sent" }).tap();
  await page.locator(".side-pane .pane-scroll").waitFor();
  await phone.check("sent");
  await page.locator(".side-pane li > button").first().tap();
  await page.locator(".part-head").first().waitFor();
  await phone.check("request");
  await page.goBack();
  await phone.see("As you wish.");
  await page.goBack();
  await phone.see("desk · Connected");
  expect(await page.evaluate(() => history.state)).toBeNull();
  for (const [button, name] of Object.entries({ "Open a folder": "folders", Usage: "usage", Settings: "general" })) {
    await phone.tap(button);
    await page.getByRole("dialog").waitFor();
    await page.locator(".pane-loading").waitFor({ state: "detached" });
    await phone.check(name);
    await page.goBack();
    await page.getByRole("dialog").waitFor({ state: "detached" });
  }
});

test("a link outlasts signing up through a mail, and one that cannot be used says why", async ({
  mobile: phone,
  desk: othersDesk,
  deployment,
  horon,
}) => {
  const { accounts } = deployment;
  const newcomer = { email: `${randomUUID()}@example.com`, password: randomUUID() };
  const signUp = await phone.open((await othersDesk.call("remote.pair", {})).link);
  await signUp.getByRole("link", { name: "Create an account" }).tap();
  await phone.see("Name (optional)");
  const mail = await accounts.mailAfter(newcomer.email, () => phone.signIn(newcomer, "Create account"));
  const page = await phone.open(mail.link);
  await page.getByLabel("Password", { exact: true }).fill(newcomer.password);
  await phone.tap("Sign in");
  await phone.see("Your account has no such computer.");
  expect(await phone.button("Pair").isDisabled()).toBe(true);
  await phone.check("anothers-link");
  await phone.tap("Cancel");
  await phone.see("Pair your first computer");
  await phone.check("first");

  othersDesk.close();
  await horon.cli(["stop"]);
  const desk = await deployment.publish(horon, await accounts.signIn(newcomer));
  const withdrawn = (await desk.call("remote.pair", {})).link;
  const { link, qr } = await desk.call("remote.pair", {});
  const field = page.getByLabel("Or paste its link");
  const paste = (text: string) => field.fill(text).then(() => phone.tap("Continue"));
  await paste(link.slice(0, -9));
  await phone.see("This is not a whole pairing link.");
  expect(await field.inputValue()).toBe(link.slice(0, -9));
  await phone.check("damaged-link");
  await paste(link.replace(deployment.url, "https://horon.invalid"));
  await phone.see("This link is for https://horon.invalid.");
  await paste(withdrawn);
  await phone.tap("Pair");
  await phone.see("This link was used already, or is more than ten minutes old.");

  await page.evaluate(holdUpCode, qr);
  await phone.tap("Scan the code");
  await phone.tap("Pair");
  await phone.see("desk · Connected");

  await desk.call("remote.revoke", { device: "Browser" });
  await phone.tap("Pair again");
  await paste((await desk.call("remote.pair", {})).link);
  await phone.tap("Pair");
  await phone.see("desk · Connected");

  await page.goto(link);
  await phone.see("Pair with desk?");
  await page.clock.setFixedTime(Date.now() + 11 * 60_000);
  await page.reload();
  await phone.see("more than ten minutes old");
  expect(await phone.storage()).not.toContain("#pair=");
});

test("another tab, another account and signing out each stop the page, and unpairing leaves nothing", async ({
  mobile: phone,
  desk,
  deployment,
  person,
  horon,
  endpoint,
}) => {
  const { accounts, relay, url } = deployment;
  await titled(horon, "Orchard");
  await phone.pair(desk, person);
  await phone.openSession("Orchard");
  await phone.composer.fill("A draft on greengages");
  const first = phone.page;
  const second = await phone.open();
  await phone.see("desk · Connected");
  phone.page = first;
  await phone.see("Horon is open in another tab");
  await phone.check("another-tab");
  await phone.tap("Use it here");
  await second.getByText("Horon is open in another tab").waitFor();
  await second.close();

  await phone.setSession(await accounts.signUp());
  await first.reload();
  await phone.see("Another account is signed in");
  await phone.check("another-account");
  await first.getByRole("link", { name: "Switch account" }).tap();
  await phone.signIn(person);
  await phone.see("desk · Connected");

  await phone.context.clearCookies();
  await relay.restart();
  await phone.see("You are signed out");
  await first.getByRole("link", { name: "Sign in" }).tap();
  await first.waitForURL(`${url}/sign-in?next=/app/`);
  await phone.signIn(person);

  const openSettings = async () => {
    await phone.tap("Settings");
    await first.getByRole("tab", { name: "This device" }).tap();
  };
  const other = new Installation(endpoint);
  onTestFinished(() => other.dispose());
  const laptop = await deployment.publish(other, person, "laptop");
  await phone.tap("Turn on notifications");
  await openSettings();
  await phone.tap("Pair a computer");
  await first.getByLabel("Or paste its link").fill((await laptop.call("remote.pair", {})).link);
  await phone.tap("Continue");
  await phone.tap("Pair");
  await first.getByRole("region", { name: "laptop" }).waitFor();
  const devices = () => Promise.all([desk, laptop].map(async (each) => (await each.call("remote.get", {})).devices));
  await expect.poll(devices).toMatchObject([[{ push: true }], [{ push: true }]]);
  await phone.check("two-computers");
  await openSettings();
  await first.getByRole("switch", { name: "Notifications" }).tap();
  await expect.poll(devices).toMatchObject([[{ push: false }], [{ push: false }]]);
  await phone.check("settings");
  const isExtractable = () =>
    new Promise((resolve) => {
      const opening = indexedDB.open("keyval-store");
      opening.onsuccess = () => {
        const reading = opening.result.transaction("keyval").objectStore("keyval").get("identity");
        reading.onsuccess = () => resolve(reading.result?.keys.privateKey.extractable);
      };
    });
  expect(await first.evaluate(isExtractable)).toBe(false);
  expect(await phone.storage()).toMatch(/greengages.*Orchard/);
  await phone.tap("Unpair desk");
  await phone.check("unpair");
  await phone.tap("Unpair");
  await expect.poll(() => phone.storage()).not.toMatch(/greengages|Orchard/);
  await phone.tap("Unpair laptop");
  await Promise.all([first.waitForEvent("load"), phone.tap("Unpair")]);
  await phone.see("Pair your first computer");
  expect(await devices()).toEqual([[], []]);
  expect(await first.evaluate(isExtractable)).toBeUndefined();
  expectAbsent([horon.root, other.root], [await phone.storage()]);
});

test("a first visit loads at most 300 kB up to the list of sessions, and the page can be installed", async ({
  mobile: phone,
  desk,
  person,
  horon,
}) => {
  await titled(horon, "Orchard");
  const sizes = new Map<string, Promise<number>>();
  phone.context.on("response", (response) => {
    // Each file counts once, as the service worker gets its copy from the browser's cache.
    if (!sizes.has(response.url())) sizes.set(response.url(), compressedSize(response.url()));
  });
  const compressedSize = async (url: string) => gzipSync(await (await fetch(url)).arrayBuffer()).length;
  await phone.setSession(person);
  await phone.open();
  await phone.see("Pair your first computer");
  await phone.pair(desk, person);
  await phone.see("Orchard");
  await phone.worker();
  await until("the fonts", () => phone.page.evaluate(() => document.fonts.status === "loaded"));

  const devtools = await phone.context.newCDPSession(phone.page);
  const manifest = await devtools.send("Page.getAppManifest");
  expect(manifest.errors).toEqual([]);
  const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
  expect(installabilityErrors.map(({ errorId }) => errorId).filter((id) => id !== "in-incognito")).toEqual([]);
  // The browser itself fetches these, and tells no page.
  for (const name of ["manifest.webmanifest", "icon-256.png", "sw.js"]) {
    const { href } = new URL(name, manifest.url);
    sizes.set(href, compressedSize(href));
  }

  const total = (await Promise.all(sizes.values())).reduce((sum, size) => sum + size);
  console.log(`The first screen takes ${sizes.size} requests and ${Math.round(total / 1000)} kB.`);
  expect([...sizes.keys()].join()).toMatch(/(?=.*inter-latin)(?=.*Conversation)/);
  expect(total).toBeLessThanOrEqual(FIRST_SCREEN_BYTES);
});
