//! How much room restore points may take: `[restore] max_bytes`, and never the disk's last tenth. A hard link to one of
//! git's objects takes none.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::config::{Restore, Sync};
use parking_lot::Mutex;

use super::disk;
use crate::io::config::LiveConfig;
use crate::io::files;

const BLOCK: u64 = 4096;

pub struct Budget {
    folder: PathBuf,
    config: Arc<LiveConfig>,
    /// It is measured when first needed.
    used: Mutex<Option<u64>>,
}

impl Budget {
    pub fn new(folder: PathBuf, config: Arc<LiveConfig>) -> Self {
        Self { folder, config, used: Mutex::default() }
    }

    pub fn settings(&self) -> Restore {
        self.config.get().map(|config| config.restore.clone()).unwrap_or_default()
    }

    /// Whether what is kept has to survive a power loss.
    pub fn syncs(&self) -> bool {
        !self.config.get().is_ok_and(|config| config.sync == Sync::Fast)
    }

    pub fn used(&self) -> u64 {
        *self.used.lock().get_or_insert_with(|| measure(&self.folder))
    }

    /// What the store may take in all, as the disk is now.
    pub fn limit(&self) -> u64 {
        let on_disk = self.folder.ancestors().find_map(|folder| fs4::statvfs(folder).ok());
        let spare = on_disk.map(|disk| (self.used() + disk.available_space()).saturating_sub(disk.total_space() / 10));
        spare.unwrap_or(u64::MAX).min(self.settings().max_bytes)
    }

    pub fn room(&self) -> u64 {
        self.limit().saturating_sub(self.used())
    }

    pub fn spend(&self, bytes: u64) {
        if let Some(used) = &mut *self.used.lock() {
            *used += on_disk(bytes);
        }
    }

    /// Call it after files were removed.
    pub fn forget_use(&self) {
        self.used.lock().take();
    }
}

pub fn on_disk(bytes: u64) -> u64 {
    bytes.next_multiple_of(BLOCK)
}

fn measure(folder: &Path) -> u64 {
    let size = |path: &PathBuf| match path.symlink_metadata() {
        Ok(found) if found.is_dir() => measure(path),
        Ok(found) if !disk::is_shared(&found) => on_disk(found.len()),
        _ => 0,
    };
    files::list(folder).iter().map(size).sum()
}
