//! Keeps a command from creating what would make git run something later. Only what exists can be mounted read-only, so
//! an empty folder holds each missing name for as long as a command runs. None is ever in a repository's working tree,
//! where git would trip over it: `.horon` needs none, as it does nothing until the person has trusted its content.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::io::files::cleanup::{Cleanup, Kind};
use crate::io::keyed::Keyed;

/// The commands that run at one time share a placeholder, as removing it would lift its mount in all of them.
static PLACEHOLDERS: Keyed<PathBuf, Mutex<Option<Placeholder>>> = Keyed::new();

struct Placeholder {
    users: usize,
    _folder: Cleanup,
}

#[derive(Default)]
pub struct Reservation {
    placeholders: Vec<PathBuf>,
    /// Such a file would have git take its config and hooks from elsewhere. No placeholder for it is harmless, so it is
    /// removed if it appears.
    _commondirs: Vec<Cleanup>,
}

impl Reservation {
    pub(super) fn hold(&mut self, path: &Path) {
        self.placeholders.extend(hold(path).then(|| path.to_owned()));
    }

    /// `repositories` are git's own folders.
    pub(super) fn new(root: &Path, repositories: &BTreeSet<&Path>) -> Self {
        let mut placeholders = vec![root.join(".git")];
        placeholders.extend(repositories.iter().map(|git| git.join("hooks")));
        placeholders.retain(|path| hold(path));
        let commondirs = repositories.iter().map(|git| git.join("commondir"));
        let missing = commondirs.filter(|file| file.symlink_metadata().is_err());
        Self { placeholders, _commondirs: missing.map(|file| Cleanup::register(&file, Kind::File)).collect() }
    }
}

/// Whether this folder is there only for as long as some command runs.
pub fn is_placeholder(path: &Path) -> bool {
    path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) && PLACEHOLDERS.get(path.into()).lock().is_some()
}

/// Says whether the name is now held by a placeholder.
fn hold(path: &Path) -> bool {
    let slot = PLACEHOLDERS.get(path.into());
    let mut held = slot.lock();
    if let Some(placeholder) = &mut *held {
        placeholder.users += 1;
        return true;
    }
    if path.symlink_metadata().is_ok() {
        return false;
    }
    let folder = Cleanup::register(path, Kind::Folder);
    // Where the daemon cannot create a name, neither can the command.
    let is_made = std::fs::create_dir(path).is_ok();
    if is_made {
        *held = Some(Placeholder { users: 1, _folder: folder });
    }
    is_made
}

impl Drop for Reservation {
    fn drop(&mut self) {
        for path in &self.placeholders {
            let slot = PLACEHOLDERS.get(path.clone());
            let mut held = slot.lock();
            let Some(placeholder) = &mut *held else { continue };
            placeholder.users -= 1;
            if placeholder.users == 0 {
                *held = None;
            }
        }
    }
}
