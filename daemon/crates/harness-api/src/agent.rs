//! Variants of the agent: what there is to build one from, and tools that run in a client's own process.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SessionId;

/// Who a new session's agent is. It is stored with the session, so a later change to the type's file does not reach it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Agent {
    /// The agent type to start from; `horton` by default. Its model holds unless the settings name a model or an endpoint.
    pub name: Option<String>,
    /// In place of the type's prompt. Horon adds the folder, the mode, the instruction files and the skills after it.
    pub prompt: Option<String>,
    /// In place of the type's tool list. A name may end in `*`. Tools from `tools.offer` need not be named.
    pub tools: Option<Vec<String>>,
}

/// Shows what a session in a folder can be built from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetCatalog {
    pub cwd: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Catalog {
    /// The system prompt of the default agent.
    pub prompt: String,
    /// Horon's own tools.
    pub tools: Vec<ToolSpec>,
    /// `horton` first, then by name.
    pub agents: Vec<AgentType>,
    pub skills: Vec<Skill>,
    /// What `/name` expands, apart from skills and MCP prompts.
    #[serde(default)]
    pub commands: Vec<PromptCommand>,
    /// The paths of the instruction files and rules that a session here is given, at once or when it touches a file that
    /// they are for, with those that they import.
    #[serde(default)]
    pub instructions: Vec<String>,
    /// What was found and is not used, in whole or in part.
    #[serde(default)]
    pub left_out: Vec<LeftOut>,
    /// A sentence for each file among `left_out` that needs mending. It begins with the file's path.
    pub warnings: Vec<String>,
}

/// A file whose text a message that begins with `/name` stands for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PromptCommand {
    pub name: String,
    pub description: String,
    /// How its arguments are written, such as `[issue]`.
    pub argument_hint: Option<String>,
    pub path: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LeftOut {
    pub path: String,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AgentType {
    pub name: String,
    pub description: String,
    /// For a paired device it is empty, unless the type is built in or the project's.
    pub prompt: String,
    pub model: Option<String>,
    /// Null for all tools.
    pub tools: Option<Vec<String>>,
    /// Null for the built-in type.
    #[serde(default)]
    pub path: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// Of its `SKILL.md`.
    pub path: String,
    #[serde(default)]
    pub argument_hint: Option<String>,
    /// The model is not told of it, so only `/name` uses it.
    #[serde(default)]
    pub user_only: bool,
    /// `/name` does not use it.
    #[serde(default)]
    pub model_only: bool,
}

/// A tool as the model is told of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolSpec {
    /// 1 to 64 letters, digits, `_` and `-`.
    pub name: String,
    pub description: String,
    /// A JSON Schema of type `object`.
    pub parameters: serde_json::Value,
}

/// Gives a session and its workers tools that the caller runs, in place of any offered before. Each permitted call comes
/// to this connection as a `tool_request`, and fails if the connection closes first. Offer again after a reconnect.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OfferTools {
    pub session: SessionId,
    pub tools: Vec<ToolSpec>,
}

/// Asks for one run of an offered tool. It is never sent twice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolRequest {
    /// The session that the tool was offered to, also when one of its workers calls.
    pub session: SessionId,
    pub call: String,
    pub name: String,
    pub arguments: serde_json::Value,
}

/// Answers a `tool_request`, on any connection. Fails with `not_found` if the call has ended in the meantime.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AnswerTool {
    pub session: SessionId,
    pub call: String,
    /// What the model is told.
    pub output: String,
    /// The tool failed, and `output` says why.
    #[serde(default)]
    pub error: bool,
}
