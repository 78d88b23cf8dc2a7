// How conflicts are put to the person, and to the agent.

import type { ConflictedFile, Conflicts, GitOperation } from "@horon/sdk";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";

export interface Sides {
  ours: string;
  theirs: string;
}

export const OPERATIONS: Record<GitOperation, string> = {
  merge: "merge",
  rebase: "rebase",
  cherry_pick: "cherry-pick",
  revert: "revert",
  am: "series of patches",
};

const FILES_NAMED = 50;

export function sidesOf({ ours, theirs }: Conflicts): Sides {
  return { ours: revealHidden(ours), theirs: revealHidden(theirs) };
}

export function headline(conflicts: Conflicts): string {
  const { ours, theirs } = sidesOf(conflicts);
  if (conflicts.operation === "merge") return `Merging ${theirs} into ${ours}`;
  if (conflicts.operation === "rebase") return `Rebasing ${theirs} onto ${ours}`;
  if (conflicts.operation === "cherry_pick") return `Cherry-picking ${theirs} onto ${ours}`;
  return `Applying ${theirs} to ${ours}`;
}

/** What is the matter with a file, in a few words. */
export function describeConflict(file: ConflictedFile, { ours, theirs }: Sides): string {
  if (!file.in_ours && !file.in_theirs) return "on neither side";
  if (!file.in_ours || !file.in_theirs) return `only in ${file.in_ours ? ours : theirs}`;
  if (file.hunks.length > 0) return count(file.hunks.length, "conflict");
  const others = {
    text: "no markers",
    unclear: "unclear markers",
    binary: "not text",
    too_large: "large",
    missing: "deleted",
  };
  return others[file.content];
}

/** Why a file can only be resolved as a whole. */
export function explanation(file: ConflictedFile, { ours, theirs }: Sides): string {
  if (!file.in_ours && !file.in_theirs) return "Neither side has this file any more: both moved or deleted it.";
  if (!file.in_ours || !file.in_theirs) {
    const [has, lacks] = file.in_ours ? [ours, theirs] : [theirs, ours];
    return `This file was changed or added in ${has}, and deleted or moved in ${lacks}.`;
  }
  return {
    text: "This file has no conflict markers. If it has been put right, keep it as it is: keeping one side discards those edits.",
    unclear:
      "Its markers do not show where one side ends. Put it right in an editor, or keep one side of the whole file.",
    binary: "Both sides changed this file, and it is not text, so they cannot be combined.",
    too_large: "This file is too large to show. Put it right in an editor, or keep one side of the whole file.",
    missing: "Both sides changed this file, and it has since been deleted from the folder.",
  }[file.content];
}

/** The message that hands the conflicts to the agent. The person keeps the last step. */
export function promptFor(conflicts: Conflicts, root: string): string {
  const { files, unlisted } = conflicts;
  const sides = sidesOf(conflicts);
  const named = files
    .slice(0, FILES_NAMED)
    .map((file) => `- ${revealHidden(JSON.stringify(file.path))}: ${describeConflict(file, sides)}`);
  const more = files.length + unlisted - named.length;
  return [
    `${headline(conflicts)} stopped on conflicts. Resolve them in these files, below ${revealHidden(root)}:`,
    "",
    ...named,
    ...(more > 0 ? [`- ${more} more, which \`git status\` lists`] : []),
    "",
    `The first side of each conflict is ${sides.ours}, and the second is ${sides.theirs}. Keep what both meant to do, ` +
      "remove the markers, check that the result works, and stage each file with `git add` or `git rm`. " +
      "Do not commit, continue or abort: I will review and finish it. Tell me where you had to choose.",
  ].join("\n");
}
