//! Decides whether a failed request is sent again, and when.

use std::time::Duration;

use harness_api::ErrorCode;
use model_wire::refusal::{Cause, Kind};

use super::exchange::AttemptError;
use crate::io::egress;

/// The longest `Retry-After` that is sat out.
pub const LONGEST_WAIT: Duration = Duration::from_secs(180);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

pub struct Retries {
    attempts: u32,
    /// Whether the endpoint was there a moment ago, so that its absence is likely to pass.
    was_reached: bool,
    /// For a request that nobody should be kept waiting for.
    retries_once: bool,
}

#[derive(Debug, PartialEq)]
pub struct Retry {
    /// The number of the attempt to come.
    pub attempt: u32,
    pub max_attempts: u32,
    pub delay: Duration,
}

impl Retries {
    pub fn new(was_reached: bool, retries_once: bool) -> Self {
        Self { attempts: 0, was_reached, retries_once }
    }

    /// The computer slept, so the failures so far say nothing, and the network may need a moment.
    pub fn forgive(&mut self) {
        (self.attempts, self.was_reached) = (0, true);
    }

    pub fn after(&mut self, error: &AttemptError) -> Option<Retry> {
        let is_absent =
            matches!(error, AttemptError::NoRouter | AttemptError::Transport(egress::Error::Connect { .. }));
        self.was_reached |= !is_absent;
        let asked = if let AttemptError::Refused(refusal, _) = error { refusal.wait } else { None };
        let (max_attempts, first_delay_ms) = match error {
            _ if error.lacks_account_key() => return None,
            AttemptError::Refused(refusal, _) => match refusal.kind() {
                Kind::Busy => (8, 1000),
                Kind::Transient => (6, 500),
                Kind::Final(_) => return None,
            },
            _ if is_absent && !self.was_reached => (3, 400),
            _ if is_absent => (8, 500),
            AttemptError::Transport(egress::Error::Broken { .. }) | AttemptError::Broken(_) => (6, 500),
            AttemptError::Silent(_) => (3, 500),
            AttemptError::Transport(_)
            | AttemptError::NoRouter
            | AttemptError::NotAReply(_)
            | AttemptError::TooLarge => return None,
        };
        let (max_attempts, longest) =
            if self.retries_once { (2, LONGEST_BACKOFF / 6) } else { (max_attempts, LONGEST_WAIT) };
        self.attempts += 1;
        if self.attempts >= max_attempts || asked.is_some_and(|asked| asked > longest) {
            return None;
        }
        let backoff = Duration::from_millis(first_delay_ms << (self.attempts - 1)).min(LONGEST_BACKOFF);
        let delay = asked.unwrap_or_default().max(backoff.mul_f64(0.8)) + backoff.mul_f64(0.4 * fastrand::f64());
        Some(Retry { attempt: self.attempts + 1, max_attempts, delay })
    }
}

/// The code under which a turn ends when the retries are over.
pub fn code(kind: Kind, status: u16, wait: Option<Duration>) -> ErrorCode {
    match kind {
        Kind::Final(Cause::ContextOverflow) => ErrorCode::ContextOverflow,
        Kind::Final(Cause::OverRate) => ErrorCode::RateLimited,
        Kind::Final(Cause::Quota) => ErrorCode::Quota,
        Kind::Final(Cause::Auth) => ErrorCode::Auth,
        Kind::Final(Cause::NoToolSupport) => ErrorCode::NoToolSupport,
        Kind::Final(Cause::UnknownModel) => ErrorCode::UnknownModel,
        Kind::Final(Cause::WrongPath) => ErrorCode::WrongPath,
        Kind::Final(Cause::Provider) => ErrorCode::Provider,
        _ if status == 429 || wait.is_some_and(|wait| wait > LONGEST_WAIT) => ErrorCode::RateLimited,
        _ => ErrorCode::Provider,
    }
}

#[cfg(test)]
mod tests {
    use model_wire::refusal::Refusal;

    use super::*;

    fn delays(mut retries: Retries, error: &AttemptError) -> Vec<f64> {
        std::iter::from_fn(|| retries.after(error)).take(100).map(|retry| retry.delay.as_secs_f64()).collect()
    }

    fn refused(status: u16, wait: Option<u64>) -> AttemptError {
        AttemptError::Refused(
            Refusal { status, wait: wait.map(Duration::from_secs), ..Refusal::default() },
            Default::default(),
        )
    }

    #[test]
    fn an_absent_endpoint_gets_seconds_unless_it_was_just_there() {
        let absent = AttemptError::Transport(egress::Error::Connect { url: String::new(), cause: String::new() });
        assert!(delays(Retries::new(false, false), &absent).iter().sum::<f64>() < 2.0);
        let mut woken = Retries::new(false, false);
        woken.forgive();
        assert!(delays(woken, &absent).iter().sum::<f64>() > 45.0);
    }

    #[test]
    fn retries_are_bounded_and_jittered() {
        let [one, other] = [(); 2].map(|()| delays(Retries::new(false, false), &refused(500, None)));
        assert!(one.len() == 5 && one.is_sorted() && one != other);
        assert!(delays(Retries::new(false, false), &refused(400, None)).is_empty());
    }

    #[test]
    fn retry_after_is_a_minimum_up_to_three_minutes() {
        let waits = delays(Retries::new(false, false), &refused(429, Some(60)));
        assert!(waits.len() == 7 && waits.iter().all(|wait| *wait >= 60.0));
        assert!(delays(Retries::new(false, false), &refused(429, Some(181))).is_empty());
    }
}
