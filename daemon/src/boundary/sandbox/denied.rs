//! Finds the files and folders that deny rules cover, as a mount can only stand on something that exists.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use base::policy::{Area, Denied, real_path, resolve};
use ignore::{WalkBuilder, WalkState};
use parking_lot::Mutex;

use super::Limits;

/// Bubblewrap takes 9,000 arguments, and slows down with each mount.
const MOST_PLACES: usize = 1500;
/// A glob is not looked for in installed packages. `*.pem` would take Python's list of authorities away, and
/// `*token*` a part of most parsers.
const INSTALLED: &[&str] = &["node_modules", "site-packages"];

impl Limits {
    /// What read rules cover in the project and the config's folders, and what they name outright.
    pub fn closed(&self) -> &BTreeSet<PathBuf> {
        self.closed.get_or_init(|| covered(&self.unreadable, self))
    }

    fn opened(&self) -> impl Iterator<Item = &PathBuf> {
        self.all_readable().chain(self.all_writable())
    }
}

/// The real paths that the rules name outright, and those in the opened folders that their globs match.
pub fn covered(denied: &Denied, limits: &Limits) -> BTreeSet<PathBuf> {
    let mut found: BTreeSet<PathBuf> = limits.opened().filter(|it| denied.covers(it).is_some()).cloned().collect();
    let mut walks = BTreeSet::new();
    for area in denied.areas() {
        if area.glob.is_none() {
            found.extend(denied.names(&area.base).map(|_| real_path(&area.base)));
        } else if limits.opened().any(|folder| area.base.starts_with(folder)) {
            walks.insert((&area.base, area.depth()));
        } else {
            walks.extend(limits.opened().filter(|folder| folder.starts_with(&area.base)).map(|folder| (folder, None)));
        }
    }
    walk_all(&walks, denied, found)
}

/// The same for reading, with the matches in whatever else a command sees.
pub fn closed_everywhere(limits: &Limits, is_visible: impl Fn(&Path) -> bool) -> BTreeSet<PathBuf> {
    let is_elsewhere = |area: &&Area| area.glob.is_some() && !limits.opened().any(|it| area.base.starts_with(it));
    let areas = limits.unreadable.areas().filter(is_elsewhere);
    let reachable = areas.filter(|area| area.depth().is_some() || is_visible(&area.base));
    walk_all(&reachable.map(|area| (&area.base, area.depth())).collect(), &limits.unreadable, limits.closed().clone())
}

/// Adds the matches in each folder, down to its depth, and leaves out what lies below another.
fn walk_all(
    walks: &BTreeSet<(&PathBuf, Option<usize>)>,
    denied: &Denied,
    found: BTreeSet<PathBuf>,
) -> BTreeSet<PathBuf> {
    let found = Mutex::new(found);
    for (folder, depth) in walks {
        let is_in_another = |(other, limit): &(&PathBuf, Option<usize>)| {
            limit.is_none() && folder.starts_with(other) && (other, limit) != (folder, depth)
        };
        if !walks.iter().any(is_in_another) {
            walk(folder, *depth, denied, &found);
        }
    }
    let found = found.into_inner();
    let is_topmost = |path: &&PathBuf| !path.ancestors().skip(1).any(|folder| found.contains(folder));
    found.iter().filter(is_topmost).cloned().collect()
}

fn walk(folder: &Path, depth: Option<usize>, denied: &Denied, found: &Mutex<BTreeSet<PathBuf>>) {
    WalkBuilder::new(folder).standard_filters(false).max_depth(depth).build_parallel().run(|| {
        Box::new(|entry| match entry {
            Ok(entry) if entry.file_name() == ".git" => WalkState::Skip,
            Ok(entry) if denied.names(entry.path()).is_some() => {
                found.lock().insert(resolve(folder, entry.path()));
                WalkState::Skip
            }
            Ok(entry) if entry.depth() > 0 && INSTALLED.iter().any(|name| entry.file_name() == *name) => {
                WalkState::Skip
            }
            _ => WalkState::Continue,
        })
    });
}

/// The folders above a covered path whose renaming would carry it out from under the rules.
pub fn fixed_folders<'a>(path: &'a Path, denied: &'a Denied) -> impl Iterator<Item = &'a Path> {
    path.ancestors().skip(1).filter(move |folder| {
        let renamed = folder.with_file_name("\u{1}").join(path.strip_prefix(folder).unwrap_or(path));
        denied.covers(&renamed).is_none()
    })
}

pub fn check_count(places: &BTreeSet<PathBuf>, denied: &Denied) -> io::Result<()> {
    if places.len() <= MOST_PLACES {
        return Ok(());
    }
    // A rule names its file in each repository, and most may have none.
    let places: Vec<&PathBuf> = places.iter().filter(|place| place.exists()).collect();
    match places.iter().skip(MOST_PLACES).find_map(|place| denied.names(place)) {
        None => Ok(()),
        Some(rule) => Err(io::Error::other(format!(
            "deny rules such as {rule} cover {} separate files, and the sandbox can guard {MOST_PLACES}. The user can \
             name their folder in the rule instead",
            places.len()
        ))),
    }
}
