//! Questions to the person, and their answers. A new kind of question is a variant of [`Topic`] and one of [`Answer`].

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Access, FileDiff, Mode};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub id: String,
    /// The call that waits for the answer. Such a question ends with its turn; any other stays open until it is answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// The worker whose question this is a copy of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worker: Option<String>,
    #[serde(flatten)]
    pub topic: Topic,
}

impl Question {
    /// Whether a command's connection waits for it. It then lasts no longer than that command.
    pub fn is_for_connection(&self) -> bool {
        matches!(self.topic, Topic::Approval(Approval { subject: Subject::Host { .. }, .. }))
    }
}

/// What is asked. Every kind but an approval is stored with its name in `topic`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "topic", rename_all = "snake_case")]
pub enum Topic {
    Questions {
        questions: Vec<UserQuestion>,
    },
    /// `mode` is the one to go on in, unless the answer names another.
    Plan {
        plan: String,
        mode: Mode,
    },
    /// An MCP server's form. `schema` is the server's own.
    Form {
        tool: String,
        server: String,
        message: String,
        schema: Value,
    },
    /// A page that an MCP server wants the person to open.
    Link {
        tool: String,
        server: String,
        message: String,
        url: String,
    },
    /// Added by a later version.
    #[serde(untagged)]
    Unknown {
        topic: String,
    },
    #[serde(untagged)]
    Approval(Approval),
}

/// It is stored in the same way as its [`Topic`]. Any topic can be turned down as an approval is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "topic", rename_all = "snake_case")]
pub enum Answer {
    /// There is a list for each question.
    Questions { answers: Vec<Vec<String>> },
    /// The plan is approved. `plan` is there only if the person edited it.
    Plan {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        plan: Option<String>,
        mode: Mode,
    },
    /// A form is sent, or a link is opened, which has no values. They are stored masked.
    Form { values: serde_json::Map<String, Value> },
    /// A form or a link is closed without a decision.
    Dismissed,
    /// Added by a later version.
    #[serde(untagged)]
    Unknown { topic: String },
    #[serde(untagged)]
    Approval {
        decision: Decision,
        /// With a denial, what the model should do instead.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        message: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UserQuestion {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub multiple: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    pub question: String,
    pub answer: Vec<String>,
}

impl fmt::Display for Answered {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let answer = if self.answer.is_empty() { "(skipped)".into() } else { self.answer.join("; ") };
        write!(formatter, "Q: {}\nA: {answer}", self.question)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub tool: String,
    pub subject: Subject,
    pub reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_reason: Option<String>,
    /// The rules that [`Decision::Always`] saves.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Subject {
    Command {
        command: String,
        cwd: PathBuf,
        access: Access,
    },
    Read {
        path: PathBuf,
    },
    Write {
        diff: FileDiff,
    },
    Fetch {
        url: String,
    },
    Host {
        host: String,
        port: u16,
        command: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        registries: Vec<String>,
    },
    /// Any other tool that acts outside the sandbox.
    Tool {
        arguments: Value,
    },
    /// Added by a later version.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allow,
    Always,
    #[serde(other)]
    Deny,
}
