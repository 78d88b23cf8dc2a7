// Importing sessions, and looking at what has come of it.

import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import type { Client, Event, ImportItem, SessionId, SessionInfo } from "@horon/sdk";
import { expect } from "vitest";
import type { Endpoint, Recorded } from "./endpoint.ts";
import { filesBelow, filesHolding } from "./files.ts";
import { APIS } from "./formats/format.ts";
import type { Installation } from "./installation.ts";
import { say } from "./replies.ts";

/** The report's items about sessions. */
export async function importSessions(
  client: Client,
  agent: string,
  method: "import.run" | "import.preview" = "import.run",
): Promise<ImportItem[]> {
  return (await client.call(method, { agent })).items.filter(({ kind }) => kind === "session");
}

export async function listed(client: Client): Promise<SessionInfo[]> {
  return (await client.call("session.list", {})).sessions;
}

export async function onlySession(client: Client): Promise<SessionInfo> {
  const sessions = await listed(client);
  expect(sessions).toHaveLength(1);
  return sessions[0] as SessionInfo;
}

export async function eventsOf(client: Client, session: SessionId): Promise<Event[]> {
  return JSON.parse((await client.call("session.export", { session, format: "json" })).text).events;
}

/** A conversation as a line for each thing that a client shows. */
export async function outline(client: Client, session: SessionId): Promise<string[]> {
  return (await eventsOf(client, session)).flatMap((event) => {
    if (event.type === "user_message") return [`> ${event.text}${event.images.map(() => " [image]").join("")}`];
    if (event.type === "assistant_message")
      return [event.reasoning && `(${event.reasoning})`, event.text].filter(Boolean);
    if (event.type === "tool_finished") return [[event.name, event.status, event.view?.type].join(" ").trim()];
    if (event.type === "turn_ended" && event.status !== "completed")
      return [`${event.status} ${event.error?.message ?? ""}`.trim()];
    return event.type === "compacted" ? ["compacted"] : [];
  });
}

/** Continues a copy of a session in each request format, and gives the requests, none of which was refused. */
export async function continueEverywhere(
  horon: Installation,
  endpoint: Endpoint,
  session: SessionId,
): Promise<Recorded[]> {
  const client = await horon.client();
  const requests = [];
  for (const api of APIS) {
    horon.configure({ api, profile: "context_window = 200000" });
    const { id } = await client.call("session.fork", { session });
    endpoint.script(say(`Going on in ${api}.`));
    const { stdout, stderr } = await horon.cli(["run", "--session", id, "Go on."]);
    expect(stdout, stderr).toContain(`Going on in ${api}.`);
    expect(endpoint.turns.at(-1)?.api).toBe(api);
    requests.push(endpoint.turns.at(-1) as Recorded);
    await client.call("session.delete", { session: id });
  }
  expect(endpoint.refused).toEqual([]);
  return requests;
}

/** Each file below a folder, with its time and its hash. */
export function fingerprint(folder: string): string[] {
  const hash = (path: string) => createHash("sha256").update(readFileSync(path)).digest("hex");
  return filesBelow(folder).map((path) => `${path} ${statSync(path).mtimeMs} ${hash(path)}`);
}

/** Those of the texts that are in any file of Horon's home. */
export function onDisk(horon: Installation, texts: string[]): string[] {
  return texts.filter((text) => filesHolding(horon.home, text).length > 0);
}
