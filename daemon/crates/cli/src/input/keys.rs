//! What a key does to a text, as in a shell, and where each motion ends.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use unicode_segmentation::UnicodeSegmentation;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Insert(char),
    Move(Motion),
    Delete(Motion),
    /// Deletes, and keeps the text for `Yank`.
    Kill(Motion),
    Yank,
    Transpose,
    Up,
    Down,
    Undo,
    Redo,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    Back,
    Forward,
    WordBack,
    WordForward,
    /// Back to white space, so over a whole path.
    SpaceBack,
    LineStart,
    LineEnd,
    Start,
    End,
}

pub fn action(key: &KeyEvent) -> Option<Action> {
    use {Action::*, Motion::*};
    let control = key.modifiers.contains(KeyModifiers::CONTROL);
    let alt = key.modifiers.contains(KeyModifiers::ALT);
    let command = key.modifiers.contains(KeyModifiers::SUPER);
    Some(match key.code {
        KeyCode::Char(_) if command => return None,
        // Windows reports AltGr as both.
        KeyCode::Char(character) if control && alt && !character.is_ascii_alphabetic() => Insert(character),
        KeyCode::Char('h') if control && alt => Kill(WordBack),
        KeyCode::Char(_) if control && alt => return None,
        KeyCode::Char(letter) if control => match letter {
            'a' => Move(LineStart),
            'e' => Move(LineEnd),
            'b' => Move(Back),
            'f' => Move(Forward),
            'p' => Up,
            'n' => Down,
            'h' => Delete(Back),
            'd' => Delete(Forward),
            'k' => Kill(LineEnd),
            'u' => Kill(LineStart),
            'w' => Kill(SpaceBack),
            'y' => Yank,
            't' => Transpose,
            'j' => Insert('\n'),
            // Most terminals send one byte for all of these, which is read as Ctrl-7.
            '_' | '-' | '/' | '7' => Undo,
            _ => return None,
        },
        KeyCode::Char(letter) if alt => match letter {
            'b' => Move(WordBack),
            'f' => Move(WordForward),
            'd' => Kill(WordForward),
            '<' => Move(Start),
            '>' => Move(End),
            '_' | '-' | '/' => Redo,
            _ if letter.is_ascii() => return None,
            _ => Insert(letter),
        },
        KeyCode::Char(character) => Insert(character),
        KeyCode::Enter if alt || key.modifiers == KeyModifiers::SHIFT => Insert('\n'),
        KeyCode::Tab if key.modifiers.is_empty() => Insert('\t'),
        KeyCode::Backspace if command => Kill(LineStart),
        KeyCode::Backspace if control || alt => Kill(WordBack),
        KeyCode::Backspace => Delete(Back),
        KeyCode::Delete if control || alt => Kill(WordForward),
        KeyCode::Delete => Delete(Forward),
        KeyCode::Left if command => Move(LineStart),
        KeyCode::Left if control || alt => Move(WordBack),
        KeyCode::Left => Move(Back),
        KeyCode::Right if command => Move(LineEnd),
        KeyCode::Right if control || alt => Move(WordForward),
        KeyCode::Right => Move(Forward),
        KeyCode::Home if control => Move(Start),
        KeyCode::Home => Move(LineStart),
        KeyCode::End if control => Move(End),
        KeyCode::End => Move(LineEnd),
        KeyCode::Up => Up,
        KeyCode::Down => Down,
        _ => return None,
    })
}

impl Motion {
    /// `is_word` says of a character whether it belongs to a word.
    pub fn end(self, text: &str, from: usize, is_word: impl Fn(char) -> bool) -> usize {
        let (before, after) = text.split_at(from);
        let back = before.graphemes(true).rev();
        match self {
            Self::Back => from - back.take(1).map(str::len).sum::<usize>(),
            Self::Forward => from + after.graphemes(true).next().map_or(0, str::len),
            Self::WordBack => from - through_word(back, is_word),
            Self::WordForward => from + through_word(after.graphemes(true), is_word),
            Self::SpaceBack => from - through_word(back, |character| !character.is_whitespace()),
            Self::LineStart => before.rfind('\n').map_or(0, |at| at + 1),
            Self::LineEnd => from + after.find('\n').unwrap_or(after.len()),
            Self::Start => 0,
            Self::End => text.len(),
        }
    }
}

/// The bytes up to the far end of the first word.
fn through_word<'a>(characters: impl Iterator<Item = &'a str> + Clone, is_word: impl Fn(char) -> bool) -> usize {
    let is_outside = |character: &&str| !character.starts_with(&is_word);
    let gap = characters.clone().take_while(is_outside);
    let word = characters.skip_while(is_outside).take_while(|character| !is_outside(character));
    gap.chain(word).map(str::len).sum()
}
