//! Takes the lines that only denied files have out of a command's output, whichever program printed them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bstr::ByteSlice;
use harness_api::Failure;
use ignore::WalkBuilder;

use super::stored::Tracked;
use super::topmost;
use crate::boundary::permissions::Boundary;
use crate::io::environment::Environment;
use crate::io::files::{self, Document};
use crate::io::global_ignore::GlobalIgnore;
use crate::workspace::git::Repository;
use crate::workspace::git::command::fields;

const NOTICE: &str = "[withheld by a deny rule]";
/// A shorter line would be found in too much that has nothing to do with it.
const SHORTEST: usize = 6;
/// A folder with more files holds dependencies or generated code, whose lines are everybody's.
const MOST_IN_A_FOLDER: usize = 200;
const LARGEST_FILE: u64 = 4 << 20;
const DENIED_BUDGET: u64 = 16 << 20;
const OPEN_BUDGET: u64 = 64 << 20;
const MOST_OPEN_FILES: usize = 20_000;
/// How much of an unfinished line is held back.
const LONGEST_HELD: usize = LARGEST_FILE as usize;

/// Lines as hashes, which are taken from the end: programs put a sign, a name or a number before what they quote.
#[derive(Default)]
struct Lines {
    whole: HashSet<u64>,
    /// Of their last few bytes, to pass over most other lines quickly.
    endings: HashSet<u64>,
}

/// Where each ending of a line begins, and its hash, from the shortest that counts. A run of spaces and tabs counts as
/// one space, as a terminal turns the one into the other.
fn endings(line: &str) -> impl Iterator<Item = (usize, u64)> {
    let bytes = line.trim_end().as_bytes();
    let is_blank = |at: usize| matches!(bytes[at], b' ' | b'\t');
    let counted = (0..bytes.len()).rev().filter(move |at| !(is_blank(*at) && is_blank(at + 1)));
    let hashes = counted.scan(0xcbf2_9ce4_8422_2325_u64, move |hash, at| {
        let byte = if is_blank(at) { b' ' } else { bytes[at] };
        *hash = (*hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        Some((at, *hash))
    });
    hashes.skip(SHORTEST - 1)
}

impl Lines {
    fn add(&mut self, bytes: &[u8]) {
        let Some(document) = Document::decode(bytes) else { return };
        for line in document.text().lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric)) {
            self.endings.extend(endings(line).next().map(|(_, hash)| hash));
            self.whole.extend(endings(line).last().map(|(_, hash)| hash));
        }
    }

    /// Forgets the lines that a file has which the model may read.
    fn subtract(&mut self, bytes: &[u8]) {
        for line in bytes.to_str_lossy().lines() {
            while let Some((_, hash)) = self.find(line) {
                self.whole.remove(&hash);
            }
        }
    }

    /// Where the longest known line begins that this one ends with, and its hash.
    fn find(&self, line: &str) -> Option<(usize, u64)> {
        endings(line).next().filter(|(_, ending)| self.endings.contains(ending))?;
        let (start, hash) = endings(line).filter(|(_, hash)| self.whole.contains(hash)).last()?;
        Some((line.floor_char_boundary(start), hash))
    }
}

#[derive(Clone, Default)]
pub struct Filter {
    lines: Option<Arc<Lines>>,
    held: String,
}

impl Filter {
    /// For a text that is whole.
    pub fn apply(mut self, text: String) -> String {
        self.push(text) + &self.finish()
    }

    /// Takes another's lines, and keeps what it holds back.
    pub fn renew(&mut self, newer: Self) {
        self.lines = newer.lines;
    }

    /// Gives the lines that are complete.
    pub fn push(&mut self, more: String) -> String {
        if self.lines.is_none() && self.held.is_empty() {
            return more;
        }
        let complete = more.rfind('\n').map(|at| self.held.len() + at + 1);
        self.held += &more;
        self.release(complete.unwrap_or(if self.held.len() > LONGEST_HELD { self.held.len() } else { 0 }))
    }

    /// Gives what was held back.
    pub fn finish(&mut self) -> String {
        self.release(self.held.len())
    }

    fn release(&mut self, length: usize) -> String {
        let mut shown = String::with_capacity(length);
        for line in self.held[..length].split_inclusive('\n') {
            match self.lines.as_ref().and_then(|lines| lines.find(line)) {
                Some((start, _)) => shown.extend([&line[..start], NOTICE, &line[line.trim_end().len()..]]),
                None => shown += line,
            }
        }
        self.held.drain(..length);
        shown
    }
}

/// The lines, and what they were read from.
#[derive(Default)]
pub struct Cache {
    sources: Sources,
    filter: Filter,
}

#[derive(Clone, Default, PartialEq)]
struct Sources {
    objects: BTreeSet<String>,
    files: BTreeMap<PathBuf, (u64, Option<SystemTime>)>,
}

impl Cache {
    pub async fn filter(
        &mut self,
        repository: Option<&Repository>,
        stored: &[Tracked],
        on_disk: &BTreeSet<PathBuf>,
        boundary: &Boundary,
        env: &Environment,
    ) -> Result<Filter, Failure> {
        let files = on_disk.iter().flat_map(|place| files_in(place)).collect();
        let sources = Sources { objects: objects_of(stored, boundary), files };
        if sources != self.sources {
            let lines = learn(repository, &sources, boundary, env).await?;
            let filter = Filter { lines: (!lines.whole.is_empty()).then(|| Arc::new(lines)), held: String::new() };
            *self = Self { sources, filter };
        }
        Ok(self.filter.clone())
    }
}

fn files_in(place: &Path) -> Vec<(PathBuf, (u64, Option<SystemTime>))> {
    let walk =
        WalkBuilder::new(place).standard_filters(false).filter_entry(|entry| entry.file_name() != ".git").build();
    let files = walk.flatten().filter_map(|entry| {
        let metadata = entry.metadata().ok().filter(|metadata| metadata.is_file())?;
        Some((entry.into_path(), (metadata.len(), metadata.modified().ok())))
    });
    let files: Vec<_> = files.take(MOST_IN_A_FOLDER + 1).collect();
    if files.len() > MOST_IN_A_FOLDER { Vec::new() } else { files }
}

fn objects_of(stored: &[Tracked], boundary: &Boundary) -> BTreeSet<String> {
    let mut by_place: BTreeMap<PathBuf, (BTreeSet<&Path>, Vec<&String>)> = BTreeMap::new();
    for file in stored {
        let (paths, objects) = by_place.entry(topmost(&file.path, &boundary.limits.unreadable)).or_default();
        paths.insert(&file.path);
        objects.push(&file.object);
    }
    let small = by_place.into_values().filter(|(paths, _)| paths.len() <= MOST_IN_A_FOLDER);
    small.flat_map(|(_, objects)| objects).cloned().collect()
}

/// The lines of the denied files, less those that the project's other files have too.
async fn learn(
    repository: Option<&Repository>,
    sources: &Sources,
    boundary: &Boundary,
    env: &Environment,
) -> Result<Lines, Failure> {
    let mut lines = Lines::default();
    let mut tracked = None;
    if let Some(repository) = repository {
        repository.small_contents(&sources.objects).await?.iter().for_each(|bytes| lines.add(bytes));
        tracked = repository.all_tracked().await.ok();
    }
    read_each(sources.files.keys().cloned(), DENIED_BUDGET, |bytes| lines.add(bytes));
    if !lines.whole.is_empty() {
        // Without git, the files that no ignore file leaves out count.
        let open = tracked.unwrap_or_else(|| {
            let walk = GlobalIgnore::of(env).walk(&boundary.paths().project.root).hidden(false).build();
            walk.flatten().take(MOST_OPEN_FILES).map(ignore::DirEntry::into_path).collect()
        });
        let open = open.into_iter().filter(|file| boundary.withholds(file).is_none());
        read_each(open, OPEN_BUDGET, |bytes| lines.subtract(bytes));
    }
    Ok(lines)
}

fn read_each(files: impl Iterator<Item = PathBuf>, mut budget: u64, mut visit: impl FnMut(&[u8])) {
    for file in files {
        if let Ok(Some(bytes)) = files::load(&file, LARGEST_FILE.min(budget)) {
            budget = budget.saturating_sub(bytes.len() as u64);
            visit(&bytes);
        }
    }
}

impl Repository {
    async fn all_tracked(&self) -> Result<Vec<PathBuf>, Failure> {
        let listing = self.git.bytes(&["ls-files", "-z"], b"").await?;
        Ok(fields(&listing).take(MOST_OPEN_FILES).map(|name| self.path(name)).collect())
    }

    /// The smallest of the objects that fit the budget.
    async fn small_contents(&self, objects: &BTreeSet<String>) -> Result<Vec<Vec<u8>>, Failure> {
        let sizes = self.sizes(&Vec::from_iter(objects)).await?;
        let sized = sizes.into_iter().zip(objects).filter_map(|(size, id)| Some((size?, id)));
        let mut wanted = Vec::new();
        let mut total = 0;
        for (size, id) in sized.collect::<BTreeSet<(u64, _)>>() {
            total += size;
            if size <= LARGEST_FILE && total <= DENIED_BUDGET {
                wanted.push(id);
            }
        }
        self.contents(&wanted).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_split_anywhere_loses_just_the_lines_that_no_open_file_has() {
        let mut lines = Lines::default();
        lines.add("  salary: 90 000 €\r\nimport os\n}\nlast words".as_bytes());
        lines.subtract(b"import os\n");
        let filter = Filter { lines: Some(Arc::new(lines)), held: String::new() };
        let output = "-  salary: 90 000 €\n+import os\n}\nHEAD:a:4:last words";
        for (at, _) in output.char_indices() {
            let mut filter = filter.clone();
            let shown = filter.push(output[..at].into()) + &filter.push(output[at..].into()) + &filter.finish();
            assert_eq!(shown, format!("-  {NOTICE}\n+import os\n}}\nHEAD:a:4:{NOTICE}"), "at {at}");
        }
    }
}
