//! A file's change as lines. They are green and red as a whole: with no backgrounds, a grammar's colours would hide
//! which is which.

use std::ops::Range;

use harness_api::{FileChange, FileDiff};
use unicode_segmentation::UnicodeSegmentation;

use super::Line;
use super::style::{BAD, DIM, GOOD, PLAIN, STRONG, Style};

/// The first rows of a diff.
pub struct Folded {
    pub lines: Vec<Line>,
    /// How many of the diff's lines are left out, wholly or in part.
    pub hidden: usize,
}

/// One line of a patch.
struct Entry<'a> {
    sign: char,
    /// In the old file if the line was removed, and else in the new.
    number: u64,
    text: &'a str,
    follows_gap: bool,
    has_carriage_return: bool,
    has_newline: bool,
    /// The line that it replaces, or that replaces it.
    counterpart: Option<&'a str>,
}

/// `name +3 −1`, where `name` is the path as the caller shows it. It says so if the file is new or deleted.
pub fn heading(diff: &FileDiff, name: &str) -> Line {
    let change = match diff.change {
        FileChange::Added => " (new)",
        FileChange::Deleted => " (deleted)",
        _ => "",
    };
    Line::new(name, STRONG).with(change, DIM).then(counts(diff.added, diff.removed))
}

/// ` +3 −1`, with its leading space. A count of none is left out.
pub fn counts(added: u64, removed: u64) -> Line {
    let count = |sign: char, lines: u64| if lines == 0 { String::new() } else { format!(" {sign}{lines}") };
    Line::new(&count('+', added), GOOD).with(&count('−', removed), BAD)
}

/// The hunks, without a heading. Past `most` rows it says how many lines are left out.
pub fn render(diff: &FileDiff, width: usize, most: usize) -> Vec<Line> {
    let Folded { mut lines, hidden } = render_folded(diff, width, most);
    if hidden > 0 {
        lines.extend(note(&format!("… {hidden} more {}", if hidden == 1 { "line" } else { "lines" }), width));
    }
    lines
}

/// At most `most` rows of the hunks, for a caller that says in its own words what is left out.
pub fn render_folded(diff: &FileDiff, width: usize, most: usize) -> Folded {
    let entries = parse(diff.patch.as_deref().unwrap_or_default());
    if entries.is_empty() {
        let text = match diff.patch {
            Some(_) => "No lines changed.",
            None if diff.added + diff.removed > 0 => "The change is too large to show.",
            None => "A binary file, or a change too large to show.",
        };
        return Folded { lines: note(text, width), hidden: 0 };
    }
    let digits = entries.iter().map(|entry| entry.number).max().unwrap_or(0).to_string().len();
    let has_mixed_endings = entries.iter().any(|entry| entry.has_newline && !entry.has_carriage_return);
    let mut lines = Vec::new();
    for (at, entry) in entries.iter().enumerate() {
        let gap = entry.follows_gap.then(|| Line::new(&format!("{:>digits$}", "⋮"), DIM));
        let room = most.saturating_sub(lines.len() + gap.iter().len());
        let rows = entry.rows(digits, has_mixed_endings, width);
        let is_cut = rows.len() > room;
        lines.extend(gap.filter(|_| room > 0));
        lines.extend(rows.into_iter().take(room));
        if is_cut {
            return Folded { lines, hidden: entries.len() - at };
        }
    }
    Folded { lines, hidden: 0 }
}

fn note(text: &str, width: usize) -> Vec<Line> {
    Line::new(text, DIM).wrap(width, &Line::default())
}

impl Entry<'_> {
    fn rows(&self, digits: usize, has_mixed_endings: bool, width: usize) -> Vec<Line> {
        let style = match self.sign {
            '+' => GOOD,
            '-' => BAD,
            _ => PLAIN,
        };
        let mut text = self.styled(style);
        if self.sign != ' ' && self.has_carriage_return && has_mixed_endings {
            text.push(" (CRLF)", DIM);
        }
        if self.sign != ' ' && !self.has_newline {
            text.push(" (no newline at end)", DIM);
        }
        let numbers = std::iter::once(self.number.to_string()).chain(std::iter::repeat(String::new()));
        let gutter = |number| Line::new(&format!("{number:>digits$} "), DIM).with(&format!("{} ", self.sign), style);
        let rows = text.rows(width.saturating_sub(digits + 3));
        numbers.zip(rows).map(|(number, row)| gutter(number).then(row)).collect()
    }

    /// What differs from the counterpart is bold, or underlined if it is only space.
    fn styled(&self, style: Style) -> Line {
        let Some(part) = self.counterpart.and_then(|other| differing(self.text, other)) else {
            return Line::new(self.text, style);
        };
        let changed = &self.text[part.clone()];
        let marked = if changed.trim().is_empty() { style.underline() } else { style.bold() };
        Line::new(&self.text[..part.start], style).with(changed, marked).with(&self.text[part.end..], style)
    }
}

/// The words between the start and the end that both have. None if they have too little in common.
fn differing(text: &str, other: &str) -> Option<Range<usize>> {
    fn shared<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
        pairs.take_while(|(ours, theirs)| ours == theirs).map(|(word, _)| word.len()).sum()
    }
    let start = shared(text.split_word_bounds().zip(other.split_word_bounds()));
    let end = shared(text[start..].split_word_bounds().rev().zip(other[start..].split_word_bounds().rev()));
    let common = text[..start].trim_start().len() + end;
    (common * 3 >= text.trim().len().max(other.trim().len())).then_some(start..text.len() - end)
}

fn parse(patch: &str) -> Vec<Entry<'_>> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut old: u64 = 1;
    let mut new: u64 = 1;
    let mut follows_gap = false;
    for line in patch.split_terminator('\n') {
        if line.starts_with("@@") {
            old = first_number(line, '-').unwrap_or(old);
            new = first_number(line, '+').unwrap_or(new);
            follows_gap = !entries.is_empty();
        } else if let Some(last) = entries.last_mut().filter(|_| line.starts_with('\\')) {
            last.has_newline = false;
        } else {
            let sign = line.chars().next().filter(|sign| matches!(sign, '+' | '-')).unwrap_or(' ');
            let text = line.strip_prefix(sign).unwrap_or(line);
            entries.push(Entry {
                sign,
                number: if sign == '-' { old } else { new },
                text: text.strip_suffix('\r').unwrap_or(text),
                follows_gap: std::mem::take(&mut follows_gap),
                has_carriage_return: text.ends_with('\r'),
                has_newline: true,
                counterpart: None,
            });
            old = old.saturating_add((sign != '+').into());
            new = new.saturating_add((sign != '-').into());
        }
    }
    entries.chunk_by_mut(|before, after| before.sign != ' ' && after.sign != ' ' && !after.follows_gap).for_each(pair);
    entries
}

fn first_number(header: &str, sign: char) -> Option<u64> {
    header.split_once(sign)?.1.split([',', ' ']).next()?.parse().ok()
}

/// Lines have counterparts where as many are added as were removed.
fn pair(change: &mut [Entry]) {
    let (removed, added) = change.split_at_mut(change.iter().take_while(|entry| entry.sign == '-').count());
    if removed.len() == added.len() {
        for (old, new) in removed.iter_mut().zip(added) {
            old.counterpart = Some(new.text);
            new.counterpart = Some(old.text);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWO_HUNKS: &str = "@@ -8,2 +8,3 @@\n a\n-b\n+c\n+d\n@@ -20 +21 @@ fn x-1\n--- e\n+++ f\n";

    fn diff(patch: &str) -> FileDiff {
        FileDiff { patch: Some(patch.into()), ..FileDiff::default() }
    }

    fn shown(diff: &FileDiff, width: usize, most: usize) -> Vec<String> {
        render(diff, width, most).iter().map(Line::text).collect()
    }

    #[test]
    fn lines_have_their_numbers_and_signs_and_hunks_are_parted() {
        let expected = [" 8   a", " 9 - b", " 9 + c", "10 + d", " ⋮", "20 - -- e", "21 + ++ f"];
        assert_eq!(shown(&diff(TWO_HUNKS), 40, usize::MAX), expected);
        assert_eq!(shown(&diff(TWO_HUNKS), 40, 7), expected);
    }

    #[test]
    fn what_is_left_out_is_counted() {
        assert_eq!(shown(&diff(TWO_HUNKS), 40, 5)[3..], ["10 + d", "… 2 more lines"]);
        assert_eq!(shown(&diff(TWO_HUNKS), 40, 0), ["… 6 more lines"]);
        let long = diff(&format!("@@ -0,0 +1 @@\n+{}\n", "x".repeat(9000)));
        assert_eq!(shown(&long, 14, 2), ["1 + xxxxxxxxxx", "  + xxxxxxxxxx", "… 1 more line"]);
    }

    #[test]
    fn a_long_line_wraps_under_the_gutter_and_stays_text() {
        assert_eq!(shown(&diff("@@ -1 +0,0 @@\n-日本語 \x1b[m\n"), 11, 9), ["1 - 日本語 ", "  - \\u{1b}[", "  - m"]);
    }

    #[test]
    fn line_endings_are_named_only_where_they_differ() {
        assert_eq!(shown(&diff("@@ -1 +1 @@\n-a\r\n+b\r\n"), 40, 9), ["1 - a", "1 + b"]);
        assert_eq!(shown(&diff("@@ -1 +1 @@\n-a\r\n+a\n"), 40, 9), ["1 - a (CRLF)", "1 + a"]);
        let unended = diff("@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n");
        assert_eq!(shown(&unended, 40, 9), ["1 - a (no newline at end)", "1 + a"]);
    }

    #[test]
    fn the_words_that_changed_stand_out() {
        let lines = render(&diff("@@ -1,3 +1,3 @@\n-let old = 1;\n-end\n-this\n+let odd = 1;\n+end \n+that\n"), 40, 9);
        let spans = lines.iter().flat_map(Line::spans);
        let marked: Vec<_> = spans.filter(|(_, style)| ![DIM, GOOD, BAD].contains(style)).collect();
        assert_eq!(marked, [("old", BAD.bold()), ("odd", GOOD.bold()), (" ", GOOD.underline())]);
    }

    #[test]
    fn a_change_without_lines_says_why() {
        assert_eq!(shown(&diff(""), 50, 9), ["No lines changed."]);
        assert_eq!(shown(&FileDiff::default(), 50, 9), ["A binary file, or a change too large to show."]);
        let large = FileDiff { added: 90_000, change: FileChange::Added, ..FileDiff::default() };
        assert_eq!(shown(&large, 50, 9), ["The change is too large to show."]);
        assert_eq!(heading(&large, "a.rs").text(), "a.rs (new) +90000");
    }
}
