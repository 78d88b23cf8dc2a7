//! Lines of a file as the model sees them: labelled, masked before they are cut, and within a budget.

use std::ops::Range;

use crate::io::secrets::{Found, Masked};

const LONGEST_LINE: usize = 2000;

pub struct Listing {
    pub masked: Masked,
    pub lines: u64,
    /// The bytes that are shown of one line.
    pub width: usize,
    budget: usize,
}

impl Listing {
    pub fn new(budget: usize) -> Self {
        Self { masked: Masked::default(), lines: 0, width: LONGEST_LINE.min(budget), budget }
    }

    /// Adds the lines in `part` of `text`, numbered from `first`, as far as they fit.
    pub fn add_lines(&mut self, text: &str, part: Range<usize>, first: u64, secrets: &Found<'_>) {
        let mut start = part.start;
        for (line, number) in text[part].split_terminator('\n').zip(first..) {
            if !self.add(&format!("{number}\t"), text, start..start + line.len(), start, secrets) {
                break;
            }
            start += line.len() + 1;
        }
    }

    /// Adds one line, or of a long one the part around `focus`. False if it does not fit; the first always does.
    pub fn add(&mut self, label: &str, text: &str, line: Range<usize>, focus: usize, secrets: &Found<'_>) -> bool {
        let start = focus.saturating_sub(self.width / 4).min(line.end.saturating_sub(self.width)).max(line.start);
        let start = text.floor_char_boundary(start);
        let end = text.floor_char_boundary(line.end.min(start + self.width));
        let length = self.masked.text.len();
        let names = self.masked.secrets.len();
        self.masked.text += label;
        if start > line.start {
            self.masked.text += &format!("[{} bytes cut]…", start - line.start);
        }
        secrets.show(start..end, &mut self.masked);
        if end < line.end {
            self.masked.text += &format!("…[{} bytes cut]", line.end - end);
        }
        self.masked.text.push('\n');
        let fits = self.lines == 0 || self.masked.text.len() <= self.budget;
        if fits {
            self.lines += 1;
        } else {
            self.masked.text.truncate(length);
            self.masked.secrets.truncate(names);
        }
        fits
    }
}
