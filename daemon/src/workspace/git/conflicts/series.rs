//! Goes on with a rebase, a cherry-pick, a revert or `git am`. Their lists of steps lie where the model can write, and
//! can hold commands, so git runs in the sandbox for this.

use harness_api::{Continued, Failure, GitOperation, TreeState};

use super::in_the_middle;
use super::progress::nothing_in_progress;
use crate::workspace::git::Repository;
use crate::workspace::git::command::{conflict, failed, fields, some_of};
use crate::workspace::git::own::{OwnGit, Person};
use crate::workspace::git::state::require_same;
use crate::workspace::git::status::{State, paths_with, require_no_conflicts};

/// The steps of a rebase for which git opens an editor.
const EDITING_STEPS: [&str; 8] = ["reword ", "r ", "squash ", "s ", "fixup -c ", "f -c ", "merge -c ", "m -c "];

impl Repository {
    pub async fn go_on(&self, person: &Person, shown: Option<&TreeState>) -> Result<Continued, Failure> {
        let operation = match self.operation().await?.ok_or_else(nothing_in_progress)? {
            GitOperation::Merge => return Err(in_the_middle(GitOperation::Merge)),
            operation => operation,
        };
        let own = self.own(person).await?;
        if let Some(reason) = self.why_terminal(&own, operation).await? {
            return Err(failed(reason));
        }
        own.refresh_filtered().await?;
        self.require_ready_to_go_on(operation).await?;
        let before = self.staged_state().await?;
        shown.map_or(Ok(()), |shown| require_same(shown, &before))?;
        let steps_before = self.rebase_note("msgnum").await?;

        // A rebase drops a step that changes nothing by itself. The others have to be told to.
        let is_empty = before.files.is_empty() && self.has_open_step(operation).await?;
        let ran = own.run_sandboxed(&[subcommand(operation), if is_empty { "--skip" } else { "--continue" }]).await?;

        // What ran may have changed git's settings.
        let now = self.sibling(&self.root).await?;
        let finished = now.operation().await?.is_none();
        let has_conflicts = !now.unmerged().await?.is_empty();
        let has_moved = now.head().await? != before.head || now.rebase_note("msgnum").await? != steps_before;
        let said = format!("It ran in the sandbox, without network.\n{}", ran.complaint);
        let is_expected = ran.code == Some(0) || has_conflicts;
        if !is_expected && !has_moved {
            return Err(failed(format!("Git could not go on. {said}")));
        }
        let warning = (!is_expected).then(|| format!("Git reported an error. {said}"));
        Ok(Continued { finished, warning })
    }

    /// Why git cannot go on in the sandbox, if it cannot, with the next step.
    pub async fn why_terminal(&self, own: &OwnGit, operation: GitOperation) -> Result<Option<String>, Failure> {
        let is_protected = own.protection();
        let protected = some_of(fields(&self.changed_by_later_steps().await?).filter(|path| is_protected(path)));
        // Git would break off in the middle of such a step, and a cherry-pick would later pass over it.
        let unwritable = format!("A later step changes {protected}, which the sandbox protects.");
        let cause = if !protected.is_empty() {
            &unwritable
        } else if own.signs().await? || !self.rebase_note("gpg_sign_opt").await?.is_empty() {
            "Your commits are signed, and the sandbox has no key for that."
        } else if self.needs_editor().await? {
            "A step of this rebase needs an editor for its message."
        } else if !own.has_sandbox() {
            "Its steps can hold commands, and there is no sandbox for them."
        } else {
            return Ok(None);
        };
        Ok(Some(format!("{cause} Go on in a terminal with `git {} --continue`.", subcommand(operation))))
    }

    /// The paths as under `-z`.
    async fn changed_by_later_steps(&self) -> Result<Vec<u8>, Failure> {
        let steps = [self.rebase_note("git-rebase-todo").await?, self.note("sequencer/todo").await?].join("\n");
        let stashed = self.rebase_note("autostash").await?;
        let is_id = |word: &&str| word.len() >= 4 && word.bytes().all(|digit| digit.is_ascii_hexdigit());
        let named = steps.lines().filter(|step| !step.starts_with('#'));
        let named = named.filter_map(|step| step.split(' ').skip(1).take(2).find(is_id));
        let commits: String = named.chain(Some(&*stashed).filter(is_id)).flat_map(|id| [id, "\n"]).collect();
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let log = "log --ignore-missing --no-walk --stdin -m --format= --name-only -z --no-renames";
        self.git.bytes(&Vec::from_iter(log.split(' ')), commits.as_bytes()).await
    }

    async fn needs_editor(&self) -> Result<bool, Failure> {
        let done = self.rebase_note("done").await?;
        let left = self.rebase_note("git-rebase-todo").await?;
        let mut steps = done.lines().last().into_iter().chain(left.lines());
        Ok(steps.any(|step| EDITING_STEPS.iter().any(|start| step.trim_start().starts_with(start))))
    }

    async fn require_ready_to_go_on(&self, operation: GitOperation) -> Result<(), Failure> {
        let entries = self.uncommitted().await?;
        require_no_conflicts(&entries)?;
        let unstaged = some_of(paths_with(&entries, State::has_unstaged_change));
        if operation == GitOperation::Rebase && !unstaged.is_empty() {
            return Err(conflict(format!("A rebase cannot go on over changes to {unstaged}. Stage or revert them.")));
        }
        self.require_identity().await?;
        self.require_no_markers().await
    }

    /// Whether git is waiting for a commit, which the person may also have made already.
    async fn has_open_step(&self, operation: GitOperation) -> Result<bool, Failure> {
        match operation {
            GitOperation::CherryPick => self.has_special_ref("CHERRY_PICK_HEAD").await,
            GitOperation::Revert => self.has_special_ref("REVERT_HEAD").await,
            GitOperation::Am | GitOperation::Rebase | GitOperation::Merge => Ok(false),
        }
    }
}

pub(super) fn subcommand(operation: GitOperation) -> &'static str {
    match operation {
        GitOperation::Merge => "merge",
        GitOperation::Rebase => "rebase",
        GitOperation::CherryPick => "cherry-pick",
        GitOperation::Revert => "revert",
        GitOperation::Am => "am",
    }
}
