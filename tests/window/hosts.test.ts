// Commands' connections in the real window: the question about a host, and the record in Sent.

import type { RequestListener, ServerResponse } from "node:http";
import { onTestFinished } from "vitest";
import { type AppWindow, call, expect, Gate, Panel, say, seriousFindings, test, until } from "../harness/index.ts";
import { type Site, startSite } from "./sites.ts";
import { APPROVAL, ARMED, button, COMPOSER, openOn, openSession, reload, send, takeTurn, titled } from "./steps.ts";

const NEEDS_YOU = ".session .mark[aria-label='Needs you']";

const asking = ({ host }: Site) => ({ css: ARMED, text: `Connect to ${host}?` });
/** Starts a command once the test has written a file. */
const after = (file: string, command: string) => `until [ -e ${file} ]; do sleep 0.05; done; ${command}`;

async function site(serve?: RequestListener): Promise<Site> {
  const started = await startSite(serve);
  onTestFinished(started.close);
  return started;
}

/** Presses Enter and Escape, and clicks Allow, in the very moment that the question changes or goes. */
function pounce(app: AppWindow): Promise<unknown> {
  return app.script(`
    const question = () => document.querySelector(".question h2")?.textContent;
    const before = question();
    window.pounced = false;
    const watch = new MutationObserver(() => {
      if (question() === before) return;
      watch.disconnect();
      setTimeout(() => {
        const composer = document.querySelector("[data-home-focus]");
        for (const key of ["Enter", "Escape"]) {
          composer.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }));
        }
        document.querySelector(".question footer button")?.click();
        pounced = true;
      });
    });
    watch.observe(document.body, { childList: true, subtree: true });`);
}

test("a host is allowed for the session or always, or denied with a reason", async ({ horon, endpoint }) => {
  const [first, second, third] = [await site(), await site(), await site()];
  const fetches = [first, first, second, third].map(({ curl }) => call("bash", { command: curl() }));
  endpoint.script(...fetches, say("Fetched."));
  const { app, session } = await openSession(horon);
  await send(app, "Fetch them");
  await app.find(asking(first));
  expect(await app.text(`${APPROVAL} .card`)).toBe(first.curl());
  expect(await seriousFindings(app)).toEqual([]);
  await app.click(button("Allow for this session"));
  await app.find(asking(second));
  await app.click(button(`Always allow host(${second.host})`));
  await app.find(asking(third));
  await app.type(COMPOSER, "Use the copy in vendor");
  await app.click(button("Deny with my message"));
  await app.find({ css: ".reply", text: "Fetched." });

  const results = endpoint.turns.at(-1)?.results ?? [];
  expect(results.slice(0, 3).map((result) => result.trim())).toEqual(["page", "page", "page"]);
  expect(results[3]).toContain("Use the copy in vendor");
  expect(session.events.all("approval_requested")).toHaveLength(3);
  await app.keys("Control+,");
  await app.click({ css: ".dialog [role=tab]", text: "Permissions" });
  await app.find({ css: ".settings-rule", text: `host(${second.host}) Commands' connections to port` });
  expect(await app.count(".settings-rule")).toBe(1);
});

test("the question about a package registry lists all that its answer covers", async ({ horon, endpoint }) => {
  const mirror = await site();
  horon.env.npm_config_registry = `http://${mirror.host}/`;
  endpoint.script(call("bash", { command: mirror.curl() }), say("Installed."));
  const { app, session } = await openSession(horon);
  await send(app, "Install");
  await app.find({ css: ARMED, text: `Connect to ${mirror.host} and the other package registries?` });
  expect(await app.text(".registries")).toMatch(new RegExp(`covers \\d+ hosts:.*${mirror.host}.*and \\d+ more`, "s"));
  await app.click(".registries button");
  const covered = await app.text(".registries");
  const { subject } = (await session.events.next("approval_requested")).approval;
  const registries = subject.type === "host" ? subject.registries : [];
  expect(registries).toContain("pypi.org");
  for (const host of registries) expect(covered).toContain(host);
  expect(await seriousFindings(app)).toEqual([]);
  await app.click(button("Always allow host(@registries)"));
  await app.find({ css: ".reply", text: "Installed." });
  expect(endpoint.turns.at(-1)?.results[0]).toContain("page");
});

test("a job's question needs the person while the session is idle, or archived", async ({ horon, endpoint }) => {
  const [panel, wanted] = [await Panel.start(horon), await site()];
  const command = after("go", `${wanted.curl()} > got`);
  endpoint.script(call("bash", { command, background: true }), say("It runs."));
  const session = await titled(horon, "Watcher");
  await takeTurn(session, "Watch");
  const app = await openOn(horon, await titled(horon, "Elsewhere"));
  await app.click({ css: ".project-name", text: "project" });
  await session.client.call("session.update", { session: session.id, archived: true });
  await app.gone({ css: ".session", text: "Watcher" });

  horon.write("go", "");
  await app.find(NEEDS_YOU);
  await expect.poll(async () => (await panel.menu()).slice(0, 2)).toEqual(["Needs you", "Watcher"]);
  await expect.poll(() => panel.notifications).toEqual([{ title: "Watcher", body: "Needs your answer" }]);
  await reload(app);
  await app.find(NEEDS_YOU);
  await app.keys("Control+j");
  await app.find(asking(wanted));
  expect(await app.count(button("Stop"))).toBe(0);

  await app.keys("Enter");
  await app.gone(NEEDS_YOU);
  await expect.poll(() => horon.read("got")).toBe("page");
  await expect.poll(async () => (await panel.menu())[0]).toBe("No session is running");
  expect(panel.notifications).toHaveLength(1);
});

test("questions that come and go never take a key that was meant for another", async ({ horon, endpoint }) => {
  const [first, second, thinking] = [await site(), await site(), new Gate()];
  const jobs = [after("one", first.curl()), after("two", second.curl())];
  endpoint.script(...jobs.map((command) => call("bash", { command, background: true })), say(thinking.wait, "Done."));
  const { app, session } = await openSession(horon);
  await send(app, "Go");
  await thinking.reached;
  const change = async (cause: () => unknown) => {
    await pounce(app);
    await cause();
    await app.until("return pounced");
  };
  const stopJob = (job: number) => () => session.client.call("job.stop", { session: session.id, job });

  await change(() => horon.write("one", ""));
  await app.find(asking(first));
  horon.write("two", "");
  await app.find({ css: ARMED, text: `Connect to ${first.host}?1 more waiting` });
  await app.find({ css: ".activity", text: "Waiting for the model" });
  await change(stopJob(1));
  await app.find(asking(second));
  await change(stopJob(2));

  thinking.open();
  expect(await session.events.next("turn_ended")).toMatchObject({ status: "completed" });
  expect(session.events.all("approval_resolved").map(({ decision }) => decision)).toEqual([null, null]);
});

test("a question outlasts its turn, but not the daemon", async ({ horon, endpoint }) => {
  const [wanted, thinking] = [await site(), new Gate()];
  endpoint.script(call("bash", { command: wanted.curl(), background: true }), say(thinking.wait, "Done."));
  const { app } = await openSession(horon);
  await send(app, "Go");
  await app.find(asking(wanted));
  thinking.open();
  await app.find({ css: ".reply", text: "Done." });
  await app.gone(".composer .stop");
  expect([await app.count(APPROVAL), await app.count(NEEDS_YOU)]).toEqual([1, 1]);

  await horon.killDaemon();
  await app.gone(APPROVAL);
  await app.gone(NEEDS_YOU);
});

test("Sent sums up hundreds of connections, and follows those of a job", async ({ horon, endpoint }) => {
  const held: ServerResponse[] = [];
  const registry = await site((_, response) => response.setHeader("connection", "close").end("x".repeat(10_000)));
  const [feed, down] = [await site((_, response) => held.push(response)), await startSite()];
  await down.close();
  const session = await titled(horon, "Install");
  const app = await openOn(horon, session);
  for (const { host } of [registry, feed, down]) {
    await session.client.call("rules.add", { cwd: horon.project, rule: `host(${host})` });
  }
  await app.click({ css: ".header button", text: "Sent" });
  horon.write("install.sh", `${registry.curl("/[1-300]")} > /dev/null; ${down.curl("/[1-2]")}`);
  const watcher = after("go", `${feed.curl()}; sleep 600`);
  endpoint.script(
    call("bash", { command: "sh install.sh" }),
    call("bash", { command: watcher, background: true }),
    say("Installed."),
  );
  await takeTurn(session, "Install it");

  // Each new request moves the rows down, so the click waits for the last.
  await app.find({ css: ".sent-summary h2", text: "in 4 requests and 300 connections to 2 hosts" });
  await app.find({ css: ".sent-summary p", text: "2 attempts sent nothing" });
  await app.click({ css: ".sent-row", text: "“Install it”" });
  await app.click(button("Later request"));
  await app.find({ css: ".request h2", text: "Conversation" });
  await app.click(button("All requests"));
  await app.click({ css: ".sent-row", text: "connections by commands" });
  expect(await app.text(":focus")).toMatch(/Connections\s*302/);
  const use = ({ host }: Site) => app.text({ css: ".connections-host", text: host });
  expect(await app.text(".connections")).toMatch(/is not kept.*sh install\.sh/s);
  expect(await use(registry)).toMatch(/300 connections\s+[\d.]+ kB sent · 3 MB received/);
  expect(await use(down)).toMatch(/2 connections\s+2 failed.*refused/is);

  horon.write("go", "");
  await expect.poll(() => use(feed)).toMatch(/1 connection\s+1 still open$/);
  expect(await seriousFindings(app)).toEqual([]);
  (await until("the request", () => held[0])).end("x".repeat(50_000));
  await expect.poll(() => use(feed)).toMatch(/1 connection\s+\d+ B sent · 50 kB received/);

  await reload(app);
  await app.click({ css: ".header button", text: "Sent" });
  await app.find({ css: ".sent-row", text: "“Install it”" });
});
