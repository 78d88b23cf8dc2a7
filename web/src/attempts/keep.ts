// Keeps an attempt in one step, and takes that back. Neither destroys anything, so neither asks first.

import type { Attempt, KeptAttempt } from "@horon/sdk";
import { setScope } from "../changes/scope.ts";
import { invalidate } from "../state/cache.ts";
import type { Connection } from "../state/connection.ts";
import { openSession, showOverlay, showPane, useView } from "../state/view.ts";
import { count } from "../text/format.ts";
import { notify, reportFailure } from "../ui/notices.ts";
import { nameOf } from "./words.ts";

export async function keep(connection: Connection, attempt: Attempt, all: Attempt[], force: boolean): Promise<void> {
  const { kept, files, warnings } = await connection.call("attempts.keep", { session: attempt.session.id, force });
  if (!kept) return;
  // The work is in the project by now, so what follows is no failure of the keeping.
  await goOnIn(connection, kept.session).catch(reportFailure);
  setScope("head");
  if (!useView.getState().phone) showPane("changes");
  const run = () => void takeBack(connection, attempt, kept, all).catch(reportFailure);
  notify(`Kept ${nameOf(attempt)}: ${count(files.length, "file")} changed.`, { label: "Undo", run });
  if (warnings.length > 0) reportFailure(warnings.join(" "));
}

/** Takes the work out of the project again, and returns to the comparison. */
export async function takeBack(connection: Connection, attempt: Attempt, kept: KeptAttempt, all: Attempt[]) {
  const { id, call, sessions, queries } = connection;
  const { not_covered = [] } = await call("session.undo", { ...kept });
  if (not_covered.length > 0) reportFailure(`Not all was taken back. ${not_covered.join(" ")}`);
  sessions.note(await call("session.update", { session: kept.session, archived: true }));
  for (const { session } of all) {
    const tags = session.id === attempt.session.id ? { kept: null } : undefined;
    sessions.note(await call("session.update", { session: session.id, archived: false, tags }));
  }
  invalidate(queries, ["attempts.get"]);
  openSession(attempt.session.id, null, id);
  showOverlay({ type: "attempts", session: attempt.session.id });
}

export async function goOnIn({ id, call, sessions }: Connection, session: string): Promise<void> {
  sessions.note((await call("session.get", { session })).info);
  openSession(session, null, id);
}
