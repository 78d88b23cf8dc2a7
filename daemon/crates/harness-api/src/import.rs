//! Copying another agent's set-up and sessions into Horon.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Looks for the set-ups of other agents on this computer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FindSetups {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Setups {
    pub setups: Vec<FoundSetup>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FoundSetup {
    /// `claude`, `codex` or `opencode`.
    pub agent: String,
    /// Such as `Claude Code`.
    pub title: String,
    pub path: String,
}

/// Says what `import.run` would do, and changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PreviewImport {
    /// `claude`, `codex` or `opencode`.
    pub agent: String,
}

/// Copies what Horon does not have yet. The other agent's files are only read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunImport {
    /// `claude`, `codex` or `opencode`.
    pub agent: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImportReport {
    pub items: Vec<ImportItem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImportItem {
    pub kind: ImportKind,
    /// Such as a rule, a server's name or a session's title. Secrets are masked.
    pub name: String,
    /// The file that it is in.
    pub from: String,
    pub status: ImportStatus,
    /// Where it goes, or why it is left out.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ImportKind {
    Instructions,
    Rule,
    McpServer,
    Hook,
    Command,
    Skill,
    AgentType,
    Session,
    /// Anything else in the set-up, such as the choice of a model.
    Setting,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ImportStatus {
    /// In a preview: it would be copied.
    New,
    Copied,
    /// Horon has it already, or reads it where it lies.
    Present,
    /// It cannot be carried over.
    LeftOut,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}
