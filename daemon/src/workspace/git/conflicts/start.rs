//! Merges a branch into a working tree with the person's own git, and leaves any conflicts there.

use harness_api::{Commit, CommitScope, Failure, MergeOutcome, MergeResult};

use super::in_the_middle;
use crate::io::failure::invalid;
use crate::workspace::git::command::{conflict, failed, fields, line, some_of};
use crate::workspace::git::hooks::Occasion;
use crate::workspace::git::own::{OwnGit, Person};
use crate::workspace::git::status::{State, paths_with, require_no_conflicts};
use crate::workspace::git::{Hooks, Repository};

const LONGEST_NAME: usize = 1000;
const PREFIXES: [&str; 2] = ["refs/heads/", "refs/remotes/"];

impl Repository {
    pub async fn merge_in(&self, person: &Person, branch: &str) -> Result<MergeOutcome, Failure> {
        let full = self.full_name(branch).await?;
        let before = self.head().await?;
        if let Some(operation) = self.operation().await? {
            return Err(in_the_middle(operation));
        }
        if before.is_some() && self.git.query(&["merge-base", "--is-ancestor", &full, "HEAD"]).await?.is_some() {
            return Ok(MergeOutcome { result: MergeResult::Unchanged, warning: None });
        }
        // Git writes the name that it is given into the markers and the message.
        let short = PREFIXES.iter().find_map(|prefix| full.strip_prefix(prefix)).unwrap_or(&full);
        let meant = self.git.run(&["rev-parse", "--verify", "--quiet", "--symbolic-full-name", short], b"").await?;
        let is_clear = !short.starts_with('-') && meant.output.trim_ascii() == full.as_bytes();
        let own = self.own(person).await?;
        self.begin_merge(&own, if is_clear { short } else { &full }, "--ff").await?;

        let (result, warning) = if !self.unmerged().await?.is_empty() {
            (MergeResult::Conflicts, None)
        } else if self.operation().await?.is_none() {
            (MergeResult::Merged, Hooks::Run.announce(&own, Occasion::Merge).await.err().map(|it| it.message))
        } else {
            let shown = Some(self.staged_state().await?);
            let message = self.merge_message().await?;
            let request = Commit { message, scope: CommitScope::Merge, shown, ..Commit::default() };
            match self.commit_on(Occasion::Merge, person, &request).await {
                Ok(committed) => (MergeResult::Merged, committed.warning),
                Err(failure) => (MergeResult::Uncommitted, Some(failure.message)),
            }
        };
        Ok(MergeOutcome { result, warning })
    }

    /// Has git merge the files and stop before the commit. If it fails, nothing has changed.
    pub(in crate::workspace::git) async fn begin_merge(
        &self,
        own: &OwnGit,
        revision: &str,
        forward: &str,
    ) -> Result<(), Failure> {
        own.refresh_filtered().await?;
        let entries = self.uncommitted().await?;
        require_no_conflicts(&entries)?;
        own.require_safe_submodules().await?;
        self.require_identity().await?;
        let moves_forward = forward == "--ff"
            && self.git.run(&["merge-base", "--is-ancestor", "HEAD", revision], b"").await?.code != Some(1);
        if !moves_forward {
            let staged = some_of(paths_with(&entries, State::is_staged));
            if !staged.is_empty() {
                return Err(conflict(format!(
                    "Nothing was merged, as {staged} is staged. Commit or unstage that first."
                )));
            }
            self.require_no_ignored_in_the_way(revision).await?;
        }
        let options = "--no-commit --no-edit --no-squash --no-autostash --no-overwrite-ignore --no-stat";
        let arguments: Vec<&str> = ["merge", forward].into_iter().chain(options.split(' ')).chain([revision]).collect();
        let own = own.for_paths(&self.incoming(revision, "ACDMT").await?).await?;
        let ran = own.run(&arguments, b"").await?;
        if ran.code == Some(0) || ran.code == Some(1) && self.operation().await?.is_some() {
            return Ok(());
        }
        let is_in_the_way = ran.complaint.contains("would be overwritten");
        let blocked = some_of(ran.complaint.lines().filter_map(|line| line.strip_prefix('\t')).map(str::as_bytes));
        Err(match is_in_the_way && !blocked.is_empty() {
            true => conflict(format!(
                "Nothing was merged, as that would overwrite the uncommitted {blocked}. Commit or revert that first."
            )),
            false => failed(format!("Nothing was merged. Git says: {}", ran.complaint)),
        })
    }

    /// The paths that `revision` has changed in one of these ways since it parted from the head, as under `-z`.
    async fn incoming(&self, revision: &str, ways: &str) -> Result<Vec<u8>, Failure> {
        let shared = self.git.run(&["merge-base", "HEAD", revision], b"").await?;
        let start = if shared.code == Some(0) { line(&shared.output) } else { self.head_tree().await? };
        let filter = format!("--diff-filter={ways}");
        self.git
            .bytes(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", &filter, &start, revision, "--"], b"")
            .await
    }

    /// Unless it only moves forward, git's merge overwrites an ignored file such as `.env`, whatever it is told.
    async fn require_no_ignored_in_the_way(&self, revision: &str) -> Result<(), Failure> {
        let added = self.incoming(revision, "A").await?;
        let ignored = self.ignored().await?;
        let is_ignored =
            |path: &[u8]| ignored.iter().any(|it| it == path || it.ends_with(b"/") && path.starts_with(it));
        let there = fields(&added).filter(|path| is_ignored(path) && self.path(path).exists());
        match some_of(there) {
            named if named.is_empty() => Ok(()),
            named => Err(conflict(format!(
                "Nothing was merged, as that would overwrite the ignored {named}. Move it away first."
            ))),
        }
    }

    async fn full_name(&self, branch: &str) -> Result<String, Failure> {
        if branch.len() <= LONGEST_NAME && !branch.contains('\0') {
            let is_full = PREFIXES.iter().any(|prefix| branch.starts_with(prefix));
            for full in
                if is_full { vec![branch.to_owned()] } else { PREFIXES.map(|it| format!("{it}{branch}")).into() }
            {
                if self.git.run(&["show-ref", "--verify", "--quiet", &full], b"").await?.code == Some(0) {
                    return Ok(full);
                }
            }
        }
        Err(invalid(format!(
            "There is no branch named {branch:.200}. Name a local branch, or one that has been fetched."
        )))
    }
}
