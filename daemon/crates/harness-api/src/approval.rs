//! Questions to the person, and the rules and trust that spare them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{FileDiff, FormField, Mode, SessionId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    pub id: String,
    /// Empty for a `host`, which belongs to no call and can be open while no turn runs.
    pub call: String,
    pub tool: String,
    pub subject: Subject,
    /// The question in one line, to stand above `subject`: "Run this command outside the sandbox?". Empty from an earlier daemon.
    #[serde(default)]
    pub title: String,
    /// Why this needs asking.
    pub reason: String,
    /// What the model says that the call is for, in one line. Nothing has checked it.
    #[serde(default)]
    pub model_reason: Option<String>,
    /// The rules that `always` would save for the project. If there are none, do not offer it.
    pub rules: Vec<String>,
    /// The worker that asks, if it is not this session. `call` is then the call that the worker serves.
    pub worker: Option<SessionId>,
}

/// Exactly what would happen, or what the model wants to know. Paths are real: links are resolved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Subject {
    Command {
        command: String,
        cwd: String,
        access: Access,
    },
    Read {
        path: String,
    },
    Write {
        diff: FileDiff,
    },
    Fetch {
        url: String,
    },
    /// A sandboxed command or a job wants a connection, which waits for the answer. `allow` holds for the session.
    Host {
        host: String,
        port: u16,
        command: String,
        /// If there are any, `host` is a package registry, and the answer is for all of these hosts.
        registries: Vec<String>,
    },
    /// Any other tool that acts outside the sandbox.
    Tool {
        arguments: serde_json::Value,
    },
    /// The model asks. Give `allow` with `answers`, or `deny` to pass over the questions.
    Questions {
        questions: Vec<UserQuestion>,
    },
    /// A plan in Markdown. `allow` ends plan mode, and the turn goes on in `mode` unless the answer names another.
    Plan {
        plan: String,
        mode: Mode,
    },
    /// An MCP server asks. Give `allow` with `values`, or `deny` to decline.
    Form {
        server: String,
        message: String,
        fields: Vec<FormField>,
    },
    /// An MCP server asks the person to open a page. `allow` says that they do; Horon opens nothing.
    Link {
        server: String,
        message: String,
        url: String,
    },
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// It can always be answered in free text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UserQuestion {
    pub text: String,
    pub choices: Vec<String>,
    /// Whether several choices can hold at once.
    pub multiple: bool,
}

/// What a command could reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Access {
    /// The project, the session's own loopback, and the hosts that are allowed.
    #[default]
    Sandbox,
    /// The project and the whole network, unseen by the ledger.
    Network,
    /// All that the person can.
    Full,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Decision {
    Allow,
    /// Allow, and save the approval's rules for the project.
    Always,
    #[default]
    Deny,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// Answers a question. The first answer from any client counts; a later one gets `not_found`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AnswerApproval {
    pub session: SessionId,
    pub approval: String,
    pub decision: Decision,
    /// With `deny`, what the model should do instead.
    pub message: Option<String>,
    /// With `allow` for `questions`: a list for each question, of choices or free text. An empty list skips its question.
    pub answers: Option<Vec<Vec<String>>>,
    /// With `allow` for a `plan`: the plan as the person has edited it.
    pub plan: Option<String>,
    /// With `allow` for a `plan`: the mode to go on in.
    pub mode: Option<Mode>,
    /// With `allow` for a `form`: the values by the fields' names. If they do not fit, the question stays open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<serde_json::Map<String, serde_json::Value>>,
    /// With `deny` for a `form` or a `link`: the person closed it without deciding.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dismissed: bool,
}

/// Lists the rules that hold in a folder's project.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListRules {
    pub cwd: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rules {
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    pub rule: String,
    pub deny: bool,
    pub source: RuleSource,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RuleSource {
    /// Saved for this project by `always` or `rules.add`.
    #[default]
    Saved,
    /// From `config.toml`, for every project.
    Config,
    /// From the project's own trusted `.horon/` folder.
    Project,
    /// From the project's `.claude/settings.json` or `.claude/settings.local.json`.
    Claude,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// Saves a rule for a folder's project.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AddRule {
    pub cwd: String,
    pub rule: String,
    #[serde(default)]
    pub deny: bool,
}

/// Removes a saved rule.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RemoveRule {
    pub cwd: String,
    pub rule: String,
    #[serde(default)]
    pub deny: bool,
}

/// Shows a project's own Horon files and whether they are trusted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetTrust {
    pub cwd: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trust {
    pub project: String,
    /// Empty if the project has nothing to trust.
    pub files: Vec<TrustFile>,
    /// Of those files' names and content.
    pub digest: String,
    pub trusted: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TrustFile {
    pub path: String,
    pub text: String,
}

/// Trusts exactly the content that was shown. Fails with `conflict` if it has changed since.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetTrust {
    pub cwd: String,
    /// From `trust.get`; null withdraws the trust.
    pub digest: Option<String>,
}
