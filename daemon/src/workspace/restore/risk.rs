//! Finds what a command would plainly destroy that no restore point could bring back.

use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use base::policy::{Reaches, Target, expand_home, real_path};
use globset::GlobBuilder;

use super::disk::{self, Kind};
use super::git::Index;
use super::node::{Reason, Uncovered};
use super::tracker::Scope;
use super::{Points, coverage, point};
use crate::io::files;

/// How many paths one pattern is expanded to.
const MOST_MATCHES: usize = 20_000;

impl Points {
    /// The reason to ask first, if there is one.
    pub fn at_risk(&self, scope: &Scope, user: Option<&Path>, cwd: &Path, targets: &[Target]) -> Option<String> {
        let tops = || [Some(&*scope.root), scope.git_outside()].into_iter().flatten();
        let mut doomed: Vec<(PathBuf, &Target)> = Vec::new();
        for target in targets {
            let mut paths = expand(&cwd.join(expand_home(&target.path, user)), target.is_pattern);
            paths.retain(|path| tops().any(|top| overlaps(path, top)));
            doomed.extend(paths.into_iter().filter_map(|path| Some((hit(path, target)?, target))));
        }
        if doomed.is_empty() {
            return None;
        }
        let uncovered = match self.prepared(scope, user) {
            Ok(mut locked) => {
                let (tracker, _) = locked.tracker(scope);
                tracker.checked = tracker.uncovered.iter().all(|it| it.reason != Reason::NoRoom).then(Instant::now);
                tracker.uncovered.clone()
            }
            Err(why) => {
                let (path, _) = doomed.iter().find(|(path, _)| !coverage::is_always_built(path))?;
                let path = if path.starts_with(&scope.root) { path } else { &scope.root };
                return Some(format!(
                    "It destroys files at {}, and no restore point covers that: {why}.",
                    path.display()
                ));
            }
        };
        let needs_index = doomed.iter().any(|(_, target)| target.reaches.is_by_git());
        let index = needs_index.then(|| Index::of(&scope.root)).flatten();
        let mut lost: Vec<Uncovered> = Vec::new();
        for (path, target) in &doomed {
            for it in uncovered.iter().filter(|it| overlaps(path, &it.path)) {
                let path = if path.starts_with(&it.path) { path } else { &it.path };
                let found = Uncovered { path: path.clone(), reason: it.reason };
                if lost.len() < 100 && is_reached(&found, target, &scope.root, index.as_ref()) && !lost.contains(&found)
                {
                    lost.push(found);
                }
            }
        }
        lost.retain(|it| it.reason == Reason::NoRoom || !self.scratch.holds(&it.path));
        lost.sort_by(|one, other| one.path.cmp(&other.path));
        (!lost.is_empty())
            .then(|| format!("It destroys what no restore point covers. {}", point::sentences(&lost).join(" ")))
    }
}

fn overlaps(one: &Path, other: &Path) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

/// The path whose content would go, if there is any.
fn hit(path: PathBuf, target: &Target) -> Option<PathBuf> {
    let stat = disk::stat(&path).ok()?;
    match (&target.reaches, stat.kind) {
        (Reaches::Content, Kind::Link) => hit(dunce::canonicalize(path).ok()?, target),
        (Reaches::Content, Kind::File) => (stat.size > 0).then_some(path),
        (Reaches::Content, _) | (Reaches::File, Kind::Folder) => None,
        (_, Kind::Folder) => path.read_dir().map_or(true, |mut entries| entries.next().is_some()).then_some(path),
        _ => Some(path),
    }
}

fn is_reached(found: &Uncovered, target: &Target, root: &Path, index: Option<&Index>) -> bool {
    let Uncovered { path, reason } = found;
    if coverage::is_always_built(path) {
        return false;
    }
    let relative = path.strip_prefix(root).unwrap_or(path);
    let is_ignored = matches!(reason, Reason::IgnoredFile | Reason::IgnoredFolder);
    let is_in_git = || relative.iter().any(|part| part == ".git");
    let is_untracked = || !is_in_git() && !index.is_some_and(|index| index.tracks(relative));
    match &target.reaches {
        Reaches::Content | Reaches::File | Reaches::All => true,
        Reaches::Named(pattern) => holds_name(path, pattern),
        Reaches::Untracked => !is_ignored && is_untracked(),
        Reaches::UntrackedAndIgnored => is_untracked(),
        // What git has stored needs no room, so a tracked file that lacked room has been changed.
        Reaches::Modified if *reason == Reason::NoRoom => index.is_some_and(|index| index.tracks(relative)),
        Reaches::Modified => {
            index.zip(disk::stat(path).ok()).is_some_and(|(index, stat)| index.may_differ(relative, &stat))
        }
    }
}

/// Whether something other than build output at or below `path` has a name that fits.
fn holds_name(path: &Path, pattern: &str) -> bool {
    let Ok(glob) = GlobBuilder::new(pattern).case_insensitive(true).build() else { return true };
    let glob = glob.compile_matcher();
    let walk = ignore::WalkBuilder::new(path).standard_filters(false).build();
    let mut entries = walk.flatten().take(MOST_MATCHES);
    entries.any(|entry| glob.is_match(entry.file_name()) && !coverage::is_always_built(entry.path()))
}

/// The real paths that a shell would make of a word. A link at the end is not followed.
fn expand(word: &Path, is_pattern: bool) -> Vec<PathBuf> {
    let mut paths = vec![PathBuf::new()];
    for part in word.components() {
        let text = part.as_os_str().to_string_lossy();
        let is_glob = is_pattern && matches!(part, Component::Normal(_)) && text.contains(['*', '?', '[', '{']);
        let Some(glob) = is_glob.then(|| GlobBuilder::new(&text).build().ok()).flatten() else {
            paths.iter_mut().for_each(|path| path.push(part));
            continue;
        };
        let glob = glob.compile_matcher();
        let fits = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default();
            glob.is_match(name) && (text.starts_with(['.', '{']) || !name.as_encoded_bytes().starts_with(b"."))
        };
        paths = paths.iter().flat_map(|folder| files::list(folder)).filter(fits).take(MOST_MATCHES).collect();
    }
    let real = |path: PathBuf| match path.parent().zip(path.file_name()) {
        Some((folder, name)) => real_path(folder).join(name),
        None => real_path(&path),
    };
    paths.into_iter().map(real).collect()
}
