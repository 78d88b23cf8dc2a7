// Takes the Windows build through a daemon's life under Wine: start on demand, a turn, status, reload in the middle of a
// turn, and stop. Its argument is the folder of the stand-in for Git.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { Endpoint } from "../../tests/harness/endpoint.ts";
import { Installation } from "../../tests/harness/installation.ts";
import { call, Gate, say } from "../../tests/harness/replies.ts";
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

async function wine(args: string[], { code = 0, more = {} } = {}): Promise<string> {
  const finished = await horon.spawn("wine", args, { env: { ...env, ...more } }).finished;
  assert.equal(finished.code, code, `${args.join(" ")}\n${finished.stdout}${finished.stderr}`);
  return finished.stdout + finished.stderr;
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
}

// Started apart, so that Wine's own services hold none of the pipes that are read here.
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
