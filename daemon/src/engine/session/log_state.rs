//! What a session has to know to take its next step, as a pure fold of its log. Because the turn keeps no such state of
//! its own, another process can pick it up from the log alone.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use session_store::record::{
    Answer, Body, Call, Mode, OfferedTool, Prompt, Question, Record, Reply, Settings, Snapshot, ToolResult, ToolStatus,
    TurnEnd, TurnError, TurnStatus,
};

use super::hook_state::HookState;
use super::queue::Waiting;
use super::turn_stats::{Conclusion, TurnStats};

/// How the note begins that tells the model of a new mode.
pub const MODE_CHANGED: &str = "The user changed the mode.";
/// The same for its added folders.
pub const FOLDERS_CHANGED: &str = "The user changed the session's folders.";

#[derive(Default)]
pub struct LogState {
    pub last_seq: u64,
    pub settings: Settings,
    /// The mode in force. It is that of the settings, except in the turn of a prompt that was queued in a narrower one.
    pub mode: Mode,
    /// The latest of its settings' modes other than plan.
    pub mode_before_plan: Mode,
    pub(super) waiting: Waiting,
    /// The settings as they were when the model was last told of them.
    pub told: Option<Settings>,
    /// The tools that the model was last told of.
    pub told_tools: BTreeSet<String>,
    /// The digest of the MCP tools among them.
    pub told_mcp: u64,
    /// The files that the latest system prompt drew on.
    pub told_files: Vec<PathBuf>,
    /// What the person has been warned of.
    pub warnings: BTreeSet<String>,
    /// Where each prompt id first stands.
    pub prompts: HashMap<String, u64>,
    pub first_prompt: Option<Prompt>,
    /// Whether the model has replied, or has been given the project's overview.
    pub has_begun: bool,
    /// Whether the model has something to answer.
    pub owes_reply: bool,
    /// The latest reply's calls that have no result yet.
    pub open_calls: Vec<OpenCall>,
    /// The turn that has not ended.
    pub turn: Option<TurnStats>,
    /// The questions of the latest calls and of their workers, each with its answer if it has one.
    questions: Vec<(Question, Option<Answer>)>,
    pub hooks: HookState,
    pub offered: Vec<OfferedTool>,
    /// The files that the latest calls read or wrote.
    pub touched: BTreeSet<PathBuf>,
    /// The instruction files below the session's folder that have been dealt with, each with the seq where.
    pub instructed: HashMap<PathBuf, u64>,
}

#[derive(Clone)]
pub struct OpenCall {
    pub call: Call,
    /// Its reply was cut short by the output limit.
    pub cut: bool,
    pub started: bool,
    /// The worker that it has started.
    pub worker: Option<String>,
}

impl LogState {
    pub fn apply(&mut self, record: &Record) {
        self.last_seq = record.seq;
        self.waiting.apply(&record.body, self.settings.mode);
        self.hooks.apply(record, &mut self.owes_reply, &mut self.first_prompt);
        self.count(|turn| turn.usage += record.body.turn_usage().unwrap_or_default());
        match &record.body {
            Body::Configured(settings) => self.apply_settings(settings),
            Body::TurnStarted { mode, .. } => {
                self.mode = *mode;
                self.turn = Some(TurnStats { seq: record.seq, ..TurnStats::default() });
            }
            Body::TurnEnded(_) => {
                self.mode = self.settings.mode;
                self.turn = None;
                self.open_calls.clear();
                self.questions.clear();
            }
            Body::Snapshot(snapshot) => self.apply_snapshot(snapshot),
            Body::Warning { text } => drop(self.warnings.insert(text.clone())),
            Body::Compacted(compaction) => {
                self.told = None;
                self.count(|turn| turn.knows_schema &= compaction.summary.is_none());
                self.instructed.retain(|_, seq| compaction.summary.is_none() || *seq >= compaction.keep_from);
            }
            Body::Offered { tools } => {
                self.offered = tools.clone();
                self.told = None;
            }
            Body::Instructions { sources, left_out, .. } => {
                self.instructed.extend(sources.files.iter().chain(left_out).map(|file| (file.clone(), record.seq)));
            }
            Body::Overview { .. } => self.has_begun = true,
            Body::Note { text } => self.apply_note(text),
            Body::Queued { prompt, .. } => {
                self.prompts.entry(prompt.id.clone()).or_insert(record.seq);
            }
            Body::User(prompt) => self.apply_prompt(record.seq, prompt),
            Body::Assistant(reply) => self.apply_reply(reply),
            Body::QuestionAsked(question) if question.call.is_some() => self.questions.push((question.clone(), None)),
            Body::QuestionAnswered { id, answer: None } => self.questions.retain(|(question, _)| question.id != *id),
            Body::QuestionAnswered { id, answer: Some(answer) } => self.apply_answer(id, answer),
            Body::ToolStarted { call, .. } => {
                self.open_calls.iter_mut().filter(|open| open.call.id == *call).for_each(|open| open.started = true);
            }
            Body::WorkerStarted { call, worker } => self.apply_worker(call, worker),
            Body::WorkerEdited { path, .. } => self.count(|turn| turn.changed_files.extend([path.clone()])),
            Body::FilesChanged { call, paths, .. } => self.count(|turn| {
                turn.changed_files.extend(paths.iter().cloned());
                turn.repeats.changer = Some(call.clone());
            }),
            Body::Refused { refusal } => self.count(|turn| turn.refusals.push(refusal.clone())),
            Body::ToolFinished(result) => self.apply_result(result),
            _ => {}
        }
    }

    fn apply_settings(&mut self, settings: &Settings) {
        if settings.mode != self.settings.mode {
            self.mode = settings.mode;
        }
        if settings.mode != Mode::Plan {
            self.mode_before_plan = settings.mode;
        }
        self.settings = settings.clone();
    }

    fn apply_snapshot(&mut self, snapshot: &Snapshot) {
        self.told = Some(self.in_force());
        let names = snapshot.tools.iter().filter_map(|tool| tool["function"]["name"].as_str());
        self.told_tools = names.map(str::to_owned).collect();
        self.told_mcp = crate::tools::mcp::digest(&snapshot.tools);
        self.told_files.clone_from(&snapshot.sources.files);
    }

    fn apply_note(&mut self, text: &str) {
        self.count(|turn| turn.count_note(text));
        self.owes_reply = true;
        if let Some(told) = self.told.as_mut().filter(|_| text.starts_with(MODE_CHANGED)) {
            told.mode = self.mode;
        }
        if let Some(told) = self.told.as_mut().filter(|_| text.starts_with(FOLDERS_CHANGED)) {
            told.folders.clone_from(&self.settings.folders);
        }
    }

    fn apply_prompt(&mut self, seq: u64, prompt: &Prompt) {
        // A prompt that starts a turn directly follows that turn's first record.
        let opening = self.turn.as_ref().map(|turn| turn.seq).filter(|start| start + 1 == seq);
        self.prompts.entry(prompt.id.clone()).or_insert(opening.unwrap_or(seq));
        self.count(|turn| {
            turn.prompts.push(prompt.id.clone());
            turn.repeats.start_over();
            turn.first_answer = None;
        });
        self.first_prompt.get_or_insert_with(|| prompt.clone());
        self.owes_reply = true;
    }

    fn apply_reply(&mut self, reply: &Reply) {
        let open = |call: &Call| OpenCall { call: call.clone(), cut: reply.cut, started: false, worker: None };
        self.touched.clear();
        self.questions.clear();
        self.open_calls = reply.calls.iter().map(open).collect();
        self.owes_reply = reply.cut || !reply.calls.is_empty();
        self.has_begun = true;
        self.count(|turn| turn.count_reply(reply));
    }

    fn apply_answer(&mut self, id: &str, answer: &Answer) {
        // The settings may have had this mode already, if the turn's prompt was queued in plan mode.
        if let Answer::Plan { mode, .. } = answer {
            self.mode = *mode;
        }
        if let Some((_, given)) = self.questions.iter_mut().find(|(question, _)| question.id == id) {
            *given = Some(answer.clone());
        }
    }

    fn apply_worker(&mut self, call: &str, worker: &str) {
        let served = self.open_calls.iter_mut().find(|open| open.call.id == call);
        if let (Some(open), Some(turn)) = (served, &mut self.turn) {
            open.worker = Some(worker.into());
            turn.workers += 1;
        }
    }

    fn apply_result(&mut self, result: &ToolResult) {
        let files = result.seen.iter().map(|seen| &seen.path).chain(result.written());
        self.touched.extend(files.cloned());
        let position = self.open_calls.iter().position(|open| open.call.id == result.call);
        if let (Some(open), Some(turn)) = (position.map(|at| self.open_calls.remove(at)), &mut self.turn) {
            turn.count(open.call, result);
        }
    }

    /// The settings, with the mode that is in force.
    pub fn in_force(&self) -> Settings {
        Settings { mode: self.mode, ..self.settings.clone() }
    }

    fn count(&mut self, add: impl FnOnce(&mut TurnStats)) {
        if let Some(turn) = &mut self.turn {
            add(turn);
        }
    }

    /// The worker that an open call has started.
    pub fn worker_of(&self, call: &str) -> Option<String> {
        self.open_calls.iter().find(|open| open.call.id == call)?.worker.clone()
    }

    /// What a call has asked itself, not through a worker.
    pub fn questions_of(&self, call: &str) -> impl Iterator<Item = &(Question, Option<Answer>)> {
        self.questions.iter().filter(move |(it, _)| it.worker.is_none() && it.call.as_deref() == Some(call))
    }

    /// The records that withdraw some of a call's open questions.
    pub fn withdrawing(&self, call: &str, is_meant: impl Fn(&Question) -> bool) -> Vec<Body> {
        self.questions_of(call).filter(|(question, _)| is_meant(question)).filter_map(withdrawal).collect()
    }

    /// The records that end the open turn, leaving no question open and no call without a result.
    pub fn closing(&self, status: TurnStatus, error: Option<TurnError>, conclusion: Conclusion) -> Vec<Body> {
        let Some(turn) = &self.turn else { return Vec::new() };
        let withdrawn = self.questions.iter().filter_map(withdrawal);
        let unfinished = self.open_calls.iter().map(|open| {
            let output = if open.started {
                "Interrupted while it ran. It may have taken effect in part or in whole: check before you repeat it."
            } else {
                "Interrupted before it ran."
            };
            Body::ToolFinished(ToolResult {
                call: open.call.id.clone(),
                name: open.call.name.clone(),
                status: ToolStatus::Interrupted,
                output: output.into(),
                ..ToolResult::default()
            })
        });
        let Conclusion { answer, output } = conclusion;
        withdrawn
            .chain(unfinished)
            .chain([Body::TurnEnded(TurnEnd { answer, output, ..turn.end(status, error) })])
            .collect()
    }
}

/// None for a question that has been answered.
fn withdrawal((question, answer): &(Question, Option<Answer>)) -> Option<Body> {
    answer.is_none().then(|| Body::QuestionAnswered { id: question.id.clone(), answer: None })
}

#[cfg(test)]
mod tests {

    use super::*;

    fn fold(bodies: impl IntoIterator<Item = Body>) -> LogState {
        let mut log = LogState::default();
        let started = Body::TurnStarted { profile: "p".into(), model: "m".into(), mode: Mode::Ask };
        for (body, seq) in std::iter::once(started).chain(bodies).zip(1..) {
            log.apply(&Record { seq, time: 0, body });
        }
        log
    }

    fn calls(ids: &[&str]) -> Body {
        let call = |id: &&str| Call { id: id.to_string(), name: "bash".into(), ..Call::default() };
        Body::Assistant(Reply { calls: ids.iter().map(call).collect(), ..Reply::default() })
    }

    fn result(call: &str, status: ToolStatus) -> Body {
        Body::ToolFinished(ToolResult { call: call.into(), status, ..ToolResult::default() })
    }

    #[test]
    fn closing_a_turn_tells_a_started_call_from_one_that_never_ran() {
        let started = Body::ToolStarted { call: "b".into(), name: "bash".into() };
        let log = fold([calls(&["a", "b", "c"]), result("a", ToolStatus::Ok), started]);
        let [Body::ToolFinished(b), Body::ToolFinished(c), Body::TurnEnded(_)] =
            &log.closing(TurnStatus::Interrupted, None, Conclusion::default())[..]
        else {
            panic!("two results and the end");
        };
        assert!(b.call == "b" && b.output.contains("while it ran"));
        assert!(c.call == "c" && c.output.contains("before it ran"));
    }
}
