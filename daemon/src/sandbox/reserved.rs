//! Keeps a command from creating what would make git or Horon run something later. Only what exists can be mounted
//! read-only, so an empty folder holds each missing name for as long as a command runs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base::policy::Project;
use parking_lot::Mutex;

/// How many commands rely on each placeholder. Removing one would lift its mount in all of them.
static PLACEHOLDERS: Mutex<BTreeMap<PathBuf, usize>> = Mutex::new(BTreeMap::new());

pub struct Reservation {
    placeholders: Vec<PathBuf>,
    /// This file would have git take its config and hooks from elsewhere. No placeholder for it is harmless, so it is
    /// removed if it appears.
    commondir: Option<PathBuf>,
}

impl Reservation {
    pub(super) fn new(project: &Project, needed: bool) -> Self {
        let common = project.git.as_ref().map(|git| &git.common).filter(|_| needed);
        let names = [".git", ".horon"].map(|name| project.root.join(name)).into_iter().filter(|_| needed);
        let mut held = PLACEHOLDERS.lock();
        // Where the daemon cannot create a name, neither can the command.
        let hold = |path: &PathBuf| {
            let is_ours = held.contains_key(path) || std::fs::create_dir(path).is_ok();
            is_ours.then(|| *held.entry(path.clone()).or_default() += 1).is_some()
        };
        Self {
            placeholders: names.chain(common.map(|git| git.join("hooks"))).filter(hold).collect(),
            commondir: common.map(|git| git.join("commondir")).filter(|file| file.symlink_metadata().is_err()),
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if self.commondir.as_ref().is_some_and(|file| std::fs::remove_file(file).is_ok()) {
            tracing::warn!("a command made a commondir file in a git folder, which is removed");
        }
        let mut held = PLACEHOLDERS.lock();
        for path in &self.placeholders {
            let users = held.remove(path).unwrap_or(1) - 1;
            if users > 0 {
                held.insert(path.clone(), users);
            } else {
                // This fails if the person has since put something into it.
                std::fs::remove_dir(path).ok();
            }
        }
    }
}
