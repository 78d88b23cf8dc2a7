//! The text that is being edited, its cursor and its undo, on `ratatui-textarea`. A part of a draft that is not plain
//! text is held as one private-use character, so that it keeps its origin through every edit and cannot be split.

use std::ops::Range;

use ratatui_textarea::{CursorMove, TextArea};

use super::draft::{Draft, Part};

/// The first stand-in. Text that has a character of this last plane of Unicode gets a stand-in for it too.
const STAND_INS: u32 = 0x10_0000;

pub struct Buffer {
    area: TextArea<'static>,
    /// The area's lines joined, and its cursor as an offset in them.
    text: String,
    cursor: usize,
    /// What each stand-in stands for.
    parts: Vec<Part>,
    /// How many of the area's edits each step to undo, or to redo, has.
    done: Vec<usize>,
    undone: Vec<usize>,
}

impl Default for Buffer {
    fn default() -> Self {
        let mut area = TextArea::default();
        area.set_max_histories(usize::MAX);
        // The area moves by cells, and would skip a character that has no width. It is never drawn.
        area.set_mask_char('*');
        Self { area, text: String::new(), cursor: 0, parts: Vec::new(), done: Vec::new(), undone: Vec::new() }
    }
}

impl Buffer {
    /// With the stand-ins.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    /// What a character of the text stands for, if not for itself.
    pub fn part(&self, character: char) -> Option<&Part> {
        self.parts.get(u32::from(character).checked_sub(STAND_INS)? as usize)
    }

    pub fn draft(&self, range: Range<usize>) -> Draft {
        let mut draft = Draft::default();
        for character in self.text[range].chars() {
            match self.part(character) {
                Some(part) => draft.0.push(part.clone()),
                None => draft.push(character),
            }
        }
        draft
    }

    pub fn move_to(&mut self, offset: usize) {
        if offset == self.cursor {
            return;
        }
        let before = &self.text[..offset];
        let row = before.matches('\n').count();
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count();
        let jump = |count: usize| u16::try_from(count).unwrap_or(u16::MAX);
        self.area.move_cursor(CursorMove::Jump(jump(row), jump(column)));
        // A jump reaches only so far.
        if self.area.cursor() != (row, column) {
            self.read();
            (self.cursor..offset)
                .filter(|at| self.text.is_char_boundary(*at))
                .for_each(|_| self.area.move_cursor(CursorMove::Forward));
        }
        self.cursor = offset;
    }

    /// Leaves the cursor after what it puts in. It is one step to undo.
    pub fn replace(&mut self, range: Range<usize>, draft: &Draft) {
        let held = self.hold(draft);
        self.move_to(range.start);
        let has_deleted = self.area.delete_str(self.text[range].chars().count());
        let has_inserted = self.area.insert_str(held);
        if has_deleted || has_inserted {
            self.done.push(usize::from(has_deleted) + usize::from(has_inserted));
            self.undone.clear();
        }
        self.read();
    }

    /// Makes one step to undo of the last two.
    pub fn join_steps(&mut self) {
        if let [.., before, last] = &mut self.done[..] {
            *before += *last;
            self.done.pop();
        }
    }

    pub fn undo(&mut self) {
        let Some(edits) = self.done.pop() else { return };
        for _ in 0..edits {
            self.area.undo();
        }
        self.undone.push(edits);
        self.read();
    }

    pub fn redo(&mut self) {
        let Some(edits) = self.undone.pop() else { return };
        for _ in 0..edits {
            self.area.redo();
        }
        self.done.push(edits);
        self.read();
    }

    fn hold(&mut self, draft: &Draft) -> String {
        let mut held = String::new();
        for part in &draft.0 {
            match part {
                Part::Plain(text) => held.extend(text.chars().map(|character| {
                    // The area drops a return at the end of a line.
                    let is_safe = character != '\r' && u32::from(character) < STAND_INS;
                    if is_safe { character } else { self.stand_in(&Part::Quoted(character)) }
                })),
                _ => held.push(self.stand_in(part)),
            }
        }
        held
    }

    fn stand_in(&mut self, part: &Part) -> char {
        let index = self.parts.iter().position(|known| known == part).unwrap_or_else(|| {
            self.parts.push(part.clone());
            self.parts.len() - 1
        });
        char::from_u32(STAND_INS + index as u32).unwrap_or(char::REPLACEMENT_CHARACTER)
    }

    fn read(&mut self) {
        let lines = self.area.lines();
        let cursor = self.area.cursor();
        let above: usize = lines[..cursor.0].iter().map(|line| line.len() + 1).sum();
        self.cursor = above + lines[cursor.0].chars().take(cursor.1).map(char::len_utf8).sum::<usize>();
        self.text = lines.join("\n");
    }
}
