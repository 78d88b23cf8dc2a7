//! Decides what is shown of a reply's text while it arrives. A terminal or an editor cannot take text back, so what may
//! be a call's markup waits for the reply's end, and what is expected to be reasoning is shown as that.

use super::reasoning::{self, Split};
use super::{calls, first_of};
use crate::Piece;

pub enum Shown<'a> {
    Piece(Piece<'a>),
    /// The text so far has turned out to be reasoning, and is shown again as that.
    Restart,
}

pub struct Preview {
    /// From the end of the reasoning on, once that is found.
    text: String,
    shown: usize,
    stage: Stage,
    is_holding: bool,
    /// The text ends with a closing mark, and what comes next tells whether that is a word in a sentence.
    is_at_mark: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// The text is taken for reasoning until a closing mark comes.
    Reasoning,
    /// The text is taken for the answer, unless a closing mark comes.
    Unsure,
    /// The reasoning has ended, and only white space has followed it.
    Gap,
    Answer,
}

impl Preview {
    /// `expects_reasoning` is for a model whose last reply began with reasoning that had no opening mark.
    pub fn new(expects_reasoning: bool) -> Self {
        let stage = if expects_reasoning { Stage::Reasoning } else { Stage::Unsure };
        Self { text: String::new(), shown: 0, stage, is_holding: false, is_at_mark: false }
    }

    pub fn push(&mut self, piece: Piece<'_>, show: &mut dyn FnMut(Shown<'_>)) {
        let Piece::Text(more) = piece else {
            if matches!(piece, Piece::Reasoning(_)) && self.shown == 0 {
                self.stage = Stage::Answer;
            }
            if let Some(split) = self.is_at_mark.then(|| reasoning::split(&self.text)).flatten() {
                self.end_reasoning(split, show);
            }
            return show(Shown::Piece(piece));
        };
        self.text += if self.stage == Stage::Gap { more.trim_start() } else { more };
        if self.stage == Stage::Gap && !self.text.is_empty() {
            self.stage = Stage::Answer;
        }
        if self.is_holding {
            return;
        }
        let closers = reasoning::closers();
        let closers = if self.stage == Stage::Answer { &[][..] } else { &closers };
        if first_of(&self.text[self.shown..], closers).is_some() {
            self.is_at_mark = false;
            match reasoning::split(&self.text) {
                Some(split) if self.text[split.answer..].trim_matches(' ').is_empty() => return self.is_at_mark = true,
                Some(split) => self.end_reasoning(split, show),
                // Only the whole reply tells whether the mark is meant as one.
                None => return self.is_holding = true,
            }
        }
        let unshown = &self.text[self.shown..];
        let opener = first_of(unshown, &calls::OPENERS).map(|(at, _)| at);
        self.is_holding = opener.is_some();
        let ready = &unshown[..opener.unwrap_or_else(|| unfinished_mark(unshown, closers))];
        if !ready.is_empty() {
            let is_reasoning = self.stage == Stage::Reasoning;
            show(Shown::Piece(if is_reasoning { Piece::Reasoning(ready) } else { Piece::Text(ready) }));
            self.shown += ready.len();
        }
    }

    /// What has not been shown of the reply's final text.
    pub fn rest<'a>(&self, text: &'a str) -> &'a str {
        let shown = if self.stage == Stage::Reasoning { "" } else { &self.text[..self.shown] };
        text.strip_prefix(shown).unwrap_or_default()
    }

    fn end_reasoning(&mut self, Split { thought, answer }: Split, show: &mut dyn FnMut(Shown<'_>)) {
        self.is_at_mark = false;
        if self.stage == Stage::Unsure && self.shown > 0 {
            show(Shown::Restart);
            self.shown = 0;
        }
        let unshown = self.text.get(thought.start.max(self.shown)..thought.end).unwrap_or_default();
        if !unshown.is_empty() {
            show(Shown::Piece(Piece::Reasoning(unshown)));
        }
        self.text = self.text[answer..].trim_start().to_owned();
        self.shown = 0;
        self.stage = if self.text.is_empty() { Stage::Gap } else { Stage::Answer };
    }
}

/// Where the text ends with the start of a mark, or else its length.
fn unfinished_mark(text: &str, closers: &[&str]) -> usize {
    let marks = || calls::OPENERS.iter().chain(closers);
    let longest = marks().map(|mark| mark.len()).max().unwrap_or_default();
    let tail = text.ceil_char_boundary(text.len().saturating_sub(longest));
    // Holding back a word's first letters would make all text stutter.
    let mut starts = text[tail..].match_indices(['<', '[', '◁']).map(|(at, _)| tail + at);
    starts.find(|at| marks().any(|mark| mark.starts_with(&text[*at..]))).unwrap_or(text.len())
}
