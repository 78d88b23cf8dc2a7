// The cards for reading and changing files.

import type { FileDiff } from "@horon/sdk";
import { FileMinus, FilePen, FilePlus, FileText } from "lucide-react";
import type { MouseEvent, ReactNode } from "react";
import { Code } from "../../code/Code.tsx";
import { Diff, DiffStat } from "../../code/Diff.tsx";
import { parsePatch } from "../../code/patch.ts";
import { withFileLinks } from "../../files/FileLink.tsx";
import { openFile } from "../../files/open.ts";
import { ViewButton } from "../../files/ViewButton.tsx";
import { count } from "../../text/format.ts";
import { relativeTo } from "../../text/paths.ts";
import { EditorButton } from "../../ui/EditorButton.tsx";
import { Fold } from "../Fold.tsx";
import { Picture } from "../Picture.tsx";
import type { Call } from "../rows.ts";
import { type Card, Output } from "./card.tsx";
import { argument, asPrinted, pathsIn, tense } from "./describe.ts";

/** An edit of up to this many lines is shown unfolded. */
const SMALL_EDIT = 12;
/** A patch can name hundreds of files, so each has a fold of its own, and only a few start open. */
const FEW_FILES = 5;
const CHANGES = { added: "Created", modified: "Edited", deleted: "Deleted" };
const FILE_ICONS = { added: <FilePlus />, modified: <FilePen />, deleted: <FileMinus /> };

export function read(call: Call, cwd: string): Card {
  const { view } = call;
  const path = view?.type === "read" || view?.type === "image" ? view.path : argument(call, "path");
  const card = { icon: FileText, verb: tense(call, ["Read", "Reading", "Read"]), subject: relativeTo(cwd, path) };
  if (view?.type === "image") {
    const body = <Picture image={view.image} label={card.subject} />;
    return { ...card, subject: <PathLink cwd={cwd} path={path} />, open: true, body };
  }
  if (view?.type !== "read") return card;
  return {
    ...card,
    subject: <PathLink cwd={cwd} path={path} line={() => (view.first_line > 1 ? view.first_line : undefined)} />,
    result: view.last_line >= view.first_line && `lines ${view.first_line}–${view.last_line}`,
    body: (
      <>
        <Output text={call.output} />
        <OpenFile path={path} line={view.first_line} />
      </>
    ),
  };
}

export function edit(call: Call, cwd: string): Card {
  const diff = call.view?.type === "edit" ? call.view.diff : undefined;
  const created = diff?.change === "added";
  const written = call.name === "write";
  const card = {
    icon: created ? FilePlus : FilePen,
    verb: tense(call, [written ? "Write" : "Edit", written ? "Writing" : "Editing", created ? "Created" : "Edited"]),
    subject: relativeTo(cwd, diff?.path ?? argument(call, "path")),
  };
  if (!diff) return card;
  return {
    ...card,
    subject: changedPath(diff, cwd),
    result: <DiffStat added={diff.added} removed={diff.removed} />,
    open: isSmall(diff),
    body: <Change diff={diff} />,
  };
}

export function patch(call: Call, cwd: string): Card {
  const diffs = call.view?.type === "patch" ? call.view.diffs : undefined;
  const input = argument(call, "input");
  const paths = diffs?.map(({ path }) => path) ?? pathsIn(input);
  const only = diffs?.length === 1 ? diffs[0] : undefined;
  const card = {
    icon: only?.change === "added" ? FilePlus : FilePen,
    verb: tense(call, ["Edit", "Editing", CHANGES[only?.change ?? "modified"]]),
    subject: paths.length > 1 ? count(paths.length, "file") : relativeTo(cwd, paths[0] ?? "by a patch"),
  };
  if (!diffs) {
    const body = (
      <>
        {call.output && <Output text={call.output} />}
        {input && <Code code={input} language="diff" wrap />}
      </>
    );
    return { ...card, body: (input || call.output) && body };
  }
  const total = (part: "added" | "removed") => diffs.reduce((sum, diff) => sum + diff[part], 0);
  const result = <DiffStat added={total("added")} removed={total("removed")} />;
  if (only) {
    return { ...card, subject: changedPath(only, cwd), result, open: isSmall(only), body: <Change diff={only} /> };
  }
  return {
    ...card,
    result,
    open: diffs.length <= FEW_FILES,
    nested: diffs.map((diff) => (
      <Fold
        key={diff.path}
        id={`${call.id}:${diff.path}`}
        icon={FILE_ICONS[diff.change]}
        summary={
          <>
            {CHANGES[diff.change]} <span className="subject">{changedPath(diff, cwd)}</span>
          </>
        }
        outcome={<DiffStat added={diff.added} removed={diff.removed} />}
        open={diffs.length <= FEW_FILES && isSmall(diff)}
      >
        <div className="card">
          <Change diff={diff} />
        </div>
      </Fold>
    )),
  };
}

/** What a search has found, with each file as a link to its line. */
export function Found({ text }: { text: string }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <div className="output" tabIndex={0}>
      <pre>{withFileLinks(asPrinted(text))}</pre>
    </div>
  );
}

function isSmall({ patch, added, removed }: FileDiff): boolean {
  return patch !== null && added + removed <= SMALL_EDIT;
}

/** The line of the first change, in the file as it has become. */
function firstChange({ patch }: FileDiff): number | undefined {
  const lines = parsePatch(patch ?? "")[0]?.lines ?? [];
  const first = lines.findIndex(({ kind }) => kind !== "context");
  return (lines.slice(first).find(({ after }) => after) ?? lines[first - 1])?.after ?? undefined;
}

function changedPath(diff: FileDiff, cwd: string): ReactNode {
  if (diff.change === "deleted") return relativeTo(cwd, diff.path);
  return <PathLink cwd={cwd} path={diff.path} line={() => firstChange(diff)} />;
}

/** It lies inside the button that unfolds the card, so it takes no focus. The keyboard has the card's corner. */
function PathLink({ cwd, path, line }: { cwd: string; path: string; line?: () => number | undefined }): ReactNode {
  const open = (event: MouseEvent) => {
    event.stopPropagation();
    openFile(path, line?.());
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: see above
    <span className="path-link" title="View the file" onClick={open}>
      {relativeTo(cwd, path)}
    </span>
  );
}

function Change({ diff }: { diff: FileDiff }): ReactNode {
  return (
    <>
      <Diff diff={diff} />
      {diff.change !== "deleted" && <OpenFile path={diff.path} line={firstChange(diff)} />}
    </>
  );
}

function OpenFile({ path, line }: { path: string; line?: number }): ReactNode {
  return (
    <div className="card-corner">
      <ViewButton path={path} line={() => line} />
      <EditorButton path={path} line={() => line} />
    </div>
  );
}
