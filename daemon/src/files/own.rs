//! Writes Horon's own small files: whole or not at all, for their owner alone, and through any link.

use std::io::{self, Write};
use std::path::Path;

use harness_api::{ErrorCode, Failure};

pub fn write_private(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let write = || -> io::Result<()> {
        let real = base::policy::resolve(path, path);
        let folder = real.parent().ok_or(io::ErrorKind::InvalidInput)?;
        super::private_folder(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(file.persist(&real).map(drop)?)
    };
    write().map_err(|error| Failure::new(ErrorCode::Storage, format!("Cannot write {}: {error}.", path.display())))
}
