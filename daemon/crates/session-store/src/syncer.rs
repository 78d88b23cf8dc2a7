//! Remembers which of a session's files and folders hold writes that power loss could still undo.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::{Result, disk};

/// Makes a session's writes durable. It needs no lock on the session, so appends go on while it waits for the disk.
#[derive(Clone, Debug)]
pub struct Syncer(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    pending: Mutex<HashSet<PathBuf>>,
    /// Held during a sync, so that a second caller cannot return while the first still has its files under way.
    running: Mutex<()>,
}

impl Syncer {
    pub(crate) fn new(pending: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(Arc::new(Inner { pending: Mutex::new(pending.into_iter().collect()), running: Mutex::default() }))
    }

    /// Returns once all that was written before the call is on the disk: log, blobs, ledger and folder entries.
    pub fn sync(&self) -> Result<()> {
        let _running = self.0.running.lock();
        let paths = Vec::from_iter(std::mem::take(&mut *self.0.pending.lock()));
        disk::sync(&paths).inspect_err(|_| paths.iter().for_each(|path| self.add(path)))
    }

    pub(crate) fn add(&self, path: &Path) {
        self.0.pending.lock().insert(path.to_owned());
    }
}
