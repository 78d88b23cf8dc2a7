//! Decides what taking some changes back has to do to the files as they are now. It touches none of them, and plans
//! nothing for a path that the changes did not touch.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::coverage::LARGEST_FILE;
use super::disk::{self, Kind, Stat};
use super::examine::examine;
use super::net_change::NetChange;
use super::node::{Change, Node, Reason, Uncovered, is_folder, mode, same, same_content, skipped};
use super::objects::Objects;
use super::packed::PackedRefs;
use super::tree::Leaf;
use super::{Error, git, worktrees};
use crate::io::files::{self, LARGEST_EDITABLE};
use crate::workspace::content_id::ContentId;

#[derive(Default)]
pub struct Plan {
    /// From what is there now to what should be.
    pub changes: BTreeMap<PathBuf, Change>,
    /// How the files were when they were looked at.
    pub seen: HashMap<PathBuf, Stat>,
    /// The paths that somebody else has changed.
    pub conflicts: Vec<PathBuf>,
    /// What stays as it is, because there is no copy of it.
    pub left: Vec<Uncovered>,
}

struct Planner<'a> {
    plan: Plan,
    objects: &'a Objects<'a>,
    /// Whether a path and all above it are folders, and none a link.
    is_real: HashMap<PathBuf, bool>,
    /// The folders that are to go.
    going: HashSet<PathBuf>,
    /// All paths that are to go, by their spelling in lower case.
    leaving: HashMap<String, PathBuf>,
    /// The paths in git folders that the net changes name.
    in_git: HashSet<PathBuf>,
    packed: PackedRefs,
}

pub fn make(net_changes: Vec<NetChange>, objects: &Objects) -> Result<Plan, Error> {
    let changes = || net_changes.iter().map(|net| &net.change);
    let leaving = changes().filter(|it| it.after.is_none()).map(|it| (lower_case(&it.path), it.path.clone())).collect();
    let going = changes().filter(|it| is_folder(it.before) && !is_folder(it.after)).map(|it| it.path.clone()).collect();
    let in_git = changes().filter(|it| it.git).map(|it| it.path.clone()).collect();
    let mut planner = Planner {
        plan: Plan::default(),
        objects,
        is_real: HashMap::new(),
        going,
        leaving,
        in_git,
        packed: PackedRefs::default(),
    };
    for net in net_changes {
        let path = net.change.path.clone();
        planner.add(net).map_err(|source| Error::Io { path, source })?;
    }
    let folders = planner.plan.changes.values().rev().filter(|it| is_folder(it.before) && !is_folder(it.after));
    for path in folders.map(|change| change.path.clone()).collect::<Vec<_>>() {
        planner.check_emptied(&path).map_err(|source| Error::Io { path, source })?;
    }
    Ok(planner.plan)
}

impl Planner<'_> {
    fn add(&mut self, NetChange { change, has_gap, repacks }: NetChange) -> io::Result<()> {
        if self.is_left(&change) {
            return Ok(());
        }
        let Change { path, before: mut expected, after: mut target, git, packed: was_packed } = change;
        let found = match expected {
            None if self.is_other_spelling(&path) => None,
            // An object that git has written anew may be compressed differently, and is as good.
            None | Some(Node::Object { .. }) => self.observe(&path, git, None)?,
            Some(_) => self.observe(&path, git, target)?,
        };
        let packed = if git { self.packed.value(&path) } else { None };
        // What the path amounts to, which for a ref without a file is its packed value.
        let mut state = found;
        if !repacks {
            state = found.or_else(|| self.ref_file(packed.as_ref()));
            expected = expected.or_else(|| self.ref_file(was_packed.as_ref()));
        }
        if !repacks && target.is_none() && packed != was_packed {
            target = self.ref_file(was_packed.as_ref());
            if target.is_none() {
                self.plan.left.push(Uncovered { path, reason: Reason::Packed });
                return Ok(());
            }
        }
        let is_of_one_kind = is_folder(found) == is_folder(target);
        // A mode that the changes did not set is the person's.
        if let Some(own) = mode(found).filter(|_| is_of_one_kind && mode(expected) == mode(target)) {
            target = target.map(|node| node.with_mode(own));
        }
        if same(found, target) || same(state, target) || expected.is_none() && is_folder(found) && is_folder(target) {
            return Ok(());
        }
        let is_harmless = match target {
            Some(Node::Folder { .. }) => found.is_none() || is_folder(found),
            Some(Node::Object { .. }) => found.is_none(),
            _ => false,
        };
        let is_in_use =
            || git && target.is_none() && worktrees::is_checked_out(&path, |head| self.in_git.contains(head));
        if !is_harmless && (has_gap || !is_as_expected(state, expected) || is_in_use()) {
            self.plan.conflicts.push(path.clone());
            // Not even force destroys what cannot be had back.
            if let Some(reason) = self.lacks_copy(&path, found) {
                self.plan.left.push(Uncovered { path, reason });
                return Ok(());
            }
        }
        if target.is_some() {
            self.make_way(&path, git)?;
        }
        self.plan.changes.insert(path.clone(), Change { packed, ..Change::new(path, found, target, git) });
        Ok(())
    }

    /// Whether the path stays as it is, whatever is there.
    fn is_left(&mut self, Change { path, before: expected, after: target, git, .. }: &Change) -> bool {
        if self.plan.left.last().is_some_and(|left| path.starts_with(&left.path)) {
            return true;
        }
        if let Some(reason) = skipped(*target).or(skipped(*expected).filter(|_| target.is_none())) {
            self.plan.left.extend((reason != Reason::BuildOutput).then(|| Uncovered { path: path.clone(), reason }));
            return true;
        }
        // Later commits may build on an object, so it goes only with its repository.
        *git && target.is_none() && git::object_folder(path).is_some_and(|folder| !self.going.contains(folder))
    }

    /// What is at the path now. Its content is kept, so that overwriting it can be taken back in turn. If `like` is one
    /// of git's objects, only the very same bytes count as that.
    fn observe(&mut self, path: &Path, git: bool, like: Option<Node>) -> io::Result<Option<Node>> {
        if !path.parent().is_some_and(|parent| self.is_real_folder(parent)) {
            return Ok(None);
        }
        let Some(stat) = files::if_present(disk::stat(path))? else { return Ok(None) };
        self.plan.seen.insert(path.to_owned(), stat);
        let object = like.filter(|node| matches!(node, Node::Object { .. }));
        let known = object.map(|node| Leaf { stamp: 0, node, is_kept: true });
        // A command may have taken the owner's right to read it.
        let is_closed = stat.kind == Kind::File && stat.mode & 0o400 == 0;
        let _granted = is_closed.then(|| disk::grant(path, 0o400));
        let node = match stat.kind {
            Kind::Folder => Some(Node::Folder { mode: stat.mode }),
            Kind::Other => Some(Node::Skipped(Reason::Unreadable)),
            Kind::File | Kind::Link => examine(path, stat, git, known, self.objects).map(|leaf| leaf.node),
        };
        let node = node.map(|node| if is_closed { node.with_mode(stat.mode) } else { node });
        // The file tools change larger files than a scan keeps.
        if skipped(node) == Some(Reason::TooLarge) && stat.size <= LARGEST_EDITABLE {
            let content = files::load(path, LARGEST_EDITABLE)?;
            return Ok(content.map(|content| Node::File { id: ContentId::of(&content), mode: stat.mode }));
        }
        Ok(node)
    }

    fn ref_file(&self, value: Option<&String>) -> Option<Node> {
        let content = value?.as_bytes();
        let id = ContentId::of(content);
        // If there is no room, the restore fails for the lack of it.
        self.objects.keep(id, content);
        Some(Node::File { id, mode: 0o644 })
    }

    fn lacks_copy(&self, path: &Path, found: Option<Node>) -> Option<Reason> {
        let is_large = self.plan.seen.get(path).is_some_and(|stat| stat.size > LARGEST_FILE);
        let is_unkept = found?.content().is_some_and(|id| !self.objects.has(id));
        skipped(found).or(is_unkept.then_some(if is_large { Reason::TooLarge } else { Reason::NoRoom }))
    }

    /// Whether the path is there only because the file system ignores case, as after `mv readme README` on macOS.
    fn is_other_spelling(&self, path: &Path) -> bool {
        let inode = |path: &Path| disk::stat(path).ok().map(|stat| stat.inode);
        self.leaving.get(&lower_case(path)).is_some_and(|other| inode(other) == inode(path))
    }

    fn is_real_folder(&mut self, path: &Path) -> bool {
        if let Some(known) = self.is_real.get(path) {
            return *known;
        }
        let is_real = path.parent().is_none_or(|parent| {
            self.is_real_folder(parent) && disk::stat(path).is_ok_and(|stat| stat.kind == Kind::Folder)
        });
        self.is_real.insert(path.to_owned(), is_real);
        is_real
    }

    /// Sees to it that the path's folder will be there. Through a link, it would be a place that nobody permitted.
    fn make_way(&mut self, path: &Path, git: bool) -> io::Result<()> {
        let Some(parent) = path.parent() else { return Ok(()) };
        if self.plan.changes.get(parent).is_some_and(|change| is_folder(change.after)) || self.is_real_folder(parent) {
            return Ok(());
        }
        if self.observe(parent, false, None)?.is_some() {
            return Err(io::Error::other(format!("{} is now a link or a file, not a folder", parent.display())));
        }
        self.make_way(parent, git)?;
        let after = Some(Node::Folder { mode: 0o755 });
        self.plan.changes.insert(parent.to_owned(), Change::new(parent.to_owned(), None, after, git));
        Ok(())
    }

    /// A folder that has gained other files stays.
    fn check_emptied(&mut self, folder: &Path) -> io::Result<()> {
        let Some(Change { after, git, .. }) = self.plan.changes.get(folder).cloned() else { return Ok(()) };
        let mut is_emptied = true;
        for entry in folder.read_dir()? {
            let path = entry?.path();
            if self.plan.changes.get(&path).is_some_and(|change| change.after.is_none()) {
                continue;
            }
            let goes_too =
                git::is_passing(&path) || git::object_folder(&path).is_some_and(|it| self.going.contains(it));
            if git && goes_too {
                self.sweep(path)?;
            } else if git && git::folder_of(&path).is_some_and(|repository| self.going.contains(repository)) {
                // Somebody has worked in a repository that is to go.
                self.plan.conflicts.push(path.clone());
                self.sweep(path)?;
            } else {
                is_emptied = false;
            }
        }
        match (is_emptied, after) {
            (true, _) => {}
            (false, None) => drop(self.plan.changes.remove(folder)),
            (false, Some(_)) => return Err(io::Error::other("a folder with other files in it is there now")),
        }
        Ok(())
    }

    fn sweep(&mut self, path: PathBuf) -> io::Result<()> {
        let before = self.observe(&path, true, None)?;
        if is_folder(before) {
            files::list(&path).into_iter().try_for_each(|below| self.sweep(below))?;
        }
        self.plan.changes.insert(path.clone(), Change::new(path, before, None, true));
        Ok(())
    }
}

fn is_as_expected(found: Option<Node>, expected: Option<Node>) -> bool {
    match expected {
        Some(Node::Skipped(Reason::Unreadable)) => mode(found).is_some_and(|mode| mode & 0o400 == 0),
        _ => skipped(found).is_none() && same_content(found, expected),
    }
}

fn lower_case(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}
