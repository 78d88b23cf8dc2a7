//! Tells from their times whether a folder's entries, or the ignore files that apply to them, have changed.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base::policy::Project;

use crate::io::global_ignore::{GlobalIgnore, repository_root};
use crate::workspace::restore::disk::Stat;

/// Two changes that are this close may get the same time.
const TICK: Duration = Duration::from_millis(20);
/// The same on a file system that keeps only whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// It has no number if a change was too recent to rely on.
#[derive(Clone, Copy)]
pub struct Stamp(Option<u64>);

impl Stamp {
    /// `read_from` is a time before the files were read. They need not exist.
    pub fn of(paths: &[impl AsRef<Path>], read_from: SystemTime) -> Self {
        let mut hasher = DefaultHasher::new();
        for path in paths {
            let found = path.as_ref().metadata().ok();
            if found.as_ref().is_some_and(|found| is_recent(changed_at(found), read_from)) {
                return Self(None);
            }
            found.map(|found| (changed_at(&found), found.len(), inode(&found))).hash(&mut hasher);
        }
        Self(Some(hasher.finish()))
    }

    pub fn of_folder(found: Option<Stat>, read_from: SystemTime) -> Self {
        let is_settled = |found: &Stat| !is_recent(Duration::from_nanos(found.changed.unsigned_abs()), read_from);
        Self(found.filter(is_settled).map(|found| found.stamp()))
    }

    /// Whether the folder that this was taken of is as it was then.
    pub fn fits(self, found: Option<Stat>) -> bool {
        self.is_same(Self(found.map(|found| found.stamp())))
    }

    pub fn is_same(self, other: Self) -> bool {
        self.0.is_some() && self.0 == other.0
    }

    /// That of a folder's own ignore files. It has none if the folder has neither those nor a repository.
    pub fn of_rules_in(folder: &Path, read_from: SystemTime) -> Option<Self> {
        let files = rule_files(folder);
        (!files.is_empty()).then(|| Self::of(&files, read_from))
    }

    /// That of the ignore files above a folder, and of the person's global one.
    pub fn of_rules_above(folder: &Path, global: &GlobalIgnore, read_from: SystemTime) -> Self {
        let real = base::policy::real_path(folder);
        let above = real.ancestors().skip(1).flat_map(rule_files);
        let global = global.file(repository_root(folder).unwrap_or(folder));
        Self::of(&above.chain(global).collect::<Vec<_>>(), read_from)
    }
}

fn rule_files(folder: &Path) -> Vec<PathBuf> {
    let own = [".gitignore", ".ignore"].map(|name| folder.join(name));
    let git = folder.join(".git");
    let common = match git.metadata() {
        Ok(found) if found.is_dir() => Some(git),
        Ok(_) => Project::find(folder).git.map(|git| git.common),
        Err(_) => None,
    };
    own.into_iter().filter(|file| file.exists()).chain(common.map(|git| git.join("info/exclude"))).collect()
}

/// A time that lies in the future comes from another clock, and says nothing of how recent a change is.
fn is_recent(changed: Duration, read_from: SystemTime) -> bool {
    let tick = if changed.subsec_nanos() == 0 { COARSE_TICK } else { TICK };
    changed + tick > since_epoch(read_from) && changed < since_epoch(SystemTime::now()) + tick
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// Programs such as `tar` set the time of modification back. None can do that to this one.
#[cfg(unix)]
fn changed_at(found: &Metadata) -> Duration {
    use std::os::unix::fs::MetadataExt;
    Duration::new(found.ctime().try_into().unwrap_or(0), found.ctime_nsec().try_into().unwrap_or(0))
}

#[cfg(not(unix))]
fn changed_at(found: &Metadata) -> Duration {
    found.modified().map(since_epoch).unwrap_or_default()
}

#[cfg(unix)]
fn inode(found: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(found)
}

#[cfg(not(unix))]
fn inode(_: &Metadata) -> u64 {
    0
}
