//! The few file operations that the store is built from, and all its platform code. Whatever they create is
//! owner-only from the start.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use base::files;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::At;

/// Tells cheaply whether a file, or a folder's list of names, has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub len: u64,
    pub modified: u64,
}

impl Stamp {
    pub fn new(metadata: &Metadata) -> Self {
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self { len: metadata.len(), modified: modified.unwrap_or_default().as_nanos() as u64 }
    }

    pub fn of(path: &Path) -> Result<Option<Self>> {
        Ok(if_present(fs::metadata(path)).at("read", path)?.as_ref().map(Self::new))
    }
}

/// The time as records hold it: milliseconds since the Unix epoch.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::InvalidFilename => Ok(None),
        other => files::if_present(other),
    }
}

/// The names in a folder that are text. A missing folder has none.
pub(crate) fn names(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in if_present(fs::read_dir(folder)).at("list", folder)?.into_iter().flatten() {
        names.extend(entry.at("list", folder)?.file_name().into_string());
    }
    Ok(names)
}

/// Makes a folder, but not its parent, and says whether it is new.
pub(crate) fn make_folder(path: &Path) -> Result<bool> {
    match files::folder_builder(false).create(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        other => other.map(|()| true).at("create", path),
    }
}

pub(crate) fn make_folders(path: &Path) -> Result<()> {
    files::private_folder(path).at("create", path)
}

/// Removes a folder that does no harm if it has to stay.
pub(crate) fn discard_folder(path: &Path) {
    if let Err(error) = if_present(fs::remove_dir_all(path)) {
        tracing::warn!("cannot remove {}: {error}", path.display());
    }
}

pub(crate) fn open_to_write(path: &Path, create: bool) -> io::Result<File> {
    files::private_file().write(true).create(create).open(path)
}

/// Writes at the end of a file of length `len`: all of `bytes`, or as far as the disk allows none of them.
pub(crate) fn append(mut file: &File, len: u64, bytes: &[u8]) -> io::Result<Stamp> {
    io::Seek::seek(&mut file, io::SeekFrom::Start(len))?;
    if let Err(error) = file.write_all(bytes) {
        if let Err(error) = file.set_len(len) {
            tracing::warn!("a failed write left a torn line: {error}");
        }
        return Err(error);
    }
    Ok(Stamp::new(&file.metadata()?))
}

/// Puts a whole file in place at once.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    files::write_atomically(path, |file| file.write_all(bytes)).at("write", path)
}

/// Writes a file of the cache, which may fail without harm, and says whether it did write.
pub(crate) fn write_cache(path: &Path, bytes: &[u8]) -> bool {
    let written = replace(path, bytes).or_else(|_| {
        make_folders(path.parent().unwrap_or(path))?;
        replace(path, bytes)
    });
    written.inspect_err(|error| tracing::debug!("{error}")).is_ok()
}

/// Confirms files and folders against power loss. One that has gone meanwhile needs nothing.
pub(crate) fn sync(paths: &[PathBuf]) -> Result<()> {
    let last = paths.iter().rposition(|path| !cfg!(target_vendor = "apple") || path.exists());
    for (index, path) in paths.iter().enumerate() {
        match if_present(sync_one(path, Some(index) == last)) {
            // Some network and user-space file systems cannot sync a folder.
            Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {}
            other => drop(other.at("sync", path)?),
        }
    }
    Ok(())
}

/// `fsync` hands data to the drive, and one `F_FULLFSYNC` at the end empties the drive's cache for all.
#[cfg(target_vendor = "apple")]
fn sync_one(path: &Path, last: bool) -> io::Result<()> {
    let file = File::open(path)?;
    rustix::fs::fsync(&file)?;
    match if last { rustix::fs::fcntl_fullfsync(&file) } else { Ok(()) } {
        Err(rustix::io::Errno::NOTSUP | rustix::io::Errno::NOTTY) => Ok(()),
        other => Ok(other?),
    }
}

#[cfg(all(unix, not(target_vendor = "apple")))]
fn sync_one(path: &Path, _last: bool) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// NTFS commits a file's name with the file, and flushes only through a handle that may write.
#[cfg(windows)]
fn sync_one(path: &Path, _last: bool) -> io::Result<()> {
    if path.is_dir() { Ok(()) } else { open_to_write(path, false)?.sync_all() }
}
