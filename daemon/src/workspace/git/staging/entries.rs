//! Asks git which files differ, in which area, and between which contents.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path};

use bstr::ByteSlice;
use harness_api::{DiffBase, Failure, GitArea};

use crate::workspace::git::Repository;
use crate::workspace::git::command::fields;
use crate::workspace::git::differences::mode::ABSENT;
use crate::workspace::git::differences::{Difference, Side};

/// Git takes the paths to look at only as arguments. With more bytes of them than this, it looks at everything.
const LONGEST_PATHSPECS: usize = 16 << 10;

/// What a commit or the index holds at a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stored {
    pub mode: String,
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum After {
    Absent,
    Stored(Stored),
    /// The file on the disk, with the mode that git would give it.
    Working(String),
    Untracked,
}

pub struct Entry {
    /// From the root. It ends in `/` for a repository inside this one.
    pub path: Vec<u8>,
    pub area: GitArea,
    pub before: Option<Stored>,
    pub after: After,
}

impl Entry {
    pub fn stored_after(&self) -> Option<&Stored> {
        if let After::Stored(stored) = &self.after { Some(stored) } else { None }
    }

    /// The modes before and after, where git names them.
    pub fn modes(&self) -> [Option<&str>; 2] {
        let after = match &self.after {
            After::Stored(Stored { mode, .. }) | After::Working(mode) => Some(mode.as_str()),
            After::Absent | After::Untracked => None,
        };
        [self.before.as_ref().map(|stored| stored.mode.as_str()), after]
    }
}

impl Repository {
    /// With `only`, the entries at or under those absolute paths.
    pub(super) async fn entries(&self, against: DiffBase, only: Option<&[String]>) -> Result<Vec<Entry>, Failure> {
        let pathspecs = only.and_then(|paths| pathspecs(&self.root, paths));
        if pathspecs.as_ref().is_some_and(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let pathspecs: Vec<&str> = pathspecs.iter().flatten().map(String::as_str).collect();
        let mut entries = match against {
            DiffBase::Head => self.status_entries(&pathspecs).await?,
            DiffBase::Branch => {
                let (committed, uncommitted) =
                    tokio::try_join!(self.committed_entries(&pathspecs), self.status_entries(&pathspecs))?;
                net_changes(committed, uncommitted)
            }
        };
        if let Some(only) = only {
            let asked: HashSet<&Path> = only.iter().map(Path::new).collect();
            entries.retain(|entry| Path::new(&self.name_of(entry)).ancestors().any(|path| asked.contains(path)));
        }
        Ok(entries)
    }

    /// The path as clients know it.
    pub(super) fn name_of(&self, entry: &Entry) -> String {
        self.path(&entry.path).to_string_lossy().into_owned()
    }

    async fn status_entries(&self, pathspecs: &[&str]) -> Result<Vec<Entry>, Failure> {
        let options = ["--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"];
        let status = self.git.bytes(&[&["status"], &options[..], &["--"], pathspecs].concat(), b"").await?;
        Ok(fields(&status).flat_map(parse_status).collect())
    }

    /// What the branch's commits have changed since it left its base.
    async fn committed_entries(&self, pathspecs: &[&str]) -> Result<Vec<Entry>, Failure> {
        let Some(start) = self.fork_point().await? else { return Ok(Vec::new()) };
        let arguments = ["diff-tree", "-r", "-z", "--raw", "--no-renames", &start, "HEAD", "--"];
        let listing = self.git.bytes(&[&arguments, pathspecs].concat(), b"").await?;
        let stored = |side: Side| side.exists().then_some(Stored { mode: side.mode, id: side.object });
        let entry = |Difference { path, before, after }| {
            let after = stored(after).map_or(After::Absent, After::Stored);
            Entry { path, area: GitArea::Branch, before: stored(before), after }
        };
        Ok(Difference::parse_all(&listing).into_iter().map(entry).collect())
    }
}

/// Leaves out what is not in the working tree. None if the paths cannot be named to git.
fn pathspecs(root: &Path, paths: &[String]) -> Option<Vec<String>> {
    let name =
        |part: Component| if let Component::Normal(name) = part { name.to_str().map(str::to_owned) } else { None };
    let relative = |path: &String| -> Option<String> {
        let names: Option<Vec<String>> = Path::new(path).strip_prefix(root).ok()?.components().map(name).collect();
        names.map(|names| names.join("/")).filter(|path| !path.contains('\0'))
    };
    let inside: Vec<String> = paths.iter().filter_map(relative).collect();
    // A name that is not UTF-8 comes back from a client with the replacement character in it.
    let is_nameable = |path: &String| !path.is_empty() && !path.contains(char::REPLACEMENT_CHARACTER);
    let pathspecs: Vec<String> = inside.iter().map(|path| format!(":(literal){path}")).collect();
    let fits = pathspecs.iter().map(String::len).sum::<usize>() <= LONGEST_PATHSPECS;
    (fits && inside.iter().all(is_nameable)).then_some(pathspecs)
}

/// One line of `git status --porcelain=v2`. A file that is partly staged gives two entries.
fn parse_status(line: &[u8]) -> Vec<Entry> {
    let parts = |count: usize| line.splitn_str(count, " ").collect::<Vec<_>>();
    let entry = |path: &[u8], area, before, after| Entry { path: path.to_vec(), area, before, after };
    let working = |mode: &[u8]| match mode == ABSENT.as_bytes() {
        true => After::Absent,
        false => After::Working(mode.to_str_lossy().into_owned()),
    };
    if let Some(path) = line.strip_prefix(b"? ") {
        return vec![entry(path, GitArea::Unstaged, None, After::Untracked)];
    }
    if let [b"u", _, _, _, our_mode, _, file_mode, _, ours, _, path] = parts(11)[..] {
        return vec![entry(path, GitArea::Conflicted, stored(our_mode, ours), working(file_mode))];
    }
    let [b"1", &[in_index, in_file], _, head_mode, index_mode, file_mode, head, index, path] = parts(9)[..] else {
        return Vec::new();
    };
    let index = stored(index_mode, index);
    let staged = index.clone().map_or(After::Absent, After::Stored);
    let staged = (in_index != b'.').then(|| entry(path, GitArea::Staged, stored(head_mode, head), staged));
    let unstaged = (in_file != b'.').then(|| entry(path, GitArea::Unstaged, index, working(file_mode)));
    staged.into_iter().chain(unstaged).collect()
}

fn stored(mode: &[u8], id: &[u8]) -> Option<Stored> {
    let [mode, id] = [mode, id].map(|text| text.to_str_lossy().into_owned());
    (mode != ABSENT).then_some(Stored { mode, id })
}

/// Joins each path's steps into one, from its first content to its last. Git lists them in that order.
fn net_changes(committed: Vec<Entry>, uncommitted: Vec<Entry>) -> Vec<Entry> {
    let mut net: BTreeMap<Vec<u8>, Entry> = BTreeMap::new();
    for step in committed.into_iter().chain(uncommitted) {
        let after = step.after.clone();
        net.entry(step.path.clone()).or_insert(Entry { area: GitArea::Branch, ..step }).after = after;
    }
    let differs = |entry: &Entry| entry.before.clone().map_or(After::Absent, After::Stored) != entry.after;
    net.into_values().filter(differs).collect()
}
