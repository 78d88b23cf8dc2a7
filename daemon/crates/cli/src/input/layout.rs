//! Where a buffer's text breaks into rows, and where in them an offset is. The editor's library cannot say, as it
//! measures by code points and knows no labels.

use std::borrow::Cow;
use std::ops::Range;

use base::terminal::inert;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::buffer::Buffer;
use super::draft::Part;
use crate::draw::{Cursor, Line, style};

const TAB: &str = "    ";

pub struct Layout<'a> {
    buffer: &'a Buffer,
    /// At least one. None has its line break.
    rows: Vec<Range<usize>>,
}

/// What a reader takes for one character, or a label.
struct Cell<'a> {
    start: usize,
    shown: Cow<'a, str>,
    width: usize,
    is_label: bool,
}

impl<'a> Layout<'a> {
    /// The last column is left for the cursor, or for the space at which a row breaks.
    pub fn new(buffer: &'a Buffer, columns: usize) -> Self {
        let mut layout = Self { buffer, rows: Vec::new() };
        let mut start = 0;
        for line in buffer.text().split('\n') {
            layout.wrap(start..start + line.len(), columns.saturating_sub(1).max(1));
            start += line.len() + 1;
        }
        layout
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    pub fn cursor(&self) -> Cursor {
        let offset = self.buffer.cursor();
        let row = self.rows.partition_point(|row| row.start <= offset) - 1;
        let before = self.cells(self.rows[row].clone()).take_while(|cell| cell.start < offset);
        Cursor { row, column: before.map(|cell| cell.width).sum() }
    }

    /// The offset in that row which is nearest to the column.
    pub fn offset(&self, Cursor { row, column }: Cursor) -> usize {
        let range = self.rows[row].clone();
        let mut end = 0;
        let mut last = range.start;
        for cell in self.cells(range.clone()) {
            end += cell.width;
            last = cell.start;
            if end > column {
                return last;
            }
        }
        let is_wrapped = self.rows.get(row + 1).is_some_and(|next| next.start == range.end);
        if is_wrapped { last } else { range.end }
    }

    pub fn draw(&self, row: usize, start: Line) -> Line {
        let style = |cell: &Cell| if cell.is_label { style::CODE } else { style::PLAIN };
        self.cells(self.rows[row].clone()).fold(start, |line, cell| line.with(&cell.shown, style(&cell)))
    }

    fn wrap(&mut self, line: Range<usize>, width: usize) {
        let mut start = line.start;
        let mut used = 0;
        // Where the last word begins, and its width so far.
        let mut word = start;
        let mut word_width = 0;
        for cell in self.cells(line.clone()) {
            let is_space = cell.shown.starts_with(' ');
            if is_space || cell.is_label || cell.width == 2 {
                word = cell.start;
                word_width = 0;
            }
            while used > 0 && used + cell.width > width + usize::from(is_space) {
                if word <= start {
                    word = cell.start;
                    word_width = 0;
                }
                self.rows.push(start..word);
                start = word;
                used = word_width;
            }
            used += cell.width;
            word_width += cell.width;
            if is_space {
                word = next_boundary(self.buffer.text(), cell.start);
                word_width = 0;
            }
        }
        self.rows.push(start..line.end);
        if used > width {
            self.rows.push(line.end..line.end);
        }
    }

    fn cells(&self, range: Range<usize>) -> impl Iterator<Item = Cell<'a>> + use<'a> {
        let buffer = self.buffer;
        let start = range.start;
        buffer.text()[range].grapheme_indices(true).map(move |(at, text)| cell(buffer, start + at, text))
    }
}

fn next_boundary(text: &str, from: usize) -> usize {
    from + text[from..].graphemes(true).next().map_or(0, str::len)
}

fn cell<'a>(buffer: &Buffer, start: usize, text: &'a str) -> Cell<'a> {
    match text.as_bytes() {
        [b' '..=b'~'] => return Cell { start, shown: text.into(), width: 1, is_label: false },
        [b'\t'] => return Cell { start, shown: TAB.into(), width: TAB.len(), is_label: false },
        _ => {}
    }
    let open = |character: char| buffer.part(character).map_or_else(|| character.to_string().into(), Part::shown);
    let opened: String = text.chars().map(open).collect();
    let shown = inert(&opened);
    let has_label = text.chars().filter_map(|character| buffer.part(character)).any(Part::is_label);
    let width = shown.graphemes(true).map(str::width).sum();
    Cell { start, is_label: has_label || shown != opened, shown: shown.into(), width }
}
