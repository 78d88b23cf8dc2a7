//! The editor for a message.

use agent_sdk::Client;
use crossterm::event::KeyCode;
use harness_api::{Prompt, SessionId};

use super::Field;
use crate::Result;
use crate::draw::{Line, Size, View, style};
use crate::screen::Input;

/// A command of the conversation itself, for the menu after `/`.
pub struct Builtin {
    pub name: &'static str,
    /// Such as `[MODEL]`.
    pub arguments: &'static str,
    pub about: &'static str,
}

#[derive(Clone, Debug, Default)]
pub struct Message {
    pub text: String,
}

impl Message {
    /// One that was given on the command line.
    pub fn of(text: String) -> Self {
        Self { text }
    }

    /// With what it mentions. The caller sets the id, the delivery and the options.
    pub async fn prompt(&self, _client: &Client, session: SessionId) -> Result<Prompt> {
        Ok(Prompt { session, text: self.text.clone(), ..Prompt::default() })
    }
}

pub enum Composed {
    /// The key was used, and there is nothing more to do.
    Taken,
    /// The key means nothing to the editor as it is: Esc without a menu, Ctrl-C or Ctrl-D without text, Ctrl-O, Shift-Tab.
    Passed,
    /// Enter. The editor is empty again.
    Send(Message),
    /// Ctrl-S.
    Steer(Message),
    /// Ctrl-G: the caller has this text edited in `$EDITOR`, and gives the result to `set_text`.
    Edit(String),
}

pub struct Composer {
    field: Field,
}

impl Composer {
    /// It does no IO, as it is drawn before the daemon is reached.
    pub fn new(_builtins: Vec<Builtin>) -> Self {
        Self { field: Field::default() }
    }

    /// Says where files, commands and earlier messages come from. It is called again for each new session.
    pub fn attach(&mut self, _client: Client, _cwd: String, _session: Option<SessionId>) {}

    pub fn take(&mut self, input: &Input) -> Composed {
        if input.is(KeyCode::Enter) {
            return Composed::Send(Message::of(std::mem::take(&mut self.field).text()));
        }
        if input.is(KeyCode::Esc) || ['c', 'd', 'o'].into_iter().any(|letter| input.is_control(letter)) {
            return Composed::Passed;
        }
        self.field.take(input);
        Composed::Taken
    }

    pub fn text(&self) -> String {
        self.field.text()
    }

    pub fn set_text(&mut self, text: &str) {
        self.field.set_text(text);
    }

    /// Puts back a message that was not sent, before whatever has been typed since.
    pub fn give_back(&mut self, message: Message) {
        self.field.set_text(&message.text);
    }

    pub fn is_empty(&self) -> bool {
        self.field.is_empty()
    }

    /// The text after `› `, and below it the menu if one is open.
    pub fn view(&mut self, placeholder: &str, room: Size) -> View {
        self.field.view(Line::new("› ", style::ACCENT), placeholder, room)
    }

    /// Waits until an answer of the daemon has changed the view. Dropping the future loses nothing.
    pub async fn changed(&mut self) {
        std::future::pending().await
    }
}
