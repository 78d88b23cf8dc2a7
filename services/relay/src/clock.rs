//! Time as the protocol and the database count it: in milliseconds since the Unix epoch.

use std::time::{Duration, SystemTime};

pub const DAY: i64 = 24 * 60 * 60 * 1000;

pub fn now() -> i64 {
    millis(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

pub fn millis(span: Duration) -> i64 {
    span.as_millis().try_into().unwrap_or(i64::MAX)
}

/// How long it is until `time`, which is zero for one in the past.
pub fn until(time: i64) -> Duration {
    Duration::from_millis(time.saturating_sub(now()).try_into().unwrap_or(0))
}
