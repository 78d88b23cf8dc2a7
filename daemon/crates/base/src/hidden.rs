//! Finds the characters that draw nothing, reorder their neighbours or pass for a space, so that they can be spelled out
//! in text that the person has to judge.

/// Whether a character has to be spelled out after `previous`. A space, a tab and a line feed never have to.
pub fn needs_spelling(previous: char, character: char) -> bool {
    // Emoji, Persian, and the scripts of India and East Asia are written with these.
    let belongs = matches!(character, '\u{200c}' | '\u{200d}' | '\u{fe0f}' | '\u{3000}')
        && !previous.is_ascii()
        && (!is_hidden(previous) || (previous, character) == ('\u{fe0f}', '\u{200d}'));
    is_hidden(character) && !belongs
}

/// As in `‹U+200B›`.
pub fn spelled(character: char) -> String {
    format!("‹U+{:04X}›", u32::from(character))
}

/// Controls, unusual spaces, the blank Braille pattern, and what Unicode lets a display ignore.
fn is_hidden(character: char) -> bool {
    let is_ignorable = matches!(
        u32::from(character),
        0xad | 0x34f | 0x61c | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f | 0x200b..=0x200f | 0x202a..=0x202e
            | 0x2060..=0x206f | 0x2800 | 0x3164 | 0xfe00..=0xfe0f | 0xfeff | 0xffa0 | 0xfff0..=0xfffb
            | 0x13430..=0x1343f | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff
    );
    !matches!(character, ' ' | '\t' | '\n') && (character.is_control() || character.is_whitespace() || is_ignorable)
}
