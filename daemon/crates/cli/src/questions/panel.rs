//! Questions on a screen that is drawn: one at a time, in the editor's place. Another client may answer first.

use agent_sdk::Client;
use harness_api::{Event, SessionState};

use crate::draw::{Line, Size, View};
use crate::screen::Input;

pub enum Reaction {
    Taken,
    /// The key is the caller's: Esc and Ctrl-C, which stop the turn, Ctrl-D, Ctrl-O, and all keys while nothing is asked.
    Passed,
    /// The caller has this text edited in `$EDITOR`, and gives the result to `edited`.
    Edit(String),
}

/// The default has no session, and never asks.
#[derive(Default)]
pub struct Panel {}

impl Panel {
    /// With the questions that are open in `state`. Events from before that raise none.
    pub fn new(_client: Client, _state: &SessionState) -> Self {
        Self {}
    }

    pub fn note(&mut self, _event: &Event) {}

    /// It is offered every key first, and so knows whether the person is in the middle of typing.
    pub fn take(&mut self, _input: &Input) -> Reaction {
        Reaction::Passed
    }

    pub fn edited(&mut self, _text: crate::Result<String>) {}

    /// Whether any question is open, even one that waits for a pause in the typing.
    pub fn is_asking(&self) -> bool {
        false
    }

    /// None while the editor has the keys.
    pub fn view(&mut self, _room: Size) -> Option<View> {
        None
    }

    /// The lines for the scrollback since the last call: what is asked about, in full, and how it was answered.
    pub fn printed(&mut self, _width: usize) -> Vec<Line> {
        Vec::new()
    }

    /// Waits until the view has changed without a key or an event. Dropping the future loses nothing.
    pub async fn changed(&mut self) {
        std::future::pending().await
    }
}
