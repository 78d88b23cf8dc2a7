//! The records of a session's log, as they are stored. What a release has written must always open, so these types
//! change only by gaining kinds, values and optional fields. A value that a later version has added reads as the most
//! cautious one that this version knows. Times are milliseconds since the Unix epoch.

mod hook;
mod question;
mod session;
mod usage;
mod view;

use std::path::PathBuf;

pub use base::policy::Access;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::hook::{HookDecision, HookOutcome, HookRun};
pub use self::question::{Answer, Answered, Approval, Decision, Question, Subject, Topic, UserQuestion};
pub use self::session::{Agent, Created, Folder, Imported, Mode, OfferedTool, Route, Settings};
pub use self::usage::{Spend, Usage};
pub use self::view::{FileChange, FileDiff, PlanStep, StepStatus, View};

/// One line of `events.jsonl`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub seq: u64,
    pub time: u64,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Body {
    /// Always the first record.
    Created(Created),
    /// The session's settings from here on, whole.
    Configured(Settings),
    /// The provider that the session stays with from here on, whatever the config's default becomes.
    Routed(Route),
    /// Sets a tag, or without a value removes it.
    Tagged {
        name: String,
        value: Option<String>,
    },
    Archived {
        archived: bool,
    },
    /// A prompt waits for its turn. A later one with the same id replaces it in its place.
    Queued {
        prompt: Prompt,
        steer: bool,
    },
    Withdrawn {
        id: String,
    },
    /// The tools that a client runs for the session from here on, all of them.
    Offered {
        tools: Vec<OfferedTool>,
    },
    /// The conversation from the seq `from` up to this record no longer counts.
    Rewound {
        from: u64,
    },

    // The kinds from here on are the conversation, which a rewind takes back.
    TurnStarted {
        profile: String,
        model: String,
        mode: Mode,
    },
    /// What every later request begins with.
    Snapshot(Snapshot),
    /// A prompt reaches the model, and leaves the queue if it was there.
    User(Prompt),
    /// Horon's own words to the model, such as that the mode changed.
    Note {
        text: String,
    },
    /// What the project was like when the session began. It goes before the first message.
    Overview {
        text: String,
        #[serde(flatten)]
        sources: Sources,
    },
    /// The instruction files of folders that the model has begun to work in.
    Instructions {
        text: String,
        #[serde(flatten)]
        sources: Sources,
        /// Those that could not be given, and are not tried again.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        left_out: Vec<PathBuf>,
    },
    Assistant(Reply),
    #[serde(alias = "approval_asked")]
    QuestionAsked(Question),
    /// Without an answer, the question was withdrawn.
    #[serde(alias = "approval_answered")]
    QuestionAnswered {
        id: String,
        #[serde(flatten)]
        answer: Option<Answer>,
    },
    /// Written before a call with effects runs, so that after a crash it is known to have begun.
    ToolStarted {
        call: String,
        name: String,
    },
    WorkerStarted {
        call: String,
        worker: String,
    },
    /// A worker, or one below it, wrote a file in its own `call`.
    WorkerEdited {
        call: String,
        path: PathBuf,
    },
    /// Something was refused that is no result of this session's own calls: a worker's call, or a connection.
    #[serde(alias = "worker_refused")]
    Refused {
        refusal: String,
    },
    /// A worker, or one below it, has used this much more.
    #[serde(alias = "worker_ended")]
    WorkerSpent {
        usage: Usage,
    },
    /// A request that left no reply in the log was paid for.
    Spent(Spend),
    ToolFinished(ToolResult),
    TurnEnded(TurnEnd),
    Compacted(Compaction),
    /// A call other than a file tool's changed the project, here or in a worker. `point` is its restore point.
    FilesChanged {
        call: String,
        point: u64,
        paths: Vec<PathBuf>,
    },
    /// A change was taken back or made again.
    Restored {
        paths: Vec<PathBuf>,
        redo: bool,
    },
    HookRan(HookRun),
    /// For the person, not the model.
    Warning {
        text: String,
    },
    /// Added by a later version.
    #[serde(other)]
    Unknown,
}

impl Body {
    /// What the record adds to its session's usage.
    pub fn usage(&self) -> Option<Usage> {
        match self {
            Self::Assistant(Reply { usage, .. }) | Self::WorkerSpent { usage } | Self::Spent(Spend { usage, .. }) => {
                Some(*usage)
            }
            _ => None,
        }
    }

    /// What the record adds to the open turn's usage.
    pub fn turn_usage(&self) -> Option<Usage> {
        self.usage().filter(|_| !matches!(self, Self::Spent(Spend { in_turn: false, .. })))
    }
}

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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TurnEnd {
    pub status: TurnStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<TurnError>,
    #[serde(default)]
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_files: Vec<PathBuf>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<String>,
    /// The turn's answer, where that is not just its last reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// The answer's JSON, if the turn had a schema for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TurnStatus {
    #[default]
    Completed,
    Cancelled,
    Failed,
    Limit,
    #[serde(other)]
    Interrupted,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TurnError {
    pub code: String,
    pub message: String,
}

/// Shortens what the model is sent. The records before it stay in the log.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Compaction {
    /// Stands in for all messages before the seq `keep_from`. Without one, no message is dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    pub keep_from: u64,
    /// Tool results before this seq are sent as a short note.
    pub clear_before: u64,
    pub tokens_before: u64,
    pub context: ContextUse,
}
