//! The file operations that the store and the daemon both build on. What they create is for its owner alone.

mod load;

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Read, Write};
#[cfg(unix)]
pub use std::os::unix::fs::symlink as link_file;
#[cfg(windows)]
pub use std::os::windows::fs::symlink_file as link_file;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub use self::load::{LARGEST_EDITABLE, load, open, open_seen};

/// Creates the file if it is not there.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).truncate(false);
    options
}

pub fn folder_builder(with_parents: bool) -> DirBuilder {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(with_parents);
    builder
}

/// Makes a folder, and those above it.
pub fn private_folder(path: &Path) -> io::Result<()> {
    folder_builder(true).create(path)
}

/// Fills a new file beside `path` and then renames it, so that nobody sees half of it.
pub fn write_atomically(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().ok_or(io::ErrorKind::InvalidInput)?)?;
    fill(file.as_file_mut())?;
    Ok(file.persist(path).map(drop)?)
}

/// Writes one of Horon's own small files: whole or not at all, for its owner alone, and through any link.
pub fn save_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let real = crate::policy::real_path(path);
    real.parent().map_or(Ok(()), private_folder)?;
    write_atomically(&real, |file| file.write_all(bytes).and_then(|()| file.sync_all()))
}

/// The paths in a folder, or none if it cannot be listed.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Turns "there is nothing at this path" into None.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn sha256_of_file(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut hash = Sha256::new();
    let mut buffer = [0; 64 << 10];
    while let length @ 1.. = file.read(&mut buffer)? {
        hash.update(&buffer[..length]);
    }
    Ok(hex::encode(hash.finalize()))
}
