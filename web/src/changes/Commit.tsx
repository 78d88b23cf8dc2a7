// Commits all that is not committed. The model drafts a message only when asked, as that sends it the diff.

import type { SessionInfo } from "@horon/sdk";
import { GitCommitHorizontal, PenLine } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { DiffStat } from "../code/Diff.tsx";
import { useActions } from "../state/actions.ts";
import { client, useQuery } from "../state/client.ts";
import { raise, useRevisions } from "../state/revisions.ts";
import { count } from "../text/format.ts";
import { relativeTo } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { matchesKeys } from "../ui/keys.ts";
import { notify } from "../ui/notices.ts";
import { Failure, Spinner } from "../ui/states.tsx";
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
  const { id, cwd } = session;
  const message = useUnsent(id, ({ message }) => message);
  const status = useQuery("git.status", { cwd }).data;
  const diff = useQuery(
    "git.diff",
    { cwd },
    useRevisions(({ files }) => files),
  );
  const [work, setWork] = useState<"drafting" | "committing">();
  const [failure, setFailure] = useState<{ title: string; error: unknown }>();
  const field = useRef<HTMLTextAreaElement>(null);
  const files = diff.data?.files ?? [];
  const free = files.length > 0 && !work;

  const attempt = (work: "drafting" | "committing", title: string, done: Promise<void>) => {
    field.current?.focus();
    setWork(work);
    setFailure(undefined);
    done.catch((error: unknown) => setFailure({ title, error })).finally(() => setWork(undefined));
  };
  const draft = async () => {
    const { text } = await client.call("git.draft_message", { session: id }).finally(() => raise("requests"));
    extendCommitMessage(id, text);
  };
  const commit = async () => {
    const { commit } = await client.call("git.commit", { cwd, message });
    setCommitMessage(id, "");
    onClose();
    raise("files");
    notify(`Committed ${count(files.length, "file")} as ${commit.slice(0, 7)}.`);
  };
  const ready = free && message.trim() !== "";
  const submit = () => ready && attempt("committing", "Nothing was committed", commit());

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
      <Button variant="primary" keys={COMMIT_KEYS} disabled={!ready} onClick={submit}>
        Commit
      </Button>
    </>
  );
  return (
    <Dialog title={status?.branch ? `Commit to ${status.branch}` : "Commit"} size="medium" {...{ onClose, footer }}>
      <textarea
        ref={field}
        className="input"
        rows={5}
        aria-label="Commit message"
        placeholder="Say what changed and why"
        readOnly={work === "committing"}
        value={message}
        onChange={({ target }) => setCommitMessage(id, target.value)}
        onKeyDown={(event) => matchesKeys(event, COMMIT_KEYS) && submit()}
      />
      {failure && <Failure {...failure} />}
      {diff.error && <Failure title="The changes could not be read" error={diff.error} onRetry={diff.reload} />}
      {diff.data && files.length === 0 && <p className="faint">There is nothing to commit.</p>}
      {files.length > 0 && (
        <div className="commit-files">
          <p className="faint">Every uncommitted change goes in, yours too. The repository's hooks do not run.</p>
          <ul>
            {files.slice(0, FILES_NAMED).map((file) => (
              <li key={file.path}>
                <span className="truncate">{relativeTo(status?.root ?? cwd, file.path)}</span>
                <DiffStat {...file} />
              </li>
            ))}
            {files.length > FILES_NAMED && <li>and {files.length - FILES_NAMED} more</li>}
          </ul>
        </div>
      )}
    </Dialog>
  );
}
