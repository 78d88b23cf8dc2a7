// One line that leads from a push to a pull request and its checks. Its two buttons keep their places and meanings.

import type { FoundPullRequest, PushPreview, SessionInfo, Upstream } from "@horon/sdk";
import { ArrowUp, Check, GitBranch, GitMerge, GitPullRequestClosed } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { revealHidden } from "../text/hidden.ts";
import { Button } from "../ui/Button.tsx";
import { notify } from "../ui/notices.ts";
import { Failure, Spinner } from "../ui/states.tsx";
import { CheckMark, Checks } from "./Checks.tsx";
import { type Following, useFollowing } from "./following.ts";
import { PullRequestDialog } from "./PullRequestDialog.tsx";
import { PushDialog } from "./PushDialog.tsx";
import { type Step, useRequest, useRequested } from "./requests.ts";
import { describePush, isOpen, summarize } from "./words.ts";
import "./publishing.css";

const DETACHED = "No branch is checked out, so there is nothing to push. Make one with `git switch -c NAME`.";

export default function Strip({ session, upstream }: { session: SessionInfo; upstream: Upstream }): ReactNode {
  const { push, branch, remotes } = upstream;
  const following = useFollowing(session, push?.plan);
  const { found, error, expanded } = following;
  const pull = found?.pull_request;
  const [pushing, setPushing] = useState(false);
  const [asking, setAsking] = useState(false);
  const [proposing, setProposing] = useState<FoundPullRequest>();

  const look = async () => {
    setAsking(true);
    const found = await following.look();
    setAsking(false);
    if (found?.pull_request) following.change({ expanded: true });
    else if (found) setProposing(found);
  };
  const obstacle = push ? whyNoPullRequest(push, remotes) : undefined;
  const take = useEffectEvent((step: Step) => {
    useRequest.setState(null, true);
    if (!push) notify(branch ? "This branch has no commit to push yet." : DETACHED);
    else if (step === "push") setPushing(true);
    else if (obstacle && !pull) notify(obstacle);
    else void look();
  });
  const request = useRequested(session.id);
  useEffect(() => void (request && take(request)), [request]);

  if (!push) {
    return (
      <section className="publishing pane-foot" aria-label="Publishing" title={branch ? undefined : DETACHED}>
        <GitBranch />
        <span className="truncate">{branch ? "No commit to push yet" : "No branch to push: the head is detached"}</span>
      </section>
    );
  }
  const unpushed = push.ahead > 0 || push.is_new;
  return (
    <section className="publishing" aria-label="Publishing">
      {error !== undefined && (
        <Failure title="The pull request could not be looked up" error={error} onRetry={look}>
          <Button onClick={() => following.change({ error: undefined })}>Dismiss</Button>
        </Failure>
      )}
      {pull && expanded && <Checks {...{ session, pull, following }} onNew={() => setProposing(found)} />}
      <div className="pane-foot">
        {asking ? <Spinner /> : null}
        <Status push={push} following={following} asking={asking} />
        <Button small variant={unpushed ? "plain" : "ghost"} onClick={() => setPushing(true)}>
          Push…
        </Button>
        <Button
          small
          variant={unpushed || obstacle ? "ghost" : "plain"}
          title={pull ? undefined : (obstacle ?? "Asks GitHub with your gh")}
          disabled={!pull && obstacle !== undefined}
          aria-expanded={pull ? expanded : undefined}
          onClick={() => (pull && expanded ? following.change({ expanded: false }) : asking || look())}
        >
          Pull request…
        </Button>
      </div>
      {pushing && (
        <PushDialog
          session={session}
          onPushed={({ remote, commit }) => remote === push.plan.remote && following.notePushed(commit)}
          onClose={() => setPushing(false)}
        />
      )}
      {proposing && (
        <PullRequestDialog
          {...{ session, push }}
          found={proposing}
          onCreated={(created) => following.noteCreated(proposing, created)}
          onLookAgain={look}
          onClose={() => setProposing(undefined)}
        />
      )}
    </section>
  );
}

function whyNoPullRequest({ is_new, is_default }: PushPreview, remotes: string[]): string | undefined {
  // With a second remote this one may be a fork, whose default branch can be proposed.
  if (is_default && remotes.length === 1) return "A pull request needs a branch other than the default one.";
  return is_new ? "Push the branch first." : undefined;
}

function Status({ push, following, asking }: { push: PushPreview; following: Following; asking: boolean }): ReactNode {
  const [mark, text] = statusOf(push, following);
  const shown = asking ? "Asking GitHub…" : revealHidden(text);
  return (
    <>
      {!asking && mark}
      <span className="spacer truncate" role="status" title={shown}>
        {shown}
      </span>
    </>
  );
}

function statusOf(push: PushPreview, { found, waiting }: Following): [mark: ReactNode, text: string] {
  const pull = found?.pull_request;
  if (push.ahead > 0 || push.is_new) return [<ArrowUp key="mark" />, describePush(push)];
  if (push.behind > 0) return [<GitBranch key="mark" />, describePush(push)];
  if (!pull) return [<Check key="mark" />, describePush(push)];
  if (!isOpen(pull)) {
    const Icon = pull.state === "merged" ? GitMerge : GitPullRequestClosed;
    return [<Icon key="mark" />, `#${pull.number} was ${pull.state}`];
  }
  if (waiting) return [<CheckMark key="mark" state="pending" />, "Waiting for checks"];
  if (pull.commit !== push.plan.commit) return [<Check key="mark" />, describePush(push)];
  const { state, text } = summarize(pull);
  return [<CheckMark key="mark" state={state ?? "skipped"} />, text];
}
