//! Questions to the person, and their answers. A new kind of question is a variant of [`Topic`] and one of [`Answer`].

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Access, FileDiff};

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
    /// Added by a later version.
    #[serde(untagged)]
    Unknown { topic: String },
    #[serde(untagged)]
    Approval(Approval),
}

/// It is stored in the same way as its [`Topic`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "topic", rename_all = "snake_case")]
pub enum Answer {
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
pub struct Approval {
    pub tool: String,
    pub subject: Subject,
    pub reason: String,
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
