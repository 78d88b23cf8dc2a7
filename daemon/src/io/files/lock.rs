//! Lets one writer at a time at a file, across all sessions and workers of this daemon.

use std::path::{Path, PathBuf};

use parking_lot::{Condvar, Mutex};

static HELD: Mutex<Vec<Key>> = Mutex::new(Vec::new());
static RELEASED: Condvar = Condvar::new();

#[derive(Clone, PartialEq)]
enum Key {
    Path(PathBuf),
    /// What the names of a file with hard links have in common.
    #[cfg(unix)]
    Inode(u64, u64),
}

/// Waits until all the real paths are free and takes them together, so that no two callers can deadlock.
#[must_use = "dropping the guard frees the paths"]
pub fn lock<'a>(paths: impl IntoIterator<Item = &'a Path>) -> impl Sized {
    let mut keys = Vec::new();
    for path in paths {
        keys.push(Key::Path(path.to_owned()));
        #[cfg(unix)]
        if let Ok(metadata) = path.metadata() {
            use std::os::unix::fs::MetadataExt;
            keys.push(Key::Inode(metadata.dev(), metadata.ino()));
        }
    }
    let mut held = HELD.lock();
    RELEASED.wait_while(&mut held, |held| keys.iter().any(|key| held.contains(key)));
    held.extend(keys.iter().cloned());
    scopeguard::guard(keys, |keys| {
        HELD.lock().retain(|key| !keys.contains(key));
        RELEASED.notify_all();
    })
}
