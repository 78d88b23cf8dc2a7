//! Finds a project's files by a fuzzy match on their paths.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;
use std::time::{Duration, Instant};

use ignore::WalkBuilder;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

/// Somebody is typing, so a vast folder gets the best of what was reached by then.
const TIME_LIMIT: Duration = Duration::from_secs(3);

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
