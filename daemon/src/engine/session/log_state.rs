//! What a session has to know to take its next step, as a pure fold of its log. Because the turn keeps no such state of
//! its own, another process can pick it up from the log alone.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use session_store::record::{
    Answer, Body, Call, Mode, OfferedTool, Prompt, Question, Record, Reply, Settings, ToolResult, ToolStatus, TurnEnd,
    TurnError, TurnStatus, Usage,
};

use super::queue::Waiting;
use super::repeats::Repeats;
use super::unchecked::Edits;

/// How the note begins that tells the model of a new mode.
pub const MODE_CHANGED: &str = "The user changed the mode.";
/// The same for its added folders.
pub const FOLDERS_CHANGED: &str = "The user changed the session's folders.";
/// The same for a call that keeps repeating.
pub const REPEATING: &str = "The same ";
/// The same for the turn's output schema, and for an answer that does not fit it.
pub const WANTS_JSON: &str = "A program reads your final answer to this. Give only JSON that fits this JSON Schema:";
pub const MISFIT: &str = "Your answer does not fit the schema:";
/// The whole of the reminder.
pub const CHECK_EDITS: &str = "You changed code and have run nothing since. If the tests, a build or a run can check it, \
    do that now. Then give your whole final answer again.";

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
    pub offered: Vec<OfferedTool>,
    /// The folders of the files that the latest calls read or wrote.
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

/// What a completed turn gives its caller besides its last reply.
#[derive(Clone, Default)]
pub struct Conclusion {
    /// The turn's answer, where that is not just its last reply.
    pub answer: Option<String>,
    /// The answer's JSON, if the turn had a schema for it.
    pub output: Option<String>,
}

/// What a turn has come to so far.
#[derive(Clone, Default)]
pub struct TurnStats {
    pub seq: u64,
    /// The ids of the prompts that it has taken.
    pub prompts: Vec<String>,
    pub replies: u32,
    /// How many of the latest replies in a row were cut short.
    pub cuts: u32,
    pub tools: Vec<String>,
    pub workers: u32,
    /// The latest reply's text, with that of the replies that it continues.
    pub answer: String,
    pub repeats: Repeats,
    pub edits: Edits,
    /// What the model had answered when it was reminded to check its edits, until it edits again.
    pub first_answer: Option<String>,
    pub knows_schema: bool,
    /// How many of its answers were sent back for not fitting the output schema.
    pub misfits: u32,
    /// Its workers' is included, as soon as they have used it.
    pub usage: Usage,
    changed_files: BTreeSet<PathBuf>,
    refusals: Vec<String>,
}

impl LogState {
    pub fn apply(&mut self, record: &Record) {
        self.last_seq = record.seq;
        self.waiting.apply(&record.body, self.settings.mode);
        self.count(|turn| turn.usage += record.body.turn_usage().unwrap_or_default());
        match &record.body {
            Body::Configured(settings) => {
                if settings.mode != self.settings.mode {
                    self.mode = settings.mode;
                }
                if settings.mode != Mode::Plan {
                    self.mode_before_plan = settings.mode;
                }
                self.settings = settings.clone();
            }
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
            Body::Snapshot(snapshot) => {
                self.told = Some(self.in_force());
                let names = snapshot.tools.iter().filter_map(|tool| tool["function"]["name"].as_str());
                self.told_tools = names.map(str::to_owned).collect();
                self.told_mcp = crate::tools::mcp::digest(&snapshot.tools);
                self.told_files.clone_from(&snapshot.sources.files);
            }
            Body::Warning { text } => drop(self.warnings.insert(text.clone())),
            Body::Compacted(compaction) => {
                self.told = None;
                self.count(|turn| turn.knows_schema &= compaction.summary.is_none());
                self.instructed.retain(|_, seq| compaction.summary.is_none() || *seq >= compaction.keep_from);
            }
            Body::Offered { tools } => (self.offered, self.told) = (tools.clone(), None),
            Body::Instructions { sources, left_out, .. } => {
                self.instructed.extend(sources.files.iter().chain(left_out).map(|file| (file.clone(), record.seq)));
            }
            Body::Overview { .. } => self.has_begun = true,
            Body::Note { text } => {
                self.count(|turn| turn.count_note(text));
                self.owes_reply = true;
                if let Some(told) = self.told.as_mut().filter(|_| text.starts_with(MODE_CHANGED)) {
                    told.mode = self.mode;
                }
                if let Some(told) = self.told.as_mut().filter(|_| text.starts_with(FOLDERS_CHANGED)) {
                    told.folders.clone_from(&self.settings.folders);
                }
            }
            Body::Queued { prompt, .. } => {
                self.prompts.entry(prompt.id.clone()).or_insert(record.seq);
            }
            Body::User(prompt) => {
                // A prompt that starts a turn directly follows that turn's first record.
                let opening = self.turn.as_ref().map(|turn| turn.seq).filter(|seq| seq + 1 == record.seq);
                self.prompts.entry(prompt.id.clone()).or_insert(opening.unwrap_or(record.seq));
                self.count(|turn| {
                    turn.prompts.push(prompt.id.clone());
                    turn.repeats.start_over();
                    turn.first_answer = None;
                });
                self.first_prompt.get_or_insert_with(|| prompt.clone());
                self.owes_reply = true;
            }
            Body::Assistant(reply) => {
                let open = |call: &Call| OpenCall { call: call.clone(), cut: reply.cut, started: false, worker: None };
                self.touched.clear();
                self.questions.clear();
                self.open_calls = reply.calls.iter().map(open).collect();
                self.owes_reply = reply.cut || !reply.calls.is_empty();
                self.has_begun = true;
                self.count(|turn| turn.count_reply(reply));
            }
            Body::QuestionAsked(question) if question.call.is_some() => self.questions.push((question.clone(), None)),
            Body::QuestionAnswered { id, answer: None } => self.questions.retain(|(question, _)| question.id != *id),
            Body::QuestionAnswered { id, answer } => {
                // The settings may have had this mode already, if the turn's prompt was queued in plan mode.
                if let Some(Answer::Plan { mode, .. }) = answer {
                    self.mode = *mode;
                }
                if let Some((_, given)) = self.questions.iter_mut().find(|(question, _)| question.id == *id) {
                    given.clone_from(answer);
                }
            }
            Body::ToolStarted { call, .. } => {
                self.open_calls.iter_mut().filter(|open| open.call.id == *call).for_each(|open| open.started = true);
            }
            Body::WorkerStarted { call, worker } => {
                let served = self.open_calls.iter_mut().find(|open| open.call.id == *call);
                if let (Some(open), Some(turn)) = (served, &mut self.turn) {
                    open.worker = Some(worker.clone());
                    turn.workers += 1;
                }
            }
            Body::WorkerEdited { path, .. } => self.count(|turn| turn.changed_files.extend([path.clone()])),
            Body::FilesChanged { call, paths, .. } => self.count(|turn| {
                turn.changed_files.extend(paths.iter().cloned());
                turn.repeats.changer = Some(call.clone());
            }),
            Body::Refused { refusal } => self.count(|turn| turn.refusals.push(refusal.clone())),
            Body::ToolFinished(result) => {
                let files = result.seen.iter().map(|seen| &seen.path).chain(result.written());
                self.touched.extend(files.filter_map(|file| Some(file.parent()?.to_owned())));
                let position = self.open_calls.iter().position(|open| open.call.id == result.call);
                if let (Some(open), Some(turn)) = (position.map(|at| self.open_calls.remove(at)), &mut self.turn) {
                    turn.count(open.call, result);
                }
            }
            _ => {}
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

impl TurnStats {
    fn count(&mut self, call: Call, result: &ToolResult) {
        self.tools.push(call.name.clone());
        self.changed_files.extend(result.written().into_iter().cloned());
        self.refusals.extend(result.refusal());
        self.repeats.note(&call, result);
        self.edits.note(result);
        self.first_answer.take_if(|_| !result.written().is_empty());
    }

    fn count_reply(&mut self, reply: &Reply) {
        if self.cuts == 0 {
            self.answer.clear();
        }
        self.answer += &reply.text;
        self.replies += 1;
        self.cuts = if reply.cut { self.cuts + 1 } else { 0 };
    }

    fn count_note(&mut self, text: &str) {
        self.repeats.due.take_if(|_| text.starts_with(REPEATING));
        self.knows_schema |= text.starts_with(WANTS_JSON);
        self.misfits += u32::from(text.starts_with(MISFIT));
        if text == CHECK_EDITS {
            self.edits = Edits::Reminded;
            self.first_answer = Some(self.answer.clone());
        }
    }

    pub fn end(&self, status: TurnStatus, error: Option<TurnError>) -> TurnEnd {
        let changed_files = self.changed_files.iter().cloned().collect();
        TurnEnd {
            status,
            error,
            usage: self.usage,
            changed_files,
            refusals: self.refusals.clone(),
            ..TurnEnd::default()
        }
    }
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
