//! Sessions: making, listing and changing them.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Agent, Approval, Loss, PlanStep, QueuedPrompt, TurnStatus, Usage};

/// Names a session. Methods also take a prefix that only one id has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct SessionId(pub String);

impl fmt::Display for SessionId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// What the agent may do without asking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Mode {
    ReadOnly,
    /// Read-only, until the person approves the model's plan.
    Plan,
    Ask,
    #[default]
    Workspace,
    Full,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// A session's choices. As a parameter, what is left out stays as it is and an empty string goes back to the default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    pub profile: Option<String>,
    /// A model id, or `profile:id`.
    pub model: Option<String>,
    /// An endpoint to use in place of a configured profile.
    pub base_url: Option<String>,
    /// How hard the model reasons: `none`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`. A model that lacks the
    /// level gets its nearest. Any other word is sent as it is.
    pub effort: Option<String>,
    pub mode: Option<Mode>,
    /// The folders beside the project that tools and commands may use. A list replaces the one before.
    pub folders: Option<Vec<Folder>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Folder {
    /// Absolute. It comes back with its links resolved.
    pub path: String,
    #[serde(default)]
    pub read_only: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Activity {
    #[default]
    Idle,
    Running,
    /// A turn is waiting for an answer.
    Waiting,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// A session as a list shows it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SessionInfo {
    pub id: SessionId,
    /// The tag `title`.
    pub title: Option<String>,
    /// The start of the first message.
    pub preview: String,
    pub tags: BTreeMap<String, String>,
    pub cwd: String,
    /// The git root above `cwd` (for a worktree, the main one's), else `cwd`.
    pub project: String,
    /// The branch of the worktree that it works in, if Horon made that.
    pub worktree: Option<String>,
    /// For a worker, the session that started it.
    pub parent: Option<SessionId>,
    /// The agent type that it was made from, if one was named.
    pub agent: Option<String>,
    pub created: u64,
    pub updated: u64,
    pub archived: bool,
    pub settings: Settings,
    /// The profile that the session stays with until its settings name another. Null while it has none yet, and for an
    /// endpoint that is named by its URL alone.
    pub provider: Option<String>,
    pub activity: Activity,
    /// How many questions are open. A job can have one while `activity` is `idle`.
    #[serde(default)]
    pub questions: u32,
    /// How the latest turn ended; null before the first has, and during a turn.
    pub last_turn: Option<TurnStatus>,
    pub last_seq: u64,
}

/// All that holds for a session as of `info.last_seq`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SessionState {
    pub info: SessionInfo,
    pub queue: Vec<QueuedPrompt>,
    pub approvals: Vec<Approval>,
    pub plan: Vec<PlanStep>,
    /// The sum over all turns, workers and side requests.
    pub usage: Usage,
    /// Null before the first reply.
    pub context: Option<ContextUse>,
}

/// How full the model's window is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ContextUse {
    pub tokens: u64,
    pub window: u64,
    /// Whether `window` is only a guess, because nothing names one for this model at this endpoint.
    #[serde(default)]
    pub guessed: bool,
}

/// Makes an empty session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CreateSession {
    /// An absolute path to the folder to work in.
    pub cwd: String,
    pub title: Option<String>,
    #[serde(default)]
    pub settings: Settings,
    /// Work in a new git worktree of the project, on a new branch.
    #[serde(default)]
    pub worktree: bool,
    /// With `worktree`: copy the folder's uncommitted changes into it. The folder keeps them too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub with_changes: bool,
    #[serde(default)]
    pub agent: Agent,
}

/// Lists sessions, the latest updated first. Workers are left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListSessions {
    /// Only those in this folder.
    pub cwd: Option<String>,
    /// The archived ones in place of the others.
    #[serde(default)]
    pub archived: bool,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// 100 by default, 1,000 at most.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SessionPage {
    pub sessions: Vec<SessionInfo>,
    pub next: Option<String>,
}

/// Gives a session's state: its queue, open questions, plan and usage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetSession {
    pub session: SessionId,
}

/// Changes what is given. Settings hold from the next request to the model, also within a turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UpdateSession {
    pub session: SessionId,
    #[serde(default)]
    pub settings: Settings,
    /// Tags to set, or with null to remove. Renaming sets `title`.
    #[serde(default)]
    pub tags: BTreeMap<String, Option<String>>,
    pub archived: Option<bool>,
}

/// Stops the session's work and removes its folder and those of its workers, for good.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeleteSession {
    pub session: SessionId,
}

/// Says what `session.delete` would destroy. Changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetSessionLosses {
    pub session: SessionId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SessionLosses {
    pub losses: Vec<Loss>,
    /// The session's folder, if that is in a worktree that Horon made. The worktree and its branch stay.
    pub worktree_left: Option<String>,
}
