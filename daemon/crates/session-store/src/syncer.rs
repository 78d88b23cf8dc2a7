//! Remembers which of a session's files and folders hold writes that power loss could still undo.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::{Result, disk};

/// Makes a session's writes durable. It needs no lock on the session, so appends go on while it waits for the disk.
#[derive(Clone, Debug, Default)]
pub struct Syncer(Arc<Inner>);

#[derive(Debug, Default)]
struct Inner {
    pending: Mutex<Vec<PathBuf>>,
    /// Held during a sync, so that a second caller cannot return while the first still has its files under way.
    running: Mutex<()>,
}

impl Syncer {
    /// Returns once all that was written before the call is on the disk: log, blobs, ledger and folder entries.
    pub fn sync(&self) -> Result<()> {
        let _running = self.0.running.lock();
        let paths = std::mem::take(&mut *self.0.pending.lock());
        disk::sync(&paths).inspect_err(|_| paths.iter().for_each(|path| self.add(path)))
    }

    pub(crate) fn add(&self, path: &Path) {
        let mut pending = self.0.pending.lock();
        if !pending.iter().any(|known| known.as_os_str() == path.as_os_str()) {
            pending.push(path.to_owned());
        }
    }
}
