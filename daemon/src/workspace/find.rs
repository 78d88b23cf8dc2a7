//! Finds a project's files by a fuzzy match on their paths or by how those end, and the folders that may be its packages.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ignore::WalkBuilder;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

/// Somebody is typing, so a vast folder gets the best of what was reached by then.
const TIME_LIMIT: Duration = Duration::from_secs(3);
/// Packages lie near the top, and the project may be the user's whole home.
const PACKAGE_DEPTH: usize = 4;
const MOST_PACKAGES: usize = 2000;

/// The project's folders that are neither hidden nor ignored, but for `cwd` and those above it. The less deep come first.
pub fn packages(root: &Path, cwd: &Path) -> Vec<PathBuf> {
    let is_searched = |entry: &ignore::DirEntry| {
        entry.file_type().is_some_and(|kind| kind.is_dir()) && entry.file_name() != "node_modules"
    };
    let started = Instant::now();
    let mut folders = Vec::new();
    for depth in 1..=PACKAGE_DEPTH {
        let walk = WalkBuilder::new(root).require_git(false).max_depth(Some(depth)).filter_entry(is_searched).build();
        let found =
            walk.take_while(|_| started.elapsed() < TIME_LIMIT).flatten().filter(|entry| entry.depth() == depth);
        let known = folders.len();
        folders.extend(found.map(ignore::DirEntry::into_path).take(MOST_PACKAGES - known));
        folders[known..].sort();
        if folders.len() == known {
            break;
        }
    }
    folders.retain(|folder| !cwd.starts_with(folder));
    folders
}

/// Paths relative to `folder`, best first. Among equals, one whose name matches comes first, and then the shorter.
pub fn find(folder: &Path, query: &str, limit: usize, is_shown: impl Fn(&Path) -> bool) -> Vec<String> {
    let pattern = Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    let (mut matcher, mut characters) = (Matcher::new(Config::DEFAULT.match_paths()), Vec::new());
    let mut score = |text: &str| pattern.score(Utf32Str::new(text, &mut characters), &mut matcher);
    let mut best = BinaryHeap::new();
    visit_files(folder, |path| {
        let Some(whole) = score(&path) else { return };
        let name = score(path.rsplit('/').next().unwrap_or_default());
        let found = (Reverse((whole, name)), path.len(), path);
        // Judging a file is slow, so only one that would be among the best is judged.
        let is_good = best.len() < limit || best.peek().is_some_and(|worst| found < *worst);
        if is_good && is_shown(&folder.join(&found.2)) {
            best.push(found);
        }
        if best.len() > limit {
            best.pop();
        }
    });
    best.into_sorted_vec().into_iter().map(|(.., path)| path).collect()
}

/// For each of these endings that the path of exactly one file has, that path, relative to `folder`. An ending is one
/// or more whole names.
pub fn by_ending<'a>(folder: &Path, endings: &[&'a str]) -> HashMap<&'a str, String> {
    let mut found: HashMap<&str, (usize, String)> =
        endings.iter().map(|ending| (*ending, Default::default())).collect();
    let saw_all = visit_files(folder, |path| {
        for start in [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1)) {
            if let Some((count, latest)) = found.get_mut(&path[start..]) {
                *count += 1;
                latest.clone_from(&path);
            }
        }
    });
    found.into_iter().filter(|(_, (count, _))| saw_all && *count == 1).map(|(end, (_, path))| (end, path)).collect()
}

/// Visits the files that git does not ignore, by their relative paths with `/`. Says whether there was time for all.
fn visit_files(folder: &Path, mut visit: impl FnMut(String)) -> bool {
    let walk = WalkBuilder::new(folder)
        .hidden(false)
        .require_git(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    let started = Instant::now();
    for entry in walk.take_while(|_| started.elapsed() < TIME_LIMIT).flatten() {
        let is_file =
            entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_symlink() && entry.path().is_file());
        if let Some(path) = entry.path().strip_prefix(folder).ok().and_then(Path::to_str).filter(|_| is_file) {
            visit(path.replace(std::path::MAIN_SEPARATOR, "/"));
        }
    }
    started.elapsed() < TIME_LIMIT
}
