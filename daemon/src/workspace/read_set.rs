//! Which content of each file the model has seen. Only a file that still has that content may be changed.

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
}
