//! The pieces of wording and layout that several commands share.

use crate::cost::counted;
use crate::draw::{self, Line, style};

/// Below this width, two columns are set one under the other.
const NARROW: usize = 60;

/// Takes the session's folder off a path, or off the paths in a sentence.
pub fn without_folder(folder: &str, text: &str) -> String {
    let spaced = format!(" {text}").replace(&format!(" {folder}/"), " ").replace(&format!(" {folder}\\"), " ");
    spaced[1..].into()
}

/// `just now`, `5 min ago`, `3 h ago`, `12 days ago`.
pub fn age(milliseconds: u64) -> String {
    let now = u64::try_from(jiff::Timestamp::now().as_millisecond()).unwrap_or_default();
    match now.saturating_sub(milliseconds) / 60_000 {
        0 => "just now".into(),
        minutes @ ..60 => format!("{minutes} min ago"),
        minutes @ ..1440 => format!("{} h ago", minutes / 60),
        minutes => format!("{} ago", counted(minutes / 1440, "day")),
    }
}

pub fn plain(text: &str, width: usize) -> Vec<Line> {
    draw::paragraph(Line::default(), text, style::PLAIN, width)
}

pub fn aside(text: &str, width: usize) -> Vec<Line> {
    draw::paragraph(Line::default(), text, style::DIM, width)
}

pub fn indented(text: &str, width: usize) -> Vec<Line> {
    draw::paragraph(Line::new("  ", style::PLAIN), text, style::PLAIN, width)
}

/// The first `most` rows, indented, and a count of the others.
pub fn listed(rows: &[String], most: usize, width: usize) -> Vec<Line> {
    let mut lines: Vec<Line> = rows.iter().take(most).flat_map(|row| indented(row, width)).collect();
    lines.extend((rows.len() > most).then(|| Line::new(&format!("  and {} more", rows.len() - most), style::DIM)));
    lines
}

/// Terms with what each means beside it, or in a narrow terminal under it.
pub fn terms(rows: &[(String, &str)], width: usize) -> Vec<Line> {
    let widest = rows.iter().map(|(term, _)| term.chars().count()).max().unwrap_or_default();
    let row = |(term, meaning): &(String, &str)| {
        if width >= NARROW {
            return draw::paragraph(
                Line::new(&format!("  {term:widest$}  "), style::CODE),
                meaning,
                style::PLAIN,
                width,
            );
        }
        let below = draw::paragraph(Line::new("    ", style::PLAIN), meaning, style::PLAIN, width);
        [vec![Line::new(&format!("  {term}"), style::CODE)], below].concat()
    };
    rows.iter().flat_map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_folder_itself_is_taken_off() {
        assert_eq!(without_folder("/p", "/p/a, /p/b/p/c and /p2/d"), "a, b/p/c and /p2/d");
    }
}
