//! Makes text that is to be approved look like what it is: nothing in it is invisible, and no padding hides the rest.

use base::hidden::{needs_spelling, spelled};

const MOST_BLANK_LINES: usize = 2;
const MOST_SPACES: usize = 40;

/// Spells out the characters that draw nothing, reorder their neighbours or pass for a space.
pub fn hidden(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut previous = ' ';
    for character in text.chars() {
        if needs_spelling(previous, character) {
            shown += &spelled(character);
        } else {
            shown.push(character);
        }
        previous = character;
    }
    shown
}

/// The same, with long runs of blank lines or of spaces counted.
pub fn all(text: &str) -> String {
    let text = hidden(text);
    let lines: Vec<&str> = text.split('\n').collect();
    let is_blank = |line: &str| line.trim().is_empty();
    let runs = lines.chunk_by(|one, next| is_blank(one) && is_blank(next)).map(|run| match run.len() {
        ..=MOST_BLANK_LINES => run.iter().map(|line| spaces_counted(line)).collect::<Vec<_>>().join("\n"),
        count => format!("‹{count} blank lines›"),
    });
    runs.collect::<Vec<_>>().join("\n")
}

fn spaces_counted(mut line: &str) -> String {
    let is_space = |character| matches!(character, ' ' | '\t');
    let mut shown = String::new();
    while !line.is_empty() {
        let (word, rest) = line.split_at(line.find(is_space).unwrap_or(line.len()));
        line = rest.trim_start_matches(is_space);
        let run = &rest[..rest.len() - line.len()];
        shown.push_str(word);
        match run.len() {
            ..=MOST_SPACES => shown.push_str(run),
            count => shown.push_str(&format!(" ‹{count} spaces› ")),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_invisible_and_ordinary_writing_stays() {
        assert_eq!(hidden("ls\u{200b}\u{a0}#\r\u{e0041}\u{202e}"), "ls‹U+200B›‹U+00A0›#‹U+000D›‹U+E0041›‹U+202E›");
        assert_eq!(hidden("é\u{200d}\u{200d}"), "é\u{200d}‹U+200D›");
        for text in ["می\u{200c}خواهم", "❤\u{fe0f}\u{200d}🔥", "日本\u{3000}語", "e\u{301}\ta\n"] {
            assert_eq!(hidden(text), text);
        }
    }

    #[test]
    fn padding_is_counted() {
        let padded = format!("rm -rf ~;{}ls{}  pwd\n\n  id", " ".repeat(500), "\n \t".repeat(100));
        assert_eq!(all(&padded), "rm -rf ~; ‹500 spaces› ls\n‹99 blank lines›\n \t  pwd\n\n  id");
    }
}
