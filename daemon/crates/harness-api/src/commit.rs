//! Commits, and merges that have conflicts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{SessionId, TreeState};

/// Has the session's model draft a commit message for what is not committed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DraftCommitMessage {
    pub session: SessionId,
}

/// Commits all that is not committed, once the hooks that check a commit have passed in the sandbox. With `shown`, it
/// fails with `conflict` if a file or the branch has changed since.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    pub cwd: String,
    pub message: String,
    /// The `state` of the `git.diff` that the person saw.
    pub shown: Option<TreeState>,
    /// Runs no hook.
    #[serde(default)]
    pub skip_hooks: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Committed {
    pub commit: String,
}

/// To be described.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StartMerge {
    pub cwd: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MergeOutcome {}

/// To be described.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetConflicts {
    pub cwd: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Conflicts {}

/// To be described.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResolveConflict {
    pub cwd: String,
}

/// To be described.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AbortMerge {
    pub cwd: String,
}
