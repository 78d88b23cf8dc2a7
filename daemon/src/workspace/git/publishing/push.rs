//! Pushes the commit that the person was shown, fetches what stands in its way, and explains why either failed.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use harness_api::{ErrorCode, Failure, FetchedUpstream, PushPlan, Pushed};
use session_store::ledger;

use super::Publisher;
use super::address::Address;
use super::upstream::Destination;
use crate::io::egress::ProgramEntry;
use crate::io::failure::invalid;
use crate::workspace::git::change_lock;
use crate::workspace::git::command::{Ran, conflict, fields};

/// How many commits, and how many of their files, the ledger names.
const MOST_RECORDED: usize = 1000;

/// Git's and ssh's words for a host that was never reached.
const UNREACHED: &[&str] =
    &["Could not resolve", "Failed to connect", "Couldn't connect", "ssh: connect to host", "unable to connect"];
const UNAUTHORIZED: &[&str] = &[
    "terminal prompts disabled",
    "could not read Username",
    "could not read Password",
    "Authentication failed",
    "Permission denied (",
    "Permission to ",
    "returned error: 401",
    "returned error: 403",
];

impl Publisher {
    pub async fn push(&self, plan: &PushPlan, skip_hooks: bool) -> Result<Pushed, Failure> {
        let (destination, addresses) = self.hold_to(plan).await?;
        let PushPlan { commit, remote, remote_branch, .. } = plan;
        self.git.require_reachable(remote).await?;
        // Submodules are never pushed along, as they were not shown. Whoever has git mind them gets its check.
        let minds_submodules =
            matches!(destination.settings.get("push.recursesubmodules"), Some("check" | "on-demand" | "only"));
        if minds_submodules {
            self.git.require_safe_submodules().await?;
        }
        let submodules = if minds_submodules { "--recurse-submodules=check" } else { "--recurse-submodules=no" };
        let refspec = format!("{commit}:refs/heads/{remote_branch}");
        let arguments = ["push", "--porcelain", "--no-follow-tags", submodules, "--", remote, &refspec];

        let (listing, files) = self.describe(&destination, commit).await?;
        let body = format!("git push {remote} {refspec}\n\n{listing}");
        let entries = addresses.iter().map(|address| self.record("git_push", address, &body, files.clone()));
        let entries = entries.collect::<Result<Vec<_>, _>>()?;
        if !skip_hooks && let Err(failure) = self.pre_push(&destination, commit, &addresses).await {
            // Git LFS uploads from this hook, and may have done part of that.
            if !failure.message.contains("LFS") {
                entries.iter().for_each(|entry| entry.take_back("the pre-push hook refused"));
            }
            return Err(self.redacted(failure, &addresses));
        }
        let ran = self.git.run_remote(remote, &arguments).await?;
        let output = ran.output.to_str_lossy();
        let outcomes: Vec<&str> = output.lines().filter(|line| line.contains(&format!("\t{refspec}\t"))).collect();
        if ran.code != Some(0) {
            return Err(self.redacted(explain_push(plan, &outcomes, &ran, &entries), &addresses));
        }
        let warning = self.remember(&destination, commit).await.err();
        Ok(Pushed {
            changed: !outcomes.iter().all(|line| line.starts_with('=')),
            warning: warning.map(|failure| format!("The push worked, but is not noted in the repository. {failure}")),
        })
    }

    pub async fn fetch(&self, remote: Option<&str>) -> Result<FetchedUpstream, Failure> {
        let Destination { branch, remote, remote_branch, tracking, .. } = self.repository.destination(remote).await?;
        self.git.require_reachable(&remote).await?;
        let addresses = [self.git.fetch_address(&remote).await?];
        let refspec = format!("+refs/heads/{remote_branch}:{tracking}");
        let entry = self.record("git_fetch", &addresses[0], &format!("git fetch {remote} {refspec}\n"), Vec::new())?;
        // Without an empty refmap, the remote's own refspecs could move a local branch too.
        let arguments =
            ["fetch", "--no-tags", "--no-prune", "--no-recurse-submodules", "--refmap=", "--", &remote, &refspec];
        let ran = self.git.run_remote(&remote, &arguments).await?;
        if ran.complaint.contains("couldn't find remote ref") {
            let message = format!("{remote} has no branch {remote_branch}, so there is nothing to fetch. Push it.");
            return Err(Failure::new(ErrorCode::NotFound, message));
        }
        if ran.code != Some(0) {
            return Err(self.redacted(explain_transport(&remote, &ran, &[entry]), &addresses));
        }
        let behind = self.repository.count_missing(&format!("refs/heads/{branch}"), Some(&tracking)).await?;
        Ok(FetchedUpstream { branch: tracking.trim_start_matches("refs/remotes/").to_owned(), behind })
    }

    /// Refuses unless the plan still holds. The branch may have gained commits, as those stay behind.
    async fn hold_to(&self, plan: &PushPlan) -> Result<(Destination, Vec<Address>), Failure> {
        if ![40, 64].contains(&plan.commit.len()) || !plan.commit.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(invalid("The plan names no commit. Pass the one from git.upstream unchanged."));
        }
        let changed = |what: &str| conflict(format!("{what} since the push was shown. Look at it again."));
        if self.repository.branch().await?.as_ref() != Some(&plan.branch) {
            return Err(changed("The branch has been switched"));
        }
        let destination = self.repository.destination(Some(&plan.remote)).await?;
        let addresses = self.git.push_addresses(&plan.remote).await?;
        if destination.remote_branch != plan.remote_branch || !addresses.iter().map(|it| &it.shown).eq(&plan.urls) {
            return Err(changed("Where the branch is pushed to has changed"));
        }
        let is_on_branch = ["merge-base", "--is-ancestor", &plan.commit, &format!("refs/heads/{}", plan.branch)];
        if self.repository.git.run(&is_on_branch, b"").await?.code != Some(0) {
            return Err(changed("The branch's commits have been rewritten"));
        }
        Ok((destination, addresses))
    }

    /// For the ledger: the commits as text, and the files whose content they carry.
    async fn describe(&self, destination: &Destination, commit: &str) -> Result<(String, Vec<String>), Failure> {
        let (repository, range) = (&self.repository, destination.range(commit));
        let most = format!("-{MOST_RECORDED}");
        let naming = ["log", "-z", "--format=", "--name-only", "--no-renames", "--root", "--diff-filter=d", &most];
        let (count, commits, names) = tokio::try_join!(
            repository.count_commits(&range),
            repository.list_commits(&range, MOST_RECORDED),
            repository.walk(&naming, &range),
        )?;
        let names: BTreeSet<&[u8]> = fields(&names).collect();
        let mut listing: String = commits.iter().map(|it| format!("{} {}\n", it.id, it.subject)).collect();
        if count > commits.len() as u64 {
            listing += &format!("and {} earlier commits, whose files are not named\n", count - commits.len() as u64);
        }
        if names.len() > MOST_RECORDED {
            listing += &format!("Of their {} files, the first {MOST_RECORDED} are named.\n", names.len());
        }
        let files = names.iter().take(MOST_RECORDED).map(|name| repository.path(name).to_string_lossy().into_owned());
        Ok((listing, files.collect()))
    }

    fn record(&self, purpose: &str, to: &Address, body: &str, files: Vec<String>) -> Result<ProgramEntry<'_>, Failure> {
        let request = ledger::Request {
            purpose: purpose.into(),
            method: "GIT".into(),
            url: to.shown.clone(),
            host: to.ledger_host(),
            files,
            ..ledger::Request::default()
        };
        Ok(self.ledger.describe(request, body)?)
    }

    async fn pre_push(&self, destination: &Destination, commit: &str, addresses: &[Address]) -> Result<(), Failure> {
        let Destination { branch, remote, remote_branch, pushed, .. } = destination;
        let known = pushed.clone().unwrap_or_else(|| "0".repeat(commit.len()));
        let input = format!("refs/heads/{branch} {commit} refs/heads/{remote_branch} {known}\n");
        for hook in self.git.hooks("pre-push").await? {
            for address in addresses {
                let url = if hook.is_confined { &address.shown } else { &address.written };
                self.git.run_hook(&hook, &[remote, url], input.as_bytes()).await?;
            }
        }
        Ok(())
    }

    /// Gives a branch that has no upstream this one, and notes the commit where git has no refspec to do so.
    async fn remember(&self, destination: &Destination, commit: &str) -> Result<(), Failure> {
        let Destination { settings, branch, remote, remote_branch, tracking, pushed, .. } = destination;
        let git = &self.repository.git;
        let _changing = change_lock(&self.repository.root).lock_owned().await;
        if self.repository.commit_at(tracking).await? == *pushed {
            git.text(&["update-ref", "-m", "update by push", tracking, commit]).await?;
        }
        if settings.get(&format!("branch.{branch}.merge")).is_none() {
            git.text(&["config", "--", &format!("branch.{branch}.remote"), remote]).await?;
            git.text(&["config", &format!("branch.{branch}.merge"), &format!("refs/heads/{remote_branch}")]).await?;
        }
        Ok(())
    }

    fn redacted(&self, failure: Failure, addresses: &[Address]) -> Failure {
        let message = addresses.iter().fold(failure.message, |message, address| address.redact(&message));
        Failure::new(failure.code, self.masker.mask(&message).text)
    }
}

/// `outcomes` are git's lines on the branch, one for each of the remote's addresses that answered.
fn explain_push(plan: &PushPlan, outcomes: &[&str], ran: &Ran, entries: &[ProgramEntry<'_>]) -> Failure {
    let PushPlan { remote, remote_branch, urls, .. } = plan;
    let rejection = outcomes.iter().find(|line| line.starts_with('!')).and_then(|line| line.rsplit('\t').next());
    let failure = match rejection {
        Some(reason) if reason.starts_with("[rejected]") => Failure::new(
            ErrorCode::Behind,
            format!(
                "{remote}/{remote_branch} has commits that this branch lacks. Fetch and merge them, and push again. \
                 Horon never forces a push: to replace commits that you have rewritten, use git in a terminal."
            ),
        ),
        Some(reason) => {
            let said = ran.complaint.lines().filter_map(|line| line.strip_prefix("remote: ")).map(str::trim_end);
            let said = said.chain([reason]).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
            let advice = "Change what it objects to, or push to another branch.";
            Failure::new(ErrorCode::Git, format!("{remote} refused the push. {advice}\n{}", super::plain(&said)))
        }
        None => explain_transport(remote, ran, entries),
    };
    match outcomes.iter().filter(|line| !line.starts_with('!')).count() {
        0 => failure,
        reached => {
            let message = format!("Only {reached} of the {} addresses of {remote} took it. {failure}", urls.len());
            Failure::new(failure.code, message)
        }
    }
}

fn explain_transport(remote: &str, ran: &Ran, entries: &[ProgramEntry<'_>]) -> Failure {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| ran.complaint.contains(phrase));
    let (code, advice) = if says(&["Host key verification failed"]) {
        let advice = "Connect once in a terminal, as with `git fetch`, and check the key there.";
        (ErrorCode::Auth, format!("ssh does not trust the host of {remote}. {advice}"))
    } else if says(UNAUTHORIZED) {
        let advice = "Horon cannot ask for a password: set up a credential helper, as with `gh auth setup-git`, or add \
                      your key to the SSH agent with `ssh-add`.";
        (ErrorCode::Auth, format!("Git has no credentials that {remote} accepts. {advice}"))
    } else if says(UNREACHED) {
        // Of several addresses it is not known which one was meant.
        if let [entry] = entries {
            entry.take_back("git could not connect");
        }
        (ErrorCode::Unreachable, format!("Git could not connect to {remote}. Check the network, and try again."))
    } else if says(&["submodule paths contain changes"]) {
        (ErrorCode::Git, "A submodule has commits that are not pushed. Push those first.".to_owned())
    } else {
        (ErrorCode::Git, format!("Git could not use the remote {remote}. Check its address with `git remote -v`."))
    };
    Failure::new(code, format!("{advice}\n{}", ran.complaint))
}
