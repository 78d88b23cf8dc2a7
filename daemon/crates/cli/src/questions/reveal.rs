//! Makes text that is to be approved look like what it is: nothing in it is invisible, and no padding hides the rest.

use std::fmt::Write;

const MOST_BLANK_LINES: usize = 2;
const MOST_SPACES: usize = 40;

/// Spells out the characters that draw nothing, reorder their neighbours or pass for a space.
pub fn hidden(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut previous = ' ';
    for character in text.chars() {
        // Emoji, Persian, and the scripts of India and East Asia are written with these.
        let belongs = matches!(character, '\u{200c}' | '\u{200d}' | '\u{fe0f}' | '\u{3000}')
            && !previous.is_ascii()
            && (!is_hidden(previous) || (previous, character) == ('\u{fe0f}', '\u{200d}'));
        if is_hidden(character) && !belongs {
            write!(shown, "‹U+{:04X}›", u32::from(character)).ok();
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

/// Controls, unusual spaces, the blank Braille pattern, and what Unicode lets a display ignore.
fn is_hidden(character: char) -> bool {
    let is_ignorable = matches!(
        u32::from(character),
        0xad | 0x34f | 0x61c | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f | 0x200b..=0x200f | 0x202a..=0x202e
            | 0x2060..=0x206f | 0x2800 | 0x3164 | 0xfe00..=0xfe0f | 0xfeff | 0xffa0 | 0xfff0..=0xfffb
            | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff
    );
    !matches!(character, ' ' | '\t' | '\n') && (character.is_control() || character.is_whitespace() || is_ignorable)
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
