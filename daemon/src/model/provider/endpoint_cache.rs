//! Remembers what endpoints have taught, in a cache file that may vanish at any time. Each entry lapses after a day,
//! since servers are upgraded and restarted with other settings, and learning again costs one request.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use model_wire::Quirk;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use crate::io::files::write_private;

const LAPSE_SECONDS: i64 = 24 * 60 * 60;

pub struct EndpointCache {
    path: PathBuf,
    /// By model, endpoint and format. Read on first use.
    known: Mutex<Option<BTreeMap<String, Learned>>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Learned {
    pub quirks: Vec<Quirk>,
    pub window: Option<Lowered>,
    /// Whether the model's latest reply began with reasoning that only a closing mark set apart.
    #[serde(default)]
    pub reasons_in_text: bool,
    /// In seconds since the Unix epoch.
    time: i64,
}

/// A window that a refusal named. It holds while the profile or the endpoint still claims the one that it corrected.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Lowered {
    pub claimed: u64,
    pub tokens: u64,
}

impl EndpointCache {
    pub fn new(home: &Path) -> Self {
        Self { path: home.join("cache").join("endpoints.json"), known: Mutex::default() }
    }

    pub fn get(&self, origin: &str) -> Learned {
        self.known().get(origin).cloned().unwrap_or_default()
    }

    pub fn update(&self, origin: &str, change: impl FnOnce(&mut Learned)) {
        let mut known = self.known();
        change(known.entry(origin.to_owned()).or_insert_with(|| Learned { time: now(), ..Learned::default() }));
        if let Err(error) = write_private(&self.path, serde_json::json!(*known).to_string().as_bytes()) {
            tracing::warn!(%error, "what an endpoint taught is kept in memory only");
        }
    }

    fn known(&self) -> MappedMutexGuard<'_, BTreeMap<String, Learned>> {
        let read = || serde_json::from_slice(&std::fs::read(&self.path).ok()?).ok();
        let mut known =
            MutexGuard::map(self.known.lock(), |known| known.get_or_insert_with(|| read().unwrap_or_default()));
        known.retain(|_, learned| now().saturating_sub(learned.time) < LAPSE_SECONDS);
        known
    }
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quirk_outlasts_the_process_but_not_a_day() {
        let home = tempfile::tempdir().unwrap();
        EndpointCache::new(home.path()).update("a", |learned| learned.quirks.push(Quirk::NoImages));
        let cache = EndpointCache::new(home.path());
        assert_eq!((cache.get("a").quirks, cache.get("b").quirks), (vec![Quirk::NoImages], vec![]));
        cache.update("a", |learned| learned.time -= LAPSE_SECONDS);
        assert!(cache.get("a").quirks.is_empty());
    }
}
