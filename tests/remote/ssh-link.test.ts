// The SSH connection itself: cuts, outages and silence in the middle of a turn, and prompts at a terminal.

import { execFileSync } from "node:child_process";
import type { Event } from "@horon/sdk";
import { call, expect, Gate, type Installation, type Program, reply, say, until } from "../harness/index.ts";
import type { Sshd } from "../harness/sshd.ts";
import { READY, Tmux } from "../harness/tmux.ts";
import { test } from "./ssh-fixture.ts";

const events = ({ stdout }: Program): Event[] => stdout.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
const run = (sshd: Sshd) => ["--host", sshd.host, "run", "--cwd", sshd.remote.project, "Go"];

function atTerminal(horon: Installation, args: string[]): Program {
  return horon.spawn("script", ["-qec", `exec ${horon.binary} ${args.join(" ")}`, "/dev/null"], { input: null });
}

async function storedEvents({ remote }: Sshd): Promise<Event[]> {
  const client = await remote.client();
  const { sessions } = await client.call("session.list", {});
  return (await client.call("session.history", { session: sessions[0]?.id ?? "" })).events;
}

test("a turn outlives a cut and an outage, with no event lost or repeated", async ({ horon, endpoint, sshd }) => {
  const [first, second] = [new Gate(), new Gate()];
  const write = ["write", { path: "new.txt", content: "new" }] as [string, Record<string, string>];
  endpoint.script(reply({ text: ["Né 🙂 ", first.wait, "two ", second.wait, "three."], calls: [write] }), say("Done."));
  const running = horon.start([...run(sshd), "--json"]);
  await running.printed(/text_delta/);
  const observing = horon.start([
    "--host",
    sshd.host,
    "observe",
    events(running)[0]?.session ?? "",
    "--until-idle",
    "--json",
  ]);
  await observing.printed(/text_delta/);
  sshd.cut();
  first.open();
  for (const program of [running, observing]) await program.printed(/two /);

  sshd.down();
  const before = sshd.connections;
  second.open();
  await until("the turn's end", async () => (await storedEvents(sshd)).some(({ type }) => type === "turn_ended"));
  await until("several attempts each", () => sshd.connections >= before + 8);
  sshd.up();
  for (const program of [running, observing]) {
    expect(await program.finished).toMatchObject({ code: 0, stderr: expect.stringMatching(/was lost.*again/s) });
    const heard = events(program).filter(({ seq }) => seq);
    const [start = 0, end = 0] = [heard[0]?.seq ?? 0, heard.at(-1)?.seq ?? 0];
    expect([heard[0]?.type, heard.at(-1)?.type]).toEqual(["turn_started", "turn_ended"]);
    expect(heard).toEqual((await storedEvents(sshd)).filter(({ seq }) => seq && seq >= start && seq <= end));
    expect(
      events(program)
        .map((event) => (event.type === "text_delta" ? event.text : ""))
        .join(""),
    ).toBe("Né 🙂 two ");
  }
  expect(endpoint.turns).toHaveLength(2);
});

test("at a terminal, text that was finished during an outage is shown once and whole", async ({
  horon,
  endpoint,
  sshd,
}) => {
  const gate = new Gate();
  endpoint.script(say("The first half ", gate.wait, "and the second."));
  const running = atTerminal(horon, run(sshd));
  await running.printed(/first half/);
  sshd.down();
  gate.open();
  await until("the turn's end", async () => (await storedEvents(sshd)).some(({ type }) => type === "turn_ended"));
  sshd.up();
  const { code, stdout } = await running.finished;
  expect([code, stdout.match(/first half|and the second/g)]).toEqual([0, ["first half", "and the second"]]);
});

test("a link that falls silent is noticed", async ({ horon, endpoint, sshd }) => {
  // The first value of an option counts, so this only shortens the wait.
  const ssh = sshd.clientFile("ssh");
  horon.write(
    ssh,
    horon.read(ssh).replace('"$@"', '-o ServerAliveInterval=1 "$@"').replace("exec", 'echo "$@" > args; exec'),
  );
  const gate = new Gate();
  endpoint.script(say("Half ", gate.wait, "and the rest."));
  const running = horon.start([...run(sshd), "--json"]);
  await running.printed(/text_delta/);
  sshd.stall();
  gate.open();
  await running.finished;
  expect(events(running).at(-1)).toMatchObject({ status: "completed", text: "Half and the rest." });
  expect(horon.read("args")).toContain("ServerAliveInterval=10");
});

test("a daemon that was stopped on purpose stays stopped, and one that crashed is started", async ({
  horon,
  endpoint,
  sshd,
  there,
}) => {
  const id = (await there(["spawn", "--cwd", sshd.remote.project])).stdout.trim();
  endpoint.fallback = say("Yes.");
  let rounds = 0;
  /** A client that is still attaching starts a daemon as any new command does. Only an event shows that it is past that. */
  const attached = async (observer: Program) => {
    await until("a daemon", () => sshd.remote.daemonPid());
    const mark = `Round ${++rounds}: anybody there?`;
    await until("the observer", async () => {
      expect(await sshd.remote.cli(["run", "--session", id, mark])).toMatchObject({ code: 0 });
      return observer.stdout.includes(mark);
    });
    return observer;
  };
  const observe = () => attached(horon.start(["--host", sshd.host, "observe", id, "--json"]));
  const stopped = { code: 1, stderr: expect.stringContaining("The daemon was stopped.") };
  let observing = await observe();
  await sshd.remote.cli(["stop"]);
  expect(await observing.finished).toMatchObject(stopped);

  observing = await observe();
  sshd.down();
  await sshd.remote.killDaemon();
  sshd.up();
  await observing.printed(/again/, "stderr");
  await attached(observing);
  sshd.down();
  await sshd.remote.cli(["stop"]);
  sshd.up();
  expect(await observing.finished).toMatchObject(stopped);
  expect(await sshd.remote.daemonPid()).toBeUndefined();
});

test("a key that is refused on reconnecting ends the wait, and says how to go on", async ({
  horon,
  endpoint,
  sshd,
}) => {
  sshd.configureClient("LogLevel QUIET");
  endpoint.script(say("Half ", new Gate().wait));
  const running = horon.start([...run(sshd), "--json"]);
  await running.printed(/text_delta/);
  sshd.refuseKey();
  sshd.cut();
  const { code, stderr } = await running.finished;
  expect(code).toBe(1);
  expect(stderr).toMatch(/--host box observe \S+\n.*refused the sign-in/);
  expect(sshd.connections).toBe(2);
});

test("at a terminal ssh asks once, and Ctrl-C stops the turn or the asking", async ({
  horon,
  endpoint,
  sshd,
  there,
}) => {
  execFileSync("ssh-keygen", ["-q", "-p", "-N", "open sesame", "-a", "1", "-f", sshd.clientFile("key")]);
  expect((await there(["status"])).stderr).toContain("refused the sign-in");
  horon.write(sshd.clientFile("known_hosts"), "");
  endpoint.script(call("read", { path: "." }), say("Half ", new Gate().wait));
  const running = atTerminal(horon, run(sshd));
  for (const [prompt, typed] of [
    [/continue connecting/, "yes\n"],
    [/Enter passphrase/, "open sesame\n"],
    [/Half /, "\x03"],
  ] as const) {
    await running.printed(prompt);
    running.child.stdin.write(typed);
  }
  expect(await running.finished).toMatchObject({
    code: 130,
    stdout: expect.stringContaining("--host box run --session"),
  });
  expect((await storedEvents(sshd)).findLast(({ type }) => type === "turn_ended")).toMatchObject({
    status: "cancelled",
  });
  expect(sshd.connections).toBe(2);

  const asking = atTerminal(horon, run(sshd));
  await asking.printed(/Enter passphrase/);
  asking.child.stdin.write("\x03");
  expect((await asking.finished).code).toBe(130);
  // What serves a program never asks, even at a terminal.
  const serving = await atTerminal(horon, ["--host", sshd.host, "stdio"]).finished;
  expect(serving).toMatchObject({ code: 1, stdout: expect.stringContaining("refused the sign-in") });
});

test("a conversation works on the host, and ssh never asks across its editor", async ({ horon, endpoint, sshd }) => {
  execFileSync("ssh-keygen", ["-q", "-p", "-N", "open sesame", "-a", "1", "-f", sshd.clientFile("key")]);
  sshd.remote.write("only-there.txt", "");
  endpoint.script(say("Answered there."));
  const terminal = await Tmux.open(horon);
  await terminal.enter(`horon --host ${sshd.host} --cwd ${sshd.remote.project}`);
  await terminal.shows("Enter passphrase");
  await terminal.enter("open sesame");
  await terminal.shows(READY);
  await terminal.type("read @only");
  await terminal.shows("only-there.txt");
  await terminal.press("Tab", "Enter");
  await terminal.shows(/Answered there\..*› Ask anything/s);
  expect(await storedEvents(sshd)).toContainEqual(
    expect.objectContaining({ text: expect.stringContaining("only-there.txt") }),
  );

  sshd.cut();
  expect((await terminal.shows(/refused\s+the\s+sign-in/)).match(/Enter passphrase/g)).toHaveLength(1);
  await terminal.press("C-d");
  await terminal.shows(/To come back: horon-agent --host box resume \S+\n\$$/);
  expect(await horon.daemonPid()).toBeUndefined();
});
