//! What the person has said of the hosts that a session's commands asked for. A yes holds for the session, and a no
//! until a turn ends.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

/// How many such questions a session may have open.
pub const MOST_OPEN: usize = 8;

/// The refusal is a sentence for the model.
pub type HostAnswer = Result<(), String>;
/// It is locked while its question is open, so that one question serves all who wait.
type Slot = Arc<tokio::sync::Mutex<Option<HostAnswer>>>;

pub struct HostAnswers {
    slots: Mutex<HashMap<String, Slot>>,
    pub open: Semaphore,
}

impl Default for HostAnswers {
    fn default() -> Self {
        Self { slots: Mutex::default(), open: Semaphore::new(MOST_OPEN) }
    }
}

impl HostAnswers {
    pub fn slot(&self, subject: String) -> Slot {
        self.slots.lock().entry(subject).or_default().clone()
    }

    pub fn keep_only_allowed(&self) {
        let is_allowed = |slot: &Slot| slot.try_lock().is_ok_and(|answer| *answer == Some(Ok(())));
        self.slots.lock().retain(|_, slot| Arc::strong_count(slot) > 1 || is_allowed(slot));
    }

    pub fn is_empty(&self) -> bool {
        self.slots.lock().is_empty()
    }
}
