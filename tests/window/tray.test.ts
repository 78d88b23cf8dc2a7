// The tray, notifications and the life of the window, on a private desktop whose panel the test plays.

import {
  AppWindow,
  call,
  closeWindow,
  desktopBinary,
  expect,
  findWindow,
  Gate,
  type Installation,
  Panel,
  type Program,
  say,
  startDesktop,
  test,
  until,
} from "../harness/index.ts";
import { chooseBash, Viewer } from "../harness/terminals.ts";

const ACTIONS = ["Open Horon", "New session", "Quit", "Quit and stop the daemon"];

async function launch(horon: Installation, ...args: string[]): Promise<Program> {
  await startDesktop(horon);
  return horon.spawn(desktopBinary(), args, { env: { HORON_WEB_DIST: process.env.HORON_WEB_DIST } });
}

const theWindow = (horon: Installation) => until("the window", () => findWindow(horon));

async function hasWebView(horon: Installation, app: Program): Promise<boolean> {
  const children = await horon.spawn("ps", ["-o", "stat=,comm=", "--ppid", `${app.child.pid}`]).finished;
  return /^[^Z].* WebKitWebProc/m.test(children.stdout);
}

async function titledSession(horon: Installation, title: string) {
  const session = await horon.session({ mode: "ask" });
  await session.client.call("session.update", { session: session.id, tags: { title } });
  return session;
}

test("--tray starts the daemon with no window, and lists the sessions at work", async ({ horon, endpoint }) => {
  const panel = await Panel.start(horon);
  const app = await launch(horon, "--tray");
  expect(await panel.menu()).toEqual(["No session is running", ...ACTIONS]);
  await until("the daemon", () => horon.daemonPid());

  const gate = new Gate();
  endpoint.script(say(gate.wait, "Done."), call("bash", { command: "touch made" }));
  await (await titledSession(horon, "Fix snake_case & co")).prompt("Go");
  await gate.reached;
  await (await titledSession(horon, "Bump deps")).prompt("Go");
  await expect
    .poll(() => panel.menu())
    .toEqual(["Needs you", "Bump deps", "Running", "Fix snake_case & co", ...ACTIONS]);
  gate.open();
  await expect.poll(() => panel.menu()).toEqual(["Needs you", "Bump deps", ...ACTIONS]);
  await expect
    .poll(() => panel.notifications)
    .toEqual([
      { title: "Bump deps", body: "Needs your answer" },
      { title: "Fix snake_case & co", body: "Finished" },
    ]);
  expect(await findWindow(horon)).toBeUndefined();
  expect(await hasWebView(horon, app)).toBe(false);

  panel.clickNotification(0);
  await theWindow(horon);
});

test("closing the window frees the web view, and the tray opens it again at its size", async ({ horon }) => {
  const panel = await Panel.start(horon);
  const app = await launch(horon);
  const first = await theWindow(horon);
  await until("the web view", () => hasWebView(horon, app));
  await horon.spawn("xdotool", ["windowsize", "--sync", first, "1000", "700"]).finished;
  await closeWindow(horon, first);
  await until("the web view to go", async () => !(await hasWebView(horon, app)));
  expect(await findWindow(horon)).toBeUndefined();

  await panel.choose("Open Horon");
  const second = await theWindow(horon);
  const geometry = async () => (await horon.spawn("xdotool", ["getwindowgeometry", second]).finished).stdout;
  await expect.poll(geometry).toContain("1000x700");
  await closeWindow(horon, second);
  await until("the window to go", async () => !(await findWindow(horon)));
  await panel.clickIcon();
  await theWindow(horon);
});

test("Quit leaves the daemon running, and the other Quit does not", async ({ horon }) => {
  const panel = await Panel.start(horon);
  const first = await launch(horon, "--tray");
  const pid = await until("the daemon", () => horon.daemonPid());
  await panel.choose("Quit");
  expect(await first.finished).toMatchObject({ code: 0 });
  expect(await horon.daemonPid()).toBe(pid);

  const second = await launch(horon);
  await theWindow(horon);
  await panel.choose("Quit and stop the daemon");
  expect(await second.finished).toMatchObject({ code: 0 });
  expect(await horon.daemonPid()).toBeUndefined();
});

test("stopping the daemon asks first if a program runs in a terminal", async ({ horon }) => {
  chooseBash(horon);
  const panel = await Panel.start(horon);
  const app = await launch(horon, "--tray");
  const { client, id } = await horon.session();
  const [shell] = [await Viewer.open(client, id), await Viewer.open(client, id)];
  await shell.type("sh -c 'echo ready$?; read line'\r");
  await shell.until(/ready0/);
  expect(await client.call("daemon.losses", {})).toEqual({ terminals: [`sh in ${horon.project}`] });
  const xdotool = async (...args: string[]) => (await horon.spawn("xdotool", args).finished).stdout.trim();
  const question = () => xdotool("search", "--onlyvisible", "--name", "^Stop the daemon");

  await panel.choose("Quit and stop the daemon");
  await closeWindow(horon, await until("the question", question));
  await until("the question to go", async () => !(await question()));
  await shell.type("\rsh -c 'echo again$?; read line'\r");
  await shell.until(/again0/);

  await panel.choose("Quit and stop the daemon");
  await xdotool("windowfocus", "--sync", await until("the question", question), "key", "Return");
  expect(await app.finished).toMatchObject({ code: 0 });
  expect(await horon.daemonPid()).toBeUndefined();
});

test("a second launch opens the window of the first", async ({ horon }) => {
  const panel = await Panel.start(horon);
  const first = await launch(horon, "--tray");
  await panel.menu();
  expect(await (await launch(horon)).finished).toMatchObject({ code: 0 });
  const owner = await horon.spawn("xdotool", ["getwindowpid", await theWindow(horon)]).finished;
  expect(Number(owner.stdout)).toBe(first.child.pid);
});

test("with no tray host, --tray opens the window, and closing it ends the app", async ({ horon }) => {
  const app = await launch(horon, "--tray");
  await closeWindow(horon, await theWindow(horon));
  expect(await app.finished).toMatchObject({ code: 0 });
  expect(await horon.daemonPid()).toBeDefined();
});

test("with no session bus at all, the window still opens", async ({ horon }) => {
  horon.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${horon.runtime}/no-bus`;
  const app = await launch(horon);
  await closeWindow(horon, await theWindow(horon));
  expect(await app.finished).toMatchObject({ code: 0 });
});

test("the tray leads to a session, which then ends without a notification", async ({ horon, endpoint }) => {
  const panel = await Panel.start(horon);
  const [watched, other] = [new Gate(), new Gate()];
  endpoint.script(say("Words on screen", watched.wait), say(other.wait, "Elsewhere"));
  const first = await titledSession(horon, "Watched");
  await first.prompt("Go");
  await watched.reached;
  await (await titledSession(horon, "Unwatched")).prompt("Go");
  const app = await AppWindow.open(horon);
  await panel.choose("Watched");
  await app.find({ text: "Words on screen" });
  await app.focus();
  watched.open();
  await first.events.next("turn_ended");
  other.open();
  await expect.poll(() => panel.notifications).toEqual([{ title: "Unwatched", body: "Finished" }]);
});
