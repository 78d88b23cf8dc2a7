//! What is asked of a file in one way on Unix, and in another or not at all on Windows.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::SystemTime;

/// When anything about a file last changed. Unlike the time of modification, no program can set it back.
#[cfg(unix)]
pub fn changed_at(found: &Metadata) -> Option<SystemTime> {
    let since = std::time::Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since)
}

#[cfg(not(unix))]
pub fn changed_at(found: &Metadata) -> Option<SystemTime> {
    found.modified().ok()
}

/// Whether its owner may run it, which is all that git keeps of a file's permissions.
#[cfg(unix)]
pub fn is_executable(found: &Metadata) -> bool {
    found.mode() & 0o100 != 0
}

#[cfg(not(unix))]
pub fn is_executable(_: &Metadata) -> bool {
    false
}

/// Opens a file in whose place a command may have put a link or a pipe. It follows no link, and waits for no writer.
pub fn open_no_follow(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    #[cfg(unix)]
    options.custom_flags((rustix::fs::OFlags::NOFOLLOW | rustix::fs::OFlags::NONBLOCK).bits().cast_signed());
    options.open(path)
}
