// The cache of what a daemon's reading methods have answered, and the one place that knows which answers an event, a
// change notice or a call makes stale. A query's key is the method and its parameters.

import type { Client, Event, HoronError, Methods, SessionInfo } from "@horon/sdk";
import { type Query, QueryClient, type QueryKey } from "@tanstack/react-query";
import { pathsOf, updateChanges } from "./changedFiles.ts";
import type { Answer } from "./connection.ts";

type Method = keyof Methods;

/** The methods that show edits. In a run of edits they are asked once in `EDITS_MS`. */
const EDITS: Method[] = ["git.changes", "session.points"];
const BROWSING: Method[] = ["files.list", "files.read", "files.locate"];
/** The other methods whose answers an edit can change. In a run of edits they are asked once in `CONTENTS_MS`. */
const CONTENTS: Method[] = [
  "git.diff",
  "git.conflicts",
  ...BROWSING,
  "worktree.list",
  "attempts.get",
  "trust.get",
  "rules.list",
  "hooks.list",
  "agent.catalog",
];
const EDITS_MS = 250;
const CONTENTS_MS = 1000;
/** The methods whose answers follow from a project's files and from its repository. */
export const FILES: Method[] = [...EDITS, ...CONTENTS, "git.status", "git.upstream"];
/** These go stale in bursts, and take the daemon's time. Each query has one request under way, and at most one to come. */
const QUEUED: Method[] = [...FILES, "job.list", "egress.list", "usage.get"];
/** These reach the network, so only the person or a call that names them has them asked again. */
const ONLINE: Method[] = ["pr.get", "pr.log", "pr.draft"];
const WORKTREES: Method[] = [...FILES, "worktree.losses", "attempts.losses", "session.losses", "terminal.list"];
const PROVIDERS: Method[] = ["provider.choose", "provider.models", "auth.status"];
/** The methods whose answers follow from the config. */
export const CONFIG: Method[] = ["config.get", "mcp.list", "mcp.offers", "rules.list", "telemetry.get", ...PROVIDERS];
/** The methods whose answers follow from the account, the pairings and the shared projects. */
export const REMOTE: Method[] = ["remote.get", "device.rights", "egress.list"];

export const STALE_AFTER_CALL: Partial<Record<Method, Method[]>> = {
  "account.cancel": REMOTE,
  "account.login": REMOTE,
  "account.logout": REMOTE,
  "attempts.check": ["attempts.get"],
  "attempts.keep": WORKTREES,
  "attempts.start": ["worktree.list"],
  "auth.remove": ["auth.status"],
  "cloud.configure": ["cloud.status"],
  "cloud.sync": ["cloud.status"],
  "config.edit": CONFIG,
  "device.push": ["device.rights"],
  "git.abort": FILES,
  "git.commit": FILES,
  "git.continue": FILES,
  "git.draft_message": ["egress.list"],
  "git.fetch": ["git.upstream", "egress.list"],
  "git.merge": FILES,
  "git.push": ["git.upstream", "egress.list"],
  "git.resolve": FILES,
  "import.run": [...CONFIG, ...FILES, "usage.get"],
  "job.open": ["job.list"],
  "job.stop": ["job.list"],
  "mcp.authorize": ["mcp.list", "mcp.offers"],
  "mcp.logout": ["mcp.list", "mcp.offers"],
  "pr.create": ["git.upstream", "egress.list"],
  "pr.draft": ["egress.list", "usage.get"],
  "pr.get": ["egress.list"],
  "remote.allow": REMOTE,
  "remote.join": REMOTE,
  "remote.leave": REMOTE,
  "remote.off": REMOTE,
  "remote.publish": REMOTE,
  "remote.revoke": REMOTE,
  "remote.share": REMOTE,
  "rules.add": ["rules.list"],
  "rules.remove": ["rules.list"],
  "session.ask": ["egress.list", "usage.get"],
  "session.redo": FILES,
  "session.restore": FILES,
  "session.undo": FILES,
  "session.update": ["provider.choose"],
  "telemetry.set": ["telemetry.get"],
  "terminal.close": ["terminal.list"],
  "terminal.open": ["terminal.list"],
  "trust.set": FILES,
  "worktree.merge": WORKTREES,
  "worktree.remove": WORKTREES,
};

function staleAfterEvent(event: Event): Method[] {
  // Where the paths are known, `invalidateAfterEvents` asks for less.
  if (pathsOf(event)) return [];
  switch (event.type) {
    case "tool_finished":
      // A worker's edits are events of its own session, so its parent learns of them only when it has finished.
      if (["generate_image", "spawn_worker"].includes(event.name)) return FILES;
      if (event.view?.type === "edit" || event.view?.type === "patch") return FILES;
      // A command may have pushed or fetched. What it did to files or to the index comes as `files_changed`.
      return event.view?.type === "command" || event.name === "job" ? ["job.list", "git.upstream"] : [];
    case "files_changed":
    case "files_restored":
      return FILES;
    case "rewound":
      return [...FILES, "session.history"];
    case "turn_ended":
      // No event tells of the person's own edits, or of commands in a project that restore points do not cover.
      // A turn may also have found out which efforts its model has.
      return [...FILES, "job.list", "egress.list", "provider.choose"];
    case "assistant_message":
    case "spent":
      return ["egress.list", "usage.get"];
    case "retrying":
    case "compacted":
      return ["egress.list"];
    case "approval_resolved":
      return event.decision === "always" ? ["rules.list"] : [];
    case "settings_changed":
      return ["provider.choose", ...BROWSING];
    default:
      return [];
  }
}

export function staleAfterChange(before: SessionInfo | undefined, after: SessionInfo): Method[] {
  const stale: Method[] = ["session.losses", "usage.get"];
  if (before?.activity !== after.activity) stale.push("attempts.get", "worktree.list");
  // A title comes from a request of which no event tells.
  if (before?.title !== after.title) stale.push("egress.list");
  if (before?.provider !== after.provider) stale.push("provider.choose");
  return stale;
}

/** The queries that went stale while they were being fetched. */
const behind = new WeakSet<Query>();
/** For a stale list of changed files, the paths at which it is stale. With no entry, it is read whole. */
const stalePaths = new WeakMap<Query, string[] | "anywhere">();
type PathListener = (paths: string[]) => void;
/** What each cache does about edited paths. */
const pathListeners = new WeakMap<QueryClient, PathListener[]>();

/**
 * What a query gives while the daemon is away. A call would start a daemon that was stopped on purpose, so the query
 * waits instead, until connecting restarts it.
 */
export const untilRestarted = (): Promise<never> => new Promise(() => {});

export function createQueries(client: Client): QueryClient {
  const ask = (queryKey: QueryKey): Promise<unknown> => {
    const [method, params] = queryKey as [Method, Methods[Method]["params"]];
    const query = queryKey[0] === "git.changes" && queries.getQueryCache().find({ queryKey });
    if (!query) return client.call(method, params);
    const known = (query.state.data as Answer<"git.changes"> | undefined)?.data;
    const paths = stalePaths.get(query);
    stalePaths.delete(query);
    if (!known || !Array.isArray(paths)) return client.call(method, params);
    return updateChanges(client, params as Methods["git.changes"]["params"], known, paths);
  };
  const queryFn = ({ queryKey }: { queryKey: QueryKey }) => {
    if (client.state.status !== "connected") return untilRestarted();
    return ask(queryKey).then(
      (data) => ({ data }),
      (error: HoronError) => ({ error }),
    );
  };
  // The daemon is in reach without a network. An answer that nothing shows is dropped, as diffs and bodies are large.
  const queries = new QueryClient({ defaultOptions: { queries: { queryFn, networkMode: "always", gcTime: 0 } } });
  for (const method of ONLINE) queries.setQueryDefaults([method], { refetchOnWindowFocus: false });
  queries.getQueryCache().subscribe(({ type, query }) => {
    if (type !== "updated" || query.state.fetchStatus !== "idle" || !behind.delete(query)) return;
    queueMicrotask(() => refetch(queries, [query]));
  });
  return queries;
}

/** With `session`, it spares the queries that name another session. */
export function invalidate(queries: QueryClient, methods: Method[] | "all", session?: string): void {
  const isMeant = ({ queryKey, state }: Query) => {
    const [method, params] = queryKey as [Method, { session?: string | null } | null];
    if (methods === "all") return !ONLINE.includes(method) || state.fetchStatus !== "idle";
    // An attempt is compared with its rivals, so a change to any session may concern it.
    const isOthers = session && params?.session && params.session !== session && method !== "attempts.get";
    return !isOthers && methods.includes(method);
  };
  if (methods.length === 0) return;
  const stale = queries.getQueryCache().getAll().filter(isMeant);
  for (const query of stale) stalePaths.set(query, "anywhere");
  // The others' requests can hang on a slow server or on a daemon that has gone, so those are abandoned.
  const abandoned = stale.filter(({ queryKey }) => methods === "all" || !QUEUED.includes(queryKey[0] as Method));
  for (const query of abandoned) behind.delete(query);
  void queries.cancelQueries({ predicate: (query) => abandoned.includes(query) });
  refetch(queries, stale);
}

/** For when only these files, or only what git's index holds for them, have changed. */
export function invalidatePaths(queries: QueryClient, paths: string[]): void {
  const lists = queries.getQueryCache().findAll({ queryKey: ["git.changes"] });
  for (const query of lists) {
    const earlier = stalePaths.get(query) ?? [];
    if (earlier !== "anywhere") stalePaths.set(query, [...new Set([...earlier, ...paths])]);
  }
  refetch(queries, lists);
}

export function invalidateAfterEvents(queries: QueryClient, events: Event[]): void {
  invalidate(queries, events.flatMap(staleAfterEvent));
  const paths = events.flatMap((event) => pathsOf(event) ?? []);
  if (paths.length === 0) return;
  const listeners = pathListeners.get(queries) ?? [
    throttled(EDITS_MS, (paths) => {
      invalidatePaths(queries, paths);
      invalidate(queries, ["session.points"]);
    }),
    throttled(CONTENTS_MS, () => invalidate(queries, CONTENTS)),
  ];
  pathListeners.set(queries, listeners);
  for (const listener of listeners) listener(paths);
}

/** Passes the first paths on at once, and those that follow together, after a pause. */
function throttled(pause: number, pass: PathListener): PathListener {
  let waiting: string[] | undefined;
  const listener: PathListener = (paths) => {
    if (waiting) return void waiting.push(...paths);
    waiting = [];
    pass(paths);
    setTimeout(() => {
      const later = waiting ?? [];
      waiting = undefined;
      if (later.length > 0) listener(later);
    }, pause);
  };
  return listener;
}

/** A fetch that is under way may give an answer from before the change, so another follows it. */
function refetch(queries: QueryClient, stale: Query[]): void {
  const idle = stale.filter(({ state }) => state.fetchStatus === "idle");
  for (const query of stale) if (!idle.includes(query)) behind.add(query);
  if (idle.length > 0) void queries.invalidateQueries({ predicate: (query) => idle.includes(query) });
}
