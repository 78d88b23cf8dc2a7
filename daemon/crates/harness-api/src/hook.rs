//! Hooks: the person's own commands, which run around prompts, calls and turns.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::LeftOut;

/// The hooks of a session in this folder, or without a folder those of the home.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListHooks {
    pub cwd: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hooks {
    pub hooks: Vec<Hook>,
    /// Those that were found and never run.
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hook {
    /// Such as `PreToolUse`.
    pub event: String,
    /// Null if it runs at every such event.
    pub matcher: Option<String>,
    /// With secrets masked.
    pub command: String,
    pub timeout_seconds: u64,
    /// Of the file that it is in.
    pub path: String,
    /// Whether it is the project's own.
    pub of_project: bool,
    /// Whether it runs in the sandbox: a project's own does, and so does one of the home that runs the project's code.
    pub sandboxed: bool,
    /// It does nothing until the project's files are trusted.
    pub untrusted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HookRun {
    /// Such as `PreToolUse`.
    pub event: String,
    pub command: String,
    /// The tool call that it ran for.
    pub call: Option<String>,
    pub outcome: HookOutcome,
    /// The outcome in words, to follow "PreToolUse hook": "passed", "blocked the call". Empty from an earlier daemon.
    #[serde(default)]
    pub verdict: String,
    /// What it had to say, or why it failed. Masked and capped.
    pub output: String,
    pub duration_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HookOutcome {
    Passed,
    /// It refused a call or a prompt, or sent the model back with findings or more to do.
    Blocked,
    /// It crashed, flooded or ran out of time.
    Failed,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}
