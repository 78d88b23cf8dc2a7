// The attempts' changes, a row for each file, so that what each did to it stands side by side.

import type { Attempt, FileDiff } from "@horon/sdk";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { Diff, DiffStat } from "../code/Diff.tsx";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { relativeTo } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Failure } from "../ui/states.tsx";
import { useSteadyOrder } from "../ui/steady.ts";
import { Row } from "./Row.tsx";

const OPEN_AT_FIRST = 4;
const ROWS_AT_ONCE = 100;
const BADGES: Record<string, string | undefined> = { added: "New", deleted: "Deleted" };

/** Each file's diffs by its path from the root, and then by the attempt's session. */
function byPath(attempts: Attempt[]): Map<string, Map<string, FileDiff>> {
  const files = new Map<string, Map<string, FileDiff>>();
  for (const { session, folder, files: diffs } of attempts) {
    for (const diff of diffs) {
      const path = relativeTo(folder ?? "", diff.path);
      files.set(path, (files.get(path) ?? new Map()).set(session.id, diff));
    }
  }
  return files;
}

export function FileRows({ attempts }: { attempts: Attempt[] }): ReactNode {
  const files = useMemo(() => byPath(attempts), [attempts]);
  const paths = useSteadyOrder([...files.keys()].sort(), (path) => path);
  const [toggled, setToggled] = useState<Record<string, boolean>>({});
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const fileRow = (path: string, index: number) => {
    const open = toggled[path] ?? index < OPEN_AT_FIRST;
    const shown = revealHidden(path);
    const cell = ({ session, folder, problem }: Attempt) => {
      const diff = files.get(path)?.get(session.id);
      if (!diff) return folder !== null && !problem && <p className="attempt-line faint">Not changed</p>;
      const toggle = () => setToggled({ ...toggled, [path]: !open });
      return (
        <>
          <button type="button" className="attempt-line" aria-expanded={open} title={shown} onClick={toggle}>
            <ChevronRight className="faint" />
            <span className="truncate">{shown}</span>
            {BADGES[diff.change] && <span className="badge">{BADGES[diff.change]}</span>}
            <span className="spacer" />
            <DiffStat {...diff} />
          </button>
          {open && <Diff diff={diff} />}
        </>
      );
    };
    const label = <span className="visually-hidden">{shown}</span>;
    return <Row key={path} className="attempt-file" label={label} attempts={attempts} cell={cell} />;
  };
  return (
    <>
      <Row label="Changes" attempts={attempts} cell={totalOf} />
      {paths.slice(0, limit).map(fileRow)}
      {paths.length > limit && (
        <tr>
          <td colSpan={attempts.length + 1}>
            <Button small onClick={() => setLimit(limit * 3)}>
              Show more ({count(paths.length - limit, "file")} left)
            </Button>
          </td>
        </tr>
      )}
    </>
  );
}

function totalOf({ files, folder, problem }: Attempt): ReactNode {
  if (problem) return <Failure error={problem} />;
  if (folder === null) return <span className="faint">Its worktree is removed</span>;
  if (files.length === 0) return <span className="faint">None</span>;
  const sum = (side: "added" | "removed") => files.reduce((lines, file) => lines + file[side], 0);
  return (
    <>
      {count(files.length, "file")} <DiffStat added={sum("added")} removed={sum("removed")} />
    </>
  );
}
