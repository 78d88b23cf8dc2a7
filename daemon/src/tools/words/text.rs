//! Makes one short line of outside text. Characters that draw nothing or reorder their neighbours are spelled out, and a
//! line that is cut ends in an ellipsis.

use std::borrow::Cow;
use std::path::Path;

use base::hidden::{needs_spelling, spelled};

/// More than a line of any client has room for.
pub const LINE_CHARACTERS: usize = 300;
const NAME_CHARACTERS: usize = 100;
const KEY_NAMES: &[(&str, &str)] = &[
    ("\r\n", "↵"),
    ("\r", "↵"),
    ("\n", "↵"),
    ("\t", "‹Tab›"),
    ("\x1b[A", "↑"),
    ("\x1b[B", "↓"),
    ("\x1b[C", "→"),
    ("\x1b[D", "←"),
    ("\x1b", "‹Esc›"),
    ("\x7f", "‹Backspace›"),
];

#[derive(Clone, Copy, Debug)]
pub struct Noun {
    one: &'static str,
    many: &'static str,
}

pub const FILES: Noun = Noun { one: "file", many: "files" };
pub const MATCHES: Noun = Noun { one: "match", many: "matches" };
pub const RESULTS: Noun = Noun { one: "result", many: "results" };

impl Noun {
    /// "1 file", "1,200 files".
    pub fn count(self, amount: u64) -> String {
        format!("{} {}", base::numbers::count(amount), if amount == 1 { self.one } else { self.many })
    }
}

/// Text in which each character counts, such as a pattern.
pub fn exact(text: &str) -> String {
    bounded(pieces(text.chars()), LINE_CHARACTERS)
}

pub fn name(text: &str) -> String {
    bounded(pieces(text.chars()), NAME_CHARACTERS)
}

/// `plugin__notes__recall` is "recall (notes)".
pub fn tool_name(tool: &str) -> String {
    let qualified = tool.strip_prefix("mcp__").or_else(|| tool.strip_prefix("plugin__"));
    match qualified.and_then(|rest| rest.split_once("__")) {
        Some((source, own)) if !source.is_empty() && !own.is_empty() => format!("{} ({})", name(own), name(source)),
        _ => name(tool),
    }
}

/// The path from `cwd` on if it lies inside, and else all of it.
pub fn path(path: &str, cwd: &Path) -> String {
    match Path::new(path).strip_prefix(cwd).ok().and_then(Path::to_str) {
        Some("") => ".".into(),
        inside => exact(inside.unwrap_or(path)),
    }
}

/// Sentences, with one space for each run of white space.
pub fn prose(text: &str) -> String {
    let in_one_line = squeezed(text).map(|character| if character == '\n' { ' ' } else { character });
    bounded(pieces(in_one_line), LINE_CHARACTERS)
}

/// A command, in which no run of white space can push the rest out of sight.
pub fn command(text: &str) -> String {
    let mut previous = ' ';
    let piece = |character| match (std::mem::replace(&mut previous, character), character) {
        (_, '\n') => Piece::Name(" ↵ ".into()),
        (previous, _) => shown(previous, character),
    };
    bounded(squeezed(text).map(piece), LINE_CHARACTERS)
}

/// Input for a terminal, with a name for each key that prints nothing.
pub fn keys(mut input: &str) -> String {
    let pieces = std::iter::from_fn(|| {
        if let Some((key, name)) = KEY_NAMES.iter().find(|(key, _)| input.starts_with(key)) {
            input = &input[key.len()..];
            return Some(Piece::Name((*name).into()));
        }
        let character = input.chars().next()?;
        input = &input[character.len_utf8()..];
        Some(match u8::try_from(character) {
            Ok(code @ ..b' ') => Piece::Name(format!("‹Ctrl-{}›", char::from(code + b'@')).into()),
            _ => shown(' ', character),
        })
    });
    bounded(pieces, LINE_CHARACTERS)
}

/// What one character or key is shown as. A line is never cut inside one.
enum Piece {
    Character(char),
    Name(Cow<'static, str>),
}

fn pieces(characters: impl Iterator<Item = char>) -> impl Iterator<Item = Piece> {
    let mut previous = ' ';
    characters.map(move |character| shown(std::mem::replace(&mut previous, character), character))
}

/// One line has no room for a tab or a line feed either.
fn shown(previous: char, character: char) -> Piece {
    if character.is_control() || needs_spelling(previous, character) {
        Piece::Name(spelled(character).into())
    } else {
        Piece::Character(character)
    }
}

/// The text without white space at its ends. Each other run of it is a line break if it has one, and else a space.
fn squeezed(text: &str) -> impl Iterator<Item = char> {
    let mut rest = &text[blank_bytes(text)..];
    std::iter::from_fn(move || {
        let (blank, after) = rest.split_at(blank_bytes(rest));
        let next = after.chars().next()?;
        if blank.is_empty() {
            rest = &after[next.len_utf8()..];
            return Some(next);
        }
        rest = after;
        Some(if blank.contains('\n') { '\n' } else { ' ' })
    })
}

/// The length of the white space that a text starts with. A lone carriage return or a form feed is hidden, not blank.
fn blank_bytes(text: &str) -> usize {
    let is_blank = |(at, character): (usize, char)| match character {
        ' ' | '\t' | '\n' => true,
        '\r' => text[at..].starts_with("\r\n"),
        '\u{2028}' | '\u{2029}' => false,
        _ => character.is_whitespace() && !character.is_control(),
    };
    text.char_indices().find(|each| !is_blank(*each)).map_or(text.len(), |(at, _)| at)
}

/// Takes no more pieces than fit in `room` characters.
fn bounded(pieces: impl Iterator<Item = Piece>, mut room: usize) -> String {
    let mut line = String::new();
    for piece in pieces {
        let mut buffer = [0; 4];
        let text: &str = match &piece {
            Piece::Character(character) => character.encode_utf8(&mut buffer),
            Piece::Name(name) => name,
        };
        let Some(left) = room.checked_sub(text.chars().count()) else { return line + "…" };
        room = left;
        line.push_str(text);
    }
    line
}
