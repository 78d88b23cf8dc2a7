//! One run of a hook. It holds all that the run decided, so that a successor need not run the hook again.

use std::ops::Not;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Sources;

/// All its texts are masked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HookRun {
    pub event: String,
    pub command: String,
    /// A digest that tells the hook from the others.
    pub hook: String,
    /// What it ran for, among all since the model's last reply. None if its turn was stopped before it had answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub occasion: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    pub outcome: HookOutcome,
    /// For the person.
    pub output: String,
    pub duration_ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<HookDecision>,
    /// The call's arguments from here on, in the hook's names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Map<String, Value>>,
    /// For the model: in the call's result, or without a call as a message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The model must answer the note before its turn may end.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub sends_back: bool,
    /// It ends the turn.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub halts: bool,
    /// The seqs of the prompt that it refused and of the notes on that prompt. The model never gets them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub withholds: Vec<u64>,
    #[serde(flatten)]
    pub sources: Sources,
}

impl HookRun {
    /// What goes to the model as a message of its own.
    pub fn message(&self) -> Option<&str> {
        self.note.as_deref().filter(|_| self.call.is_none())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookOutcome {
    #[default]
    Passed,
    Blocked,
    #[serde(other)]
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookDecision {
    Allow,
    Ask,
    #[serde(other)]
    Block,
}
