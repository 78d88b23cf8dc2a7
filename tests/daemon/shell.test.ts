// Commands and background jobs, outside the sandbox and in it.

import { rmSync } from "node:fs";
import { call, describe, expect, play, say, test, until } from "../harness/index.ts";

const FULL = ["--mode", "full"];

describe.for(["full", "workspace"] as const)("in %s mode", (mode) => {
  const flags = ["--mode", mode];

  test("a command gets no input, terminal, editor or key, and its output is clean", async ({ horon, endpoint }) => {
    horon.commitProject();
    const results = await play(
      { horon, endpoint },
      [
        "cat; echo out; echo err >&2; exit 3",
        "true </dev/tty",
        "git commit --allow-empty; git log",
        'echo "[$SCRIPTED_KEY]"',
        String.raw`printf '\033[31mred\033[0m\t1%%\r2%%\377\n'`,
        "true",
      ],
      flags,
    );
    expect(results[0]).toBe("out\nerr\n[Exit code 3.]");
    expect(results[1]).toContain("/dev/tty");
    expect(results[2]).toMatch(/empty commit message[\s\S]*Start/);
    expect(results.slice(3)).toEqual(["[]\n", "red\t1%\n2%\ufffd\n", "(no output)"]);
  });

  test("a time-out ends all that the command started, and returns what it printed", async ({ horon, endpoint }) => {
    // It ignores the request to end, and says "begun" only once it does.
    const command = `sh -c "trap '' TERM; echo begun; while :; do sleep 600; done" ${horon.root}/stubborn & sleep 600`;
    const results = await play({ horon, endpoint }, [["bash", { command, timeout: 3 }]], flags);
    expect(results[0]).toMatch(/^begun\n[\s\S]*\[Stopped after 3 s/);
    const processes = await horon.spawn("ps", ["-eww", "-o", "args="]).finished;
    expect(processes.stdout).toContain("ps -eww");
    expect(processes.stdout).not.toContain(`${horon.root}/stubborn`);
  });

  test("a flood keeps its start and end, and the rest can be read from the spool", async ({ horon, endpoint }) => {
    const [flood = ""] = await play({ horon, endpoint }, ["seq 1 300000"], flags);
    expect(flood.length).toBeLessThanOrEqual(50_000);
    expect(flood).toMatch(/^1\n2\n[\s\S]*\n300000\n$/);
    const path = /read or grep (\S+)\]/.exec(flood)?.[1];
    const [read, grep] = await play(
      { horon, endpoint },
      [["read", { path, offset: 150_000, limit: 1 }], `grep -c . ${path}`],
      ["--continue"],
    );
    expect([read, grep]).toEqual([expect.stringContaining("150000"), "300000\n"]);
  });

  test("a crash of the daemon leaves no command running", async ({ horon, endpoint }) => {
    const { client, events, prompt } = await horon.session({ mode });
    endpoint.script(call("bash", { command: `echo begun; sh -c 'sleep 600; :' ${horon.root}` }));
    await prompt("go");
    await events.next("tool_output");
    client.close();
    const isRunning = async () =>
      (await horon.spawn("ps", ["-eww", "-o", "args="]).finished).stdout.includes(`: ${horon.root}`);
    await until("the command", isRunning);
    await horon.killDaemon();
    await until("its end", async () => !(await isRunning()));
  });

  test("a job outlives its turn, gives only its new output, and can be stopped", async ({ horon, endpoint }) => {
    const { id, client, events, prompt } = await horon.session({ mode });
    const command = "echo first; until test -e go; do sleep 0.05; done; echo second; sleep 600";
    const job = async () => (await client.call("job.list", { session: id })).jobs[0];
    endpoint.script(call("bash", { command, background: true }), say("Started"));
    await prompt("start");
    expect((await events.next("tool_finished")).view).toMatchObject({ job: 1, exit_code: null });
    await events.next("turn_ended");
    horon.write("go", "");
    await until("its output", async () => (await job())?.output === "first\nsecond\n");
    endpoint.script(call("job", { id: 1 }), call("job", { id: 1, stop: true }), call("job", { id: 2 }), say("Done"));
    await prompt("look");
    await events.next("turn_ended");
    const results = endpoint.turns.at(-1)?.results ?? [];
    expect(results.join("").match(/first|second/g)).toEqual(["first", "second"]);
    expect(results.slice(2)).toEqual(["[Job 1 was stopped.]", expect.stringContaining("no job 2")]);
    expect(await job()).toMatchObject({ running: false, command });
  });
});

test("output is shown while the command runs, and stopping returns it", async ({ horon, endpoint }) => {
  const { id, client, events, prompt } = await horon.session({ mode: "full" });
  endpoint.script(call("bash", { command: "echo so far; sleep 600" }));
  await prompt("go");
  expect(await events.next("tool_output")).toMatchObject({ offset: 0, text: "so far\n" });
  await client.call("session.cancel", { session: id });
  const result = await events.next("tool_finished");
  expect(result).toMatchObject({ status: "interrupted", output: expect.stringContaining("so far") });
});

test("a progress bar keeps its carriage returns while it runs, and the model gets each state", async ({
  horon,
  endpoint,
}) => {
  const { events, prompt } = await horon.session({ mode: "full" });
  endpoint.script(call("bash", { command: String.raw`printf '1 of 2\r2 of 2\r\ndone\n'` }), say("Done."));
  await prompt("go");
  expect(await events.next("tool_finished")).toMatchObject({ output: "1 of 2\n2 of 2\ndone\n" });
  const shown = events.all("tool_output").map(({ text }) => text);
  expect(shown.join("")).toBe("1 of 2\r2 of 2\ndone\n");
});

test("a job's progress bar is listed as one line, and the model gets each state", async ({ horon, endpoint }) => {
  const { id, client, events, prompt } = await horon.session({ mode: "full" });
  const command = String.raw`printf 'begun\n1 of 2\r2 of 2\r\ndone\n'; sleep 600`;
  endpoint.script(call("bash", { command, background: true }), say("Started."), call("job", { id: 1 }), say("Done."));
  await prompt("start");
  await events.next("turn_ended");
  const output = async () => (await client.call("job.list", { session: id })).jobs[0]?.output ?? "";
  await until("its output", async () => (await output()).includes("done"));
  expect(await output()).toBe("begun\n2 of 2\ndone\n");
  await prompt("look");
  await events.next("turn_ended");
  expect(endpoint.turns.at(-1)?.results.join("")).toContain("1 of 2\n2 of 2\n");
});

test("what a command leaves running becomes a job, which ends with the daemon", async ({ horon, endpoint }) => {
  const [result = ""] = await play({ horon, endpoint }, ["sleep 600 & echo $!"], FULL);
  expect(result).toMatch(/^\d+\n\[It goes on as job 1\.\]$/);
  const state = async () =>
    (await horon.spawn("ps", ["-o", "stat=", "-p", `${Number.parseInt(result, 10)}`]).finished).stdout;
  expect(await state()).toMatch(/^[RS]/);
  await horon.cli(["stop"]);
  expect(await state()).toMatch(/^(Z.*\n)?$/);
});

test("a folder that has gone is named", async ({ horon }) => {
  const { prompt } = await horon.session({ mode: "full" });
  rmSync(horon.project, { recursive: true });
  await expect(prompt("go")).rejects.toThrow(`${horon.project}, is gone`);
});
