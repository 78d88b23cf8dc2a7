// How far the Changes pane lags behind a turn of ten edits a second, in a repository of 100,000 files.

import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Endpoint } from "../../tests/harness/endpoint.ts";
import type { Installation } from "../../tests/harness/installation.ts";
import { type Call, Gate, reply, say } from "../../tests/harness/replies.ts";
import { openOn, titled } from "../../tests/window/steps.ts";
import { cpuMs, family, percentile, print } from "../bench/measure.ts";
import { fillRepository, sourcePath } from "../bench/repository.ts";

const FILES = 100_000;
const EDITS = 300;
const EDIT_MS = 100;
/** The edits go round so many files, which are few enough to be unfolded. */
const EDITED = 10;
/** A turn that falls behind its pace asks less of the pane, so its lag would look too good. */
const LEAST_RATE = 0.95 * (1000 / EDIT_MS);
const SCOPES = ["Uncommitted", "Branch", "This session"];

const editedBy = (edit: number) => sourcePath((edit % EDITED) * (FILES / EDITED));

/** Notes, by the clock that files' times go by, the frame in which each edit's number first shows. */
const RECORD = `window.shownAt = {};
  const pane = document.querySelector(".side-pane");
  let isDue = false;
  new MutationObserver(() => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      for (const [, edit] of pane.textContent.matchAll(/edit_(\\d+);/g)) shownAt[edit] ??= Date.now();
    });
  }).observe(pane, { subtree: true, childList: true, characterData: true })`;

export async function changes(horon: Installation, endpoint: Endpoint): Promise<void> {
  const source = (value: string) => `// A module.\nexport const value = ${value};\n`;
  fillRepository(horon, FILES, (file) => source(`${file}`));
  horon.git("switch", "--quiet", "--create", "work");

  for (const scope of SCOPES) {
    const session = await titled(horon, scope);
    const app = await openOn(horon, session);
    await app.click({ css: ".header button", text: "Changes" });
    await app.click({ css: ".changes-scopes button", text: scope });
    await app.find(".side-pane .empty");
    await app.script(RECORD);

    const writtenAt: number[] = [];
    const end = new Gate();
    let start = 0;
    // Each edit has its time, so a late one does not slow the rest. The one before it is on the disk by now.
    const pace = (edit: number) => async () => {
      if (edit > 0) writtenAt.push(statSync(join(horon.project, editedBy(edit - 1))).mtimeMs);
      start ||= performance.now();
      await sleep(Math.max(0, start + edit * EDIT_MS - performance.now()));
    };
    const reads = Array.from({ length: EDITED }, (_, edit): Call => ["read", { path: editedBy(edit) }]);
    const edits = Array.from({ length: EDITS }, (_, edit) =>
      reply({ text: [pace(edit)], calls: [["write", { path: editedBy(edit), content: source(`edit_${edit}`) }]] }),
    );
    endpoint.script(reply({ calls: reads }), ...edits, say(pace(EDITS), end.wait));
    const pids = family(await app.pid());
    const cpuBefore = cpuMs(pids);
    await session.prompt("Edit");
    await end.reached;
    const cpu = cpuMs(pids) - cpuBefore;
    // The turn stays open, as its end has everything read again.
    await app.until("return arguments[0].every((edit) => shownAt[edit])", [...edits.keys()].slice(-EDITED));
    const shownAt = await app.script<Record<number, number>>("return shownAt");
    end.open();
    await session.events.next("turn_ended");
    await app.kill();
    horon.git("restore", ".");

    // An edit that was overtaken counts as shown when a later one to its file is.
    const shown = (edit: number): number => shownAt[edit] ?? shown(edit + EDITED);
    const lags = writtenAt.map((time, edit) => shown(edit) - time);
    const [median, high, longest] = [50, 95, 100].map((percent) => percentile(lags, percent).toFixed(0));
    const rate = ((EDITS - 1) * 1000) / (Math.max(...writtenAt) - Math.min(...writtenAt));
    if (rate < LEAST_RATE) throw new Error(`The turn made only ${rate.toFixed(1)} edits a second.`);
    const rest = `median ${median} ms, longest ${longest} ms, at ${rate.toFixed(1)} edits a second`;
    print(`${scope}: lag, 95th percentile`, `${high} ms; ${rest}`);
    print(`${scope}: the window's CPU`, `${(cpu / EDITS).toFixed(0)} ms for each edit`);
  }
}
