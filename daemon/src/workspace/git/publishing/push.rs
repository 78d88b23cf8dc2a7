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
        // A remote's addresses may each have the branch elsewhere, and git knows of only one.
        let lease = if addresses.len() == 1 { Some(self.lease(plan).await?) } else { None };
        let options = ["push", "--porcelain", "--no-follow-tags", submodules].into_iter().chain(lease.as_deref());
        let arguments: Vec<&str> = options.chain(["--", remote, &refspec]).collect();

        let (listing, files) = self.describe(&destination, commit).await?;
        let body = format!("git push {remote} {refspec}\n\n{listing}");
        let entries = addresses.iter().map(|address| self.record("git_push", address, &body, files.clone()));
        let entries = entries.collect::<Result<Vec<_>, _>>()?;
        let known = plan.remote_commit.clone().unwrap_or_else(|| "0".repeat(commit.len()));
        let update = format!("refs/heads/{} {commit} refs/heads/{remote_branch} {known}\n", plan.branch);
        let has_lfs = self.has_lfs_files(&destination.settings).await?;
        let refuse = |cause: &str, failure: Failure| {
            entries.iter().for_each(|entry| entry.take_back(cause));
            self.redacted(failure, &addresses)
        };
        if !skip_hooks {
            let checked = self.pre_push(remote, &addresses, &update, has_lfs).await;
            checked.map_err(|failure| refuse("the pre-push hook refused", failure))?;
        }
        if has_lfs {
            let checked = self.require_own_lfs_server(&destination.settings).await;
            checked.map_err(|failure| refuse("the project names another server for Git LFS", failure))?;
            self.upload_lfs(remote, &addresses, &update).await.map_err(|it| self.redacted(it, &addresses))?;
        }
        let ran = self.git.run_remote(remote, &arguments, b"").await?;
        let output = ran.output.to_str_lossy();
        let outcomes: Vec<&str> = output.lines().filter(|line| line.contains(&format!("\t{refspec}\t"))).collect();
        if let ([outcome], [address]) = (&outcomes[..], &addresses[..])
            && outcome.ends_with("(stale info)")
        {
            self.require_not_moved_back(plan, &destination, address).await?;
        }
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
        let ran = self.git.run_remote(&remote, &arguments, b"").await?;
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
        let is_id = |id: &String| [40, 64].contains(&id.len()) && id.bytes().all(|digit| digit.is_ascii_hexdigit());
        if !plan.remote_commit.iter().chain([&plan.commit]).all(is_id) {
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
        if !self.leads_to(&plan.commit, &format!("refs/heads/{}", plan.branch)).await? {
            return Err(changed("The branch's commits have been rewritten"));
        }
        Ok((Destination { pushed: plan.remote_commit.clone(), ..destination }, addresses))
    }

    /// The option with which git pushes only onto the commit from which the list was made. It would also let git replace
    /// that commit, so it names it only if the push keeps it. Otherwise it allows no change at all.
    async fn lease(&self, plan: &PushPlan) -> Result<String, Failure> {
        let expected = match &plan.remote_commit {
            Some(known) if self.leads_to(known, &plan.commit).await? => known,
            Some(_) => &plan.commit,
            None => "",
        };
        Ok(format!("--force-with-lease=refs/heads/{}:{expected}", plan.remote_branch))
    }

    /// For when the remote's branch is not where it was thought to be. Unless it has commits that the push lacks, this
    /// notes where it is, and has the person look at the list that follows from that.
    async fn require_not_moved_back(
        &self,
        plan: &PushPlan,
        to: &Destination,
        address: &Address,
    ) -> Result<(), Failure> {
        let PushPlan { remote, remote_branch, commit, .. } = plan;
        let is_fetched_from = self.git.fetch_address(remote).await?.written == address.written;
        let name = format!("refs/heads/{remote_branch}");
        let arguments = ["ls-remote", "--", if is_fetched_from { remote } else { &address.written }, &name];
        let ran = self.git.run_remote(remote, &arguments, b"").await?;
        if ran.code != Some(0) {
            return Err(self.redacted(explain_transport(remote, &ran, &[]), std::slice::from_ref(address)));
        }
        let listing = ran.output.to_str_lossy();
        let (note, what) = match listing.lines().find_map(|line| line.strip_suffix(&name)?.strip_suffix('\t')) {
            Some(tip) if self.leads_to(tip, commit).await? => ([&*to.tracking, tip], "moved"),
            Some(_) => return Ok(()),
            None => (["-d", &to.tracking], "been deleted"),
        };
        self.repository.git.text(&[&["update-ref", "--no-deref"][..], &note].concat()).await?;
        Err(conflict(format!(
            "{remote}/{remote_branch} has {what} since the last fetch, so the push could send other commits than these. \
             Nothing was pushed. Look at it again."
        )))
    }

    async fn leads_to(&self, earlier: &str, later: &str) -> Result<bool, Failure> {
        let arguments = ["--no-replace-objects", "merge-base", "--is-ancestor", earlier, later];
        Ok(self.repository.git.run(&arguments, b"").await?.code == Some(0))
    }

    /// For the ledger: the commits as text, and the files whose content they carry.
    async fn describe(&self, destination: &Destination, commit: &str) -> Result<(String, Vec<String>), Failure> {
        let repository = &self.repository;
        let range = destination.range(commit);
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

    /// `update` is the line that git gives this hook.
    async fn pre_push(&self, remote: &str, addresses: &[Address], update: &str, has_lfs: bool) -> Result<(), Failure> {
        let git = if has_lfs { self.git.with_variable(super::lfs::SKIP_PUSH, "1") } else { self.git.clone() };
        for hook in git.hooks("pre-push").await? {
            for address in addresses {
                let url = if hook.is_confined { &address.shown } else { &address.written };
                git.run_hook(&hook, &[remote, url], update.as_bytes()).await?;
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
            git.text(&["update-ref", "--no-deref", "-m", "update by push", tracking, commit]).await?;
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
