//! The files below a folder that git does not ignore. An update looks at each folder's stamp, and reads again only the
//! folders that have changed and those on the way to them.

use std::collections::HashSet;
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

use ignore::{DirEntry, WalkBuilder};

use super::TIME_LIMIT;
use super::stamp::Stamp;
use crate::io::threads::across_cores;

/// A list with fewer entries is read afresh in a few milliseconds, so it need not rely on the file system's times.
const FEW_ENTRIES: usize = 2000;
/// A look for changes that takes longer than this is not repeated at each key.
const SLOW: Duration = Duration::from_millis(15);
/// What such a look found counts for so long, and so does a list that is not complete.
const RELIED_ON: Duration = Duration::from_secs(1);
/// A thread is worth starting for this many folders.
pub const FOLDERS_A_THREAD: usize = 500;

#[derive(Default)]
pub struct FileList {
    /// They are sorted by path, so those below a folder follow it.
    pub folders: Vec<Folder>,
    /// Whether there was time to reach all folders.
    pub is_complete: bool,
    rules_above: Option<Stamp>,
    relied_on_until: Option<Instant>,
}

pub struct Folder {
    /// It is relative, and each name in it is followed by `/`.
    pub path: String,
    /// Each file's name is followed by `/`.
    names: String,
    files: usize,
    links: Vec<Link>,
    stamp: Stamp,
    rules: Option<Stamp>,
}

/// What a link leads to can come and go without a change to the link's folder.
struct Link {
    name: String,
    is_file: bool,
}

/// How a folder differs from what is known of it.
enum Change {
    Entries,
    /// Its ignore files have changed, which bears on all that is below it.
    Rules,
}

impl FileList {
    pub fn update(&mut self, root: &Path) {
        let started = Instant::now();
        if self.relied_on_until.is_some_and(|until| started < until) {
            return;
        }
        let now = SystemTime::now();
        let rules_above = Stamp::of_rules_above(root, now);
        let has_same_rules = self.rules_above.replace(rules_above).is_some_and(|known| known.is_same(rules_above));
        let changed = if self.is_complete && has_same_rules && self.is_large() {
            self.find_changes(root, now)
        } else {
            self.folders.clear();
            vec![String::new()]
        };
        let is_slow = started.elapsed() > SLOW && self.is_large();
        if !changed.is_empty() {
            self.read(root, &changed, now);
        }
        self.relied_on_until = (is_slow || !self.is_complete).then(|| Instant::now() + RELIED_ON);
    }

    fn is_large(&self) -> bool {
        self.folders.iter().map(|folder| 1 + folder.files).sum::<usize>() >= FEW_ENTRIES
    }

    /// Gives the sorted paths of the folders that have changed, and forgets those whose rules are no longer the same.
    fn find_changes(&mut self, root: &Path, now: SystemTime) -> Vec<String> {
        let changes = across_cores(&self.folders, FOLDERS_A_THREAD, |folders| {
            folders.iter().filter_map(|it| it.change(root, now).map(|change| (it.path.clone(), change))).collect()
        });
        let new_rules = changes.iter().filter(|(_, change)| matches!(change, Change::Rules));
        let new_rules = outermost(new_rules.map(|(path, _)| path));
        if !new_rules.is_empty() {
            self.folders.retain(|folder| !is_within(&folder.path, &new_rules));
        }
        changes.into_iter().map(|(path, _)| path).collect()
    }

    /// Walks from the root, and passes by each known folder that has nothing of `changed` in it.
    fn read(&mut self, root: &Path, changed: &[String], now: SystemTime) {
        let holds_change = |path: &String| {
            changed.get(changed.partition_point(|other| other < path)).is_some_and(|next| next.starts_with(path))
        };
        let unchanged = outermost(self.folders.iter().map(|folder| &folder.path).filter(|path| !holds_change(path)));
        let unchanged: HashSet<String> = unchanged.into_iter().collect();
        let (pass_by, passed) = mpsc::channel();
        let top = root.to_owned();
        let is_entered = move |entry: &DirEntry| match folder_path(&top, entry) {
            _ if entry.file_name() == ".git" => false,
            Some(path) if unchanged.contains(&path) => {
                pass_by.send(path).ok();
                false
            }
            Some(_) => true,
            None => entry.file_name().to_str().is_some(),
        };
        let walk = WalkBuilder::new(root).hidden(false).require_git(false).filter_entry(is_entered).build();
        let started = Instant::now();
        let read = gather(root, walk.take_while(|_| started.elapsed() < TIME_LIMIT).flatten(), now);
        self.is_complete = started.elapsed() < TIME_LIMIT;

        let mut passed: Vec<String> = passed.try_iter().collect();
        passed.sort();
        self.folders.retain(|folder| is_within(&folder.path, &passed));
        self.folders.extend(read);
        self.folders.sort_by(|one, other| one.path.cmp(&other.path));
        self.folders.shrink_to_fit();
    }
}

impl Folder {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.split_terminator('/')
    }

    fn new(path: String, on_disk: &Path, now: SystemTime) -> Self {
        let stamp = Stamp::of(&[on_disk], now);
        Self { path, names: String::new(), files: 0, links: Vec::new(), stamp, rules: Stamp::of_rules_in(on_disk, now) }
    }

    fn add(&mut self, entry: &DirEntry) {
        let Some((name, kind)) = entry.file_name().to_str().zip(entry.file_type()) else { return };
        let is_file = kind.is_file() || kind.is_symlink() && entry.path().is_file();
        if kind.is_symlink() {
            self.links.push(Link { name: name.to_owned(), is_file });
        }
        if is_file {
            self.names.extend([name, "/"]);
            self.files += 1;
        }
    }

    fn change(&self, root: &Path, now: SystemTime) -> Option<Change> {
        let on_disk = root.join(self.path.trim_end_matches('/'));
        let has_same_entries = self.stamp.is_same(Stamp::of(&[&on_disk], now))
            && self.links.iter().all(|link| on_disk.join(&link.name).is_file() == link.is_file);
        if has_same_entries && self.rules.is_none() {
            return None;
        }
        let has_same_rules = match (self.rules, Stamp::of_rules_in(&on_disk, now)) {
            (Some(known), Some(found)) => known.is_same(found),
            (known, found) => known.is_none() && found.is_none(),
        };
        if has_same_rules { (!has_same_entries).then_some(Change::Entries) } else { Some(Change::Rules) }
    }
}

/// Sorts the entries of a depth-first walk into their folders.
fn gather(root: &Path, entries: impl Iterator<Item = DirEntry>, now: SystemTime) -> Vec<Folder> {
    let mut open: Vec<Folder> = Vec::new();
    let mut done = Vec::new();
    for entry in entries {
        done.extend(open.drain(entry.depth().min(open.len())..));
        match (folder_path(root, &entry), open.last_mut()) {
            (Some(path), _) => open.push(Folder::new(path, entry.path(), now)),
            (None, Some(folder)) => folder.add(&entry),
            (None, None) => {}
        }
    }
    done.append(&mut open);
    done.iter_mut().for_each(|folder| folder.names.shrink_to_fit());
    done
}

/// None unless the entry is a folder whose path is text.
fn folder_path(root: &Path, entry: &DirEntry) -> Option<String> {
    if entry.depth() == 0 {
        return Some(String::new());
    }
    entry.file_type().filter(|kind| kind.is_dir())?;
    Some([&entry.path().strip_prefix(root).ok()?.to_str()?.replace(MAIN_SEPARATOR, "/"), "/"].concat())
}

/// Of these sorted folders, the ones that lie in no other.
fn outermost<'a>(paths: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for path in paths {
        if found.last().is_none_or(|last| !path.starts_with(last)) {
            found.push(path.clone());
        }
    }
    found
}

/// Whether a folder is, or lies in, one of `tops`. Those are sorted, and none of them lies in another.
fn is_within(path: &String, tops: &[String]) -> bool {
    tops[..tops.partition_point(|top| top <= path)].last().is_some_and(|top| path.starts_with(top))
}
