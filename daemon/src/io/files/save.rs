//! Writes a file so that a crash leaves the old content or the new, and all else about the file stays: its mode,
//! owner, extended attributes and hard links.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::io::files::cleanup::{Cleanup, Kind};

const STAGED_PREFIX: &str = ".horon-";
const STAGED_SUFFIX: &str = ".tmp";

/// A new file beside its place. It does not outlast the daemon.
struct Staged {
    file: NamedTempFile,
    _cleanup: Option<Cleanup>,
}

/// Makes a file that does not exist yet, in a folder that does.
pub fn create(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let staged = stage(path, permissions.is_none())?;
    permissions.map(|permissions| staged.file.as_file().set_permissions(permissions)).transpose()?;
    fill(staged.file.as_file(), bytes)?;
    staged.file.persist_noclobber(path).map(drop).map_err(|failed| failed.error)
}

/// A file on its way out. Until this is dropped it only has another name, so putting it back needs no room.
pub struct SetAside {
    path: PathBuf,
    aside: tempfile::TempPath,
}

impl SetAside {
    pub fn new(path: &Path) -> io::Result<Self> {
        require_writable(&fs::metadata(path)?)?;
        let aside = stage(path, false)?.file.into_temp_path();
        fs::rename(path, &aside)?;
        Ok(Self { path: path.to_owned(), aside })
    }

    pub fn put_back(self) -> io::Result<()> {
        self.aside.persist_noclobber(&self.path).map_err(|failed| match failed.path.keep() {
            Ok(kept) => io::Error::other(format!("{}; its content is in {}", failed.error, kept.display())),
            Err(_) => failed.error,
        })
    }
}

/// A rename would go through whatever the file's own permissions say.
fn require_writable(metadata: &Metadata) -> io::Result<()> {
    match metadata.permissions().readonly() {
        true => Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only")),
        false => Ok(()),
    }
}

/// Gives a new file the owner and attributes of the one that it is to replace. Fails if a rename would lose something.
pub fn inherit(path: &Path, new: &File) -> io::Result<()> {
    let old = super::open(path)?;
    identity::copy(&old, &old.metadata()?, new)
}

/// The name of a file that is on its way into a project.
pub fn staged_name(middle: &str) -> String {
    format!("{STAGED_PREFIX}{middle}{STAGED_SUFFIX}")
}

pub fn is_staged(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.is_some_and(|name| name.starts_with(STAGED_PREFIX) && name.ends_with(STAGED_SUFFIX))
}

/// Changes a file from `old` to `new`. `spare` is a folder for the backup, if one is needed and cannot go beside it.
pub fn replace(path: &Path, old: &[u8], new: &[u8], spare: &Path) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    require_writable(&metadata)?;
    let file = File::options().write(true).open(path)?;
    if let Ok(staged) = stage(path, false)
        && identity::copy(&file, &metadata, staged.file.as_file()).is_ok()
    {
        fill(staged.file.as_file(), new)?;
        still(path, &metadata)?;
        // A file that is a mount point cannot be renamed over.
        if staged.file.persist(path).is_ok() {
            return Ok(());
        }
    }
    let backup = back_up(path, old, spare)?;
    let mut written = still(path, &metadata);
    if written.is_ok() {
        written = overwrite(&file, new);
        if let Err(error) = &written
            && overwrite(&file, old).is_err()
        {
            return Err(io::Error::other(format!("{error}; its earlier content is in {}", backup.display())));
        }
    }
    if let Err(error) = fs::remove_file(&backup) {
        tracing::warn!(%error, backup = %backup.display(), "a backup could not be removed");
    }
    written
}

/// Catches a save by someone else while the new content was on its way to the disk.
fn still(path: &Path, before: &Metadata) -> io::Result<()> {
    let now = fs::metadata(path)?;
    let same = now.len() == before.len() && now.modified().ok() == before.modified().ok();
    if same { Ok(()) } else { Err(io::Error::other("something else changed it at the same moment")) }
}

/// An empty file beside `path`: private, or with the `usual` permissions of a new file.
fn stage(path: &Path, usual: bool) -> io::Result<Staged> {
    let mut cleanup = None;
    let open = |name: &Path| {
        cleanup = Some(Cleanup::register(name, Kind::File));
        let mut options = if usual { File::options() } else { super::private_file() };
        options.write(true).create_new(true).open(name)
    };
    let folder = path.parent().unwrap_or(path);
    let file =
        tempfile::Builder::new().prefix(STAGED_PREFIX).suffix(STAGED_SUFFIX).rand_bytes(12).make_in(folder, open)?;
    Ok(Staged { file, _cleanup: cleanup })
}

fn fill(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    file.write_all(bytes)?;
    file.sync_data()
}

fn overwrite(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    io::Seek::rewind(&mut file)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_data()
}

/// Keeps `old` as `NAME.horon-backup`. One that a crash left behind may be the only good copy, so it stops the write.
fn back_up(path: &Path, old: &[u8], spare: &Path) -> io::Result<PathBuf> {
    let mut backup = path.with_added_extension("horon-backup");
    let staged = stage(&backup, false).or_else(|_| {
        backup = spare.join(backup.file_name().unwrap_or_default());
        super::private_folder(spare)?;
        stage(&backup, false)
    })?;
    fill(staged.file.as_file(), old)?;
    staged.file.persist_noclobber(&backup).map_err(|failed| match failed.error.kind() {
        ErrorKind::AlreadyExists => io::Error::other(format!(
            "an earlier write was interrupted and left {}; compare the two and remove it",
            backup.display()
        )),
        _ => failed.error,
    })?;
    Ok(backup)
}

#[cfg(unix)]
mod identity {
    use std::os::unix::fs::{MetadataExt, fchown};

    use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fsetxattr};

    use super::{File, Metadata, io};

    /// Makes `to` fit to take the place of `from`, or fails if it cannot be.
    pub fn copy(from: &File, metadata: &Metadata, to: &File) -> io::Result<()> {
        if metadata.nlink() > 1 {
            return Err(io::Error::other("a rename would part it from its other names"));
        }
        fchown(to, Some(metadata.uid()), Some(metadata.gid()))?;
        let (mut names, mut value) = (vec![0; 64 << 10], vec![0; 64 << 10]);
        // This fails where the file system has no such attributes.
        let length = flistxattr(from, &mut names[..]).unwrap_or(0);
        for name in names[..length].split(|b| *b == 0).filter(|name| !name.is_empty()) {
            let length = fgetxattr(from, name, &mut value[..])?;
            fsetxattr(to, name, &value[..length], XattrFlags::empty())?;
        }
        to.set_permissions(metadata.permissions())
    }
}

#[cfg(not(unix))]
mod identity {
    use super::{File, Metadata, io};

    pub fn copy(_: &File, _: &Metadata, _: &File) -> io::Result<()> {
        Err(io::Error::other("a rename would lose its access list, streams and links"))
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    use super::*;

    fn file(mode: u32) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("f");
        fs::write(&path, "old content").unwrap();
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        (folder, path)
    }

    #[test]
    fn a_file_is_replaced_whole_and_keeps_its_mode() {
        let (folder, path) = file(0o751);
        let reader = File::open(&path).unwrap();
        replace(&path, b"old content", b"new", folder.path()).unwrap();
        assert_eq!(io::read_to_string(reader).unwrap(), "old content");
        assert_eq!((fs::read(&path).unwrap(), path.metadata().unwrap().mode() & 0o777), (b"new".to_vec(), 0o751));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn hard_links_stay_one_file() {
        let (folder, path) = file(0o644);
        fs::hard_link(&path, folder.path().join("other")).unwrap();
        replace(&path, b"old content", b"new", folder.path()).unwrap();
        assert_eq!(fs::read(folder.path().join("other")).unwrap(), b"new");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn a_backup_left_by_a_crash_is_never_overwritten() {
        let (folder, path) = file(0o644);
        fs::hard_link(&path, folder.path().join("other")).unwrap();
        fs::write(folder.path().join("f.horon-backup"), "the good copy").unwrap();
        let error = replace(&path, b"old content", b"new", folder.path()).unwrap_err();
        assert!(error.to_string().contains("f.horon-backup"));
        assert_eq!(fs::read(&path).unwrap(), b"old content");
        assert_eq!(fs::read(folder.path().join("f.horon-backup")).unwrap(), b"the good copy");
    }

    #[test]
    fn a_read_only_file_is_refused() {
        let (folder, path) = file(0o444);
        assert_eq!(replace(&path, b"old content", b"new", folder.path()).unwrap_err().to_string(), "it is read-only");
    }

    #[test]
    fn creating_never_overwrites() {
        let (_folder, path) = file(0o644);
        assert_eq!(create(&path, b"new", None).unwrap_err().kind(), ErrorKind::AlreadyExists);
    }
}
