//! Limits on how much each account does in a span of time, as token buckets.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

const MINUTE: Duration = Duration::from_secs(60);

/// Each bucket is kept as the time at which it will be full again.
#[derive(Default)]
pub struct PerAccount(Mutex<HashMap<String, Instant>>);

impl PerAccount {
    /// Counts an event if it is allowed. A minute's events may all come at once.
    pub fn allows(&self, account: &str, per_minute: u32) -> bool {
        let now = Instant::now();
        let mut buckets = self.0.lock();
        let full = buckets.entry(account.into()).or_insert(now);
        let after = now.max(*full) + MINUTE / per_minute;
        let allowed = after <= now + MINUTE;
        if allowed {
            *full = after;
        }
        allowed
    }

    /// Takes out what needs `cost` to flow back, and says how long the bucket will then need to be full.
    pub fn spend(&self, account: &str, cost: Duration) -> Duration {
        let now = Instant::now();
        let mut buckets = self.0.lock();
        let full = buckets.entry(account.into()).or_insert(now);
        *full = now.max(*full) + cost;
        *full - now
    }

    pub fn forget_idle(&self) {
        let now = Instant::now();
        self.0.lock().retain(|_, full| *full > now);
    }
}
