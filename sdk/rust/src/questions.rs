//! A session's questions, whether or not a turn runs.

use std::collections::VecDeque;

use harness_api::{Approval, EventBody};

use crate::{Error, Subscription};

/// The questions that are open, and then each new one.
pub struct Questions {
    open: VecDeque<Approval>,
    events: Subscription,
}

impl Questions {
    pub(crate) fn new(events: Subscription) -> Self {
        Self { open: events.state().approvals.iter().cloned().collect(), events }
    }

    /// Dropping the future loses nothing.
    pub async fn next(&mut self) -> Result<Approval, Error> {
        if let Some(approval) = self.open.pop_front() {
            return Ok(approval);
        }
        loop {
            if let EventBody::ApprovalRequested { approval } = self.events.next().await?.body {
                return Ok(approval);
            }
        }
    }
}
