// The Jobs pane: following a background command, opening its port, and stopping it.

import { appendFileSync } from "node:fs";
import { seriousFindings } from "../harness/axe.ts";
import { AppWindow, call, expect, say, test, until } from "../harness/index.ts";
import { button, inspect, openSession, standIn, takeTurn } from "./steps.ts";

const job = (text: string) => ({ css: ".job", text });

test("a job is listed with its live output, and stopped", async ({ horon, endpoint }) => {
  const session = await horon.session({ mode: "full" });
  const app = await AppWindow.open(horon, { args: ["--session", session.id] });
  await app.click({ css: ".header button", text: "Jobs" });
  await app.find({ text: "No background jobs" });

  horon.write("server.log", "\x1b[32mlistening\x1b[0m <b>now</b>\n");
  const command = "echo $$ > server.pid; exec tail -f server.log";
  endpoint.script(call("bash", { command, background: true }), say("It runs."));
  await session.prompt("Start the server");
  await session.events.next("turn_ended");
  await app.find(job("Running for"));
  await expect.poll(() => app.text(".job-output")).toBe("listening <b>now</b>");

  const requests = Array.from({ length: 200 }, (_, index) => `GET /${index}\n`);
  horon.write("server.log", horon.read("server.log") + requests.join(""));
  await app.find({ css: ".job-output", text: "GET /199" });
  const fromEnd =
    "const [box] = arguments; return [box.scrollTop > 0, box.scrollHeight - box.scrollTop - box.clientHeight < 2]";
  expect(await app.script(fromEnd, await app.find(".job-output"))).toEqual([true, true]);
  expect(await seriousFindings(app)).toEqual([]);

  const pid = Number(horon.read("server.pid"));
  expect(process.kill(pid, 0)).toBe(true);
  await app.click({ css: ".job button", text: "Stop job" });
  await app.find(job("Stopped"));
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  expect(await app.text(".job-output")).toContain("GET /199");
});

test("a job that fails after its turn says so", async ({ horon, endpoint }) => {
  const command = "until [ -e go ]; do sleep 0.1; done; echo port in use; exit 3";
  endpoint.script(call("bash", { command, background: true }), say("It runs."));
  const session = await horon.session({ mode: "full" });
  await session.prompt("Start the server");
  await session.events.next("turn_ended");
  const app = await AppWindow.open(horon, { args: ["--session", session.id] });
  await app.click({ css: ".header button", text: "Jobs" });
  await app.find(job("No output yet."));
  const runningFor = await app.text(".job-state");
  await expect.poll(() => app.text(".job-state"), { message: "a silent job's time moves on" }).not.toBe(runningFor);

  horon.write("go", "");
  await app.find(job("Failed with exit 3"));
  expect(await app.text(".job-output")).toBe("port in use");
  expect(await app.count({ css: ".job button", text: "Stop job" })).toBe(0);
});

test("one click forwards a server in the sandbox and opens it, until its job ends", async ({ horon, endpoint }) => {
  const browser = standIn(horon, "xdg-open");
  horon.write("site/index.html", "Served from the sandbox");
  const command = "exec python3 -u -m http.server 0 --bind 127.0.0.1 --directory site";
  endpoint.script(call("bash", { command, background: true }), say("It runs."));
  const { app, session } = await openSession(horon);
  await takeTurn(session, "Start the server");
  await app.click({ css: ".header button", text: "Jobs" });
  const port = await until("its port", async () => /port (\d+)/.exec(await app.text(".job-output"))?.[1]);
  await app.find({ css: ".job-ports li", text: `Port ${port}only in the sandbox` });

  await app.click(button(`Open port ${port} in the browser`));
  const [url = ""] = await browser();
  expect(await (await fetch(url)).text()).toBe("Served from the sandbox");
  await app.find({ css: ".job-ports li", text: `at ${url.replace(/\/$/, "")}` });
  expect(await seriousFindings(app)).toEqual([]);

  await app.click(button("Stop job"));
  await app.gone(".job-ports");
  await app.gone(".servers button");
  await expect.poll(() => fetch(url).catch(() => "refused")).toBe("refused");
});

test("a job's port is one click away with no pane open", async ({ horon, endpoint }) => {
  const browser = standIn(horon, "xdg-open");
  horon.write("site/index.html", "Served from the sandbox");
  const command =
    "until [ -e go ]; do sleep 0.1; done; exec python3 -m http.server 0 --bind 127.0.0.1 --directory site";
  endpoint.script(call("bash", { command, background: true }), say("It runs."));
  const { app, session } = await openSession(horon);
  await takeTurn(session, "Start the server");
  horon.write("go", "");
  await app.click({ css: ".header button", text: "of job 1" });
  const [url = ""] = await browser();
  expect(await (await fetch(url)).text()).toBe("Served from the sandbox");
  expect(await inspect(app, "server-button")).toEqual([]);
});

test("long output says what is left out and stands still while it is read, and no job moves another", async ({
  horon,
  endpoint,
}) => {
  const log = horon.write("server.log", "");
  const print = (from: number, count: number) =>
    appendFileSync(log, Array.from({ length: count }, (_, index) => `GET /orders/${from + index} 200\n`).join(""));
  const start = (command: string) => call("bash", { command, background: true });
  endpoint.script(start("tail -n +1 -f server.log"), start("until [ -e go ]; do sleep 0.1; done"), say("They run."));
  const { app, session } = await openSession(horon, { mode: "full" });
  await takeTurn(session, "Start them");
  await app.keys("Control+3");
  const places = () =>
    app.script<string[]>(`return [...document.querySelectorAll("[aria-label^='Stop job'], .job-copy")].map((it) => {
      const { x, y } = it.getBoundingClientRect();
      return [it.closest(".job").querySelector("code").textContent, it.ariaLabel, x, y].join();
    })`);
  await app.find(button("Stop job 2"));
  const before = await places();

  print(0, 10_000);
  await app.find({ css: ".job-output", text: "/9999 " });
  await app.find({ css: ".job .card-bar", text: "are not shown.Open all in the editor" });
  await app.script("document.querySelector('.job-output').scrollTop = 900");
  await app.until("return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))");
  const read = "const box = document.querySelector('.job-output'); return [box.scrollTop, box.textContent]";
  const reading = await app.script(read);
  print(10_000, 500);
  await app.find(button("Show new output"));
  expect(await app.script(read)).toEqual(reading);
  expect(await inspect(app, "jobs-reading")).toEqual([]);
  await app.click(button("Show new output"));
  await app.find({ css: ".job-output", text: "/10499 " });

  endpoint.script(start("sleep 600"), say("It runs."));
  await takeTurn(session, "One more");
  horon.write("go", "");
  await app.find(job("Finished"));
  await app.find(button("Stop job 3"));
  expect(await places()).toEqual(expect.arrayContaining(before.filter((place) => !place.includes("Stop job 2"))));

  await horon.killDaemon();
  await app.find(job("Ended with the daemon"));
});
