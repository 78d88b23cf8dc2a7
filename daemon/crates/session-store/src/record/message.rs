//! What the model is sent and what it answers: prompts, replies, calls and their results.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Usage, View};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub system: String,
    /// The request's `tools`, as sent.
    pub tools: Vec<Value>,
    #[serde(flatten)]
    pub sources: Sources,
}

/// Where a text came from and what was kept out of it, for the ledger.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sources {
    /// The files whose content it carries.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<PathBuf>,
    /// The names of the secrets that were masked in it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
}

impl Sources {
    pub fn extend(&mut self, more: &Self) {
        self.files.extend_from_slice(&more.files);
        self.secrets.extend_from_slice(&more.secrets);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub id: String,
    /// As the person wrote it.
    pub text: String,
    /// What the model gets in its place, if it names a command or has resources.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expanded: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    #[serde(flatten)]
    pub sources: Sources,
}

impl Prompt {
    /// The text that the model gets.
    pub fn sent(&self) -> &str {
        self.expanded.as_ref().unwrap_or(&self.text)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// The SHA-256 that names its blob.
    pub blob: String,
    pub media_type: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    /// The field that the reasoning came in, and goes back in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning_field: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
    /// Names the endpoint that made it, the only one to get its reasoning and `extra` back.
    #[serde(default)]
    pub origin: String,
    /// Who is behind that endpoint, if it is a router.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answered_by: Option<AnsweredBy>,
    /// The message's fields that only that endpoint understands.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub extra: Map<String, Value>,
    /// The format that it came in, unless that was chat. What is private to it goes back in that format alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api: Option<String>,
    /// Its parts in the order in which they came, with any sealed or signed reasoning. Only that format reads them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<Value>,
    /// The endpoint had refused the reasoning of the replies before this seq, so the request went without it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning_from: Option<u64>,
    /// Whether the output limit cut it short.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
    /// Whether the turn was stopped while it arrived, so that this is only its start.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stopped: bool,
    #[serde(default)]
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<ContextUse>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AnsweredBy {
    pub account: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// Unique in the session, which the endpoint's `wire_id` may not be.
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wire_id: Option<String>,
    pub name: String,
    /// As the model wrote them, JSON or not.
    pub arguments: String,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub extra: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ContextUse {
    pub tokens: u64,
    pub window: u64,
    /// Whether `window` is only a guess.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guessed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub call: String,
    pub name: String,
    pub status: ToolStatus,
    /// What the model is told: masked and capped.
    pub output: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub view: Option<View>,
    /// The files whose present content the model now knows, having read or written them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seen: Vec<Seen>,
    #[serde(flatten)]
    pub sources: Sources,
    #[serde(default)]
    pub duration_ms: u64,
}

impl ToolResult {
    /// The files that the call wrote or removed through the edit journal.
    pub fn written(&self) -> Vec<&PathBuf> {
        match self.view.as_ref().filter(|_| self.status == ToolStatus::Ok) {
            Some(View::Edit { diff }) => vec![&diff.path],
            Some(View::Patch { diffs }) => diffs.iter().map(|diff| &diff.path).collect(),
            Some(View::Image { path, .. }) if self.name == "generate_image" => vec![path],
            _ => Vec::new(),
        }
    }

    /// What was denied, in one sentence.
    pub fn refusal(&self) -> Option<String> {
        (self.status == ToolStatus::Denied).then(|| self.output.lines().next().unwrap_or_default().into())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolStatus {
    #[default]
    Ok,
    Denied,
    Interrupted,
    #[serde(other)]
    Error,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub path: PathBuf,
    pub sha256: String,
    /// A few small hashes of its words, by which it is known again after a move and a formatter.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sketch: Vec<u16>,
}
