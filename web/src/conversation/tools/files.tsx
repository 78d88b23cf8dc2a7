// The cards for reading and changing files.

import type { FileDiff } from "@horon/sdk";
import { FileMinus, FilePen, FilePlus, FileText } from "lucide-react";
import type { MouseEvent, ReactNode } from "react";
import { Code } from "../../code/Code.tsx";
import { Diff, DiffStat } from "../../code/Diff.tsx";
import { firstChange } from "../../code/patch.ts";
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
import { argument, asPrinted } from "./describe.ts";

/** An edit of up to this many lines is shown unfolded. */
const SMALL_EDIT = 12;
/** A patch can name hundreds of files, so each has a fold of its own, and only a few start open. */
const FEW_FILES = 5;
const CHANGES = { added: "Created", modified: "Edited", deleted: "Deleted" };
const FILE_ICONS = { added: <FilePlus />, modified: <FilePen />, deleted: <FileMinus /> };

export function read(call: Call, cwd: string): Card {
  const { view } = call;
  if (view?.type === "image") {
    const body = <Picture image={view.image} label={relativeTo(cwd, view.path)} />;
    return { icon: FileText, subject: <PathLink cwd={cwd} path={view.path} />, open: true, body };
  }
  if (view?.type !== "read") return { icon: FileText };
  const { path } = view;
  return {
    icon: FileText,
    subject: <PathLink cwd={cwd} path={path} line={() => (view.first_line > 1 ? view.first_line : undefined)} />,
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
  if (!diff) return { icon: FilePen };
  return {
    icon: diff.change === "added" ? FilePlus : FilePen,
    subject: changedPath(diff, cwd),
    result: <DiffStat added={diff.added} removed={diff.removed} />,
    open: isSmall(diff),
    body: <Change diff={diff} />,
  };
}

export function patch(call: Call, cwd: string): Card {
  const diffs = call.view?.type === "patch" ? call.view.diffs : undefined;
  const input = argument(call, "input");
  const only = diffs?.length === 1 ? diffs[0] : undefined;
  const icon = only?.change === "added" ? FilePlus : FilePen;
  if (!diffs) {
    const body = (
      <>
        {call.output && <Output text={call.output} />}
        {input && <Code code={input} language="diff" wrap />}
      </>
    );
    return { icon, body: (input || call.output) && body };
  }
  const total = (part: "added" | "removed") => diffs.reduce((sum, diff) => sum + diff[part], 0);
  const result = <DiffStat added={total("added")} removed={total("removed")} />;
  if (only) {
    return { icon, subject: changedPath(only, cwd), result, open: isSmall(only), body: <Change diff={only} /> };
  }
  return {
    icon,
    subject: count(diffs.length, "file"),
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

function changedPath(diff: FileDiff, cwd: string): ReactNode {
  if (diff.change === "deleted") return relativeTo(cwd, diff.path);
  return <PathLink cwd={cwd} path={diff.path} line={() => firstChange(diff.patch)} />;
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
      {diff.change !== "deleted" && <OpenFile path={diff.path} line={firstChange(diff.patch)} />}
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
