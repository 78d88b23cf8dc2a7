//! The calls that have no result yet, and their rows.

use agent_sdk::Client;
use harness_api::{CallKind, SessionId, ToolCall};

use super::format::{self, SEPARATOR};
use super::output::Output;
use super::printer::{Block, Folded, INDENT, Printer, fold_mark, hanging, row};
use super::workers::{Wake, Worker};
use crate::cost::counted;
use crate::draw::{Line, Size, style};

const OUTPUT_ROWS: usize = 5;
/// A call that takes less than this is not timed.
pub const NOTABLE_MS: u64 = 2_000;

#[derive(Default)]
pub struct Calls(Vec<Open>);

struct Open {
    call: ToolCall,
    started: Option<u64>,
    output: Output,
    is_unfolded: bool,
    worker: Option<Worker>,
}

impl Calls {
    pub fn add(&mut self, calls: &[ToolCall]) {
        self.0.extend(calls.iter().cloned().map(Open::new));
    }

    pub fn start(&mut self, id: &str, name: &str, time: u64) {
        if self.find(id).is_none() {
            self.add(&[unworded(id, name)]);
        }
        self.find(id).into_iter().for_each(|open| open.started = Some(time));
    }

    pub fn write(&mut self, id: &str, offset: u64, text: &str) {
        if let Some(open) = self.find(id) {
            open.output.push(offset, text);
            open.is_unfolded = false;
        }
    }

    pub fn add_worker(&mut self, id: &str, session: &SessionId, time: u64) {
        if let Some(open) = self.find(id) {
            open.started.get_or_insert(time);
            open.worker = Some(Worker::new(session.clone()));
        }
    }

    /// Takes out the call that a result belongs to.
    pub fn finish(&mut self, id: &str, name: &str) -> ToolCall {
        let at = self.0.iter().position(|open| open.call.id == id);
        at.map_or_else(|| unworded(id, name), |at| self.0.remove(at).call)
    }

    /// Prints the calls that run, with this said of them. They are remembered, as their results may yet come.
    pub fn leave(&mut self, outcome: &str, printer: &mut Printer) {
        for open in self.0.iter_mut().filter(|open| open.started.is_some()) {
            let line = Line::new("• ", style::DIM).then(title(&open.call, &open.call.words.doing));
            printer.print(
                block_of(&open.call),
                hanging(line.with(&format!("{SEPARATOR}{outcome}"), style::DIM), printer.width),
            );
            *open = Open::new(open.call.clone());
        }
    }

    pub fn follow_workers(&mut self, client: &Client, wake: &Wake) {
        self.0.iter_mut().flat_map(|open| &mut open.worker).for_each(|worker| worker.follow(client, wake));
    }

    /// Folds what a running command has printed, if that is more than its rows show and has not been unfolded as it is.
    pub fn fold_output(&mut self, printer: &mut Printer) {
        let is_folded = |open: &&mut Open| !open.is_unfolded && open.output.lines().len() > OUTPUT_ROWS;
        if let Some(open) = self.0.iter_mut().rfind(is_folded) {
            open.is_unfolded = true;
            let part = if open.output.is_partial() { "the latest output" } else { "the output so far" };
            let heading = Line::new("• ", style::DIM).then(title(&open.call, &open.call.words.doing));
            let heading = heading.with(&format!("{SEPARATOR}{part}"), style::DIM);
            printer.fold(heading, Folded::Text(open.output.lines().join("\n")));
        }
    }

    /// The kind of block that the rows begin with.
    pub fn first_block(&self) -> Block {
        self.0.iter().find(|open| open.started.is_some()).map_or(Block::Entry, |open| block_of(&open.call))
    }

    /// Each running call has its row before any has more. `is_asked` tells those that wait for an answer.
    pub fn live(&self, room: Size, now: u64, is_asked: impl Fn(&ToolCall) -> bool) -> Vec<Line> {
        let is_shown = |open: &&Open| open.started.is_some() && (open.worker.is_some() || !is_asked(&open.call));
        let running: Vec<&Open> = self.0.iter().filter(is_shown).collect();
        if running.len() > room.rows {
            let shown = room.rows.saturating_sub(1);
            let more = Line::new(&format!("{INDENT}… and {} more", running.len() - shown), style::DIM);
            return running[..shown].iter().map(|open| open.heading(now, room.columns)).chain([more]).collect();
        }
        let each = (room.rows - running.len()) / running.len().max(1);
        let rows = |open: &&Open| {
            std::iter::once(open.heading(now, room.columns)).chain(open.details(each.min(OUTPUT_ROWS), room.columns))
        };
        running.iter().flat_map(rows).collect()
    }

    fn find(&mut self, id: &str) -> Option<&mut Open> {
        self.0.iter_mut().find(|open| open.call.id == id)
    }
}

impl Open {
    fn new(call: ToolCall) -> Self {
        // The arguments can be a whole file, and the words say all that is shown of them.
        let call = ToolCall { arguments: serde_json::Value::Null, ..call };
        Self { call, started: None, output: Output::default(), is_unfolded: false, worker: None }
    }

    fn heading(&self, now: u64, width: usize) -> Line {
        let took = self.started.map(|started| now.saturating_sub(started)).filter(|took| *took >= NOTABLE_MS);
        let time = took.map(|took| format!("{SEPARATOR}{}", format::span(took))).unwrap_or_default();
        let time = Line::new(&time, style::DIM);
        let line = Line::new("• ", style::ACCENT).then(title(&self.call, &self.call.words.doing));
        line.cut(width.saturating_sub(time.width())).then(time)
    }

    fn details(&self, most: usize, width: usize) -> Vec<Line> {
        let doing = self.worker.as_ref().map(Worker::doing);
        let lines = doing.as_ref().map_or_else(|| self.output.lines(), |doing| vec![doing.as_str()]);
        let has_mark = lines.len() > OUTPUT_ROWS && most > 1;
        let hidden = lines.len().saturating_sub(most - usize::from(has_mark));
        let mark = has_mark.then(|| match self.output.is_partial() {
            true => fold_mark("earlier lines").cut(width),
            false => fold_mark(&counted(hidden, "earlier line")).cut(width),
        });
        let rows = lines[hidden..].iter().map(|line| row(Line::new(INDENT, style::PLAIN), line, style::DIM, width));
        mark.into_iter().chain(rows).collect()
    }
}

/// A call that may have lines below it stands apart from the start, so that its line does not move when it ends.
pub fn block_of(call: &ToolCall) -> Block {
    match call.words.kind {
        CallKind::Command | CallKind::Job | CallKind::Worker => Block::Other,
        _ => Block::Entry,
    }
}

/// A call's words, with this form of its verb.
pub fn title(call: &ToolCall, verb: &str) -> Line {
    let words = &call.words;
    let mut line = Line::new(if verb.is_empty() { &call.name } else { verb }, style::STRONG);
    let subject = if words.literal { style::CODE } else { style::PLAIN };
    for (part, style) in [(&words.subject, subject), (&words.place, style::PLAIN)] {
        if !part.is_empty() {
            line = line.with(" ", style::PLAIN).with(part, style);
        }
    }
    line
}

/// For a call whose asking was not heard.
fn unworded(id: &str, name: &str) -> ToolCall {
    ToolCall { id: id.into(), name: name.into(), ..ToolCall::default() }
}
