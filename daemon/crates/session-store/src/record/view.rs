//! What a tool's result shows on a screen.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Answered, Image, Mode};

/// The part of a result that is for the screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum View {
    Read {
        path: PathBuf,
        first_line: u64,
        last_line: u64,
    },
    Image {
        path: PathBuf,
        image: Image,
    },
    Edit {
        diff: FileDiff,
    },
    Patch {
        diffs: Vec<FileDiff>,
    },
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
    Answers {
        answers: Vec<Answered>,
    },
    ApprovedPlan {
        plan: String,
        edited: bool,
        mode: Mode,
    },
    /// Added by a later version.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileDiff {
    pub path: PathBuf,
    pub change: FileChange,
    pub added: u64,
    pub removed: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileChange {
    Added,
    Deleted,
    #[default]
    #[serde(other)]
    Modified,
}

impl FileChange {
    pub fn between(existed: bool, exists: bool) -> Self {
        match (existed, exists) {
            (false, _) => Self::Added,
            (_, false) => Self::Deleted,
            _ => Self::Modified,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanStep {
    pub text: String,
    pub status: StepStatus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    Active,
    Done,
    #[default]
    #[serde(other)]
    Pending,
}
