// A pull request with its checks. A failed one shows its log, or goes to the agent in one click.

import type { HoronError, PullRequest, PullRequestCheck, SessionInfo } from "@horon/sdk";
import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CircleX,
  ExternalLink,
  RefreshCw,
  ScrollText,
} from "lucide-react";
import { type PointerEvent, type ReactNode, useState } from "react";
import { transcript } from "../conversation/transcript.ts";
import { useNative } from "../native/context.ts";
import { useConnection } from "../state/connection.ts";
import { closeDrawers } from "../state/view.ts";
import { count, formatWhen } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Failure } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import type { Following } from "./following.ts";
import { LogDialog } from "./LogDialog.tsx";
import { isOpen, promptOf, short } from "./words.ts";

const MARKS = { failed: CircleX, pending: CircleDashed, cancelled: Ban, passed: CircleCheck, skipped: CircleMinus };
const STATES = { open: "Open", draft: "Draft", merged: "Merged", closed: "Closed" };

export function CheckMark({ state }: Pick<PullRequestCheck, "state">): ReactNode {
  const Mark = MARKS[state];
  return <Mark className="check-mark" data-state={state} role="img" aria-label={state} />;
}

interface ChecksProps {
  session: SessionInfo;
  pull: PullRequest;
  following: Following;
  onNew: () => void;
}

export function Checks({ session, pull, following, onNew }: ChecksProps): ReactNode {
  const { call, prompt } = useConnection();
  const [reading, setReading] = useState<{ pull: PullRequest; check: PullRequestCheck }>();
  const [sending, setSending] = useState<string>();
  const { busy, error, run } = useTask();
  // Under the pointer the list keeps its height and its order, and new checks join at its end.
  const [held, setHeld] = useState<{ names: string[]; height: number }>();
  const hold = ({ pointerType, currentTarget }: PointerEvent<HTMLElement>) =>
    pointerType === "mouse" &&
    setHeld({ names: pull.checks.map(({ name }) => name), height: currentTarget.offsetHeight });
  const placeOf = ({ name }: PullRequestCheck) =>
    held?.names.includes(name) ? held.names.indexOf(name) : (held?.names.length ?? 0);
  const checks = [...pull.checks].sort((a, b) => placeOf(a) - placeOf(b));

  const excerptOf = async ({ id }: PullRequestCheck) => {
    if (id === null || id === undefined) return undefined;
    const unlessGone = (error: HoronError) => (error.code === "not_found" ? undefined : Promise.reject(error));
    return (await call("pr.log", { session: session.id, check: id }).catch(unlessGone))?.excerpt;
  };
  const send = (pull: PullRequest, check: PullRequestCheck, excerpt?: string) =>
    run(async () => {
      setSending(keyOf(pull, check));
      const text = promptOf(pull, check, excerpt ?? (await excerptOf(check)));
      // Unlike what the person types, a log is not searched for mentions to attach.
      const params = { session: session.id, id: crypto.randomUUID(), text, options: { interactive: true } };
      await (prompt ? prompt(params) : call("session.prompt", params));
      following.noteSent(keyOf(pull, check));
      closeDrawers();
      transcript.current?.toLatest();
    });

  return (
    <>
      {error !== undefined && <Failure title="The check was not sent to the agent" error={error} />}
      <div className="checks">
        <div className="checks-row">
          <div className="spacer">
            <h2 className="truncate" title={revealHidden(pull.title)}>
              <span className="faint">#{pull.number}</span> {revealHidden(pull.title)}
            </h2>
            <p className="faint truncate">
              {STATES[pull.state]} · into {revealHidden(pull.base)} · {short(pull.commit)}
              {following.time !== undefined && ` · as of ${formatWhen(following.time)}`}
            </p>
          </div>
          {!isOpen(pull) && (
            <Button small onClick={onNew}>
              Open another…
            </Button>
          )}
          <IconButton small icon={RefreshCw} label="Ask GitHub again" onClick={() => following.look()} />
          <Link url={pull.url} name={`#${pull.number}`} />
        </div>
        {(checks.length > 0 || held) && (
          <ul
            aria-label="Checks"
            style={{ height: held?.height }}
            onPointerEnter={hold}
            onPointerLeave={() => setHeld(undefined)}
            // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and its rows may have no button.
            tabIndex={0}
          >
            {checks.map((check) => {
              const key = keyOf(pull, check);
              const isSent = following.sent.includes(key);
              const name = revealHidden(check.name);
              const description = revealHidden(check.description ?? "");
              return (
                <li key={check.name} className="checks-row">
                  <CheckMark state={check.state} />
                  <span className="spacer truncate" title={`${name}\n${description}`.trim()}>
                    {name} <span className="faint">{description}</span>
                  </span>
                  {check.state === "failed" && (
                    <Button small aria-disabled={isSent || busy} onClick={() => isSent || send(pull, check)}>
                      {isSent ? "Sent to the agent" : busy && sending === key ? "Sending…" : "Send to the agent"}
                    </Button>
                  )}
                  {check.state === "failed" && typeof check.id === "number" ? (
                    <IconButton
                      small
                      icon={ScrollText}
                      label={`Log of ${name}`}
                      onClick={() => setReading({ pull, check })}
                    />
                  ) : (
                    <span className="checks-gap" />
                  )}
                  <Link url={check.url} name={name} />
                </li>
              );
            })}
            {pull.unlisted > 0 && (
              <li className="checks-row faint">GitHub has {count(pull.unlisted, "more check")}.</li>
            )}
          </ul>
        )}
      </div>
      {reading && (
        <LogDialog
          session={session}
          check={reading.check}
          canSend={!busy && !following.sent.includes(keyOf(reading.pull, reading.check))}
          onSend={(excerpt) => send(reading.pull, reading.check, excerpt)}
          onClose={() => setReading(undefined)}
        />
      )}
    </>
  );
}

/** A check that is run again gets another id or link. */
function keyOf(pull: PullRequest, { id, name, url }: PullRequestCheck): string {
  return JSON.stringify([pull.commit, id, name, url]);
}

function Link({ url, name }: { url?: string | null; name: string }): ReactNode {
  const { openLink } = useNative();
  if (!url) return <span className="checks-gap" />;
  const open = () => openLink(url).catch(reportFailure);
  return <IconButton small icon={ExternalLink} label={`Open ${name} in the browser`} title={url} onClick={open} />;
}
