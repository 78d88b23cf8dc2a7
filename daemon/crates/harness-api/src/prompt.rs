//! Starting, steering and stopping turns.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{McpServer, ResourceMention, SessionId};

/// Sends a message. The result means that it is on disk; all else arrives as events. The `user_message` with this
/// `id` marks where the model got it, and the next `turn_ended` ends its turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prompt {
    pub session: SessionId,
    /// Chosen by the client, unique in the session: sent again, the prompt counts once.
    pub id: String,
    /// If it begins with the `/name` of a command, a skill or an MCP prompt, the model gets what that expands to.
    pub text: String,
    /// The start of `text`, if the rest was piped in or attached. Only this is taken for a `/name` and its arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub typed: Option<String>,
    #[serde(default)]
    pub images: Vec<ImageData>,
    /// The absolute paths of the files whose content is in `text` or `images`. If a deny rule covers one, the prompt is
    /// refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// MCP resources to read and attach. If one cannot be read, the prompt is refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<ResourceMention>,
    #[serde(default)]
    pub delivery: Delivery,
    #[serde(default)]
    pub options: TurnOptions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TurnOptions {
    /// Whether anyone can answer an approval. If not, what would ask is refused.
    #[serde(default)]
    pub interactive: bool,
    /// Whether anyone can answer the model's own questions, so that it is offered `ask_user`. By default, as `interactive`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub questions: Option<bool>,
    /// A JSON Schema. The turn completes only with an answer that fits it, which `turn_ended` gives as `output`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<serde_json::Value>,
    /// Allow rules for this turn alone.
    #[serde(default)]
    pub allow: Vec<String>,
    /// End the turn with `limit` after this many replies.
    pub max_steps: Option<u32>,
    /// End the turn with `limit` once it and its workers have cost this many US dollars, in place of the config's
    /// `max_turn_cost`. A model without a known price is then refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_cost: Option<f64>,
    /// More MCP servers for this turn, by name. They are never written down.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub mcp_servers: BTreeMap<String, McpServer>,
}

/// What becomes of a prompt while a turn is running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Delivery {
    /// It starts a turn of its own once this one has completed.
    #[default]
    Queue,
    /// It joins this turn before the next request to the model.
    Steer,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImageData {
    /// A PNG, JPEG, GIF or WebP file in base64.
    pub data: String,
}

/// An image stored with the session; `session.blob` reads it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Image {
    pub blob: String,
    pub media_type: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Accepted {
    /// Subscribe after this to see all that the call brings about.
    pub after: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct QueuedPrompt {
    pub id: String,
    pub text: String,
    pub images: Vec<Image>,
    pub delivery: Delivery,
}

/// Changes a prompt that is still waiting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EditQueued {
    pub session: SessionId,
    pub id: String,
    pub text: Option<String>,
    /// With `text`: as in `session.prompt`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<ResourceMention>,
    pub delivery: Option<Delivery>,
    /// Keeps the prompt and those behind it waiting for this long from now, at most 300,000, while somebody rewrites
    /// it. 0 ends the hold. `session.resume` takes a held prompt even so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold_ms: Option<u32>,
}

/// Removes a prompt that is still waiting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WithdrawQueued {
    pub session: SessionId,
    pub id: String,
}

/// Starts a turn without a new message: it carries on after one that failed or was stopped, and takes the first
/// queued prompt if there is one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resume {
    pub session: SessionId,
    /// Carry on with the last turn's task, and leave the queued prompts until that has completed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep_queue: bool,
    #[serde(default)]
    pub options: TurnOptions,
}

/// Stops the running turn, if any, and returns once it has ended. With `prompt`, only a turn that has taken that
/// prompt is stopped. Queued prompts stay until `session.resume`, or until a later turn completes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cancel {
    pub session: SessionId,
    /// Stop the turn only if it has taken the prompt with this id.
    #[serde(default)]
    pub prompt: Option<String>,
}

/// Starts a turn that only shortens what the model is sent. The log keeps everything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Compact {
    pub session: SessionId,
}
