//! Collects the lines that have become final, parts their blocks by blank lines, and keeps what was folded out of them.

use std::collections::VecDeque;

use harness_api::FileDiff;

use crate::draw::style::{self, Style};
use crate::draw::{self, Line, diff, markdown};

pub const INDENT: &str = "  ";
const UNFOLD_KEY: &str = "Ctrl-O";
const MOST_FOLDS: usize = 100;
const MOST_FOLDED_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Block {
    /// One line, such as a call's. These follow each other without a blank line.
    Entry,
    /// The reply in flight, which goes on where it was.
    Reply,
    #[default]
    Other,
}

pub enum Folded {
    Text(String),
    Markdown(String),
    Diff(FileDiff),
}

struct Fold {
    heading: Line,
    content: Folded,
}

#[derive(Default)]
pub struct Printer {
    pub width: usize,
    lines: Vec<Line>,
    last: Block,
    folds: VecDeque<Fold>,
}

impl Printer {
    pub fn print(&mut self, block: Block, lines: Vec<Line>) {
        if let Some(first) = lines.first() {
            // A reply that goes on after something else may bring its own.
            self.lines.extend(self.gap_before(block).filter(|_| !first.is_empty()));
            self.lines.extend(lines);
            self.last = block;
        }
    }

    /// The blank line that such a block would begin with now.
    pub fn gap_before(&self, block: Block) -> Option<Line> {
        (block == Block::Other || block != self.last).then(Line::default)
    }

    /// Whatever comes next begins with a blank line.
    pub fn end_block(&mut self) {
        self.last = Block::Other;
    }

    /// The next reply is a block of its own.
    pub fn end_reply(&mut self) {
        if self.last == Block::Reply {
            self.end_block();
        }
    }

    /// Something that has happened, and asks for no attention.
    pub fn remark(&mut self, text: &str) {
        self.print(Block::Entry, draw::paragraph(Line::new("• ", style::DIM), text, style::DIM, self.width));
    }

    /// A remark that stands for more.
    pub fn remark_folded(&mut self, text: &str, content: Folded) {
        self.remark(&format!("{text} ({UNFOLD_KEY})"));
        self.fold(Line::new(&format!("• {text}"), style::DIM), content);
    }

    pub fn warn(&mut self, text: &str) {
        self.print(Block::Other, complaint(text, self.width));
    }

    pub fn fold(&mut self, heading: Line, content: Folded) {
        self.folds.push_back(Fold { heading, content });
        let bytes = |folds: &VecDeque<Fold>| folds.iter().map(|fold| fold.content.bytes()).sum::<usize>();
        while self.folds.len() > MOST_FOLDS || self.folds.len() > 1 && bytes(&self.folds) > MOST_FOLDED_BYTES {
            self.folds.pop_front();
        }
    }

    /// Prints the latest fold, and forgets it.
    pub fn unfold(&mut self) {
        let Some(Fold { heading, content }) = self.folds.pop_back() else {
            return self.remark("Nothing more is folded.");
        };
        let mut lines = hanging(heading, self.width);
        lines.extend(match content {
            Folded::Text(text) => draw::lines(&text, style::PLAIN),
            Folded::Markdown(text) => markdown::render(&text, self.width),
            Folded::Diff(change) => indented(diff::render(&change, self.inner_width(), usize::MAX)),
        });
        self.print(Block::Other, lines);
    }

    /// The room after an indent.
    pub fn inner_width(&self) -> usize {
        self.width.saturating_sub(INDENT.len()).max(1)
    }

    pub fn take(&mut self) -> Vec<Line> {
        std::mem::take(&mut self.lines)
    }
}

impl Folded {
    fn bytes(&self) -> usize {
        match self {
            Self::Text(text) | Self::Markdown(text) => text.len(),
            Self::Diff(change) => change.patch.as_ref().map_or(0, String::len),
        }
    }
}

/// What went wrong. A command that it advises is aimed at the computer that the session is on.
pub fn complaint(text: &str, width: usize) -> Vec<Line> {
    draw::failure(&crate::computer::aimed(text), width)
}

/// A line that begins with a marker, wrapped under its text.
pub fn hanging(line: Line, width: usize) -> Vec<Line> {
    line.wrap(width, &Line::new(INDENT, style::PLAIN))
}

pub fn indented(lines: Vec<Line>) -> Vec<Line> {
    lines.into_iter().map(|line| Line::new(INDENT, style::PLAIN).then(line)).collect()
}

/// The text's start as one row, at a cost that does not grow with the text.
pub fn row(start: Line, text: &str, style: Style, width: usize) -> Line {
    let end = text.ceil_char_boundary(width.saturating_mul(32));
    start.with(&text[..end], style).with(if end < text.len() { "…" } else { "" }, style).cut(width)
}

/// Stands where lines were left out.
pub fn fold_mark(left_out: &str) -> Line {
    Line::new(&format!("{INDENT}… {left_out} ({UNFOLD_KEY})"), style::DIM)
}
