// Names a remote, a branch and its commits, and pushes exactly those.

import type { PushPlan, PushPreview, SessionInfo } from "@horon/sdk";
import { ArrowRight, Info } from "lucide-react";
import { type ReactNode, useState } from "react";
import { GitFailure } from "../commit/GitFailure.tsx";
import { READ_ONCE, useCall, useConnection } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Select } from "../ui/Menu.tsx";
import { codeOf, messageOf, notify, reportFailure } from "../ui/notices.ts";
import { Awaited } from "../ui/Pane.tsx";
import { Spinner } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { short } from "./words.ts";

interface PushDialogProps {
  session: SessionInfo;
  onPushed: (plan: PushPlan) => void;
  onClose: () => void;
}

export function PushDialog({ session: { id, cwd }, onPushed, onClose }: PushDialogProps): ReactNode {
  const { call, queries } = useConnection();
  const [remote, setRemote] = useState<string | null>(null);
  // The commits are read again only when the person asks, so that none joins the list unnoticed.
  const shown = { cwd, remote };
  const upstream = useCall("git.upstream", shown, READ_ONCE);
  const preview = upstream.data?.push;
  const { busy, error, run, clear } = useTask();
  const [work, setWork] = useState<"push" | "merge">("push");
  const [merged, setMerged] = useState<string>();

  const lookAgain = () => {
    clear();
    return queries.resetQueries({ queryKey: ["git.upstream", shown], exact: true });
  };
  /** The work goes on if the dialog is closed, and a failure then becomes a notice. */
  const start = (kind: typeof work, act: (wanted: () => boolean) => Promise<unknown>) => {
    if (busy) return;
    setWork(kind);
    setMerged(undefined);
    run((wanted) =>
      act(wanted).catch((error: unknown) => {
        if (wanted()) throw error;
        reportFailure(`The ${kind} failed. ${messageOf(error)}`);
      }),
    );
  };
  const push = ({ plan, ahead }: PushPreview, skip_hooks = false) =>
    start("push", async (wanted) => {
      const { changed, warning } = await call("git.push", { session: id, plan, skip_hooks });
      const place = nameOf(plan);
      const what = ahead > 0 ? count(ahead, "commit") : "the branch";
      notify(changed ? `Pushed ${what} to ${place}.` : `${place} had these commits already.`);
      if (warning) reportFailure(warning);
      if (changed) onPushed(plan);
      if (wanted()) onClose();
    });
  const merge = ({ plan }: PushPreview) =>
    start("merge", async (wanted) => {
      const { branch } = await call("git.fetch", { session: id, remote: plan.remote });
      if ((await call("git.status", { cwd })).branch !== plan.branch) {
        throw new Error("Another branch is checked out by now. Close this, and look at that one.");
      }
      const { result, warning } = await call("git.merge", { cwd, branch: `refs/remotes/${branch}` });
      if (warning) reportFailure(warning);
      if (result === "conflicts" || result === "uncommitted") {
        notify(`The merge of ${nameOf(plan)} is not finished. Finish it in Changes, and then push.`);
        return wanted() && onClose();
      }
      const outcome = result === "merged" ? `Merged ${nameOf(plan)}.` : `${nameOf(plan)} had nothing to merge.`;
      if (!wanted()) return notify(outcome);
      await lookAgain();
      setMerged(`${outcome} Nothing has been pushed yet.`);
    });

  const code = work === "push" ? codeOf(error) : undefined;
  const mergeButton = preview && (
    <Button disabled={busy} onClick={() => merge(preview)}>
      {busy && work === "merge" ? "Merging…" : "Fetch and merge"}
    </Button>
  );
  const hasWork = preview && (preview.ahead > 0 || preview.is_new);
  const footer = (
    <Button variant="primary" disabled={!hasWork} aria-disabled={busy} onClick={() => preview && push(preview)}>
      {busy && work === "push" && <Spinner />}
      Push
    </Button>
  );
  return (
    <Dialog title="Push" size="medium" cancel={busy ? "Close" : "Cancel"} {...{ onClose, footer }}>
      {!upstream.data && <Awaited what="The commits" error={upstream.error} reload={upstream.reload} />}
      {upstream.data && !preview && <p>There is no branch with a commit to push.</p>}
      {preview && (
        <>
          <Destination
            preview={preview}
            remotes={upstream.data?.remotes ?? []}
            disabled={busy}
            onRemote={(name) => {
              clear();
              setMerged(undefined);
              setRemote(name);
            }}
          />
          {error !== undefined && (
            <GitFailure title={work === "push" ? "The push failed" : "Nothing was merged"} error={error}>
              {(code === "behind" || work === "merge") && mergeButton}
              {code === "conflict" && <Button onClick={lookAgain}>Look again</Button>}
              {code === "hook" && <Button onClick={() => push(preview, true)}>Push without the hook</Button>}
            </GitFailure>
          )}
          {error === undefined && (preview.behind > 0 || (busy && work === "merge")) && (
            <div className="failure" data-mild>
              <Info />
              <div>
                <p>{`${nameOf(preview.plan)} has ${preview.behind > 0 ? count(preview.behind, "commit") : "commits"} that this branch lacks.`}</p>
                <div className="failure-actions">{mergeButton}</div>
              </div>
            </div>
          )}
          {merged && <p role="status">{merged}</p>}
          <Commits {...preview} />
        </>
      )}
    </Dialog>
  );
}

const nameOf = ({ remote, remote_branch }: PushPlan) => revealHidden(`${remote}/${remote_branch}`);

interface DestinationProps {
  preview: PushPreview;
  remotes: string[];
  disabled: boolean;
  onRemote: (name: string) => void;
}

function Destination({
  preview: { plan, is_new, is_default },
  remotes,
  disabled,
  onRemote,
}: DestinationProps): ReactNode {
  const options = remotes.map((value) => ({ value, label: revealHidden(value) }));
  return (
    <div>
      <div className="publishing-route">
        <code>{revealHidden(plan.branch)}</code>
        <ArrowRight role="img" aria-label="to" />
        <code>{nameOf(plan)}</code>
        <span className="spacer faint">{is_default ? "the default branch" : is_new && "a new branch"}</span>
        {remotes.length > 1 && (
          <Select small label="Remote" options={options} value={plan.remote} onChange={onRemote} disabled={disabled} />
        )}
      </div>
      {[...new Set(plan.urls)].map((url) => (
        <p key={url} className="faint">
          {revealHidden(url)}
        </p>
      ))}
    </div>
  );
}

function Commits({ commits, ahead, is_new, plan }: PushPreview): ReactNode {
  if (ahead === 0) {
    const remote = revealHidden(plan.remote);
    return <p>{is_new ? `${remote} has all its commits, and gets only the branch.` : "There is no commit to push."}</p>;
  }
  return (
    <div className="card">
      <p className="card-bar">{count(ahead, "commit")}. What is not committed stays here.</p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls. */}
      <ul className="publishing-commits" aria-label="Commits" tabIndex={0}>
        {commits.map(({ id, subject }) => (
          <li key={id}>
            <code className="faint">{short(id)}</code> {revealHidden(subject)}
          </li>
        ))}
        {ahead > commits.length && <li className="faint">and {count(ahead - commits.length, "earlier commit")}</li>}
      </ul>
    </div>
  );
}
