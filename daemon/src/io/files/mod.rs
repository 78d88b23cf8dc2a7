//! Files as people have them: reading them within bounds, changing only the bytes that were meant, and writing
//! them safely.

pub mod cleanup;
mod document;
pub mod image;
mod lock;
pub mod matching;
mod save;

use std::fs::File;
use std::io::{self, Write};
#[cfg(unix)]
pub use std::os::unix::fs::symlink as link_file;
#[cfg(windows)]
pub use std::os::windows::fs::symlink_file as link_file;
use std::path::{Path, PathBuf};

pub use base::files::*;
pub use document::{BINARY_SAMPLE, Document, Unwritable, is_binary};
use harness_api::Failure;
pub use lock::lock;
pub use save::{create, inherit, is_staged, replace, staged_name};

use crate::io::failure::cannot;

/// Writes one of Horon's own small files: whole or not at all, for its owner alone, and through any link.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let real = base::policy::real_path(path);
    let fill = |file: &mut File| file.write_all(bytes).and_then(|()| file.sync_all());
    let written = real.parent().map_or(Ok(()), private_folder).and_then(|()| write_atomically(&real, fill));
    written.map_err(|error| cannot("write", path, error))
}

/// Starts a new file in `folder` with output that is too long for a result.
pub fn spool(folder: &Path, prefix: &str, text: &str) -> io::Result<(File, PathBuf)> {
    private_folder(folder)?;
    let mut file = tempfile::Builder::new().prefix(prefix).suffix(".txt").tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    Ok(file.keep()?)
}

/// The paths in a folder, or none if it cannot be listed.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// A file name that stands for a path.
pub fn name_for(path: &Path) -> String {
    sha256(path.as_os_str().as_encoded_bytes())[..16].to_owned()
}
