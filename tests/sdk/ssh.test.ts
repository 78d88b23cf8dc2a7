// Every SDK against another computer's daemon, through a real sshd.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";
import { describe, expect, Gate, KEY, reply, say, until } from "../harness/index.ts";
import { findProgram, REMOTE_KEY } from "../harness/sshd.ts";
import { test } from "../remote/ssh-fixture.ts";
import { Driver, expectNothingLostOrRepeated } from "./driver.ts";

describe.for(Object.entries(inject("installed").drivers))("%s", ([, [program = "", ...args]]) => {
  test("a turn with tools outlives an outage, and a stop during one holds", async ({ horon, endpoint, sshd }) => {
    const { remote, host } = sshd;
    const [wire, heard, lib] = [join(remote.root, "wire"), join(remote.root, "heard"), join(remote.user, "lib")];
    const tee = `${findProgram("tee")} -a`;
    sshd.installScript(`${tee} ${wire} | ${remote.binary} "$@" | ${tee} ${heard}`);
    mkdirSync(lib);
    const gate = new Gate();
    endpoint.key = REMOTE_KEY;
    endpoint.script(reply({ text: ["Né 🙂 ", gate.wait, "two."], calls: [["add", { a: 1, b: 1 }]] }), say("Done."));
    const sdk = new Driver(horon.spawn(program, args, { input: null }));
    expect(await sdk.do("connect", { host })).toBe(remote.home);
    const session = await sdk.do("create", { folders: [{ path: "lib" }] });
    const observer = await remote.client();
    expect((await observer.call("session.get", { session })).info).toMatchObject({
      cwd: remote.user,
      settings: { folders: [{ path: lib }] },
    });
    observer.close();
    const outcome = sdk.do("prompt", { text: "Go" });
    await sdk.heard("text_delta");
    expect(sshd.connections).toBe(1);

    sshd.down();
    await until("two attempts", () => sshd.connections >= 3);
    const before = remote.read(heard).length;
    sshd.up();
    // The replayed text follows the subscription, and an empty result the offer of the tools.
    await until("the reconnect", () =>
      ["Né", 'result\\":{}'].every((text) => remote.read(heard).includes(text, before)),
    );
    gate.open();
    expect(await outcome).toMatchObject({ status: "completed", text: "Done." });
    expect(sdk.streamed).toBe("Né 🙂 two.Done.");
    expect(JSON.parse(endpoint.turns[1]?.results[0] ?? "")).toEqual({ sum: 2 });
    await expectNothingLostOrRepeated(sdk);
    for (const local of [KEY, horon.root, horon.binary]) expect(remote.read(wire)).not.toContain(local);

    const asking = sdk.do("allow_twice");
    await sdk.heard("holding");
    sshd.down();
    await remote.cli(["stop"]);
    sshd.up();
    await expect(asking).rejects.toEqual({ code: "unavailable", message: "The daemon was stopped." });
    expect([await remote.daemonPid(), await horon.daemonPid()]).toEqual([undefined, undefined]);
    expect(await sdk.do("jobs")).toEqual([]);
    await sdk.do("close");
    sdk.program.child.stdin.end();
    expect(await sdk.program.finished).toMatchObject({ code: 0, stderr: "" });
  });

  test("a host that cannot be used says why", async ({ horon, sshd }) => {
    const sdk = new Driver(horon.spawn(program, args, { input: null }));
    const refused = (options: Record<string, unknown>, words: string) =>
      expect(sdk.do("connect", options)).rejects.toEqual({
        code: "unavailable",
        message: expect.stringContaining(words),
      });
    await refused({ host: "-V" }, "is not a host");
    await refused({ host: "" }, "is not a host");
    await refused({ host: sshd.host, isolated: true }, "cannot have a host");
    sshd.refuseKey();
    await refused({ host: sshd.host }, "Permission denied (publickey)");
    expect([sshd.connections, await horon.daemonPid()]).toEqual([1, undefined]);
  });
});
