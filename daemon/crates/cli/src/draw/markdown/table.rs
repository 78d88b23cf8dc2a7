//! Draws a table in aligned columns, or as one record for each row where its words do not fit side by side.

use pulldown_cmark::{Alignment, Event, Options, Parser, Tag};

use super::inline;
use super::page::Page;
use super::wrap::{widest_word, wrap};
use crate::draw::Line;
use crate::draw::style::{DIM, PLAIN, STRONG, Style};

const GUTTER: usize = 2;
/// A column is not wrapped to fewer cells than this.
const NARROWEST: usize = 12;
/// The columns' widths depend on all rows, so this many are held back. Later rows widen a column where they need to.
const MOST_HELD_ROWS: usize = 40;
const MOST_HELD_BYTES: usize = 8 << 10;
/// A table with more stays text.
const MOST_COLUMNS: usize = 64;

/// Its lines, of which there is at least one.
type Cell = Vec<Line>;

#[derive(Clone)]
pub struct Table {
    columns: Vec<Column>,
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
    /// None unless the second line is the row of dashes that makes the first a table's head.
    pub fn begin(head: &str, dashes: &str) -> Option<Self> {
        if !dashes.contains('|') || !dashes.chars().all(|mark| "|-: \t".contains(mark)) {
            return None;
        }
        let source = format!("|{}\n{}", "a|".repeat(split(head).len()), dashes.trim());
        match Parser::new_ext(&source, Options::ENABLE_TABLES).next()? {
            Event::Start(Tag::Table(alignments)) => Self::new(head, alignments),
            _ => None,
        }
    }

    /// The table that a line which begins with `|` will probably be the head of.
    pub fn expected(head: &str) -> Option<Self> {
        Self::new(head, vec![Alignment::None; split(head).len()]).filter(|_| head.starts_with('|'))
    }

    fn new(head: &str, alignments: Vec<Alignment>) -> Option<Self> {
        if alignments.len() > MOST_COLUMNS || head.len() > MOST_HELD_BYTES {
            return None;
        }
        let columns = cells(head, alignments.len(), STRONG).into_iter().zip(alignments).map(|(heading, alignment)| {
            let mut column = Column { heading: heading.clone(), alignment, widest_line: 1, widest_word: 1 };
            column.make_room(&heading);
            column
        });
        Some(Self { columns: columns.collect(), held: Vec::new(), held_bytes: 0, has_begun: false })
    }

    pub fn add(&mut self, source: &str, page: &mut Page) {
        let row = cells(source, self.columns.len(), PLAIN);
        self.columns.iter_mut().zip(&row).for_each(|(column, cell)| column.make_room(cell));
        self.held.push(row);
        self.held_bytes += source.len();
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

/// Exactly `count` cells. A bar too many is taken for part of the code that it is in, or else of the last cell.
fn cells(row: &str, count: usize, style: Style) -> Vec<Cell> {
    let parts = split(row);
    let mut surplus = parts.len().saturating_sub(count);
    let mut sources: Vec<String> = Vec::new();
    let mut is_in_code = false;
    for part in parts {
        let is_full = sources.len() == count;
        let is_odd = part.matches('`').count() % 2 == 1;
        match sources.last_mut() {
            Some(last) if is_full || is_in_code && surplus > 0 => {
                surplus = surplus.saturating_sub(1);
                is_in_code ^= is_odd;
                last.extend(["|", &part]);
            }
            _ => {
                is_in_code = is_odd;
                sources.push(part);
            }
        }
    }
    sources.resize(count, String::new());
    sources.iter().map(|source| inline::render(source.trim(), style)).collect()
}

fn split(row: &str) -> Vec<String> {
    let row = row.trim();
    let row = row.strip_prefix('|').unwrap_or(row);
    let row = row.strip_suffix('|').filter(|rest| !rest.ends_with('\\')).unwrap_or(row);
    let mut parts: Vec<String> = Vec::new();
    for part in row.split('|') {
        match parts.last_mut().filter(|last| last.ends_with('\\')) {
            Some(last) => last.replace_range(last.len() - 1.., &format!("|{part}")),
            None => parts.push(part.into()),
        }
    }
    parts
}
