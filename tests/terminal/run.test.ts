// `run`, `observe` and `send` at a terminal that can be drawn on.

import { hostOf } from "../harness/hosts.ts";
import { call, expect, Gate, reply, say, test, until } from "../harness/index.ts";
import { Tmux } from "../harness/tmux.ts";

const withCode = (line: string) => `${line}; echo "code $?"`;

test("run draws its turn and asks in place, and what is typed meanwhile never reaches the shell", async ({
  horon,
  endpoint,
}) => {
  const rest = new Gate();
  endpoint.script(call("write", { path: "a.txt", content: "alpha\n" }), say("It is **made**", rest.wait, "."));
  const terminal = await Tmux.open(horon);
  await terminal.enter(withCode("echo piped | horon run --mode ask 'make it'"));
  await terminal.shows(/Create a\.txt\?[\s\S]*Enter answers/);
  await terminal.picture("run-question");
  await terminal.press("Enter");
  await terminal.shows(/It is made\n[\s\S]*Esc stops\n {2}scripted · ask/);
  await terminal.enter("touch leaked");
  await terminal.shows("typing is ignored");
  await terminal.picture("run");

  await terminal.press("C-z");
  await terminal.shows(/Stopped[\s\S]*\$$/);
  await terminal.enter(withCode("fg"));
  await terminal.shows(/fg[\s\S]*Esc stops/);
  rest.open();
  await terminal.shows(/It is made\.\n\nChanged a\.txt \(new\) \+1\n.*tokens in.*\ncode 0\n\$$/);
  expect((await terminal.all()).match(/alpha/g)).toHaveLength(1);
  expect(endpoint.turns[0]?.texts("user")).toEqual(["make it\n\npiped"]);
  expect(horon.exists("leaked")).toBe(false);
});

test("Esc, Ctrl-C, SIGTERM and --timeout stop a drawn run, and leave the terminal as it was", async ({
  horon,
  endpoint,
}) => {
  endpoint.fallback = () => say("Half", new Gate().wait);
  const terminal = await Tmux.open(horon);
  const client = await horon.client();
  await terminal.enter("modes=$(stty -g)");
  const stops = [
    () => terminal.press("Escape"),
    () => terminal.press("C-c"),
    async () => void process.kill(Number(horon.read("pid")), "SIGTERM"),
  ];
  for (const [at, stop] of stops.entries()) {
    await terminal.enter(`clear; sh -c 'echo $$ > pid; exec horon run go'; echo "code $? of ${at}"`);
    await terminal.shows(/Half\n[\s\S]*Esc stops/);
    await stop();
    expect(await terminal.shows(new RegExp(`code \\d+ of ${at}`))).toMatch(/Half\n[\s\S]*Stopped\. Go on .*\ncode 130/);
  }
  await terminal.enter(withCode("clear; horon run --timeout 0.5 go"));
  await terminal.shows(/Stopped at --timeout\..*\ncode 3/);
  await terminal.enter('[ "$modes" = "$(stty -g)" ] && echo same" modes"');
  await terminal.shows("same modes");
  const { sessions } = await client.call("session.list", {});
  expect(sessions.map(({ activity, last_turn }) => [activity, last_turn])).toEqual(
    Array(4).fill(["idle", "cancelled"]),
  );
});

test("a drawn run goes on in the background, and draws again in front", async ({ horon, endpoint }) => {
  const [asking, ending] = [new Gate(), new Gate()];
  const write = reply({ text: ["Half", asking.wait], calls: [["write", { path: "a.txt", content: "" }]] });
  endpoint.script(write, say("Going", ending.wait, " on."));
  const terminal = await Tmux.open(horon);
  const suspend = async (next: string) => {
    await terminal.press("C-z");
    await terminal.shows(/Stopped.*\n\$$/);
    await terminal.enter(`clear; ${next}`);
    await terminal.shows(/^\[1\].* &$/m);
  };
  await terminal.enter("horon run --mode ask go");
  await terminal.shows("Half");
  await suspend("bg");
  asking.open();
  await terminal.shows("Horon has a question");
  await terminal.enter("fg");
  await terminal.shows("Enter answers");
  await terminal.press("Enter");
  await terminal.shows("Going");
  await suspend(withCode("bg; wait %1"));
  ending.open();
  await terminal.shows(/Going on\..*code 0/s);
});

test("two runs of one script leave the terminal as it was", async ({ horon, endpoint }) => {
  const [first, second] = [new Gate(), new Gate()];
  endpoint.script(say("First", first.wait, " ends."), say("Second", second.wait, " ends."));
  const wait = "until [ -e go ]; do sleep 0.05; done";
  horon.write("two", `stty -g > before; echo a | horon run & ${wait}; echo b | horon run; stty -g > after`);
  const terminal = await Tmux.open(horon);
  await terminal.enter(withCode("sh two"));
  await terminal.shows("First");
  horon.write("go", "");
  await second.reached;
  first.open();
  await terminal.shows(/First ends\..*Second.*Esc stops/s);
  second.open();
  await terminal.shows(/First ends\..*Second ends\..*code 0/s);
  expect(horon.read("after")).toBe(horon.read("before"));
});

test("a second Ctrl-C ends a run whose daemon does not answer", async ({ horon, endpoint }) => {
  endpoint.script(say("Half", new Gate().wait));
  const terminal = await Tmux.open(horon);
  await terminal.enter(withCode("horon run go"));
  await terminal.shows("Half");
  const daemon = await until("the daemon", () => horon.daemonPid());
  process.kill(daemon, "SIGSTOP");
  try {
    await terminal.press("Escape");
    await terminal.shows("Stopping · Ctrl-C leaves at once");
    await terminal.press("C-c");
    await terminal.shows(/Half\ncode 130/);
  } finally {
    process.kill(daemon, "SIGCONT");
  }
});

test("a job's question keeps a drawn run after its turn, and waits for observe once that is left", async ({
  horon,
  endpoint,
}) => {
  const answer = new Gate();
  endpoint.script(call(...hostOf(endpoint).job), say(answer.wait, "Started."));
  horon.write("go", "");
  const terminal = await Tmux.open(horon);
  await terminal.enter(withCode("horon run go"));
  await terminal.shows("Enter answers");
  answer.open();
  await terminal.shows(/Started\.[\s\S]*tokens in[\s\S]*Enter answers/);
  await terminal.press("Escape");
  await terminal.shows(/A job waits for an answer\.[\s\S]*code 0/);

  await terminal.enter(withCode("clear; horon observe --until-idle"));
  await terminal.shows(/Enter answers.*Esc leaves/);
  await terminal.press("Enter");
  await terminal.shows("code 0");
  await until("the job's answer", () => horon.exists("got") && horon.read("got").includes("fetched"));
});

test("only a run that has the terminal to itself draws, and a schema's answer is printed once", async ({
  horon,
  endpoint,
}) => {
  endpoint.script(...Array(4).fill(say("**plain**")), say('{"n": 1}'));
  horon.write("schema.json", '{"type":"object"}');
  const terminal = await Tmux.open(horon);
  await terminal.enter(withCode("horon run a </dev/null; horon run b | cat; horon run c & wait; horon run d"));
  expect((await terminal.shows("code 0")).match(/^\**plain\**$/gm)).toEqual([...Array(3).fill("**plain**"), "plain"]);
  await terminal.enter(withCode("clear; horon run --output-schema schema.json e; (exit $(($? + 7)))"));
  expect((await terminal.shows("code 7")).match(/"n"/g)).toHaveLength(1);
});

test("observe and send take the folder's latest session, and leaving observe stops nothing", async ({
  horon,
  endpoint,
}) => {
  const rest = new Gate();
  endpoint.script(say("An earlier answer."), say("The **first** half", rest.wait, " and the rest."));
  const session = await horon.session();
  await session.prompt("earlier");
  await session.events.next("turn_ended");
  for (const lone of [session.id, session.id.slice(0, 2), "bcdfghjk23"]) {
    const refused = await horon.cli(["send", lone]);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("the message is missing") });
  }
  expect(await horon.cli(["send", "go on"])).toMatchObject({ code: 0, stderr: expect.stringContaining(session.id) });

  const terminal = await Tmux.open(horon);
  await terminal.enter(withCode("horon observe"));
  expect(await terminal.shows(/› go on\n\nThe first half\n[\s\S]*Esc leaves/)).not.toContain("earlier");
  await terminal.press("Escape");
  await terminal.shows(`The turn goes on. To stop it: horon-agent cancel ${session.id}\ncode 130`);

  await terminal.enter(withCode("clear; horon observe --until-idle"));
  await terminal.shows("Esc leaves");
  rest.open();
  await terminal.shows(/The first half and the rest\.\n\n.*tokens in.*\ncode 0/);
  expect(await session.events.next("turn_ended")).toMatchObject({ status: "completed" });
  expect(endpoint.turns).toHaveLength(2);
});
