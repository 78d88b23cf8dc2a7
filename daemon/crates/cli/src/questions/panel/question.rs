//! One open question in the panel, with what the person has made of it so far, and what it has for the scrollback.

use harness_api::AnswerApproval;

use crate::draw::{Line, Size, View};
use crate::questions::chooser::{Chooser, Frame};
use crate::questions::dialogue::Dialogue;
use crate::questions::exhibit;
use crate::questions::form::{Form, Stage};
use crate::questions::menu::Reply;

pub struct Question {
    pub dialogue: Dialogue,
    pub chooser: Chooser,
    /// The answer that is on its way.
    pub sent: Option<AnswerApproval>,
    /// How many rows its step took in the scrollback.
    pub rows: usize,
    /// Whether other lines may have been printed since.
    pub is_displaced: bool,
}

/// For the scrollback, whose width is known only when it is printed.
pub enum Entry {
    /// The step at which the dialogue then was.
    Step(Box<Dialogue>),
    Reminder(Box<Dialogue>),
    Reply(String),
    Remark(String),
    Complaint(String),
}

impl Entry {
    pub fn lines(&self, cwd: &str, width: usize) -> Vec<Line> {
        match self {
            Self::Step(dialogue) => exhibit::step(dialogue, cwd, width),
            Self::Reminder(dialogue) => exhibit::reminder(dialogue, width),
            Self::Reply(text) => exhibit::reply(text, width),
            Self::Remark(text) => exhibit::remark(text, width),
            Self::Complaint(text) => exhibit::complaint(text, width),
        }
    }
}

impl Question {
    pub fn new(dialogue: Dialogue) -> Self {
        Self { chooser: Chooser::new(dialogue.menu()), dialogue, sent: None, rows: 0, is_displaced: false }
    }

    /// `earlier` is what the person had given for this step before.
    pub fn begin_step(&mut self, earlier: Option<Reply>) -> Entry {
        let typed = self.dialogue.form.as_ref().and_then(|form| match form.stage() {
            Stage::Field(at) => form.typed(&form.fields()[at]),
            _ => None,
        });
        let chooser = Chooser::new(self.dialogue.menu());
        self.chooser = match earlier.or(typed.map(|words| Reply { words, ..Reply::default() })) {
            Some(reply) => chooser.with(reply),
            None => chooser,
        };
        self.is_displaced = false;
        Entry::Step(Box::new(self.dialogue.clone()))
    }

    /// None at the first step.
    pub fn go_back(&mut self) -> Option<Entry> {
        let earlier = self.dialogue.answers.pop();
        let has_moved = earlier.is_some() || self.dialogue.form.as_mut().is_some_and(Form::back);
        has_moved.then(|| self.begin_step(earlier))
    }

    /// `waiting` is how many questions come after it, and `escape` the hint on what Esc does.
    pub fn view(&mut self, is_open: bool, waiting: usize, escape: Option<&'static str>, room: Size) -> View {
        let Self { dialogue, chooser, sent, rows, is_displaced } = self;
        let more = match waiting {
            0 => None,
            1 => Some("1 more waits".into()),
            _ => Some(format!("{waiting} more wait")),
        };
        let can_go_back = !dialogue.answers.is_empty()
            || dialogue.form.as_ref().is_some_and(|form| !matches!(form.stage(), Stage::Offered | Stage::Field(0)));
        let back = (can_go_back && chooser.is_empty()).then_some("← back");
        let is_out_of_sight = *is_displaced || *rows > room.rows / 2;
        let frame = Frame {
            is_open: is_open && sent.is_none(),
            gist: is_out_of_sight.then(|| exhibit::gist(&dialogue.approval)).flatten(),
            news: sent.iter().map(|_| "Sending…".into()).chain(more).collect(),
            keys: back.into_iter().chain(escape).collect(),
        };
        chooser.view(frame, room)
    }

    pub fn reminder(&self) -> Option<Entry> {
        self.is_displaced.then(|| Entry::Reminder(Box::new(self.dialogue.clone())))
    }

    /// All the person's own words, but for those that may be secrets.
    pub fn typed(&self) -> Vec<String> {
        let Dialogue { answers, edited_plan, form, .. } = &self.dialogue;
        let mut typed: Vec<String> = answers.iter().map(|reply| reply.words.clone()).collect();
        typed.extend(form.iter().flat_map(|form| form.fields().iter().filter_map(|field| form.typed(field))));
        typed.extend(edited_plan.clone());
        typed.extend(self.chooser.words().filter(|words| !typed.contains(words)));
        typed.retain(|words| !words.is_empty());
        typed
    }
}
