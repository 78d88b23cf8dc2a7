//! Translates a session's stored records into what clients hear, and what they say of a session into its stored form.
//! The two sets of types are apart so that either can change.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use harness_api as api;
use harness_api::EventBody;
use serde_json::Value;
use session_store::SessionId;
use session_store::record::{self as stored, Body, Record};

use crate::engine::session::Status;
use crate::io::failure::invalid;
use crate::tools::words::{self, WordedCall};
use crate::tools::{AskUser, ProposePlan, Tool};
use crate::workspace::git::worktree::branch_of;

/// Defines a function between two enums whose variants have the same names.
macro_rules! same_names {
    // An unknown value from a client is refused, as nobody can tell what it asks for.
    (checked $visibility:vis $name:ident: $from:ty => $to:ty { $($variant:ident),* }) => {
        $visibility fn $name(value: $from) -> Result<$to, api::Failure> {
            match value {
                $(<$from>::$variant => Ok(<$to>::$variant),)*
                _ => Err(not_among(&[$(<$from>::$variant),*])),
            }
        }
    };
    ($visibility:vis $name:ident: $from:ty => $to:ty { $($variant:ident),* }) => {
        $visibility fn $name(value: $from) -> $to {
            match value { $(<$from>::$variant => <$to>::$variant,)* }
        }
    };
}

/// Refuses a value that this version does not have.
pub fn not_among(known: &[impl serde::Serialize]) -> api::Failure {
    invalid(format!("Wrong parameters: one of {} was expected.", serde_json::json!(known)))
}

same_names!(mode: stored::Mode => api::Mode { ReadOnly, Plan, Ask, Workspace, Full });
same_names!(checked pub stored_mode: api::Mode => stored::Mode { ReadOnly, Plan, Ask, Workspace, Full });
same_names!(decision: stored::Decision => api::Decision { Allow, Always, Deny });
same_names!(checked pub stored_decision: api::Decision => stored::Decision { Allow, Always, Deny });
same_names!(access: stored::Access => api::Access { Sandbox, Network, Full });
same_names!(tool_status: stored::ToolStatus => api::ToolStatus { Ok, Error, Denied, Interrupted });
same_names!(turn_status: stored::TurnStatus => api::TurnStatus { Completed, Cancelled, Failed, Limit, Interrupted });
same_names!(file_change: stored::FileChange => api::FileChange { Added, Modified, Deleted });
same_names!(step_status: stored::StepStatus => api::StepStatus { Pending, Active, Done });

pub fn id(id: &SessionId) -> api::SessionId {
    api::SessionId(id.to_string())
}

pub fn path(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

pub fn paths(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|each| path(each)).collect()
}

/// Turns the records of one session into events. It is given them in order, as the words for a result depend on its call.
pub struct Translator {
    session: SessionId,
    cwd: PathBuf,
    /// Those that have no result yet, by their ids.
    calls: HashMap<String, WordedCall>,
}

impl Translator {
    pub fn new(session: &SessionId, cwd: &Path) -> Self {
        Self { session: session.clone(), cwd: cwd.into(), calls: HashMap::new() }
    }

    /// None for a record that is not for clients.
    pub fn event(&mut self, record: Record) -> Option<api::Event> {
        let body = event_body(record.body, self)?;
        Some(api::Event { session: id(&self.session), seq: Some(record.seq), time: record.time, body })
    }

    /// Whether this is the result of a call that came before the first record given.
    pub fn lacks_call(&self, record: &Record) -> bool {
        matches!(&record.body, Body::ToolFinished(result) if !self.calls.contains_key(&result.call))
    }

    /// Learns the calls in records that the client already has.
    pub fn recall(&mut self, earlier: Vec<Record>) {
        for record in earlier {
            if let Body::Assistant(reply) = record.body {
                reply.calls.into_iter().for_each(|call| drop(self.call(call)));
            }
        }
    }

    fn call(&mut self, call: stored::Call) -> api::ToolCall {
        let arguments = serde_json::from_str(&call.arguments).unwrap_or(Value::String(call.arguments));
        let worded = words::call(&call.name, &arguments, &self.cwd);
        let words = worded.words.clone();
        self.calls.insert(call.id.clone(), worded);
        api::ToolCall { id: call.id, name: call.name, arguments, words }
    }

    fn result(&mut self, result: stored::ToolResult) -> EventBody {
        let stored::ToolResult { call, name, output, duration_ms, .. } = result;
        let status = tool_status(result.status);
        let view = result.view.and_then(view);
        let words = words::result(&self.calls.remove(&call).unwrap_or_default(), status, &output, view.as_ref());
        EventBody::ToolFinished { call, name, status, output, view, duration_ms, words }
    }
}

fn event_body(body: Body, translator: &mut Translator) -> Option<EventBody> {
    Some(match body {
        Body::TurnStarted { profile, model, mode: how } => EventBody::TurnStarted { profile, model, mode: mode(how) },
        Body::User(prompt) => EventBody::UserMessage {
            id: prompt.id,
            text: prompt.text,
            images: images(prompt.images),
            expanded: prompt.expanded,
        },
        Body::Assistant(reply) => EventBody::AssistantMessage {
            text: reply.text,
            reasoning: reply.reasoning,
            calls: reply.calls.into_iter().map(|call| translator.call(call)).collect(),
            cut: reply.cut,
            usage: usage(reply.usage),
            context: reply.context.map(context),
            answered_by: reply.answered_by.map(|by| api::AnsweredBy { account: by.account, model: by.model }),
        },
        Body::Spent(spend) => EventBody::Spent { purpose: spend.purpose, usage: usage(spend.usage) },
        Body::WorkerSpent { usage: used } => EventBody::Spent { purpose: "worker".into(), usage: usage(used) },
        Body::ToolStarted { call, name } => EventBody::ToolStarted { call, name },
        Body::WorkerStarted { call, worker } => EventBody::WorkerStarted { call, worker: api::SessionId(worker) },
        Body::ToolFinished(result) => translator.result(result),
        Body::QuestionAsked(question) => EventBody::ApprovalRequested { approval: approval(question)? },
        Body::QuestionAnswered { id, answer: None } => EventBody::ApprovalResolved { approval: id, decision: None },
        Body::QuestionAnswered { id, answer: Some(stored::Answer::Approval { decision: given, .. }) } => {
            EventBody::ApprovalResolved { approval: id, decision: Some(decision(given)) }
        }
        Body::QuestionAnswered {
            id,
            answer: Some(stored::Answer::Questions { .. } | stored::Answer::Plan { .. } | stored::Answer::Form { .. }),
        } => EventBody::ApprovalResolved { approval: id, decision: Some(api::Decision::Allow) },
        Body::QuestionAnswered { id, answer: Some(stored::Answer::Dismissed) } => {
            EventBody::ApprovalResolved { approval: id, decision: Some(api::Decision::Deny) }
        }
        Body::QuestionAnswered { answer: Some(stored::Answer::Unknown { .. }), .. } => return None,
        Body::TurnEnded(end) => turn_ended(end),
        Body::Queued { prompt, steer } => EventBody::PromptQueued { prompt: queued((prompt, steer)) },
        Body::Withdrawn { id } => EventBody::PromptWithdrawn { id },
        Body::Configured(now) => EventBody::SettingsChanged { settings: settings(now) },
        Body::Compacted(done) => EventBody::Compacted {
            summary: done.summary,
            tokens_before: done.tokens_before,
            context: context(done.context),
        },
        Body::Rewound { from } => EventBody::Rewound { from },
        Body::FilesChanged { call, point, paths: changed } => {
            EventBody::FilesChanged { call, point, paths: paths(&changed) }
        }
        Body::Restored { paths: restored, redo } => EventBody::FilesRestored { paths: paths(&restored), redo },
        Body::Warning { text } => EventBody::Warning { text },
        Body::HookRan(run) => EventBody::HookRan { run: hook_run(run) },
        Body::Created(_) | Body::Tagged { .. } | Body::Archived { .. } => return None,
        Body::WorkerEdited { .. } | Body::Refused { .. } => return None,
        Body::Routed(_) | Body::Offered { .. } | Body::Instructions { .. } => return None,
        Body::Snapshot(_) | Body::Overview { .. } | Body::Note { .. } | Body::Unknown => return None,
    })
}

fn hook_run(run: stored::HookRun) -> api::HookRun {
    let outcome = match run.outcome {
        stored::HookOutcome::Passed => api::HookOutcome::Passed,
        stored::HookOutcome::Blocked => api::HookOutcome::Blocked,
        stored::HookOutcome::Failed => api::HookOutcome::Failed,
    };
    let stored::HookRun { event, command, call, output, duration_ms, .. } = run;
    let verdict = words::verdict(&event, outcome).into();
    api::HookRun { event, command, call, outcome, verdict, output, duration_ms }
}

pub fn turn_ended(end: stored::TurnEnd) -> EventBody {
    let failure = |error: stored::TurnError| {
        api::Failure::new(serde_json::from_value(error.code.into()).unwrap_or(api::ErrorCode::Unknown), error.message)
    };
    EventBody::TurnEnded {
        status: turn_status(end.status),
        error: end.error.map(failure),
        usage: usage(end.usage),
        changed_files: paths(&end.changed_files),
        refusals: end.refusals,
        answer: end.answer,
        output: end.output,
    }
}

pub fn info(status: Status) -> api::SessionInfo {
    state(status).info
}

pub fn state(status: Status) -> api::SessionState {
    let questions = status.open_questions().count() as u32;
    let approvals = status.open_questions().cloned().filter_map(approval).collect();
    let Status { summary, running } = status;
    let (activity, last_turn) = match (running, summary.open_turn) {
        (true, _) if questions == 0 => (api::Activity::Running, None),
        (true, _) => (api::Activity::Waiting, None),
        (false, Some(_)) => (api::Activity::Idle, Some(api::TurnStatus::Interrupted)),
        (false, None) => (api::Activity::Idle, summary.last_turn.map(turn_status)),
    };
    api::SessionState {
        info: api::SessionInfo {
            id: id(&summary.id),
            title: summary.tags.get("title").cloned(),
            preview: summary.preview,
            tags: summary.tags,
            cwd: path(&summary.created.cwd),
            project: path(&summary.created.project),
            worktree: branch_of(&summary.created),
            parent: summary.created.parent.map(api::SessionId),
            agent: summary.created.agent.name,
            created: summary.created_at,
            updated: summary.updated_at,
            archived: summary.archived,
            settings: settings(summary.settings),
            provider: summary.routing.route.and_then(|route| route.profile),
            activity,
            questions,
            last_turn,
            last_seq: summary.last_seq,
        },
        queue: summary.queue.into_iter().map(queued).collect(),
        approvals,
        plan: plan(summary.plan),
        usage: usage(summary.usage),
        context: summary.context.map(context),
    }
}

/// The settings that `wanted` makes of `now`.
pub fn stored_settings(now: &stored::Settings, wanted: api::Settings) -> Result<stored::Settings, api::Failure> {
    let merge =
        |now: &Option<String>, wanted: Option<String>| wanted.or_else(|| now.clone()).filter(|it| !it.is_empty());
    let folder = |it: api::Folder| stored::Folder { path: it.path.into(), read_only: it.read_only };
    // A model or an address that was chosen for one profile means nothing to another.
    let same_profile = wanted.profile.is_none() || wanted.profile == now.profile;
    let kept = |value: &Option<String>| value.clone().filter(|_| same_profile);
    Ok(stored::Settings {
        model: merge(&kept(&now.model), wanted.model),
        base_url: merge(&kept(&now.base_url), wanted.base_url),
        profile: merge(&now.profile, wanted.profile),
        effort: merge(&now.effort, wanted.effort),
        mode: wanted.mode.map_or(Ok(now.mode), stored_mode)?,
        folders: wanted.folders.map_or_else(|| now.folders.clone(), |all| all.into_iter().map(folder).collect()),
    })
}

pub fn diff(diff: stored::FileDiff) -> api::FileDiff {
    let stored::FileDiff { path: file, change, added, removed, patch } = diff;
    api::FileDiff { path: path(&file), change: file_change(change), added, removed, patch }
}

fn settings(settings: stored::Settings) -> api::Settings {
    let stored::Settings { profile, model, base_url, effort, mode: how, folders } = settings;
    let folders = folders.iter().map(|it| api::Folder { path: path(&it.path), read_only: it.read_only }).collect();
    api::Settings { profile, model, base_url, effort, mode: Some(mode(how)), folders: Some(folders) }
}

fn queued((prompt, steer): (stored::Prompt, bool)) -> api::QueuedPrompt {
    let delivery = if steer { api::Delivery::Steer } else { api::Delivery::Queue };
    api::QueuedPrompt { id: prompt.id, text: prompt.text, images: images(prompt.images), delivery }
}

/// None for a question of a later version.
fn approval(question: stored::Question) -> Option<api::Approval> {
    let plain = |tool: &str, subject: api::Subject| api::Approval {
        id: question.id,
        call: question.call.unwrap_or_default(),
        tool: tool.into(),
        title: words::question(tool, &subject),
        subject,
        reason: String::new(),
        model_reason: None,
        rules: Vec::new(),
        worker: question.worker.map(api::SessionId),
    };
    Some(match question.topic {
        stored::Topic::Approval(stored::Approval { tool, subject: asked, reason, model_reason, rules }) => {
            api::Approval { reason, model_reason, rules, ..plain(&tool, subject(asked)) }
        }
        stored::Topic::Questions { questions } => {
            let each = |stored::UserQuestion { text, choices, multiple }| api::UserQuestion { text, choices, multiple };
            plain(AskUser::NAME, api::Subject::Questions { questions: questions.into_iter().map(each).collect() })
        }
        stored::Topic::Plan { plan, mode: next } => {
            plain(ProposePlan::NAME, api::Subject::Plan { plan, mode: mode(next) })
        }
        stored::Topic::Form { tool, server, message, schema } => {
            plain(&tool, api::Subject::Form { server, message, fields: crate::tools::mcp::form::fields(&schema) })
        }
        stored::Topic::Link { tool, server, message, url } => plain(&tool, api::Subject::Link { server, message, url }),
        stored::Topic::Unknown { .. } => return None,
    })
}

fn subject(subject: stored::Subject) -> api::Subject {
    match subject {
        stored::Subject::Command { command, cwd, access: asked } => {
            api::Subject::Command { command, cwd: path(&cwd), access: access(asked) }
        }
        stored::Subject::Read { path: file } => api::Subject::Read { path: path(&file) },
        stored::Subject::Write { diff: change } => api::Subject::Write { diff: diff(change) },
        stored::Subject::Fetch { url } => api::Subject::Fetch { url },
        stored::Subject::Host { host, port, command, registries } => {
            api::Subject::Host { host, port, command, registries }
        }
        stored::Subject::Tool { arguments } => api::Subject::Tool { arguments },
        stored::Subject::Unknown => api::Subject::Unknown,
    }
}

fn view(view: stored::View) -> Option<api::ToolView> {
    use api::ToolView;
    use stored::View;
    Some(match view {
        View::Read { path: file, first_line, last_line } => ToolView::Read { path: path(&file), first_line, last_line },
        View::Image { path: file, image: shown } => ToolView::Image { path: path(&file), image: image(shown) },
        View::Edit { diff: change } => ToolView::Edit { diff: diff(change) },
        View::Patch { diffs } => ToolView::Patch { diffs: diffs.into_iter().map(diff).collect() },
        View::Command { exit_code, sandboxed, job } => ToolView::Command { exit_code, sandboxed, job },
        View::Matches { count } => ToolView::Matches { count },
        View::Plan { steps } => ToolView::Plan { steps: plan(steps) },
        View::Answers { answers } => {
            let each = |stored::Answered { question, answer }| api::Answered { question, answer };
            ToolView::Answers { answers: answers.into_iter().map(each).collect() }
        }
        View::ApprovedPlan { plan, edited, mode: next } => ToolView::ApprovedPlan { plan, edited, mode: mode(next) },
        View::Unknown => return None,
    })
}

fn plan(steps: Vec<stored::PlanStep>) -> Vec<api::PlanStep> {
    steps.into_iter().map(|step| api::PlanStep { text: step.text, status: step_status(step.status) }).collect()
}

fn image(stored::Image { blob, media_type }: stored::Image) -> api::Image {
    api::Image { blob, media_type }
}

fn images(images: Vec<stored::Image>) -> Vec<api::Image> {
    images.into_iter().map(image).collect()
}

pub fn usage(used: stored::Usage) -> api::Usage {
    let stored::Usage { input_tokens, cached_tokens, output_tokens, .. } = used;
    let cost_usd = used.cost_usd();
    let known_cost_usd = used.known_cost_usd();
    api::Usage { input_tokens, cached_tokens, output_tokens, cost_usd, known_cost_usd }
}

fn context(stored::ContextUse { tokens, window, guessed }: stored::ContextUse) -> api::ContextUse {
    api::ContextUse { tokens, window, guessed }
}
