//! Questions on a screen that is drawn: one at a time, in the editor's place. Another client may answer first.

mod question;
#[cfg(test)]
mod tests;

use std::collections::{HashSet, VecDeque};

use agent_sdk::Client;
use crossterm::event::KeyCode;
use futures_util::future::OptionFuture;
use harness_api::{
    AnswerApproval, Approval, Decision, ErrorCode, Event, EventBody, SessionId, SessionInfo, SessionState,
};
use tokio::task::JoinSet;

use self::question::{Entry, Question};
use super::chooser::Chooser;
use super::dialogue::{self, Dialogue, Next, is_of_host};
use super::exhibit;
use super::gate::{Gate, Phase, Target};
use crate::draw::{Line, Size, View, style};
use crate::screen::Input;

pub enum Reaction {
    Taken,
    /// The key is the caller's: Esc and Ctrl-C, which stop the turn, Ctrl-D, Ctrl-O, and all keys while nothing is asked.
    Passed,
    /// The caller has this text edited in `$EDITOR`, and gives the result to `edited`.
    Edit(String),
}

/// The default has no session, and never asks.
#[derive(Default)]
pub struct Panel {
    client: Option<Client>,
    /// The folder that goes without saying.
    cwd: String,
    /// The first is the one that is asked.
    open: VecDeque<Question>,
    /// The ids of all questions so far, as one can arrive both in a state and as an event.
    seen: HashSet<String>,
    /// Events up to this one are older than the state.
    known: u64,
    gate: Gate,
    sending: JoinSet<Sent>,
    unprinted: Vec<Entry>,
    /// Questions that closed before their turn. They are printed once they cannot be taken for the one that is asked.
    overtaken: Vec<Entry>,
    unsent: Vec<String>,
    wants_bell: bool,
    has_reached: bool,
    is_observing: bool,
}

struct Sent {
    answer: AnswerApproval,
    result: Result<(), agent_sdk::Error>,
}

impl Panel {
    /// With the questions that are open in `state`. Events from before that raise none.
    pub fn new(client: Client, state: &SessionState) -> Self {
        let SessionInfo { id, cwd, last_seq, .. } = &state.info;
        let mut panel = Self { client: Some(client), cwd: cwd.clone(), known: *last_seq, ..Self::default() };
        // The Enter that opened the session may still be held.
        panel.gate.note_covered();
        state.approvals.iter().for_each(|approval| panel.add(id, approval));
        panel
    }

    /// For a caller whose Esc leaves and stops nothing, and who may be in another folder than the session.
    pub fn for_observer(self) -> Self {
        Self { is_observing: true, cwd: String::new(), ..self }
    }

    pub fn note(&mut self, event: &Event) {
        if event.seq.is_some_and(|seq| seq <= self.known) {
            return;
        }
        match &event.body {
            EventBody::ApprovalRequested { approval } => self.add(&event.session, approval),
            EventBody::ApprovalResolved { approval, decision } => self.resolve(approval, *decision),
            EventBody::Spent { .. } | EventBody::ToolStarted { .. } | EventBody::WorkerStarted { .. } => {}
            // An approved plan's mode comes before its answer, and has no line of its own.
            EventBody::SettingsChanged { .. } if self.open.iter().any(|open| !open.dialogue.plan().is_empty()) => {}
            _ => self.displace(),
        }
    }

    /// It is offered every key first, and so knows whether the person is in the middle of typing.
    pub fn take(&mut self, input: &Input) -> Reaction {
        let is_empty = self.open.front().is_none_or(|question| question.chooser.is_empty());
        if is_callers(input) || input.is_control('d') && is_empty {
            self.open.iter_mut().for_each(|question| question.is_displaced |= input.is_control('o'));
            return Reaction::Passed;
        }
        // A script ends its line with a line feed.
        let is_enter = input.is(KeyCode::Enter) || input.is_control('j') && !self.gate.has_editor();
        // While an answer is on its way, the next message can be begun.
        let question = self.open.front_mut().filter(|question| question.sent.is_none() || is_enter);
        let target = self.gate.route(is_enter, question.is_some());
        match (target, question.filter(|question| question.sent.is_none())) {
            (Target::Editor, _) => return Reaction::Passed,
            (_, None) => {}
            (Target::Nothing, Some(question)) => question.chooser.forget_key(),
            (_, Some(question)) if is_enter => {
                if !question.chooser.continue_line() {
                    return self.answer();
                }
            }
            (_, Some(question)) if is_empty && input.is(KeyCode::Left) => self.unprinted.extend(question.go_back()),
            (_, Some(question)) => question.chooser.take(input),
        }
        Reaction::Taken
    }

    /// For a caller that has an editor: whether that holds text.
    pub fn note_draft(&mut self, has_draft: bool) {
        self.gate.note_draft(has_draft);
    }

    /// Something else has had the screen and the keys, such as a list.
    pub fn note_covered(&mut self) {
        self.gate.note_covered();
        self.displace();
    }

    pub fn edited(&mut self, text: crate::Result<String>) {
        let Some(Question { dialogue, .. }) = self.open.front_mut() else { return };
        let before = dialogue.edited_plan.clone();
        match dialogue.edit_plan(text) {
            Err(problem) => self.unprinted.push(Entry::Complaint(problem)),
            Ok(()) if dialogue.edited_plan == before => self.unprinted.push(Entry::Remark("It is unchanged.".into())),
            Ok(()) => self.begin_step(),
        }
        self.gate.note_answered();
        self.gate.close();
    }

    /// Whether any question is open, even one that waits for a pause in the typing.
    pub fn is_asking(&self) -> bool {
        !self.open.is_empty()
    }

    /// None while the editor has the keys.
    pub fn view(&mut self, room: Size) -> Option<View> {
        let waiting = self.open.len().saturating_sub(1);
        let question = self.open.front_mut().filter(|_| self.gate.phase() != Phase::Waiting)?;
        self.gate.note_drawn();
        let stops = (!is_of_host(&question.dialogue.approval)).then_some("Esc stops the turn");
        let escape = if self.is_observing { Some("Esc leaves") } else { stops };
        Some(question.view(self.gate.phase() == Phase::Open, waiting, escape, room))
    }

    /// A row for above the editor, while a question waits for a pause in the typing.
    pub fn notice(&self, width: usize) -> Option<Line> {
        let question = self.open.front().filter(|it| self.gate.phase() == Phase::Waiting && it.sent.is_none())?;
        let line = Line::new("? ", style::NEEDS_YOU).with("Pause to answer: ", style::PLAIN);
        Some(line.with(&question.dialogue.title(), style::STRONG).cut(width))
    }

    /// The lines for the scrollback since the last call: what is asked about, in full, and how it was answered.
    pub fn printed(&mut self, width: usize) -> Vec<Line> {
        if let Some(words) = self.unsent() {
            self.unprinted.extend([Entry::Remark("Not sent:".into()), Entry::Reply(words)]);
        }
        let mut lines = Vec::new();
        for entry in std::mem::take(&mut self.unprinted) {
            let block = entry.lines(&self.cwd, width);
            if let (Entry::Step(_), Some(question)) = (entry, self.open.front_mut()) {
                question.rows = block.len();
            }
            lines.extend(block);
        }
        lines
    }

    /// What was typed for a question and has not reached it. What the caller does not take for its editor is printed.
    pub fn unsent(&mut self) -> Option<String> {
        Some(std::mem::take(&mut self.unsent).join("\n\n")).filter(|words| !words.is_empty())
    }

    /// Whether a question has come since the last call, while none was open.
    pub fn wants_bell(&mut self) -> bool {
        std::mem::take(&mut self.wants_bell)
    }

    /// Whether the daemon has replied to an answer since the last call, and so runs.
    pub fn has_reached(&mut self) -> bool {
        std::mem::take(&mut self.has_reached)
    }

    /// Before the panel is dropped. What was typed becomes `unsent`.
    pub fn leave(&mut self) {
        if let Some(question) = self.open.pop_front() {
            self.unsent.extend(question.typed());
        }
        self.open.clear();
        self.unprinted.append(&mut self.overtaken);
    }

    /// Waits until the view has changed without a key or an event. Dropping the future loses nothing.
    pub async fn changed(&mut self) {
        let deadline = self.gate.deadline().filter(|_| self.is_asking());
        tokio::select! {
            Some(Ok(sent)) = self.sending.join_next() => self.hear(sent),
            Some(()) = OptionFuture::from(deadline.map(tokio::time::sleep_until)) => self.advance(),
            else => std::future::pending().await,
        }
    }

    fn advance(&mut self) {
        self.gate.advance();
        if let Some(question) = self.open.front_mut().filter(|_| self.gate.covers_draft()) {
            question.chooser.unselect();
        }
    }

    fn add(&mut self, session: &SessionId, approval: &Approval) {
        if !self.seen.insert(approval.id.clone()) {
            return;
        }
        self.open.push_back(Question::new(Dialogue::new(session, approval)));
        if self.open.len() == 1 {
            self.wants_bell = true;
            self.gate.note_first();
            self.begin();
        }
    }

    fn begin(&mut self) {
        self.unprinted.append(&mut self.overtaken);
        self.gate.close();
        self.begin_step();
    }

    fn begin_step(&mut self) {
        self.unprinted.extend(self.open.front_mut().map(|question| question.begin_step(None)));
    }

    fn answer(&mut self) -> Reaction {
        let Some(question) = self.open.front_mut() else { return Reaction::Passed };
        let Some(reply) = question.chooser.reply() else { return Reaction::Taken };
        let given = question.dialogue.question().map(|asked| exhibit::listed(&dialogue::spelled(asked, &reply)));
        let left_over = question.chooser.words().filter(|_| reply.words.is_empty() && question.dialogue.form.is_none());
        match question.dialogue.take(reply) {
            Next::Again(complaint) => question.chooser.complaint = Some(complaint),
            Next::Ask => {
                self.unsent.extend(left_over);
                self.unprinted.extend(given.map(Entry::Reply));
                self.begin_step();
            }
            Next::Edit(plan) => {
                question.chooser = Chooser::new(question.dialogue.menu());
                self.unsent.extend(left_over);
                return Reaction::Edit(plan);
            }
            Next::Send(answer) => {
                question.sent = Some((*answer).clone());
                if let Some(client) = self.client.clone() {
                    self.sending.spawn(async move {
                        let result = client.call((*answer).clone()).await.map(drop);
                        Sent { answer: *answer, result }
                    });
                }
            }
        }
        Reaction::Taken
    }

    fn hear(&mut self, Sent { answer, result }: Sent) {
        self.has_reached |= result.as_ref().err().is_none_or(|error| error.code().is_some());
        let question = self.open.front_mut().filter(|question| question.dialogue.approval.id == answer.approval);
        match (question, result) {
            (Some(_), Ok(())) => self.close_as_answered(&answer),
            (Some(_), Err(error)) if error.code() == Some(ErrorCode::NotFound) => {
                self.close(0, "It is no longer open, so your answer did not count.");
            }
            (Some(question), Err(error)) => {
                question.sent = None;
                let can_be_mended = question.dialogue.reopen(&error);
                let complaint = match can_be_mended {
                    true => error.to_string(),
                    false => format!("Your answer has not arrived. {error} Enter tries again."),
                };
                self.unprinted.push(Entry::Complaint(complaint));
                if can_be_mended && question.dialogue.form.is_some() {
                    self.begin_step();
                }
                self.gate.close();
            }
            // Its closing event came first, and was taken to be this answer's.
            (None, Err(error)) if error.code() == Some(ErrorCode::NotFound) => {
                self.unprinted.push(Entry::Remark("That question had been answered already.".into()));
                self.unsent.extend(answer.message);
            }
            (None, _) => {}
        }
    }

    fn resolve(&mut self, id: &str, decision: Option<Decision>) {
        let Some(at) = self.open.iter().position(|question| question.dialogue.approval.id == id) else { return };
        let question = &self.open[at];
        match question.sent.clone().filter(|sent| decision == Some(dialogue::recorded(sent))) {
            Some(answer) => self.close_as_answered(&answer),
            None => self.close(at, exhibit::closed(&question.dialogue.approval, decision)),
        }
    }

    fn close_as_answered(&mut self, answer: &AnswerApproval) {
        let Some(question) = self.open.pop_front() else { return };
        let is_used = question.chooser.reply().is_some_and(|reply| !reply.words.is_empty());
        self.unsent.extend(question.chooser.words().filter(|_| !is_used));
        let reply = Entry::Reply(exhibit::answered(&question.dialogue, answer));
        self.unprinted.extend(question.reminder().into_iter().chain([reply]));
        self.gate.note_answered();
        self.begin();
    }

    fn close(&mut self, at: usize, how: &str) {
        let Some(question) = self.open.remove(at) else { return };
        let how = Entry::Remark(how.into());
        if at > 0 {
            return self.overtaken.extend([Entry::Step(Box::new(question.dialogue)), how]);
        }
        self.unsent.extend(question.typed());
        self.unprinted.extend(question.reminder().into_iter().chain([how]));
        // The reply to an answer that came too late has nothing to add.
        self.sending.detach_all();
        self.gate.note_vanished(!question.chooser.is_empty());
        self.begin();
    }

    fn displace(&mut self) {
        self.open.iter_mut().for_each(|question| question.is_displaced = true);
    }
}

fn is_callers(input: &Input) -> bool {
    let is_back_tab = matches!(input, Input::Key(key) if key.code == KeyCode::BackTab);
    is_back_tab || input.is(KeyCode::Esc) || input.is_control('c') || input.is_control('o')
}
