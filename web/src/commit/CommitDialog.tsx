// Commits what is staged or everything, as it was when the dialog opened. During a merge, that finishes the merge.
// The model drafts a message only when asked, as that sends it the diff.

import type { CommitPreview, CommitScope, FileDiff, SessionInfo } from "@horon/sdk";
import { PenLine } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useRef, useState } from "react";
import { OPERATIONS } from "../conflicts/words.ts";
import { FILES, invalidate } from "../state/cache.ts";
import { READ_ONCE, useCall, useConnection } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Field } from "../ui/Field.tsx";
import { matchesKeys } from "../ui/keys.ts";
import { codeOf, messageOf, notify, reportFailure } from "../ui/notices.ts";
import { Segments } from "../ui/Segments.tsx";
import { Failure, Spinner } from "../ui/states.tsx";
import { touch } from "../ui/touch.ts";
import { useTask } from "../ui/useTask.ts";
import { CommitFiles, describeEdits, describeHelpers } from "./CommitFiles.tsx";
import { GitFailure } from "./GitFailure.tsx";
import { useMessage } from "./useMessage.ts";
import "./commit.css";

const COMMIT_KEYS = "mod+enter";

export function CommitDialog({ session, onClose }: { session: SessionInfo; onClose: () => void }): ReactNode {
  const { call, queries, keyOf } = useConnection();
  const { id, cwd } = session;
  const root = useCall("git.status", { cwd }).data?.root ?? cwd;
  // The changes are read again only when the person asks, so that nothing joins the list unnoticed.
  const { data: preview, error, reload } = useCall("git.preview_commit", { cwd }, READ_ONCE);
  const [chosen, choose] = useState<"all" | "staged">();
  const [newBranch, setNewBranch] = useState("");
  const drafting = useTask();
  const committing = useTask();
  const field = useRef<HTMLTextAreaElement>(null);

  const scope = preview ? scopeOf(preview, chosen) : "all";
  const content = scope === "all" ? preview?.all : preview?.staged;
  const files = content?.files ?? [];
  const branch = content?.state.branch;
  const isMerge = scope === "merge";
  const obstacle = preview?.operation && !isMerge ? OPERATIONS[preview.operation] : undefined;
  const isDetached = content && !branch && !obstacle;
  // A merge has a message of its own, and leaves the one that was typed for the next commit.
  const message = useMessage(keyOf(isMerge ? `${id} ${preview?.message}` : id), preview?.message ?? "");
  const isFree = (files.length > 0 || isMerge) && !obstacle && !drafting.busy && !committing.busy;
  const isReady = isFree && message.text.trim() !== "";

  const begin = () => {
    if (!touch) field.current?.focus();
    drafting.clear();
    committing.clear();
  };
  const draft = () => {
    begin();
    drafting.run(async () => message.offer((await call("git.draft_message", { session: id, scope })).text));
  };
  const commit = (skip_hooks: boolean) => {
    if (!isReady) return;
    begin();
    message.keep(message.text);
    if (scope !== "merge") choose(scope);
    const new_branch = (isDetached && newBranch.trim()) || undefined;
    const request = { cwd, message: message.text, scope, shown: content?.state, skip_hooks, new_branch };
    committing.run(async (isOpen) => {
      const made = await call("git.commit", { ...request, accept_hook_edits: true }).catch((error: unknown) => {
        if (!isOpen()) reportFailure(`Nothing was committed. ${messageOf(error)}`);
        throw error;
      });
      message.keep("");
      if (isOpen()) onClose();
      const done = isMerge ? "Finished the merge" : `Committed ${count(files.length, "file")}`;
      const outcome = `${done} as ${made.commit.slice(0, 7)}${describeEdits(made.edited_by_hooks)}.`;
      if (made.warning) reportFailure(`${outcome} ${revealHidden(made.warning)}`);
      else notify(outcome);
    });
  };
  const lookAgain = () => {
    begin();
    void queries.resetQueries({ queryKey: ["git.preview_commit", { cwd }] });
    invalidate(queries, FILES);
  };
  const onKeyDown = (event: KeyboardEvent) => matchesKeys(event, COMMIT_KEYS) && commit(false);
  const failedWith = codeOf(committing.error);

  const footer = (
    <>
      {!isMerge && (
        <Button
          className="commit-draft"
          title="Sends the diff to this session's model"
          disabled={!isFree}
          onClick={draft}
        >
          {drafting.busy ? <Spinner /> : <PenLine />}
          Draft a message
        </Button>
      )}
      <Button disabled={committing.busy} onClick={onClose}>
        Cancel
      </Button>
      <Button variant="primary" keys={COMMIT_KEYS} disabled={!isReady} onClick={() => commit(false)}>
        Commit
      </Button>
    </>
  );
  const place = branch ? ` ${isMerge ? "into" : "to"} ${revealHidden(branch)}` : "";
  return (
    <Dialog title={`${isMerge ? "Finish the merge" : "Commit"}${place}`} size="medium" {...{ onClose, footer }}>
      <textarea
        ref={field}
        className="input"
        rows={4}
        aria-label="Commit message"
        placeholder="Say what changed and why"
        readOnly={committing.busy}
        value={message.text}
        onChange={({ target }) => message.keep(target.value)}
        onKeyDown={onKeyDown}
      />
      {drafting.error !== undefined && <Failure title="No message was drafted" error={drafting.error} />}
      {committing.error !== undefined && (
        <GitFailure title="Nothing was committed" error={committing.error}>
          {(failedWith === "conflict" || failedWith === "hook") && (
            <>
              <Button onClick={lookAgain}>Look again</Button>
              {failedWith === "hook" && <Button onClick={() => commit(true)}>Commit without hooks</Button>}
            </>
          )}
        </GitFailure>
      )}
      {error && <Failure title="The changes could not be read" error={error} onRetry={reload} />}
      {obstacle && (
        <Failure title={`A ${obstacle} is in progress`} error="Continue or abort it at the top of Changes." />
      )}
      {isDetached && (
        <NewBranch name={newBranch} readOnly={committing.busy} onChange={setNewBranch} onKeyDown={onKeyDown} />
      )}
      {preview && !obstacle && (
        <Contents {...{ root, preview, scope, files }} busy={committing.busy} onScope={choose} />
      )}
    </Dialog>
  );
}

interface NewBranchProps {
  name: string;
  readOnly: boolean;
  onChange: (name: string) => void;
  onKeyDown: (event: KeyboardEvent) => void;
}

/** Offers a branch for a commit that would be on none. */
function NewBranch({ name, readOnly, onChange, onKeyDown }: NewBranchProps): ReactNode {
  return (
    <div className="commit-detached">
      <p>
        <strong>You are not on a branch.</strong> A commit here is easily lost once you switch to one.
      </p>
      <Field
        label="New branch for this commit"
        placeholder="Leave it empty to commit without a branch"
        readOnly={readOnly}
        value={name}
        onChange={({ target }) => onChange(target.value)}
        onKeyDown={onKeyDown}
      />
    </div>
  );
}

interface ContentsProps {
  root: string;
  preview: CommitPreview;
  scope: CommitScope;
  files: FileDiff[];
  busy: boolean;
  onScope: (scope: "all" | "staged") => void;
}

/** What goes into the commit, and the choice between what is staged and everything. */
function Contents({ root, preview, scope, files, busy, onScope }: ContentsProps): ReactNode {
  return (
    <>
      {preview.all && (preview.staged.files.length > 0 || scope === "staged") && (
        <Segments
          small
          label="What to commit"
          options={[
            { value: "staged", label: "Staged", amount: preview.staged.files.length },
            { value: "all", label: "Everything", amount: preview.all.files.length },
          ]}
          value={scope === "all" ? "all" : "staged"}
          onChange={(next) => busy || onScope(next)}
        />
      )}
      {files.length > 0 && <CommitFiles root={root} files={files} />}
      <p className="commit-note faint" role="status">
        {busy && <Spinner />}
        {busy ? "Committing…" : describeScope(scope, files.length)} {describeHelpers(preview)}
      </p>
    </>
  );
}

function scopeOf({ operation, all, staged }: CommitPreview, chosen?: "all" | "staged"): CommitScope {
  if (operation === "merge") return "merge";
  return all ? (chosen ?? (staged.files.length > 0 ? "staged" : "all")) : "staged";
}

function describeScope(scope: CommitScope, files: number): string {
  if (scope === "merge") return files > 0 ? "Only what is staged goes in." : "The merge changes no file.";
  if (scope === "staged") return files > 0 ? "Only what is staged goes in." : "Nothing is staged.";
  return files > 0 ? "All changes go in, yours too." : "There is nothing to commit.";
}
