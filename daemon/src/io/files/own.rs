//! Writes Horon's own small files: whole or not at all, for their owner alone, and through any link.

use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use harness_api::{ErrorCode, Failure};

/// Creates the file for its owner alone if it is not there.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).truncate(false);
    options
}

/// Makes a folder, and those above it, for their owner alone.
pub fn private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

pub fn write_private(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let write = || -> io::Result<()> {
        let real = base::policy::resolve(path, path);
        let folder = real.parent().ok_or(io::ErrorKind::InvalidInput)?;
        private_folder(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(file.persist(&real).map(drop)?)
    };
    write().map_err(|error| Failure::new(ErrorCode::Storage, format!("Cannot write {}: {error}.", path.display())))
}
