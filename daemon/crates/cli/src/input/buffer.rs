//! The text that is being edited, its cursor and its undo. A part of a draft that is not plain text is held as one
//! private-use character, so that it keeps its origin through every edit and cannot be split.

use std::ops::Range;

use super::draft::{Draft, Part};

/// The first stand-in. Text that has a character of this last plane of Unicode gets a stand-in for it too.
const STAND_INS: u32 = 0x10_0000;

#[derive(Default)]
pub struct Buffer {
    text: String,
    /// An offset in the text.
    cursor: usize,
    /// What each stand-in stands for.
    parts: Vec<Part>,
    /// The steps that undo, and those that redo. The edits of a step are made from its last to its first.
    undoing: Vec<Vec<Edit>>,
    redoing: Vec<Vec<Edit>>,
}

/// Puts a text in the place of a range.
struct Edit {
    range: Range<usize>,
    text: String,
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
        self.cursor = offset;
    }

    /// Leaves the cursor after what it puts in. It is one step to undo.
    pub fn replace(&mut self, range: Range<usize>, draft: &Draft) {
        let text = self.hold(draft);
        self.cursor = range.start;
        if !range.is_empty() || !text.is_empty() {
            let reverse = self.apply(vec![Edit { range, text }]);
            self.undoing.push(reverse);
            self.redoing.clear();
        }
    }

    /// Makes one step to undo of the last two.
    pub fn join_steps(&mut self) {
        if let [.., before, last] = &mut self.undoing[..] {
            before.append(last);
            self.undoing.pop();
        }
    }

    pub fn undo(&mut self) {
        let Some(step) = self.undoing.pop() else { return };
        let reverse = self.apply(step);
        self.redoing.push(reverse);
    }

    pub fn redo(&mut self) {
        let Some(step) = self.redoing.pop() else { return };
        let reverse = self.apply(step);
        self.undoing.push(reverse);
    }

    /// Makes a step's edits, and gives the step that takes them back.
    fn apply(&mut self, step: Vec<Edit>) -> Vec<Edit> {
        let mut reverse = Vec::new();
        for Edit { range, text } in step.into_iter().rev() {
            self.cursor = range.start + text.len();
            reverse.push(Edit { range: range.start..self.cursor, text: self.text[range.clone()].into() });
            self.text.replace_range(range, &text);
        }
        reverse
    }

    fn hold(&mut self, draft: &Draft) -> String {
        let mut held = String::new();
        for part in &draft.0 {
            match part {
                Part::Plain(text) => held.extend(text.chars().map(|character| {
                    // A return would make one grapheme with the line break after it.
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
}
