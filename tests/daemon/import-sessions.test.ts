// What importing does with sessions, shown on Claude Code's: reading, masking, repeating, limits and damage.

import { generateKeyPairSync } from "node:crypto";
import { appendFileSync, existsSync, readdirSync, readFileSync, truncateSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BEGAN, ClaudeSession } from "../harness/claude-sessions.ts";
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
import { call, expect, KEY, say, test } from "../harness/index.ts";
import { PNG } from "../harness/turns.ts";

const IMAGE = { type: "image", source: { type: "base64", media_type: "image/png", data: PNG } };
const use = (id: string, name: string, input: object) => ({ type: "tool_use", id, name, input });

test("a session is listed with its title and times, shows what was said and done, and goes on in every format", async ({
  horon,
  endpoint,
}) => {
  const path = horon.write("notes.txt", "uno\n");
  const claude = new ClaudeSession(horon);
  claude.user([
    { type: "text", text: "<system-reminder>Noise.</system-reminder>" },
    { type: "text", text: "Find the walrus." },
    IMAGE,
  ]);
  claude.row("attachment", { attachment: { type: "skill_listing", content: "Noise." } });
  const [, , read, bash, other] = claude.reply(
    { type: "thinking", thinking: "Where is it?", signature: "foreign-signature" },
    "Looking.",
    use("a", "Read", { file_path: path }),
    use("b", "Bash", { command: "ls nothing", dangerouslyDisableSandbox: true }),
    use("c", "mcp__odd server__find.all", { q: 1 }),
  );
  claude.result(other, "c", [IMAGE]);
  claude.result(bash, "b", "Exit code 2\nNo such file", {}, true);
  claude.result(read, "a", "1\tone\n\n<system-reminder>\nNoise.\n</system-reminder>");
  const structuredPatch = [{ oldStart: 1, oldLines: 1, newStart: 1, newLines: 1, lines: ["-one", "+uno"] }];
  claude.ran("Edit", { file_path: path, old_string: "one", new_string: "uno" }, "Updated.", {
    filePath: path,
    structuredPatch,
  });
  claude.row("attachment", { attachment: { type: "queued_command", commandMode: "prompt", prompt: "And hurry." } });
  claude.result(claude.reply(use("t", "Agent", { prompt: "Ask around." }))[0], "t", "Launched.");
  claude.reply("Found.");
  claude.user("<task-notification><tool-use-id>t</tool-use-id><result>A late answer.</result></task-notification>", {
    origin: { kind: "task-notification" },
  });
  claude.user("<command-name>/model</command-name>\n<command-args></command-args>");
  claude.user("<local-command-stdout>Noise.</local-command-stdout>");
  claude.user("<bash-input>echo mine</bash-input>");
  const beforeRewind = claude.user("<bash-stdout>mine</bash-stdout><bash-stderr></bash-stderr>");
  claude.turn("Take this back.", "Regretted.").last = beforeRewind;
  claude.user(
    "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>12</command-args>",
  );
  claude.user([{ type: "text", text: "Mend number 12." }], { isMeta: true });
  claude.result(
    claude.reply(use("d", "Bash", { command: "touch ran" }))[0],
    "d",
    "The user doesn't want to proceed.",
    {},
    true,
  );
  claude.user([{ type: "text", text: "[Request interrupted by user for tool use]" }]);
  claude.user("Do it after all.");
  claude.reply(use("e", "Bash", { command: "touch ran" }));
  claude.line({ type: "ai-title", aiTitle: "A made-up title" });
  claude.line({ type: "custom-title", customTitle: "The walrus\nhunt" });

  const before = fingerprint(join(horon.user, ".claude"));
  const client = await horon.client();
  const item = { name: "The walrus hunt", from: claude.file, detail: `It is listed under ${horon.project}.` };
  expect(await importSessions(client, "claude", "import.preview")).toMatchObject([{ ...item, status: "new" }]);
  expect(await listed(client)).toEqual([]);
  expect(await importSessions(client, "claude")).toMatchObject([{ ...item, status: "copied" }]);
  expect(fingerprint(join(horon.user, ".claude"))).toEqual(before);
  const { id: session, ...info } = await onlySession(client);
  expect(info).toMatchObject({
    title: item.name,
    cwd: horon.project,
    created: BEGAN,
    updated: claude.time,
    provider: null,
  });
  expect(await outline(client, session)).toEqual([
    "> Find the walrus. [image]",
    "(Where is it?)",
    "Looking.",
    "read ok",
    "bash error",
    "mcp__odd server__find.all ok image",
    "edit ok edit",
    "> And hurry.",
    "spawn_worker ok",
    "Found.",
    "> !echo mine",
    "> /fix 12",
    "bash denied",
    "cancelled",
    "> Do it after all.",
    "bash interrupted",
    "interrupted",
  ]);
  expect((await client.call("session.search", { query: "hurry" })).hits).toMatchObject([{ session: { id: session } }]);
  expect((await client.call("session.get", { session })).usage).toMatchObject({ input_tokens: 0, output_tokens: 0 });
  expect([endpoint.turns, endpoint.side, endpoint.other]).toEqual([[], [], []]);

  for (const request of await continueEverywhere(horon, endpoint, session)) {
    expect(request.results.slice(0, 2)).toEqual(["1\tone", "No such file\nExit code 2."]);
    expect(request.results[4]).toBe("A late answer.");
    expect(request.texts("user").join()).toMatch(/A late answer.*echo mine.*Mend number 12.*in Claude Code.*Go on/s);
    expect(request.raw.toString()).not.toMatch(/Noise|foreign-signature|Regretted|dangerously|file_path/);
  }
  const { seq } = (await eventsOf(client, session)).find(({ type }) => type === "user_message") as { seq: number };
  await expect(client.call("session.rewind", { session, before: seq, undo_edits: true })).rejects.toThrow(
    "Another agent made some of those changes",
  );
  // Nor does the model get to edit on the strength of another agent's reading.
  endpoint.script(call("write", { path, content: "overwritten" }), say("Resumed."));
  await client.call("session.resume", { session });
  await expect.poll(async () => (await outline(client, session)).slice(-2)).toEqual(["write error", "Resumed."]);
  expect([horon.exists("ran"), horon.read(path)]).toEqual([false, "uno\n"]);
  const [sent] = (await client.call("egress.list", { session })).entries;
  expect(sent?.files).toContain(path);
  const { text } = await client.call("session.export", { session, format: "markdown" });
  expect(text).toMatch(
    /Imported from Claude Code.*## Claude Code\n\nLooking.*```diff\n@@ -1,1 \+1,1 @@\n-one\n\+uno\n```/s,
  );
});

test("no secret reaches the disk or the report, wherever in a session it stands", async ({ horon }) => {
  const [inProject, inPackage, rotated, stated, named, cut] = [
    "Velvet",
    "Copper",
    "Meadow",
    "Lantern",
    "Harbour",
    "Thistle",
  ].map((word, index) => `${word}-${index}7x41-${word.toLowerCase()}Q9`) as [
    string,
    string,
    string,
    string,
    string,
    string,
  ];
  const pem = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
  const keyLines = pem.toString().trim().split("\n");
  horon.write(".env", `SHOP_TOKEN=${inProject}\nOTHER_TOKEN=${cut}\n`);
  horon.write("packages/api/.env.local", `API_SECRET=${inPackage}\n`);
  const claude = new ClaudeSession(horon);
  // Each of the last three is given away only by something later.
  claude.user(`Try ${inProject}, ${inPackage}, ${KEY}, ${rotated}, ${stated} and ${named}.`);
  claude.reply({ type: "thinking", thinking: `Perhaps ${inProject}` }, `It is ${stated}.`);
  claude.ran("Read", { file_path: join(horon.project, ".env") }, `     1→OLD_TOKEN=${rotated}\n`);
  claude.ran("Bash", { command: `login ${inProject}` }, `db_password = "${stated}"`);
  claude.ran("mcp__db__connect", { options: [{ password: named, [inProject]: true }] }, "Connected.");
  claude.ran("Read", { file_path: "/keys/server" }, keyLines.map((line, index) => `${index + 1}\t${line}`).join("\n"));
  const [filePath, content] = [join(horon.project, inPackage), pem.toString()];
  claude.ran("Write", { file_path: filePath, content }, "Created.", { type: "create", filePath, content });
  claude.ran("TodoWrite", { todos: [{ content: `Rotate ${inProject}`, status: "pending" }] }, "Noted.");
  claude.ran("Bash", { command: "dump" }, `${cut} `.repeat(20_000));
  claude.row("assistant", {
    isApiErrorMessage: true,
    message: { content: [{ type: "text", text: `Bad key ${KEY}` }] },
  });
  claude.row("system", { subtype: "compact_boundary", parentUuid: null, logicalParentUuid: claude.last });
  claude.user(`In short: ${inProject}`, { isCompactSummary: true });
  claude.line({ type: "ai-title", aiTitle: `${"x".repeat(105)} ${stated}` });

  const client = await horon.client();
  const reports = [await importSessions(client, "claude", "import.preview"), await importSessions(client, "claude")];
  const starts = [inProject, inPackage, rotated, stated, named, cut, KEY, ...keyLines.slice(1, -1)].map((secret) =>
    secret.slice(0, 11),
  );
  expect(onDisk(horon, [...starts, "In short: "])).toEqual(["In short: "]);
  expect(starts.filter((start) => JSON.stringify(reports).includes(start))).toEqual([]);
  const calls = (await eventsOf(client, (await onlySession(client)).id)).flatMap((it) =>
    it.type === "assistant_message" ? it.calls : [],
  );
  expect(calls[1]?.arguments).toEqual({ command: expect.stringMatching(/^login .*SHOP_TOKEN/) });
});

test("a repeat copies nothing twice, follows a session that has grown, and leaves one that was used or deleted here", async ({
  horon,
  endpoint,
}) => {
  const claude = new ClaudeSession(horon).turn("One.", "First.");
  const [client, second] = [await horon.client(), await horon.client()];
  const both = await Promise.all([importSessions(client, "claude"), importSessions(second, "claude")]);
  expect(
    both
      .flat()
      .map(({ status }) => status)
      .sort(),
  ).toEqual(["copied", "present"]);
  await client.call("session.update", { session: (await onlySession(client)).id, tags: { title: "Mine" } });

  claude.turn("Two.", "Second.");
  const replacing = { status: "copied", detail: expect.stringContaining("replaces the earlier copy") };
  expect(await importSessions(client, "claude")).toMatchObject([replacing]);
  const { id, title } = await onlySession(client);
  expect([title, await outline(client, id)]).toEqual(["Mine", ["> One.", "First.", "> Two.", "Second."]]);

  endpoint.script(say("Third, here."));
  await horon.cli(["run", "--continue", "Three."]);
  expect(await importSessions(client, "claude")).toMatchObject([{ name: "Mine", status: "present" }]);
  claude.turn("Three, there.", "Third.");
  expect(await importSessions(client, "claude")).toMatchObject([
    { status: "left_out", detail: expect.stringContaining(id) },
  ]);
  expect((await outline(client, (await onlySession(client)).id)).slice(-2)).toEqual(["> Three.", "Third, here."]);
  const { text } = await client.call("session.export", { session: id, format: "markdown" });
  expect(text.match(/^## (?!You).*/gm)).toEqual(["## Claude Code", "## Claude Code", "## Horon"]);

  // The way out that the report names.
  await client.call("session.fork", { session: id });
  await client.call("session.delete", { session: id });
  expect(await importSessions(client, "claude")).toMatchObject([{ status: "copied" }]);
  expect(await listed(client)).toHaveLength(2);

  for (const { id } of await listed(client)) await client.call("session.delete", { session: id });
  const deleted = { status: "left_out", detail: expect.stringContaining("You deleted it") };
  expect(await importSessions(client, "claude")).toMatchObject([deleted]);
  expect(await listed(client)).toEqual([]);
});

test("the fifty latest are copied and the others counted, and a crash on the way leaves only whole sessions", async ({
  horon,
}) => {
  for (let number = 0; number < 53; number++) {
    new ClaudeSession(horon).turn(`Number ${number}.`, "Yes.").usedAt(BEGAN + number * 1000);
  }
  new ClaudeSession(horon).user("<command-name>/clear</command-name>");
  const doomed = await horon.client();
  const pid = (await horon.daemonPid()) as number;
  const sessions = join(horon.home, "sessions");
  horon.write(join(sessions, ".keep"), "");
  const watcher = watch(sessions, () => {
    watcher.close();
    doomed.close();
    process.kill(pid, "SIGKILL");
  });
  await importSessions(doomed, "claude").catch(() => {});
  await expect.poll(() => horon.daemonPid()).toBeUndefined();

  const client = await horon.client();
  for (const { id } of await listed(client)) expect((await outline(client, id)).at(-1)).toBe("Yes.");
  const items = await importSessions(client, "claude");
  expect(items.at(-1)).toMatchObject({
    name: "3 older sessions",
    status: "left_out",
    detail: expect.stringContaining("50"),
  });
  const numbers = (await listed(client)).map(({ preview }) => Number(preview.match(/\d+/)));
  expect(numbers.sort((a, b) => a - b)).toEqual(Array.from({ length: 50 }, (_, index) => index + 3));
  await expect.poll(() => readdirSync(sessions).filter((name) => name.startsWith(".transit"))).toEqual([]);
});

test("damage costs only what is damaged, and the report says what", async ({ horon, endpoint }) => {
  const torn = new ClaudeSession(horon).turn("Torn.", "Half a \ud83d").turn("Lost.", "After the gap.");
  torn.user([{ ...IMAGE, source: { data: "bm8gaW1hZ2U=" } }]);
  const lines = readFileSync(torn.file, "utf8").split("\n");
  writeFileSync(
    torn.file,
    `\ufeff${lines.map((line) => (line.includes("Lost.") ? line.slice(0, 40) : line)).join("\r\n")}`,
  );
  appendFileSync(torn.file, '{"type":"assistant","mess');
  const noise = new ClaudeSession(horon);
  writeFileSync(noise.file, Buffer.from([0xff, 0, 1, 10, 2, 10]));
  const huge = new ClaudeSession(horon).turn("Huge.", "Yes.");
  truncateSync(huge.file, 2 ** 30 + 1);
  const gone = join(horon.root, "gone");
  const homeless = new ClaudeSession(horon, gone).turn("Homeless.", "Yes.");

  const client = await horon.client();
  const items = await importSessions(client, "claude");
  const of = ({ file }: ClaudeSession) =>
    items.filter(({ from }) => from === file).map((it) => `${it.status}: ${it.detail}`);
  expect([torn, noise, huge, homeless].flatMap(of)).toEqual([
    `copied: It is listed under ${horon.project}. 1 damaged or oversized record is left out.`,
    "left_out: It cannot be read: it is damaged.",
    "left_out: It cannot be read: it is larger than 1 GiB.",
    `copied: It is listed under ${gone}. That folder is gone, so it can be read and searched, but not continued.`,
  ]);
  const sessions = await listed(client);
  const idOf = (preview: string) => sessions.find((session) => session.preview === preview)?.id as string;
  expect(await outline(client, idOf("Torn."))).toEqual([
    "> Torn.",
    "Half a \ufffd",
    "After the gap.",
    expect.stringContaining("An image that could not be read"),
    "interrupted",
  ]);
  expect((await horon.cli(["run", "--session", idOf("Homeless."), "Go on."])).stderr).toContain("is gone");
  expect([existsSync(gone), endpoint.turns]).toEqual([false, []]);
});

test("the other agent's summary is kept, and a session that is larger than the window is compacted", async ({
  horon,
  endpoint,
}) => {
  const claude = new ClaudeSession(horon).turn("The task.", "Forgotten words.");
  const headUuid = claude.user("A recent question.");
  claude.reply("A recent answer.");
  const compactMetadata = { preservedSegment: { headUuid } };
  claude.row("system", {
    subtype: "compact_boundary",
    parentUuid: null,
    logicalParentUuid: claude.last,
    compactMetadata,
  });
  claude.user("Their summary.", { isCompactSummary: true });
  const client = await horon.client();
  await importSessions(client, "claude");
  const { id } = await onlySession(client);
  expect((await client.call("session.get", { session: id })).context).toBeNull();
  for (const request of await continueEverywhere(horon, endpoint, id)) {
    expect(request.texts("user").join()).toMatch(/The task.*Their summary.*A recent question/s);
    expect(request.texts("assistant")).toEqual(["A recent answer."]);
  }

  for (let turn = 0; turn < 100; turn++) claude.turn(`Question ${turn}.`, "Many words. ".repeat(300));
  await importSessions(client, "claude");
  horon.configure({ profile: "context_window = 16000" });
  endpoint.script(say("It fits."));
  expect((await horon.cli(["run", "--continue", "Go on."])).stdout).toContain("It fits.");
  const summarising = endpoint.side.find(({ raw }) => raw.includes("<record>"));
  const sent = [summarising, endpoint.turns.at(-1)].map((request) => request?.raw.toString() ?? "");
  expect(sent).toEqual([expect.stringContaining("Their summary."), expect.stringContaining("The task.")]);
  expect(Math.max(...sent.map(({ length }) => length))).toBeLessThan(16_000 * 4);
});
