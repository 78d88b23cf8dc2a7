//! Commits, and merges that have conflicts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{FileDiff, Loss, SessionId, TreeState};

/// What a commit takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CommitScope {
    /// All that is not committed, staged or not.
    #[default]
    All,
    /// What is staged.
    Staged,
    /// What is staged, as the commit that finishes the merge in progress.
    Merge,
}

/// Has the session's model draft a commit message for what is not committed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DraftCommitMessage {
    pub session: SessionId,
    #[serde(default)]
    pub scope: CommitScope,
}

/// Says what `git.commit` would take, and what it would run. Changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PreviewCommit {
    pub cwd: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CommitPreview {
    /// For the scope `all`. Null while git is in the middle of something, or if there are too many files to list.
    pub all: Option<CommitContent>,
    /// For the scopes `staged` and `merge`.
    pub staged: CommitContent,
    /// What git is in the middle of.
    pub operation: Option<GitOperation>,
    /// The message that git proposes for the merge in progress.
    pub message: Option<String>,
    /// The hooks that would run, in their order.
    pub hooks: Vec<GitHook>,
    /// Whether git is set up to sign the commit.
    pub signed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CommitContent {
    /// They have no patches.
    pub files: Vec<FileDiff>,
    /// For `shown` in `git.commit`.
    pub state: TreeState,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GitHook {
    /// Such as `pre-commit`.
    pub name: String,
    pub sandboxed: bool,
}

/// Commits, with the person's hooks, filters and signing. With `shown`, it fails with `conflict` if a file or the branch
/// has changed since.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    pub cwd: String,
    pub message: String,
    #[serde(default)]
    pub scope: CommitScope,
    /// The `state` that the person saw: this scope's from `git.preview_commit`, or for `all` that of `git.diff`.
    pub shown: Option<TreeState>,
    /// Runs no hook.
    #[serde(default)]
    pub skip_hooks: bool,
    /// Lets a hook edit and restage files of `shown`, as a formatter does, unless a turn is running in the folder.
    #[serde(default)]
    pub accept_hook_edits: bool,
    /// On a detached head, makes a branch of this name at the new commit and switches to it.
    pub new_branch: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Committed {
    pub commit: String,
    /// From `worktree.merge`: the base had all of the branch already, so nothing was merged.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unchanged: bool,
    /// The files that a hook edited before they went in, from the repository's root.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edited_by_hooks: Vec<String>,
    /// What went wrong after the commit was made, such as a `post-commit` hook that failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

/// Merges a branch into the one that the folder is on. Conflicts are left in the files, for `git.conflicts`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StartMerge {
    pub cwd: String,
    /// A local branch, a remote's as last fetched such as `origin/main`, or the full name of either.
    pub branch: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MergeOutcome {
    pub result: MergeResult,
    /// What went wrong on the way: why the result is `uncommitted`, or a `post-merge` hook that failed.
    pub warning: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MergeResult {
    /// There was nothing to merge.
    #[default]
    Unchanged,
    /// The branch has moved forward, or has a new merge commit.
    Merged,
    /// The merge is in progress, and has conflicts.
    Conflicts,
    /// The merge is in progress without conflicts, as a hook or the signer refused its commit.
    Uncommitted,
}

/// Something that git has begun and not finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GitOperation {
    Merge,
    Rebase,
    CherryPick,
    Revert,
    /// `git am`.
    Am,
}

/// Says what git is in the middle of, and which files have conflicts. Changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetConflicts {
    pub cwd: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Conflicts {
    /// Conflicts can also be there without one, as after `git stash pop`.
    pub operation: Option<GitOperation>,
    /// The name of the side that was checked out, such as a branch's. It is empty if nothing is going on.
    pub ours: String,
    /// The name of the side that is brought in.
    pub theirs: String,
    /// The first 200 files that are not resolved.
    pub files: Vec<ConflictedFile>,
    /// How many more there are.
    pub unlisted: u64,
    /// The first 200 files that had conflicts and are resolved.
    pub resolved: Vec<ResolvedFile>,
    /// Why `git.continue` would refuse this rebase, cherry-pick or revert, even with no conflict left.
    pub needs_terminal: Option<String>,
    /// What `git.abort` would do.
    pub abort: Option<AbortPreview>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConflictedFile {
    /// From the repository's root.
    pub path: String,
    /// Whether our side has the file. If not, to keep that side is to delete it.
    pub in_ours: bool,
    pub in_theirs: bool,
    pub content: ConflictContent,
    /// The conflicts that are marked in a text file.
    pub hunks: Vec<ConflictHunk>,
    /// Stands for the file as it is now.
    pub digest: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConflictContent {
    #[default]
    Text,
    /// Text with markers that do not show where one side ends and the other begins.
    Unclear,
    /// Also a link or a submodule.
    Binary,
    /// It is over 1 MiB, or comes after the first 8 MiB of files, so its hunks are not given.
    TooLarge,
    /// It is not in the working tree.
    Missing,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConflictHunk {
    /// The line of its first marker, from 1.
    pub line: u64,
    /// Up to three lines before it.
    pub before: String,
    pub ours: String,
    pub theirs: String,
    /// Up to three lines after it.
    pub after: String,
    /// False if the sides are not UTF-8, so that the text given here is not exactly theirs.
    pub editable: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResolvedFile {
    /// From the repository's root.
    pub path: String,
    /// Stands for the file as it is now.
    pub digest: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AbortPreview {
    /// The files that are reset, with all that was done to them since the last commit.
    pub discarded: Loss,
    /// The files with other uncommitted changes, which stay.
    pub kept: Loss,
    /// Stands for the discarded files as they are now.
    pub digest: String,
}

/// Resolves one conflict, or a whole file. A file whose last conflict is resolved is staged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResolveConflict {
    pub cwd: String,
    /// As `git.conflicts` gives it.
    pub path: String,
    /// The file's `digest` that the person saw. If the file has changed since, this fails with `conflict`.
    pub shown: String,
    /// The place in `hunks`, from 0. Left out, the choice is for the whole file.
    pub hunk: Option<u32>,
    pub choice: ConflictChoice,
    /// For the choice `text`: at most 1 MiB.
    pub text: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConflictChoice {
    Ours,
    Theirs,
    /// For a hunk: ours, and then theirs.
    Both,
    /// For a hunk: the given `text`.
    Text,
    /// For a file: as it is in the working tree. It must have no markers left.
    #[default]
    AsIs,
    /// For a resolved file: discards what it holds, and brings its conflicts back.
    Reopen,
}

/// Commits what is staged as the step at which a rebase, cherry-pick or revert has stopped, and goes on with the other
/// steps. All of it runs in the sandbox. `git.conflicts` then says whether git has stopped again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ContinueOperation {
    pub cwd: String,
    /// The `state` of `staged` from `git.preview_commit`. If it has changed since, this fails with `conflict`.
    pub shown: Option<TreeState>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Continued {
    /// False if git has stopped at a later step.
    pub finished: bool,
    /// What went wrong on the way without stopping git.
    pub warning: Option<String>,
}

/// Abandons the merge, rebase, cherry-pick or revert in progress. `abort` in `git.conflicts` lists what is lost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AbortMerge {
    pub cwd: String,
    /// The `digest` of the `abort` that the person saw. If those files have changed since, this fails with `conflict`.
    pub shown: Option<String>,
}
