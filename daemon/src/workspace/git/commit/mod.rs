//! Makes a commit as `git commit` would, step by step, so that it takes what the person was shown and each of their
//! hooks runs in its place.

mod staged;

use std::collections::BTreeSet;

use bstr::ByteSlice;
use harness_api::{Commit, CommitScope, Committed, Failure, GitHook, GitOperation};

use super::command::{conflict, failed, fields, joined, some_of};
use super::hooks::{Hooks, Occasion};
use super::own::{OwnGit, Person};
use super::status::{State, Uncommitted, paths_with, require_no_conflicts};
use super::{Repository, conflicts};
use crate::io::failure::invalid;

const LONGEST_MESSAGE: usize = 1 << 20;

/// What a commit would run.
pub struct Helpers {
    pub hooks: Vec<GitHook>,
    pub signs: bool,
}

/// A commit on its way.
struct Attempt<'a> {
    repository: &'a Repository,
    own: OwnGit,
    request: &'a Commit,
    occasion: Occasion,
    branch: Option<String>,
    head: Option<String>,
    /// What was not committed when it began.
    entries: Vec<Uncommitted>,
}

impl Repository {
    /// With `shown`, it takes that state of the files or nothing. If it fails, the same is staged as before, but for
    /// what a hook that passed has staged anew.
    pub async fn commit(&self, person: &Person, request: &Commit) -> Result<Committed, Failure> {
        self.commit_on(Occasion::Commit, person, request).await
    }

    pub(super) async fn commit_on(
        &self,
        occasion: Occasion,
        person: &Person,
        request: &Commit,
    ) -> Result<Committed, Failure> {
        let message = plain_message(&request.message)?;
        let (branch, head, entries) = tokio::try_join!(self.branch(), self.head(), self.uncommitted())?;
        let attempt =
            Attempt { repository: self, own: self.own(person).await?, request, occasion, branch, head, entries };
        attempt.require_possible().await?;
        let staged_before = self.git.text(&["write-tree"]).await?;
        let mut keeps_index = false;
        match attempt.make(&message, &mut keeps_index).await {
            Ok(made) => Ok(Committed { warning: attempt.conclude(&made.commit).await, ..made }),
            Err(failure) if keeps_index => Err(failure),
            Err(failure) => attempt.put_back(&staged_before).await.and(Err(failure)),
        }
    }

    pub async fn commit_helpers(&self, own: &OwnGit) -> Result<Helpers, Failure> {
        let mut hooks = Vec::new();
        for name in Occasion::Commit.hooks() {
            hooks.extend(own.hooks(name).await?.iter().map(GitHook::from));
        }
        Ok(Helpers { hooks, signs: own.signs().await? })
    }

    pub(super) async fn require_identity(&self) -> Result<(), Failure> {
        for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            if self.git.run(&["var", role], b"").await?.code != Some(0) {
                return Err(failed(
                    "Git does not know who you are. Set user.name and user.email with `git config --global`.",
                ));
            }
        }
        Ok(())
    }

    /// The latest commits' first lines.
    pub async fn subjects(&self) -> Result<String, Failure> {
        let Some(head) = self.head().await? else { return Ok(String::new()) };
        self.git
            .text(&["rev-list", "--max-count=8", "--no-merges", "--no-commit-header", "--format=%s", &head, "--"])
            .await
    }
}

impl Attempt<'_> {
    /// Makes the checks that need no change to the index.
    async fn require_possible(&self) -> Result<(), Failure> {
        let Self { repository, request, .. } = self;

        match (repository.operation().await?, request.scope) {
            (Some(GitOperation::Merge), CommitScope::Merge) | (None, CommitScope::All | CommitScope::Staged) => {}
            (None, CommitScope::Merge) => return Err(conflict("No merge is in progress any more.".into())),
            (Some(operation), _) => return Err(conflicts::in_the_middle(operation)),
        }
        require_no_conflicts(&self.entries)?;
        self.require_as_shown(self.paths(|_| true)).await?;
        if request.scope == CommitScope::Merge {
            repository.require_no_markers().await?;
        }
        let nested = some_of(self.paths(|_| request.scope == CommitScope::All).filter(|path| path.ends_with(b"/")));
        if !nested.is_empty() {
            return Err(failed(format!(
                "There is another repository in {nested}. Ignore it, or add it as a submodule."
            )));
        }
        if let Some(name) = &request.new_branch {
            self.require_free(name).await?;
        }
        repository.require_identity().await
    }

    async fn require_free(&self, name: &str) -> Result<(), Failure> {
        if let Some(branch) = &self.branch {
            return Err(conflict(format!("The folder is now on the branch {branch}, so it needs no new one.")));
        }
        let git = &self.repository.git;
        let full = format!("refs/heads/{name}");
        let is_odd = name.starts_with('-') || name == "HEAD" || name.len() > 200 || name.contains('\0');
        if is_odd || git.query(&["check-ref-format", &full]).await?.is_none() {
            return Err(invalid("Git does not allow that name for a branch. Use letters, digits, - and /."));
        }
        let taken = git.text(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/"]).await?;
        let is_below = |long: &str, short: &str| long.strip_prefix(short).is_some_and(|rest| rest.starts_with('/'));
        match taken.lines().find(|other| *other == name || is_below(other, name) || is_below(name, other)) {
            Some(other) => Err(invalid(format!("There is already a branch named {other}. Choose another name."))),
            None => Ok(()),
        }
    }

    /// Gives the new commit, which the branch is then at.
    async fn make(&self, message: &str, keeps_index: &mut bool) -> Result<Committed, Failure> {
        let Self { repository, request, own, head, .. } = self;
        let git = &repository.git;
        if request.scope == CommitScope::All {
            let gone = joined(self.paths(State::is_deleted_on_disk));
            let present = joined(self.paths(|state| state.differs_from_index() && !state.is_deleted_on_disk()));
            let own = own.for_paths(&present).await?;
            repository.remove_from_index(&gone).await?;
            own.bytes(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &present).await?;
        }
        let checked = self.tree().await?;
        let may_be_edited = request.accept_hook_edits && request.shown.is_some();
        if may_be_edited {
            self.require_still_as_shown().await?;
        }
        let hooks = Hooks::unless(request.skip_hooks);
        hooks.check_files(own, self.occasion).await?;
        // A formatter that has passed has changed the files along with the index, and the two must stay in step.
        *keeps_index = request.scope != CommitScope::All;
        let message = hooks.check_message(own, repository, self.occasion, message).await?;
        let tree = self.tree().await?;
        let edited = if tree == checked { Vec::new() } else { repository.differing(&checked, &tree).await? };
        if request.shown.is_some() {
            if edited.is_empty() {
                self.require_still_as_shown().await?;
            } else if !may_be_edited || !self.takes_the_same(&checked, &tree, &edited).await? {
                let paths = some_of(fields(&edited));
                return Err(conflict(format!("{paths} changed while the hooks ran. Look again, and then commit.")));
            }
        }
        let mut parents = Vec::from_iter(head.clone());
        if request.scope == CommitScope::Merge {
            parents.extend(repository.merge_heads().await?);
        }
        let commit = own.commit_tree(&tree, &parents, &message).await?;
        if repository.branch().await? != self.branch {
            return Err(conflict("Another branch was checked out meanwhile. Look again, and then commit.".into()));
        }
        let kind = if parents.len() > 1 { "commit (merge)" } else { "commit" };
        let reason = format!("{kind}: {:.200}", message.lines().next().unwrap_or_default());
        git.text(&["update-ref", "-m", &reason, "HEAD", &commit, head.as_deref().unwrap_or_default()]).await?;
        let edited_by_hooks = fields(&edited).map(|path| path.to_str_lossy().into_owned()).collect();
        Ok(Committed { commit, edited_by_hooks, ..Committed::default() })
    }

    /// A file may have been written, or another staged, while git was reading them.
    async fn require_still_as_shown(&self) -> Result<(), Failure> {
        if self.request.scope != CommitScope::All {
            return self.require_as_shown(std::iter::empty()).await;
        }
        let now = self.repository.uncommitted().await?;
        let staged = paths_with(&now, State::is_staged);
        self.require_as_shown(self.paths(|_| true).chain(staged)).await
    }

    /// Whether the hooks have only rewritten files that were listed. A plain `git add` of a file that was staged in part
    /// brings in the hunks that were left out.
    async fn takes_the_same(&self, checked: &str, tree: &str, edited: &[u8]) -> Result<bool, Failure> {
        let repository = self.repository;
        let head = repository.head_tree().await?;
        let kinds = async |tree: &str| {
            repository
                .git
                .bytes(&["diff-tree", "-r", "-z", "--name-status", "--no-renames", &head, tree, "--"], b"")
                .await
        };
        if kinds(checked).await? != kinds(tree).await? {
            return Ok(false);
        }
        let partly: BTreeSet<&[u8]> =
            self.paths(|state| state.differs_from_index() && self.request.scope != CommitScope::All).collect();
        let now = repository.uncommitted().await?;
        let is_still_partly =
            |path: &[u8]| now.iter().any(|entry| entry.path == path && entry.state.differs_from_index());
        Ok(fields(edited).filter(|path| partly.contains(path)).all(is_still_partly))
    }

    /// The tree of what is staged. Only a merge may leave the files as they were.
    async fn tree(&self) -> Result<String, Failure> {
        let tree = self.repository.git.text(&["write-tree"]).await?;
        if self.request.scope != CommitScope::Merge && tree == self.repository.head_tree().await? {
            let is_all = self.request.scope == CommitScope::All;
            return Err(failed(if is_all { "There is nothing to commit." } else { "Nothing is staged." }));
        }
        Ok(tree)
    }

    /// Does what follows a commit, and says what of it failed. The commit stands either way.
    async fn conclude(&self, commit: &str) -> Option<String> {
        let Self { repository, request, own, .. } = self;
        let mut results = Vec::new();
        if let Some(name) = &request.new_branch {
            results.push(self.switch_to_new(name, commit).await);
        }
        if request.scope == CommitScope::Merge {
            // This notes the resolutions, for those who have git reuse them.
            results.push(repository.git.text(&["rerere"]).await.map(drop));
            results.push(repository.end_merge(own).await);
        }
        results.push(Hooks::unless(request.skip_hooks).announce(own, self.occasion).await);
        let warnings: Vec<String> = results.into_iter().filter_map(Result::err).map(|it| it.message).collect();
        (!warnings.is_empty()).then(|| warnings.join("\n"))
    }

    async fn switch_to_new(&self, name: &str, commit: &str) -> Result<(), Failure> {
        let full = format!("refs/heads/{name}");
        self.repository.git.text(&["update-ref", "-m", "branch: Created from HEAD", &full, commit, ""]).await?;
        self.repository.git.text(&["symbolic-ref", "HEAD", &full]).await.map(drop)
    }

    /// Stages again what was staged before, which `tree` holds but for the files that were only meant to be added.
    async fn put_back(&self, tree: &str) -> Result<(), Failure> {
        let git = &self.repository.git;
        if git.text(&["write-tree"]).await? == tree {
            return Ok(());
        }
        git.text(&["read-tree", "--reset", tree]).await?;
        let intended = joined(self.paths(State::is_intent_to_add));
        if !intended.is_empty() {
            let add = ["--literal-pathspecs", "add", "--force", "-N", "--pathspec-from-file=-", "--pathspec-file-nul"];
            git.bytes(&add, &intended).await?;
        }
        Ok(())
    }

    /// `uncommitted` is all that a commit of everything would take.
    async fn require_as_shown(&self, uncommitted: impl Iterator<Item = &[u8]>) -> Result<(), Failure> {
        let Some(shown) = &self.request.shown else { return Ok(()) };
        if self.request.scope != CommitScope::All {
            return super::state::require_same(shown, &self.repository.staged_state().await?);
        }
        let paths: BTreeSet<Vec<u8>> = uncommitted.map(<[u8]>::to_vec).collect();
        self.repository.require_as_shown(shown, &Vec::from_iter(paths)).await
    }

    fn paths(&self, is_wanted: impl Fn(State) -> bool) -> impl Iterator<Item = &[u8]> {
        paths_with(&self.entries, is_wanted)
    }
}

fn plain_message(typed: &str) -> Result<String, Failure> {
    if typed.len() > LONGEST_MESSAGE {
        return Err(invalid(format!("A commit message can have at most {} MiB.", LONGEST_MESSAGE >> 20)));
    }
    let message = typed.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
    if message.is_empty() || message.contains('\0') {
        return Err(invalid("A commit needs a message in plain text."));
    }
    Ok(message)
}
