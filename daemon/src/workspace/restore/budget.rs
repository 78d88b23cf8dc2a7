//! How much room restore points may take: `[restore] max_bytes`, and never the last of the disk. A hard link to one of
//! git's objects takes none.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::config::{Restore, Sync};
use parking_lot::Mutex;

use super::disk;
use crate::io::config::LiveConfig;
use crate::io::files;

const BLOCK: u64 = 4096;
/// What is left free on a disk. A tenth of a large one would mean no undo with many gigabytes to spare.
const RESERVE: u64 = 1 << 30;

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
        let spare = on_disk.map(|disk| spare(self.used() + disk.available_space(), disk.total_space()));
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

/// How much of the `free` bytes may be taken on a disk of `total`.
fn spare(free: u64, total: u64) -> u64 {
    free.saturating_sub(RESERVE.min(total / 10))
}

fn measure(folder: &Path) -> u64 {
    let size = |path: &PathBuf| match path.symlink_metadata() {
        Ok(found) if found.is_dir() => measure(path),
        Ok(found) if !disk::is_shared(&found) => on_disk(found.len()),
        _ => 0,
    };
    files::list(folder).iter().map(size).sum()
}

#[cfg(test)]
mod tests {
    use super::spare;

    const GIB: u64 = 1 << 30;

    #[test]
    fn a_large_disk_has_room_down_to_its_last_gibibyte() {
        assert_eq!(spare(20 * GIB, 1000 * GIB), 19 * GIB);
        assert_eq!(spare(GIB + 5, 1000 * GIB), 5);
        assert_eq!(spare(GIB - 5, 1000 * GIB), 0);
    }

    #[test]
    fn a_small_disk_keeps_its_last_tenth() {
        assert_eq!(spare(300, 1000), 200);
        assert_eq!(spare(50, 1000), 0);
    }
}
