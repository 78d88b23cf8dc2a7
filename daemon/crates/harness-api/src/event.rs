//! What a subscriber hears. Events with a `seq` are stored and can be replayed; the others show work in flight and are
//! superseded by a stored one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Approval, ContextUse, Decision, Failure, HookRun, Image, Mode, QueuedPrompt, ResultWords, SessionId, Settings,
    ToolCall, ToolStatus, ToolView, Usage,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    pub session: SessionId,
    /// Rises within a session, with gaps. Null for events that are not stored.
    pub seq: Option<u64>,
    pub time: u64,
    #[serde(flatten)]
    pub body: EventBody,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventBody {
    /// A turn began. The messages that it answers follow.
    TurnStarted { profile: String, model: String, mode: Mode },
    /// A prompt reached the conversation, and so left the queue if it was there.
    UserMessage {
        id: String,
        text: String,
        images: Vec<Image>,
        /// What the model got in place of `text`, if that names a command or has resources.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        expanded: Option<String>,
    },
    /// A reply, which replaces the one in flight: whole, unless its turn was stopped. If the output limit `cut` it short,
    /// the next one continues it.
    AssistantMessage {
        text: String,
        reasoning: String,
        calls: Vec<ToolCall>,
        cut: bool,
        usage: Usage,
        context: Option<ContextUse>,
        /// Null unless it came through a router.
        answered_by: Option<AnsweredBy>,
    },
    /// Tokens were used outside this session's replies. `purpose` is `worker`, `title`, `compaction`, `commit`, `image`,
    /// or `unfinished` for a reply that broke off, was stopped or was no answer. The session's usage is the sum of these and the replies.
    Spent { purpose: String, usage: Usage },
    /// A call was permitted and is running.
    ToolStarted { call: String, name: String },
    /// A running call has started a worker, a session that can be followed like any other.
    WorkerStarted { call: String, worker: SessionId },
    /// A call ended, whether or not it started. `output` is what the model is told.
    ToolFinished {
        call: String,
        name: String,
        status: ToolStatus,
        output: String,
        view: Option<ToolView>,
        duration_ms: u64,
        #[serde(default)]
        words: ResultWords,
    },
    /// An approval, the model's questions or its plan waits for `approval.answer`.
    ApprovalRequested { approval: Approval },
    /// A question is closed. `decision` is null if its turn ended first.
    ApprovalResolved { approval: String, decision: Option<Decision> },
    /// A turn is over, and so is any reply in flight. `usage` includes its workers, summaries and images.
    TurnEnded {
        status: TurnStatus,
        error: Option<Failure>,
        usage: Usage,
        /// What file tools, commands and workers changed, with at most 1,000 files for one command.
        changed_files: Vec<String>,
        /// What was denied, a sentence each.
        refusals: Vec<String>,
        /// The turn's answer, where that is not just its last reply: one from before the reminder to check edits still counts.
        #[serde(default)]
        answer: Option<String>,
        /// The text of the JSON answer, if the turn had an `output_schema` and completed.
        #[serde(default)]
        output: Option<String>,
    },
    /// A prompt joined the queue, or the queued one with its id was changed.
    PromptQueued { prompt: QueuedPrompt },
    /// A prompt left the queue unsent.
    PromptWithdrawn { id: String },
    /// The session's settings are now these.
    SettingsChanged { settings: Settings },
    /// The model now gets a shorter history. `summary` is null if dropping old tool results was enough.
    Compacted { summary: Option<String>, tokens_before: u64, context: ContextUse },
    /// Forget the conversation's events from the `seq` in `from` up to this one.
    Rewound { from: u64 },
    /// A command, a job or an outside tool changed files or git, and `point` can take that back. `paths` are the first 1,000.
    FilesChanged { call: String, point: u64, paths: Vec<String> },
    /// A change was taken back, or with `redo` made again.
    FilesRestored { paths: Vec<String>, redo: bool },
    /// Something that the person should know, such as a damaged record or a parameter that the endpoint refused.
    Warning { text: String },
    /// A hook has ended.
    HookRan { run: HookRun },

    /// Not stored. A request went to the model: drop any partial reply. After a reconnect or a catch-up the same `reply`
    /// comes again, followed by its text from the start.
    ReplyStarted { reply: String },
    /// Not stored. More of the reply's text.
    TextDelta { text: String },
    /// Not stored. More of the reply's reasoning.
    ReasoningDelta { text: String },
    /// Not stored. The model is writing a call to this tool.
    CallDrafting {
        name: String,
        /// The same in words: "Preparing a command". Empty from an earlier daemon.
        #[serde(default)]
        title: String,
    },
    /// Not stored. The request failed and is sent again after `delay_ms`: drop any partial reply.
    Retrying { attempt: u32, max_attempts: u32, delay_ms: u64, reason: String },
    /// Not stored. The history is being shortened.
    Compacting,
    /// Not stored. A hook is running, until its `hook_ran` or the end of the turn.
    HookStarted { event: String, command: String, call: Option<String> },
    /// Not stored. More output of a running call, starting `offset` UTF-8 bytes into all that it has printed. A flood is
    /// thinned, and after a reconnect the latest output comes again.
    ToolOutput { call: String, offset: u64, text: String },
    /// Not stored. No more events come, as when the session was deleted. The SDKs raise `error`.
    SubscriptionEnded { error: Failure },
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// The account of a router that gave a reply, in the router's words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AnsweredBy {
    pub account: String,
    /// The model's name at that account.
    pub model: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TurnStatus {
    Completed,
    /// A client stopped it.
    Cancelled,
    Failed,
    /// It reached `max_steps`, or its limit on cost, in which case its `error` has the code `cost_limit`.
    Limit,
    /// The daemon stopped or crashed under it.
    Interrupted,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}
