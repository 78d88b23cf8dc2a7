//! The worktrees of a project, and attempts at one prompt in several of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{FileDiff, ImageData, Loss, ResourceMention, SessionId, SessionInfo, Settings, TurnOptions, Usage};

/// Merges a worktree's branch into its base. On a conflict nothing is changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MergeWorktree {
    /// A session that works in the worktree. Leave it out to give `cwd` and `branch`.
    #[serde(default)]
    pub session: SessionId,
    /// A folder of the project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The worktree's `branch`, as `worktree.list` gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// Runs no hook.
    #[serde(default)]
    pub skip_hooks: bool,
}

/// Removes a worktree and its branch. Fails with `conflict` if that would lose work, unless forced.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RemoveWorktree {
    /// A session that works in the worktree. Leave it out to give `cwd` and `branch`.
    #[serde(default)]
    pub session: SessionId,
    /// A folder of the project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The worktree's `branch`, as `worktree.list` gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(default)]
    pub force: bool,
    /// The `digest` of the `worktree.losses` that the person saw. If the losses are now others, even `force` fails.
    pub shown: Option<String>,
}

/// Says what `worktree.remove` would destroy. Changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetWorktreeLosses {
    /// A session that works in the worktree. Leave it out to give `cwd` and `branch`.
    #[serde(default)]
    pub session: SessionId,
    /// A folder of the project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The worktree's `branch`, as `worktree.list` gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorktreeLosses {
    /// The work that exists nowhere else. Without any, the removal needs no force.
    pub losses: Vec<Loss>,
    /// The commands of the jobs that would be stopped, and the terminals that would be closed.
    pub jobs: Vec<String>,
    /// Stands for exactly these losses.
    pub digest: String,
}

/// Lists the worktrees that Horon has made of a project, whether or not a session uses them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListWorktrees {
    /// A folder of the project.
    pub cwd: String,
    /// Only the worktree with this `branch`.
    pub branch: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Worktrees {
    /// The latest made first.
    pub worktrees: Vec<WorktreeInfo>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorktreeInfo {
    /// The branch that was made with it, which names it.
    pub branch: String,
    /// Null if its folder is gone.
    pub folder: Option<String>,
    /// The branch that it is merged into.
    pub base: Option<String>,
    /// How many commits it has that the base lacks.
    pub ahead: u32,
    /// How many commits the base has that it lacks.
    pub behind: u32,
    /// The first line of its latest commit, if it is ahead.
    pub subject: Option<String>,
    /// How many files have changes that are not committed.
    pub uncommitted: u32,
    /// The files in which it conflicts with the base, from the root.
    pub conflicts: Vec<String>,
    /// What git is in the middle of there, such as "a merge".
    pub unfinished: Option<String>,
    /// Why it could not be looked at. The counts then mean nothing.
    pub problem: Option<String>,
    /// The sessions that work in it, archived ones included, the latest updated first.
    pub sessions: Vec<SessionInfo>,
}

/// Sends one message to several new sessions, each in a worktree of its own. All of them start, or none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StartAttempts {
    /// An absolute path to the folder to work in.
    pub cwd: String,
    /// The settings of each attempt: 2 to 6, which may be alike.
    pub attempts: Vec<Settings>,
    /// Start from the folder's uncommitted changes too.
    #[serde(default)]
    pub with_changes: bool,
    /// This and the rest are as in `session.prompt`.
    pub text: String,
    #[serde(default)]
    pub images: Vec<ImageData>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<ResourceMention>,
    #[serde(default)]
    pub options: TurnOptions,
}

/// Gives all the attempts at a prompt, each with its changes, checks and cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetAttempts {
    /// Any one of them, or the session that goes on from a kept one.
    pub session: SessionId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attempts {
    /// In the order in which they were asked for, less those whose sessions are deleted.
    pub attempts: Vec<Attempt>,
    /// The command that the project's files suggest for its tests.
    pub test_command: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    /// Its tag `attempts` names the group, and `attempt` is its place, such as `2/3`.
    pub session: SessionInfo,
    /// Set if it has been kept, and that has not been undone.
    pub kept: Option<KeptAttempt>,
    /// The model of its latest turn.
    pub model: Option<String>,
    /// How long its turns have taken.
    pub duration_ms: u64,
    pub usage: Usage,
    /// What the model last said.
    pub reply: String,
    /// Why its latest turn failed.
    pub error: Option<String>,
    /// The root of its worktree. Null once that is removed.
    pub folder: Option<String>,
    /// How its files differ from the common start, committed or not. Patches end after 1 MiB in all.
    pub files: Vec<FileDiff>,
    /// Why its files could not be compared.
    pub problem: Option<String>,
    /// The latest run of the project's tests, by the model or by `attempts.check`.
    pub check: Option<AttemptCheck>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AttemptCheck {
    pub command: String,
    pub result: AttemptCheckResult,
    /// The end of what it printed, with secrets masked.
    pub output: String,
    /// Whether the attempt's files have changed since.
    pub stale: bool,
    /// The session's job, while `attempts.check` is running it.
    pub job: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AttemptCheckResult {
    Passed,
    Failed,
    Running,
    /// It was stopped, or a pipe hid its exit code and its output does not say.
    #[default]
    Unclear,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// Runs a command in one attempt's worktree, in the sandbox and without network, and returns when it has ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckAttempt {
    pub session: SessionId,
    pub command: String,
}

/// Says what `attempts.keep` with `discard` would destroy. Changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetAttemptLosses {
    /// As in `attempts.get`.
    pub session: SessionId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AttemptLosses {
    /// One for each attempt that still has a worktree.
    pub removed: Vec<RemovedAttempt>,
    /// Stands for exactly these losses.
    pub digest: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RemovedAttempt {
    pub session: SessionId,
    /// What exists only in its worktree.
    pub losses: Vec<Loss>,
    /// As in `worktree.losses`.
    pub jobs: Vec<String>,
}

/// Brings an attempt's work into the project as uncommitted changes that can be undone, and has its conversation go on
/// there in a new session. The worktrees stay, until a call with `discard` removes them all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeepAttempt {
    pub session: SessionId,
    /// Go ahead also where no copy can be kept of a file that it changes.
    #[serde(default)]
    pub force: bool,
    /// Bring nothing in, but remove the worktrees of all the attempts and archive their sessions. It is the `digest` of the
    /// `attempts.losses` that the person saw. If the losses are now others, the call fails.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub discard: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Kept {
    /// Null with `discard`.
    pub kept: Option<KeptAttempt>,
    /// The files that it changed, from the root.
    pub files: Vec<String>,
    /// What cannot be undone or could not be cleared away, a sentence each.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeptAttempt {
    /// The session in which its conversation goes on. That has the group's tag `attempts`, and the attempt's place as `kept`.
    pub session: SessionId,
    /// Pass it to `session.undo` in that session to take the work out of the project again.
    pub point: u64,
}
