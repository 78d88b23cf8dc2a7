//! Follows a line's `cd` commands, to tell whether it stays in the project.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use super::Site;
use crate::policy::{Resolved, expand_home, tidied};

// Beyond one of these, there is no telling where the shell is. They bound the work of looking at folders.
const MOST_CHANGES: usize = 32;
const MOST_FOLDERS: usize = 64;
const LONGEST_PATH: usize = 1024;

/// Where a `cd` may lead, from the nearest to the furthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Destination {
    /// The session's folder or the project's root, by its own name.
    Start,
    Subfolder,
    /// One in the project that has another repository's config.
    NestedRepository,
    Elsewhere,
}

pub struct Folders<'a> {
    site: &'a Site<'a>,
    /// Each folder that the shell may be in, as a `cd` can fail or hold in a subshell alone. Empty if there is no telling.
    possible: BTreeSet<PathBuf>,
    changes: usize,
}

impl<'a> Folders<'a> {
    pub fn new(site: &'a Site<'a>) -> Self {
        Self { site, possible: [site.cwd.to_owned()].into(), changes: 0 }
    }

    /// Whether a path's text puts it in the project, wherever the shell is.
    pub fn in_project(&self, path: &str) -> bool {
        let is_inside = |folder: &PathBuf| tidied(&folder.join(path)).starts_with(self.site.project);
        !path.starts_with(['~', '-']) && !self.possible.is_empty() && self.possible.iter().all(is_inside)
    }

    /// `is_awaited` says that the rest of the line runs only after this `cd` has worked.
    pub fn change(&mut self, arguments: &[Option<String>], is_awaited: bool) -> Destination {
        self.changes += 1;
        let mut reached = self.reached_by(arguments);
        if self.changes > MOST_CHANGES || reached.iter().any(|folder| folder.as_os_str().len() > LONGEST_PATH) {
            reached.clear();
        }
        let furthest = reached.iter().map(|folder| self.destination(folder)).max().unwrap_or(Destination::Elsewhere);
        if is_awaited || reached.is_empty() {
            self.possible.clear();
        }
        self.possible.extend(reached);
        if self.possible.len() > MOST_FOLDERS {
            self.possible.clear();
        }
        furthest
    }

    fn reached_by(&self, arguments: &[Option<String>]) -> BTreeSet<PathBuf> {
        let [Some(path)] = arguments else { return BTreeSet::new() };
        // In quotes, a tilde is a folder's name.
        let readings = [expand_home(path, self.site.user), path.into()];
        if path.starts_with('-') || readings[0].to_string_lossy().starts_with('~') {
            return BTreeSet::new();
        }
        self.possible.iter().flat_map(|folder| readings.iter().map(|path| folder.join(path))).collect()
    }

    fn destination(&self, folder: &Path) -> Destination {
        let Site { cwd, project, .. } = *self.site;
        // Merely looking at a share makes Windows sign in to its host.
        if folder.components().next() != project.components().next() {
            return Destination::Elsewhere;
        }
        if folder == cwd || folder == project {
            return Destination::Start;
        }
        let Resolved { links, end } = Resolved::of(folder);
        // After a link, the shell and the system do not agree on where `..` leads.
        let is_ambiguous = !links.is_empty() && folder.components().any(|part| part == Component::ParentDir);
        if is_ambiguous || !end.starts_with(project) {
            Destination::Elsewhere
        } else if end.ancestors().take_while(|folder| !cwd.starts_with(folder)).any(is_repository) {
            Destination::NestedRepository
        } else {
            Destination::Subfolder
        }
    }
}

/// Whether git, where the line starts, would find a repository other than the project's.
pub fn starts_in_other_repository(site: &Site<'_>) -> bool {
    let is_unprotected =
        |folder: &&Path| folder.starts_with(site.project) && !(site.is_repository && *folder == site.project);
    site.cwd.ancestors().take_while(is_unprotected).any(is_repository)
}

/// A bare repository has no `.git`, and an empty `.git` folder only holds that name.
fn is_repository(folder: &Path) -> bool {
    folder.join(".git").is_file()
        || [".git/HEAD", "HEAD"].iter().any(|name| folder.join(name).symlink_metadata().is_ok())
}
