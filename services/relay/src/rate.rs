//! Limits on how often something happens, as token buckets.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// It is kept as the time at which it will be full again.
pub struct Bucket {
    full: Instant,
}

impl Bucket {
    pub fn new(now: Instant) -> Self {
        Self { full: now }
    }

    /// Takes out what needs `cost` to flow back.
    pub fn spend(&mut self, cost: Duration, now: Instant) {
        self.full = self.full.max(now) + cost;
    }

    /// How long it will stay overdrawn, if it holds what flows in during `depth`.
    pub fn debt(&self, depth: Duration, now: Instant) -> Duration {
        self.full.saturating_duration_since(now + depth)
    }
}

/// Allows each account a number of events in a minute, which may all come at once.
pub struct PerAccount {
    cost: Duration,
    buckets: Mutex<HashMap<String, Bucket>>,
}

const MINUTE: Duration = Duration::from_secs(60);

impl PerAccount {
    pub fn new(per_minute: u32) -> Self {
        Self { cost: MINUTE / per_minute, buckets: Mutex::default() }
    }

    pub fn allows(&self, account: &str) -> bool {
        let now = Instant::now();
        let mut buckets = self.buckets.lock();
        let bucket = buckets.entry(account.into()).or_insert(Bucket::new(now));
        let allowed = bucket.debt(MINUTE - self.cost, now).is_zero();
        if allowed {
            bucket.spend(self.cost, now);
        }
        allowed
    }

    pub fn forget_idle(&self) {
        let now = Instant::now();
        self.buckets.lock().retain(|_, bucket| bucket.full > now);
    }
}
