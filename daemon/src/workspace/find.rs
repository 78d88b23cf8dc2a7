//! Finds a project's files by a fuzzy match on their paths or by how those end, and the folders that may be its packages.

mod file_list;
mod kept;
mod score;
mod stamp;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use self::file_list::{FOLDERS_A_THREAD, Folder, Root};
use self::score::Query;
use crate::io::environment::Environment;
use crate::io::global_ignore::GlobalIgnore;
use crate::io::threads::across_cores;

/// Somebody is typing, so a vast folder gets the best of what was reached by then.
const TIME_LIMIT: Duration = Duration::from_secs(3);
/// Packages lie near the top, and the project may be the user's whole home.
const PACKAGE_DEPTH: usize = 4;
const MOST_PACKAGES: usize = 2000;

/// The project's folders that are neither hidden nor ignored, but for `cwd` and those above it. The less deep come first.
pub fn packages(root: &Path, cwd: &Path, env: &Environment) -> Vec<PathBuf> {
    let global = GlobalIgnore::of(env);
    let is_searched = |entry: &ignore::DirEntry| {
        entry.file_type().is_some_and(|kind| kind.is_dir()) && entry.file_name() != "node_modules"
    };
    let started = Instant::now();
    let mut folders = Vec::new();
    for depth in 1..=PACKAGE_DEPTH {
        let walk = global.walk(root).max_depth(Some(depth)).filter_entry(is_searched).build();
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

/// A file that matches. The better one is the lesser.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Found {
    rank: Rank,
    path: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    score: Reverse<i32>,
    name_score: Reverse<Option<i32>>,
    length: usize,
}

/// Paths relative to `folder`, best first. Among equals, one whose name matches comes first, and then the shorter.
pub fn find(
    folder: &Path,
    env: &Environment,
    query: &str,
    limit: usize,
    is_shown: impl Fn(&Path) -> bool + Sync,
) -> Vec<String> {
    let query = Query::new(query);
    let is_shown = |path: &str| is_shown(&folder.join(path));
    let mut found = kept::with_list(&Root::new(folder, env), |list| {
        across_cores(&list.folders, FOLDERS_A_THREAD, |folders| best_in(folders, &query, limit, is_shown))
    });
    found.sort();
    found.into_iter().take(limit).map(|found| found.path).collect()
}

fn best_in(folders: &[Folder], query: &Query, limit: usize, is_shown: impl Fn(&str) -> bool) -> Vec<Found> {
    let start = query.start();
    let all_letters = start.missing();
    let mut in_folder = query.start();
    let mut in_name = query.start();
    let mut best = BinaryHeap::<Found>::new();
    let started = Instant::now();
    for folder in folders.iter().take_while(|_| started.elapsed() < TIME_LIMIT) {
        let missing = in_folder.read_after(&start, &folder.path).missing();
        for name in folder.names() {
            let letters = query.letters_in(name);
            if !letters.covers(missing) {
                continue;
            }
            let to_beat = best.peek().filter(|_| best.len() >= limit);
            let score = in_name.read_after(&in_folder, name).score().map(Reverse);
            let Some(score) = score.filter(|score| to_beat.is_none_or(|it| *score <= it.rank.score)) else { continue };
            let name_score = letters.covers(all_letters).then(|| in_name.read_after(&start, name).score());
            let rank =
                Rank { score, name_score: Reverse(name_score.flatten()), length: folder.path.len() + name.len() };
            if to_beat.is_some_and(|it| rank > it.rank) {
                continue;
            }
            let found = Found { rank, path: [&folder.path, name].concat() };
            // Judging a file is slow, so only one that would be among the best is judged.
            if to_beat.is_none_or(|it| found < *it) && is_shown(&found.path) {
                best.push(found);
            }
            if best.len() > limit {
                best.pop();
            }
        }
    }
    best.into_vec()
}

/// For each of these endings that the path of exactly one file has, that path, relative to `folder`. An ending is one
/// or more whole names.
pub fn by_ending<'a>(folder: &Path, env: &Environment, endings: &[&'a str]) -> HashMap<&'a str, String> {
    let mut found: HashMap<&str, (usize, String)> =
        endings.iter().map(|ending| (*ending, Default::default())).collect();
    let saw_all = kept::with_list(&Root::new(folder, env), |list| {
        for path in list.folders.iter().flat_map(|it| it.names().map(|name| [&it.path, name].concat())) {
            for start in [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1)) {
                if let Some((count, latest)) = found.get_mut(&path[start..]) {
                    *count += 1;
                    latest.clone_from(&path);
                }
            }
        }
        list.is_complete
    });
    found.into_iter().filter(|(_, (count, _))| saw_all && *count == 1).map(|(end, (_, path))| (end, path)).collect()
}
