// The MCP resources that a message names as `@server:uri`. They are read from its text as it is sent, so a message that
// is recalled, edited or typed by hand has them too.

import type { HoronError, McpOffers, McpResource, ResourceMention } from "@horon/sdk";
import type { Connection } from "../state/connection.ts";

const MENTION = /(?<=^|[\s(])@(?:"([^\s":]+):([^"\n]+)"|([^\s":@/]+):(\S+))/g;
/** A daemon that gives one of these has no resources for this page. */
const NONE_OFFERED: HoronError["code"][] = ["forbidden", "method_not_found"];

/** What was last offered, by the folder's key. A message can be written while its computer is away. */
const lastOffered = new Map<string, McpResource[]>();

export function noteOffers(key: string, { resources }: McpOffers): void {
  lastOffered.set(key, resources);
}

export async function resourcesFor(connection: Connection, session: string, text: string): Promise<ResourceMention[]> {
  const cwd = connection.sessions.get(session)?.cwd;
  return cwd === undefined ? [] : resourcesAt(connection, cwd, text);
}

export async function resourcesAt(connection: Connection, cwd: string, text: string): Promise<ResourceMention[]> {
  const { call, client, keyOf } = connection;
  if (text.search(MENTION) < 0) return [];
  if (client.state.status === "connected" || !connection.prompt) {
    await call("mcp.offers", { cwd }).then(
      (offers) => noteOffers(keyOf(cwd), offers),
      (error: HoronError) => (NONE_OFFERED.includes(error.code) ? undefined : Promise.reject(error)),
    );
  }
  return resourcesIn(text, lastOffered.get(keyOf(cwd)) ?? []);
}

/** A mention counts if its server offers anything, so `@main.rs:12` stays a place in a file. */
export function resourcesIn(text: string, offered: ResourceMention[]): ResourceMention[] {
  const found = new Map<string, ResourceMention>();
  for (const [, quotedServer, quotedUri, plainServer, plainUri = ""] of text.matchAll(MENTION)) {
    const server = quotedServer ?? plainServer ?? "";
    const known = offered.filter((resource) => resource.server === server).map(({ uri }) => uri);
    const uri = quotedUri ?? withoutPunctuation(plainUri, known);
    if (known.length > 0 && uri) found.set(`${server}:${uri}`, { server, uri });
  }
  return [...found.values()];
}

/** Takes off what belongs to the sentence around an address. */
function withoutPunctuation(written: string, known: string[]): string {
  let end = written.length;
  const isKnown = () => known.some((uri) => uri.length === end && written.startsWith(uri));
  while (end > 0 && ".,;:!?)".includes(written.charAt(end - 1)) && !isKnown()) end--;
  return written.slice(0, end);
}
