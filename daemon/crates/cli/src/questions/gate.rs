//! When a question may have the keys, so that nothing which was typed for something else answers it. It waits for a
//! pause in the typing, is then in sight for a moment, and opens only once Enter has been left alone.

use std::time::Duration;

use tokio::time::Instant;

/// The pause after a key that ends a message, and after one in the middle of it.
const PAUSE: Duration = Duration::from_millis(400);
const PAUSE_IN_DRAFT: Duration = Duration::from_millis(1500);
/// Nobody answers what they have seen for less than this.
const NOTICE: Duration = Duration::from_millis(400);
/// Longer than a held key takes to begin repeating, which under X11 is 660 ms.
const REPEAT_DELAY: Duration = Duration::from_millis(800);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Phase {
    /// The editor has the keys.
    #[default]
    Waiting,
    /// The question is drawn, and takes no answer yet.
    Showing,
    Open,
}

#[derive(Default)]
pub struct Gate {
    phase: Phase,
    /// Whether the editor holds a message that is not sent yet.
    pub has_draft: bool,
    /// Of the latest key that went to the editor.
    typed: Option<Instant>,
    entered: Option<Instant>,
    /// When the question was first drawn.
    shown: Option<Instant>,
    /// When a question that had the keys went away, unless something has been typed since.
    vacated: Option<Instant>,
}

impl Gate {
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// For a question that is new, or that has been out of sight.
    pub fn close(&mut self, now: Instant) {
        self.shown = None;
        self.phase = if self.pause_end().is_some_and(|end| end > now) { Phase::Waiting } else { Phase::Showing };
    }

    pub fn note_typing(&mut self, now: Instant) {
        self.typed = Some(now);
        self.vacated = None;
        self.close(now);
    }

    pub fn note_enter(&mut self, now: Instant) {
        self.entered = Some(now);
        self.vacated = self.vacated.filter(|at| now < *at + REPEAT_DELAY).map(|_| now);
    }

    pub fn note_vacated(&mut self, now: Instant) {
        self.vacated = Some(now);
    }

    /// Whether the latest Enter was still meant for a question that has gone, and so must not send a message.
    pub fn is_enter_late(&self) -> bool {
        self.vacated.is_some()
    }

    pub fn note_drawn(&mut self, now: Instant) {
        self.shown.get_or_insert(now);
    }

    /// Whether a question that comes now follows straight on the one that the latest Enter answered.
    pub fn is_soon_after_enter(&self, now: Instant) -> bool {
        self.entered.is_some_and(|at| now < at + PAUSE_IN_DRAFT)
    }

    /// When to call `advance`.
    pub fn deadline(&self) -> Option<Instant> {
        match self.phase {
            Phase::Waiting => self.pause_end(),
            Phase::Showing => Some(self.shown? + NOTICE).max(self.entered.map(|at| at + REPEAT_DELAY)),
            Phase::Open => None,
        }
    }

    /// The clock alone opens nothing, as keys that were pressed earlier may still be unread.
    pub fn advance(&mut self) {
        self.phase = if self.phase == Phase::Waiting { Phase::Showing } else { Phase::Open };
    }

    fn pause_end(&self) -> Option<Instant> {
        Some(self.typed? + if self.has_draft { PAUSE_IN_DRAFT } else { PAUSE })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_opens_after_a_pause_and_a_look_and_never_under_a_held_enter() {
        let start = Instant::now();
        let at = |milliseconds| start + Duration::from_millis(milliseconds);
        let mut gate = Gate { has_draft: true, ..Gate::default() };
        gate.note_typing(at(0));
        gate.close(at(1000));
        assert_eq!((gate.phase(), gate.deadline()), (Phase::Waiting, Some(at(1500))));
        gate.advance();
        assert_eq!((gate.phase(), gate.deadline()), (Phase::Showing, None));
        gate.note_drawn(at(3000));
        gate.note_drawn(at(3100));
        assert_eq!(gate.deadline(), Some(at(3400)));
        gate.note_enter(at(3300));
        assert_eq!(gate.deadline(), Some(at(4100)));
        gate.advance();
        assert_eq!((gate.phase(), gate.deadline()), (Phase::Open, None));
    }
}
