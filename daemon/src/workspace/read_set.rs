//! Which content of each file the model has seen. Only a file that still has that content may be replaced whole.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use session_store::record::{FileChange, FileDiff, Seen};

use crate::io::files;

const PRINTED_BYTES: usize = 64 << 10;
/// Less text than this could have been printed by chance.
const LEAST_QUOTED: usize = 8;
/// A sketch has so many hashes, from so many bytes at the start of its file.
const SKETCH_LENGTH: usize = 24;
const SKETCHED_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct ReadSet {
    files: Mutex<HashMap<PathBuf, Content>>,
    /// The latest results of searches and commands, which often show the very lines that the model goes on to change.
    printed: Mutex<String>,
}

struct Content {
    sha256: String,
    sketch: Vec<u16>,
}

impl ReadSet {
    pub fn note(&self, seen: &Seen) {
        self.files
            .lock()
            .insert(seen.path.clone(), Content { sha256: seen.sha256.clone(), sketch: seen.sketch.clone() });
    }

    /// A file that a tool has deleted has not moved anywhere.
    pub fn forget_deleted(&self, diffs: &[FileDiff]) {
        for diff in diffs.iter().filter(|diff| diff.change == FileChange::Deleted) {
            self.files.lock().remove(&diff.path);
        }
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
        self.files.lock().get(path).map(|seen| seen.sha256.clone())
    }

    /// Whether this SHA-256 was last seen at any path, as it is for a file that has been moved or copied.
    pub fn has_content(&self, sha256: &str) -> bool {
        self.files.lock().values().any(|seen| seen.sha256 == sha256)
    }

    /// Whether a file with much this content was seen and has gone, as after a move followed by a formatter.
    pub fn has_lost_one_like(&self, bytes: &[u8]) -> bool {
        let sketch = sketch(bytes);
        self.files.lock().iter().any(|(path, seen)| are_alike(&seen.sketch, &sketch) && !path.exists())
    }
}

pub fn seen(path: PathBuf, bytes: &[u8]) -> Seen {
    Seen { path, sha256: files::sha256(bytes), sketch: sketch(bytes) }
}

/// The least hashes of a text's pairs of neighbouring words (a MinHash). A formatter changes what is between the words.
/// The hashes are too short to give away a secret.
fn sketch(bytes: &[u8]) -> Vec<u16> {
    let words = bytes[..bytes.len().min(SKETCHED_BYTES)].split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
    // Sketches are stored, so the hash must never change: this is FNV-1a.
    let hash = |from: u32, word: &[u8]| {
        word.iter().fold(from, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193))
    };
    let mut before = 0;
    let mut hashes = BTreeSet::new();
    for word in words.filter(|word| !word.is_empty()) {
        hashes.insert((hash(before, word).wrapping_mul(0x9e37_79b1) >> 16) as u16);
        before = hash(0x811c_9dc5, word);
        if hashes.len() > SKETCH_LENGTH {
            hashes.pop_last();
        }
    }
    hashes.into_iter().collect()
}

/// Whether two texts share half of all their pairs of words, as far as their sketches tell.
fn are_alike(one: &[u16], other: &[u16]) -> bool {
    let all: BTreeSet<&u16> = one.iter().chain(other).collect();
    let shared = all.iter().take(SKETCH_LENGTH).filter(|hash| one.contains(hash) && other.contains(hash)).count();
    shared > 0 && 2 * shared >= all.len().min(SKETCH_LENGTH)
}
