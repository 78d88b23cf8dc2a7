// Commits the uncommitted changes as they were when the dialog opened.
// The model drafts a message only when asked, as that sends it the diff.

import type { HoronError, SessionInfo } from "@horon/sdk";
import { GitCommitHorizontal, PenLine } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { DiffStat } from "../code/Diff.tsx";
import { useActions } from "../state/actions.ts";
import { FILES, invalidate } from "../state/cache.ts";
import { READ_ONCE, useCall, useConnection } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { relativeTo } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { matchesKeys } from "../ui/keys.ts";
import { notify } from "../ui/notices.ts";
import { Failure, Spinner } from "../ui/states.tsx";
import { touch } from "../ui/touch.ts";
import { extendCommitMessage, setCommitMessage, useUnsent } from "./unsent.ts";

const COMMIT_KEYS = "mod+enter";
const FILES_NAMED = 100;

export function CommitButton({ session }: { session: SessionInfo }): ReactNode {
  const [open, setOpen] = useState(false);
  useActions([{ title: "Commit…", icon: GitCommitHorizontal, run: () => setOpen(true) }]);
  return (
    <>
      <Button small onClick={() => setOpen(true)}>
        Commit…
      </Button>
      {open && <CommitDialog session={session} onClose={() => setOpen(false)} />}
    </>
  );
}

export function CommitDialog({ session, onClose }: { session: SessionInfo; onClose: () => void }): ReactNode {
  const { call, queries, keyOf } = useConnection();
  const { id, cwd } = session;
  const message = useUnsent(keyOf(id), ({ message }) => message);
  const root = useCall("git.status", { cwd }).data?.root;
  // The changes are read again only when the person asks, so that nothing joins the list unnoticed.
  const shown = { cwd, with_state: true };
  const diff = useCall("git.diff", shown, READ_ONCE);
  const branch = diff.data?.state?.branch;
  const [named, setNamed] = useState(FILES_NAMED);
  const [work, setWork] = useState<"drafting" | "committing">();
  const [failure, setFailure] = useState<{ title: string; error: unknown }>();
  const field = useRef<HTMLTextAreaElement>(null);
  const files = diff.data?.files ?? [];
  const free = files.length > 0 && !work;

  const attempt = (work: "drafting" | "committing", title: string, done: Promise<void>) => {
    if (!touch) field.current?.focus();
    setWork(work);
    setFailure(undefined);
    done.catch((error: unknown) => setFailure({ title, error })).finally(() => setWork(undefined));
  };
  const draft = async () => {
    const { text } = await call("git.draft_message", { session: id });
    extendCommitMessage(keyOf(id), text);
  };
  const commit = async (skip_hooks: boolean) => {
    const { commit } = await call("git.commit", { cwd, message, shown: diff.data?.state, skip_hooks });
    setCommitMessage(keyOf(id), "");
    onClose();
    invalidate(queries, FILES);
    notify(`Committed ${count(files.length, "file")} as ${commit.slice(0, 7)}.`);
  };
  const lookAgain = () => {
    setFailure(undefined);
    void queries.resetQueries({ queryKey: ["git.diff", shown] });
    invalidate(queries, FILES);
  };
  const ready = free && message.trim() !== "";
  const submit = (skipHooks = false) => ready && attempt("committing", "Nothing was committed", commit(skipHooks));
  const failedWith = (failure?.error as HoronError | undefined)?.code;

  const footer = (
    <>
      <Button
        className="commit-draft"
        title="Sends the diff to this session's model"
        disabled={!free}
        onClick={() => attempt("drafting", "No message was drafted", draft())}
      >
        {work === "drafting" ? <Spinner /> : <PenLine />}
        {work === "drafting" ? "Drafting…" : "Draft a message"}
      </Button>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant="primary" keys={COMMIT_KEYS} disabled={!ready} onClick={() => submit()}>
        Commit
      </Button>
    </>
  );
  return (
    <Dialog title={branch ? `Commit to ${branch}` : "Commit"} size="medium" {...{ onClose, footer }}>
      <textarea
        ref={field}
        className="input"
        rows={5}
        aria-label="Commit message"
        placeholder="Say what changed and why"
        readOnly={work === "committing"}
        value={message}
        onChange={({ target }) => setCommitMessage(keyOf(id), target.value)}
        onKeyDown={(event) => matchesKeys(event, COMMIT_KEYS) && submit()}
      />
      {failure && (
        <Failure {...failure}>
          {(failedWith === "conflict" || failedWith === "hook") && <Button onClick={lookAgain}>Look again</Button>}
          {failedWith === "hook" && <Button onClick={() => submit(true)}>Commit without hooks</Button>}
        </Failure>
      )}
      {diff.error && <Failure title="The changes could not be read" error={diff.error} onRetry={diff.reload} />}
      {diff.data && files.length === 0 && <p className="faint">There is nothing to commit.</p>}
      {files.length > 0 && (
        <div className="commit-files">
          <p className="faint">These changes go in, yours too. Git's commit hooks run first, in the sandbox.</p>
          <ul>
            {files.slice(0, named).map((file) => (
              <li key={file.path}>
                <span className="truncate">{relativeTo(root ?? cwd, file.path)}</span>
                <DiffStat {...file} />
              </li>
            ))}
          </ul>
          {files.length > named && (
            <Button small onClick={() => setNamed(files.length)}>
              Show the other {files.length - named}
            </Button>
          )}
        </div>
      )}
    </Dialog>
  );
}
