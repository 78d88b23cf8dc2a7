//! The reply in flight, with its reasoning. What has been printed cannot be taken back, so where the daemon drops or
//! corrects a reply, a remark says that.

use super::format;
use super::printer::{Block, Folded, INDENT, Printer, hanging};
use crate::draw::markdown::Stream;
use crate::draw::{Line, Size, style};

const REASONING_ROWS: usize = 2;
/// No more than twice this much of the reasoning is wrapped for a frame.
const REASONING_BYTES: usize = 2_000;

#[derive(Default)]
pub struct Reply {
    stream: Stream,
    /// What has come since the latest request.
    streamed: String,
    /// Whether any of it is in the scrollback.
    is_printed: bool,
    /// Whether it continues one that the output limit cut short.
    continues: bool,
    reasoning: Reasoning,
}

#[derive(Default)]
enum Reasoning {
    #[default]
    None,
    Running {
        text: String,
        since: u64,
    },
    Folded,
}

impl Reply {
    pub fn reason(&mut self, more: &str, time: u64) {
        match &mut self.reasoning {
            Reasoning::None => self.reasoning = Reasoning::Running { text: more.into(), since: time },
            Reasoning::Running { text, .. } => text.push_str(more),
            Reasoning::Folded => {}
        }
    }

    pub fn write(&mut self, more: &str, time: u64, printer: &mut Printer) {
        if !more.trim().is_empty() {
            self.fold_reasoning("", time, printer);
        }
        self.streamed.push_str(more);
        let lines = self.stream.push(more, printer.width);
        self.is_printed |= !lines.is_empty();
        printer.print(Block::Reply, lines);
    }

    /// Takes the reply as it was stored. One that `goes_on` stays open for the next.
    pub fn settle(&mut self, text: &str, reasoning: &str, goes_on: bool, time: u64, printer: &mut Printer) {
        self.fold_reasoning(reasoning, time, printer);
        let rest = unseen(text, &self.streamed).unwrap_or_else(|| {
            let is_empty = text.trim().is_empty();
            self.withdraw(if is_empty { "That text was not kept." } else { "The reply, as it was kept:" }, printer);
            text
        });
        self.write(rest, time, printer);
        if goes_on {
            self.streamed.clear();
            self.continues = true;
            self.reasoning = Reasoning::None;
        } else {
            self.finish(printer);
        }
    }

    /// The request has failed, or has been replaced by another.
    pub fn drop_partial(&mut self, printer: &mut Printer) {
        self.reasoning = Reasoning::None;
        if !self.streamed.trim().is_empty() {
            self.withdraw("That reply broke off, and was not kept.", printer);
        } else if !self.continues {
            *self = Self::default();
        }
    }

    pub fn finish(&mut self, printer: &mut Printer) {
        printer.print(Block::Reply, std::mem::take(self).stream.finish(printer.width));
        printer.end_reply();
    }

    pub fn live(&mut self, room: Size, printer: &Printer) -> Vec<Line> {
        let (block, mut rows) = match &self.reasoning {
            Reasoning::Running { text, .. } if !self.continues => (Block::Entry, reasoning_rows(text, room.columns)),
            _ => (Block::Reply, self.stream.live(room)),
        };
        if rows.first().is_some_and(|first| !first.is_empty()) {
            rows.splice(..0, printer.gap_before(block));
        }
        rows
    }

    /// A reply of which nothing is in the scrollback just goes.
    fn withdraw(&mut self, remark: &str, printer: &mut Printer) {
        if self.is_printed || self.continues {
            self.finish(printer);
            printer.remark(remark);
        }
        *self = Self::default();
    }

    fn fold_reasoning(&mut self, stored: &str, time: u64, printer: &mut Printer) {
        let (text, took) = match std::mem::replace(&mut self.reasoning, Reasoning::Folded) {
            Reasoning::Folded => return,
            Reasoning::None => (stored.to_owned(), 0),
            Reasoning::Running { text, since } => (text, time.saturating_sub(since)),
        };
        // Its line would part the two halves of a sentence or of a block of code.
        if text.trim().is_empty() || self.continues {
            return;
        }
        let line = if took < 1000 { "Thought".into() } else { format!("Thought for {}", format::span(took)) };
        printer.remark_folded(&line, Folded::Markdown(text));
    }
}

/// What the stored text has beyond the streamed one, or None if it does not begin with that.
fn unseen<'a>(stored: &'a str, streamed: &str) -> Option<&'a str> {
    let exact = stored.strip_prefix(streamed).or_else(|| stored.trim_start().strip_prefix(streamed.trim_start()));
    exact.or_else(|| (stored.trim() == streamed.trim()).then_some(""))
}

fn reasoning_rows(text: &str, width: usize) -> Vec<Line> {
    // The start moves in steps, so that the rows do not wrap anew with each word.
    let start = (text.len() / REASONING_BYTES).saturating_sub(1) * REASONING_BYTES;
    let lines = text[text.ceil_char_boundary(start)..].lines().map(str::trim).filter(|line| !line.is_empty());
    let wrapped = lines.map(|line| hanging(Line::new(INDENT, style::PLAIN).with(line, style::DIM.italic()), width));
    let mut rows: Vec<Line> = wrapped.rev().flat_map(|rows| rows.into_iter().rev()).take(REASONING_ROWS).collect();
    rows.reverse();
    rows
}
