// Sessions that the real Codex and opencode have made, imported and continued.

import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  continueEverywhere,
  eventsOf,
  fingerprint,
  importSessions,
  listed,
  onDisk,
  onlySession,
  outline,
} from "../harness/imported.ts";
import { call, expect, refuse, reply, say, test } from "../harness/index.ts";
import { Codex, freeform, Opencode } from "../harness/other-agents.ts";
import { PNG } from "../harness/turns.ts";

const SECRET = "plum-Orchard-4417-velvet";
const PATCH = "*** Begin Patch\n*** Update File: notes.txt\n@@\n-one\n+uno\n*** End Patch\n";
const LONG_COMMAND = "touch begun; sleep 600";

test("Codex's sessions arrive as they stand after a rewind, a fork and a summary, and go on in every format", async ({
  horon,
  endpoint,
}) => {
  horon.write(".env", `SHOP_TOKEN=${SECRET}\n`);
  horon.write("AGENTS.md", "Words that Codex adds itself.");
  horon.write("notes.txt", "one\ntwo\n");
  const image = horon.write("shot.png", Buffer.from(PNG, "base64"));
  const codex = await Codex.start(horon);
  const { model } = codex;
  const threadId = await codex.call("thread/start", { model: "gpt-5.5", cwd: horon.project });
  model.script(
    reply({
      reasoning: "Where is it?",
      text: "Looking.",
      calls: [
        ["exec_command", { cmd: "cut -d= -f2 .env" }],
        ["exec_command", { cmd: "exit 3" }],
      ],
    }),
    freeform("apply_patch", PATCH),
    call("view_image", { path: image }),
    say(`The walrus uses ${SECRET}.`),
  );
  await codex.prompt(threadId, "Find the token.", { type: "localImage", path: image });
  model.script(call("exec_command", { cmd: LONG_COMMAND, yield_time_ms: 30_000 }));
  await codex.finish("turn/start", { threadId, input: [{ type: "text", text: "Wait." }] }, async (turnId) => {
    await expect.poll(() => horon.exists("begun")).toBe(true);
    await codex.call("turn/interrupt", { threadId, turnId });
  });
  model.script(refuse(400, "No such model."), say("Regretted."), say("Kept."));
  await codex.prompt(threadId, "Fail.");
  await codex.call("thread/revert", { threadId, beforeTurnId: await codex.prompt(threadId, "Take this back.") });
  await codex.prompt(threadId, "Instead.");
  await codex.call("thread/name/set", { threadId, name: `Rotate ${SECRET}` });

  const fork = await codex.call("thread/fork", { threadId, model: "gpt-5.5" });
  await codex.call("thread/name/set", { threadId: fork, name: "The fork" });
  model.sideReply = model.fallback = say("All that happened, in short.");
  await codex.finish("thread/compact/start", { threadId: fork });
  model.script(say("Forked."));
  await codex.prompt(fork, "In the fork.");

  // The default model calls tools only from scripts.
  const scripted = await codex.call("thread/start", { cwd: horon.project });
  const added = JSON.stringify("*** Begin Patch\n*** Add File: new.txt\n+fresh\n*** End Patch\n");
  const script = `text(await tools.exec_command({ cmd: "cat notes.txt" })); await tools.apply_patch(${added});`;
  model.script(freeform("exec", script), freeform("exec", "throw new Error('no')"), say("Scripted."));
  await codex.prompt(scripted, "Use a script.");
  await codex.quit();
  rmSync(join(horon.project, "begun"));

  const before = fingerprint(join(horon.user, ".codex"));
  const imported = await horon.cli(["import", "codex", "--yes"]);
  expect(imported.code, imported.stderr).toBe(0);
  expect(imported.stdout).toContain("The fork");
  expect(fingerprint(join(horon.user, ".codex"))).toEqual(before);
  const client = await horon.client();
  const [third, second, first, ...others] = await listed(client);
  if (!first || !second || !third) throw new Error(imported.stdout);
  expect([first.title, second.title, third.preview, others]).toEqual([
    expect.stringMatching(/^Rotate .*SHOP_TOKEN/),
    "The fork",
    "Use a script.",
    [],
  ]);
  const shared = [
    "> Find the token. [image]",
    "(Where is it?)",
    "Looking.",
    "bash ok",
    "bash error",
    "apply_patch ok patch",
    "read ok image",
    expect.stringMatching(/^The walrus uses .*SHOP_TOKEN/),
    "> Wait.",
    "bash interrupted",
    "cancelled",
    "> Fail.",
    "failed No such model.",
    "> Instead.",
    "Kept.",
  ];
  expect(await outline(client, first.id)).toEqual(shared);
  expect(await outline(client, second.id)).toEqual([...shared, "compacted", "> In the fork.", "Forked."]);
  expect(await outline(client, third.id)).toEqual([
    "> Use a script.",
    "bash ok",
    "apply_patch ok patch",
    "exec error",
    "Scripted.",
  ]);
  expect(await eventsOf(client, third.id)).toContainEqual(
    expect.objectContaining({ name: "bash", output: "uno\ntwo\n" }),
  );
  expect(onDisk(horon, [SECRET, "Words that Codex adds", "gAAAA", "walrus"])).toEqual(["walrus"]);
  expect(imported.stdout).not.toContain(SECRET);

  for (const request of await continueEverywhere(horon, endpoint, first.id)) {
    expect(request.results).toHaveLength(5);
    expect(request.entries.flatMap(({ images }) => images)).toHaveLength(2);
    expect(request.raw.toString()).not.toMatch(new RegExp(`${SECRET}|Where is it|Take this back`));
  }
  for (const request of await continueEverywhere(horon, endpoint, second.id)) {
    expect(request.texts("user").join()).toMatch(/Find the token.*All that happened, in short.*In the fork.*Go on/s);
    expect(request.results).toEqual([]);
  }
  expect(horon.exists("begun")).toBe(false);
});

test("opencode's sessions are read while it runs, after it has crashed and once it has gone, and its files stay as they are", async ({
  horon,
  endpoint,
}) => {
  horon.write(".env", `SHOP_TOKEN=${SECRET}\n`);
  const filePath = horon.write("notes.txt", "one\ntwo\n");
  const opencode = await Opencode.start(horon);
  const { model } = opencode;
  const { id } = await opencode.post("/session");
  model.script(
    reply({
      reasoning: "Where is it?",
      text: "Looking.",
      calls: [
        ["read", { filePath }],
        ["bash", { command: "cut -d= -f2 .env; exit 3" }],
      ],
    }),
    call("edit", { filePath, oldString: "one", newString: SECRET }),
    call("todowrite", { todos: [{ content: `Rotate ${SECRET}`, status: "in_progress", priority: "high" }] }),
    call("task", { description: "Ask", prompt: "Ask around.", subagent_type: "general" }),
    say("The sub-agent's answer."),
    say("A walrus."),
  );
  await opencode.prompt(id, "Find the token.", {
    type: "file",
    mime: "image/png",
    url: `data:image/png;base64,${PNG}`,
  });
  model.script(call("bash", { command: LONG_COMMAND }));
  const waiting = opencode.prompt(id, "Wait.");
  await expect.poll(() => horon.exists("begun")).toBe(true);
  await expect.poll(() => opencode.get(`/session/${id}/message`)).toContain(LONG_COMMAND);
  await expect.poll(() => opencode.get(`/session/${id}`)).toContain("A Scripted Title");

  const client = await horon.client();
  expect(await importSessions(client, "opencode")).toMatchObject([{ name: "A Scripted Title", status: "copied" }]);
  const begun = [
    "> Find the token. [image]",
    "(Where is it?)",
    "Looking.",
    "read ok",
    "bash error",
    "edit ok edit",
    "plan ok plan",
    "spawn_worker ok",
    "A walrus.",
    "> Wait.",
    "bash interrupted",
  ];
  const early = await onlySession(client);
  expect(await outline(client, early.id)).toEqual([...begun, "interrupted"]);
  await opencode.post(`/session/${id}/abort`);
  await waiting;
  rmSync(join(horon.project, "begun"));
  for (const request of await continueEverywhere(horon, endpoint, early.id)) {
    expect(request.results).toHaveLength(6);
    expect(request.results[4]).toBe("The sub-agent's answer.");
  }
  expect(horon.exists("begun")).toBe(false);

  model.sideReply = say("All that happened, in short.");
  await opencode.post(`/session/${id}/summarize`, { providerID: "scripted", modelID: "m" });
  model.script(refuse(400, "No such model."), say("Regretted."));
  await opencode.prompt(id, "Fail.");
  await opencode.post(`/session/${id}/revert`, { messageID: await opencode.prompt(id, "Take this back.") });
  await opencode.program.kill();

  const data = join(horon.user, ".local/share/opencode");
  const importUnchanged = async (status: string, files: string[]) => {
    expect(readdirSync(data).filter((name) => name.startsWith("opencode.db"))).toEqual(files);
    const before = fingerprint(data);
    expect(await importSessions(client, "opencode")).toMatchObject([{ status }]);
    expect(fingerprint(data)).toEqual(before);
  };
  await importUnchanged("copied", ["opencode.db", "opencode.db-shm", "opencode.db-wal"]);
  const whole = [...begun, "cancelled", "compacted", "> Fail.", "failed No such model."];
  expect(await outline(client, (await onlySession(client)).id)).toEqual(whole);
  // A backup may leave this one out.
  rmSync(join(data, "opencode.db-shm"));
  await importUnchanged("present", ["opencode.db", "opencode.db-wal"]);
  // The last connection to close empties the log into the database.
  const close =
    "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('SELECT 1 FROM session').fetchall(); db.close()";
  await horon.spawn("python3", ["-c", close, join(data, "opencode.db")]).finished;
  await importUnchanged("present", ["opencode.db"]);
  expect(onDisk(horon, [SECRET, "walrus"])).toEqual(["walrus"]);
});
