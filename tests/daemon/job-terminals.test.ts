// How a client watches a job's output, and takes over its terminal.

import { execFileSync } from "node:child_process";
import { playCalls } from "../harness/calls.ts";
import { filesHolding } from "../harness/files.ts";
import { type Call, describe, expect, test, until } from "../harness/index.ts";
import { Viewer } from "../harness/terminals.ts";

describe.for(["full", "workspace"] as const)("a job's terminal in %s mode", (mode) => {
  const LOGIN = `seq 50; while read -rsp 'Password: ' word; do echo "got \${#word} letters"; done`;
  const type = (input: string, until?: string): Call => ["job", { id: 1, input, until }];

  test("is watched, taken over for a password and handed back", async ({ horon, endpoint }) => {
    const session = await horon.session({ mode });
    const { client, id } = session;
    await playCalls(session, endpoint, [["bash", { command: LOGIN, terminal: true }]]);
    const list = async () => (await client.call("terminal.list", { session: id })).terminals;
    const terminal = (await client.call("job.list", { session: id })).jobs[0]?.terminal ?? "";
    expect(await list()).toMatchObject([{ id: terminal, job: 1, title: LOGIN, running: true, keyboard: "model" }]);
    const job = new Viewer(client, id, terminal);
    await job.until(/Password:/);
    expect(job.text).toBe(`${execFileSync("seq", ["50"])}Password:`);
    await expect(job.type("x")).rejects.toMatchObject({ code: "conflict" });
    await expect(client.call("terminal.close", job.address)).rejects.toMatchObject({ code: "conflict" });

    await client.call("terminal.control", { ...job.address, keyboard: "person" });
    expect(await list()).toMatchObject([{ keyboard: "person" }]);
    await job.type("tangerine\r");
    await job.until(/got 9 letters\nPassword:/);
    await job.type("tanger");
    const refused = await playCalls(session, endpoint, [type("\n")]);
    expect(refused.outputs[0]).toMatch(/got 9 letters.*the user has taken this terminal over/s);

    await client.call("terminal.control", { ...job.address, keyboard: "model" });
    const { outputs } = await playCalls(session, endpoint, [type("ab\n", "letters"), type("\x04", "never")]);
    expect(outputs[0]).toContain("got 2 letters");
    expect(JSON.stringify([endpoint.turns, endpoint.side])).not.toContain("tanger");
    await expect.poll(() => filesHolding(horon.home, "tanger")).toEqual([]);

    await job.untilEnded();
    expect(await list()).toMatchObject([{ running: false, exit_code: 0 }]);
    await client.call("terminal.close", job.address);
    expect(await list()).toEqual([]);
  });
});

test("a job's long output says how much is left out, and where all of it is", async ({ horon, endpoint }) => {
  const session = await horon.session({ mode: "full" });
  await playCalls(session, endpoint, [["bash", { command: "seq 100000; sleep 600", background: true }]]);
  const job = await until("all of its output", async () => {
    const { jobs } = await session.client.call("job.list", { session: session.id });
    return jobs.find(({ output }) => output.endsWith("100000\n"));
  });
  const whole = execFileSync("seq", ["100000"], { encoding: "utf8" });
  expect(job.output).toBe(whole.slice(job.omitted_bytes));
  expect(whole[job.omitted_bytes - 1]).toBe("\n");
  expect(horon.read(job.output_file ?? "")).toBe(whole);
});
