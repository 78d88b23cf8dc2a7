// A disk that really is full or read-only: the daemon runs in a mount namespace that bubblewrap makes for it.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { call, expect, Gate, type Installation, say, test } from "../harness/index.ts";

async function serveWith(horon: Installation, mounts: string[]) {
  const daemon = horon.spawn("bwrap", ["--dev-bind", "/", "/", "--die-with-parent", ...mounts, horon.binary, "serve"]);
  await daemon.printed(/Listening/, "stderr");
}

test("a full disk ends the turn with the cause, runs nothing unrecorded and loses nothing", async ({
  horon,
  endpoint,
}) => {
  const sessions = `${horon.home}/sessions`;
  mkdirSync(sessions);
  await serveWith(horon, ["--size", "1000000", "--tmpfs", sessions]);
  const gate = new Gate();
  endpoint.script(async () => {
    await gate.wait();
    return call("write", { path: "a", content: "x".repeat(9000) });
  }, say("carried on"));
  const session = await horon.session({ mode: "full" });
  await session.prompt("the acknowledged prompt");
  await gate.reached;
  const filler = `/proc/${await horon.daemonPid()}/root${sessions}/.filler`;
  expect(() => writeFileSync(filler, Buffer.alloc(2_000_000))).toThrow("ENOSPC");
  gate.open();
  const full = { code: "storage", message: expect.stringMatching(/space|full/i) };
  expect((await session.events.next("turn_ended")).error).toMatchObject(full);
  await expect(session.prompt("refused ".repeat(2000))).rejects.toMatchObject(full);
  expect(horon.exists("a")).toBe(false);

  rmSync(filler);
  await session.prompt("and now");
  await session.events.next("turn_ended", (end) => end.status === "completed");
  expect(endpoint.turns[1]?.texts("user").join()).toMatch(/^the acknowledged prompt\W+and now$/);
  expect(session.events.all("warning")).toEqual([]);
});

test("a read-only home can be read, and refuses a prompt with the cause", async ({ horon, endpoint }) => {
  endpoint.script(say("kept"));
  await horon.cli(["run", "go"]);
  await horon.cli(["stop"]);
  await serveWith(horon, ["--ro-bind", horon.home, horon.home]);
  const [{ id }] = JSON.parse((await horon.cli(["sessions", "list", "--json"])).stdout);
  expect((await horon.cli(["sessions", "show", id])).stdout).toContain("kept");
  for (const which of [["--continue"], []]) {
    expect(await horon.cli(["run", ...which, "more"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/read-only/i),
    });
  }
  expect(endpoint.turns).toHaveLength(1);
});
