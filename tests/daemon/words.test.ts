// The daemon words tool calls, their results and its questions, and says the same however a client comes by them.

import { cpSync } from "node:fs";
import { join } from "node:path";
import type { Event } from "@horon/sdk";
import { ClaudeSession } from "../harness/claude-sessions.ts";
import { eventsOf, importSessions, onlySession } from "../harness/imported.ts";
import { call, expect, Follower, REPOSITORY, say, test } from "../harness/index.ts";

/** The line of each finished call, as a client puts it together. */
function linesOf(events: Event[]): string[] {
  const calls = events.flatMap((event) => (event.type === "assistant_message" ? event.calls : []));
  return events.flatMap((event) => {
    if (event.type !== "tool_finished") return [];
    const { subject, place } = calls.find(({ id }) => id === event.call)?.words ?? {};
    const { verb, failure, outcome } = event.words;
    return [verb, subject, place, failure, outcome].filter(Boolean).join(" | ");
  });
}

test("a call has the same words live, in history, and for a client that joins before its result", async ({
  horon,
  endpoint,
}) => {
  horon.write("src/a.txt", "needle\nneedle\n");
  endpoint.script(
    call("read", { file_path: join(horon.project, "src/a.txt") }),
    call("grep", { pattern: "needle", path: "src", output_mode: "files_with_matches" }),
    call("write", { path: "b.txt", content: "new\n" }),
    call("bash", { cmd: "echo \u202e\nexit 3", cwd: "src" }),
    call("write", { path: "c.txt", content: "new\n" }),
    call("read", '{"path": "cut'),
    say("Done."),
  );
  const { id: session, client, events, prompt } = await horon.session({ mode: "ask" });
  await prompt("Go");
  let joined: Follower | undefined;
  for (const [title, decision] of [
    ["Create b.txt?", "allow"],
    ["Run this command?", "allow"],
    ["Create c.txt?", "deny"],
  ] as const) {
    const { approval } = await events.next("approval_requested");
    expect(approval.title).toBe(title);
    const { approvals, info } = await client.call("session.get", { session });
    expect(approvals).toMatchObject([{ title }]);
    joined ??= await Follower.start(await horon.client(), session, info.last_seq);
    await client.call("approval.answer", { session, approval: approval.id, decision });
  }
  await events.next("turn_ended");

  const lines = [
    "Read | src/a.txt | lines 1–2",
    "Looked for files with | needle | in src | 1 file",
    "Created | b.txt",
    "Ran | echo ‹U+202E› ↵ exit 3 | in src | exit 3",
    "Write | c.txt | denied",
    "Read | failed",
  ];
  const replies = events.all("assistant_message");
  const results = events.all("tool_finished");
  expect(linesOf([...replies, ...results])).toEqual(lines);
  expect(linesOf((await client.call("session.history", { session })).events)).toEqual(lines);
  expect(events.all("call_drafting")[0]?.title).toBe("Preparing read");
  expect(replies[3]?.calls[0]?.words).toMatchObject({ kind: "command", asked: "Run", doing: "Running", literal: true });

  await joined?.next("turn_ended");
  expect(joined?.all("tool_finished")).toEqual(results.slice(2));
  const late = await Follower.start(await horon.client(), session, replies[1]?.seq as number);
  await late.next("turn_ended");
  expect(late.all("tool_finished")).toEqual(results.slice(1));
});

test("the words show no part of a masked secret, also at their cut and in arguments that are no JSON", async ({
  horon,
}) => {
  const secret = "Velvet-07x41-orchardQ9";
  horon.write(".env", `SHOP_TOKEN=${secret}\n`);
  // Only another agent's model has seen a secret, and so can have put it into a call.
  const claude = new ClaudeSession(horon);
  claude.user("Log in");
  const straddling = `${"x".repeat(289)} ${secret}`;
  claude.ran("Bash", { command: `login ${secret}` }, "Done.");
  claude.ran("Bash", { command: straddling }, "Done.");
  claude.ran("mcp__shop__login", straddling as never, "Done.");
  const client = await horon.client();
  await importSessions(client, "claude");
  const events = await eventsOf(client, (await onlySession(client)).id);
  expect(linesOf(events)).toEqual([
    expect.stringMatching(/^Ran \| login \[secret:SHOP_TOKEN#\w+\]$/),
    expect.stringMatching(/^Ran \| x+ \[secret:SH…$/),
    expect.stringMatching(/^Called login \(shop\) \| x+ \[secret:SH…$/),
  ]);
  expect(JSON.stringify(events)).not.toContain(secret.slice(0, 6));
});

test("a session from before there were words has them", async ({ horon }) => {
  const folder = join(horon.home, "sessions/kept");
  cpSync(join(REPOSITORY, "tests/fixtures/sessions/format-1"), folder, { recursive: true });
  const log = join(folder, "events.jsonl");
  horon.write(log, horon.read(log).replaceAll("/var/tmp/shop", horon.project));
  const { events } = await (await horon.client()).call("session.history", { session: "kept" });
  expect(linesOf(events)).toEqual([
    "Updated the plan | 0 of 1 done",
    "Read | logo.gif",
    "Read | menu.txt | lines 1–1",
    "Read | absent.txt | failed",
    "Searched for | TOKEN | 1 match",
    "Edited | menu.txt",
    "Ran | echo checked",
  ]);
});
