//! Markdown as lines, whole or as it streams. The scrollback cannot be changed, so the text is read once, a line at a
//! time, and only what a later line may still change is held back. pulldown-cmark reads what is within a block.
//!
//! It differs from CommonMark where that would have to look far ahead or would drop text: a link by reference and its
//! definition are shown as written, and an underline makes a heading of only the line above it.

mod blocks;
mod inline;
mod page;
mod syntax;
mod table;
#[cfg(test)]
mod tests;
mod unclosed;
mod wrap;

use self::blocks::Blocks;
use super::{Line, Size, style};

/// In bytes. A long line of prose is passed on in pieces of about this length, so that its first rows become final.
const PIECE: usize = 160;
/// In bytes. Prose without a space is cut here, and of a longer line that cannot be cut, only the end is live.
const LONGEST_PIECE: usize = 4096;

pub fn render(text: &str, width: usize) -> Vec<Line> {
    let mut stream = Stream::default();
    let mut lines = stream.push(text, width);
    lines.extend(stream.finish(width));
    lines
}

/// A reply in flight. The lines that `push` and `finish` give are final, and together are what `render` gives.
#[derive(Default)]
pub struct Stream {
    blocks: Blocks,
    /// What `blocks` has not had of the last line.
    open: String,
    /// The last line is not prose, and so is passed on only once it has ended.
    is_kept_whole: bool,
    /// The latest answer of `live`, as each key asks again.
    drawn: Option<(Size, Vec<Line>)>,
}

impl Stream {
    pub fn push(&mut self, text: &str, width: usize) -> Vec<Line> {
        self.drawn = None;
        self.blocks.page.width = width;
        // Going by characters makes the result the same wherever the chunks end.
        for next in text.chars() {
            if next == '\n' {
                self.end_line();
                continue;
            }
            if !self.is_kept_whole && is_piece(&self.open, next) {
                match self.blocks.take_piece(&self.open) {
                    true => self.open.clear(),
                    false => self.is_kept_whole = true,
                }
            }
            self.open.push(next);
        }
        self.blocks.page.take_lines()
    }

    /// The rows of what is not final yet, or the last of them that fit.
    pub fn live(&mut self, size: Size) -> Vec<Line> {
        if let Some((_, rows)) = self.drawn.as_ref().filter(|(drawn_at, _)| *drawn_at == size) {
            return rows.clone();
        }
        let mut rows: Vec<Line> =
            self.preview(size.columns).into_iter().flat_map(|line| line.rows(size.columns)).collect();
        rows.drain(..rows.len().saturating_sub(size.rows));
        self.drawn = Some((size, rows.clone()));
        rows
    }

    pub fn finish(mut self, width: usize) -> Vec<Line> {
        self.blocks.page.width = width;
        if !self.open.is_empty() {
            self.end_line();
        }
        self.blocks.finish()
    }

    fn end_line(&mut self) {
        self.blocks.take_line(self.open.strip_suffix('\r').unwrap_or(&self.open));
        self.open.clear();
        self.is_kept_whole = false;
    }

    fn preview(&self, width: usize) -> Vec<Line> {
        let open = self.open.strip_suffix('\r').unwrap_or(&self.open);
        if open.len() > 2 * LONGEST_PIECE {
            // Leaving out whole rows keeps the others in their places.
            let start = open.len() - LONGEST_PIECE;
            return vec![Line::new(&open[open.floor_char_boundary(start - start % width.max(1))..], style::PLAIN)];
        }
        let mut blocks = self.blocks.clone();
        blocks.page.width = width;
        blocks.preview(open)
    }
}

/// Whether the text is long enough to be passed on, and may be parted from the character that comes next.
fn is_piece(text: &str, next: char) -> bool {
    text.len() >= PIECE
        && !text.ends_with(char::is_whitespace)
        && (next == ' ' || next.is_alphabetic() && text.ends_with(['。', '，', '、']) || text.len() >= LONGEST_PIECE)
}
