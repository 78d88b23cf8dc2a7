//! Time limits that count only the time that this computer is awake.

use std::pin::pin;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, timeout};

/// A wait is taken in slices, and none counts for more than its length: on Windows the steady clock runs on in sleep.
const SLICE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Clock {
    waited: Duration,
    slept: bool,
}

impl Clock {
    /// Gives up once `limit` has been waited in all since the last restart.
    pub async fn within<T>(&mut self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        loop {
            let slice = limit.checked_sub(self.waited).filter(|left| !left.is_zero())?.min(SLICE);
            let steady = Instant::now();
            let wall = SystemTime::now();
            let outcome = timeout(slice, &mut work).await;
            self.count(slice, steady.elapsed(), wall.elapsed().unwrap_or_default());
            if let Ok(value) = outcome {
                return Some(value);
            }
        }
    }

    pub fn restart(&mut self) {
        self.waited = Duration::ZERO;
    }

    /// Whether the computer slept during a wait, which breaks connections through no fault of the endpoint's.
    pub fn slept(&self) -> bool {
        self.slept
    }

    fn count(&mut self, slice: Duration, steady: Duration, wall: Duration) {
        self.waited += steady.min(slice);
        self.slept |= wall > 2 * SLICE;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_night_asleep_counts_as_one_slice_at_most() {
        let night = Duration::from_secs(8 * 3600);
        for steady in [SLICE, night] {
            let mut clock = Clock::default();
            clock.count(SLICE, steady, night);
            assert!(clock.slept() && clock.waited == SLICE);
        }
    }

    #[tokio::test]
    async fn a_limit_is_spent_until_the_next_restart() {
        let (mut clock, limit) = (Clock::default(), Duration::from_millis(5));
        assert_eq!(clock.within(limit, std::future::pending::<()>()).await, None);
        assert_eq!(clock.within(limit, async { 1 }).await, None);
        clock.restart();
        assert_eq!(clock.within(limit, async { 1 }).await, Some(1));
    }
}
