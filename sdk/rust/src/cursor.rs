//! How far a subscriber has come. The daemon replays generously after a reconnect or a catch-up; a cursor lets through
//! only what is new.

use std::collections::HashMap;

use harness_api::{Event, EventBody};

#[derive(Default)]
pub struct Cursor {
    seq: u64,
    reply: Option<String>,
    text: Replayable,
    reasoning: Replayable,
    outputs: HashMap<String, Replayable>,
}

/// A stream of text that may go back.
#[derive(Default)]
struct Replayable {
    delivered: u64,
    position: u64,
}

impl Cursor {
    pub fn new(seq: u64) -> Self {
        Self { seq, ..Self::default() }
    }

    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// The part of an event that is new, if any.
    pub fn advance(&mut self, mut event: Event) -> Option<Event> {
        if let Some(seq) = event.seq {
            self.seq = Some(seq).filter(|seq| *seq > self.seq)?;
        }
        match &mut event.body {
            EventBody::ReplyStarted { reply } if self.reply.as_ref() == Some(reply) => {
                self.text.position = 0;
                self.reasoning.position = 0;
                return None;
            }
            EventBody::ReplyStarted { reply } => {
                self.reply = Some(reply.clone());
                self.text = Replayable::default();
                self.reasoning = Replayable::default();
            }
            EventBody::TextDelta { text } => self.text.keep_unseen(text)?,
            EventBody::ReasoningDelta { text } => self.reasoning.keep_unseen(text)?,
            EventBody::ToolOutput { call, offset, text } => {
                let output = self.outputs.entry(call.clone()).or_default();
                output.position = *offset;
                output.keep_unseen(text)?;
                *offset = output.position - text.len() as u64;
            }
            EventBody::ToolFinished { call, .. } => drop(self.outputs.remove(call)),
            _ => {}
        }
        Some(event)
    }
}

impl Replayable {
    fn keep_unseen(&mut self, text: &mut String) -> Option<()> {
        let seen = usize::try_from(self.delivered.saturating_sub(self.position)).unwrap_or(usize::MAX);
        self.position += text.len() as u64;
        self.delivered = self.delivered.max(self.position);
        text.drain(..text.ceil_char_boundary(seen));
        (!text.is_empty()).then_some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn through(events: impl IntoIterator<Item = (Option<u64>, EventBody)>) -> Vec<EventBody> {
        let mut cursor = Cursor::new(1);
        let events = events.into_iter().map(|(seq, body)| Event { session: Default::default(), seq, time: 0, body });
        events.filter_map(|event| cursor.advance(event)).map(|event| event.body).collect()
    }

    #[test]
    fn a_replayed_reply_adds_only_its_new_end() {
        let started = || EventBody::ReplyStarted { reply: "r".into() };
        let text = |text: &str| EventBody::TextDelta { text: text.into() };
        let heard = [started(), text("né"), text("e"), started(), text("née "), text("x")];
        assert_eq!(through(heard.map(|body| (None, body))), [started(), text("né"), text("e"), text(" "), text("x")]);
    }

    #[test]
    fn stored_events_and_output_come_once() {
        let warning = |seq: u64| (Some(seq), EventBody::Warning { text: seq.to_string() });
        assert_eq!(through([warning(1), warning(2), warning(2), warning(4)]), [warning(2).1, warning(4).1]);
        let output = |offset, text: &str| (None, EventBody::ToolOutput { call: "c".into(), offset, text: text.into() });
        let heard = [output(0, "ab"), output(0, "ab"), output(1, "bcd"), output(9, "z")];
        assert_eq!(through(heard), [output(0, "ab").1, output(2, "cd").1, output(9, "z").1]);
    }
}
