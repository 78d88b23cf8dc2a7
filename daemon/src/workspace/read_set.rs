//! Which content of each file the model has seen. Only a file that still has that content may be replaced whole.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use session_store::record::Seen;

#[derive(Default)]
pub struct ReadSet(Mutex<HashMap<PathBuf, String>>);

impl ReadSet {
    pub fn note(&self, seen: &Seen) {
        self.0.lock().insert(seen.path.clone(), seen.sha256.clone());
    }

    pub fn clear(&self) {
        *self.0.lock() = HashMap::new();
    }

    /// The SHA-256 of what was last seen at a real path.
    pub fn get(&self, path: &Path) -> Option<String> {
        self.0.lock().get(path).cloned()
    }

    /// Whether this SHA-256 was last seen at any path, as it is for a file that has been moved or copied.
    pub fn has_content(&self, sha256: &str) -> bool {
        self.0.lock().values().any(|seen| seen == sha256)
    }

    /// Whether a file of this one's kind was seen and has gone. A move followed by a formatter leaves no surer trace.
    pub fn may_have_moved_to(&self, path: &Path) -> bool {
        let kind = |path: &Path| path.extension().or(path.file_name()).map(ToOwned::to_owned);
        let alike: Vec<PathBuf> = self.0.lock().keys().filter(|seen| kind(seen) == kind(path)).cloned().collect();
        alike.iter().any(|seen| !seen.exists())
    }
}
