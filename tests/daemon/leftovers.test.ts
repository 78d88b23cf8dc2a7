// A killed daemon leaves no process and no stray file.

import { readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { call, describe, expect, type Installation, play, say, test, until } from "../harness/index.ts";
import { processes, readProc } from "../harness/processes.ts";

const sleepers = (horon: Installation) => processes(horon).filter(({ line }) => line === "sleep 600 ").length;
const allGone = (horon: Installation) => expect.poll(() => processes(horon), { timeout: 20_000 }).toEqual([]);

/** Starts a command, and returns with no client left to start another daemon. */
async function begin({ horon, endpoint }: Parameters<typeof play>[0], command: string, mode?: "workspace" | "full") {
  const { client, events, prompt } = await horon.session({ mode });
  endpoint.script(call("bash", { command: `echo begun; ${command}` }));
  await prompt("go");
  await events.next("tool_output");
  client.close();
}

describe.for(["workspace", "full"] as const)("in %s mode", (mode) => {
  test("a command ends with the daemon at whatever point of its start", async ({ horon, endpoint }) => {
    endpoint.fallback = (request) =>
      request.results.length > 0 ? say("Done") : call("bash", { command: "sleep 600" });
    for (let looks = 0; looks < 6; looks++) {
      const { client, events, prompt } = await horon.session({ mode });
      const pid = (await horon.daemonPid()) ?? Number.NaN;
      await prompt("go");
      await events.next("tool_started");
      client.close();
      const children = () => readdirSync(`/proc/${pid}/task`).map((task) => readProc(`${pid}/task/${task}/children`));
      const hasCommand = () => children().join("").trim().split(" ").length > 1;
      // This spins, as the moments of interest are shorter than a timer's step.
      const deadline = Date.now() + 20_000;
      while (!hasCommand()) if (Date.now() > deadline) throw new Error("The command did not start.");
      for (let look = 0; look < looks * 3; look++) children();
      process.kill(pid, "SIGKILL");
      await allGone(horon);
      expect(readdirSync(horon.project)).toEqual([]);
    }
  });

  test("so does what it moved to another group or session", async ({ horon, endpoint }) => {
    await begin({ horon, endpoint }, "timeout 600 sleep 600 & setsid -w sleep 600 & trap '' TERM; sleep 600", mode);
    await until("the commands", () => sleepers(horon) === 3);
    await horon.killDaemon();
    await allGone(horon);
  });

  test("a time-out ends what was moved to another group", async ({ horon, endpoint }) => {
    const command = "timeout 600 sleep 600; true";
    await play({ horon, endpoint }, [["bash", { command, timeout: 1 }]], ["--mode", mode]);
    expect(sleepers(horon)).toBe(0);
  });
});

test("a key command that is still waiting ends with the daemon", async ({ horon }) => {
  horon.configure({ profile: 'api_key_command = "sleep 600; echo key"' });
  horon.env.SCRIPTED_KEY = undefined;
  const { client, prompt } = await horon.session();
  await prompt("go");
  await until("the key command", () => sleepers(horon) === 1);
  client.close();
  await horon.killDaemon();
  await allGone(horon);
});

test("a placeholder and a command's commondir go with the daemon", async ({ horon, endpoint }) => {
  horon.commitProject();
  rmSync(join(horon.project, ".git/hooks"), { recursive: true });
  const before = readdirSync(join(horon.project, ".git"));
  await begin({ horon, endpoint }, "echo /elsewhere > .git/commondir; sleep 600");
  await until("the command", () => sleepers(horon) === 1);
  expect([horon.exists(".git/hooks"), horon.exists(".git/commondir")]).toEqual([true, true]);
  await horon.killDaemon();
  await allGone(horon);
  expect(readdirSync(join(horon.project, ".git"))).toEqual(before);
});

test("if every process is killed, the next daemon clears up", async ({ horon, endpoint }) => {
  await begin({ horon, endpoint }, "sleep 600");
  const daemon = (await horon.daemonPid()) ?? Number.NaN;
  process.kill(daemon, "SIGSTOP");
  for (const { pid, line } of processes(horon)) if (line.includes("horon-tether")) process.kill(pid, "SIGKILL");
  process.kill(daemon, "SIGKILL");
  await allGone(horon);
  const unfinished = ["", "marked/"].map((folder) => horon.write(`${horon.home}/${folder}.tmpA1b2C3`, ""));
  for (const file of unfinished) utimesSync(file, 1, 1);
  expect(readdirSync(horon.project)).toEqual([".git"]);
  await horon.client();
  expect(readdirSync(horon.project)).toEqual([]);
  await until("the unfinished files' removal", () => !unfinished.some((file) => horon.exists(file)));
});
