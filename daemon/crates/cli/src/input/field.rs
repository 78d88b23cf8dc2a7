//! Text that is being typed.

use crossterm::event::KeyCode;

use crate::draw::{Cursor, Line, Size, View, style};
use crate::screen::Input;

#[derive(Default)]
pub struct Field {
    text: String,
}

impl Field {
    /// Edits and moves. A plain Enter and Esc are the caller's.
    pub fn take(&mut self, input: &Input) {
        match input {
            Input::Paste(text) => self.text.push_str(text),
            Input::Key(key) if let KeyCode::Char(letter) = key.code => self.text.push(letter),
            Input::Key(_) => {}
        }
    }

    /// With all that was pasted.
    pub fn text(&self) -> String {
        self.text.clone()
    }

    pub fn set_text(&mut self, text: &str) {
        self.text = text.into();
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// After `marker`, with the cursor.
    pub fn view(&mut self, marker: Line, _placeholder: &str, _room: Size) -> View {
        let line = marker.with(&self.text, style::PLAIN);
        View { cursor: Some(Cursor { row: 0, column: line.width() }), ..View::of(vec![line]) }
    }
}
