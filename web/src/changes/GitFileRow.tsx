// One file that git sees as changed: its patch, and the buttons that stage, unstage or revert it or one of its hunks.

import type { GitFile, SessionInfo } from "@horon/sdk";
import { Minus, Plus, Undo2 } from "lucide-react";
import { type MouseEvent, memo, type ReactNode, useCallback, useMemo, useState } from "react";
import type { Hunk } from "../code/patch.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName } from "../text/paths.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Failure, withCode } from "../ui/states.tsx";
import { BADGES, CommentedDiff, FileRow } from "./FileRow.tsx";
import { type PatchLoader, usePatch } from "./patches.ts";
import type { Staging, Verb } from "./useStaging.tsx";

const VERBS = {
  revert: { label: "Revert", icon: Undo2 },
  stage: { label: "Stage", icon: Plus },
  unstage: { label: "Unstage", icon: Minus },
};

/** For the kinds of file that have no lines to show. */
const KINDS: Record<string, { badge: string; note: string } | undefined> = {
  binary: { badge: "Binary", note: "A binary file has no lines to show. Open it to see what it holds." },
  large: { badge: "Large", note: "It is over 8 MB, too large to compare. Open it, or run `git diff` in the terminal." },
  filtered: { badge: "Filtered", note: "Git stores this file through a filter, such as LFS, so it is not compared." },
  submodule: { badge: "Submodule", note: "The submodule is at another commit. `git submodule update` takes it back." },
  repository: {
    badge: "Repository",
    note: "This folder is a repository of its own. Ignore it, or add it as a submodule.",
  },
  unreadable: { badge: "Unreadable", note: "The file may not be read, or this clone lacks its earlier content." },
};

export function verbsOf({ area, kind }: GitFile): Verb[] {
  if (area === "staged") return ["unstage"];
  if (area !== "unstaged" || kind === "repository") return [];
  return kind === "submodule" ? ["stage"] : ["revert", "stage"];
}

interface GitFileRowProps extends Pick<SessionInfo, "id" | "cwd" | "project"> {
  file: GitFile;
  /** Whether it starts unfolded. */
  unfolded: boolean;
  patches: PatchLoader;
  staging: Staging;
}

export const GitFileRow = memo(
  function GitFileRow({ file: listed, unfolded, patches, staging, ...session }: GitFileRowProps): ReactNode {
    const [open, setOpen] = useState(unfolded);
    const hasLines = listed.kind === "text" || listed.kind === "link";
    const { patch, error, reload } = usePatch(patches, listed, open && hasLines);
    // The buttons act on what is on screen, which for a moment can be older than the list.
    const file = patch?.file ?? listed;
    const { path, change, kind, fingerprint } = file;
    const diff = useMemo(() => patch?.patch && { ...patch.file, patch: patch.patch }, [patch]);
    const isDivided = patch?.by_hunk && patch.patch?.includes("\n@@");
    const above = useCallback(
      (hunk: Hunk, isWhole: boolean) => <HunkBar {...{ file, hunk, isWhole, staging }} />,
      [file, staging],
    );
    const actions = verbsOf(file).map((verb) => (
      <IconButton
        key={verb}
        small
        icon={VERBS[verb].icon}
        label={`${VERBS[verb].label} ${revealHidden(baseName(path))}`}
        data-acts={`${verb} ${fingerprint}`}
        onClick={(event) => {
          keepFocus(event, "beside");
          staging.act(verb, { files: [file] });
        }}
      />
    ));
    // A comment stays on its line when that is staged.
    const diffId = `git\0${path}`;
    const note = noteOn(file, patch?.patch);
    return (
      <FileRow
        {...{ session, path, open, actions }}
        outcome={change}
        badge={kind === "repository" ? KINDS[kind]?.badge : (BADGES[change] ?? KINDS[kind]?.badge)}
        stat={file}
        diffIds={[diffId]}
        patch={patch?.patch}
        exists={change !== "deleted"}
        onToggle={() => setOpen(!open)}
      >
        {(error !== undefined || note || diff) && (
          <div className="revision">
            {error !== undefined && (
              <div className="pane-inset">
                <Failure title="The diff could not be read" error={error} onRetry={reload} />
              </div>
            )}
            {note && <p className="diff-note">{withCode(note)}</p>}
            {diff && (
              <CommentedDiff session={session.id} id={diffId} diff={diff} above={isDivided ? above : undefined} />
            )}
          </div>
        )}
      </FileRow>
    );
  },
  // Each new list has new objects for its files.
  (a, b) =>
    a.file.fingerprint === b.file.fingerprint &&
    a.file.kind === b.file.kind &&
    a.patches === b.patches &&
    a.staging === b.staging,
);

/** What the lines do not say. `patch` is undefined until it has come. */
function noteOn({ kind, change, executable }: GitFile, patch: string | null | undefined): string {
  const notes = [KINDS[kind]?.note];
  if (kind === "submodule" && change !== "modified") notes[0] = `The submodule is ${change}.`;
  if (kind === "link") notes.push("A symbolic link, shown as the path that it points to.");
  if (executable !== null) notes.push(executable ? "It is now executable." : "It is no longer executable.");
  if (patch === null && !KINDS[kind]) {
    notes.push("The change is too large to show. Open the file, or run `git diff` in the terminal.");
  }
  if (patch === "" && executable === null && kind === "text") {
    notes.push(change === "modified" ? "Only its line endings or its encoding differ." : "An empty file.");
  }
  return notes.filter(Boolean).join(" ");
}

interface HunkBarProps {
  file: GitFile;
  hunk: Hunk;
  isWhole: boolean;
  staging: Staging;
}

function HunkBar({ file, hunk, isWhole, staging }: HunkBarProps): ReactNode {
  const numbers = hunk.lines.flatMap(({ after }) => after ?? []);
  const place = `Lines ${numbers[0]}–${numbers.at(-1)}`;
  return (
    <div className="hunk-bar">
      <span className="spacer">{isWhole ? place : `${place}, shown in part`}</span>
      {isWhole &&
        verbsOf(file).map((verb) => (
          <Button
            key={verb}
            small
            variant="ghost"
            aria-label={`${VERBS[verb].label} ${place.toLowerCase()}`}
            data-acts={`${verb} ${file.fingerprint} ${hunk.header}`}
            onClick={(event) => {
              keepFocus(event, "above");
              staging.act(verb, { files: [file], hunk: hunk.header });
            }}
          >
            {VERBS[verb].label}
          </Button>
        ))}
    </div>
  );
}

/** The pressed button is about to go. The keyboard carries on from a file's name, where a held key does no harm. */
function keepFocus({ currentTarget, detail }: MouseEvent, where: "above" | "beside"): void {
  if (detail > 0) return;
  const own = currentTarget.closest(".changed-file")?.querySelector<HTMLElement>("[aria-expanded]");
  const all = [...(currentTarget.closest(".pane-scroll")?.querySelectorAll<HTMLElement>("[aria-expanded]") ?? [])];
  const at = own ? all.indexOf(own) : -1;
  const elsewhere = document.querySelector<HTMLElement>(".changes-scopes [aria-checked=true]");
  (where === "above" ? own : (all[at + 1] ?? all[at - 1] ?? elsewhere))?.focus();
}
