// Each SDK's side of the sandbox: added folders, jobs and their ports, and questions about hosts.

import { inject } from "vitest";
import { hostOf, SERVER } from "../harness/hosts.ts";
import { call, describe, expect, Gate, type Installation, say, test, until } from "../harness/index.ts";
import { Driver } from "./driver.ts";

describe.for(Object.entries(inject("installed").drivers))("%s", ([, [program = "", ...args]]) => {
  async function inSession(horon: Installation, settings = {}) {
    const sdk = new Driver(horon.spawn(program, args, { input: null }));
    await sdk.do("connect");
    return { sdk, id: (await sdk.do("create", settings)) as string };
  }

  async function jobAsks(horon: Installation, session: string) {
    horon.write("go", "");
    const client = await horon.client();
    await until("the job's question", async () => (await client.call("session.get", { session })).approvals[0]);
  }

  async function jobGot(horon: Installation) {
    await until("the job's answer", () => horon.exists("got"));
    return horon.read("got");
  }

  test("folders can be added, by relative paths too, and taken away", async ({ horon, endpoint }) => {
    horon.write("../lib/a.txt", "next door");
    const read = () => call("read", { path: `${horon.root}/lib/a.txt` });
    endpoint.script(read(), say("Read."), read(), say("Refused."));
    const { sdk } = await inSession(horon, { folders: [{ path: "../lib" }] });
    expect(await sdk.do("run", { text: "Go" })).toMatchObject({ refusals: [] });
    expect(endpoint.turns[1]?.results[0]).toContain("next door");
    expect(await sdk.do("set_folders", { folders: [{ path: "../lib", read_only: true }] })).toEqual([
      { path: `${horon.root}/lib`, read_only: true },
    ]);
    for (const [path, code] of Object.entries({ "../absent": "not_found", "": "invalid_params" })) {
      await expect(sdk.do("set_folders", { folders: [{ path }] })).rejects.toMatchObject({ code });
    }
    expect(await sdk.do("set_folders", { folders: [] })).toEqual([]);
    expect((await sdk.do("run", { text: "Go" })).refusals).toHaveLength(1);
  });

  test("a job's port can be opened until the job is stopped", async ({ horon, endpoint }) => {
    endpoint.script(call(...SERVER), say("Serving."));
    const { sdk } = await inSession(horon);
    await sdk.do("run", { text: "Go" });
    const { port } = await until("the port", async () => (await sdk.do("jobs"))[0].ports[0]);
    const { job, url } = await sdk.do("open_port", { port });
    expect(await (await fetch(url)).text()).toBe("served");
    await sdk.do("stop_job", { job });
    expect(await sdk.do("jobs")).toMatchObject([{ id: job, running: false }]);
    await expect(sdk.do("open_port", { port })).rejects.toMatchObject({ code: "not_found" });
  });

  test("the callback answers for a host; without one it is refused", async ({ horon, endpoint }) => {
    const { address, fetch } = hostOf(endpoint);
    endpoint.script(call("bash", { command: fetch }), say("No."), call("bash", { command: fetch }), say("Yes."));
    const { sdk } = await inSession(horon);
    expect((await sdk.do("run", { text: "Go" })).refusals).toEqual([expect.stringContaining(address)]);
    expect(await sdk.do("prompt", { text: "Go", approve: "allow" })).toMatchObject({ refusals: [] });
    expect(endpoint.turns[3]?.results.at(-1)).toContain("fetched");
  });

  test("the next turn's callback gets a question that a job has left open", async ({ horon, endpoint }) => {
    const gate = new Gate();
    endpoint.script(call(...hostOf(endpoint).job), say("Started."), say(gate.wait, "Again."));
    const { sdk, id } = await inSession(horon);
    await sdk.do("prompt", { text: "Go", approve: "deny" });
    await jobAsks(horon, id);
    const outcome = sdk.do("prompt", { text: "Again", approve: "allow" });
    expect(await jobGot(horon)).toContain("fetched");
    gate.open();
    expect(await outcome).toMatchObject({ text: "Again." });
  });

  test.for(["open already", "still to come"])(
    "between turns the session gives a question that is %s",
    async (when, { horon, endpoint }) => {
      endpoint.script(call(...hostOf(endpoint).job), say("Started."));
      const { sdk, id } = await inSession(horon);
      await sdk.do("prompt", { text: "Go", approve: "deny" });
      if (when === "open already") await jobAsks(horon, id);
      const answered = sdk.do("allow_twice");
      await sdk.heard("holding");
      horon.write("go", "");
      expect(await answered).toMatchObject([{ call: "", subject: { type: "host", host: "127.0.0.1" } }, true, false]);
      expect(await jobGot(horon)).toContain("fetched");
    },
  );
});
