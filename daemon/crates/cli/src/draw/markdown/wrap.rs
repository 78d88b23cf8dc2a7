//! Breaks prose between words. Unlike [`Line::wrap`] it never breaks a word: an address or a path that is wider than
//! the row is left for the terminal to wrap, and so can still be clicked and copied.

use unicode_width::UnicodeWidthChar;

use crate::draw::Line;

#[derive(Default)]
struct Word {
    /// What stands before it, unless it begins a row.
    space: Line,
    text: Line,
}

/// At least one row.
pub fn wrap(line: &Line, width: usize) -> Vec<Line> {
    if line.width() <= width {
        return vec![line.clone()];
    }
    let mut rows = Vec::new();
    let mut row = Line::default();
    for Word { space, text } in words(line).into_iter().filter(|word| !word.text.is_empty()) {
        if row.width() + space.width() + text.width() <= width {
            row = row.then(space).then(text);
        } else {
            let full = std::mem::replace(&mut row, text);
            rows.extend(Some(full).filter(|full| !full.is_empty()));
        }
    }
    rows.push(row);
    rows
}

/// The least width that the line can be wrapped to.
pub fn widest_word(line: &Line) -> usize {
    words(line).iter().map(|word| word.text.width()).max().unwrap_or(0)
}

fn words(line: &Line) -> Vec<Word> {
    let mut words = Vec::new();
    let mut word = Word::default();
    let mut is_address = false;
    for (mut rest, style) in line.spans() {
        while let Some(first) = rest.chars().next() {
            let end = rest.char_indices().skip(1).find(|(_, next)| first == ' ' || *next == ' ' || is_ideograph(*next));
            let (part, after) = rest.split_at(end.map_or(rest.len(), |(at, _)| at));
            if !word.text.is_empty() && (first == ' ' || is_ideograph(first) && !is_address) {
                words.push(std::mem::take(&mut word));
            }
            is_address = first != ' ' && (is_address || part.contains("://")) && !part.ends_with([')', '。', '，']);
            if first == ' ' { &mut word.space } else { &mut word.text }.push(part, style);
            rest = after;
        }
    }
    words.push(word);
    words
}

/// Chinese and Japanese have no spaces, and may break before any letter.
pub fn is_ideograph(letter: char) -> bool {
    !letter.is_ascii() && letter.is_alphabetic() && letter.width() == Some(2)
}
