//! Files as people have them: reading them within bounds, changing only the bytes that were meant, and writing
//! them safely.

mod document;
pub mod image;
mod lines;
mod lock;
pub mod lookalike;
pub mod matching;
mod native;
mod notebook;
pub mod patch;
mod save;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use base::files::*;
pub use document::{BINARY_SAMPLE, Document, Unwritable, is_binary};
use harness_api::Failure;
pub use lock::lock;
pub use native::{changed_at, is_executable, open_no_follow};
pub use notebook::Notebook;
pub use save::{SetAside, create, inherit, is_staged, replace, staged_name};
pub use system::cleanup;

use crate::io::failure::cannot;

/// [`save_private`], with the error that a client is shown.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    base::files::save_private(path, bytes).map_err(|error| cannot("write", path, error))
}

/// Starts a new file in `folder` with output that is too long for a result.
pub fn spool(folder: &Path, prefix: &str, text: &str) -> io::Result<(File, PathBuf)> {
    private_folder(folder)?;
    let mut file = tempfile::Builder::new().prefix(prefix).suffix(".txt").tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    Ok(file.keep()?)
}

/// A file name that stands for a path.
pub fn name_for(path: &Path) -> String {
    sha256(path.as_os_str().as_encoded_bytes())[..16].to_owned()
}
