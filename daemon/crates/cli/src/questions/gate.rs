//! Whom a key is for, so that nothing which was typed for something else answers a question. A question waits for a
//! pause in the typing, is then in sight for a moment, and opens only once Enter has been left alone.

use std::time::Duration;

use tokio::time::Instant;

/// The pause after a key that ends a message, and after one in the middle of it.
const PAUSE: Duration = Duration::from_millis(400);
const PAUSE_IN_DRAFT: Duration = Duration::from_millis(1500);
/// Nobody answers what they have seen for less than this.
const NOTICE: Duration = Duration::from_millis(400);
/// Longer than a held key takes to begin repeating, which under X11 is 660 ms, and than it takes between repeats.
const REPEAT_DELAY: Duration = Duration::from_millis(800);
const REPEAT_INTERVAL: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Phase {
    /// The editor has the keys.
    #[default]
    Waiting,
    /// The question is drawn, and takes no answer yet.
    Showing,
    Open,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Target {
    #[default]
    Editor,
    Question,
    /// For an Enter that is too early, or for a question that has gone.
    Nothing,
}

#[derive(Default)]
pub struct Gate {
    phase: Phase,
    /// What the person is busy with.
    focus: Target,
    has_editor: bool,
    /// Whether a message has been begun and not sent.
    has_draft: bool,
    /// Of the latest key that went to the editor.
    typed: Option<Instant>,
    /// Until then an Enter is taken for a repeat of the one before.
    held: Option<Instant>,
    /// When the question was first drawn.
    shown: Option<Instant>,
    /// A test's time, in place of the clock's.
    pub time: Option<Instant>,
}

impl Gate {
    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn has_editor(&self) -> bool {
        self.has_editor
    }

    /// Whether a bare Enter may be meant for a message that the question covers.
    pub fn covers_draft(&self) -> bool {
        self.has_draft && self.focus != Target::Question
    }

    /// It is told every key.
    pub fn route(&mut self, is_enter: bool, is_asking: bool) -> Target {
        let now = self.now();
        let held = self.held.filter(|until| is_enter && now < *until);
        let target = match if is_asking { self.phase } else { Phase::Waiting } {
            Phase::Open => Target::Question,
            _ if held.is_some() && self.focus != Target::Editor => Target::Nothing,
            Phase::Waiting => Target::Editor,
            Phase::Showing if is_enter && !(self.has_draft && self.focus == Target::Editor) => Target::Nothing,
            Phase::Showing if is_enter => Target::Editor,
            // Without an editor the key can mean nothing else, and a script answers as soon as it has read the question.
            Phase::Showing if !self.has_editor && self.shown.is_some() && self.focus != Target::Nothing => {
                self.phase = Phase::Open;
                Target::Question
            }
            Phase::Showing if self.focus == Target::Question => Target::Question,
            Phase::Showing => Target::Editor,
        };
        // Any other key ends the repeating.
        self.held = is_enter.then(|| match held {
            Some(until) if target == Target::Nothing => until.max(now + REPEAT_INTERVAL),
            _ => now + REPEAT_DELAY,
        });
        if target == Target::Editor {
            self.has_draft = !is_enter;
            self.typed = Some(now);
            self.close();
        }
        if target != Target::Nothing {
            self.focus = target;
        }
        target
    }

    /// Untold, it takes it that there is no editor, and judges by the keys whether a message is being typed anyway.
    pub fn note_draft(&mut self, has_draft: bool) {
        self.has_editor = true;
        self.has_draft = has_draft;
    }

    /// For a question that is new, or that has been out of sight.
    pub fn close(&mut self) {
        self.shown = None;
        let is_typing = self.pause_end().is_some_and(|end| end > self.now());
        self.phase = if is_typing { Phase::Waiting } else { Phase::Showing };
    }

    /// For a question that comes while none is open. Unless it follows straight on one, the person may have turned away.
    pub fn note_first(&mut self) {
        if self.held.is_none_or(|until| until + REPEAT_DELAY < self.now()) {
            self.focus = Target::Editor;
        }
    }

    /// Something else has had the keys, and its last Enter may come twice.
    pub fn note_covered(&mut self) {
        self.focus = Target::Editor;
        self.hold();
        self.close();
    }

    /// The answer has arrived. Whoever had become impatient must not send a message with their Enter.
    pub fn note_answered(&mut self) {
        if self.focus == Target::Question {
            self.hold();
        }
    }

    /// The question has closed by itself. What is still being typed for it must not answer the next.
    pub fn note_vanished(&mut self, was_typed_at: bool) {
        if self.phase == Phase::Open || self.focus == Target::Question {
            self.focus = Target::Nothing;
            self.typed = was_typed_at.then(|| self.now());
            self.hold();
        }
    }

    pub fn note_drawn(&mut self) {
        self.shown = self.shown.or(Some(self.now()));
    }

    /// When to call `advance`.
    pub fn deadline(&self) -> Option<Instant> {
        match self.phase {
            Phase::Waiting => self.pause_end(),
            Phase::Showing => Some(self.shown? + NOTICE).max(self.held),
            Phase::Open => None,
        }
    }

    /// The clock alone opens nothing, as keys that were pressed earlier may still be unread.
    pub fn advance(&mut self) {
        self.phase = if self.phase == Phase::Waiting { Phase::Showing } else { Phase::Open };
    }

    fn hold(&mut self) {
        self.held = Some(self.now() + REPEAT_DELAY);
    }

    fn pause_end(&self) -> Option<Instant> {
        Some(self.typed? + if self.has_draft { PAUSE_IN_DRAFT } else { PAUSE })
    }

    fn now(&self) -> Instant {
        self.time.unwrap_or_else(Instant::now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The times of the keys that reach a question, of questions that follow on each other at once from 0 on.
    fn reaching(has_editor: bool, keys: &[(u64, char)]) -> Vec<u64> {
        let start = Instant::now();
        let mut gate = Gate { has_editor, time: Some(start), ..Gate::default() };
        gate.close();
        gate.note_drawn();
        let mut reached = Vec::new();
        for &(milliseconds, key) in keys {
            let now = start + Duration::from_millis(milliseconds);
            while let Some(deadline) = gate.deadline().filter(|deadline| *deadline <= now) {
                gate.time = Some(deadline);
                gate.advance();
                gate.note_drawn();
            }
            gate.time = Some(now);
            if gate.route(key == '\r', true) == Target::Question {
                reached.push(milliseconds);
                if key == '\r' {
                    gate.note_answered();
                    gate.close();
                    gate.note_drawn();
                }
            }
        }
        reached
    }

    fn enters(times: impl IntoIterator<Item = u64>) -> Vec<(u64, char)> {
        times.into_iter().map(|time| (time, '\r')).collect()
    }

    #[test]
    fn a_held_or_doubled_enter_answers_once() {
        for has_editor in [true, false] {
            assert_eq!(reaching(has_editor, &enters([1000, 1100, 1250])), [1000]);
            assert_eq!(reaching(has_editor, &enters([1000].into_iter().chain((1660..9000).step_by(120)))), [1000]);
        }
    }

    #[test]
    fn whoever_taps_enter_or_types_a_key_is_not_kept_out() {
        assert_eq!(reaching(true, &enters((1000..4000).step_by(500))), [1000, 2000, 3000]);
        assert_eq!(reaching(true, &[(1000, '\r'), (1300, 'y'), (1400, '\r')]), [1000, 1300, 1400]);
        assert_eq!(reaching(true, &[(1000, '\r'), (1100, 'y'), (1200, '\r')]), [1000, 1100]);
    }

    #[test]
    fn a_message_keeps_the_keys_until_it_pauses() {
        assert_eq!(reaching(true, &[(100, 'y'), (1500, 'e'), (3300, 's'), (5200, 'n')]), [5200]);
    }

    #[test]
    fn without_an_editor_a_typed_answer_counts_at_once() {
        assert_eq!(reaching(false, &[(1, 'y'), (2, '\r'), (3, '\r'), (4, 'y'), (5, '\r')]), [1, 2, 4, 5]);
    }
}
