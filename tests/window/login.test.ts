// The router at login: the installed app starts it, with the login shell's variables, only where it is set up.

import { rmSync, statSync } from "node:fs";
import {
  test as base,
  desktopBinary,
  expect,
  findWindow,
  type Installation,
  newUser,
  Panel,
  type Program,
  runScript,
  say,
  startDesktop,
  until,
} from "../harness/index.ts";
import { Router, TOKEN } from "../harness/router.ts";

const test = base.extend<{ router: Router }>({
  // A router that the app started is no child of the test's, so disposing of the installation would leave it running.
  router: async ({ horon }, use) => {
    const router = new Router(horon);
    await use(router);
    await router.cli(["stop"]);
  },
});

/** Installs the app and `programs` for a new user, and gives the panel of that user's desktop. */
async function install(horon: Installation, programs: Record<string, string>): Promise<Panel> {
  const { from } = newUser(horon, { "horon-agent": horon.binary, "horon-desktop": desktopBinary(), ...programs });
  expect((await runScript(horon, "install", "--from", from)).code).toBe(0);
  await startDesktop(horon);
  return Panel.start(horon);
}

/** Runs what the autostart entry runs, in a process group of its own. */
function logIn(horon: Installation, env: Record<string, string> = {}): Program {
  return horon.spawn(`${horon.env.HOME}/.local/bin/horon-desktop`, ["--tray"], { group: true, env });
}

function logOf(horon: Installation): string {
  const log = `${horon.home}/router/serve.log`;
  return horon.exists(log) ? horon.read(log) : "";
}

test("the router starts with the login shell's keys, and outlives the app", async ({ horon, endpoint, router }) => {
  await install(horon, { horonrouter: router.binary });
  router.configure([router.account("main", endpoint)]);
  const exports = Object.entries(router.env).map(([name, value]) => `export ${name}=${value}\n`);
  horon.write(`${horon.env.HOME}/.profile`, exports.join(""));
  const first = logIn(horon);
  const [url] = await until("the router's address", () => /http:\S+(?=\n)/.exec(logOf(horon)));
  const modes = [router.folder, `${router.folder}/serve.log`].map((path) => statSync(path).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600]);
  await until("the daemon", () => horon.daemonPid());
  await first.kill();

  endpoint.sideReply = say("Still here");
  const response = await fetch(`${url}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify({ model: "main:scripted", stream: true, messages: [{ role: "user", content: "go" }] }),
  });
  expect(await response.text()).toContain("Still here");
});

test("a router that cannot start says why, and its next start has a new log", async ({ horon, router }) => {
  const panel = await install(horon, { horonrouter: router.binary });
  router.configure([], { editor: "daily_bugdet_usd = 5" });
  logIn(horon);
  const body = `The cause is in ${router.folder}/serve.log`;
  await expect.poll(() => panel.notifications).toEqual([{ title: "The router is not running", body }]);
  expect(logOf(horon)).toContain("daily_bugdet_usd");

  router.configure();
  // This one hands over to the app that is open.
  await logIn(horon).finished;
  await until("the router's address", () => logOf(horon).includes("http://127.0.0.1:"));
  expect(logOf(horon)).not.toContain("daily_bugdet_usd");
});

test("a config without the program is reported", async ({ horon, router }) => {
  const panel = await install(horon, {});
  // The path of whoever runs the tests may have a router.
  logIn(horon, { PATH: horon.project, SHELL: "/bin/false" });
  await until("the notification", () => panel.notifications.length > 0);
  expect(horon.read(`${router.folder}/serve.log`)).toContain("neither beside the app nor on the path");
});

test("nothing is started without a config, by opening the window, or beside a running router", async ({
  horon,
  router,
}) => {
  const calls = `${horon.root}/calls`;
  const spy = horon.writeProgram(
    "spy",
    `#!/bin/sh\n"${router.binary}" "$@"\ncode=$?\necho "$1" >> "${calls}"\nexit $code\n`,
  );
  const panel = await install(horon, { horonrouter: spy });
  horon.write(calls, "");
  rmSync(router.configFile);
  logIn(horon);
  await until("the daemon", () => horon.daemonPid());

  router.configure();
  await horon.spawn(desktopBinary(), []).finished;
  await until("the window", () => findWindow(horon));
  expect([horon.read(calls), horon.exists(router.folder)]).toEqual(["", false]);

  await router.serve();
  await logIn(horon).finished;
  await until("the app's question", () => horon.read(calls));
  await panel.choose("Quit");
  expect([horon.read(calls), logOf(horon), panel.notifications]).toEqual(["status\n", "", []]);
});
