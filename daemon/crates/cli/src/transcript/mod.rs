//! A session's events as lines: those that are final, and the rows that show the work in flight.

use agent_sdk::Client;
use harness_api::{Event, EventBody, ModelChoice, QueuedPrompt, SessionState, Settings};

use crate::draw::{self, Line, Size, style};

/// The default is that of a conversation that has no session yet.
#[derive(Default)]
pub struct Transcript {
    is_running: bool,
}

impl Transcript {
    /// `past` is the latest page of history, up to `state`. It gives the lines to print of that.
    pub fn resume(_client: Client, _state: &SessionState, past: &[Event], width: usize) -> (Self, Vec<Line>) {
        let mut transcript = Self::default();
        let lines = past.iter().flat_map(|event| transcript.take(event, width)).collect();
        (transcript, lines)
    }

    /// The lines that this event makes final. Each block begins with its own blank line, and none ends with one.
    pub fn take(&mut self, event: &Event, _width: usize) -> Vec<Line> {
        match &event.body {
            EventBody::TurnStarted { .. } => self.is_running = true,
            EventBody::TurnEnded { .. } => self.is_running = false,
            EventBody::UserMessage { text, .. } | EventBody::AssistantMessage { text, .. } => {
                return draw::lines(text, style::PLAIN);
            }
            _ => {}
        }
        Vec::new()
    }

    /// The session can no longer be followed. All that was in flight is made final, and nothing counts as running.
    pub fn break_off(&mut self, _width: usize) -> Vec<Line> {
        Vec::new()
    }

    /// The rows that go on from the final lines: the reply's open end, and running calls with their output and workers.
    pub fn live(&mut self, _room: Size) -> Vec<Line> {
        Vec::new()
    }

    /// The rows just above the editor: the plan, what the turn is doing and for how long, and the queued messages.
    pub fn progress(&self, _room: Size) -> Vec<Line> {
        Vec::new()
    }

    /// Model, mode, context and cost. `settings` count until there is a session.
    pub fn status(&self, model: Option<&ModelChoice>, _settings: &Settings, _width: usize) -> Line {
        Line::new(model.map_or("", |choice| &choice.model), style::DIM)
    }

    /// For Ctrl-O: all of the latest thing that was folded, and at each further call of the one before.
    pub fn unfold(&mut self, _width: usize) -> Vec<Line> {
        Vec::new()
    }

    pub fn is_running(&self) -> bool {
        self.is_running
    }

    pub fn queue(&self) -> &[QueuedPrompt] {
        &[]
    }

    /// Waits until the rows have changed without an event of the session, by the clock or by a worker. It never ends
    /// while nothing is at work. Dropping the future loses nothing.
    pub async fn changed(&mut self) {
        std::future::pending().await
    }
}
