//! Which content of each file the model has seen. Only a file that still has that content may be replaced whole.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use session_store::record::Seen;

const PRINTED_BYTES: usize = 64 << 10;
/// Less text than this could have been printed by chance.
const LEAST_QUOTED: usize = 8;

#[derive(Default)]
pub struct ReadSet {
    files: Mutex<HashMap<PathBuf, String>>,
    /// The latest results of searches and commands, which often show the very lines that the model goes on to change.
    printed: Mutex<String>,
}

impl ReadSet {
    pub fn note(&self, seen: &Seen) {
        self.files.lock().insert(seen.path.clone(), seen.sha256.clone());
    }

    pub fn clear(&self) {
        *self.files.lock() = HashMap::new();
        *self.printed.lock() = String::new();
    }

    pub fn note_printed(&self, result: &str) {
        let mut printed = self.printed.lock();
        let kept = base::text::end(&printed, PRINTED_BYTES.saturating_sub(result.len())).len();
        let dropped = printed.len() - kept;
        printed.drain(..dropped);
        printed.push_str(result);
    }

    /// Whether a search or a command has lately shown the model each of these lines.
    pub fn has_printed(&self, lines: &[&str]) -> bool {
        let printed = self.printed.lock();
        let lines = || lines.iter().map(|line| line.trim());
        let bytes: usize = lines().map(str::len).sum();
        (LEAST_QUOTED..=printed.len()).contains(&bytes) && lines().all(|line| printed.contains(line))
    }

    /// The SHA-256 of what was last seen at a real path.
    pub fn get(&self, path: &Path) -> Option<String> {
        self.files.lock().get(path).cloned()
    }

    /// Whether this SHA-256 was last seen at any path, as it is for a file that has been moved or copied.
    pub fn has_content(&self, sha256: &str) -> bool {
        self.files.lock().values().any(|seen| seen == sha256)
    }

    /// Whether a file of this one's kind was seen and has gone. A move followed by a formatter leaves no surer trace.
    pub fn may_have_moved_to(&self, path: &Path) -> bool {
        let kind = |path: &Path| path.extension().or(path.file_name()).map(ToOwned::to_owned);
        let alike: Vec<PathBuf> = self.files.lock().keys().filter(|seen| kind(seen) == kind(path)).cloned().collect();
        alike.iter().any(|seen| !seen.exists())
    }
}
