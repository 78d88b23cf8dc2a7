//! The records of a session's log, as they are stored. What a release has written must always open, so these types
//! change only by gaining kinds, values and optional fields. A value that a later version has added reads as the most
//! cautious one that this version knows. Times are milliseconds since the Unix epoch.

mod hook;
mod message;
mod question;
mod session;
mod turn;
mod usage;
mod view;

use std::path::PathBuf;

pub use base::policy::Access;
use serde::{Deserialize, Serialize};

pub use self::hook::{HookDecision, HookOutcome, HookRun};
pub use self::message::{
    AnsweredBy, Call, ContextUse, Image, Prompt, Reply, Seen, Snapshot, Sources, ToolResult, ToolStatus,
};
pub use self::question::{Answer, Answered, Approval, Decision, Question, Subject, Topic, UserQuestion};
pub use self::session::{Agent, Created, Folder, Imported, Mode, OfferedTool, Route, Settings};
pub use self::turn::{Compaction, TurnEnd, TurnError, TurnStatus};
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
