// Sends the draft to several attempts at once.

import type { SessionInfo, Settings } from "@horon/sdk";
import type { Draft } from "../composer/drafts.ts";
import { originsOf } from "../composer/origins.ts";
import { resourcesAt } from "../composer/resources.ts";
import { findComputer } from "../state/computers.ts";
import type { Connection } from "../state/connection.ts";
import type { Plan } from "../worktrees/plan.ts";

/** Gives their sessions. `shared` is what the composer has chosen, for all that an attempt does not choose itself. */
export async function startAttempts(
  connection: Connection,
  cwd: string,
  { attempts = [], withChanges }: Plan,
  shared: Settings,
  { text, images }: Draft,
): Promise<SessionInfo[]> {
  const started = await connection.call("attempts.start", {
    cwd,
    attempts: attempts.map((own) => ({ ...shared, ...own })),
    with_changes: withChanges,
    text,
    images: images.map((data) => ({ data })),
    files: findComputer(connection.id)?.kind === "local" ? originsOf(images) : [],
    resources: await resourcesAt(connection, cwd, text),
    options: { interactive: true },
  });
  return started.attempts.map(({ session }) => session);
}
