//! Puts rows behind the marks of the quotes and list items that they are in, and blank rows between blocks.

use super::wrap::wrap;
use crate::draw::Line;
use crate::draw::style::{DIM, PLAIN};

#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    Quote,
    /// With the number that it was written with.
    Item(Option<u32>),
}

#[derive(Clone, Default)]
pub struct Page {
    pub width: usize,
    levels: Vec<Level>,
    /// The level that was left last, unless a row has come since.
    left: Option<Level>,
    lines: Vec<Line>,
    has_begun: bool,
    wants_gap: bool,
}

#[derive(Clone)]
struct Level {
    container: Container,
    /// The number that the item is shown with.
    number: Option<u32>,
    marker: Line,
    has_begun: bool,
}

impl Page {
    pub fn enter(&mut self, container: Container) {
        self.levels.push(Level::new(container, self.left.take()));
    }

    /// Leaves all but the first `kept` containers.
    pub fn leave(&mut self, kept: usize) {
        if kept < self.levels.len() {
            self.put_markers();
            self.left = self.levels.drain(kept..).next();
        }
    }

    pub fn mark_task(&mut self, is_done: bool) {
        if let Some(item) = self.levels.last_mut() {
            item.marker.push(if is_done { "[x] " } else { "[ ] " }, PLAIN);
        }
    }

    /// The columns that the marks leave.
    pub fn room(&self) -> usize {
        self.width.saturating_sub(self.shown_levels().map(|level| level.marker.width()).sum())
    }

    /// A blank row comes before the next, unless that is the first.
    pub fn gap(&mut self) {
        self.wants_gap = self.has_begun;
    }

    pub fn put(&mut self, row: Line) {
        self.begin_row();
        let margin = self.shown_levels().map(Level::margin).fold(Line::default(), Line::then);
        self.lines.push(if row.is_empty() { trim_end(&margin) } else { margin.then(row) });
        self.levels.iter_mut().for_each(|level| level.has_begun = true);
    }

    pub fn put_wrapped(&mut self, line: &Line) {
        wrap(line, self.room()).into_iter().for_each(|row| self.put(row));
    }

    /// At the left edge and whole, so that copying gives the code and nothing else.
    pub fn put_code(&mut self, line: Line) {
        self.put_markers();
        self.begin_row();
        self.lines.push(line);
    }

    pub fn take_lines(&mut self) -> Vec<Line> {
        std::mem::take(&mut self.lines)
    }

    /// Markers that no text follows get a row of their own.
    fn put_markers(&mut self) {
        if self.levels.iter().any(|level| !level.has_begun) {
            self.put(Line::default());
        }
    }

    fn begin_row(&mut self) {
        self.left = None;
        self.has_begun = true;
        if std::mem::take(&mut self.wants_gap) {
            let begun = self.shown_levels().filter(|level| level.has_begun);
            self.lines.push(trim_end(&begun.map(Level::margin).fold(Line::default(), Line::then)));
        }
    }

    /// Levels that would take more than half of the width lose their indentation, though not their markers.
    fn shown_levels(&self) -> impl Iterator<Item = &Level> {
        let mut taken = 0;
        self.levels.iter().enumerate().filter_map(move |(at, level)| {
            taken += level.marker.width();
            let is_needed = at + 1 == self.levels.len() || !level.has_begun && level.container != Container::Quote;
            (taken * 2 <= self.width || is_needed).then_some(level)
        })
    }
}

impl Level {
    fn new(container: Container, before: Option<Level>) -> Self {
        let Container::Item(written) = container else {
            return Self { container, number: None, marker: Line::new("│ ", DIM), has_begun: false };
        };
        // A list whose items all have the same number is counted up.
        let before = before.filter(|before| before.container == container);
        let number = before.and_then(|before| before.number?.checked_add(1)).or(written);
        let marker = Line::new(&number.map_or("- ".into(), |number| format!("{number}. ")), PLAIN);
        Self { container, number, marker, has_begun: false }
    }

    fn margin(&self) -> Line {
        match self.container {
            Container::Item(_) if self.has_begun => Line::new(&" ".repeat(self.marker.width()), PLAIN),
            _ => self.marker.clone(),
        }
    }
}

fn trim_end(margin: &Line) -> Line {
    let mut left = margin.text().trim_end().len();
    margin.spans().fold(Line::default(), |line, (text, style)| {
        let kept = text.len().min(left);
        left -= kept;
        line.with(&text[..kept], style)
    })
}
