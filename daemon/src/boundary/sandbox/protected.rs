//! Finds, in a folder that commands can write, what would run later outside the sandbox: nested repositories, and the
//! settings of editors, shells and other agents.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use base::policy::RUN_LATER;

/// The search takes the nearest first, and ends after so many names.
const MOST_SEEN: usize = 50_000;
/// Each costs every command a mount or more.
const MOST_FOUND: usize = 64;
/// What lies in these is installed or built, and tools must be able to replace it.
const GENERATED: &[&str] = &[
    "node_modules",
    "site-packages",
    "__pycache__",
    ".venv",
    "venv",
    "target",
    "build",
    "dist",
    "_build",
    ".build",
    ".cache",
    ".tox",
    ".nox",
    ".next",
    ".terraform",
    "tmp",
];

/// What lies below the folder's own top, which [`at_top`] has.
#[derive(Default)]
pub struct Nested {
    pub places: Vec<PathBuf>,
    /// Whether there were more than can be protected.
    pub overflows: bool,
}

pub fn at_top(folder: &Path) -> impl Iterator<Item = PathBuf> {
    RUN_LATER.iter().map(|name| folder.join(name))
}

/// Whether this is a repository's own folder. What is committed goes there, so only a part of it is protected.
pub fn is_repository(place: &Path) -> bool {
    place.ends_with(".git") && !place.is_symlink() && place.join("HEAD").is_file()
}

pub fn nested(top: &Path) -> Nested {
    let mut places = search(top);
    // Git runs what a repository names without asking, as soon as an editor or a prompt looks at it.
    places.sort_by_key(|place| !place.ends_with(".git"));
    let overflows = places.len() > MOST_FOUND;
    places.truncate(MOST_FOUND);
    Nested { places, overflows }
}

/// The roots of the repositories, submodules and worktrees below a folder.
pub fn repositories_inside(top: &Path) -> Vec<PathBuf> {
    search(top).iter().filter(|place| place.ends_with(".git")).filter_map(|git| Some(git.parent()?.into())).collect()
}

fn search(top: &Path) -> Vec<PathBuf> {
    let mut places = Vec::new();
    let mut folders = VecDeque::from([top.to_owned()]);
    let mut room = MOST_SEEN;
    while let Some(folder) = folders.pop_front().filter(|_| room > 0) {
        for entry in folder.read_dir().into_iter().flatten().flatten().take(room) {
            room -= 1;
            let name = entry.file_name();
            if RUN_LATER.iter().any(|known| name == *known) {
                places.extend((folder != top).then(|| entry.path()));
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !GENERATED.iter().any(|known| name == *known)
            {
                folders.push_back(entry.path());
            }
        }
    }
    places
}
