// From a pairing link to a revoked phone, through the real account service, relay and daemon.

import { onTestFinished } from "vitest";
import type { Person } from "../harness/account.ts";
import { launchChromium } from "../harness/chromium.ts";
import { Deployment } from "../harness/deployment.ts";
import { call, type Endpoint, expect, Follower, Gate, type Installation, say } from "../harness/index.ts";
import { Postgres } from "../harness/postgres.ts";
import { Relay } from "../harness/relay.ts";
import { expectAbsent, Phone, test } from "./phone.ts";

const PROMPT = "Rename the marmalade constant";
const REPLY = ["The gooseberry is renamed,", " and the quince stays.", " Nothing else uses the damson."] as const;
const FILE = "src/preserves.ts";
const [BEFORE, AFTER] = ["export const elderflower = 1;\n", "export const blackcurrant = 1;\n"];
const NAME = "<b>Pocket</b>";

interface Journey {
  phone: Phone;
  deployment: Deployment;
  person: Person;
  horon: Installation;
  endpoint: Endpoint;
  /** Runs while the reply is half written. `goOn` lets the model write the rest. */
  inMidTurn?(goOn: () => Promise<unknown>): Promise<void>;
  /** Is given each screen on the way. */
  check?(name: string): Promise<void>;
  /** What further nodes and databases hold. */
  alsoKept?(): Promise<(string | Buffer)[]>;
}

async function travel({ phone, deployment, person, horon, endpoint, inMidTurn, check, alsoKept }: Journey) {
  const gate = new Gate();
  horon.write(FILE, BEFORE);
  horon.commitProject();
  endpoint.script(
    call("read", { path: FILE }),
    call("write", { path: FILE, content: AFTER }),
    say(REPLY[0], gate.wait, REPLY[1], REPLY[2]),
  );
  const desk = await deployment.publish(horon, person);
  const { link } = await desk.call("remote.pair", {});

  const page = await phone.open(link);
  await phone.signIn(person);
  await phone.see("Pair with desk?");
  await page.getByLabel("This device's name").fill(NAME);
  await check?.("pair");
  expect((await desk.call("remote.get", {})).devices).toEqual([]);
  await phone.tap("Pair");
  await phone.see("desk · Connected");
  await check?.("paired");
  await phone.tap("Turn on notifications");
  const device = async () => (await desk.call("remote.get", {})).devices[0];
  await expect.poll(device).toMatchObject({ name: NAME, connected: true, push: true });

  await phone.tap("New session");
  await phone.see("What shall we do in project?");
  await phone.tap(/^Mode:/);
  await page.getByRole("menuitemradio").first().waitFor();
  await check?.("modes");
  expect(await page.getByRole("menuitemradio").allInnerTexts()).toEqual(
    ["Read-only", "Plan", "Ask", "Workspace"].map((mode) => expect.stringMatching(`^${mode}`)),
  );
  await page.getByRole("menuitemradio", { name: /^Ask/ }).tap();
  await check?.("new");
  await phone.send(PROMPT);
  await phone.see("Change preserves.ts?");
  await page.goBack();
  await page.getByRole("region", { name: "Sessions that need you" }).waitFor();
  await check?.("needs-you");

  const question = await phone.push.arrival({ kind: "question" });
  const { session, title, body } = question.payload;
  const events = await Follower.start(desk, session);
  expect(await phone.deliver(question)).toEqual({ title, body });
  await phone.tapNotification();
  await phone.see("Change preserves.ts?");
  await check?.("approval");
  expect(await phone.button(/^Always/).count()).toBe(0);
  await phone.tap("Allow");

  await phone.see(REPLY[0]);
  const goOn = () => {
    gate.open();
    return events.next("turn_ended");
  };
  await (inMidTurn ? inMidTurn(goOn) : goOn());
  await phone.see(REPLY[2]);
  expect(await page.locator(".reply").allInnerTexts()).toEqual([REPLY.join("")]);
  expect(await page.locator(".user-message").allInnerTexts()).toEqual([PROMPT]);
  expect((await phone.push.arrival({ kind: "ended" })).payload.session).toBe(session);
  expect(horon.read(FILE)).toBe(AFTER);
  await check?.("conversation");

  await phone.tap("Changes");
  const pane = page.getByRole("complementary");
  await pane.locator(".diff-line[data-kind=added]", { hasText: AFTER.trim() }).waitFor();
  await pane.locator(".diff-line[data-kind=removed]", { hasText: BEFORE.trim() }).waitFor();
  await pane.locator(".diff-line[data-kind=added]").tap();
  await pane.getByLabel("Your comment on line 1").fill("Too long a name");
  await check?.("changes");
  await phone.tap("Undo");
  await phone.see("All undone");
  expect(horon.read(FILE)).toBe(BEFORE);
  await page.goBack();

  await desk.call("remote.revoke", { device: NAME });
  await phone.see("desk has revoked this device.");
  await check?.("revoked");
  await phone.send("Go on regardless");
  await phone.see("Waits on this device");
  expect(events.all("user_message").map(({ text }) => text)).toEqual([PROMPT]);

  const { accounts, relay } = deployment;
  const kept = [await accounts.dump(), accounts.logs(), relay.dump(), relay.logs(), ...((await alsoKept?.()) ?? [])];
  // The registry has the device's name, so a search of these does find what is there.
  expect(() => expectAbsent([NAME], kept)).toThrow();
  const secret = link.split("#pair=")[1]?.slice(-40) ?? "";
  const words = ["marmalade", "gooseberry", "elderflower", "blackcurrant", "preserves.ts", horon.root, session, secret];
  expectAbsent(words, [...kept, ...phone.requests, ...phone.push.pushed.map(({ body }) => body)]);
  const history = await (await phone.context.newCDPSession(page)).send("Page.getNavigationHistory");
  expectAbsent([secret], [JSON.stringify(history.entries.map(({ url }) => url)), await phone.storage()]);
}

test("a phone signs in, pairs, prompts, is notified, approves, reviews and undoes, until it is revoked", async ({
  mobile: phone,
  deployment,
  person,
  horon,
  endpoint,
}) => {
  await travel({ phone, deployment, person, horon, endpoint, check: (name) => phone.check(name) });
});

test("nothing is lost or repeated if the relay is killed in mid-turn", async ({
  mobile: phone,
  deployment,
  person,
  horon,
  endpoint,
}) => {
  const inMidTurn = async (goOn: () => Promise<unknown>) => {
    await deployment.relay.kill();
    await phone.see("The relay cannot be reached.");
    await goOn();
    await deployment.relay.restart();
  };
  await travel({ phone, deployment, person, horon, endpoint, inMidTurn });
});

test("the phone and the computer may be on different nodes", async ({ horon, endpoint }) => {
  const postgres = await Postgres.start();
  onTestFinished(() => postgres.close());
  const deployment = await Deployment.start({ relay: { database: postgres.url } });
  onTestFinished(() => deployment.close());
  const other = await Relay.start({ issuer: deployment.url, database: postgres.url });
  onTestFinished(() => other.close());
  // As a load balancer would, this gives the browser the other node for the relay's one address.
  const [first, second] = [deployment.relay, other].map(({ url }) => new URL(url).host);
  const browser = await launchChromium([`--host-resolver-rules=MAP ${first} ${second}, MAP *.* ~NOTFOUND`]);
  const phone = await Phone.start(browser, deployment);
  onTestFinished(() => phone.close().finally(() => browser.close()));

  const inMidTurn = async (goOn: () => Promise<unknown>) => {
    expect([await deployment.relay.metric("devices"), await other.metric("devices")]).toEqual([1, 1]);
    await goOn();
  };
  const alsoKept = async () => [await postgres.dump(), other.logs()];
  await travel({ phone, deployment, person: await deployment.accounts.signUp(), horon, endpoint, inMidTurn, alsoKept });
});
