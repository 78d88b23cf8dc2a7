//! The patch format that GPT models are trained on: reading a patch, and finding where its hunks belong in a text.

mod locate;
mod parse;

pub use locate::{Unplaced, Why, replacements};
pub use parse::parse;

/// What a patch does to one file.
#[derive(Debug, PartialEq)]
pub struct Section<'a> {
    /// The patch's line that begins it, from 1.
    pub line: usize,
    pub path: &'a str,
    pub action: Action<'a>,
}

#[derive(Debug, PartialEq)]
pub enum Action<'a> {
    Add(String),
    Delete,
    Update { move_to: Option<&'a str>, hunks: Vec<Hunk> },
}

#[derive(Debug, Default, PartialEq)]
pub struct Hunk {
    /// The patch's line that begins it, from 1.
    pub line: usize,
    /// Lines that stand above it in the file, the outermost first.
    pub anchors: Vec<String>,
    /// How many lines stand above it, if it has the numbers of a unified diff.
    pub numbered: Option<usize>,
    pub lines: Vec<(Mark, String)>,
    pub ends_file: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Kept,
    Removed,
    Added,
}

impl Hunk {
    /// The lines that it expects in the file.
    pub fn old(&self) -> Vec<&str> {
        self.without(Mark::Added)
    }

    /// The same hunk with other texts. `map` learns whether a text is that of an added line, and may give several lines.
    pub fn map_texts<E>(&self, mut map: impl FnMut(&str, bool) -> Result<String, E>) -> Result<Self, E> {
        let anchors = self.anchors.iter().map(|anchor| map(anchor, false)).collect::<Result<_, _>>()?;
        let mut lines = Vec::new();
        for (mark, text) in &self.lines {
            lines.extend(map(text, *mark == Mark::Added)?.split('\n').map(|line| (*mark, line.to_owned())));
        }
        Ok(Self { anchors, lines, ..*self })
    }

    fn without(&self, left_out: Mark) -> Vec<&str> {
        self.lines.iter().filter(|(mark, _)| *mark != left_out).map(|(_, text)| text.as_str()).collect()
    }

    fn changes_something(&self) -> bool {
        self.lines.iter().any(|(mark, _)| *mark != Mark::Kept)
    }
}

#[cfg(test)]
mod tests;
