//! A list with a chosen row: the keys that move in it, and its rows on the screen.

use base::numbers;
use crossterm::event::KeyCode;

use crate::draw::{Line, Size, style};
use crate::screen::Input;

const GAP: usize = 2;
/// Less of a detail than this says nothing.
const LEAST_DETAIL: usize = 8;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    /// What picking it gives.
    pub value: String,
    pub label: String,
    /// Dim, after the label.
    pub detail: String,
}

pub fn item(value: impl ToString, label: impl ToString, detail: impl ToString) -> Item {
    Item { value: value.to_string(), label: label.to_string(), detail: detail.to_string() }
}

/// A place in a list. The items are the caller's.
#[derive(Default)]
pub struct List {
    /// None marks no row.
    pub chosen: Option<usize>,
    /// The rows that were last in sight.
    top: usize,
    height: usize,
}

impl List {
    pub fn at(chosen: usize) -> Self {
        Self { chosen: Some(chosen), ..Self::default() }
    }

    /// Moves for ↑ and ↓, which go round, Ctrl-P, Ctrl-N, PageUp and PageDown. It says whether the key was one of them.
    pub fn take(&mut self, input: &Input, count: usize) -> bool {
        let Some(last) = count.checked_sub(1) else { return false };
        let page = self.height.max(1);
        self.chosen = Some(if input.is(KeyCode::Up) || input.is_control('p') {
            self.chosen.and_then(|at| at.checked_sub(1)).unwrap_or(last)
        } else if input.is(KeyCode::Down) || input.is_control('n') {
            self.chosen.map_or(0, |at| (at + 1) % count)
        } else if input.is(KeyCode::PageUp) {
            self.chosen.unwrap_or(0).saturating_sub(page)
        } else if input.is(KeyCode::PageDown) {
            (self.chosen.unwrap_or(0) + page).min(last)
        } else {
            return false;
        });
        true
    }

    /// A row for each item that fits. If not all do, the last row counts the others.
    pub fn view(&mut self, items: &[&Item], room: Size) -> Vec<Line> {
        let has_count = (2..items.len()).contains(&room.rows);
        self.height = items.len().min(room.rows) - usize::from(has_count);
        if self.height == 0 {
            return Vec::new();
        }
        let chosen = self.chosen.unwrap_or(0);
        self.top = self.top.clamp((chosen + 1).saturating_sub(self.height), chosen).min(items.len() - self.height);
        let shown = &items[self.top..self.top + self.height];
        let labels = label_width(shown, room.columns.saturating_sub(mark(false).width()));
        let draw = |(at, item): (usize, &&Item)| row(item, self.chosen == Some(at), labels, room.columns);
        let count = has_count.then(|| out_of_sight(self.top, items.len() - self.top - self.height).cut(room.columns));
        (self.top..).zip(shown).map(draw).chain(count).collect()
    }
}

/// What a row begins with. It is two cells wide.
pub fn mark(is_chosen: bool) -> Line {
    if is_chosen { Line::new("▸ ", style::ACCENT) } else { Line::new("  ", style::PLAIN) }
}

pub fn out_of_sight(above: usize, below: usize) -> Line {
    let counts = [('↑', above), ('↓', below)].into_iter().filter(|(_, count)| *count > 0);
    Line::new(
        &counts.map(|(arrow, count)| format!("  {arrow} {} more", numbers::count(count as u64))).collect::<String>(),
        style::DIM,
    )
}

/// The width of the column of labels. A long label gives way to the details, but keeps two thirds of the row.
fn label_width(items: &[&Item], columns: usize) -> usize {
    let width = |text: &str| Line::new(text, style::PLAIN).width();
    let detailed = || items.iter().filter(|item| !item.detail.is_empty());
    let labels = detailed().map(|item| width(&item.label)).max().unwrap_or(0);
    let details = detailed().map(|item| width(&item.detail)).max().unwrap_or(0);
    labels.min(columns.saturating_sub(GAP + details).max(columns * 2 / 3))
}

fn row(item: &Item, is_chosen: bool, labels: usize, columns: usize) -> Line {
    let label = Line::new(&item.label, if is_chosen { style::ACCENT.bold() } else { style::PLAIN });
    let start = mark(is_chosen);
    if item.detail.is_empty() || start.width() + labels + GAP + LEAST_DETAIL.min(item.detail.len()) > columns {
        return start.then(label).cut(columns);
    }
    let label = label.cut(labels);
    let gap = " ".repeat(labels - label.width() + GAP);
    let start = start.then(label).with(&gap, style::PLAIN);
    let detail = detail(&item.detail, columns - start.width());
    start.then(detail).cut(columns)
}

/// A folder that is too wide loses its first parts, as the last ones tell it from its neighbours.
fn detail(text: &str, room: usize) -> Line {
    let whole = Line::new(text, style::DIM);
    let Some(folder) = text.strip_suffix('/').filter(|_| whole.width() > room) else { return whole };
    let mut ends = folder.match_indices('/').map(|(at, _)| Line::new("…", style::DIM).with(&text[at..], style::DIM));
    ends.find(|end| end.width() <= room).unwrap_or(whole)
}
