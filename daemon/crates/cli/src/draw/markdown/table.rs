//! Draws a table in aligned columns, or as one record for each row where its words do not fit side by side.

use std::ops::Range;

use pulldown_cmark::Alignment;

use super::page::Page;
use super::wrap::{widest_word, wrap};
use crate::draw::Line;
use crate::draw::style::{DIM, PLAIN, STRONG};

const GUTTER: usize = 2;
/// A column is not wrapped to fewer cells than this.
const NARROWEST: usize = 12;
/// The columns' widths depend on all rows, so this many are held back. Later rows widen a column where they need to.
const MOST_HELD_ROWS: usize = 40;
const MOST_HELD_BYTES: usize = 8 << 10;

/// Its lines, of which there is at least one.
type Cell = Vec<Line>;

#[derive(Clone, Default)]
pub struct Table {
    columns: Vec<Column>,
    /// The row that has not ended, and where its last cell ends in the source.
    row: Vec<Cell>,
    cell_end: usize,
    held: Vec<Vec<Cell>>,
    held_bytes: usize,
    has_begun: bool,
}

#[derive(Clone)]
struct Column {
    heading: Cell,
    alignment: Alignment,
    widest_line: usize,
    widest_word: usize,
}

impl Table {
    pub fn new(alignments: &[Alignment]) -> Self {
        let column = |&alignment| Column { heading: Cell::new(), alignment, widest_line: 1, widest_word: 1 };
        Self { columns: alignments.iter().map(column).collect(), ..Self::default() }
    }

    pub fn add_cell(&mut self, cell: Cell, end: usize) {
        self.row.push(cell);
        self.cell_end = end;
    }

    /// The first row is the head. Cells beyond the head's, which the parser drops, join the last as they were written.
    pub fn end_row(&mut self, source: &str, range: Range<usize>, page: &mut Page) {
        let mut row = std::mem::take(&mut self.row);
        let surplus = source.get(self.cell_end..range.end).unwrap_or_default().trim_matches([' ', '\t', '\n', '|']);
        if let Some(last) = row.last_mut().and_then(|cell| cell.last_mut()).filter(|_| !surplus.is_empty()) {
            last.push(&format!(" | {surplus}"), PLAIN);
        }
        self.columns.iter_mut().zip(&row).for_each(|(column, cell)| column.make_room(cell));
        if self.columns.iter().all(|column| column.heading.is_empty()) {
            return self.columns.iter_mut().zip(row).for_each(|(column, heading)| column.heading = heading);
        }
        self.held.push(row);
        self.held_bytes += range.len();
        if self.has_begun || self.held.len() >= MOST_HELD_ROWS || self.held_bytes >= MOST_HELD_BYTES {
            self.flush(page);
        }
    }

    pub fn flush(&mut self, page: &mut Page) {
        let rows = std::mem::take(&mut self.held);
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let Some(widths) = widths(&self.columns, page.room()) else {
            if is_first && rows.is_empty() {
                self.columns.iter().flat_map(|column| &column.heading).for_each(|line| page.put_wrapped(line));
            }
            return rows.iter().for_each(|row| self.put_record(row, page));
        };
        if is_first {
            let head: Vec<Cell> = self.columns.iter().map(|column| column.heading.clone()).collect();
            let rules: Vec<Cell> = widths.iter().map(|width| vec![Line::new(&"─".repeat(*width), DIM)]).collect();
            self.put_row(&head, &widths, page);
            self.put_row(&rules, &widths, page);
        }
        let is_wrapped = self.columns.iter().zip(&widths).any(|(column, width)| column.widest_line > *width);
        let needs_gaps = is_wrapped || rows.iter().flatten().any(|cell| cell.len() > 1);
        for (at, row) in rows.iter().enumerate() {
            if needs_gaps && (at > 0 || !is_first) {
                page.gap();
            }
            self.put_row(row, &widths, page);
        }
    }

    fn put_row(&self, row: &[Cell], widths: &[usize], page: &mut Page) {
        let wrapped = |(cell, width): (&Cell, &usize)| cell.iter().flat_map(|line| wrap(line, *width)).collect();
        let cells: Vec<Cell> = row.iter().zip(widths).map(wrapped).collect();
        for at in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let mut line = Line::default();
            let mut left = 0;
            for ((cell, width), column) in cells.iter().zip(widths).zip(&self.columns) {
                if let Some(text) = cell.get(at).filter(|text| !text.is_empty()) {
                    let start = left + column.padding(width.saturating_sub(text.width()));
                    line.push(&" ".repeat(start.saturating_sub(line.width())), PLAIN);
                    line = line.then(text.clone());
                }
                left += width + GUTTER;
            }
            page.put(line);
        }
    }

    fn put_record(&self, row: &[Cell], page: &mut Page) {
        let room = page.room().saturating_sub(GUTTER);
        page.gap();
        for (column, cell) in self.columns.iter().zip(row) {
            let name = column.heading.iter().map(Line::text).collect::<Vec<_>>().join(" ");
            let label = if name.is_empty() { Line::default() } else { Line::new(&name, STRONG).with(": ", STRONG) };
            let lines = std::iter::once(label.then(cell[0].clone())).chain(cell[1..].iter().cloned());
            for (at, text) in lines.flat_map(|line| wrap(&line, room)).enumerate() {
                page.put(Line::new(&" ".repeat(if at == 0 { 0 } else { GUTTER }), PLAIN).then(text));
            }
        }
    }
}

impl Column {
    fn make_room(&mut self, cell: &Cell) {
        for line in cell {
            self.widest_line = self.widest_line.max(line.width());
            self.widest_word = self.widest_word.max(widest_word(line));
        }
    }

    /// How much of the spare width goes before a cell's text.
    fn padding(&self, spare: usize) -> usize {
        match self.alignment {
            Alignment::Right => spare,
            Alignment::Center => spare / 2,
            Alignment::Left | Alignment::None => 0,
        }
    }
}

/// The room goes to the narrowest of the columns that can use it. None if the words do not fit.
fn widths(columns: &[Column], room: usize) -> Option<Vec<usize>> {
    let least = |column: &Column| column.widest_word.max(NARROWEST).min(column.widest_line);
    let mut widths: Vec<usize> = columns.iter().map(least).collect();
    let spare = (room + GUTTER).checked_sub(widths.iter().map(|width| width + GUTTER).sum())?;
    for _ in 0..spare {
        let wanting = widths.iter_mut().zip(columns).filter(|(width, column)| **width < column.widest_line);
        let Some(narrowest) = wanting.map(|(width, _)| width).min() else { break };
        *narrowest += 1;
    }
    Some(widths)
}
