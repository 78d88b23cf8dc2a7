//! Limits how long drawing waits for a grammar. A grammar compiles its patterns as it meets them, which can take a
//! second for one line and cannot be interrupted, so it works on a thread of its own. That starts with the first line.

use std::sync::LazyLock;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// How long drawing may wait without a rest. What unit tests see must not depend on the machine's load.
const LONGEST_STALL: Duration = Duration::from_millis(if cfg!(test) { 3_600_000 } else { 300 });
/// Each moment of waiting is made up for by this many moments of anything else.
const REST: u32 = 2;

type Job = Box<dyn FnOnce() + Send>;

static WORKER: LazyLock<Mutex<Worker>> = LazyLock::new(|| Mutex::new(Worker::start(LONGEST_STALL)));

/// None if the work is not done in the time that is left.
pub fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    WORKER.lock().run(work)
}

struct Worker {
    jobs: Sender<Job>,
    budget: Budget,
}

/// The time that has been waited and has not yet been made up for.
struct Budget {
    most: Duration,
    owed: Duration,
    resting_since: Instant,
}

impl Worker {
    fn start(longest_stall: Duration) -> Self {
        let (jobs, queue) = mpsc::channel::<Job>();
        // If there is no thread, no job can be sent, and code is plain.
        std::thread::Builder::new().name("highlight".into()).spawn(|| queue.into_iter().for_each(|job| job())).ok();
        Self { jobs, budget: Budget::new(longest_stall, Instant::now()) }
    }

    fn run<T: Send + 'static>(&mut self, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let start = Instant::now();
        // With less, each block would get the colours of its first line only.
        let left = Some(self.budget.left(start)).filter(|left| *left >= self.budget.most / 10)?;
        let (answer, answered) = mpsc::channel();
        self.jobs.send(Box::new(move || drop(answer.send(work())))).ok()?;
        let done = answered.recv_timeout(left).ok();
        self.budget.spend(start, Instant::now());
        done
    }
}

impl Budget {
    fn new(most: Duration, now: Instant) -> Self {
        Self { most, owed: Duration::ZERO, resting_since: now }
    }

    fn left(&self, now: Instant) -> Duration {
        self.most.saturating_sub(self.owed_at(now))
    }

    fn spend(&mut self, start: Instant, end: Instant) {
        self.owed = self.owed_at(start) + (end - start);
        self.resting_since = end;
    }

    fn owed_at(&self, now: Instant) -> Duration {
        self.owed.saturating_sub((now - self.resting_since) / REST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_does_not_end_is_not_waited_for() {
        let (_open, gate) = mpsc::channel::<()>();
        assert_eq!(Worker::start(Duration::from_millis(5)).run(move || gate.recv()), None);
    }

    #[test]
    fn time_that_is_used_up_comes_back_by_resting() {
        let start = Instant::now();
        let at = |milliseconds| start + Duration::from_millis(milliseconds);
        let mut budget = Budget::new(Duration::from_millis(100), start);
        budget.spend(at(5000), at(5060));
        budget.spend(at(5060), at(5100));
        assert_eq!([5100, 5140, 9000].map(|now| budget.left(at(now)).as_millis()), [0, 20, 100]);
    }
}
