// Writes a pull request and opens it. The model drafts its text only when asked, as that sends it the diff.

import type { FoundPullRequest, PullRequest, PullRequestText, PushPreview, SessionInfo } from "@horon/sdk";
import { ArrowRight, PenLine } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useId, useRef, useState } from "react";
import { useConnection } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Field } from "../ui/Field.tsx";
import { matchesKeys } from "../ui/keys.ts";
import { Select } from "../ui/Menu.tsx";
import { codeOf, messageOf, notify, reportFailure } from "../ui/notices.ts";
import { Switch } from "../ui/Switch.tsx";
import { Failure, Spinner } from "../ui/states.tsx";
import { touch } from "../ui/touch.ts";
import { useTask } from "../ui/useTask.ts";
import { changeUnsent, type UnsentPullRequest, unsentOf, useUnsentPullRequests } from "./unsent.ts";

const OPEN_KEYS = "mod+enter";

interface PullRequestDialogProps {
  session: SessionInfo;
  push: PushPreview;
  found: FoundPullRequest;
  onCreated: (created: PullRequest) => void;
  onLookAgain: () => void;
  onClose: () => void;
}

export function PullRequestDialog(props: PullRequestDialogProps): ReactNode {
  const { session, push, found, onCreated, onLookAgain, onClose } = props;
  const { route, bases } = found;
  const { call, keyOf } = useConnection();
  const id = useId();
  const owner = keyOf(session.id);
  const { branch } = push.plan;
  const unsent = useUnsentPullRequests((all) => unsentOf(owner, branch, all));
  const { title, body, draft } = unsent;
  const base = bases.find((name) => name === unsent.base) ?? bases[0];
  const change = (change: Partial<UnsentPullRequest>) => changeUnsent(owner, branch, change);
  const drafting = useTask();
  const opening = useTask();

  const [offered, setOffered] = useState<PullRequestText>();
  const drafted = useRef<PullRequestText>(undefined);
  const draftIsWanted = useRef(false);

  const askForDraft = (base: string) =>
    drafting.run(async (wanted) => {
      opening.clear();
      setOffered(undefined);
      draftIsWanted.current = true;
      const text = await call("pr.draft", { session: session.id, base });
      if (!wanted() || !draftIsWanted.current) return;
      const now = unsentOf(owner, branch);
      const isFree = (part: "title" | "body") => now[part].trim() === "" || now[part] === drafted.current?.[part];
      if (!isFree("body")) return setOffered(text);
      change(isFree("title") ? text : { body: text.body });
      drafted.current = text;
    });
  const answerOffer = (text: Partial<PullRequestText>) => {
    change(text);
    setOffered(undefined);
    document.getElementById(`${id}-body`)?.focus();
  };

  const ready = base !== undefined && title.trim() !== "";
  const open = () =>
    ready &&
    opening.run(async (wanted) => {
      drafting.clear();
      draftIsWanted.current = false;
      try {
        const created = await call("pr.create", { session: session.id, route, base, title, body, draft });
        if (unsentOf(owner, branch) === unsent) changeUnsent(owner, branch, null);
        onCreated(created);
        if (wanted()) onClose();
        else notify(`Opened pull request #${created.number}.`);
      } catch (error) {
        if (wanted()) throw error;
        reportFailure(`The pull request was not opened, and its text is kept. ${messageOf(error)}`);
      }
    });
  const press = (event: KeyboardEvent) => matchesKeys(event, OPEN_KEYS) && open();
  const lookAgain = () => {
    onClose();
    onLookAgain();
  };

  const footer = (
    <>
      <Button
        className="publishing-draft"
        title="Sends the commits and the diff to this session's model"
        disabled={base === undefined || opening.busy}
        aria-disabled={drafting.busy}
        onClick={() => base !== undefined && askForDraft(base)}
      >
        {drafting.busy ? <Spinner /> : <PenLine />}
        {drafting.busy ? "Writing…" : "Write it for me"}
      </Button>
      <Button onClick={onClose}>Close</Button>
      <Button variant="primary" keys={OPEN_KEYS} disabled={!ready} aria-disabled={opening.busy} onClick={open}>
        {opening.busy && <Spinner />}
        Open
      </Button>
    </>
  );
  return (
    <Dialog title="Open a pull request" size="medium" {...{ onClose, footer }}>
      <Route {...{ found, base }} disabled={drafting.busy || opening.busy} onBase={(base) => change({ base })} />
      {base === undefined && (
        <Failure error="The repository has no other branch to merge this one into. Push one first." />
      )}
      {push.ahead > 0 && <p>{`It will lack ${count(push.ahead, "commit")} that you have not pushed yet.`}</p>}
      {drafting.error !== undefined && <Failure title="No text was written" error={drafting.error} />}
      {opening.error !== undefined && (
        <Failure title="The pull request was not opened" error={opening.error}>
          {codeOf(opening.error) === "conflict" && <Button onClick={lookAgain}>Look again</Button>}
        </Failure>
      )}
      <Field
        label="Title"
        autoFocus={!touch}
        readOnly={opening.busy}
        value={title}
        onChange={({ target }) => change({ title: target.value })}
        onKeyDown={press}
      />
      <div className="field">
        <label htmlFor={`${id}-body`}>Description</label>
        <textarea
          id={`${id}-body`}
          className="input"
          rows={offered ? 4 : 9}
          placeholder="Say what changes and why"
          readOnly={opening.busy}
          value={body}
          onChange={({ target }) => change({ body: target.value })}
          onKeyDown={press}
        />
      </div>
      {offered && !opening.busy && <Offer offered={offered} own={unsent} onAnswer={answerOffer} />}
      <div className="switch-line">
        <Switch
          id={id}
          label="Open as a draft"
          checked={draft}
          disabled={opening.busy}
          onChange={(draft) => change({ draft })}
        />
        <label htmlFor={id}>Open as a draft</label>
      </div>
    </Dialog>
  );
}

interface RouteProps {
  found: FoundPullRequest;
  base: string | undefined;
  disabled: boolean;
  onBase: (base: string) => void;
}

/** Which branch would be merged into which. */
function Route({ found: { route, bases }, base, disabled, onBase }: RouteProps): ReactNode {
  return (
    <div className="publishing-route">
      <code>{revealHidden(route.head)}</code>
      <ArrowRight role="img" aria-label="into" />
      {base !== undefined && (
        <Select
          small
          label="Base branch"
          options={bases.map((value) => ({ value, label: revealHidden(value) }))}
          value={base}
          disabled={disabled}
          onChange={onBase}
        />
      )}
      <span className="faint">
        of {route.host}/{route.repository}
      </span>
    </div>
  );
}

interface OfferProps {
  offered: PullRequestText;
  own: PullRequestText;
  /** Is given the parts of the person's own text that are to change. */
  onAnswer: (change: Partial<PullRequestText>) => void;
}

/** The model's text, which waits because the person has written a description of their own. */
function Offer({ offered, own: { title, body }, onAnswer }: OfferProps): ReactNode {
  return (
    <section className="card publishing-offer" aria-label="The model's text">
      <div className="card-bar">
        <span className="spacer">The model's text</span>
        <Button small variant="ghost" onClick={() => onAnswer({})}>
          Discard
        </Button>
        <Button small variant="ghost" onClick={() => onAnswer(offered)}>
          Replace mine
        </Button>
        <Button
          small
          onClick={() => onAnswer({ title: title || offered.title, body: `${body.trimEnd()}\n\n${offered.body}` })}
        >
          Add below mine
        </Button>
      </div>
      <p>{`${offered.title}\n\n${offered.body}`}</p>
    </section>
  );
}
