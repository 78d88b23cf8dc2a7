//! Caches a fold over an append-only file, so that only what was appended since has to be read. A checkpoint is
//! checked against its file at each use: one that is missing, torn or stale costs time, never truth.

use std::fs;
use std::io;
use std::path::Path;

use base::files::sha256;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::disk::{self, Stamp};
use crate::lines::Lines;

/// A writer saves a checkpoint after this many bytes, which bounds what a crash leaves to be read again.
pub(crate) const INTERVAL: u64 = 128 << 10;

/// Another release may fold differently.
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
pub(crate) struct Checkpoint<T> {
    version: String,
    /// The file's, when it was folded to its end.
    pub stamp: Stamp,
    /// The hash of its last bytes then.
    tail: String,
    pub fold: T,
}

impl<T: DeserializeOwned> Checkpoint<T> {
    pub fn load(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path).ok()?).ok().filter(|found: &Self| found.version == VERSION)
    }

    /// Whether the file, now with this stamp, has only gained lines since.
    pub fn is_behind(&self, stamp: Stamp, lines: &mut Lines) -> io::Result<bool> {
        if stamp.len <= self.stamp.len {
            return Ok(false);
        }
        let tail = lines.bytes_before(self.stamp.len)?;
        Ok(tail.ends_with(b"\n") && sha256(&tail) == self.tail)
    }
}

/// `tail` is the end of the file: its last 256 bytes at least, or all of it.
pub(crate) fn save(path: &Path, stamp: Stamp, tail: &[u8], fold: &impl Serialize) {
    let tail = sha256(&tail[tail.len().saturating_sub(256)..]);
    if let Ok(bytes) = serde_json::to_vec(&Checkpoint { version: VERSION.into(), stamp, tail, fold }) {
        disk::write_cache(path, &bytes);
    }
}
