// Installing the command line for a user, updating it and removing it.

import { rmSync, statSync } from "node:fs";
import { delimiter } from "node:path";
import { expect, filesIn, Gate, newUser, runScript, say, test, until } from "../harness/index.ts";
import { Router, TOKEN } from "../harness/router.ts";

test("an update in mid-turn loses nothing, and uninstalling leaves only the data", async ({ horon, endpoint }) => {
  const { user, from } = newUser(horon, { "horon-agent": horon.binary });
  const install = () => runScript(horon, "install", "--headless", "--from", from);
  const bin = `${user}/.local/bin`;
  const first = await install();
  expect(first).toMatchObject({ code: 0, stderr: expect.stringContaining(`${bin} is not on your path`) });
  expect(first.stderr).toContain("the router is left out");
  expect(await horon.daemonPid()).toBeUndefined();
  expect(filesIn(bin)).toEqual(["horon", "horon-agent"]);
  const complete =
    'source "$1"; COMP_WORDS=(horon rel) COMP_CWORD=1; $(complete -p horon | grep -o "_[a-z_]*") horon rel horon; echo $COMPREPLY';
  const script = `${user}/.local/share/bash-completion/completions/horon`;
  expect((await horon.spawn("bash", ["-c", complete, "-", script]).finished).stdout).toBe("reload\n");

  horon.env.PATH = `${bin}${delimiter}${horon.env.PATH}`;
  const gate = new Gate();
  endpoint.script(say("Half", gate.wait, " and half"));
  const turn = horon.spawn("horon", ["run", "go"]);
  await until("the request", () => endpoint.turns.length > 0);
  const [pid, inode] = [await horon.daemonPid(), statSync(`${bin}/horon-agent`).ino];
  const update = install();
  await until("the reload to begin", () => horon.logs().includes("reloading"));
  gate.open();
  expect(await update).toMatchObject({ code: 0, stderr: expect.not.stringContaining("your path") });
  expect(await turn.finished).toMatchObject({ code: 0, stdout: "Half and half\n" });
  expect(endpoint.turns).toHaveLength(1);
  expect(statSync(`${bin}/horon-agent`).ino).not.toBe(inode);
  expect([undefined, pid]).not.toContain(await horon.daemonPid());

  expect((await runScript(horon, "uninstall")).code).toBe(0);
  expect([await horon.daemonPid(), filesIn(user)]).toEqual([undefined, []]);
  expect(await runScript(horon, "uninstall")).toMatchObject({ code: 0, stderr: expect.stringContaining("Nothing") });
  const client = await horon.client({ HORON_AGENT_BIN: horon.binary });
  expect((await client.call("session.list", {})).sessions).toHaveLength(1);
});

test("an update leaves a running router and its reply alone, and uninstalling stops it", async ({
  horon,
  endpoint,
}) => {
  const router = new Router(horon);
  const { user, from } = newUser(horon, { "horon-agent": horon.binary, horonrouter: router.binary });
  const install = () => runScript(horon, "install", "--headless", "--from", from);
  const bin = `${user}/.local/bin`;
  horon.writeProgram(`${horon.root}/early/horonrouter`, "");
  horon.env.PATH = [`${horon.root}/early`, bin, horon.env.PATH].join(delimiter);
  const { stderr } = await install();
  expect(stderr).toMatch(/early.horonrouter comes earlier/);
  expect(stderr).not.toContain("old version");
  expect([filesIn(bin), horon.exists(router.folder)]).toEqual([["horon", "horon-agent", "horonrouter"], false]);

  router.configure([router.account("main", endpoint)]);
  const server = horon.spawn(`${bin}/horonrouter`, ["serve"], { env: router.env });
  const [url] = await server.printed(/\S+(?=\n)/);
  const gate = new Gate();
  endpoint.sideReply = say("Half", gate.wait, " and half");
  const response = await fetch(`${url}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify({ model: "main:scripted", stream: true, messages: [{ role: "user", content: "go" }] }),
  });
  const inode = statSync(`${bin}/horonrouter`).ino;
  expect(await install()).toMatchObject({ code: 0, stderr: expect.stringContaining("keeps its old version") });
  expect(statSync(`${bin}/horonrouter`).ino).not.toBe(inode);
  gate.open();
  expect(await response.text()).toMatch(/Half.* and half.*\[DONE]/s);

  expect((await runScript(horon, "uninstall")).code).toBe(0);
  expect(await server.finished).toMatchObject({ code: 0 });
  expect([filesIn(user), horon.exists(router.configFile)]).toEqual([[], true]);
});

test("a failed update changes nothing, and another program's files are never touched", async ({ horon }) => {
  const { user, from } = newUser(horon, { "horon-agent": horon.binary });
  const install = (...args: string[]) => runScript(horon, "install", "--from", from, ...args);
  const failure = (text: string) => ({ code: 1, stderr: expect.stringContaining(text) });
  const other = horon.write(`${user}/.local/bin/horon`, "somebody else's");
  expect(await install("--hedless")).toMatchObject(failure("Usage"));
  expect(await install()).toMatchObject(failure("horon-desktop is missing"));
  expect(filesIn(user)).toEqual([".local/bin/horon"]);

  horon.writeProgram(`${horon.root}/early/horon-agent`, "");
  horon.env.PATH = [`${horon.root}/early`, `${user}/.local/bin`, horon.env.PATH].join(delimiter);
  expect((await install("--headless")).stderr).toMatch(
    /horon is another program[\s\S]*early.horon-agent comes earlier/,
  );
  const installed = filesIn(user);
  rmSync(`${from}/horon-agent`);
  horon.writeProgram(`${from}/horon-agent`, "#!/bin/sh\nexit 1\n");
  expect(await install("--headless")).toMatchObject(failure("could not be installed"));
  expect(filesIn(user)).toEqual(installed);
  expect((await horon.spawn(`${user}/.local/bin/horon-agent`, ["--version"]).finished).code).toBe(0);

  await runScript(horon, "uninstall");
  expect([filesIn(user), horon.read(other)]).toEqual([[".local/bin/horon"], "somebody else's"]);
});
