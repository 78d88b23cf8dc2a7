//! Puts rows behind the marks of the quotes and list items that they are in, and blank rows between blocks.

use super::syntax::Container;
use super::wrap::wrap;
use crate::draw::Line;
use crate::draw::style::{DIM, PLAIN};

#[derive(Clone, Default)]
pub struct Page {
    pub width: usize,
    levels: Vec<Level>,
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
    pub fn containers(&self) -> impl ExactSizeIterator<Item = Container> {
        self.levels.iter().map(|level| level.container)
    }

    /// Leaves all but the first `kept` containers, and enters others.
    pub fn enter(&mut self, kept: usize, opened: &[Container]) {
        if self.levels[kept..].iter().any(|level| !level.has_begun) {
            self.put(Line::default());
        }
        let mut before = self.levels.drain(kept..).next();
        self.levels.extend(opened.iter().map(|container| Level::new(*container, before.take())));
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
        if self.levels.iter().any(|level| !level.has_begun) {
            self.put(Line::default());
        }
        self.begin_row();
        self.lines.push(line);
    }

    pub fn take_lines(&mut self) -> Vec<Line> {
        std::mem::take(&mut self.lines)
    }

    fn begin_row(&mut self) {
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
        let Container::Item(item) = container else {
            return Self { container, number: None, marker: Line::new("│ ", DIM), has_begun: false };
        };
        // A list whose items all have the same number is counted up.
        let repeats = |before: &Level| matches!(before.container, Container::Item(last) if last.number == item.number);
        let number = before.filter(repeats).and_then(|before| before.number?.checked_add(1)).or(item.number);
        let count = number.map(|number| format!("{number}. "));
        let task = item.is_done.map(|is_done| if is_done { "[x] " } else { "[ ] " });
        let marker = Line::new(count.as_deref().unwrap_or("- "), PLAIN).with(task.unwrap_or_default(), PLAIN);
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
