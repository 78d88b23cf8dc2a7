//! A session's events as lines: those that are final, and the rows that show the work in flight.

mod activity;
mod calls;
pub mod format;
mod messages;
pub mod net;
mod notes;
mod output;
mod plan;
mod printer;
mod reply;
mod results;
mod status;
#[cfg(test)]
mod tests;
mod turn;
mod workers;

use std::collections::BTreeMap;

use agent_sdk::Client;
use futures_util::future::OptionFuture;
use harness_api::{
    Activity, Approval, CallKind, Decision, Event, EventBody, FileDiff, GetSession, ModelChoice, QueuedPrompt,
    SessionId, SessionState, Settings, Subject, ToolCall, ToolStatus,
};
use tokio::task::JoinSet;

use self::activity::{Clock, Phase};
use self::calls::Calls;
pub use self::printer::complaint;
use self::printer::{Block, Printer, row};
use self::reply::Reply;
use self::results::{Finished, Seen};
use self::status::Status;
use self::turn::{End, Turn};
use self::workers::Wake;
use crate::cost::name_account;
use crate::draw::{Line, Size, View, style};

/// So many of the latest messages can be named when one is taken back, each by this many cells.
const MESSAGES_KEPT: usize = 200;
const MESSAGE_WIDTH: usize = 60;

/// Who reads it, which decides what goes without saying.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Audience {
    #[default]
    Conversation,
    /// There is no editor to type a command into.
    Observer,
    /// `run` says by itself why a turn did not complete. An answer that must fit a schema is printed once it does.
    Run { shows_replies: bool },
}

/// The default is that of a conversation that has no session yet.
#[derive(Default)]
pub struct Transcript {
    audience: Audience,
    source: Option<Source>,
    cwd: String,
    printer: Printer,
    status: Status,
    turn: Option<Turn>,
    reply: Reply,
    calls: Calls,
    clock: Clock,
    /// Whether the events are history, whose questions nobody else prints.
    is_past: bool,
    is_question_shown: bool,
    /// The changes that this turn's questions have shown.
    asked_diffs: Vec<FileDiff>,
    /// How the latest messages begin, by their `seq`.
    messages: BTreeMap<u64, String>,
}

/// The way to what no event of the session tells.
struct Source {
    client: Client,
    session: SessionId,
    wake: Wake,
    /// After a rewind, the plan and the context are read again.
    reading: JoinSet<Result<SessionState, agent_sdk::Error>>,
}

impl Transcript {
    /// `past` is the latest page of history, up to `state`. It gives the lines to print of that.
    pub fn resume(client: Client, state: &SessionState, past: &[Event], width: usize) -> (Self, Vec<Line>) {
        Self::resume_for(Audience::Conversation, client, state, past, width)
    }

    pub fn resume_for(
        audience: Audience,
        client: Client,
        state: &SessionState,
        past: &[Event],
        width: usize,
    ) -> (Self, Vec<Line>) {
        let source = Source { client, session: state.info.id.clone(), wake: Wake::default(), reading: JoinSet::new() };
        let mut transcript = Self { audience, source: Some(source), ..Self::default() };
        let lines = transcript.replay(state, past, width);
        (transcript, lines)
    }

    fn replay(&mut self, state: &SessionState, past: &[Event], width: usize) -> Vec<Line> {
        self.cwd.clone_from(&state.info.cwd);
        self.is_past = true;
        let mut lines: Vec<Line> = past.iter().flat_map(|event| self.take(event, width)).collect();
        self.is_past = false;
        self.status = Status::of(state, self.status.turn.take());
        self.asked_diffs = state.approvals.iter().filter_map(asked_diff).collect();
        if state.info.activity == Activity::Idle {
            lines.extend(self.break_off(width));
        } else {
            self.turn.get_or_insert_default();
            // A command may have been silent for long, and until the next turn only our own clock tells how long.
            self.clock.note(jiff::Timestamp::now().as_millisecond().unsigned_abs());
        }
        if !state.approvals.is_empty() {
            self.printer.end_block();
        }
        lines
    }

    /// The lines that this event makes final. Each block begins with its own blank line, and none ends with one.
    pub fn take(&mut self, event: &Event, width: usize) -> Vec<Line> {
        self.printer.width = width;
        self.clock.note(event.time);
        self.follow_turn(event);
        self.print(event);
        self.status.note(event);
        self.printer.take()
    }

    fn follow_turn(&mut self, event: &Event) {
        let Some(phase) = Phase::after(event) else { return };
        // A turn may have begun before the first event that was heard. Hooks also run outside turns.
        if !matches!(event.body, EventBody::HookStarted { .. } | EventBody::HookRan { .. }) {
            self.turn.get_or_insert_default();
        }
        if let Some(turn) = &mut self.turn {
            turn.phase = phase;
        }
    }

    fn print(&mut self, event: &Event) {
        let time = event.time;
        let printer = &mut self.printer;
        let shows_replies = self.audience != Audience::Run { shows_replies: false };
        match &event.body {
            EventBody::TurnStarted { .. } => {
                self.close_turn();
                self.turn = Some(Turn::started_at(time));
                self.clock = Clock::at(time);
            }
            EventBody::UserMessage { text, images, .. } => {
                self.reply.finish(printer);
                messages::print(text, images.len(), printer);
                let start = row(Line::default(), text.trim(), style::PLAIN, MESSAGE_WIDTH).text();
                self.messages.extend(event.seq.map(|seq| (seq, start)));
                if self.messages.len() > MESSAGES_KEPT {
                    self.messages.pop_first();
                }
            }
            EventBody::ReplyStarted { .. } | EventBody::Compacting => self.reply.drop_partial(printer),
            EventBody::Retrying { .. } => {
                self.reply.drop_partial(printer);
                notes::print(&event.body, &self.cwd, printer);
            }
            EventBody::ReasoningDelta { text } => self.reply.reason(text, time),
            EventBody::TextDelta { text } if shows_replies => self.reply.write(text, time, printer),
            EventBody::AssistantMessage { text, reasoning, calls, cut, answered_by, .. } => {
                let text = if shows_replies { text } else { "" };
                self.reply.settle(text, reasoning, *cut && calls.is_empty(), time, printer);
                self.calls.add(calls);
                let accounts = &mut self.turn.get_or_insert_default().accounts;
                accounts.extend(answered_by.as_ref().map(name_account));
                accounts.dedup();
            }
            EventBody::ToolStarted { call, name } => self.calls.start(call, name, time),
            EventBody::ToolOutput { call, offset, text } => self.calls.write(call, *offset, text),
            EventBody::WorkerStarted { call, worker } => self.calls.add_worker(call, worker, time),
            EventBody::ToolFinished { call, name, status, output, view, duration_ms, words } => {
                let call = self.calls.finish(call, name);
                let view = view.as_ref();
                self.print_result(&Finished { call, status: *status, output, view, duration_ms: *duration_ms, words });
            }
            EventBody::FilesChanged { paths, .. } => self.turn.iter_mut().for_each(|turn| turn.note_changed(paths)),
            EventBody::ApprovalRequested { approval } if !self.is_past => {
                self.asked_diffs.extend(asked_diff(approval));
                printer.end_block();
            }
            EventBody::ApprovalResolved { approval, decision, .. } if !self.is_past => {
                let asked =
                    self.status.questions.iter().find(|open| open.id == *approval && *decision == Some(Decision::Deny));
                self.turn.iter_mut().for_each(|turn| turn.declined.extend(asked.map(|open| open.call.clone())));
                printer.end_block();
            }
            EventBody::TurnEnded { status, error, usage, changed_files, refusals, .. } => {
                let error = error.as_ref();
                self.print_end(&End { time, status: *status, error, usage, files: changed_files, refusals });
            }
            EventBody::SettingsChanged { settings } => {
                let Some(mut before) = self.status.settings.clone() else { return };
                // The answer to a plan names the mode that it chose.
                if !self.is_past
                    && self.status.questions.iter().any(|open| matches!(open.subject, Subject::Plan { .. }))
                {
                    before.mode = settings.mode;
                }
                printer.remark(&status::describe_change(&before, settings));
            }
            EventBody::Warning { text } if self.audience == Audience::Conversation => {
                printer.warn(&text.replace("`horon-agent trust`", "/trust"));
            }
            // History comes without what was taken back.
            EventBody::Rewound { from } if !self.is_past => self.rewind(*from),
            other => notes::print(other, &self.cwd, printer),
        }
    }

    fn print_result(&mut self, result: &Finished) {
        let refusal = self.turn.as_mut().is_some_and(|turn| turn.declined.remove(&result.call.id));
        result.print(
            &Seen { diffs: &self.asked_diffs, dialogue: !self.is_past, refusal },
            &self.cwd,
            &mut self.printer,
        );
        self.asked_diffs.retain(|asked| !result.diffs().contains(asked));
        let Some(turn) = &mut self.turn else { return };
        result.diffs().iter().for_each(|diff| turn.note_edit(diff));
        match result.status {
            ToolStatus::Denied => turn.refusals.extend(result.output.lines().next().map(String::from)),
            ToolStatus::Ok => turn.has_planned |= result.call.words.kind == CallKind::Plan,
            _ => {}
        }
    }

    fn print_end(&mut self, end: &End) {
        let turn = self.close_turn().unwrap_or_default();
        if turn.has_planned && !plan::is_done(&self.status.plan) {
            self.printer.print(Block::Other, plan::lines(&self.status.plan, self.printer.width));
        }
        turn.print_end(end, self.audience, &self.cwd, &mut self.printer);
    }

    fn close_turn(&mut self) -> Option<Turn> {
        self.reply.drop_partial(&mut self.printer);
        self.reply.finish(&mut self.printer);
        std::mem::take(&mut self.calls).leave("interrupted", &mut self.printer);
        self.asked_diffs.clear();
        self.turn.take()
    }

    fn rewind(&mut self, from: u64) {
        let place = match self.messages.split_off(&from).into_values().next() {
            Some(message) => format!("“{message}”"),
            None => "an earlier message".into(),
        };
        self.printer
            .warn(&format!("The conversation went back to before {place}. The model sees nothing from there on."));
        if let Some(Source { client, session, reading, .. }) = &mut self.source {
            let client = client.clone();
            let session = session.clone();
            reading.spawn(async move { client.call(GetSession { session }).await });
        }
    }

    /// The session can no longer be followed. All that was in flight is made final, and nothing counts as running.
    pub fn break_off(&mut self, width: usize) -> Vec<Line> {
        self.printer.width = width;
        self.reply.finish(&mut self.printer);
        self.calls.leave("its end was not seen", &mut self.printer);
        self.turn = None;
        self.printer.end_block();
        self.printer.take()
    }

    /// Something else has been printed, so that the next lines begin with a blank one.
    pub fn end_block(&mut self) {
        self.printer.end_block();
    }

    /// While the caller draws the open question, no row need say that the turn waits for it.
    pub fn note_question_shown(&mut self, is_shown: bool) {
        self.is_question_shown = is_shown;
    }

    /// All the rows of the work in flight, for the room above the editor.
    pub fn view(&mut self, room: Size) -> View {
        let progress = self.progress(Size { rows: (room.rows / 2).max(1), ..room });
        let mut view = View::of(self.live(Size { rows: room.rows.saturating_sub(progress.len()).max(1), ..room }));
        view.gap = self.is_running().then_some(view.lines.len());
        view.lines.extend(progress);
        view
    }

    /// The rows that go on from the final lines: the reply's open end, and running calls with their output and workers.
    fn live(&mut self, room: Size) -> Vec<Line> {
        let mut rows = self.reply.live(room, &self.printer);
        let gap = self.printer.gap_before(self.calls.first_block()).filter(|_| room.rows > 1);
        let left = Size { rows: room.rows.saturating_sub(rows.len() + usize::from(gap.is_some())), ..room };
        let is_asked = |call: &ToolCall| self.status.questions.iter().any(|open| open.call == call.id);
        let calls = self.calls.live(left, self.clock.now(), is_asked);
        if !calls.is_empty() {
            rows.extend(gap.into_iter().chain(calls));
        }
        rows.split_off(rows.len().saturating_sub(room.rows))
    }

    /// The rows just above the editor: the plan, what the turn is doing and for how long, and the queued messages.
    fn progress(&self, room: Size) -> Vec<Line> {
        let Status { queue, plan, .. } = &self.status;
        let turn = self.turn.as_ref().filter(|_| self.is_ticking() || !self.is_question_shown);
        let activity = turn.map(|turn| match self.is_ticking() {
            true => turn.phase.row(turn.started, self.clock.now(), room.columns),
            false => Line::new("? ", style::NEEDS_YOU).with("Waiting for your answer", style::PLAIN),
        });
        let has_plan = self.is_running() && !plan::is_done(plan);
        let left = room.rows.saturating_sub(usize::from(activity.is_some()) + 1);
        let queue = messages::queue_rows(queue, Size { rows: left.saturating_sub(has_plan.into()), ..room });
        let left = if has_plan { left.saturating_sub(queue.len()) } else { 0 };
        let mut rows = plan::rows(plan, Size { rows: left, ..room });
        rows.extend(activity.into_iter().chain(queue));
        if (1..room.rows).contains(&rows.len()) {
            rows.insert(0, Line::default());
        }
        rows
    }

    /// Model, mode, context and cost. `settings` count until there is a session.
    pub fn status(&self, model: Option<&ModelChoice>, settings: &Settings, width: usize) -> Line {
        self.status.line(model.map_or("", |choice| &choice.model), settings, width)
    }

    /// The same with the latest turn's model, once a turn has been seen to begin.
    pub fn turn_status(&self, width: usize) -> Option<Line> {
        self.status.turn.as_ref().map(|turn| self.status.line(&turn.model, &Settings::default(), width))
    }

    /// For Ctrl-O: all of the latest thing that was folded, and at each further call of the one before.
    pub fn unfold(&mut self, width: usize) -> Vec<Line> {
        self.printer.width = width;
        self.calls.fold_output(&mut self.printer);
        self.printer.unfold();
        self.printer.take()
    }

    pub fn is_running(&self) -> bool {
        self.turn.is_some()
    }

    fn is_ticking(&self) -> bool {
        // A question that belongs to no call may hold up a command, but not the model.
        let holds =
            |turn: &Turn, question: &Approval| !question.call.is_empty() || matches!(turn.phase, Phase::Working);
        self.turn.as_ref().is_some_and(|turn| !self.status.questions.iter().any(|question| holds(turn, question)))
    }

    /// The session's, as last heard.
    pub fn settings(&self) -> Option<&Settings> {
        self.status.settings.as_ref()
    }

    pub fn queue(&self) -> &[QueuedPrompt] {
        &self.status.queue
    }

    /// Waits until the rows have changed without an event of the session, by the clock or by a worker. It never ends
    /// while nothing is at work. Dropping the future loses nothing.
    pub async fn changed(&mut self) {
        let is_ticking = self.is_ticking();
        let Some(Source { client, wake, reading, .. }) = &mut self.source else { return std::future::pending().await };
        self.calls.follow_workers(client, wake);
        tokio::select! {
            Some(()) = OptionFuture::from(is_ticking.then(|| self.clock.tick())) => {}
            () = wake.notified() => {}
            // If the daemon cannot be reached, the session's events say so.
            Some(Ok(Ok(state))) = reading.join_next() => {
                self.status.plan = state.plan;
                self.status.context = state.context;
            }
        }
    }
}

fn asked_diff(approval: &Approval) -> Option<FileDiff> {
    match &approval.subject {
        Subject::Write { diff } => Some(diff.clone()),
        _ => None,
    }
}
