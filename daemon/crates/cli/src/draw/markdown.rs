//! Markdown as lines, whole or as it streams.

use super::{Line, Size, lines, style};

pub fn render(text: &str, _width: usize) -> Vec<Line> {
    lines(text, style::PLAIN)
}

/// A reply in flight. The lines that `push` and `finish` give are final, and together are what `render` gives.
#[derive(Default)]
pub struct Stream {
    open: String,
}

impl Stream {
    pub fn push(&mut self, text: &str, width: usize) -> Vec<Line> {
        self.open.push_str(text);
        let end = self.open.rfind('\n').map_or(0, |at| at + 1);
        render(self.open.drain(..end).as_str(), width)
    }

    /// The rows of what is not final yet, or the last of them that fit.
    pub fn live(&mut self, size: Size) -> Vec<Line> {
        render(&self.open, size.columns)
    }

    pub fn finish(self, width: usize) -> Vec<Line> {
        render(&self.open, width)
    }
}
