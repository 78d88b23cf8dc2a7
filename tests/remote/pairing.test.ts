// Publishing, pairing and revoking, and a device's connection through all that can happen to it.

import { join } from "node:path";
import { expect, Follower, Gate, Installation, say, until } from "../harness/index.ts";
import { test } from "./stage.ts";

const refusal = (reason: string) => expect.objectContaining({ reason });

test("the command line publishes the repository that it is in, pairs, lists, revokes and turns off", async ({
  horon,
  deployment,
  person,
  newDevice,
}) => {
  horon.commitProject();
  deployment.signIn(horon, person);
  expect((await horon.cli(["remote", "pair"])).stderr).toContain("Publish this computer first");
  expect((await horon.cli(["remote", "publish", horon.user])).stderr).toContain("holds your home");
  const { stdout } = await horon.cli(["remote", "publish", "--name", "Büro"]);
  expect(stdout).toContain(`Büro is published, and connected to the relay.\nShared: ${horon.project}\n`);

  const phone = await newDevice();
  const terminal = horon.spawn("script", ["-qec", `${horon.binary} remote pair`, "/dev/null"], { input: null });
  const [link = ""] = await terminal.printed(/http\S+(?=\s)/);
  await phone.pair(link, "<b>my\x1b[2J\nphone</b>");
  expect((await terminal.finished).stdout).toContain("Paired with <b>my [2J phone</b>.");
  expect(phone.relay.state.devices[phone.computer.id]?.name).toBe("Büro");

  const client = phone.client();
  expect(await client.call("device.rights", {})).toMatchObject({ computer: "Büro", projects: [horon.project] });
  expect((await horon.cli(["remote", "devices"])).stdout).toMatch(/phone<\/b> +test .* shared projects +connected/);
  expect((await horon.cli(["remote", "revoke", "nobody"])).stderr).toContain('There is no paired device "nobody".');
  await horon.cli(["remote", "revoke", phone.identity.id.slice(0, 8)]);
  await expect.poll(() => client.state.error).toEqual(refusal("unpaired"));

  expect((await horon.cli(["remote", "off"])).stdout).toContain("Büro is not published.");
  await expect.poll(() => phone.relay.state.devices[phone.computer.id]).toBeUndefined();
  const { entries } = await (await horon.client()).call("egress.list", {});
  const connections = entries.filter(({ connection }) => connection);
  expect(connections.map(({ purpose, connection }) => [purpose, connection?.command])).toEqual([
    ["relay", "Horon's connection to the relay"],
    ["device", "<b>my [2J phone</b>"],
  ]);
  for (const { bytes, connection } of connections)
    expect(Math.min(bytes, connection?.received ?? 0)).toBeGreaterThan(0);
});

test("a link that is guessed, replaced, used or another account's pairs nothing", async ({
  desk,
  deployment,
  newDevice,
}) => {
  const [first, second] = [await newDevice(), await newDevice()];
  const replaced = (await desk.call("remote.pair", {})).link;
  const { link } = await desk.call("remote.pair", {});
  await expect(first.pair(replaced)).rejects.toEqual(refusal("bad_code"));
  await expect(first.pair(`${link.slice(0, -20)}${"A".repeat(20)}`)).rejects.toEqual(refusal("bad_code"));
  await expect(first.transport.open({ line() {}, closed() {} }, { launch: false })).rejects.toEqual(
    refusal("unpaired"),
  );
  const stranger = await newDevice(await deployment.accounts.signUp());
  await expect(stranger.pair(link)).rejects.toEqual(refusal("unknown_device"));

  await first.pair(link);
  await expect(second.pair(link)).rejects.toEqual(refusal("bad_code"));
  expect((await desk.call("remote.get", {})).devices.map(({ id }) => id)).toEqual([first.identity.id]);
});

test("a revoked device hears no more of a running turn", async ({ horon, endpoint, desk, phone }) => {
  const gate = new Gate();
  endpoint.script(say("Before", gate.wait, " and after"));
  const session = await horon.session();
  const client = phone.client();
  const heard = await Follower.start(client, session.id);
  await session.prompt("Go.");
  await heard.next("text_delta");
  await desk.call("remote.revoke", { device: "phone" });
  gate.open();
  await session.events.next("turn_ended");
  await expect.poll(() => client.state.error).toEqual(refusal("unpaired"));
  expect(JSON.stringify(heard.events)).not.toContain("after");
});

test("a device's turn runs with the login shell's keys, and outlasts a reload and the relay's death", async ({
  horon,
  endpoint,
  deployment,
  person,
  newDevice,
}) => {
  horon.env.SCRIPTED_KEY = undefined;
  horon.write(join(horon.user, ".profile"), "export SCRIPTED_KEY=from-the-profile\n");
  const desk = await deployment.publish(horon, person);
  const phone = await newDevice();
  await phone.pair((await desk.call("remote.pair", {})).link);
  const client = phone.client();
  const { id } = await client.call("session.create", { cwd: horon.project });
  const heard = await Follower.start(client, id);
  const gate = new Gate();
  endpoint.script(say("One", gate.wait, " two"), say("Three"));
  await client.call("session.prompt", { session: id, id: "1", text: "Go." });
  await heard.next("text_delta");
  expect(endpoint.turns[0]?.headers.authorization).toBe("Bearer from-the-profile");

  await deployment.relay.kill();
  gate.open();
  await deployment.relay.restart();
  await heard.next("turn_ended");
  await horon.cli(["reload"]);
  await client.call("session.prompt", { session: id, id: "2", text: "More." });
  await heard.next("turn_ended");
  const { events } = await desk.call("session.history", { session: id });
  const until = heard.events.at(-1)?.seq ?? 0;
  expect(heard.events.filter(({ seq }) => seq !== null)).toEqual(events.filter(({ seq }) => (seq ?? 0) <= until));
  expect(heard.all("assistant_message").map(({ text }) => text)).toEqual(["One two", "Three"]);
});

test("a published daemon does not leave when idle, and is published again after a crash", async ({
  horon,
  desk,
  phone,
}) => {
  desk.close();
  await horon.killDaemon();
  await phone.sees(false);
  horon.start(["serve", "--on-demand", "--idle-seconds=0"]);
  await phone.sees(true);
  expect((await phone.client().call("session.list", {})).sessions).toEqual([]);
});

test("a computer that is removed on the account's page stops publishing", async ({
  deployment,
  person,
  desk,
  phone,
}) => {
  const headers = { authorization: `Bearer ${await deployment.accounts.relayToken(person.session)}` };
  await fetch(`${deployment.relay.url}/v1/devices/${phone.computer.id}`, { method: "DELETE", headers });
  await expect
    .poll(() => desk.call("remote.get", {}))
    .toMatchObject({ published: false, problem: { message: expect.stringContaining("was removed") } });
});

test("another computer joins with the link, and its clients then speak to this one", async ({
  horon,
  endpoint,
  deployment,
  person,
  desk,
  onTestFinished,
}) => {
  const laptop = new Installation(endpoint);
  onTestFinished(() => laptop.dispose());
  deployment.signIn(laptop, person, "laptop");
  const { link } = await desk.call("remote.pair", {});
  expect((await horon.cli(["remote", "join", link])).stderr).toContain("this computer's own");
  expect((await laptop.cli(["remote", "join", link.slice(0, -4)])).stderr).toContain("not a whole pairing link");
  expect((await laptop.cli(["remote", "join", ` ${link.slice(0, 80)}\r\n${link.slice(80)}`])).stdout).toBe(
    "Paired with desk.\n",
  );
  expect((await desk.call("remote.get", {})).devices).toMatchObject([{ name: "laptop", administer: false }]);

  const session = await horon.session();
  const text = "ü".repeat(1_500_000);
  endpoint.script(say("Done."));
  const attach = () => {
    const stdio = laptop.start(["stdio"], { input: null });
    let id = 0;
    const call = async (method: string, params: object) => {
      stdio.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params })}\n`);
      const whole = () => stdio.stdout.split("\n").slice(0, -1);
      return JSON.parse(await until(method, () => whole().find((line) => line.includes(`"id":${id},`))));
    };
    return { call, finished: stdio.finished };
  };
  const { call, finished } = attach();
  await call("hello", { protocol: 1, client: "tests" });
  expect((await call("remote.attach", { computer: "desk" })).result).toEqual({});
  expect((await call("hello", { protocol: 1, client: "tests" })).result.pid).toBe(await horon.daemonPid());
  await call("session.prompt", { session: session.id, id: "1", text });
  expect((await call("session.export", { session: session.id })).result.text.includes(text)).toBe(true);

  await desk.call("remote.revoke", { device: "laptop" });
  await finished;
  const local = await laptop.client();
  await expect(local.call("remote.attach", { computer: "desk" })).rejects.toThrow("was revoked on desk");
  expect((await local.call("remote.leave", { computer: "desk" })).computers).toEqual([]);
});
