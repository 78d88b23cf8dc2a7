//! Opens regular files only, so that no pipe or device can make a read hang or run for ever.

use std::fs::{self, File, FileType};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// The largest file that is held in memory whole, which changing it needs.
pub const LARGEST_EDITABLE: u64 = 128 << 20;

pub fn open(path: &Path) -> io::Result<File> {
    open_with_size(path).map(|(file, _)| file)
}

fn open_with_size(path: &Path) -> io::Result<(File, u64)> {
    // Merely opening a device can act on it, so look first.
    regular(fs::metadata(path)?.file_type())?;
    open_seen(path)
}

/// Opens what was just seen to be a regular file, if it still is one, and gives its size.
pub fn open_seen(path: &Path) -> io::Result<(File, u64)> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits().cast_signed());
    let file = options.read(true).open(path)?;
    let metadata = file.metadata()?;
    regular(metadata.file_type())?;
    Ok((file, metadata.len()))
}

/// A file's bytes, or None if there is no such file.
pub fn load(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let (file, size) = match open_with_size(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve(size as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is over the limit of {} MiB", limit >> 20)));
    }
    Ok(Some(bytes))
}

fn regular(kind: FileType) -> io::Result<()> {
    if kind.is_file() {
        Ok(())
    } else if kind.is_dir() {
        Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder"))
    } else {
        Err(io::Error::new(ErrorKind::InvalidInput, "it is a pipe, socket or device, not a regular file"))
    }
}
