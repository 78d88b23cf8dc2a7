//! Finds runs of whole lines in a text, more or less strictly, in time that is linear in the text.

use bstr::Finder;

use super::lookalike;

/// What two lines may differ in and still be the same.
#[derive(Clone, Copy, PartialEq)]
pub enum Tolerance {
    None,
    TrailingWhitespace,
    Lookalikes,
    /// And look-alikes.
    Whitespace,
}

/// A text's lines without what they may differ in, each between two line breaks.
pub struct Lines {
    tolerance: Tolerance,
    text: String,
    /// The break before each line, and the one after the last.
    breaks: Vec<usize>,
}

impl Lines {
    /// A line may come with its line break or without.
    pub fn new<'a>(lines: impl IntoIterator<Item = &'a str>, tolerance: Tolerance) -> Self {
        let mut text = String::from('\n');
        let mut breaks = vec![0];
        for line in lines {
            match tolerance {
                Tolerance::None => text += line.strip_suffix('\n').unwrap_or(line),
                Tolerance::TrailingWhitespace => text += line.trim_end(),
                Tolerance::Lookalikes => text += lookalike::fold(line).trim_end(),
                Tolerance::Whitespace => text.extend(lookalike::fold(line).split_whitespace().flat_map(|it| [it, " "])),
            }
            breaks.push(text.len());
            text.push('\n');
        }
        Self { tolerance, text, breaks }
    }

    /// The lines, counted from 0 and not before `from`, at which the wanted ones begin. Runs may overlap.
    pub fn find(&self, wanted: &[&str], mut from: usize) -> impl Iterator<Item = usize> + use<'_> {
        let finder = Finder::new(&Self::new(wanted.iter().copied(), self.tolerance).text).into_owned();
        std::iter::from_fn(move || {
            let start = *self.breaks.get(from)?;
            let found = start + finder.find(&self.text[start..])?;
            from = self.breaks.partition_point(|at| *at <= found);
            Some(from - 1)
        })
    }
}

/// Where each of the lines starts in their text, and where the last ends.
pub fn offsets(lines: &[&str]) -> Vec<usize> {
    let ends = lines.iter().scan(0, |at, line| {
        *at += line.len();
        Some(*at)
    });
    [0].into_iter().chain(ends).collect()
}
