//! Tool calls as a screen shows them, and the background jobs that they leave.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CallWords, Image, SessionId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolCall {
    /// Unique in the session.
    pub id: String,
    pub name: String,
    /// As the model wrote them; a string if that was not JSON.
    pub arguments: serde_json::Value,
    #[serde(default)]
    pub words: CallWords,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ToolStatus {
    Ok,
    Error,
    /// A rule, the mode or the person refused it.
    Denied,
    /// Its turn was stopped, or the daemon was.
    Interrupted,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// What a result's card shows beside its output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum ToolView {
    Read {
        path: String,
        first_line: u64,
        last_line: u64,
    },
    /// `path` is empty for an image that is no file.
    Image {
        path: String,
        image: Image,
    },
    Edit {
        diff: FileDiff,
    },
    /// Of `apply_patch`. A file that it moves is there twice: as deleted, and as added.
    Patch {
        diffs: Vec<FileDiff>,
    },
    /// `exit_code` is null if the command was ended or goes on as `job`.
    Command {
        exit_code: Option<i32>,
        sandboxed: bool,
        job: Option<u32>,
    },
    Matches {
        count: u64,
    },
    Plan {
        steps: Vec<PlanStep>,
    },
    /// What the person answered to `ask_user`.
    Answers {
        answers: Vec<Answered>,
    },
    /// The plan that the person approved, and the mode that they chose.
    ApprovedPlan {
        plan: String,
        edited: bool,
        mode: crate::Mode,
    },
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Answered {
    pub question: String,
    /// Empty if the question was skipped.
    pub answer: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileDiff {
    /// Absolute.
    pub path: String,
    pub change: FileChange,
    pub added: u64,
    pub removed: u64,
    /// Unified hunks, from the first `@@`. Null for a binary file or a diff too large to show.
    pub patch: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileChange {
    Added,
    #[default]
    Modified,
    Deleted,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlanStep {
    pub text: String,
    pub status: StepStatus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepStatus {
    #[default]
    Pending,
    Active,
    Done,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// Lists the commands that the session runs in the background.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListJobs {
    pub session: SessionId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Jobs {
    pub jobs: Vec<Job>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    pub id: u32,
    pub command: String,
    pub started: u64,
    pub running: bool,
    pub exit_code: Option<i32>,
    /// The end of what it has printed.
    pub output: String,
    /// How many bytes it printed before `output`.
    #[serde(default)]
    pub omitted_bytes: u64,
    /// If some are omitted, the file that has the output from its start, up to 64 MiB.
    #[serde(default)]
    pub output_file: Option<String>,
    /// The id of its terminal, while it has one.
    #[serde(default)]
    pub terminal: Option<String>,
    /// The TCP ports that it listens on. Only Linux tells.
    #[serde(default)]
    pub ports: Vec<JobPort>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JobPort {
    pub port: u16,
    /// Where the person reaches it. It is null for a port in the sandbox until `job.open` forwards it.
    pub url: Option<String>,
}

/// Forwards a job's port from the session's own loopback to the person's, until the job ends. The port keeps its number
/// if that is free. Fails with `not_found` if no job listens on it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OpenPort {
    pub session: SessionId,
    pub port: u16,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OpenedPort {
    pub job: u32,
    /// The port on the person's loopback.
    pub port: u16,
    pub url: String,
}

/// Ends a job and all that it started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StopJob {
    pub session: SessionId,
    pub job: u32,
}
