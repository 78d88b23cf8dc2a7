//! The editor and the picker, from keys to rows.

mod composer;
mod field;
mod picker;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::draw::{Line, View};
use crate::screen::Input;

/// Text to type, with keys in angle brackets as Vim writes them: `ab<Left><C-k>`.
fn keys(script: &str) -> Vec<Input> {
    let mut inputs = Vec::new();
    for piece in script.split_inclusive('>') {
        let (text, name) = piece.split_once('<').unwrap_or((piece, ""));
        inputs.extend(text.chars().map(|character| Input::Key(KeyCode::Char(character).into())));
        inputs.extend(name.strip_suffix('>').map(|name| key(name, KeyModifiers::NONE)));
    }
    inputs
}

fn key(name: &str, held: KeyModifiers) -> Input {
    let modifiers = [("C-", KeyModifiers::CONTROL), ("M-", KeyModifiers::ALT), ("S-", KeyModifiers::SHIFT)];
    if let Some((prefix, modifier)) = modifiers.into_iter().find(|(prefix, _)| name.starts_with(prefix)) {
        return key(&name[prefix.len()..], held | modifier);
    }
    use KeyCode::*;
    let named = [Left, Right, Up, Down, Home, End, PageUp, PageDown, Backspace, Delete, Enter, Tab, BackTab, Esc];
    let code = named.into_iter().find(|code| format!("{code:?}") == name);
    Input::Key(KeyEvent::new(code.unwrap_or_else(|| Char(name.parse().unwrap())), held))
}

/// With a bar where the cursor is.
fn rows(view: &View) -> Vec<String> {
    let draw = |(row, line): (usize, &Line)| {
        let mut text = line.text();
        if let Some(cursor) = view.cursor.filter(|cursor| cursor.row == row) {
            let is_past = |end: &usize| Line::new(&text[..*end], Default::default()).width() <= cursor.column;
            let at = (0..=text.len()).filter(|end| text.is_char_boundary(*end)).rfind(is_past).unwrap();
            text.insert(at, '|');
        }
        text.trim_end().into()
    };
    view.lines.iter().enumerate().map(draw).collect()
}
