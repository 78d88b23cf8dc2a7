//! Text that is being typed: what keys and pastes do to it, and its rows on the screen.

use std::ops::Range;

use harness_api::limits;

use super::buffer::Buffer;
use super::draft::{Draft, Part};
use super::keys::{self, Action, Motion};
use super::layout::Layout;
use super::list::out_of_sight;
use crate::draw::{self, Cursor, Line, Size, View, style};
use crate::screen::Input;

#[derive(Default)]
pub struct Field {
    buffer: Buffer,
    killed: Draft,
    /// What the key before did, as kills add up and a word is undone whole.
    last: Option<Action>,
    /// The column that ↑ and ↓ keep to across shorter rows.
    goal: usize,
    /// The width of the text as it was last drawn, and its first row in sight.
    columns: Option<usize>,
    top: usize,
    /// Why the last key did nothing.
    refusal: Option<String>,
}

impl Field {
    /// Edits and moves. A plain Enter and Esc are the caller's.
    pub fn take(&mut self, input: &Input) {
        self.refusal = None;
        match input {
            Input::Paste(text) => self.insert(&Draft::pasted(text)),
            Input::Key(key) => {
                let action = keys::action(key);
                action.into_iter().for_each(|action| self.perform(action));
                self.last = action;
            }
        }
    }

    /// For a plain Enter: a typed `\` before the cursor becomes a line break. It says whether there was one.
    pub fn continue_line(&mut self) -> bool {
        let cursor = self.buffer.cursor();
        let is_continued = self.buffer.text()[..cursor].ends_with('\\');
        if is_continued {
            self.replace(cursor - 1..cursor, &Draft::typed("\n"));
        }
        is_continued
    }

    /// With all that was pasted.
    pub fn text(&self) -> String {
        self.draft().text()
    }

    /// It can be undone.
    pub fn set_text(&mut self, text: &str) {
        self.set_draft(&Draft::typed(text));
    }

    pub fn is_empty(&self) -> bool {
        self.buffer.text().is_empty()
    }

    /// After `marker`, with the cursor.
    pub fn view(&mut self, marker: Line, placeholder: &str, room: Size) -> View {
        let indent = marker.width();
        self.columns = Some(room.columns.saturating_sub(indent));
        let complain = |text: &String| draw::failure(text, room.columns);
        let mut notes: Vec<Line> = self.refusal.iter().flat_map(complain).take(room.rows.saturating_sub(1)).collect();
        let layout = Layout::new(&self.buffer, room.columns.saturating_sub(indent));
        let cursor = layout.cursor();

        let mut height = layout.height().min(room.rows.max(1) - notes.len());
        let has_count = (2..layout.height()).contains(&height);
        height -= usize::from(has_count);
        self.top = self.top.clamp((cursor.row + 1).saturating_sub(height), cursor.row).min(layout.height() - height);
        if has_count {
            notes.insert(0, out_of_sight(self.top, layout.height() - self.top - height));
        }

        let mut start = match height < layout.height() && !has_count {
            true => Line::new(&format!("{:indent$.indent$}", "…"), style::DIM),
            false => marker,
        };
        if self.is_empty() {
            start.push(placeholder, style::DIM);
        }
        let starts = std::iter::once(start).chain(std::iter::repeat(Line::new(&" ".repeat(indent), style::PLAIN)));
        let rows = starts.zip(self.top..self.top + height).map(|(start, row)| layout.draw(row, start));
        let lines = rows.chain(notes).map(|line| line.cut(room.columns)).collect();
        let column = (indent + cursor.column).min(room.columns.saturating_sub(1));
        View { cursor: Some(Cursor { row: cursor.row - self.top, column }), ..View::of(lines) }
    }

    /// A dot for each character that has room, in place of the text.
    pub fn secret_view(&self, marker: Line, columns: usize) -> View {
        let dots = self.text().chars().take(columns.saturating_sub(marker.width() + 1)).count();
        let line = marker.with(&"•".repeat(dots), style::PLAIN);
        View { cursor: Some(Cursor { row: 0, column: line.width() }), ..View::of(vec![line]) }
    }

    pub(super) fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    pub(super) fn draft(&self) -> Draft {
        self.buffer.draft(0..self.buffer.text().len())
    }

    pub(super) fn set_draft(&mut self, draft: &Draft) {
        self.replace(0..self.buffer.text().len(), draft);
    }

    /// Starts afresh. What was killed can still be yanked.
    pub(super) fn clear(&mut self) {
        *self = Self { killed: std::mem::take(&mut self.killed), columns: self.columns, ..Self::default() };
    }

    pub(super) fn replace(&mut self, range: Range<usize>, draft: &Draft) {
        self.buffer.replace(range, draft);
        self.last = None;
        self.refusal = None;
    }

    /// At the cursor, unless the text would be too long to send.
    pub(super) fn insert(&mut self, draft: &Draft) {
        if self.draft().bytes() + draft.bytes() > limits::MESSAGE_BYTES {
            return self.refuse(format!("Nothing was pasted. {}", too_long()));
        }
        self.replace(self.buffer.cursor()..self.buffer.cursor(), draft);
    }

    pub(super) fn move_to(&mut self, offset: usize) {
        self.buffer.move_to(offset);
        self.last = None;
    }

    /// Says this under the text until the next key.
    pub(super) fn refuse(&mut self, reason: String) {
        self.refusal = Some(reason);
    }

    pub(super) fn is_on_first_row(&self) -> bool {
        self.layout().cursor().row == 0
    }

    pub(super) fn is_on_last_row(&self) -> bool {
        let layout = self.layout();
        layout.cursor().row + 1 == layout.height()
    }

    fn perform(&mut self, action: Action) {
        let cursor = self.buffer.cursor();
        match action {
            Action::Insert(character) => {
                self.buffer.replace(cursor..cursor, &Draft(vec![Part::Plain(character.into())]));
                if matches!(self.last, Some(Action::Insert(before)) if !before.is_whitespace()) {
                    self.buffer.join_steps();
                }
            }
            Action::Move(motion) => self.buffer.move_to(self.end_of(motion)),
            Action::Delete(motion) => self.buffer.replace(self.span_of(motion), &Draft::default()),
            Action::Kill(motion) => self.kill(motion),
            Action::Yank => self.insert(&self.killed.clone()),
            Action::Transpose => self.transpose(),
            Action::Up => self.move_rows(-1),
            Action::Down => self.move_rows(1),
            Action::Undo => self.buffer.undo(),
            Action::Redo => self.buffer.redo(),
        }
    }

    fn kill(&mut self, motion: Motion) {
        let span = match (self.span_of(motion), motion) {
            // At the edge of a line, it is the line break that goes.
            (span, Motion::LineStart) if span.is_empty() => self.span_of(Motion::Back),
            (span, Motion::LineEnd) if span.is_empty() => self.span_of(Motion::Forward),
            (span, _) => span,
        };
        if span.is_empty() {
            return;
        }
        let killed = self.buffer.draft(span.clone());
        let earlier = std::mem::take(&mut self.killed);
        self.killed = match self.last {
            Some(Action::Kill(_)) if span.start < self.buffer.cursor() => killed.then(earlier),
            Some(Action::Kill(_)) => earlier.then(killed),
            _ => killed,
        };
        self.buffer.replace(span, &Draft::default());
    }

    /// Swaps the characters around the cursor, or the last two of a line.
    fn transpose(&mut self) {
        let step = |motion: Motion, from: usize| motion.end(self.buffer.text(), from, char::is_alphanumeric);
        let end = self.end_of(Motion::Forward).min(self.end_of(Motion::LineEnd));
        let middle = step(Motion::Back, end);
        let start = step(Motion::Back, middle);
        if start < middle && start >= self.end_of(Motion::LineStart) {
            let swapped = self.buffer.draft(middle..end).then(self.buffer.draft(start..middle));
            self.buffer.replace(start..end, &swapped);
        }
    }

    fn move_rows(&mut self, by: isize) {
        let layout = self.layout();
        let cursor = layout.cursor();
        let column = if matches!(self.last, Some(Action::Up | Action::Down)) { self.goal } else { cursor.column };
        let row = cursor.row.checked_add_signed(by).filter(|row| *row < layout.height());
        let offset = row.map_or(self.buffer.cursor(), |row| layout.offset(Cursor { row, column }));
        self.goal = column;
        self.buffer.move_to(offset);
    }

    fn end_of(&self, motion: Motion) -> usize {
        let is_label = |character| self.buffer.part(character).is_some_and(Part::is_label);
        let is_word = |character: char| character.is_alphanumeric() || is_label(character);
        motion.end(self.buffer.text(), self.buffer.cursor(), is_word)
    }

    fn span_of(&self, motion: Motion) -> Range<usize> {
        let end = self.end_of(motion);
        end.min(self.buffer.cursor())..end.max(self.buffer.cursor())
    }

    fn layout(&self) -> Layout<'_> {
        Layout::new(&self.buffer, self.columns.unwrap_or(usize::MAX))
    }
}

pub fn too_long() -> String {
    format!("A message may have {} MiB. Put the text in a file, and name that.", limits::MESSAGE_BYTES >> 20)
}
