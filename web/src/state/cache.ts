// The cache of what a daemon's reading methods have answered, and the one place that knows which answers an event, a
// change notice or a call makes stale. A query's key is the method and its parameters.

import type { Client, Event, HoronError, Methods, SessionInfo } from "@horon/sdk";
import { type Query, QueryClient } from "@tanstack/react-query";

type Method = keyof Methods;

/** The methods whose answers follow from a project's files. */
export const FILES: Method[] = [
  "git.status",
  "git.diff",
  "session.points",
  "trust.get",
  "rules.list",
  "hooks.list",
  "agent.catalog",
];
const PROVIDERS: Method[] = ["provider.choose", "provider.models", "auth.status"];
/** The methods whose answers follow from the config. */
export const CONFIG: Method[] = ["config.get", "mcp.list", "mcp.offers", "rules.list", "telemetry.get", ...PROVIDERS];
/** The methods whose answers follow from the account, the pairings and the shared projects. */
export const REMOTE: Method[] = ["remote.get", "device.rights", "egress.list"];

export const STALE_AFTER_CALL: Partial<Record<Method, Method[]>> = {
  "account.cancel": REMOTE,
  "account.login": REMOTE,
  "account.logout": REMOTE,
  "auth.remove": ["auth.status"],
  "cloud.configure": ["cloud.status"],
  "cloud.sync": ["cloud.status"],
  "config.edit": CONFIG,
  "device.push": ["device.rights"],
  "git.draft_message": ["egress.list"],
  "import.run": [...CONFIG, ...FILES, "usage.get"],
  "job.open": ["job.list"],
  "job.stop": ["job.list"],
  "mcp.authorize": ["mcp.list", "mcp.offers"],
  "mcp.logout": ["mcp.list", "mcp.offers"],
  "remote.allow": REMOTE,
  "remote.join": REMOTE,
  "remote.leave": REMOTE,
  "remote.off": REMOTE,
  "remote.publish": REMOTE,
  "remote.revoke": REMOTE,
  "remote.share": REMOTE,
  "rules.add": ["rules.list"],
  "rules.remove": ["rules.list"],
  "session.redo": FILES,
  "session.restore": FILES,
  "session.undo": FILES,
  "session.update": ["provider.choose"],
  "telemetry.set": ["telemetry.get"],
  "trust.set": FILES,
  "worktree.merge": FILES,
  "worktree.remove": [...FILES, "worktree.losses"],
};

export function staleAfterEvent(event: Event): Method[] {
  switch (event.type) {
    case "tool_finished":
      // A worker's edits are events of its own session, so its parent learns of them only when it has finished.
      if (["generate_image", "spawn_worker"].includes(event.name)) return FILES;
      if (event.view?.type === "edit" || event.view?.type === "patch") return FILES;
      return event.view?.type === "command" || event.name === "job" ? ["job.list"] : [];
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
      return ["provider.choose"];
    default:
      return [];
  }
}

export function staleAfterChange(before: SessionInfo | undefined, after: SessionInfo): Method[] {
  const stale: Method[] = ["session.losses", "usage.get"];
  // A title comes from a request of which no event tells.
  if (before?.title !== after.title) stale.push("egress.list");
  if (before?.provider !== after.provider) stale.push("provider.choose");
  return stale;
}

export function createQueries(client: Client): QueryClient {
  const queryFn = ({ queryKey }: { queryKey: readonly unknown[] }) => {
    // A call would start a daemon that was stopped on purpose. So the query waits, until connecting restarts it.
    if (client.state.status !== "connected") return new Promise(() => {});
    const [method, params] = queryKey as [Method, Methods[Method]["params"]];
    return client.call(method, params).then(
      (data) => ({ data }),
      (error: HoronError) => ({ error }),
    );
  };
  // The daemon is in reach without a network. An answer that nothing shows is dropped, as diffs and bodies are large.
  return new QueryClient({ defaultOptions: { queries: { queryFn, networkMode: "always", gcTime: 0 } } });
}

/** With `session`, it spares the queries that name another session. */
export function invalidate(queries: QueryClient, methods: Method[] | "all", session?: string): void {
  if (methods.length === 0) return;
  const predicate = ({ queryKey }: Query) => {
    const [method, params] = queryKey as [Method, { session?: string | null } | null];
    const isOthers = session && params?.session && params.session !== session;
    return !isOthers && (methods === "all" || methods.includes(method));
  };
  // By itself, the library would let a query's first fetch stand, though its answer may predate the change.
  void queries.cancelQueries({ predicate });
  void queries.invalidateQueries({ predicate });
}
