// Stage, unstage and revert: the calls, the question before a revert that cannot be undone, and the word on how it went.

import type { GitFile, HoronError, SessionInfo, ShownFile } from "@horon/sdk";
import { type ReactNode, useMemo, useState } from "react";
import { invalidate, invalidatePaths } from "../state/cache.ts";
import { type Connection, useConnection } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Losses } from "../ui/Losses.tsx";
import { dismiss, type Notice, notify, reportFailure, useNotices } from "../ui/notices.ts";
import { shownPath } from "./FileRow.tsx";
import { withoutFolder } from "./points.ts";

export type Verb = "stage" | "unstage" | "revert";

/** Files as they were shown, or one hunk of one file. */
export interface Choice {
  files: GitFile[];
  hunk?: string;
}

export interface Staging {
  act(verb: Verb, choice: Choice, force?: boolean): void;
  /** Asks first, as it may be much. */
  revertAll(files: GitFile[]): void;
}

interface Question extends Choice {
  /** Why it cannot be undone, if it cannot. */
  refusal?: string;
}

type Target = Pick<SessionInfo, "id" | "cwd">;

export function useStaging(session: SessionInfo): { staging: Staging; dialog: ReactNode } {
  const connection = useConnection();
  const { id, cwd } = session;
  const [question, setQuestion] = useState<Question>();
  const staging = useMemo<Staging>(() => {
    const underWay = new Set<string>();
    let failure: Notice | undefined;
    return {
      act(verb, choice, force = false) {
        const key = choice.files.map(({ fingerprint }) => fingerprint).join();
        if (underWay.has(key)) return;
        underWay.add(key);
        // It would be read as the outcome of this one.
        if (failure) dismiss(failure);
        const target = { id, cwd };
        (verb === "revert" ? revert(connection, target, choice, force) : move(connection, target, verb, choice))
          .catch((error: HoronError) => {
            invalidate(connection.queries, ["git.changes"]);
            if (verb === "revert" && error.code === "too_large" && !force) {
              setQuestion({ ...choice, refusal: error.message });
            } else {
              reportFailure(revealHidden(error.message));
              failure = useNotices.getState().notices.at(-1);
            }
          })
          .finally(() => underWay.delete(key));
      },
      revertAll: (files) => setQuestion({ files }),
    };
  }, [connection, id, cwd]);
  const close = () => setQuestion(undefined);
  const confirm = () => {
    close();
    if (question) staging.act("revert", question, question.refusal !== undefined);
  };
  const dialog = question && <RevertQuestion session={session} {...question} onConfirm={confirm} onClose={close} />;
  return { staging, dialog };
}

function RevertQuestion(props: Question & { session: SessionInfo; onConfirm(): void; onClose(): void }): ReactNode {
  const { session, files, hunk, refusal, onConfirm, onClose } = props;
  const listed = (isNew: boolean) => {
    const items = files.filter(({ change }) => isNew === (change === "added"));
    const names = items.map(({ path }) => shownPath(session, path));
    const summary = isNew
      ? count(items.length, "new file")
      : `${hunk ? "One hunk of" : "The unstaged changes to"} ${count(items.length, "file")}`;
    return items.length > 0 ? [{ summary, items: names }] : [];
  };
  const footer = (
    <Button variant="danger" onClick={onConfirm}>
      {refusal ? "Revert for good" : "Revert"}
    </Button>
  );
  const title = refusal ? "Revert with no way back?" : "Revert the unstaged changes?";
  return (
    <Dialog title={title} onClose={onClose} cancel="Keep the changes" footer={footer}>
      {refusal ? (
        <p className="refusal">{revealHidden(withoutFolder(session.cwd, refusal))}</p>
      ) : (
        <p>What is staged stays. The timeline under This session can bring the rest back.</p>
      )}
      <Losses title="What goes" losses={[...listed(false), ...listed(true)]} />
    </Dialog>
  );
}

function shown({ files, hunk }: Choice): ShownFile[] {
  return files.map(({ path, fingerprint }) => ({ path, fingerprint, hunk }));
}

async function move({ call, queries }: Connection, { cwd }: Target, verb: "stage" | "unstage", choice: Choice) {
  await call(`git.${verb}`, { cwd, files: shown(choice) });
  invalidatePaths(
    queries,
    choice.files.map(({ path }) => path),
  );
}

async function revert({ call, queries }: Connection, { id: session, cwd }: Target, choice: Choice, force: boolean) {
  const { point, not_covered } = await call("git.revert", { session, files: shown(choice), force });
  const paths = choice.files.map(({ path }) => path);
  invalidatePaths(queries, paths);
  const [first] = choice.files;
  const what = first && paths.length === 1 ? revealHidden(baseName(first.path)) : count(paths.length, "file");
  const verb = choice.files.every(({ change }) => change === "added") ? "Deleted" : "Reverted";
  const text = `${verb} ${choice.hunk ? "a hunk of " : ""}${what}.`;
  if (not_covered.length === 0)
    return notify(text, { label: "Undo", run: () => undoRevert(call, { id: session, cwd }, point) });
  notify(force ? `${text} Not all of that can be undone.` : `${text} ${withoutFolder(cwd, not_covered.join(" "))}`);
}

/** Brings back what one revert took, and leaves what has been done to other files since. */
export function undoRevert(call: Connection["call"], { id: session, cwd }: Target, point: number): void {
  const wayBack = "To bring it back all the same, go back to before the revert under This session.";
  call("session.undo", { session, point }).then(
    ({ not_covered: left = [] }) => left.length > 0 && reportFailure(`Not all was brought back. ${left.join(" ")}`),
    ({ code, message }: HoronError) =>
      reportFailure(revealHidden(code === "conflict" ? `${withoutFolder(cwd, message)} ${wayBack}` : message)),
  );
}
