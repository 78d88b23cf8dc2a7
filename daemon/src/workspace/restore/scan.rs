//! Brings a tree up to date with the disk, keeps every new content, and lists what differed. A file whose stamp is as
//! before is not opened, and a folder whose stamp is as before is not listed.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use bstr::{ByteSlice, ByteVec};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::coverage::{Level, is_a_rule};
use super::disk::{self, Kind, OpenFolder, Stat};
use super::examine::{examine, skipped};
use super::git;
use super::node::{self, Change, Node, Reason, Uncovered, same};
use super::objects::Objects;
use super::tree::{Entry, Folder, Item, Leaf};
use crate::boundary::sandbox;
use crate::io::files;
use crate::io::global_ignore::GlobalIgnore;
use crate::io::threads::in_own_pool;

pub const MOST_ENTRIES: usize = 500_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// What was covered stays covered and what was not stays so, or a new ignore rule would look like a deletion.
    ListChanges,
    /// The same, where nobody wants the list.
    Refresh,
    /// Asks again what is covered.
    Rejudge,
}

pub struct Scan<'a> {
    objects: &'a Objects<'a>,
    /// Horon's home, which a project may hold.
    home: &'a Path,
    global: &'a GlobalIgnore,
    purpose: Purpose,
    entries: AtomicUsize,
    is_altered: AtomicBool,
    rules_changed: AtomicBool,
    changes: Mutex<Vec<Change>>,
    uncovered: Mutex<Vec<Uncovered>>,
}

pub struct Findings {
    /// They are sorted by path.
    pub changes: Vec<Change>,
    pub uncovered: Vec<Uncovered>,
    /// Whether the tree differs from what it was, if only in a stamp.
    pub is_altered: bool,
    pub rules_changed: bool,
    pub is_too_large: bool,
}

impl<'a> Scan<'a> {
    pub fn new(objects: &'a Objects<'a>, home: &'a Path, global: &'a GlobalIgnore, purpose: Purpose) -> Self {
        Self {
            objects,
            home,
            global,
            purpose,
            entries: AtomicUsize::new(0),
            is_altered: AtomicBool::new(false),
            rules_changed: AtomicBool::new(false),
            changes: Mutex::default(),
            uncovered: Mutex::default(),
        }
    }

    pub fn top(&self, path: &Path, in_git: bool, folder: &mut Folder) {
        let level = Level::top(path.to_owned(), in_git, self.global);
        match files::if_present(disk::stat(path)) {
            Ok(Some(stat)) if stat.kind == Kind::Folder => in_own_pool(|| self.folder(&level, folder, &stat)),
            Ok(_) => {
                self.all_gone(path, in_git, std::mem::take(&mut folder.entries));
                folder.stamp = 0;
            }
            Err(_) => self.not_covered(path.to_owned(), Reason::Unreadable),
        }
    }

    pub fn finish(self) -> Findings {
        let mut changes = self.changes.into_inner();
        let mut uncovered = self.uncovered.into_inner();
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        uncovered.sort_by(|one, other| (one.reason, &one.path).cmp(&(other.reason, &other.path)));
        Findings {
            changes,
            uncovered,
            is_altered: self.is_altered.into_inner(),
            rules_changed: self.rules_changed.into_inner(),
            is_too_large: self.entries.into_inner() > MOST_ENTRIES,
        }
    }

    fn folder(&self, level: &Level, folder: &mut Folder, stat: &Stat) {
        folder.mode = stat.mode;
        let opened = OpenFolder::new(&level.path).and_then(|open| {
            if folder.stamp != stat.stamp() {
                self.list(level, folder, stat)?;
            }
            Ok(open)
        });
        let Ok(open) = opened else { return self.not_covered(level.path.clone(), Reason::Unreadable) };
        if self.entries.fetch_add(folder.entries.len(), Relaxed) + folder.entries.len() > MOST_ENTRIES {
            return;
        }
        // Git's objects come first, so that no content is copied which is among them.
        let git = folder.entries.binary_search_by(|entry| entry.name[..].cmp(b".git")).ok();
        if let Some(at) = git {
            self.entry(level, &open, &mut folder.entries[at]);
        }
        let others = folder.entries.par_iter_mut().enumerate().filter(|(at, _)| Some(*at) != git);
        others.for_each(|(_, entry)| self.entry(level, &open, entry));
    }

    /// Gives the folder an entry for each name that it has now.
    fn list(&self, level: &Level, folder: &mut Folder, stat: &Stat) -> std::io::Result<()> {
        let stamp = stat.settled_stamp(disk::now());
        let names = level.path.read_dir()?.map(|entry| Ok(Vec::from_os_str_lossy(&entry?.file_name())[..].into()));
        let mut names = names.collect::<std::io::Result<Vec<Box<[u8]>>>>()?;
        names.sort_unstable();
        let mut old = std::mem::replace(&mut folder.entries, Vec::with_capacity(names.len())).into_iter().peekable();
        let mut gone = Vec::new();
        for name in names {
            gone.extend(std::iter::from_fn(|| old.next_if(|entry| entry.name < name)));
            folder.entries.push(old.next_if(|entry| entry.name == name).unwrap_or(Entry { name, item: Item::Nothing }));
        }
        gone.extend(old);
        self.all_gone(&level.path, level.in_git, gone);
        folder.stamp = stamp;
        Ok(())
    }

    fn entry(&self, level: &Level, open: &OpenFolder, entry: &mut Entry) {
        let path = || level.path.join(entry.name.to_path_lossy());
        let before = entry.item.node();
        let stat = match files::if_present(open.stat(&entry.name)) {
            Ok(stat) => stat.filter(|stat| stat.kind != Kind::Other),
            Err(_) => return self.not_covered(path(), Reason::Unreadable),
        };
        let replacement = match (&mut entry.item, stat) {
            (Item::Leaf(leaf), Some(stat)) if self.still_holds(leaf, &stat) => None,
            (item, Some(stat)) if stat.kind == Kind::Folder => self.subfolder(&level.below(path()), item, &stat),
            (item, Some(stat)) => Some(self.file(level, &path(), item, stat).map_or(Item::Nothing, Item::Leaf)),
            (Item::Nothing, None) => return,
            (_, None) => Some(Item::Nothing),
        };
        let mut was_touched = false;
        if let Some(item) = replacement {
            match (std::mem::replace(&mut entry.item, item), &entry.item) {
                (Item::Folder(old), Item::Nothing) => self.all_gone(&path(), is_git(level, &entry.name), old.entries),
                (Item::Folder(old), _) if stat.is_some_and(|stat| stat.kind != Kind::Folder) => {
                    self.all_gone(&path(), is_git(level, &entry.name), old.entries);
                }
                (Item::Leaf(old), Item::Leaf(new)) => {
                    was_touched = old.stamp != new.stamp && node::skipped(before).is_some();
                    self.is_altered.fetch_or(old.is_kept != new.is_kept, Relaxed);
                }
                _ => {}
            }
        }
        let after = entry.item.node();
        if was_touched || !same(before, after) {
            self.rules_changed.fetch_or(is_a_rule(&entry.name, level.in_git), Relaxed);
            self.note(|| Change::new(path(), before, after, is_git(level, &entry.name)));
        }
        match &entry.item {
            Item::Leaf(Leaf { node: Node::Skipped(reason), .. }) => self.not_covered(path(), *reason),
            Item::Leaf(leaf) if !leaf.is_kept => self.not_covered(path(), Reason::NoRoom),
            _ => {}
        }
    }

    fn still_holds(&self, leaf: &Leaf, stat: &Stat) -> bool {
        let is_current = match leaf.node {
            Node::Object { .. } => leaf.stamp == stat.identity(),
            Node::Skipped(_) if self.purpose == Purpose::Rejudge => false,
            Node::Skipped(Reason::IgnoredFolder | Reason::TooDeep) => stat.kind == Kind::Folder,
            Node::Skipped(Reason::BuildOutput) => (leaf.stamp == 0) == (stat.kind == Kind::Folder),
            _ => leaf.stamp == stat.stamp(),
        };
        is_current && (leaf.is_kept || !self.objects.has_room_for(stat.size))
    }

    /// Scans a folder, and gives its new item if it needs another.
    fn subfolder(&self, level: &Level, item: &mut Item, stat: &Stat) -> Option<Item> {
        let is_new = !matches!(item, Item::Folder(_));
        if is_new && sandbox::is_placeholder(&level.path) {
            return Some(Item::Nothing);
        }
        if is_new || self.purpose == Purpose::Rejudge {
            let reason = if level.path == self.home { Some(Reason::BuildOutput) } else { level.skips_itself() };
            // An ignore rule that a command adds must not take the cover from a folder.
            if let Some(reason) = reason.filter(|reason| is_new || *reason != Reason::IgnoredFolder) {
                return Some(Item::Leaf(Leaf { stamp: 0, ..skipped(reason, stat) }));
            }
        }
        if let Item::Folder(folder) = item {
            self.folder(level, folder, stat);
            return None;
        }
        if OpenFolder::new(&level.path).is_err() {
            return Some(Item::Leaf(skipped(Reason::Unreadable, stat)));
        }
        let mut folder = Box::<Folder>::default();
        self.folder(level, &mut folder, stat);
        Some(Item::Folder(folder))
    }

    fn file(&self, level: &Level, path: &Path, item: &Item, stat: Stat) -> Option<Leaf> {
        if files::is_staged(path) || level.in_git && git::is_passing(path) {
            return None;
        }
        let known = if let Item::Leaf(leaf) = item { Some(*leaf) } else { None };
        let is_covered = known.is_some_and(|leaf| !matches!(leaf.node, Node::Skipped(_)));
        let reason = if is_covered { None } else { level.skips_file(path, stat.size) };
        match reason {
            Some(reason) => Some(skipped(reason, &stat)),
            None => examine(path, stat, level.in_git, known, self.objects),
        }
    }

    fn all_gone(&self, folder: &Path, in_git: bool, entries: Vec<Entry>) {
        for Entry { name, item } in entries {
            let Some(before) = item.node() else { continue };
            let path = folder.join(name.to_path_lossy());
            let git = in_git || &name[..] == b".git";
            self.rules_changed.fetch_or(is_a_rule(&name, in_git), Relaxed);
            if let Item::Folder(below) = item {
                self.all_gone(&path, git, below.entries);
            }
            self.note(|| Change::new(path, Some(before), None, git));
        }
    }

    fn note(&self, change: impl FnOnce() -> Change) {
        self.is_altered.store(true, Relaxed);
        if self.purpose != Purpose::ListChanges {
            return;
        }
        let mut change = change();
        let unless = |node: Option<Node>, reasons: &[Reason]| {
            node.filter(|_| node::skipped(node).is_none_or(|reason| !reasons.contains(&reason)))
        };
        change.before = unless(change.before, &[Reason::BuildOutput]);
        let is_noise = [Reason::BuildOutput, Reason::IgnoredFolder, Reason::IgnoredFile];
        if change.before.is_some() || unless(change.after, &is_noise).is_some() {
            self.changes.lock().push(change);
        }
    }

    fn not_covered(&self, path: PathBuf, reason: Reason) {
        if reason != Reason::BuildOutput {
            self.uncovered.lock().push(Uncovered { path, reason });
        }
    }
}

fn is_git(level: &Level, name: &[u8]) -> bool {
    level.in_git || name == b".git"
}
