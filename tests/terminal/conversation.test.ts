// Opening, holding and leaving a conversation at a terminal, with the same session open in a second client.

import { call, expect, Follower, Gate, type Installation, say, test } from "../harness/index.ts";
import { READY, Tmux } from "../harness/tmux.ts";

const times = (text: string, part: string) => text.split(part).length - 1;

/** A second client, which follows the only session from its start. */
async function join(horon: Installation) {
  const client = await horon.client();
  const { sessions } = await client.call("session.list", {});
  expect(sessions).toHaveLength(1);
  const session = sessions[0]?.id ?? "";
  return { client, session, events: await Follower.start(client, session) };
}

test("without a terminal it prints help and sends nothing", async ({ horon, endpoint }) => {
  expect(await horon.cli([])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(/Usage:.*Commands:/s),
  });
  for (const args of [["fix the tests"], ["resume"]]) {
    expect(await horon.cli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining("needs a terminal") });
  }
  expect(await horon.cli(["--mode", "ask", "run", "go"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--mode must come after the command run"),
  });
  expect(await horon.daemonPid()).toBeUndefined();
  expect(endpoint.turns).toEqual([]);
});

test("a mistyped command is no prompt, and looking around leaves no session", async ({ horon, endpoint }) => {
  const terminal = await Tmux.open(horon);
  await terminal.enter("horon stauts; horon --continue; horon; echo left $?");
  const screen = await terminal.shows(/There is no session in .* to continue.*› Ask anything.*scripted/s);
  expect(screen).toContain("Did you mean status?");
  await terminal.press("C-c");
  await terminal.shows("Press it again to leave");
  await terminal.press("C-c");
  expect(await terminal.shows("left 0")).not.toMatch(READY);
  expect((await (await horon.client()).call("session.list", {})).sessions).toEqual([]);
  expect(endpoint.turns).toEqual([]);
});

test("a session moves between the terminal and another client", async ({ horon, endpoint }) => {
  const long = Array.from({ length: 60 }, (_, at) => `Paragraph ${at}.\n\n`);
  endpoint.script(say(...long), say("Second answer."), say("Third answer."));
  const terminal = await Tmux.open(horon, { rows: 20 });
  await terminal.enter("echo earlier-$((1 + 1)); horon --mode ask what is the status");
  await terminal.shows(/Paragraph 59.*› Ask anything.*\bask\b/s);
  const { client, session, events } = await join(horon);
  expect((await events.next("user_message")).text).toBe("what is the status");

  await terminal.type("half a thought");
  await client.call("session.update", { session, settings: { mode: "read-only" } });
  await client.call("session.prompt", { session, id: "window", text: "From the window" });
  await terminal.shows(/› From the window.*Second answer.*› half a thought\n.*read-only/s);
  const all = await terminal.all();
  expect(all.match(/^Paragraph \d+\.$/gm)).toEqual(long.map((paragraph) => paragraph.trim()));
  expect([times(all, "earlier-2"), times(all, "half a thought"), times(all, "Ask anything")]).toEqual([1, 1, 0]);
  expect(await terminal.ask("#{alternate_on}")).toBe("0");

  await terminal.press("C-l");
  await terminal.shows(/^\n› half a thought\n.*read-only.*$/);
  expect((await terminal.all()).replace(/\n+/g, "\n")).toBe(all.replace(/\n+/g, "\n"));

  await terminal.press("C-c", "C-d");
  await terminal.shows(new RegExp(`To come back: horon-agent resume ${session}\n\\$$`));
  await terminal.enter("clear; horon -c and now");
  await terminal.shows(/Second answer.*› and now.*Third answer/s);
  expect(JSON.stringify((await endpoint.turn(2)).body)).toContain("From the window");
});

test("typing during a turn queues or steers, and Esc stops", async ({ horon, endpoint }) => {
  const [first, last] = [new Gate(), new Gate()];
  const listing = call("glob", { pattern: "*" });
  endpoint.script({ ...listing, parts: [first.wait, ...listing.parts] }, say("Steered."), say("Half ", last.wait));
  const terminal = await Tmux.converse(horon);
  await terminal.enter("begin");
  await first.reached;
  const { client, session, events } = await join(horon);
  await terminal.enter("afterwrds");
  await terminal.shows(/afterwrds.*› Enter queues/s);
  await events.next("prompt_queued");
  await expect.poll(() => terminal.screen()).toMatch(/queued.*afterwrds|afterwrds.*queued/i);
  await terminal.press("Up");
  await events.next("prompt_withdrawn");
  await terminal.shows(/^› afterwrds$/m);
  await terminal.type("\x7f\x7f\x7fards\rmind the tests\x13");
  const queue = async () => (await client.call("session.get", { session })).queue;
  await expect.poll(queue).toMatchObject([
    { text: "afterwards", delivery: "queue" },
    { text: "mind the tests", delivery: "steer" },
  ]);
  first.open();
  await terminal.shows(/› mind the tests.*Steered\..*› afterwards.*Half/s);
  await terminal.press("Escape");
  expect((await events.next("turn_ended")).status).toBe("completed");
  expect((await events.next("turn_ended")).status).toBe("cancelled");
  await terminal.shows(READY);
  expect(times(await terminal.all(), "Half")).toBe(1);
});

test("leaving asks whether a running turn should go on", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say("Working. ", gate.wait));
  const terminal = await Tmux.converse(horon);
  await terminal.enter("begin");
  await terminal.shows("Working.");
  const { client, session, events } = await join(horon);
  await terminal.press("C-d");
  await terminal.shows("Should it go on?");
  await terminal.press("Escape");
  await terminal.shows("› Enter queues");
  await terminal.press("C-d");
  await terminal.shows("Should it go on?");
  await terminal.press("Enter");
  await terminal.shows(/The turn goes on\.\n\nTo come back.*\n\$$/);
  expect((await client.call("session.get", { session })).info.activity).toBe("running");

  await terminal.enter(`clear; horon resume ${session.slice(0, 6)}`);
  await terminal.shows(/› begin.*Working\..*› Enter queues/s);
  await terminal.press("C-d");
  await terminal.shows("Should it go on?");
  await terminal.press("Down", "Enter");
  await terminal.shows(/To come back.*\n\$$/);
  expect((await events.next("turn_ended")).status).toBe("cancelled");
});

test("a message that is refused goes back into the editor, and leaves no session", async ({ horon }) => {
  const terminal = await Tmux.converse(horon, "horon --agent nobody");
  await terminal.enter("keep these words");
  await terminal.shows(/! .*nobody.*› keep these words/s);
  expect((await (await horon.client()).call("session.list", {})).sessions).toEqual([]);
});

test("after its session is deleted, a conversation keeps the mode that it was given last", async ({
  horon,
  endpoint,
}) => {
  endpoint.script(say("First answer."), say("Second answer."));
  const terminal = await Tmux.converse(horon, "horon begin");
  await terminal.shows("tokens in");
  const { client, session } = await join(horon);
  await client.call("session.update", { session, settings: { mode: "read-only" } });
  await terminal.shows("Mode: read-only");
  await client.call("session.delete", { session });
  await terminal.shows("has been deleted");
  await terminal.enter("again");
  await terminal.shows("Second answer.");
  expect((await client.call("session.list", {})).sessions).toMatchObject([{ settings: { mode: "read-only" } }]);
});
