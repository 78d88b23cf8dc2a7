//! A project's files and its git state, for clients that do not read the disk.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{FileDiff, SessionId};

/// Finds files by a fuzzy match on their paths, honouring ignore files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FindFiles {
    pub cwd: String,
    pub query: String,
    /// 20 by default, 1,000 at most.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Paths {
    /// Relative to `cwd`, best first.
    pub paths: Vec<String>,
}

/// Names a folder's repository and branch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetGitStatus {
    pub cwd: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GitStatus {
    /// Null outside a repository.
    pub root: Option<String>,
    /// Null on a detached head.
    pub branch: Option<String>,
    /// The branch that this one is compared with and merged into.
    pub base: Option<String>,
}

/// Compares the working tree, untracked files included, with a commit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetGitDiff {
    pub cwd: String,
    #[serde(default)]
    pub against: DiffBase,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DiffBase {
    /// What is not committed.
    #[default]
    Head,
    /// All since the branch left its base.
    Branch,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GitDiff {
    pub files: Vec<FileDiff>,
}

/// Has the session's model draft a commit message for what is not committed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DraftCommitMessage {
    pub session: SessionId,
}

/// Commits all that is not committed. The repository's hooks do not run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    pub cwd: String,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Committed {
    pub commit: String,
}

/// Merges the session's worktree branch into its base. On a conflict nothing is changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MergeWorktree {
    pub session: SessionId,
}

/// Removes the session's worktree and its branch. Fails with `conflict` if that would lose work, unless forced.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RemoveWorktree {
    pub session: SessionId,
    #[serde(default)]
    pub force: bool,
}
