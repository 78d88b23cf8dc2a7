//! The files below a folder that git does not ignore. An update looks at each folder's stamp, and reads again only the
//! folders that have changed and those on the way to them.

use std::collections::HashSet;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

use base::policy::real_path;
use ignore::DirEntry;

use super::TIME_LIMIT;
use super::stamp::Stamp;
use crate::io::environment::Environment;
use crate::io::global_ignore::GlobalIgnore;
use crate::io::threads::across_cores;
use crate::workspace::restore::disk::{self, OpenFolder, Stat};

/// A list with fewer entries is read afresh in a few milliseconds, so it need not rely on the file system's times.
const FEW_ENTRIES: usize = 2000;
/// A look for changes that takes longer than this is not repeated at each key.
const SLOW: Duration = Duration::from_millis(15);
/// What such a look found counts for so long, and so does a list that is not complete.
const RELIED_ON: Duration = Duration::from_secs(1);
/// A thread is worth starting for this many folders.
pub const FOLDERS_A_THREAD: usize = 500;
/// For this many folders side by side it pays to open the one above, so that the system need not walk each whole path.
const FEWEST_SIBLINGS: usize = 4;

/// What a list is of. Clients with different global ignore files see different files in one folder.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root {
    folder: PathBuf,
    global: GlobalIgnore,
}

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

impl Root {
    pub fn new(folder: &Path, env: &Environment) -> Self {
        Self { folder: real_path(folder), global: GlobalIgnore::of(env) }
    }
}

impl FileList {
    pub fn update(&mut self, root: &Root) {
        let started = Instant::now();
        if self.relied_on_until.is_some_and(|until| started < until) {
            return;
        }
        let now = SystemTime::now();
        let rules_above = Stamp::of_rules_above(&root.folder, &root.global, now);
        let has_same_rules = self.rules_above.replace(rules_above).is_some_and(|known| known.is_same(rules_above));
        let changed = if self.is_complete && has_same_rules && self.is_large() {
            self.find_changes(&root.folder, now)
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
            let siblings = folders.chunk_by(|one, other| one.parent() == other.parent());
            siblings.flat_map(|siblings| changes_among(siblings, root, now)).collect()
        });
        let new_rules = changes.iter().filter(|(_, change)| matches!(change, Change::Rules));
        let new_rules = outermost(new_rules.map(|(path, _)| path));
        if !new_rules.is_empty() {
            self.folders.retain(|folder| !is_within(&folder.path, &new_rules));
        }
        changes.into_iter().map(|(path, _)| path).collect()
    }

    /// Walks from the root, and passes by each known folder that has nothing of `changed` in it.
    fn read(&mut self, root: &Root, changed: &[String], now: SystemTime) {
        let holds_change = |path: &String| {
            changed.get(changed.partition_point(|other| other < path)).is_some_and(|next| next.starts_with(path))
        };
        let unchanged = outermost(self.folders.iter().map(|folder| &folder.path).filter(|path| !holds_change(path)));
        let unchanged: HashSet<String> = unchanged.into_iter().collect();
        let (pass_by, passed) = mpsc::channel();
        let top = root.folder.clone();
        let is_entered = move |entry: &DirEntry| match folder_path(&top, entry) {
            _ if entry.file_name() == ".git" => false,
            Some(path) if unchanged.contains(&path) => {
                pass_by.send(path).ok();
                false
            }
            Some(_) => true,
            None => entry.file_name().to_str().is_some(),
        };
        let walk = root.global.walk(&root.folder).hidden(false).filter_entry(is_entered).build();
        let started = Instant::now();
        let read = gather(&root.folder, walk.take_while(|_| started.elapsed() < TIME_LIMIT).flatten(), now);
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
        let stamp = Stamp::of_folder(disk::stat(on_disk).ok(), now);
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

    /// The path of the folder above, in the same form. The root has none.
    fn parent(&self) -> Option<&str> {
        let own = self.path.strip_suffix('/')?;
        Some(&own[..own.rfind('/').map_or(0, |at| at + 1)])
    }

    /// `found` is the folder as it is now.
    fn change(&self, root: &Path, found: Option<Stat>, now: SystemTime) -> Option<Change> {
        let is_untouched = self.stamp.fits(found);
        if is_untouched && self.links.is_empty() && self.rules.is_none() {
            return None;
        }
        let on_disk = on_disk(root, &self.path);
        let has_same_entries =
            is_untouched && self.links.iter().all(|link| on_disk.join(&link.name).is_file() == link.is_file);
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

/// Those of these folders that have changed. All lie in the same one.
fn changes_among(siblings: &[Folder], root: &Path, now: SystemTime) -> Vec<(String, Change)> {
    let parent = siblings.first().and_then(Folder::parent).filter(|_| siblings.len() >= FEWEST_SIBLINGS);
    let opened = parent.and_then(|parent| OpenFolder::new(&on_disk(root, parent)).ok());
    let stat = |path: &str| match parent.zip(opened.as_ref()) {
        Some((parent, opened)) => opened.stat(&path.as_bytes()[parent.len()..path.len() - 1]),
        None => disk::stat(&on_disk(root, path)),
    };
    let change = |it: &Folder| it.change(root, stat(&it.path).ok(), now).map(|change| (it.path.clone(), change));
    siblings.iter().filter_map(change).collect()
}

fn on_disk(root: &Path, folder: &str) -> PathBuf {
    root.join(folder.trim_end_matches('/'))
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
