//! Text as styled lines for a terminal. Nothing here does IO, and no [`Line`] can hold a control sequence.

pub mod diff;
pub mod highlight;
mod line;
pub mod markdown;
pub mod style;

pub use self::line::{Line, failure, lines, paragraph};

/// A terminal's size, or the room that a part of it has, in cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub columns: usize,
    pub rows: usize,
}

/// What is drawn below the finished lines, and may still change. Each line is one row, and is cut if it is too wide.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    pub lines: Vec<Line>,
    /// None hides the cursor.
    pub cursor: Option<Cursor>,
    /// Before this line, blank rows take the place of those that have gone, so that what follows does not jump up.
    pub gap: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    pub row: usize,
    pub column: usize,
}

impl View {
    pub fn of(lines: Vec<Line>) -> Self {
        Self { lines, ..Self::default() }
    }

    /// Puts another view below this one. Its cursor wins.
    pub fn append(&mut self, below: View) {
        let top = self.lines.len();
        self.cursor = below.cursor.map(|cursor| Cursor { row: top + cursor.row, ..cursor }).or(self.cursor);
        self.lines.extend(below.lines);
    }
}
