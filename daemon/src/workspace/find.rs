//! Finds a project's files by a fuzzy match on their paths, and the folders that may be its packages.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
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
pub fn find(folder: &Path, query: &str, limit: usize) -> Vec<String> {
    let pattern = Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    let (mut matcher, mut characters) = (Matcher::new(Config::DEFAULT.match_paths()), Vec::new());
    let mut score = |text: &str| pattern.score(Utf32Str::new(text, &mut characters), &mut matcher);
    let walk = WalkBuilder::new(folder)
        .hidden(false)
        .require_git(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    let (started, mut best) = (Instant::now(), BinaryHeap::new());
    for entry in walk.take_while(|_| started.elapsed() < TIME_LIMIT).flatten() {
        let is_file =
            entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_symlink() && entry.path().is_file());
        let Some(path) = entry.path().strip_prefix(folder).ok().and_then(Path::to_str).filter(|_| is_file) else {
            continue;
        };
        let path = path.replace(std::path::MAIN_SEPARATOR, "/");
        if let Some(whole) = score(&path) {
            let name = score(&entry.file_name().to_string_lossy());
            best.push((Reverse((whole, name)), path.len(), path));
            if best.len() > limit {
                best.pop();
            }
        }
    }
    best.into_sorted_vec().into_iter().map(|(.., path)| path).collect()
}
