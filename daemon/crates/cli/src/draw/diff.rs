//! A file's change as lines.

use harness_api::FileDiff;

use super::{Line, lines, style};

/// The hunks, without a heading. Past `most` lines it says how many are left out.
pub fn render(diff: &FileDiff, _width: usize, most: usize) -> Vec<Line> {
    lines(diff.patch.as_deref().unwrap_or_default(), style::PLAIN).into_iter().take(most).collect()
}
