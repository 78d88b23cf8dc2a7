"""What the daemon is sent and answers, as plain dictionaries.

Generated from the `harness-api` crate by `npm run generate`. Do not edit.
"""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict


class Welcome(TypedDict):
    protocol: int
    version: str
    pid: int


class Empty(TypedDict):
    """No parameters, or no result."""


class DaemonInfo(TypedDict):
    version: str
    home: str
    logs: str
    log_tail: str
    """The end of the current log file."""
    session_bytes: int
    cache_bytes: int
    log_bytes: int
    sandbox_problem: str | None
    """Why commands cannot be sandboxed here; null if they can."""
    sandbox_steps: list[str]
    """The shell commands that mend that, in order, where they are known."""


class DaemonLosses(TypedDict):
    terminals: list[str]
    """A line for each shell that is running a program, such as `vim in /home/ada/orchard`."""


class SessionInfo(TypedDict):
    """A session as a list shows it."""
    id: "SessionId"
    title: str | None
    """The tag `title`."""
    preview: str
    """The start of the first message."""
    tags: dict[str, str]
    cwd: str
    project: str
    """The git root above `cwd` (for a worktree, the main one's), else `cwd`."""
    worktree: str | None
    """The branch of the worktree that it works in, if Horon made that."""
    parent: "SessionId | None"
    """For a worker, the session that started it."""
    agent: str | None
    """The agent type that it was made from, if one was named."""
    created: int
    updated: int
    archived: bool
    settings: "Settings"
    provider: str | None
    """The profile that the session stays with until its settings name another. Null while it has none yet, and for an
    endpoint that is named by its URL alone."""
    activity: "Activity"
    questions: int
    """How many questions are open. A job can have one while `activity` is `idle`."""
    last_turn: "TurnStatus | None"
    """How the latest turn ended; null before the first has, and during a turn."""
    last_seq: int


SessionId: TypeAlias = str
"""Names a session. Methods also take a prefix that only one id has."""


class Settings(TypedDict):
    """A session's choices. As a parameter, what is left out stays as it is and an empty string goes back to the default."""
    profile: NotRequired[str | None]
    model: NotRequired[str | None]
    """A model id, or `profile:id`."""
    base_url: NotRequired[str | None]
    """An endpoint to use in place of a configured profile."""
    effort: NotRequired[str | None]
    """How hard the model reasons: `none`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`. A model that lacks the
    level gets its nearest. Any other word is sent as it is."""
    mode: NotRequired["Mode | None"]
    folders: NotRequired["list[Folder] | None"]
    """The folders beside the project that tools and commands may use. A list replaces the one before."""


Mode: TypeAlias = Literal["read-only", "ask", "workspace", "full", "plan"]
"""What the agent may do without asking."""


class Folder(TypedDict):
    path: str
    """Absolute. It comes back with its links resolved."""
    read_only: NotRequired[bool]


Activity: TypeAlias = Literal["idle", "running", "waiting"]


TurnStatus: TypeAlias = Literal["completed", "failed", "cancelled", "limit", "interrupted"]


class SessionPage(TypedDict):
    sessions: "list[SessionInfo]"
    next: str | None


class SessionState(TypedDict):
    """All that holds for a session as of `info.last_seq`."""
    info: "SessionInfo"
    queue: "list[QueuedPrompt]"
    approvals: "list[Approval]"
    plan: "list[PlanStep]"
    usage: "Usage"
    """The sum over all turns, workers and side requests."""
    context: "ContextUse | None"
    """Null before the first reply."""


class QueuedPrompt(TypedDict):
    id: str
    text: str
    images: "list[Image]"
    delivery: "Delivery"


class Image(TypedDict):
    """An image stored with the session; `session.blob` reads it."""
    blob: str
    media_type: str


Delivery: TypeAlias = Literal["queue", "steer"]
"""What becomes of a prompt while a turn is running."""


class Approval(TypedDict):
    id: str
    call: str
    """Empty for a `host`, which belongs to no call and can be open while no turn runs."""
    tool: str
    subject: "Subject"
    title: str
    """The question in one line, to stand above `subject`: "Run this command outside the sandbox?". Empty from an earlier daemon."""
    reason: str
    """Why this needs asking."""
    model_reason: str | None
    """What the model says that the call is for, in one line. Nothing has checked it."""
    rules: list[str]
    """The rules that `always` would save for the project. If there are none, do not offer it."""
    worker: "SessionId | None"
    """The worker that asks, if it is not this session. `call` is then the call that the worker serves."""


class CommandSubject(TypedDict):
    type: Literal["command"]
    command: str
    cwd: str
    access: "Access"


class ReadSubject(TypedDict):
    type: Literal["read"]
    path: str


class WriteSubject(TypedDict):
    type: Literal["write"]
    diff: "FileDiff"


class FetchSubject(TypedDict):
    type: Literal["fetch"]
    url: str


class HostSubject(TypedDict):
    """A sandboxed command or a job wants a connection, which waits for the answer. `allow` holds for the session."""
    type: Literal["host"]
    host: str
    port: int
    command: str
    registries: list[str]
    """If there are any, `host` is a package registry, and the answer is for all of these hosts."""


class ToolSubject(TypedDict):
    """Any other tool that acts outside the sandbox."""
    type: Literal["tool"]
    arguments: Any


class QuestionsSubject(TypedDict):
    """The model asks. Give `allow` with `answers`, or `deny` to pass over the questions."""
    type: Literal["questions"]
    questions: "list[UserQuestion]"


class PlanSubject(TypedDict):
    """A plan in Markdown. `allow` ends plan mode, and the turn goes on in `mode` unless the answer names another."""
    type: Literal["plan"]
    plan: str
    mode: "Mode"


class FormSubject(TypedDict):
    """An MCP server asks. Give `allow` with `values`, or `deny` to decline."""
    type: Literal["form"]
    server: str
    message: str
    fields: "list[FormField]"


class LinkSubject(TypedDict):
    """An MCP server asks the person to open a page. `allow` says that they do; Horon opens nothing."""
    type: Literal["link"]
    server: str
    message: str
    url: str


Subject: TypeAlias = CommandSubject | ReadSubject | WriteSubject | FetchSubject | HostSubject | ToolSubject | QuestionsSubject | PlanSubject | FormSubject | LinkSubject
"""Exactly what would happen, or what the model wants to know. Paths are real: links are resolved."""


Access: TypeAlias = Literal["sandbox", "network", "full"]
"""What a command could reach."""


class FileDiff(TypedDict):
    path: str
    """Absolute."""
    change: "FileChange"
    added: int
    removed: int
    patch: str | None
    """Unified hunks, from the first `@@`. Null for a binary file or a diff too large to show."""


FileChange: TypeAlias = Literal["added", "modified", "deleted"]


class UserQuestion(TypedDict):
    """It can always be answered in free text."""
    text: str
    choices: list[str]
    multiple: bool
    """Whether several choices can hold at once."""


class FormField(TypedDict):
    name: str
    """Its key in the answer's `values`."""
    title: str | None
    description: str | None
    kind: "FieldKind"
    required: bool
    default: Any
    """It holds unless the answer has a value."""
    choices: "list[FormChoice]"
    """Of `choice` and `choices`."""
    format: str | None
    """Of `text`: `email`, `uri`, `date` or `date-time`."""
    minimum: float | None
    """The limits on a number, on the characters of a text, or on how many are chosen."""
    maximum: float | None


FieldKind: TypeAlias = Literal["text", "number", "integer", "boolean", "choice", "choices"]


class FormChoice(TypedDict):
    value: str
    label: str


class PlanStep(TypedDict):
    text: str
    status: "StepStatus"


StepStatus: TypeAlias = Literal["pending", "active", "done"]


class Usage(TypedDict):
    """Tokens as the endpoint reported them, or as estimated where it reported none."""
    input_tokens: int
    cached_tokens: int
    """The part of the input that came from the endpoint's cache."""
    output_tokens: int
    """Reasoning included."""
    cost_usd: float | None
    """In US dollars. Null if the price of any part is unknown."""
    known_cost_usd: float
    """The cost of the parts whose price is known, and so the least that the whole has cost."""


class ContextUse(TypedDict):
    """How full the model's window is."""
    tokens: int
    window: int
    guessed: bool
    """Whether `window` is only a guess, because nothing names one for this model at this endpoint."""


class SessionLosses(TypedDict):
    losses: "list[Loss]"
    worktree_left: str | None
    """The session's folder, if that is in a worktree that Horon made. The worktree and its branch stay."""


class Loss(TypedDict):
    """One kind of thing that an action destroys."""
    summary: str
    """Such as "2 untracked files"."""
    items: list[str]
    """The things themselves, or the first 1,000."""


class Accepted(TypedDict):
    after: int
    """Subscribe after this to see all that the call brings about."""


class HistoryPage(TypedDict):
    events: "list[Event]"
    """Oldest first."""
    before: int | None
    """Pass this to get the older page; null at the start of the session."""
    last_seq: int
    """Subscribe after this to miss nothing since the latest page."""


class TurnStartedEvent(TypedDict):
    """A turn began. The messages that it answers follow."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["turn_started"]
    profile: str
    model: str
    mode: "Mode"


class UserMessageEvent(TypedDict):
    """A prompt reached the conversation, and so left the queue if it was there."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["user_message"]
    id: str
    text: str
    images: "list[Image]"
    expanded: NotRequired[str | None]
    """What the model got in place of `text`, if that names a command or has resources."""


class AssistantMessageEvent(TypedDict):
    """A reply, which replaces the one in flight: whole, unless its turn was stopped. If the output limit `cut` it short,
    the next one continues it."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["assistant_message"]
    text: str
    reasoning: str
    calls: "list[ToolCall]"
    cut: bool
    usage: "Usage"
    context: "ContextUse | None"
    answered_by: "AnsweredBy | None"
    """Null unless it came through a router."""


class SpentEvent(TypedDict):
    """Tokens were used outside this session's replies. `purpose` is `worker`, `title`, `compaction`, `commit`, `image`,
    or `unfinished` for a reply that broke off, was stopped or was no answer. The session's usage is the sum of these and the replies."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["spent"]
    purpose: str
    usage: "Usage"


class ToolStartedEvent(TypedDict):
    """A call was permitted and is running."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["tool_started"]
    call: str
    name: str


class WorkerStartedEvent(TypedDict):
    """A running call has started a worker, a session that can be followed like any other."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["worker_started"]
    call: str
    worker: "SessionId"


class ToolFinishedEvent(TypedDict):
    """A call ended, whether or not it started. `output` is what the model is told."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["tool_finished"]
    call: str
    name: str
    status: "ToolStatus"
    output: str
    view: "ToolView | None"
    duration_ms: int
    words: "ResultWords"


class ApprovalRequestedEvent(TypedDict):
    """An approval, the model's questions or its plan waits for `approval.answer`."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["approval_requested"]
    approval: "Approval"


class ApprovalResolvedEvent(TypedDict):
    """A question is closed. `decision` is null if its turn ended first."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["approval_resolved"]
    approval: str
    decision: "Decision | None"


class TurnEndedEvent(TypedDict):
    """A turn is over, and so is any reply in flight. `usage` includes its workers, summaries and images."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["turn_ended"]
    status: "TurnStatus"
    error: "Failure | None"
    usage: "Usage"
    changed_files: list[str]
    """What file tools, commands and workers changed, with at most 1,000 files for one command."""
    refusals: list[str]
    """What was denied, a sentence each."""
    answer: str | None
    """The turn's answer, where that is not just its last reply: one from before the reminder to check edits still counts."""
    output: str | None
    """The text of the JSON answer, if the turn had an `output_schema` and completed."""


class PromptQueuedEvent(TypedDict):
    """A prompt joined the queue, or the queued one with its id was changed."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["prompt_queued"]
    prompt: "QueuedPrompt"


class PromptWithdrawnEvent(TypedDict):
    """A prompt left the queue unsent."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["prompt_withdrawn"]
    id: str


class SettingsChangedEvent(TypedDict):
    """The session's settings are now these."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["settings_changed"]
    settings: "Settings"


class CompactedEvent(TypedDict):
    """The model now gets a shorter history. `summary` is null if dropping old tool results was enough."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["compacted"]
    summary: str | None
    tokens_before: int
    context: "ContextUse"


RewoundEvent = TypedDict("RewoundEvent", {"session": "SessionId", "seq": int | None, "time": int, "type": Literal["rewound"], "from": int})
"""Forget the conversation's events from the `seq` in `from` up to this one."""


class FilesChangedEvent(TypedDict):
    """A command, a job or an outside tool changed files or git, and `point` can take that back. `paths` are the first 1,000."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["files_changed"]
    call: str
    point: int
    paths: list[str]


class FilesRestoredEvent(TypedDict):
    """A change was taken back, or with `redo` made again."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["files_restored"]
    paths: list[str]
    redo: bool


class WarningEvent(TypedDict):
    """Something that the person should know, such as a damaged record or a parameter that the endpoint refused."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["warning"]
    text: str


class HookRanEvent(TypedDict):
    """A hook has ended."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["hook_ran"]
    run: "HookRun"


class ReplyStartedEvent(TypedDict):
    """Not stored. A request went to the model: drop any partial reply. After a reconnect or a catch-up the same `reply`
    comes again, followed by its text from the start."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["reply_started"]
    reply: str


class TextDeltaEvent(TypedDict):
    """Not stored. More of the reply's text."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["text_delta"]
    text: str


class ReasoningDeltaEvent(TypedDict):
    """Not stored. More of the reply's reasoning."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["reasoning_delta"]
    text: str


class CallDraftingEvent(TypedDict):
    """Not stored. The model is writing a call to this tool."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["call_drafting"]
    name: str
    title: str
    """The same in words: "Preparing a command". Empty from an earlier daemon."""


class RetryingEvent(TypedDict):
    """Not stored. The request failed and is sent again after `delay_ms`: drop any partial reply."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["retrying"]
    attempt: int
    max_attempts: int
    delay_ms: int
    reason: str


class CompactingEvent(TypedDict):
    """Not stored. The history is being shortened."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["compacting"]


class HookStartedEvent(TypedDict):
    """Not stored. A hook is running, until its `hook_ran` or the end of the turn."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["hook_started"]
    event: str
    command: str
    call: str | None


class ToolOutputEvent(TypedDict):
    """Not stored. More output of a running call, starting `offset` UTF-8 bytes into all that it has printed. A flood is
    thinned, and after a reconnect the latest output comes again."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["tool_output"]
    call: str
    offset: int
    text: str


class SubscriptionEndedEvent(TypedDict):
    """Not stored. No more events come, as when the session was deleted. The SDKs raise `error`."""
    session: "SessionId"
    seq: int | None
    """Rises within a session, with gaps. Null for events that are not stored."""
    time: int
    type: Literal["subscription_ended"]
    error: "Failure"


Event: TypeAlias = TurnStartedEvent | UserMessageEvent | AssistantMessageEvent | SpentEvent | ToolStartedEvent | WorkerStartedEvent | ToolFinishedEvent | ApprovalRequestedEvent | ApprovalResolvedEvent | TurnEndedEvent | PromptQueuedEvent | PromptWithdrawnEvent | SettingsChangedEvent | CompactedEvent | RewoundEvent | FilesChangedEvent | FilesRestoredEvent | WarningEvent | HookRanEvent | ReplyStartedEvent | TextDeltaEvent | ReasoningDeltaEvent | CallDraftingEvent | RetryingEvent | CompactingEvent | HookStartedEvent | ToolOutputEvent | SubscriptionEndedEvent


class ToolCall(TypedDict):
    id: str
    """Unique in the session."""
    name: str
    arguments: Any
    """As the model wrote them; a string if that was not JSON."""
    words: "CallWords"


class CallWords(TypedDict):
    """A call as one line: a verb, `subject` and `place`, as in "Searched for `TODO` in src". If the verbs are empty, show
    the tool's name."""
    kind: "CallKind"
    asked: str
    """The verb for a call that has not started, or was not carried out: "Edit", "Wait for job 2 to print"."""
    doing: str
    """The verb while it runs: "Editing"."""
    done: str
    """The verb once it was carried out: "Edited"."""
    subject: str
    """What it is about, if the verb does not say it all. A path in the session's folder is relative to that."""
    literal: bool
    """Whether `subject` is code: a command, a pattern or keys."""
    place: str
    """Such as "in src". Empty for the session's folder."""


CallKind: TypeAlias = Literal["command", "worker", "read", "search", "edit", "job", "plan", "proposal", "question", "web", "image", "mcp", "other"]
"""What a call does, for choosing its icon or its layout."""


class AnsweredBy(TypedDict):
    """The account of a router that gave a reply, in the router's words."""
    account: str
    model: str | None
    """The model's name at that account."""


ToolStatus: TypeAlias = Literal["ok", "error", "denied", "interrupted"]


class ReadToolView(TypedDict):
    type: Literal["read"]
    path: str
    first_line: int
    last_line: int


class ImageToolView(TypedDict):
    """`path` is empty for an image that is no file."""
    type: Literal["image"]
    path: str
    image: "Image"


class EditToolView(TypedDict):
    type: Literal["edit"]
    diff: "FileDiff"


class PatchToolView(TypedDict):
    """Of `apply_patch`. A file that it moves is there twice: as deleted, and as added."""
    type: Literal["patch"]
    diffs: "list[FileDiff]"


class CommandToolView(TypedDict):
    """`exit_code` is null if the command was ended or goes on as `job`."""
    type: Literal["command"]
    exit_code: int | None
    sandboxed: bool
    job: int | None


class MatchesToolView(TypedDict):
    type: Literal["matches"]
    count: int


class PlanToolView(TypedDict):
    type: Literal["plan"]
    steps: "list[PlanStep]"


class AnswersToolView(TypedDict):
    """What the person answered to `ask_user`."""
    type: Literal["answers"]
    answers: "list[Answered]"


class ApprovedPlanToolView(TypedDict):
    """The plan that the person approved, and the mode that they chose."""
    type: Literal["approved_plan"]
    plan: str
    edited: bool
    mode: "Mode"


ToolView: TypeAlias = ReadToolView | ImageToolView | EditToolView | PatchToolView | CommandToolView | MatchesToolView | PlanToolView | AnswersToolView | ApprovedPlanToolView
"""What a result's card shows beside its output."""


class Answered(TypedDict):
    question: str
    answer: list[str]
    """Empty if the question was skipped."""


class ResultWords(TypedDict):
    """What came of a call. Its line is now `verb`, the call's `subject` and `place`, `failure` and `outcome`."""
    verb: str
    """The verb that now holds: `done` if the call was carried out, as a command that exited with an error was, and else
    `asked`. A result can also have a more exact one: "Created", "Deleted"."""
    failure: str
    """What went wrong: "exit 1", "failed"."""
    outcome: str
    """What else came of it: "3 matches", "in the background as job 2", "denied". An edit's lines are
    counted in its `view`."""


Decision: TypeAlias = Literal["allow", "deny", "always"]


class Failure(TypedDict):
    """Why a call or a turn failed."""
    code: "ErrorCode"
    message: str
    """The cause and the next step."""


ErrorCode: TypeAlias = Literal["parse_error", "invalid_request", "method_not_found", "invalid_params", "internal", "unsupported_protocol", "reloading", "forbidden", "too_large", "not_found", "busy", "conflict", "storage", "config", "no_model", "auth", "keychain", "unreachable", "asleep", "wrong_path", "unknown_model", "no_tool_support", "rate_limited", "quota", "context_overflow", "provider", "cost_limit", "stuck", "output_schema", "git", "hook", "behind"]


class HookRun(TypedDict):
    event: str
    """Such as `PreToolUse`."""
    command: str
    call: str | None
    """The tool call that it ran for."""
    outcome: "HookOutcome"
    verdict: str
    """The outcome in words, to follow "PreToolUse hook": "passed", "blocked the call". Empty from an earlier daemon."""
    output: str
    """What it had to say, or why it failed. Masked and capped."""
    duration_ms: int


HookOutcome: TypeAlias = Literal["passed", "blocked", "failed"]


class SearchHits(TypedDict):
    hits: "list[SearchHit]"
    """One for each session that matches, the latest updated first."""


class SearchHit(TypedDict):
    session: "SessionInfo"
    seq: int
    excerpt: str


class Text(TypedDict):
    text: str


class Blob(TypedDict):
    data: str
    """Base64."""


class Restored(TypedDict):
    paths: list[str]
    """The first 1,000. A git folder counts as one."""
    overwritten: list[str]
    """Where `force` overwrote somebody's change."""
    unlisted: NotRequired[int | None]
    """How many more paths there are, if any."""
    not_covered: NotRequired[list[str]]
    """A sentence for each thing that could not be brought back, if any."""


class Points(TypedDict):
    points: "list[Point]"
    """Oldest first."""
    undo: int | None
    """The point that `session.undo` would take back."""
    redo: int | None
    """The point that `session.redo` would make again."""
    not_covered: list[str]
    """A sentence for each of the first things in the project that no point covers, build output aside."""


class Point(TypedDict):
    """One change to a session's files."""
    id: int
    """Rises within a session."""
    time: int
    kind: "PointKind"
    turn: int
    """The `seq` of its turn's `turn_started`. What the person did counts to the turn of the point before it."""
    call: str | None
    label: str
    """The start of the command line, or the tool's name."""
    target: int | None
    """For a `restore`, the point that it went back to."""
    paths: list[str]
    """The first 20 files that it changed. If it changed none, the folders."""
    files: int
    """How many they are in all."""
    git: list[str]
    """What it changed in git, such as `index`, `stash` or `branch main`."""
    undone: bool
    """Whether it has been taken back."""
    not_covered: list[str]
    """A sentence for each of the first things that it changed and cannot bring back."""


PointKind: TypeAlias = Literal["edit", "command", "unattributed", "restore", "forced", "damaged"]


class PointChanges(TypedDict):
    files: "list[FileDiff]"
    """The first 200."""


class Edits(TypedDict):
    edits: "list[Edit]"
    """Oldest first."""


class Edit(TypedDict):
    """One file-writing call."""
    call: str
    turn: int
    """The `seq` of its turn's `turn_started`."""
    files: "list[FileDiff]"
    undone: bool


class Catalog(TypedDict):
    prompt: str
    """The system prompt of the default agent."""
    tools: "list[ToolSpec]"
    """Horon's own tools."""
    agents: "list[AgentType]"
    """`horton` first, then by name."""
    skills: "list[Skill]"
    commands: "list[PromptCommand]"
    """What `/name` expands, apart from skills and MCP prompts."""
    instructions: list[str]
    """The paths of the instruction files and rules that a session here is given, at once or when it touches a file that
    they are for, with those that they import."""
    left_out: "list[LeftOut]"
    """What was found and is not used, in whole or in part."""
    warnings: list[str]
    """A sentence for each file among `left_out` that needs mending. It begins with the file's path."""


class ToolSpec(TypedDict):
    """A tool as the model is told of it."""
    name: str
    """1 to 64 letters, digits, `_` and `-`."""
    description: str
    parameters: Any
    """A JSON Schema of type `object`."""


class AgentType(TypedDict):
    name: str
    description: str
    prompt: str
    """For a paired device it is empty, unless the type is built in or the project's."""
    model: str | None
    tools: list[str] | None
    """Null for all tools."""
    path: str | None
    """Null for the built-in type."""


class Skill(TypedDict):
    name: str
    description: str
    path: str
    """Of its `SKILL.md`."""
    argument_hint: str | None
    user_only: bool
    """The model is not told of it, so only `/name` uses it."""
    model_only: bool
    """`/name` does not use it."""


class PromptCommand(TypedDict):
    """A file whose text a message that begins with `/name` stands for."""
    name: str
    description: str
    argument_hint: str | None
    """How its arguments are written, such as `[issue]`."""
    path: str


class LeftOut(TypedDict):
    path: str
    reason: str


class Hooks(TypedDict):
    hooks: "list[Hook]"
    left_out: "list[LeftOut]"
    """Those that were found and never run."""


class Hook(TypedDict):
    event: str
    """Such as `PreToolUse`."""
    matcher: str | None
    """Null if it runs at every such event."""
    command: str
    """With secrets masked."""
    timeout_seconds: int
    path: str
    """Of the file that it is in."""
    of_project: bool
    """Whether it is the project's own."""
    sandboxed: bool
    """Whether it runs in the sandbox: a project's own does, and so does one of the home that runs the project's code."""
    untrusted: bool
    """It does nothing until the project's files are trusted."""


class Jobs(TypedDict):
    jobs: "list[Job]"


class Job(TypedDict):
    id: int
    command: str
    started: int
    running: bool
    exit_code: int | None
    output: str
    """The end of what it has printed."""
    omitted_bytes: int
    """How many bytes it printed before `output`."""
    output_file: str | None
    """If some are omitted, the file that has the output from its start, up to 64 MiB."""
    terminal: str | None
    """The id of its terminal, while it has one."""
    ports: "list[JobPort]"
    """The TCP ports that it listens on. Only Linux tells."""


class JobPort(TypedDict):
    port: int
    url: str | None
    """Where the person reaches it. It is null for a port in the sandbox until `job.open` forwards it."""


class OpenedPort(TypedDict):
    job: int
    port: int
    """The port on the person's loopback."""
    url: str


class Rules(TypedDict):
    rules: "list[Rule]"


class Rule(TypedDict):
    rule: str
    deny: bool
    source: "RuleSource"


RuleSource: TypeAlias = Literal["saved", "config", "project", "claude"]


class Trust(TypedDict):
    project: str
    files: "list[TrustFile]"
    """Empty if the project has nothing to trust."""
    digest: str
    """Of those files' names and content."""
    trusted: bool


class TrustFile(TypedDict):
    path: str
    text: str


class EgressPage(TypedDict):
    entries: "list[EgressEntry]"
    """Oldest first."""
    before: int | None
    """Pass this to get the older page; null at the start."""
    hosts: "list[HostTotal]"
    """Totals over the whole ledger."""


class EgressEntry(TypedDict):
    id: int
    time: int
    purpose: str
    """`turn`, `title`, `compaction`, `models`, `command`, `telemetry`, `sync` and so on."""
    method: str
    url: str
    """Without credentials."""
    host: str
    bytes: int
    """The size of the body, or all that a connection sent."""
    unsent: str | None
    """Why it never connected, in which case nothing of it left."""
    files: list[str]
    """The files whose content it is known to carry. The output of a command or an MCP server may hold that of others."""
    masked: int
    """How many secrets were masked in it."""
    secrets: list[str]
    """Their names."""
    connection: "Connection | None"
    """Only with the purpose `command`. Then `url` names no path, and there is no body."""
    router: bool
    """Whether `host` is a router, so that the request may have gone on from there."""
    sent_to: "list[Onward] | None"
    """Where the router sent it on to, in order. Empty if the router answered by itself, and null if it has not said."""


class Connection(TypedDict):
    """A connection that a command made through the proxy. What it carried is not kept."""
    command: str
    """The start of the command line, masked."""
    received: int | None
    """In bytes. It is null, and the entry's `bytes` is 0, while the connection is open or if the daemon crashed meanwhile."""
    failure: str | None
    """Why the host could not be reached, or why there are no counts."""


class Onward(TypedDict):
    """An account to which a router sent a request on, in the router's words."""
    account: str
    host: str


class HostTotal(TypedDict):
    host: str
    requests: int
    """Those that connected. A command's connection counts as one."""
    unsent: int
    """Those that never connected, and so sent nothing."""
    bytes: int
    """What was sent."""
    router: bool
    """Whether it is a router, so that what it was sent may have gone on from there."""
    sent_to: "list[OnwardTotal]"
    """Where it says that it sent requests on to, in the order of first use."""


class OnwardTotal(TypedDict):
    account: str
    host: str
    requests: int


class EgressRequest(TypedDict):
    entry: "EgressEntry"
    body: str | None
    """Null for a connection, and for an upload, of which only the hash is kept."""
    base64: bool
    """Whether `body` is base64, because it was not UTF-8."""
    sha256: str
    new_start: int
    """The bytes from `new_start` up to `new_end` differ from the previous request with this purpose."""
    new_end: int


class Telemetry(TypedDict):
    disabled_by: list[str]
    """The opt-outs in force for this client: variables' names, or `no_telemetry`. Empty means on."""
    endpoint: str | None
    """Without one, nothing is sent."""
    share_transcripts: bool
    pending: Any
    """The body that would be sent next."""


class Cloud(TypedDict):
    destination: "CloudDestination | None"
    last_sync: int | None
    """Null if there was none to this destination, or the cache was cleared since."""
    pending: "CloudAmount"
    """What the next sync is expected to copy."""


class FolderCloudDestination(TypedDict):
    kind: Literal["folder"]
    path: str
    """Absolute."""


class S3CloudDestination(TypedDict):
    """Its keys are the client's `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and `AWS_SESSION_TOKEN`."""
    kind: Literal["s3"]
    bucket: str
    endpoint: NotRequired[str | None]
    """Left out, Amazon's."""
    region: NotRequired[str | None]
    """`us-east-1` by default."""
    prefix: NotRequired[str | None]
    """A folder in the bucket."""


CloudDestination: TypeAlias = FolderCloudDestination | S3CloudDestination
"""Where `cloud.sync` copies sessions to."""


class CloudAmount(TypedDict):
    sessions: int
    files: int
    bytes: int


class CloudSynced(TypedDict):
    copied: "CloudAmount"
    problems: list[str]
    """For each session that was left out, why."""


class Config(TypedDict):
    """The config in force, which is the last good one if the file is broken."""
    path: str
    error: str | None
    """Line and cause, if the file is broken."""
    warnings: list[str]
    default_provider: str | None
    max_turn_cost: float | None
    """`provider.max_turn_cost`, in US dollars."""
    profiles: "list[Profile]"
    generate_image: bool
    """`tools.generate_image`. The tool also needs the profile's `image_model`."""
    search_key_in_env: bool
    """Whether this client's environment has `BRAVE_SEARCH_API_KEY`."""
    plugins: "list[Plugin]"
    """Those that the config names or that have a library in the home, by name."""


class Profile(TypedDict):
    name: str
    former_names: list[str]
    """The names that it had before, which still mean it."""
    preset: str | None
    """The name of the preset that it was made from."""
    base_url: str
    api: str
    """The format of its requests: `chat`, `responses` or `messages`."""
    auth: str
    """`bearer`, `header` or `none`."""
    auth_header: str | None
    api_key_env: str | None
    key_in_env: bool
    """Whether this client's environment has that variable."""
    api_key_command: str | None
    default_model: str | None
    """Its own, else the one under `[provider]`."""
    worker_model: str | None
    """`roles.worker`."""
    image_model: str | None
    """`roles.image`."""
    context_window: int | None
    local_model: str | None
    """If Horon runs the model itself, its file or its name on Hugging Face."""
    router: bool
    """Whether it stands for the running router, whose address and token are found. Then `base_url` is only a name."""


class Plugin(TypedDict):
    name: str
    enabled: bool
    """Whether the config names it. Only then is it loaded."""
    library: str | None
    """The path of its library, or null if there is none."""


class McpServers(TypedDict):
    servers: "list[McpServerInfo]"


class McpServerInfo(TypedDict):
    name: str
    source: "McpSource"
    target: str
    """The command line or the URL, with variables unexpanded and secrets masked."""
    status: "McpStatus"
    error: str | None
    """Why it failed."""
    tools: list[str]
    """Its tools as the model and the rules name them, once they are known."""
    signed_in: bool
    """Whether Horon holds a sign-in for it."""
    callback_port: int | None
    """The loopback port on which its sign-in should end: its definition's, else the last one used. If that is taken, try
    another: `mcp.login` says whether it will do."""


McpSource: TypeAlias = Literal["config", "project"]


McpStatus: TypeAlias = Literal["starting", "running", "failed", "stopped", "untrusted", "needs_login"]


class McpDefinition(TypedDict):
    """The keys of `[mcp.NAME]` that say how the server is reached, with `${VARIABLE}` as it is written."""
    command: NotRequired[str | None]
    args: NotRequired[list[str]]
    env: NotRequired[dict[str, str]]
    url: NotRequired[str | None]
    headers: NotRequired[dict[str, str]]
    bearer_token_env: NotRequired[str | None]


class McpOffers(TypedDict):
    prompts: "list[McpPrompt]"
    resources: "list[McpResource]"


class McpPrompt(TypedDict):
    server: str
    command: str
    """What follows the `/` in a message that uses it."""
    description: str
    argument_hint: str | None
    """How its arguments are written, such as `<city> [state]`."""


class McpResource(TypedDict):
    server: str
    uri: str
    name: str
    description: str
    template: bool
    """Whether `uri` has parts in braces for the person to fill in."""


class McpLoginPage(TypedDict):
    url: str


class Setups(TypedDict):
    setups: "list[FoundSetup]"


class FoundSetup(TypedDict):
    agent: str
    """`claude`, `codex` or `opencode`."""
    title: str
    """Such as `Claude Code`."""
    path: str


class ImportReport(TypedDict):
    items: "list[ImportItem]"


ImportItem = TypedDict("ImportItem", {"kind": "ImportKind", "name": str, "from": str, "status": "ImportStatus", "detail": str})


ImportKind: TypeAlias = Literal["instructions", "rule", "mcp_server", "hook", "command", "skill", "agent_type", "session", "setting"]


ImportStatus: TypeAlias = Literal["copied", "new", "present", "left_out"]


class Presets(TypedDict):
    presets: "list[Preset]"


class Preset(TypedDict):
    """A known provider. `preset = "name"` in a profile fills in the rest."""
    name: str
    label: str
    base_url: str
    """From `provider.discover`, the address that answered. If that is not the usual one, a profile must name it."""
    needs_base_url: bool
    """Whether `base_url` is only an example, as each account has an address of its own."""
    api: str
    """The format of its requests: `chat`, `responses` or `messages`."""
    api_key_env: str | None
    """Null if it needs no key."""
    key_in_env: bool
    """Whether this client's environment has that variable."""
    local: bool
    """Whether it runs on this computer."""
    router: bool
    """Whether it is the router, which passes requests on to providers. Then `base_url` is only a name."""
    running: bool
    """Whether it is known to run: the router if it does, and all that `provider.discover` gives."""


class Models(TypedDict):
    models: "list[Model]"


class Model(TypedDict):
    id: str
    context_window: int | None
    """The endpoint's, else the catalogue's."""
    price: "Price | None"
    """Null if it is unknown."""
    images: bool | None
    """Whether it takes images. Null if that is unknown."""


class Price(TypedDict):
    """In US dollars for a million tokens. Very long requests may cost more."""
    input: float
    cached: float
    """Of input that comes from the endpoint's cache."""
    output: float


class ModelChoice(TypedDict):
    profile: str | None
    """Null for an endpoint that is named by its URL alone."""
    model: str
    efforts: list[str]
    """The levels of effort to offer, the least first: those that the model is known to have, else all. Empty for a
    model that is known not to reason."""


class ProviderTested(TypedDict):
    warnings: list[str]
    """What will hinder the work although the test passed, such as a window that is too small, each with its remedy."""


class UsageReport(TypedDict):
    total: "Usage"
    days: "list[UsageRow]"
    """Every day of the period, oldest first, named like `2026-01-31`."""
    models: "list[UsageRow]"
    """The most costly first. Each is named `MODEL at ENDPOINT`."""
    projects: "list[UsageRow]"
    """The most costly first. Each is named by its path."""


class UsageRow(TypedDict):
    name: str
    usage: "Usage"


class Local(TypedDict):
    problem: str | None
    """Why no model can be run here yet; null if one can."""
    install: str | None
    """The command that installs `llama-server`, if that is what is missing."""
    memory_bytes: int
    suggested: str
    """A model that calls tools well and fits that memory, as a `local_model`."""
    suggested_bytes: int
    """About how large its download is."""
    context_window: int
    """A `context_window` that fits beside it."""


class Download(TypedDict):
    ready: bool
    done_bytes: int
    total_bytes: int
    """Zero until it is known."""


class AuthStatus(TypedDict):
    profiles: "list[KeyStatus]"


class KeyStatus(TypedDict):
    profile: str
    source: "KeySource"
    problem: "Failure | None"
    """Why there is no key, if one is needed."""


KeySource: TypeAlias = Literal["not_needed", "environment", "command", "keychain", "router", "missing"]
"""`router` is the token of the running router."""


class Remote(TypedDict):
    account: "Account | None"
    """Null while nobody is signed in."""
    login: "PendingLogin | None"
    """The sign-in that waits for its approval in a browser, or that has failed."""
    name: str
    """What the account's other devices call this computer."""
    published: bool
    """Whether paired devices can reach this computer."""
    online: bool
    """Whether the connection to the relay is open."""
    problem: "Failure | None"
    """Why it is not, while it should be."""
    projects: list[str]
    """The folders whose sessions paired devices can see."""
    devices: "list[PairedDevice]"
    """The devices that may reach this computer."""
    computers: "list[PairedComputer]"
    """The computers that this one may reach."""


class Account(TypedDict):
    url: str
    """The address of the deployment."""
    email: str
    token_file: str | None
    """The owner-only file that holds the token, or null if the keychain does."""


class PendingLogin(TypedDict):
    page: str
    """The page on which to approve it."""
    code: str
    """The code that this page must show."""
    expires: int
    error: "Failure | None"
    """Why it ended without an account. Null while it waits."""


class PairedDevice(TypedDict):
    id: str
    name: str
    """The device's own words: show them as text."""
    platform: str
    paired: int
    connected: bool
    """Whether it has a connection to this computer now."""
    administer: bool
    """Whether it may reach every project, change the set-up and grant full access."""
    push: bool
    """Whether it gets notifications."""


class PairedComputer(TypedDict):
    id: str
    name: str
    """The computer's own words: show them as text."""


class LoggedOut(TypedDict):
    problem: str | None
    """Why the deployment could not be told. The token is gone from this computer all the same."""


class Pairing(TypedDict):
    link: str
    """It holds a secret."""
    qr: list[str]
    """The link as a QR code without its margin: a row each, with `1` for a dark square and `0` for a light one."""
    expires: int


class Rights(TypedDict):
    computer: str
    """The computer's name."""
    device: str | None
    """The caller's id as a paired device, or null if it came through the local socket."""
    administer: bool
    """Whether it may reach every project, change the set-up and grant full access."""
    projects: list[str]
    """The folders that are shared with paired devices."""
    push: bool
    """Whether it gets notifications."""


class Folders(TypedDict):
    path: str | None
    """The folder, with its links resolved. Null for the list of shared folders."""
    parent: str | None
    """Null at the top of what the caller may see."""
    home: str
    """The person's home on that computer."""
    folders: list[str]
    """Absolute paths, by name, hidden ones included: the first 1,000."""
    unlisted: int
    """How many more there are."""


class Paths(TypedDict):
    paths: list[str]
    """Relative to `cwd`, best first."""


class GitStatus(TypedDict):
    root: str | None
    """Null outside a repository."""
    branch: str | None
    """Null on a detached head."""
    base: str | None
    """The branch that this one is compared with and merged into."""


class GitDiff(TypedDict):
    files: "list[FileDiff]"
    state: "TreeState | None"
    """Null unless it was asked for."""


class TreeState(TypedDict):
    """What a working tree held when it was compared. Pass it on unchanged."""
    branch: NotRequired[str | None]
    head: NotRequired[str | None]
    files: dict[str, str]
    """A fingerprint of each uncommitted file, by its path from the root."""


class Committed(TypedDict):
    commit: str
    unchanged: NotRequired[bool]
    """From `worktree.merge`: the base had all of the branch already, so nothing was merged."""
    edited_by_hooks: NotRequired[list[str]]
    """The files that a hook edited before they went in, from the repository's root."""
    warning: NotRequired[str | None]
    """What went wrong after the commit was made, such as a `post-commit` hook that failed."""


class CommitPreview(TypedDict):
    all: "CommitContent | None"
    """For the scope `all`. Null while git is in the middle of something, or if there are too many files to list."""
    staged: "CommitContent"
    """For the scopes `staged` and `merge`."""
    operation: "GitOperation | None"
    """What git is in the middle of."""
    message: str | None
    """The message that git proposes for the merge in progress."""
    hooks: "list[GitHook]"
    """The hooks that would run, in their order."""
    signed: bool
    """Whether git is set up to sign the commit."""


class CommitContent(TypedDict):
    files: "list[FileDiff]"
    """They have no patches."""
    state: "TreeState"
    """For `shown` in `git.commit`."""


GitOperation: TypeAlias = Literal["merge", "rebase", "cherry_pick", "revert", "am"]
"""Something that git has begun and not finished."""


class GitHook(TypedDict):
    name: str
    """Such as `pre-commit`."""
    sandboxed: bool


class WorktreeLosses(TypedDict):
    losses: "list[Loss]"
    """The work that exists nowhere else. Without any, the removal needs no force."""
    jobs: list[str]
    """The commands of the jobs that would be stopped, and the terminals that would be closed."""
    digest: str
    """Stands for exactly these losses."""


class GitChanges(TypedDict):
    files: "list[GitFile]"
    """By path, up to 10,000. A file that is partly staged is there twice."""
    unlisted: int
    """How many more there are. Untracked files are the first to be left out."""


class GitFile(TypedDict):
    """How a file differs in one area."""
    path: str
    """Absolute."""
    area: "GitArea"
    change: "FileChange"
    kind: "GitFileKind"
    added: int
    removed: int
    executable: bool | None
    """Whether the file is now executable, if that has changed."""
    fingerprint: str
    """Stands for the file's name and for both sides of the change."""


GitArea: TypeAlias = Literal["conflicted", "staged", "unstaged", "branch"]


GitFileKind: TypeAlias = Literal["text", "binary", "submodule", "link", "large", "filtered", "repository", "unreadable"]
"""Only text and links have lines to show."""


class GitPatch(TypedDict):
    patches: "list[FilePatch]"
    """One for each area in which a path differs."""


class FilePatch(TypedDict):
    file: "GitFile"
    patch: str | None
    """Unified hunks, from the first `@@`. Null if the file's kind has no lines, or the patch is over 256 KiB."""
    by_hunk: bool
    """Whether its hunks can be staged, unstaged or reverted one by one."""


class Reverted(TypedDict):
    point: int
    """Pass it to `session.undo` to have the changes back."""
    not_covered: list[str]
    """A sentence for each thing that the point cannot bring back."""


class MergeOutcome(TypedDict):
    result: "MergeResult"
    warning: str | None
    """What went wrong on the way: why the result is `uncommitted`, or a `post-merge` hook that failed."""


MergeResult: TypeAlias = Literal["unchanged", "merged", "conflicts", "uncommitted"]


class Conflicts(TypedDict):
    operation: "GitOperation | None"
    """Conflicts can also be there without one, as after `git stash pop`."""
    ours: str
    """The name of the side that was checked out, such as a branch's. It is empty if nothing is going on."""
    theirs: str
    """The name of the side that is brought in."""
    files: "list[ConflictedFile]"
    """The first 200 files that are not resolved."""
    unlisted: int
    """How many more there are."""
    resolved: "list[ResolvedFile]"
    """The first 200 files that had conflicts and are resolved."""
    needs_terminal: str | None
    """Why `git.continue` would refuse this rebase, cherry-pick or revert, even with no conflict left."""
    abort: "AbortPreview | None"
    """What `git.abort` would do."""


class ConflictedFile(TypedDict):
    path: str
    """From the repository's root."""
    in_ours: bool
    """Whether our side has the file. If not, to keep that side is to delete it."""
    in_theirs: bool
    content: "ConflictContent"
    hunks: "list[ConflictHunk]"
    """The conflicts that are marked in a text file."""
    digest: str
    """Stands for the file as it is now."""


ConflictContent: TypeAlias = Literal["text", "unclear", "binary", "too_large", "missing"]


class ConflictHunk(TypedDict):
    line: int
    """The line of its first marker, from 1."""
    before: str
    """Up to three lines before it."""
    ours: str
    theirs: str
    after: str
    """Up to three lines after it."""
    editable: bool
    """False if the sides are not UTF-8, so that the text given here is not exactly theirs."""


class ResolvedFile(TypedDict):
    path: str
    """From the repository's root."""
    digest: str
    """Stands for the file as it is now."""


class AbortPreview(TypedDict):
    discarded: "Loss"
    """The files that are reset, with all that was done to them since the last commit."""
    kept: "Loss"
    """The files with other uncommitted changes, which stay."""
    digest: str
    """Stands for the discarded files as they are now."""


class Continued(TypedDict):
    finished: bool
    """False if git has stopped at a later step."""
    warning: str | None
    """What went wrong on the way without stopping git."""


class Upstream(TypedDict):
    remotes: list[str]
    """The names of the repository's remotes."""
    branch: str | None
    """Null on a detached head."""
    push: "PushPreview | None"
    """Null without a remote, a branch or a commit."""


class PushPreview(TypedDict):
    plan: "PushPlan"
    is_new: bool
    """Whether the remote is not known to have the branch yet."""
    is_default: bool
    """Whether it is the remote's default branch."""
    ahead: int
    """How many commits the remote's branch would gain. For a new branch, how many the remote lacks."""
    behind: int
    """How many commits the remote's branch has that this one lacks."""
    commits: "list[CommitSummary]"
    """The newest 100 of those that are ahead."""


class PushPlan(TypedDict):
    """What a push sends, and where to. Pass it to `git.push` unchanged."""
    branch: str
    commit: str
    remote: str
    remote_branch: str
    """The branch's name on the remote."""
    remote_commit: NotRequired[str | None]
    """Where that branch was at the last fetch or push, or null if the remote lacked it. It must still be there."""
    urls: list[str]
    """Where the remote is, without credentials. Git pushes to each."""


class CommitSummary(TypedDict):
    id: str
    subject: str


class Pushed(TypedDict):
    changed: bool
    """False if the remote's branch was at that commit already."""
    warning: str | None
    """What went wrong after the push itself had worked."""


class FetchedUpstream(TypedDict):
    branch: str
    """The remote-tracking branch, such as `origin/main`, for `git.merge`."""
    behind: int
    """How many of its commits the current branch lacks."""


class PullRequestText(TypedDict):
    title: str
    body: str


class PullRequest(TypedDict):
    number: int
    title: str
    url: str | None
    """Null unless it is an http(s) address."""
    state: "PullRequestState"
    base: str
    commit: str
    """The commit that the checks are of."""
    checks: "list[PullRequestCheck]"
    """Failed ones first, then pending ones. At most 500."""
    unlisted: int
    """How many more checks there are."""


PullRequestState: TypeAlias = Literal["open", "draft", "merged", "closed"]


class PullRequestCheck(TypedDict):
    """A check run, such as a job of GitHub Actions, or a plain commit status."""
    id: int | None
    """For `pr.log`. Null for a plain status, which has no log."""
    name: str
    """With its workflow's name, as in `CI / test`."""
    state: "PullRequestCheckState"
    description: str | None
    """What it says of itself, in one line."""
    url: str | None
    """Null unless it is an http(s) address."""


PullRequestCheckState: TypeAlias = Literal["failed", "pending", "cancelled", "passed", "skipped"]


class FoundPullRequest(TypedDict):
    route: "PullRequestRoute"
    bases: list[str]
    """The branches that a new one could be merged into, the likeliest first."""
    pull_request: "PullRequest | None"
    """The open one, or else the latest."""


class PullRequestRoute(TypedDict):
    """Where a branch's pull request comes from and goes to."""
    host: str
    """Such as `github.com`."""
    repository: str
    """The repository that gets it, as `owner/name`."""
    head: str
    """The branch, as `owner:branch` if it is in a fork."""


class CheckLog(TypedDict):
    text: str
    """Its last 256 KiB, without escape sequences and timestamps."""
    omitted_lines: int
    """How many lines came before `text`."""
    excerpt: str
    """The part that tells why it failed, in at most 12 KiB. It says where lines are left out."""


class Worktrees(TypedDict):
    worktrees: "list[WorktreeInfo]"
    """The latest made first."""


class WorktreeInfo(TypedDict):
    branch: str
    """The branch that was made with it, which names it."""
    folder: str | None
    """Null if its folder is gone."""
    base: str | None
    """The branch that it is merged into."""
    ahead: int
    """How many commits it has that the base lacks."""
    behind: int
    """How many commits the base has that it lacks."""
    subject: str | None
    """The first line of its latest commit, if it is ahead."""
    uncommitted: int
    """How many files have changes that are not committed."""
    conflicts: list[str]
    """The files in which it conflicts with the base, from the root."""
    unfinished: str | None
    """What git is in the middle of there, such as "a merge"."""
    problem: str | None
    """Why it could not be looked at. The counts then mean nothing."""
    sessions: "list[SessionInfo]"
    """The sessions that work in it, archived ones included, the latest updated first."""


class Attempts(TypedDict):
    attempts: "list[Attempt]"
    """In the order in which they were asked for, less those whose sessions are deleted."""
    test_command: str | None
    """The command that the project's files suggest for its tests."""


class Attempt(TypedDict):
    session: "SessionInfo"
    """Its tag `attempts` names the group, and `attempt` is its place, such as `2/3`."""
    kept: "KeptAttempt | None"
    """Set if it has been kept, and that has not been undone."""
    model: str | None
    """The model of its latest turn."""
    duration_ms: int
    """How long its turns have taken."""
    usage: "Usage"
    reply: str
    """What the model last said."""
    error: str | None
    """Why its latest turn failed."""
    folder: str | None
    """The root of its worktree. Null once that is removed."""
    files: "list[FileDiff]"
    """How its files differ from the common start, committed or not. Patches end after 1 MiB in all."""
    problem: str | None
    """Why its files could not be compared."""
    check: "AttemptCheck | None"
    """The latest run of the project's tests, by the model or by `attempts.check`."""


class KeptAttempt(TypedDict):
    session: "SessionId"
    """The session in which its conversation goes on. That has the group's tag `attempts`, and the attempt's place as `kept`."""
    point: int
    """Pass it to `session.undo` in that session to take the work out of the project again."""


class AttemptCheck(TypedDict):
    command: str
    result: "AttemptCheckResult"
    output: str
    """The end of what it printed, with secrets masked."""
    stale: bool
    """Whether the attempt's files have changed since."""
    job: int | None
    """The session's job, while `attempts.check` is running it."""


AttemptCheckResult: TypeAlias = Literal["passed", "failed", "running", "unclear"]


class AttemptLosses(TypedDict):
    removed: "list[RemovedAttempt]"
    """One for each attempt that still has a worktree."""
    digest: str
    """Stands for exactly these losses."""


class RemovedAttempt(TypedDict):
    session: "SessionId"
    losses: "list[Loss]"
    """What exists only in its worktree."""
    jobs: list[str]
    """As in `worktree.losses`."""


class Kept(TypedDict):
    kept: "KeptAttempt | None"
    """Null with `discard`."""
    files: list[str]
    """The files that it changed, from the root."""
    warnings: list[str]
    """What cannot be undone or could not be cleared away, a sentence each."""


class Terminal(TypedDict):
    id: str
    job: int | None
    """The job whose terminal it is. It is null for a shell of the person's."""
    title: str
    """The shell's name, or the job's command."""
    started: int
    running: bool
    exit_code: int | None
    """It is null while it runs, after a signal, and for a shell that an earlier daemon started."""
    programs: list[str]
    """The names of the programs that a shell is running."""
    ports: "list[JobPort]"
    """The TCP ports that those listen on. Only Linux tells."""
    keyboard: "Keyboard"


Keyboard: TypeAlias = Literal["person", "model"]
"""Who may type into a terminal."""


class Terminals(TypedDict):
    terminals: "list[Terminal]"


class TerminalOutput(TypedDict):
    text: str
    """Text and escape sequences for an emulator of xterm. The daemon has answered the queries in it, so a client must not."""
    next: int
    redraw: "TerminalRedraw | None"
    """If this is set, `text` draws the scrollback and the screen anew, on an emulator that has been reset. That happens
    at first, after a change of size, and for a client that has fallen behind."""
    ended: bool
    """No more will follow."""


class TerminalRedraw(TypedDict):
    size: "TerminalSize"
    dropped_lines: int
    """How many lines before the scrollback are no longer kept."""


class TerminalSize(TypedDict):
    """Each is from 2 to 500."""
    rows: int
    columns: int


class FileEntries(TypedDict):
    entries: "list[FileEntry]"
    """Folders first, and then by name: the first 50,000."""
    unlisted: int
    """How many more there are, with those whose names are not UTF-8."""


class FileEntry(TypedDict):
    name: str
    kind: "FileEntryKind"
    """For a link, the kind of what it leads to."""
    link: bool
    ignored: bool
    """Whether git's ignore rules cover it."""


FileEntryKind: TypeAlias = Literal["file", "folder", "other"]


class FileContent(TypedDict):
    bytes: int
    """The whole file's size."""
    version: str
    """It changes when the file does."""
    content: "FileBody"


class TextFileBody(TypedDict):
    type: Literal["text"]
    text: str
    """Decoded, without a byte order mark, and with `\\n` at the ends of lines."""
    encoding: str
    """Such as `UTF-8`, `UTF-16LE` or `windows-1252`."""
    truncated: bool
    """Whether this is only the first 4 MiB."""
    masked: int
    """How many secrets were masked in it."""


class ImageFileBody(TypedDict):
    """A PNG, JPEG, GIF or WebP of up to 20 MiB."""
    type: Literal["image"]
    media_type: str
    data: str
    """Base64."""


class BinaryFileBody(TypedDict):
    """Neither text nor an image that is shown."""
    type: Literal["binary"]


class UnchangedFileBody(TypedDict):
    type: Literal["unchanged"]


FileBody: TypeAlias = TextFileBody | ImageFileBody | BinaryFileBody | UnchangedFileBody


class FileLocations(TypedDict):
    files: list[str | None]
    """For each of the paths, the file's absolute path or null."""


class SideAnswer(TypedDict):
    text: str | None
    """Markdown. It is null if the question was cancelled."""
    truncated: bool
    """Whether the model's output limit cut it short."""


class PartialSideAnswer(TypedDict):
    text: str
    """It begins anew if the request is repeated, and is empty once the question has its answer."""


class SessionChange(TypedDict):
    """A session was created or its `SessionInfo` changed."""
    type: Literal["session"]
    session: "SessionInfo"


class SessionRemovedChange(TypedDict):
    """A session was deleted."""
    type: Literal["session_removed"]
    session: "SessionId"


class SessionsChange(TypedDict):
    """Changes were missed or made by hand: list the sessions again."""
    type: Literal["sessions"]


class ConfigChange(TypedDict):
    """`config.toml` changed: call `config.get` again."""
    type: Literal["config"]


class RemoteChange(TypedDict):
    """The account, the publishing or a pairing changed: call `remote.get` again."""
    type: Literal["remote"]


class StoppingChange(TypedDict):
    """Somebody stopped the daemon on purpose. Every connection gets this last, whether or not it watches."""
    type: Literal["stopping"]


Change: TypeAlias = SessionChange | SessionRemovedChange | SessionsChange | ConfigChange | RemoteChange | StoppingChange
"""Something changed that a list or a settings screen shows."""


class ToolRequest(TypedDict):
    """Asks for one run of an offered tool. It is never sent twice."""
    session: "SessionId"
    """The session that the tool was offered to, also when one of its workers calls."""
    call: str
    name: str
    arguments: Any


class Hello(TypedDict):
    """Opens a connection; nothing else is answered before it."""
    protocol: int
    """The protocol version that the client was written for."""
    client: str
    """The client's name and version, for the log."""
    env: NotRequired[dict[str, str] | None]
    """The environment for all that this connection prompts: keys, proxies and commands. It is kept in memory only.
    Left out, the connection keeps the one that it has, which at first is empty."""
    binary: NotRequired[str | None]
    """The `horon-agent` that this client would have started. If it is newer, the daemon reloads into it."""


class Watch(TypedDict):
    """Asks for `change` notifications on this connection."""


class GetDaemonInfo(TypedDict):
    """Describes the installation. Measuring the disk use reads the whole home's folder listings."""


class GetDaemonLosses(TypedDict):
    """Names the person's own work that stopping the daemon would end."""


class CreateSession(TypedDict):
    """Makes an empty session."""
    cwd: str
    """An absolute path to the folder to work in."""
    title: NotRequired[str | None]
    settings: NotRequired["Settings"]
    worktree: NotRequired[bool]
    """Work in a new git worktree of the project, on a new branch."""
    with_changes: NotRequired[bool]
    """With `worktree`: copy the folder's uncommitted changes into it. The folder keeps them too."""
    agent: NotRequired["Agent"]


class Agent(TypedDict):
    """Who a new session's agent is. It is stored with the session, so a later change to the type's file does not reach it."""
    name: NotRequired[str | None]
    """The agent type to start from; `horton` by default. Its model holds unless the settings name a model or an endpoint."""
    prompt: NotRequired[str | None]
    """In place of the type's prompt. Horon adds the folder, the mode, the instruction files and the skills after it."""
    tools: NotRequired[list[str] | None]
    """In place of the type's tool list. A name may end in `*`. Tools from `tools.offer` need not be named."""


class ListSessions(TypedDict):
    """Lists sessions, the latest updated first. Workers are left out."""
    cwd: NotRequired[str | None]
    """Only those in this folder."""
    archived: NotRequired[bool]
    """The archived ones in place of the others."""
    cursor: NotRequired[str | None]
    """The `next` of the page before."""
    limit: NotRequired[int | None]
    """100 by default, 1,000 at most."""


class GetSession(TypedDict):
    """Gives a session's state: its queue, open questions, plan and usage."""
    session: "SessionId"


class UpdateSession(TypedDict):
    """Changes what is given. Settings hold from the next request to the model, also within a turn."""
    session: "SessionId"
    settings: NotRequired["Settings"]
    tags: NotRequired[dict[str, str | None]]
    """Tags to set, or with null to remove. Renaming sets `title`."""
    archived: NotRequired[bool | None]


class GetSessionLosses(TypedDict):
    """Says what `session.delete` would destroy. Changes nothing."""
    session: "SessionId"


class DeleteSession(TypedDict):
    """Stops the session's work and removes its folder and those of its workers, for good."""
    session: "SessionId"


class Prompt(TypedDict):
    """Sends a message. The result means that it is on disk; all else arrives as events. The `user_message` with this
    `id` marks where the model got it, and the next `turn_ended` ends its turn."""
    session: "SessionId"
    id: str
    """Chosen by the client, unique in the session: sent again, the prompt counts once."""
    text: str
    """If it begins with the `/name` of a command, a skill or an MCP prompt, the model gets what that expands to."""
    typed: NotRequired[str | None]
    """The start of `text`, if the rest was piped in or attached. Only this is taken for a `/name` and its arguments."""
    images: NotRequired["list[ImageData]"]
    files: NotRequired[list[str]]
    """The absolute paths of the files whose content is in `text` or `images`. If a deny rule covers one, the prompt is
    refused."""
    resources: NotRequired["list[ResourceMention]"]
    """MCP resources to read and attach. If one cannot be read, the prompt is refused."""
    delivery: NotRequired["Delivery"]
    options: NotRequired["TurnOptions"]


class ImageData(TypedDict):
    data: str
    """A PNG, JPEG, GIF or WebP file in base64."""


class ResourceMention(TypedDict):
    """A resource that a message names as `@server:uri`."""
    server: str
    uri: str


class TurnOptions(TypedDict):
    interactive: NotRequired[bool]
    """Whether anyone can answer an approval. If not, what would ask is refused."""
    questions: NotRequired[bool | None]
    """Whether anyone can answer the model's own questions, so that it is offered `ask_user`. By default, as `interactive`."""
    output_schema: NotRequired[Any]
    """A JSON Schema. The turn completes only with an answer that fits it, which `turn_ended` gives as `output`."""
    allow: NotRequired[list[str]]
    """Allow rules for this turn alone."""
    max_steps: NotRequired[int | None]
    """End the turn with `limit` after this many replies."""
    max_cost: NotRequired[float | None]
    """End the turn with `limit` once it and its workers have cost this many US dollars, in place of the config's
    `max_turn_cost`. A model without a known price is then refused."""
    mcp_servers: NotRequired["dict[str, McpServer]"]
    """More MCP servers for this turn, by name. They are never written down."""


class StdioMcpServer(TypedDict):
    """A program, started in the session's folder."""
    type: Literal["stdio"]
    command: str
    args: NotRequired[list[str]]
    env: NotRequired[dict[str, str]]


class HttpMcpServer(TypedDict):
    """Streamable HTTP."""
    type: Literal["http"]
    url: str
    headers: NotRequired[dict[str, str]]


McpServer: TypeAlias = StdioMcpServer | HttpMcpServer
"""How to reach an MCP server. Values are taken as they are, without `${VARIABLE}`."""


class Resume(TypedDict):
    """Starts a turn without a new message: it carries on after one that failed or was stopped, and takes the first
    queued prompt if there is one."""
    session: "SessionId"
    keep_queue: NotRequired[bool]
    """Carry on with the last turn's task, and leave the queued prompts until that has completed."""
    options: NotRequired["TurnOptions"]


class Compact(TypedDict):
    """Starts a turn that only shortens what the model is sent. The log keeps everything."""
    session: "SessionId"


class Cancel(TypedDict):
    """Stops the running turn, if any, and returns once it has ended. With `prompt`, only a turn that has taken that
    prompt is stopped. Queued prompts stay until `session.resume`, or until a later turn completes."""
    session: "SessionId"
    prompt: NotRequired[str | None]
    """Stop the turn only if it has taken the prompt with this id."""


class EditQueued(TypedDict):
    """Changes a prompt that is still waiting."""
    session: "SessionId"
    id: str
    text: NotRequired[str | None]
    resources: NotRequired["list[ResourceMention]"]
    """With `text`: as in `session.prompt`."""
    delivery: NotRequired["Delivery | None"]
    hold_ms: NotRequired[int | None]
    """Keeps the prompt and those behind it waiting for this long from now, at most 300,000, while somebody rewrites
    it. 0 ends the hold. `session.resume` takes a held prompt even so."""


class WithdrawQueued(TypedDict):
    """Removes a prompt that is still waiting."""
    session: "SessionId"
    id: str


class AnswerApproval(TypedDict):
    """Answers a question. The first answer from any client counts; a later one gets `not_found`."""
    session: "SessionId"
    approval: str
    decision: "Decision"
    message: NotRequired[str | None]
    """With `deny`, what the model should do instead."""
    answers: NotRequired[list[list[str]] | None]
    """With `allow` for `questions`: a list for each question, of choices or free text. An empty list skips its question."""
    plan: NotRequired[str | None]
    """With `allow` for a `plan`: the plan as the person has edited it."""
    mode: NotRequired["Mode | None"]
    """With `allow` for a `plan`: the mode to go on in."""
    values: NotRequired[dict[str, Any] | None]
    """With `allow` for a `form`: the values by the fields' names. If they do not fit, the question stays open."""
    dismissed: NotRequired[bool]
    """With `deny` for a `form` or a `link`: the person closed it without deciding."""


class GetHistory(TypedDict):
    """Reads stored events from the end backwards, without those that a rewind took back.
    A page never parts a tool call from its result, so it may pass `limit`."""
    session: "SessionId"
    before: NotRequired[int | None]
    """The `before` of the page after this one; left out, the latest page."""
    limit: NotRequired[int | None]
    """200 by default, 1,000 at most."""


class Subscribe(TypedDict):
    """Asks for `event` notifications: after the result come the stored events past `after`, then the reply and the
    command output in flight, then all that happens. Subscribing again replaces the connection's earlier subscription."""
    session: "SessionId"
    after: NotRequired[int | None]
    """Left out, nothing stored is replayed."""


class Unsubscribe(TypedDict):
    """Ends this connection's subscription to a session."""
    session: "SessionId"


class SearchSessions(TypedDict):
    """Finds text in the titles, messages and tool results of all sessions, ignoring case."""
    query: str
    limit: NotRequired[int | None]
    """50 by default, 1,000 at most."""


class ExportSession(TypedDict):
    """Gives a whole conversation as Markdown, as JSON, or as a trajectory in ATIF."""
    session: "SessionId"
    format: NotRequired["ExportFormat"]


ExportFormat: TypeAlias = Literal["markdown", "json", "atif"]


class GetBlob(TypedDict):
    """Reads an image that an event names."""
    session: "SessionId"
    blob: str


class ForkSession(TypedDict):
    """Copies a session into a new one."""
    session: "SessionId"
    before: NotRequired[int | None]
    """The `seq` of a `user_message`: the copy ends just before it. Left out, all is copied."""
    retitle: NotRequired[bool]
    """Add "(fork)" to the copy's title, with a number if that is taken."""


class RewindSession(TypedDict):
    """Takes back a message and all after it. The log keeps them."""
    session: "SessionId"
    before: int
    """The `seq` of a `user_message`."""
    undo_edits: NotRequired[bool]
    """Also take back what file tools and commands have changed since. If that cannot be done, nothing is changed."""
    stop: NotRequired[bool]
    """Stop a running turn in place of failing with `busy`, unless the rewind is seen to fail for another reason."""


class Undo(TypedDict):
    """Takes back the latest change, whether a file tool or a command made it. Fails with `conflict`, naming the paths, if
    they were changed since."""
    session: "SessionId"
    force: NotRequired[bool]
    point: NotRequired[int | None]
    """Takes back this restore point instead, and leaves the later ones."""


class Redo(TypedDict):
    """The mirror image of `session.undo`."""
    session: "SessionId"
    force: NotRequired[bool]


class Restore(TypedDict):
    """Takes back a restore point and all after it, by the rules of `session.undo`. That can be undone in turn."""
    session: "SessionId"
    point: int
    force: NotRequired[bool]


class ListPoints(TypedDict):
    """Lists a session's restore points."""
    session: "SessionId"


class GetPoint(TypedDict):
    """Shows what a restore point changed, with secrets masked."""
    session: "SessionId"
    point: int


class ListEdits(TypedDict):
    """Reads the edit journal: what the file tools wrote. It is empty after a restart."""
    session: "SessionId"


class GetCatalog(TypedDict):
    """Shows what a session in a folder can be built from."""
    cwd: str


class ListHooks(TypedDict):
    """The hooks of a session in this folder, or without a folder those of the home."""
    cwd: NotRequired[str | None]


class OfferTools(TypedDict):
    """Gives a session and its workers tools that the caller runs, in place of any offered before. Each permitted call comes
    to this connection as a `tool_request`, and fails if the connection closes first. Offer again after a reconnect."""
    session: "SessionId"
    tools: "list[ToolSpec]"


class AnswerTool(TypedDict):
    """Answers a `tool_request`, on any connection. Fails with `not_found` if the call has ended in the meantime."""
    session: "SessionId"
    call: str
    output: str
    """What the model is told."""
    error: NotRequired[bool]
    """The tool failed, and `output` says why."""


class ListJobs(TypedDict):
    """Lists the commands that the session runs in the background."""
    session: "SessionId"


class StopJob(TypedDict):
    """Ends a job and all that it started."""
    session: "SessionId"
    job: int


class OpenPort(TypedDict):
    """Forwards a job's port from the session's own loopback to the person's, until the job ends. The port keeps its number
    if that is free. Fails with `not_found` if no job listens on it."""
    session: "SessionId"
    port: int


class ListRules(TypedDict):
    """Lists the rules that hold in a folder's project."""
    cwd: str


class AddRule(TypedDict):
    """Saves a rule for a folder's project."""
    cwd: str
    rule: str
    deny: NotRequired[bool]


class RemoveRule(TypedDict):
    """Removes a saved rule."""
    cwd: str
    rule: str
    deny: NotRequired[bool]


class GetTrust(TypedDict):
    """Shows a project's own Horon files and whether they are trusted."""
    cwd: str


class SetTrust(TypedDict):
    """Trusts exactly the content that was shown. Fails with `conflict` if it has changed since."""
    cwd: str
    digest: NotRequired[str | None]
    """From `trust.get`; null withdraws the trust."""


class ListEgress(TypedDict):
    """Lists outbound requests from the end backwards."""
    session: NotRequired["SessionId | None"]
    """Left out, the daemon's own ledger, which is also called `daemon`."""
    before: NotRequired[int | None]
    """Only entries with a smaller id."""
    limit: NotRequired[int | None]
    """200 by default, 1,000 at most."""


class GetEgress(TypedDict):
    """Gives back one request exactly as it was sent."""
    session: NotRequired["SessionId | None"]
    id: int


class GetTelemetry(TypedDict):
    """Says whether usage counts are sent, where to, and what would be sent next."""


class SetTelemetry(TypedDict):
    """Removes or creates the `no_telemetry` file."""
    enabled: bool


class GetCloud(TypedDict):
    """Sends nothing: it compares the sessions with what the last sync left."""


class ConfigureCloud(TypedDict):
    """Writes `cloud_sessions.json`, or without a destination removes it. It copies no session."""
    destination: NotRequired["CloudDestination | None"]
    dry_run: NotRequired[bool]
    """Change nothing, and only fail if the destination cannot be used. A bucket is asked for its list of files."""


class SyncCloud(TypedDict):
    """Copies the files that the destination lacks or holds only the start of. It never removes any."""


class GetConfig(TypedDict):
    """Gives the config in force, without keys."""


class EditConfig(TypedDict):
    """Changes keys of `config.toml`, keeping its comments. If the result would be broken, nothing is written."""
    edits: "list[ConfigEdit]"


class ConfigEdit(TypedDict):
    key: list[str]
    """Such as `["providers", "work", "base_url"]`."""
    value: NotRequired[Any]
    """Null removes the key or table."""


class ListMcpServers(TypedDict):
    """The servers that a session in this folder has, or without a folder those of the config."""
    cwd: NotRequired[str | None]
    check: NotRequired[bool]
    """Start those that are not running, and answer once each has listed its tools or failed, or after 30 seconds."""
    only: NotRequired[str | None]
    """With `check`, start only the server of this name."""


class GetMcpServer(TypedDict):
    """Gives what a form shows of a server of the config. A value that is named like a secret is replaced by `••••••`."""
    name: str


class TestMcpServer(TypedDict):
    """Starts a server as `mcp.save` would leave it, stops it again, and saves nothing. It fails with `unreachable` unless
    the server lists its tools or asks for a sign-in."""
    server: "SaveMcpServer"
    cwd: NotRequired[str | None]
    """The folder for which it is started."""


class SaveMcpServer(TypedDict):
    """Writes a server to the config, without starting it."""
    name: str
    definition: "McpDefinition"
    """A value that is still as `mcp.get` gave it keeps its secret."""
    replace: NotRequired[bool]
    """Change the server that has this name. Its other keys stay, and its sign-in if the address does."""


class ListMcpOffers(TypedDict):
    """The prompts and resources of the servers that a session in this folder has."""
    cwd: str


class McpLogin(TypedDict):
    """Begins a sign-in. The caller opens the page, receives the redirect, and passes that to `mcp.authorize`."""
    name: str
    cwd: NotRequired[str | None]
    """The folder, for a server of a project."""
    redirect_uri: str
    """A loopback address at which the caller listens."""


class McpAuthorize(TypedDict):
    """Ends a sign-in, and keeps its tokens."""
    callback: str
    """The whole address that the browser was sent back to."""


class McpLogout(TypedDict):
    """Forgets a server's tokens."""
    name: str
    cwd: NotRequired[str | None]
    """The folder, for a server of a project."""


class FindSetups(TypedDict):
    """Looks for the set-ups of other agents on this computer."""


class PreviewImport(TypedDict):
    """Says what `import.run` would do, and changes nothing."""
    agent: str
    """`claude`, `codex` or `opencode`."""


class RunImport(TypedDict):
    """Copies what Horon does not have yet. The other agent's files are only read."""
    agent: str
    """`claude`, `codex` or `opencode`."""


class ListPresets(TypedDict):
    """Lists the providers that Horon knows."""


class DiscoverProviders(TypedDict):
    """Asks the local presets' addresses for their models, and gives those that answered, and the router if it runs."""


class ListModels(TypedDict):
    """Asks a profile's endpoint for its models. An endpoint may work although it lists none."""
    profile: NotRequired[str | None]
    """Left out, the default one."""
    draft: NotRequired["ProfileDraft | None"]
    all: NotRequired[bool]
    """Also those that cannot hold a conversation, such as models for images, speech and embeddings."""


class ProfileDraft(TypedDict):
    """Changes to try before they are saved. They hold for the one call."""
    edits: NotRequired["list[ConfigEdit]"]
    key: NotRequired[str | None]
    """A key to use in place of the profile's."""


class ChooseModel(TypedDict):
    """Says which profile and model the next request would go to, and sends nothing. It fails as that turn would, mostly
    with `no_model`."""
    session: NotRequired["SessionId | None"]
    """Left out, the answer is for a new session with `settings`."""
    settings: NotRequired["Settings"]


class TestProvider(TypedDict):
    """Sends one small real request with a tool. It fails with `auth`, `wrong_path`, `unknown_model`, `no_tool_support`,
    `unreachable` or another of a turn's codes."""
    profile: NotRequired[str | None]
    model: NotRequired[str | None]
    draft: NotRequired["ProfileDraft | None"]


class SaveProvider(TypedDict):
    """Saves a draft, with its key, and renames the profile: all of that or, if it fails, none. It tests nothing."""
    profile: str
    """As the draft's edits name it."""
    draft: NotRequired["ProfileDraft"]
    rename: NotRequired[str | None]
    """Its new name. Its key and the default follow it, and the old name goes on meaning it."""
    dry_run: NotRequired[bool]
    """Change nothing, and only fail if the config or the keychain could not take this."""


class GetUsage(TypedDict):
    """Adds up what the stored sessions have used, their workers and side requests included."""
    days: NotRequired[int | None]
    """Today and the days before it. 30 by default, 3,660 at most."""
    project: NotRequired[str | None]
    """Only the sessions of this project, as `SessionInfo` names it."""
    time_zone: NotRequired[str | None]
    """Where the days begin and end, such as `Europe/Berlin`. Left out, the client's `TZ`, else the daemon's computer's."""


class GetLocal(TypedDict):
    """Looks at this computer. Sends nothing."""


class DownloadModel(TypedDict):
    """Makes sure that a model is on this computer, and tells how far that has come. Call it again until `ready`: a
    download that nobody asks after for ten seconds pauses, and goes on from there at the next call."""
    model: str
    """The absolute path of a GGUF file, or `owner/repository` on Hugging Face, with `:QUANT` to choose among its files."""


class SetKey(TypedDict):
    """Puts a profile's key into the system's keychain. No method gives a key back. A key that would replace another is
    tested first: if the endpoint refuses it and not the stored one, this fails with `auth`."""
    profile: str
    key: str
    force: NotRequired[bool]
    """Replace the stored key without a test."""


class RemoveKey(TypedDict):
    """Removes a profile's key from the system's keychain."""
    profile: str


class GetAuthStatus(TypedDict):
    """Says where each profile's key would come from, for this client."""
    profile: NotRequired[str | None]
    """Only this one's, which then does not wait for another's key command."""


class Login(TypedDict):
    """Begins to sign in. The daemon waits for the approval, and tells of its end with the change `remote`."""
    url: str
    """The address of the deployment. It needs https, unless it is on this computer."""


class CancelLogin(TypedDict):
    """Gives up the sign-in that waits."""


class Logout(TypedDict):
    """Signs out, ends the publishing and forgets every pairing."""


class WhoAmI(TypedDict):
    """Asks the deployment who is signed in. Fails with `auth` if nobody is."""


class GetRemote(TypedDict):
    """Shows the account, the publishing and the pairings. Nothing is sent."""


class Publish(TypedDict):
    """Registers this computer at the account's relay, and keeps a connection to it until `remote.off`."""
    name: NotRequired[str | None]
    """In place of the computer's own name."""


class Unpublish(TypedDict):
    """Ends the publishing. The pairings and the shared folders are kept."""


class ShareProject(TypedDict):
    """Lets paired devices see the sessions of a folder's project and of those below it, or ends that."""
    cwd: str
    shared: bool


class OfferPairing(TypedDict):
    """Makes a link with which one device can pair, and withdraws the one before."""


class RevokeDevice(TypedDict):
    """Ends a device's pairing and its connection."""
    device: str
    """Its id, a prefix of that, or its name."""


class AllowDevice(TypedDict):
    """Gives a device the rights of the person at the computer, or takes them back."""
    device: str
    """Its id, a prefix of that, or its name."""
    administer: bool


class JoinComputer(TypedDict):
    """Pairs this computer, as a device, with the one that made the link."""
    link: str


class LeaveComputer(TypedDict):
    """Forgets a computer that this one has joined."""
    computer: str
    """Its id, a prefix of that, or its name."""


class AttachComputer(TypedDict):
    """Turns this connection into one to a joined computer. After the result, every line goes there, beginning with `hello`."""
    computer: str
    """Its id, a prefix of that, or its name."""


class GetRights(TypedDict):
    """Says what the caller may do on this computer."""


class SetPush(TypedDict):
    """Has the calling device told of questions and ended turns by Web Push, or with null ends that."""
    subscription: NotRequired["PushSubscription | None"]


class PushSubscription(TypedDict):
    """The keys are in base64url."""
    endpoint: str
    p256dh: str
    auth: str
    vapid_key: str
    """The private P-256 key whose public half is the subscription's `applicationServerKey`. The device makes it, as a
    browser keeps one subscription for all computers."""


class Unpair(TypedDict):
    """Ends the calling device's own pairing."""


class ListFolders(TypedDict):
    """Lists the folders in a folder, for choosing one on a computer whose disk the client cannot see."""
    path: NotRequired[str | None]
    """An absolute path, or one that begins with `~`. Left out, the person's home, or for a paired device the shared folders."""


class FindFiles(TypedDict):
    """Finds files by a fuzzy match on their paths, honouring ignore files. A paired device gets none that it could not read."""
    cwd: str
    query: str
    limit: NotRequired[int | None]
    """20 by default, 1,000 at most."""


class GetGitStatus(TypedDict):
    """Names a folder's repository and branch."""
    cwd: str


class GetGitDiff(TypedDict):
    """Compares the working tree, untracked files included, with a commit."""
    cwd: str
    against: NotRequired["DiffBase"]
    with_state: NotRequired[bool]
    """Also give the `state` that `git.commit` can be held to."""


DiffBase: TypeAlias = Literal["head", "branch"]


class DraftCommitMessage(TypedDict):
    """Has the session's model draft a commit message for what is not committed."""
    session: "SessionId"
    scope: NotRequired["CommitScope"]


CommitScope: TypeAlias = Literal["all", "staged", "merge"]
"""What a commit takes."""


class Commit(TypedDict):
    """Commits, with the person's hooks, filters and signing. With `shown`, it fails with `conflict` if a file or the branch
    has changed since."""
    cwd: str
    message: str
    scope: NotRequired["CommitScope"]
    shown: NotRequired["TreeState | None"]
    """The `state` that the person saw: this scope's from `git.preview_commit`, or for `all` that of `git.diff`."""
    skip_hooks: NotRequired[bool]
    """Runs no hook."""
    accept_hook_edits: NotRequired[bool]
    """Lets a hook edit and restage files of `shown`, as a formatter does, unless a turn is running in the folder."""
    new_branch: NotRequired[str | None]
    """On a detached head, makes a branch of this name at the new commit and switches to it."""


class PreviewCommit(TypedDict):
    """Says what `git.commit` would take, and what it would run. Changes nothing."""
    cwd: str


class MergeWorktree(TypedDict):
    """Merges a worktree's branch into its base. On a conflict nothing is changed."""
    session: NotRequired["SessionId"]
    """A session that works in the worktree. Leave it out to give `cwd` and `branch`."""
    cwd: NotRequired[str | None]
    """A folder of the project."""
    branch: NotRequired[str | None]
    """The worktree's `branch`, as `worktree.list` gives it."""
    skip_hooks: NotRequired[bool]
    """Runs no hook."""


class GetWorktreeLosses(TypedDict):
    """Says what `worktree.remove` would destroy. Changes nothing."""
    session: NotRequired["SessionId"]
    """A session that works in the worktree. Leave it out to give `cwd` and `branch`."""
    cwd: NotRequired[str | None]
    """A folder of the project."""
    branch: NotRequired[str | None]
    """The worktree's `branch`, as `worktree.list` gives it."""


class RemoveWorktree(TypedDict):
    """Removes a worktree and its branch. Fails with `conflict` if that would lose work, unless forced."""
    session: NotRequired["SessionId"]
    """A session that works in the worktree. Leave it out to give `cwd` and `branch`."""
    cwd: NotRequired[str | None]
    """A folder of the project."""
    branch: NotRequired[str | None]
    """The worktree's `branch`, as `worktree.list` gives it."""
    force: NotRequired[bool]
    shown: NotRequired[str | None]
    """The `digest` of the `worktree.losses` that the person saw. If the losses are now others, even `force` fails."""


class GetGitChanges(TypedDict):
    """Lists the changed files of the whole repository, without their patches. It writes nothing."""
    cwd: str
    against: NotRequired["DiffBase"]
    paths: NotRequired[list[str] | None]
    """Look only at these absolute paths, 10,000 at most, and at what is under them. That is quick in a large repository."""


class GetGitPatch(TypedDict):
    """Gives the patches of some of the files that `git.changes` lists, as they are now. Secrets are not masked."""
    cwd: str
    against: NotRequired["DiffBase"]
    paths: list[str]
    """Absolute, 20 at most."""


class Stage(TypedDict):
    """Puts unstaged changes into git's index."""
    cwd: str
    files: "list[ShownFile]"
    """Each file once."""


class ShownFile(TypedDict):
    """A change as the person saw it. If it is no longer so, the call fails with `conflict` and changes nothing."""
    path: str
    fingerprint: str
    hunk: NotRequired[str | None]
    """The `@@` line of one hunk of its patch. Left out, the whole file."""


class Unstage(TypedDict):
    """Takes staged changes out of git's index. The files stay as they are."""
    cwd: str
    files: "list[ShownFile]"
    """Each file once."""


class Revert(TypedDict):
    """Takes unstaged changes out of the files, and deletes untracked ones. That becomes a restore point of the session,
    and the model is told. Fails with `too_large` if no copy of a file can be kept."""
    session: "SessionId"
    files: "list[ShownFile]"
    """Each file once."""
    force: NotRequired[bool]
    """Go ahead also where no copy can be kept."""


class StartMerge(TypedDict):
    """Merges a branch into the one that the folder is on. Conflicts are left in the files, for `git.conflicts`."""
    cwd: str
    branch: str
    """A local branch, a remote's as last fetched such as `origin/main`, or the full name of either."""


class GetConflicts(TypedDict):
    """Says what git is in the middle of, and which files have conflicts. Changes nothing."""
    cwd: str


class ResolveConflict(TypedDict):
    """Resolves one conflict, or a whole file. A file whose last conflict is resolved is staged."""
    cwd: str
    path: str
    """As `git.conflicts` gives it."""
    shown: str
    """The file's `digest` that the person saw. If the file has changed since, this fails with `conflict`."""
    hunk: NotRequired[int | None]
    """The place in `hunks`, from 0. Left out, the choice is for the whole file."""
    choice: "ConflictChoice"
    text: NotRequired[str | None]
    """For the choice `text`: at most 1 MiB."""


ConflictChoice: TypeAlias = Literal["ours", "theirs", "both", "text", "as_is", "reopen"]


class AbortMerge(TypedDict):
    """Abandons the merge, rebase, cherry-pick or revert in progress. `abort` in `git.conflicts` lists what is lost."""
    cwd: str
    shown: NotRequired[str | None]
    """The `digest` of the `abort` that the person saw. If those files have changed since, this fails with `conflict`."""


class ContinueOperation(TypedDict):
    """Commits what is staged as the step at which a rebase, cherry-pick or revert has stopped, and goes on with the other
    steps. All of it runs in the sandbox. `git.conflicts` then says whether git has stopped again."""
    cwd: str
    shown: NotRequired["TreeState | None"]
    """The `state` of `staged` from `git.preview_commit`. If it has changed since, this fails with `conflict`."""


class GetUpstream(TypedDict):
    """Says what a push of the current branch would send, as of the last fetch or push. It uses no network."""
    cwd: str
    remote: NotRequired[str | None]
    """Left out, the remote that `git push` would choose, or else the first."""


class Push(TypedDict):
    """Pushes one commit to one branch with the person's own git. It never forces, and sends no tags."""
    session: "SessionId"
    plan: "PushPlan"
    """From `git.upstream`. Commits made since stay behind; any other change is a `conflict`."""
    skip_hooks: NotRequired[bool]
    """Leaves out the `pre-push` hook."""


class FetchUpstream(TypedDict):
    """Fetches the branch that the current one is pushed to. It changes no file and no local branch."""
    session: "SessionId"
    remote: NotRequired[str | None]
    """As for `git.upstream`."""


class DraftPullRequest(TypedDict):
    """Has the session's model draft a pull request from the branch's commits, its diff and the repository's template."""
    session: "SessionId"
    base: str
    """The branch that it is to be merged into."""


class CreatePullRequest(TypedDict):
    """Opens a pull request for the current branch, which must have been pushed, with the person's own `gh`."""
    session: "SessionId"
    route: "PullRequestRoute"
    """From `pr.get`. If the branch or its repository is another by now, that is a `conflict`."""
    base: str
    """The branch that it is to be merged into."""
    title: str
    """At most 256 characters."""
    body: NotRequired[str]
    """At most 65,536 characters."""
    draft: NotRequired[bool]


class GetPullRequest(TypedDict):
    """Asks GitHub, with the person's own `gh`, for the current branch's pull request and its checks."""
    session: "SessionId"


class GetCheckLog(TypedDict):
    """Fetches a check's log, or for a check from outside GitHub Actions its report, with the person's own `gh`."""
    session: "SessionId"
    check: int
    """A check's `id`."""


class ListWorktrees(TypedDict):
    """Lists the worktrees that Horon has made of a project, whether or not a session uses them."""
    cwd: str
    """A folder of the project."""
    branch: NotRequired[str | None]
    """Only the worktree with this `branch`."""


class StartAttempts(TypedDict):
    """Sends one message to several new sessions, each in a worktree of its own. All of them start, or none."""
    cwd: str
    """An absolute path to the folder to work in."""
    attempts: "list[Settings]"
    """The settings of each attempt: 2 to 6, which may be alike."""
    with_changes: NotRequired[bool]
    """Start from the folder's uncommitted changes too."""
    text: str
    """This and the rest are as in `session.prompt`."""
    images: NotRequired["list[ImageData]"]
    files: NotRequired[list[str]]
    resources: NotRequired["list[ResourceMention]"]
    options: NotRequired["TurnOptions"]


class GetAttempts(TypedDict):
    """Gives all the attempts at a prompt, each with its changes, checks and cost."""
    session: "SessionId"
    """Any one of them, or the session that goes on from a kept one."""


class CheckAttempt(TypedDict):
    """Runs a command in one attempt's worktree, in the sandbox and without network, and returns when it has ended."""
    session: "SessionId"
    command: str


class GetAttemptLosses(TypedDict):
    """Says what `attempts.keep` with `discard` would destroy. Changes nothing."""
    session: "SessionId"
    """As in `attempts.get`."""


class KeepAttempt(TypedDict):
    """Brings an attempt's work into the project as uncommitted changes that can be undone, and has its conversation go on
    there in a new session. The worktrees stay, until a call with `discard` removes them all."""
    session: "SessionId"
    force: NotRequired[bool]
    """Go ahead also where no copy can be kept of a file that it changes."""
    discard: NotRequired[str | None]
    """Bring nothing in, but remove the worktrees of all the attempts and archive their sessions. It is the `digest` of the
    `attempts.losses` that the person saw. If the losses are now others, the call fails."""


class OpenTerminal(TypedDict):
    """Starts the caller's shell in the session's folder, with the caller's environment and outside the sandbox."""
    session: "SessionId"
    size: NotRequired["TerminalSize | None"]
    """24 rows of 80 columns if it is left out."""
    colors: NotRequired["TerminalColors | None"]


class TerminalColors(TypedDict):
    """The colours in which a client draws. A shell's programs are told the latest if they ask."""
    foreground: "Color"
    background: "Color"


class Color(TypedDict):
    red: int
    green: int
    blue: int


class ListTerminals(TypedDict):
    """Lists a session's shells and the terminals of its jobs, the oldest first."""
    session: "SessionId"


class ReadTerminal(TypedDict):
    """Gives what a terminal has printed. If there is nothing new, it waits for up to 20 seconds."""
    session: "SessionId"
    terminal: str
    after: NotRequired[int | None]
    """The `next` of the last answer. Without it, the answer is a redraw."""


class WriteTerminal(TypedDict):
    """Types into a terminal. Calls run side by side, so await each before the next. Fails with `conflict` if the terminal
    has ended or the model has its keyboard, and with `busy` if its program stops reading."""
    session: "SessionId"
    terminal: str
    text: str
    """What a keyboard sends, with `\\r` for Enter. It may have 1 MiB."""
    colors: NotRequired["TerminalColors | None"]
    id: NotRequired[str | None]
    """A write with the same id as the one before types nothing, so it can be sent again after a broken connection."""


class ResizeTerminal(TypedDict):
    """Changes the size of a shell's terminal. A job's keeps its size."""
    session: "SessionId"
    terminal: str
    size: "TerminalSize"


class ControlTerminal(TypedDict):
    """Takes a job's terminal over, or hands it back to the model. A shell's keyboard is always the person's."""
    session: "SessionId"
    terminal: str
    keyboard: "Keyboard"


class CloseTerminal(TypedDict):
    """Ends a shell and what runs in it, and forgets its output. A job's terminal can be closed once the job has ended.
    Closing one that is not there does nothing."""
    session: "SessionId"
    terminal: str


class ListFiles(TypedDict):
    """Lists one folder within a session's project or its added folders."""
    session: "SessionId"
    path: NotRequired[str | None]
    """Absolute, or relative to the session's `cwd`. Left out, the entries are the project and the added folders, each
    with its absolute path as its name."""


class ReadFile(TypedDict):
    """Reads a file within a session's project or its added folders. A paired device gets only what the model could be
    sent: secrets are masked, and a file that a deny rule covers is refused."""
    session: "SessionId"
    path: str
    """Absolute, or relative to the session's `cwd`."""
    known: NotRequired[str | None]
    """The `version` that the caller holds. If the file still has it, the content is `unchanged`."""


class LocateFiles(TypedDict):
    """Finds out which of some paths, such as those in a reply, are files that `files.read` would open."""
    session: "SessionId"
    paths: list[str]
    """Up to 1,000. A relative one is tried from the session's `cwd`, and then from the project's root."""
    search: NotRequired[bool]
    """Whether one that is not there, such as `upload.rs`, then means the project's only file whose path ends so. That
    walks the project, without what git ignores."""


class AskSideQuestion(TypedDict):
    """Asks the session's model about the conversation so far, also while a turn runs. No tool is run, and neither the
    question nor the answer joins the session."""
    session: "SessionId"
    question: str
    earlier: NotRequired["list[SideExchange]"]
    """For a follow-up, the side questions before it, oldest first."""
    id: NotRequired[str | None]
    """A name of the caller's choosing, of up to 100 bytes and never used before, by which it can be followed and cancelled."""


class SideExchange(TypedDict):
    question: str
    answer: str


class PeekSideAnswer(TypedDict):
    """Gives what the model has written so far for the `session.ask` with this `id`."""
    session: "SessionId"
    id: str


class CancelSideQuestion(TypedDict):
    """Ends a side question's request. It is no error if that has ended already, or has yet to arrive."""
    session: "SessionId"
    id: str
