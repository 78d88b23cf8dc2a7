//! What restore points ask of the file system, where that differs between systems. No link is followed.

use std::io;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

pub use self::native::{OpenFolder, is_shared, make_link, set_mode, stat, sync_all};
use crate::io::files;

const SECOND: i64 = 1_000_000_000;
/// How far the times that files get can be behind the clock.
pub const CLOCK_LAG: i64 = SECOND / 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    /// A pipe, a socket or a device.
    Other,
}

/// Times are nanoseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    pub kind: Kind,
    pub mode: u16,
    pub size: u64,
    pub inode: u64,
    pub modified: i64,
    /// When anything about it last changed. No program can set this back.
    pub changed: i64,
}

impl Stat {
    /// A number that differs once the file has been touched. It is never 0.
    pub fn stamp(&self) -> u64 {
        mix(&[self.size, self.inode, self.mode.into(), self.modified.cast_unsigned(), self.changed.cast_unsigned()])
    }

    /// The same for a file that is only ever replaced whole, and whose times say nothing.
    pub fn identity(&self) -> u64 {
        mix(&[self.size, self.inode])
    }

    /// The stamp, or 0 if the file could still change within the same tick of the file system's clock.
    pub fn settled_stamp(&self, now: i64) -> u64 {
        let tick = if self.changed % SECOND == 0 { 2 * SECOND } else { 2 * CLOCK_LAG };
        if (now - self.changed).abs() < tick { 0 } else { self.stamp() }
    }
}

/// Gives the owner more rights to a file or a folder for as long as the guard lives. If that is not allowed, whatever
/// needed the rights fails with the cause.
pub fn grant(path: &Path, rights: u16) -> Option<impl Sized> {
    let usual = stat(path).ok().filter(|stat| stat.kind != Kind::Link && stat.mode & rights != rights)?.mode;
    set_mode(path, usual | rights).ok()?;
    Some(scopeguard::guard(usual, move |usual| {
        set_mode(path, usual).unwrap_or_else(|error| tracing::warn!(%error, "a mode is not set back"));
    }))
}

pub fn mix(numbers: &[u64]) -> u64 {
    let step = |sum: u64, number: &u64| {
        let wide = u128::from(sum ^ number) * 0x9e37_79b9_7f4a_7c15;
        (wide >> 64) as u64 ^ wide as u64
    };
    numbers.iter().fold(0x243f_6a88_85a3_08d3, step).max(1)
}

pub fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos().try_into().unwrap_or(i64::MAX))
}

/// When a file was last written, in milliseconds since the Unix epoch.
pub fn modified_at(path: &Path) -> u64 {
    stat(path).map_or(0, |stat| (stat.modified / 1_000_000).unsigned_abs())
}

pub fn now() -> i64 {
    nanoseconds(SystemTime::now())
}

/// Writes one of the store's files, whole or not at all.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    files::private_folder(path.parent().ok_or(io::ErrorKind::InvalidInput)?)?;
    files::write_atomically(path, |file| io::Write::write_all(file, bytes))
}

/// Removes a file of the store. One that stays is only a waste of room.
pub fn discard(path: &Path) {
    if let Err(error) = files::if_present(std::fs::remove_file(path)) {
        tracing::warn!(%error, "a file is left in the store of restore points");
    }
}

#[cfg(unix)]
mod native {
    use std::fs::{self, File, Permissions};
    use std::io;
    use std::os::fd::OwnedFd;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, FileType, Mode, OFlags};

    use super::{Kind, SECOND, Stat};

    /// Past this many files, one flush of the file system is quicker than one for each.
    const MOST_SYNCED_ALONE: usize = 32;

    /// Looks at a folder's entries without walking its path again for each.
    pub struct OpenFolder(OwnedFd);

    impl OpenFolder {
        pub fn new(path: &Path) -> io::Result<Self> {
            let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
            Ok(Self(rustix::fs::open(path, flags, Mode::empty())?))
        }

        pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
            Ok(convert(&rustix::fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?))
        }
    }

    pub fn stat(path: &Path) -> io::Result<Stat> {
        Ok(convert(&rustix::fs::lstat(path)?))
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    fn convert(raw: &rustix::fs::Stat) -> Stat {
        let kind = match FileType::from_raw_mode(raw.st_mode) {
            FileType::RegularFile => Kind::File,
            FileType::Directory => Kind::Folder,
            FileType::Symlink => Kind::Link,
            _ => Kind::Other,
        };
        let time = |seconds: i64, nanoseconds: i64| seconds.wrapping_mul(SECOND).wrapping_add(nanoseconds);
        Stat {
            kind,
            mode: (raw.st_mode & 0o7777) as u16,
            size: raw.st_size as u64,
            inode: raw.st_ino as u64,
            modified: time(raw.st_mtime as i64, raw.st_mtime_nsec as i64),
            changed: time(raw.st_ctime as i64, raw.st_ctime_nsec as i64),
        }
    }

    pub fn set_mode(path: &Path, mode: u16) -> io::Result<()> {
        fs::set_permissions(path, Permissions::from_mode(mode.into()))
    }

    pub fn make_link(target: &Path, path: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, path)
    }

    /// Whether the file has another name, so that this one takes no room.
    pub fn is_shared(metadata: &fs::Metadata) -> bool {
        metadata.nlink() > 1
    }

    pub fn sync_all(files: &[PathBuf]) -> io::Result<()> {
        if files.len() <= MOST_SYNCED_ALONE {
            return files.iter().try_for_each(|file| File::open(file)?.sync_data());
        }
        #[cfg(target_os = "linux")]
        rustix::fs::syncfs(File::open(&files[0])?)?;
        #[cfg(not(target_os = "linux"))]
        rustix::fs::sync();
        Ok(())
    }
}

#[cfg(windows)]
mod native {
    use std::fs::{self, File};
    use std::io;
    use std::os::windows::fs::{MetadataExt, symlink_dir, symlink_file};
    use std::path::{Path, PathBuf};

    use bstr::ByteSlice;

    use super::{Kind, Stat, nanoseconds};

    pub struct OpenFolder(PathBuf);

    impl OpenFolder {
        pub fn new(path: &Path) -> io::Result<Self> {
            Ok(Self(path.to_owned()))
        }

        pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
            stat(&self.0.join(name.to_path_lossy()))
        }
    }

    pub fn stat(path: &Path) -> io::Result<Stat> {
        let found = path.symlink_metadata()?;
        let kind = match found.file_type() {
            kind if kind.is_symlink() => Kind::Link,
            kind if kind.is_dir() => Kind::Folder,
            _ => Kind::File,
        };
        let mode = if found.permissions().readonly() { 0o555 } else { 0o755 };
        let modified = nanoseconds(found.modified()?);
        Ok(Stat { kind, mode, size: found.len(), inode: found.creation_time(), modified, changed: modified })
    }

    pub fn set_mode(path: &Path, mode: u16) -> io::Result<()> {
        let mut permissions = path.metadata()?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        fs::set_permissions(path, permissions)
    }

    pub fn make_link(target: &Path, path: &Path) -> io::Result<()> {
        let is_to_folder = path.parent().is_some_and(|folder| folder.join(target).is_dir());
        if is_to_folder { symlink_dir(target, path) } else { symlink_file(target, path) }
    }

    /// Git's objects are read-only, and the store's own copies are not.
    pub fn is_shared(metadata: &fs::Metadata) -> bool {
        metadata.permissions().readonly()
    }

    pub fn sync_all(files: &[PathBuf]) -> io::Result<()> {
        let writable = files.iter().filter_map(|file| File::options().write(true).open(file).ok());
        writable.into_iter().try_for_each(|file| file.sync_data())
    }
}
