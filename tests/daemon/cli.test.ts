// The command line as a script uses it.

import { rmSync } from "node:fs";
import { call, expect, Gate, KEY, reply, say, test } from "../harness/index.ts";

const lines = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("a pipe gets the answer alone, and piped input is appended", async ({ horon, endpoint }) => {
  endpoint.script(reply({ text: "Looking.", calls: [["glob", { pattern: "*" }]] }), say("The answer."));
  const input = Buffer.from("\ufeffpiped é\r\n", "utf16le");
  expect(await horon.cli(["run", "explain", "this"], { input })).toEqual({
    code: 0,
    stdout: "The answer.\n",
    stderr: "· glob *\n",
  });
  expect(endpoint.turns[0]?.texts("user")).toEqual(["explain this\n\npiped é"]);
  expect(endpoint.turns[0]?.raw.length).toBeLessThanOrEqual(6_000);
});

test("--json prints the events and ends with the result", async ({ horon, endpoint }) => {
  const write = (path: string) => call("write", { path, content: "x" });
  endpoint.script(write("in"), write("../out"), say("Done"));
  const events = lines((await horon.cli(["run", "--json", "go"])).stdout);
  expect(events.slice(0, 2).map(({ type }) => type)).toEqual(["turn_started", "user_message"]);
  expect(events.at(-1)).toMatchObject({
    type: "result",
    status: "completed",
    text: "Done",
    usage: { input_tokens: expect.any(Number) },
    changed_files: [`${horon.project}/in`],
    refusals: [expect.stringContaining(`${horon.root}/out`)],
  });
  const failed = await horon.cli(["run", "--json", "--provider-profile", "none", "go"]);
  expect([failed.code, ...lines(failed.stdout)]).toMatchObject([1, { status: "failed", error: { code: "no_model" } }]);
  expect(JSON.parse((await horon.cli(["sessions", "list", "--json"])).stdout)).toHaveLength(1);
});

test("wrong usage is 2, a limit 3, and a signal 130", async ({ horon, endpoint }) => {
  for (const args of [[], ["--mode", "all", "go"], ["--allow", "ls -l", "go"], ["--timeout", "0", "go"]]) {
    expect(await horon.cli(["run", ...args])).toMatchObject({ code: 2, stdout: "" });
  }
  endpoint.script(call("glob", { pattern: "*" }));
  expect(await horon.cli(["run", "--max-steps", "1", "go"])).toMatchObject({ code: 3, stdout: "" });
  endpoint.fallback = say("Half", new Gate().wait);
  const timed = await horon.cli(["run", "--timeout", "0.5", "--json", "go"]);
  expect([timed.code, lines(timed.stdout).at(-1).status]).toEqual([3, "limit"]);
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    const run = horon.start(["run", "--json", "go"]);
    await run.printed(/Half/);
    await run.kill(signal);
    const { code, stdout } = await run.finished;
    expect([code, lines(stdout).at(-1).status]).toEqual([130, "cancelled"]);
  }
});

test("input past the limit is refused before any request", async ({ horon, endpoint }) => {
  const ran = await horon.cli(["run", "go"], { input: "x".repeat(9 << 20) });
  expect([ran.code, ran.stderr, endpoint.turns]).toEqual([1, expect.stringContaining("8 MiB"), []]);
});

test("--base-url with --model needs no config and sends no other key", async ({ horon, endpoint }) => {
  rmSync(horon.configFile);
  endpoint.fallback = say("Hello");
  const run = ["run", "--base-url", endpoint.url, "--model", "a:b", "go"];
  expect((await horon.cli(run, { env: { OPENAI_API_KEY: KEY } })).stdout).toBe("Hello\n");
  await horon.cli(run, { env: { HORON_AGENT_API_KEY: KEY } });
  expect(endpoint.turns.map(({ body, headers }) => [body.model, headers.authorization])).toEqual([
    ["a:b", undefined],
    ["a:b", `Bearer ${KEY}`],
  ]);
});

test("--continue takes this folder's latest session", async ({ horon, endpoint }) => {
  endpoint.fallback = say("Hello");
  expect(await horon.cli(["run", "--continue", "go"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no session"),
  });
  await horon.cli(["run", "here"]);
  await horon.cli(["run", "--cwd", horon.user, "elsewhere"]);
  await horon.cli(["run", "--continue", "again"]);
  expect(endpoint.turns[2]?.texts("user")).toEqual(["here", "again"]);
});

test("a run behind a turn that is stopped still gets its own answer", async ({ horon, endpoint }) => {
  const { id, events, prompt } = await horon.session();
  endpoint.script(say("Never", new Gate().wait), say("Mine"));
  await prompt("first");
  await events.next("text_delta");
  const run = horon.cli(["run", "--session", id, "second"]);
  await events.next("prompt_queued");
  await horon.cli(["cancel", id]);
  expect(await run).toMatchObject({ code: 0, stdout: "Mine\n" });
});

test("spawn, send and observe work a session without holding it", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say("First half", gate.wait, ", second half"));
  const id = (await horon.cli(["spawn", "Named"])).stdout.trim();
  expect(await horon.cli(["send", id, "a question"])).toMatchObject({ code: 0 });
  const observer = horon.start(["observe", "--until-idle", id]);
  await observer.printed(/First half/);
  gate.open();
  const shown = "\n> a question\n\nFirst half, second half\n";
  expect(await observer.finished).toMatchObject({ code: 0, stdout: shown });
  expect((await horon.cli(["observe", "--until-idle", id])).stdout).toBe(shown);
  expect((await horon.cli(["sessions", "search", "SECOND", "half"])).stdout).toContain("Named");
  expect((await horon.cli(["sessions", "delete", id])).code).toBe(0);
  expect(await horon.cli(["sessions", "show", id])).toMatchObject({ code: 1, stderr: expect.stringContaining(id) });
});

test("status, stop and reload start no daemon, and doctor sends nothing unasked", async ({ horon, endpoint }) => {
  const codes = [];
  for (const command of ["stop", "reload", "status"]) codes.push((await horon.cli([command])).code);
  expect(codes).toEqual([0, 0, 1]);
  expect(await horon.cli(["doctor"])).toMatchObject({ code: 0, stdout: expect.stringMatching(/ok +sandbox +works/) });
  expect([...endpoint.turns, ...endpoint.side, ...endpoint.other]).toEqual([]);
  endpoint.key = "another";
  expect(await horon.cli(["doctor", "--online"])).toMatchObject({ code: 1, stdout: expect.stringContaining("401") });
});
