// Takes the Windows build through a daemon's life under Wine: start on demand, a turn, status, reload in the middle of a
// turn, and stop. Its argument is the folder of the stand-in for Git.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { Endpoint } from "../../tests/harness/endpoint.ts";
import { Installation } from "../../tests/harness/installation.ts";
import { call, Gate, say } from "../../tests/harness/replies.ts";
import { until } from "../../tests/harness/until.ts";
import { say as announce } from "../run.js";

/** Only ends a hang. */
const LIMIT_MS = 300_000;

const git = process.argv[2] ?? assert.fail("Run this with `npm run test:wine`.");
const onDriveZ = (path: string) => `Z:${path.replaceAll("/", "\\")}`;
const endpoint = await Endpoint.start();
const horon = new Installation(endpoint, "pröject folder");
const env = {
  WINEPREFIX: process.env.WINEPREFIX,
  WINEDEBUG: "-all",
  // Otherwise Wine offers to download .NET and a browser, and adds to the desktop's menus.
  WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe=",
  WINEPATH: onDriveZ(git),
  HORON_AGENT_HOME: onDriveZ(horon.home),
  HORON_AGENT_BIN: onDriveZ(horon.binary),
};
const manage = (program: string, ...args: string[]) =>
  spawnSync(program, args, { env: { ...horon.env, ...env }, stdio: "ignore" });

/** Output goes to a file, because every Wine process keeps the Unix standard error of the one that started it. */
async function wine(args: string[], { code = 0, more = {} } = {}): Promise<string> {
  const file = join(horon.root, `${randomUUID()}.txt`);
  const line = ['exec wine "$@" >"$0" 2>&1 </dev/null', file, ...args];
  const finished = await horon.spawn("sh", ["-c", ...line], { env: { ...env, ...more } }).finished;
  assert.equal(finished.code, code, `${args.join(" ")}\n${horon.read(file)}`);
  return horon.read(file);
}
const cli = (...args: string[]) => wine([horon.binary, ...args]);
const status = async () => JSON.parse(await cli("status", "--json"));

async function trial() {
  announce("A command that starts the daemon leaves no pipe open behind it");
  await wine([horon.binary, "status"], { code: 1 });
  await wine([join(git, "../bin/bash.exe")], { more: { HORON_COMMAND: `"${env.HORON_AGENT_BIN}" sessions list` } });
  const first = await status();
  assert.match(first.api_socket, /^\\\\\.\\pipe\\horon-/);

  announce("A turn writes, edits and searches files, and runs commands");
  horon.write("notes.txt", "alpha\r\nbeta\r\n");
  endpoint.script(
    call("read", { path: "notes.txt" }),
    call("edit", { path: "notes.txt", old_string: "beta", new_string: "gamma" }),
    call("write", { path: "new/made.txt", content: "delta\n" }),
    call("grep", { pattern: "delta" }),
    call("bash", { command: "type new\\made.txt" }),
    call("bash", { command: "exit 3" }),
    say("All done."),
  );
  assert.match(await cli("run", "--mode", "full", "Tidy up."), /All done\./);
  const [, , , found = "", typed = "", failed = ""] = endpoint.turns.at(-1)?.results ?? [];
  assert.equal(horon.read("notes.txt"), "alpha\r\ngamma\r\n");
  assert.match(found, /new.made\.txt/);
  assert.match(typed, /^delta/);
  assert.match(failed, /Exit code 3/);
  assert.match(endpoint.turns[0]?.texts("system").join() ?? "", /Git Bash/);

  announce("A command that runs out of time is ended with all that it started");
  const endless = `"${env.HORON_AGENT_BIN}" observe ${JSON.parse(await cli("sessions", "list", "--json"))[0].id}`;
  endpoint.script(call("bash", { command: endless, timeout: 5 }), say("Ended."));
  await cli("run", "--mode", "full", "Watch.");
  assert.match(endpoint.turns.at(-1)?.results[0] ?? "", /All done[\s\S]*Stopped after 5 s/);
  await until("the observer to go", async () => (await status()).clients === 0);

  announce("With no sandbox, a command asks; so does a write to .git under another spelling");
  endpoint.script(
    call("bash", { command: "echo x > ran.txt" }),
    call("write", { path: ".GIT.\\hooks\\pre-commit", content: "x" }),
    call("write", { path: "allowed.txt", content: "x" }),
    say("Refused."),
  );
  await cli("run", "Try these.");
  assert.deepEqual(["ran.txt", ".GIT", ".GIT.", "allowed.txt"].filter(horon.exists, horon), ["allowed.txt"]);

  announce("Undo takes the turn's file back");
  const [latest] = JSON.parse(await cli("sessions", "list", "--json"));
  await cli("undo", latest.id);
  assert.equal(horon.exists("allowed.txt"), false);

  announce("A turn outlives a reload");
  const gate = new Gate();
  endpoint.script(say("Before, ", gate.wait, "lost."), say("Carried on."));
  const turn = cli("run", "Wait.");
  await Promise.race([gate.reached, turn]);
  await cli("reload");
  assert.notEqual((await status()).pid, first.pid);
  assert.match(await turn, /Carried on\./);
  gate.open();

  announce("Stop returns once the daemon has gone");
  await cli("stop");
  await wine([horon.binary, "status"], { code: 1 });

  announce("A client says nothing to a pipe of another owner's");
  const stranger = horon.spawn("wine", [join(horon.binary, "../stranger.exe"), first.api_socket], { env });
  await stranger.printed(/listening/);
  assert.match(await wine([horon.binary, "sessions", "list"], { code: 1 }), /belongs to another user/);
  assert.match((await stranger.finished).stdout, /got nothing/);
}

// Otherwise Wine would start and end its services around each command.
manage("wineserver", "--persistent");
manage("wine", "wineboot");
try {
  const hang = new Promise((_, reject) => setTimeout(reject, LIMIT_MS, new Error("The step above hangs.")).unref());
  await Promise.race([trial(), hang]);
  announce("All passed under Wine");
} catch (error) {
  console.error(`The end of the daemon's log:\n${horon.logs().slice(-4_000)}`);
  throw error;
} finally {
  manage("wineserver", "--kill");
  await horon.dispose();
  await endpoint.close();
}
