//! Knows a session's own small scratch files by their times, so that nobody is asked before it overwrites them.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::path::Path;

use parking_lot::Mutex;

use super::disk;

const MOST_PERIODS: usize = 1000;
const MOST_FILES: usize = 1000;
const MOST_BYTES: u64 = 10_000_000;

/// The times in which the session's commands and edits ran.
#[derive(Default)]
pub struct Scratch(Mutex<VecDeque<RangeInclusive<i64>>>);

impl Scratch {
    /// Notes that something ran from `began` until now.
    pub fn note(&self, began: i64) {
        let mut periods = self.0.lock();
        periods.push_back(began..=disk::now());
        if periods.len() > MOST_PERIODS {
            periods.pop_front();
        }
    }

    /// Whether all files at and below `path` were made and last written by the session, and are small.
    pub fn holds(&self, path: &Path) -> bool {
        let periods = self.0.lock();
        let is_own = |time: std::io::Result<_>| {
            time.is_ok_and(|time| periods.iter().any(|period| period.contains(&disk::nanoseconds(time))))
        };
        let mut bytes = 0;
        for (count, entry) in ignore::WalkBuilder::new(path).standard_filters(false).build().enumerate() {
            let Ok(found) = entry.and_then(|entry| entry.metadata()) else { return false };
            bytes += found.len();
            let is_scratch = found.is_dir() || is_own(found.created()) && is_own(found.modified());
            if !is_scratch || count > MOST_FILES || bytes > MOST_BYTES {
                return false;
            }
        }
        true
    }
}
