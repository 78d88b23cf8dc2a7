// The files that a commit takes, and what runs when it is made.

import type { CommitPreview, FileDiff } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { DiffStat } from "../code/Diff.tsx";
import { count, formatNumber } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { relativeTo } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";

const FILES_NAMED = 100;
const EDITS_NAMED = 3;
const CHANGES: Partial<Record<FileDiff["change"], string>> = { added: "new", deleted: "deleted" };
const LIST = new Intl.ListFormat("en");

export function CommitFiles({ root, files }: { root: string; files: FileDiff[] }): ReactNode {
  const [named, setNamed] = useState(FILES_NAMED);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a long list scrolls, also by keys
    <ul className="commit-files" aria-label="Files in the commit" tabIndex={0}>
      {files.slice(0, named).map((file) => (
        <li key={file.path}>
          <span>{revealHidden(relativeTo(root, file.path))}</span>
          <span className="faint">{CHANGES[file.change]}</span>
          <DiffStat {...file} />
        </li>
      ))}
      {files.length > named && (
        <li>
          <Button small onClick={() => setNamed(files.length)}>
            Show the other {formatNumber(files.length - named)}
          </Button>
        </li>
      )}
    </ul>
  );
}

/** Such as "Runs pre-commit in the sandbox. The commit is signed." It is empty if nothing runs. */
export function describeHelpers({ hooks, signed }: CommitPreview): string {
  const runs = [true, false].flatMap((sandboxed) => {
    const names = new Set(hooks.filter((hook) => hook.sandboxed === sandboxed).map(({ name }) => name));
    return names.size > 0 ? [`Runs ${LIST.format(names)} ${sandboxed ? "in" : "outside"} the sandbox.`] : [];
  });
  return [...runs, ...(signed ? ["The commit will be signed."] : [])].join(" ");
}

/** The end of a sentence about a commit, such as ", with your hooks' edits to a.ts". */
export function describeEdits(paths: string[] = []): string {
  const named = paths.slice(0, EDITS_NAMED).map(revealHidden);
  if (paths.length > EDITS_NAMED) named.push(count(paths.length - EDITS_NAMED, "other file"));
  return named.length > 0 ? `, with your hooks' edits to ${LIST.format(named)}` : "";
}
