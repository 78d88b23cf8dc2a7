// The working tree against its last commit or its base branch, so that what people changed shows too.

import type { DiffBase, GitArea, GitFile, SessionInfo } from "@horon/sdk";
import { Check, FolderGit2, RefreshCw } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { CommitButton } from "../commit/CommitButton.tsx";
import { FILES, invalidate } from "../state/cache.ts";
import { useCall, useConnection } from "../state/connection.ts";
import { count, formatNumber } from "../text/format.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Awaited } from "../ui/Pane.tsx";
import { Empty } from "../ui/states.tsx";
import { MoreFiles, Total } from "./FileList.tsx";
import { GitFileRow, verbsOf } from "./GitFileRow.tsx";
import { fitting, sumOf } from "./grouping.ts";
import { PatchLoader } from "./patches.ts";
import { SteadyList } from "./SteadyList.tsx";
import { type Staging, useStaging, type Verb } from "./useStaging.tsx";

const FILES_AT_FIRST = 100;
/** What is staged comes last, so that staging moves nothing that is above the pointer. `Conflicts` lists what is in conflict. */
const AREAS: { area: GitArea; title?: string }[] = [
  { area: "unstaged", title: "Unstaged" },
  { area: "staged", title: "Staged" },
  { area: "branch" },
];

export function GitChanges({ session, against }: { session: SessionInfo; against: DiffBase }): ReactNode {
  const connection = useConnection();
  const { cwd } = session;
  const refresh = () => invalidate(connection.queries, FILES);
  const status = useCall("git.status", { cwd });
  const changes = useCall("git.changes", status.data?.root ? { cwd, against } : null);
  const patches = useMemo(() => new PatchLoader(connection, cwd, against), [connection, cwd, against]);
  const again = <Button onClick={refresh}>Look again</Button>;

  if (status.data?.root === null) {
    return (
      <Empty icon={FolderGit2} title="Not a git repository" actions={again}>
        Run <code>git init</code> in this folder to see here all that has changed, and to commit.
      </Empty>
    );
  }
  if (!status.data || !changes.data) {
    return <Awaited what="The changes" error={status.error ?? changes.error} reload={refresh} />;
  }
  const { base, branch } = status.data;
  const { files, unlisted } = changes.data;
  const since = against === "branch" && base !== null && base !== branch ? base : null;
  if (files.length === 0) {
    return (
      <Empty icon={Check} title={since ? "Nothing new on this branch" : "Nothing to commit"} actions={again}>
        {since ? `No file has changed since it left ${since}.` : "The files match the last commit."}
      </Empty>
    );
  }
  return (
    <>
      <div className="pane-bar">
        <Total total={sumOf(files)}>{since && `since ${since}`}</Total>
        <IconButton small icon={RefreshCw} label="Look again" onClick={refresh} />
        <CommitButton session={session} />
      </div>
      <SteadyList>
        {unlisted > 0 && (
          <p className="changes-line">
            {count(unlisted, "more file is", "more files are")} not listed. Add generated ones to .gitignore.
          </p>
        )}
        <Areas {...{ session, files, patches }} />
      </SteadyList>
    </>
  );
}

interface AreasProps {
  session: SessionInfo;
  files: GitFile[];
  patches: PatchLoader;
}

function Areas({ session, files, patches }: AreasProps): ReactNode {
  // Its question goes with the list, and does not come back with the next one.
  const { staging, dialog } = useStaging(session);
  const areas = AREAS.map((it) => ({ ...it, files: files.filter(({ area }) => area === it.area) }));
  const fit = fitting(
    areas.flatMap(({ files }) => files.slice(0, FILES_AT_FIRST)),
    ({ added, removed, change }) => ({ diffs: [{ added, removed }], isDeleted: change === "deleted" }),
  );
  // What the person stages from here on, they have just read.
  const [atFirst] = useState(() => new Set([...fit].map(({ fingerprint }) => fingerprint)));
  const unfolds = (file: GitFile) =>
    (file.area === "staged" ? atFirst.has(file.fingerprint) : fit.has(file)) &&
    (file.added + file.removed > 0 || files.length === 1);
  const shared = { session, patches, staging, unfolds };
  return (
    <>
      {areas.map((it) => it.files.length > 0 && <Area key={it.area} {...it} {...shared} />)}
      {dialog}
    </>
  );
}

interface AreaProps extends AreasProps {
  staging: Staging;
  area: GitArea;
  title?: string;
  unfolds: (file: GitFile) => boolean;
}

function Area({ session: { id, cwd, project }, area, title, files, patches, staging, unfolds }: AreaProps): ReactNode {
  const [limit, setLimit] = useState(FILES_AT_FIRST);
  const all = (verb: Verb, label: string) => {
    const taken = files.filter((file) => verbsOf(file).includes(verb));
    const act = () => (verb === "revert" ? staging.revertAll(taken) : staging.act(verb, { files: taken }));
    return (
      taken.length > 0 && (
        <Button small variant="ghost" data-acts={`${verb} ${taken.length}`} onClick={act}>
          {label}
        </Button>
      )
    );
  };
  return (
    <section className="changes-area" data-area={area} aria-label={title}>
      {title && (
        <div className="changes-area-head">
          <h2>{title}</h2>
          <span className="faint spacer">{formatNumber(files.length)}</span>
          {all("revert", "Revert all…")}
          {all("stage", "Stage all")}
          {all("unstage", "Unstage all")}
        </div>
      )}
      {files.slice(0, limit).map((file) => (
        <GitFileRow
          // Names that are not UTF-8 can read alike.
          key={file.path.includes("\ufffd") ? file.fingerprint : file.path}
          {...{ id, cwd, project, file, patches, staging }}
          unfolded={unfolds(file)}
        />
      ))}
      <MoreFiles left={files.length - limit} onClick={() => setLimit(limit * 3)} />
    </section>
  );
}
