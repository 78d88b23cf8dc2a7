// An editor's side of the sandbox: additional directories, and questions about hosts.

import { Editor } from "../harness/editor.ts";
import { hostOf } from "../harness/hosts.ts";
import { call, expect, Gate, type Installation, say, test, until } from "../harness/index.ts";

async function open(horon: Installation, additionalDirectories: string[] = [], flags: string[] = []) {
  const editor = await Editor.start(horon, {}, flags);
  const { sessionId } = await editor.agent.request("session/new", {
    cwd: horon.project,
    mcpServers: [],
    additionalDirectories,
  });
  return { editor, sessionId };
}

test("additional directories are opened, listed, and replaced on loading", async ({ horon, endpoint }) => {
  const [lib, spec, other] = [`${horon.root}/lib`, `${horon.root}/spec`, `${horon.root}/other`];
  for (const folder of [lib, spec, other]) horon.write(`${folder}/a.txt`, `in ${folder}\n`);
  endpoint.script(call("bash", { command: "cat ../lib/a.txt ../spec/a.txt" }), say("Read."));
  const { editor, sessionId } = await open(horon, [lib], ["--add-dir", `${spec}:ro`]);
  await editor.prompt(sessionId, "Go");
  expect(endpoint.turns[1]?.results[0]).toContain(`in ${lib}\nin ${spec}`);
  expect((await editor.agent.request("session/list", {})).sessions).toMatchObject([
    { additionalDirectories: [lib, spec] },
  ]);

  const [later, client] = [await Editor.start(horon), await horon.client()];
  const loadedWith = async (additionalDirectories: string[]) => {
    await later.agent.request("session/load", { sessionId, cwd: horon.project, mcpServers: [], additionalDirectories });
    return (await client.call("session.get", { session: sessionId })).info.settings.folders;
  };
  expect(await loadedWith([spec, other])).toEqual([
    { path: spec, read_only: true },
    { path: other, read_only: false },
  ]);
  expect((await loadedWith([])) ?? []).toEqual([]);
  await expect(loadedWith([`${horon.root}/absent`])).rejects.toThrow("absent");
  await expect(open(horon, ["../lib"])).rejects.toThrow("absolute");
});

test("a host's question has a card of its own, and the answer holds for the session", async ({ horon, endpoint }) => {
  const { address, fetch } = hostOf(endpoint);
  endpoint.script(call("bash", { command: fetch }), call("bash", { command: fetch }), say("Done."));
  const { editor, sessionId } = await open(horon);
  await editor.prompt(sessionId, "Go");
  expect(endpoint.turns[2]?.results).toEqual([expect.stringContaining("fetched"), expect.stringContaining("fetched")]);
  expect(editor.questions).toMatchObject([
    { options: [{ name: "Allow for this session" }, { name: expect.stringContaining(`host(${address})`) }, {}] },
  ]);
  expect(editor.cards).toMatchObject([
    { kind: "execute", status: "completed" },
    { toolCallId: editor.questions[0]?.toolCall.toolCallId, title: `connect to ${address}`, status: "completed" },
    { kind: "execute", status: "completed" },
  ]);
});

test("a job's question comes between turns", async ({ horon, endpoint }) => {
  endpoint.script(call(...hostOf(endpoint).job), say("Started."));
  const { editor, sessionId } = await open(horon);
  await editor.prompt(sessionId, "Go");
  horon.write("go", "");
  await until("the job's answer", () => horon.exists("got"));
  expect([horon.read("got"), editor.questions.length]).toEqual(['"fetched"', 1]);
});

test("a job's question outlasts its turn, and dismissing it cancels no later one", async ({ horon, endpoint }) => {
  const [first, second, dismissal] = [new Gate(), new Gate(), new Gate()];
  endpoint.script(call(...hostOf(endpoint).job), say(first.wait, "Started."), say(second.wait, "Again."));
  horon.write("go", "");
  const { editor, sessionId } = await open(horon);
  editor.answer = async () => {
    first.open();
    await dismissal.wait();
    return undefined;
  };
  await editor.prompt(sessionId, "Go");
  const again = editor.prompt(sessionId, "Again");
  await endpoint.turn(2);
  dismissal.open();
  await until("the job's answer", () => horon.exists("got"));
  second.open();
  expect(await again).toEqual({ stopReason: "end_turn" });
  expect(horon.read("got")).not.toContain("fetched");
});
