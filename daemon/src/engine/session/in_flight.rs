//! The progress that is not in the log yet, kept so that a client that attaches mid-reply sees all of it.

use harness_api::EventBody;
use session_store::record::{AnsweredBy, Body, Reply};

/// How much of a running call's output is replayed.
const OUTPUT_BYTES: usize = 32 << 10;

/// An event that is not stored.
#[derive(Clone)]
pub struct Live {
    pub time: u64,
    pub body: EventBody,
}

#[derive(Default)]
pub struct InFlight {
    events: Vec<Live>,
    /// The router's account that began the latest reply.
    pub answered_by: Option<AnsweredBy>,
}

impl Live {
    pub fn now(body: EventBody) -> Self {
        Self { time: jiff::Timestamp::now().as_millisecond().unsigned_abs(), body }
    }
}

impl InFlight {
    pub fn note(&mut self, event: &Live) {
        use EventBody::*;
        if matches!(event.body, ReplyStarted { .. } | Retrying { .. } | Compacting) {
            self.events.clear();
        }
        for kept in &mut self.events {
            match (&mut kept.body, &event.body) {
                (TextDelta { text }, TextDelta { text: more })
                | (ReasoningDelta { text }, ReasoningDelta { text: more }) => return text.push_str(more),
                (ToolOutput { call, offset, text }, ToolOutput { call: same, offset: at, text: more })
                    if call == same =>
                {
                    if *offset + text.len() as u64 != *at {
                        text.clear();
                        *offset = *at;
                    }
                    text.push_str(more);
                    let excess = text.ceil_char_boundary(text.len().saturating_sub(OUTPUT_BYTES));
                    text.drain(..excess);
                    *offset += excess as u64;
                    return;
                }
                _ => {}
            }
        }
        self.events.push(event.clone());
    }

    /// Drops what a record supersedes.
    pub fn settle(&mut self, record: &Body) {
        match record {
            Body::Assistant(_) | Body::Compacted(_) | Body::TurnEnded(_) => self.events.clear(),
            Body::ToolFinished(result) => {
                self.events
                    .retain(|kept| !matches!(&kept.body, EventBody::ToolOutput { call, .. } if *call == result.call));
            }
            Body::HookRan(run) => {
                let is_its_start = |body: &EventBody| matches!(body, EventBody::HookStarted { command, call, .. } if *command == run.command && *call == run.call);
                self.events.retain(|kept| !is_its_start(&kept.body));
            }
            _ => {}
        }
    }

    /// What has been shown of a reply that is still arriving. A call that was being written is left out.
    pub fn partial_reply(&self) -> Option<Reply> {
        let mut reply = Reply { stopped: true, answered_by: self.answered_by.clone(), ..Reply::default() };
        for event in &self.events {
            match &event.body {
                EventBody::TextDelta { text } => reply.text.push_str(text),
                EventBody::ReasoningDelta { text } => reply.reasoning.push_str(text),
                _ => {}
            }
        }
        Some(reply).filter(|reply| !reply.text.trim().is_empty() || !reply.reasoning.trim().is_empty())
    }

    pub fn replay(&self) -> Vec<Live> {
        self.events.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replay(events: &[EventBody]) -> Vec<EventBody> {
        let mut in_flight = InFlight::default();
        events.iter().for_each(|event| in_flight.note(&Live::now(event.clone())));
        in_flight.replay().into_iter().map(|event| event.body).collect()
    }

    #[test]
    fn only_the_latest_attempt_is_replayed_and_in_one_piece() {
        let started = |reply: &str| EventBody::ReplyStarted { reply: reply.into() };
        let text = |text: &str| EventBody::TextDelta { text: text.into() };
        assert_eq!(
            replay(&[started("1"), text("lost"), started("2"), text("a"), text("b")]),
            [started("2"), text("ab")]
        );
    }

    #[test]
    fn output_keeps_its_end_and_its_offset() {
        let output = |offset: usize, text: &str| EventBody::ToolOutput {
            call: "c".into(),
            offset: offset as u64,
            text: text.into(),
        };
        let full = "é".repeat(OUTPUT_BYTES / 2);
        assert_eq!(replay(&[output(0, &full), output(OUTPUT_BYTES, "!")]), [output(2, &format!("{}!", &full[2..]))]);
        assert_eq!(replay(&[output(0, "before a gap"), output(900, "after")]), [output(900, "after")]);
    }
}
