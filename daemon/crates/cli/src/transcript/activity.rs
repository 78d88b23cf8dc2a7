//! What a running turn is doing and for how long, by the daemon's clock.

use std::time::Duration;

use harness_api::{Event, EventBody};
use tokio::time::Instant;

use super::format::{self, SEPARATOR};
use crate::draw::{Line, style};

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
const TICK_MS: u64 = 125;

#[derive(Clone, Default)]
pub enum Phase {
    #[default]
    Working,
    Requesting,
    Thinking,
    Writing,
    Drafting(String),
    Retrying {
        at: u64,
    },
    Compacting,
    /// It names the hook's event.
    Hook(String),
}

impl Phase {
    /// None if the event leaves it as it is.
    pub fn after(event: &Event) -> Option<Self> {
        Some(match &event.body {
            EventBody::ReplyStarted { .. } => Self::Requesting,
            EventBody::ReasoningDelta { .. } => Self::Thinking,
            EventBody::TextDelta { .. } => Self::Writing,
            EventBody::CallDrafting { title, .. } => Self::Drafting(title.clone()),
            EventBody::Retrying { delay_ms, .. } => Self::Retrying { at: event.time.saturating_add(*delay_ms) },
            EventBody::Compacting => Self::Compacting,
            EventBody::HookStarted { event, .. } => Self::Hook(event.clone()),
            EventBody::AssistantMessage { .. }
            | EventBody::ToolStarted { .. }
            | EventBody::HookRan { .. }
            | EventBody::Compacted { .. } => Self::Working,
            _ => return None,
        })
    }

    /// Without the time there is no countdown.
    pub fn label(&self, now: Option<u64>) -> String {
        match self {
            Self::Working => "Working".into(),
            Self::Requesting => "Waiting for the model".into(),
            Self::Thinking => "Thinking".into(),
            Self::Writing => "Writing".into(),
            Self::Drafting(title) => title.clone(),
            Self::Retrying { at } => match now.map(|now| at.saturating_sub(now)) {
                Some(left @ 1..) => format!("Trying again in {}", format::span(left.saturating_add(999))),
                _ => "Trying again".into(),
            },
            Self::Compacting => "Shortening the conversation".into(),
            Self::Hook(event) => format!("Running a {event} hook"),
        }
    }

    pub fn row(&self, started: Option<u64>, now: u64, width: usize) -> Line {
        let frame = SPINNER[(now / TICK_MS) as usize % SPINNER.len()];
        let time = started.map(|started| format!("{SEPARATOR}{}", format::span(now.saturating_sub(started))));
        let time = Line::new(&time.unwrap_or_default(), style::DIM);
        let line = Line::new(frame, style::ACCENT).with(&format!(" {}", self.label(Some(now))), style::PLAIN);
        line.cut(width.saturating_sub(time.width())).then(time)
    }
}

/// The daemon's time in milliseconds. It is carried on from its events, as another computer's clock can be far from ours.
pub struct Clock {
    time: u64,
    at: Instant,
}

impl Default for Clock {
    fn default() -> Self {
        Self::at(0)
    }
}

impl Clock {
    pub fn at(time: u64) -> Self {
        Self { time, at: Instant::now() }
    }

    pub fn now(&self) -> u64 {
        self.time.saturating_add(self.at.elapsed().as_millis().try_into().unwrap_or(u64::MAX))
    }

    /// An event can be heard late, but not early.
    pub fn note(&mut self, time: u64) {
        if time > self.now() {
            *self = Self::at(time);
        }
    }

    pub async fn tick(&self) {
        tokio::time::sleep(Duration::from_millis(TICK_MS - self.now() % TICK_MS)).await;
    }
}
