//! The worktrees of a project, and attempts at one prompt in several of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Loss, SessionId};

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
    /// The `digest` of the `worktree.losses` that the person saw. If the losses are now others, even `force` fails.
    pub shown: Option<String>,
}

/// Says what `worktree.remove` would destroy. Changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetWorktreeLosses {
    pub session: SessionId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorktreeLosses {
    /// The work that exists nowhere else. Without any, the removal needs no force.
    pub losses: Vec<Loss>,
    /// The commands of the jobs that would be stopped.
    pub jobs: Vec<String>,
    /// Stands for exactly these losses.
    pub digest: String,
}

/// To be described.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListWorktrees {
    pub cwd: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Worktrees {}

/// To be described.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StartAttempts {
    pub cwd: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attempts {}

/// To be described.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetAttempts {
    pub session: SessionId,
}

/// To be described.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeepAttempt {
    pub session: SessionId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Kept {}
