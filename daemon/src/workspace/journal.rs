//! Makes the file tools' changes, and holds their contents in memory, so that they can be shown and undone whatever
//! room the disk has. Every change checks under its files' locks that they are still what it expects, and is made to all
//! of them or to none.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, io};

use parking_lot::Mutex;
use session_store::record::FileDiff;

use super::content_id::ContentId;
use crate::io::files::{self, LARGEST_EDITABLE, load};

/// The bytes that one journal may hold, and all together. The oldest edits go first, and the latest always stays.
#[derive(Clone, Copy)]
struct Budget {
    each: usize,
    total: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self { each: 64 << 20, total: 256 << 20 }
    }
}

/// What one call does to one real path. None is a file that does not exist.
pub struct FileWrite {
    /// It has the path, and is kept so that it never has to be worked out again.
    pub diff: FileDiff,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    /// For a new file, if they are not the usual ones.
    pub permissions: Option<fs::Permissions>,
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// It has the file's position among those of the edit.
    #[error("Something else has changed the file.")]
    Conflict(usize),
    #[error("{cause} Undoing the rest failed too, so check these files: {}.", files.join("; "))]
    HalfDone { cause: Box<Self>, files: Vec<String> },
    #[error("Cannot write {}: {source}.", path.display())]
    Io { path: PathBuf, source: io::Error },
}

#[derive(Clone)]
pub struct Content {
    pub id: ContentId,
    pub bytes: Arc<Vec<u8>>,
}

#[derive(Clone)]
pub struct Edit {
    pub call: String,
    pub turn: u64,
    pub files: Vec<FileEdit>,
    journal: u64,
}

#[derive(Clone)]
pub struct FileEdit {
    pub diff: Arc<FileDiff>,
    pub before: Option<Content>,
    pub after: Option<Content>,
    permissions: Option<fs::Permissions>,
}

/// What has been done to one file, with what it takes to reverse that.
enum Done {
    /// It has the folders that were made for it, deepest first.
    Created(Vec<PathBuf>),
    Replaced,
    Removed(files::SetAside),
}

/// The edits of all sessions, oldest first.
#[derive(Default)]
pub struct Journals {
    edits: Mutex<VecDeque<Edit>>,
    budget: Budget,
    opened: AtomicU64,
}

/// One session's part of them.
pub struct Journal {
    all: Arc<Journals>,
    number: u64,
    /// Where a backup goes that cannot go beside its file.
    spare: PathBuf,
}

impl Journals {
    pub fn open(self: &Arc<Self>, spare: PathBuf) -> Journal {
        Journal { all: self.clone(), number: self.opened.fetch_add(1, Ordering::Relaxed), spare }
    }
}

impl Journal {
    pub fn is_empty(&self) -> bool {
        !self.all.edits.lock().iter().any(|edit| edit.journal == self.number)
    }

    /// Names a change's contents. One that is held already is shared.
    pub fn prepare(&self, call: String, turn: u64, writes: Vec<FileWrite>) -> Edit {
        let intern = |mut bytes: Vec<u8>| {
            let id = ContentId::of(&bytes);
            bytes.shrink_to_fit();
            Content { id, bytes: self.find(id).unwrap_or_else(|| Arc::new(bytes)) }
        };
        let file = |FileWrite { diff, before, after, permissions }| FileEdit {
            diff: Arc::new(diff),
            before: before.map(intern),
            after: after.map(intern),
            permissions,
        };
        Edit { call, turn, files: writes.into_iter().map(file).collect(), journal: self.number }
    }

    /// Makes the edit, provided that each file still is its `before`. Gives the folders that it made.
    pub fn apply(&self, edit: Edit) -> Result<Vec<PathBuf>, WriteError> {
        let folders = self.write(&edit)?;
        let mut edits = self.all.edits.lock();
        edits.push_back(edit);
        let is_own = |edit: &Edit| edit.journal == self.number;
        while size(edits.iter().filter(|edit| is_own(edit))) > self.all.budget.each
            && let Some(oldest) = edits.iter().position(is_own).filter(|at| at + 1 < edits.len())
        {
            edits.remove(oldest);
        }
        while edits.len() > 1 && size(edits.iter()) > self.all.budget.total {
            edits.pop_front();
        }
        Ok(folders)
    }

    pub fn content(&self, id: ContentId) -> Option<Vec<u8>> {
        self.find(id).map(|bytes| bytes.to_vec())
    }

    /// Oldest first.
    pub fn edits(&self) -> Vec<Edit> {
        self.all.edits.lock().iter().filter(|edit| edit.journal == self.number).cloned().collect()
    }

    pub fn clear(&self) {
        self.all.edits.lock().retain(|edit| edit.journal != self.number);
    }

    fn find(&self, id: ContentId) -> Option<Arc<Vec<u8>>> {
        let edits = self.all.edits.lock();
        edits
            .iter()
            .rev()
            .flat_map(Edit::contents)
            .find(|content| content.id == id)
            .map(|content| content.bytes.clone())
    }

    fn write(&self, edit: &Edit) -> Result<Vec<PathBuf>, WriteError> {
        let _lock = files::lock(edit.files.iter().map(|file| file.diff.path.as_path()));
        let mut in_order: Vec<(usize, &FileEdit)> = edit.files.iter().enumerate().collect();
        // Removals come last, so that a crash cannot catch a moved file under neither of its names.
        in_order.sort_by_key(|(_, file)| file.after.is_none());
        // Each is checked again in its turn, as two of them may be one file with two names.
        in_order.iter().skip(1).try_for_each(|(position, file)| file.check(file.before.as_ref(), *position))?;
        let mut done = Vec::new();
        for (position, file) in in_order {
            let checked = file.check(file.before.as_ref(), position);
            match checked.and_then(|()| file.make(&self.spare).map_err(|error| file.failed(error))) {
                Ok(step) => done.push((file, step)),
                Err(cause) => return Err(self.reverse(done, cause)),
            }
        }
        Ok(done
            .into_iter()
            .flat_map(|(_, step)| if let Done::Created(made) = step { made } else { Vec::new() })
            .collect())
    }

    fn reverse(&self, done: Vec<(&FileEdit, Done)>, cause: WriteError) -> WriteError {
        let mut files = Vec::new();
        for (file, step) in done.into_iter().rev() {
            if let Err(error) = file.reverse(step, &self.spare) {
                files.push(format!("{} ({error})", file.diff.path.display()));
            }
        }
        if files.is_empty() { cause } else { WriteError::HalfDone { cause: cause.into(), files } }
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        self.clear();
    }
}

impl FileEdit {
    /// Fails unless the file holds `expected`. `position` is its place in the edit.
    fn check(&self, expected: Option<&Content>, position: usize) -> Result<(), WriteError> {
        let path = &self.diff.path;
        // Writing through a link that has appeared would reach a file that nobody permitted.
        if base::policy::real_path(path) != *path {
            return Err(self.failed(io::Error::other("a link now stands in its path")));
        }
        let now = load(path, LARGEST_EDITABLE).map_err(|error| self.failed(error))?;
        if now.as_ref() == expected.map(|it| &*it.bytes) { Ok(()) } else { Err(WriteError::Conflict(position)) }
    }

    fn make(&self, spare: &Path) -> io::Result<Done> {
        let path = &self.diff.path;
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => {
                files::replace(path, &before.bytes, &after.bytes, spare).map(|()| Done::Replaced)
            }
            (None, Some(after)) => create(path, &after.bytes, self.permissions.clone()).map(Done::Created),
            (_, None) => files::SetAside::new(path).map(Done::Removed),
        }
    }

    fn reverse(&self, done: Done, spare: &Path) -> io::Result<()> {
        let path = &self.diff.path;
        self.check(self.after.as_ref(), 0).map_err(io::Error::other)?;
        match (done, self.before.as_ref().zip(self.after.as_ref())) {
            (Done::Removed(aside), _) => aside.put_back(),
            // A folder stays if somebody has put something else into it.
            (Done::Created(folders), _) => fs::remove_file(path).map(|()| remove_folders(&folders)),
            (Done::Replaced, contents) => {
                contents.map_or(Ok(()), |(before, after)| files::replace(path, &after.bytes, &before.bytes, spare))
            }
        }
    }

    fn failed(&self, source: io::Error) -> WriteError {
        WriteError::Io { path: self.diff.path.clone(), source }
    }
}

fn remove_folders(deepest_first: &[PathBuf]) {
    deepest_first.iter().try_for_each(fs::remove_dir).ok();
}

impl Edit {
    fn contents(&self) -> impl Iterator<Item = &Content> {
        self.files.iter().flat_map(|file| file.before.iter().chain(&file.after))
    }
}

/// Leaves no new folder behind if it fails.
fn create(path: &Path, bytes: &[u8], permissions: Option<fs::Permissions>) -> io::Result<Vec<PathBuf>> {
    let missing = path.ancestors().skip(1).take_while(|folder| !folder.exists());
    let folders: Vec<PathBuf> = missing.map(Path::to_owned).collect();
    let made =
        folders.first().map_or(Ok(()), fs::create_dir_all).and_then(|()| files::create(path, bytes, permissions));
    if made.is_err() {
        remove_folders(&folders);
    }
    made.map(|()| folders)
}

/// What the edits hold, each content counted once.
fn size<'a>(edits: impl Iterator<Item = &'a Edit> + Clone) -> usize {
    let patches: usize =
        edits.clone().flat_map(|edit| &edit.files).flat_map(|file| &file.diff.patch).map(String::len).sum();
    let contents = edits.flat_map(Edit::contents).map(|content| (content.id, content.bytes.len()));
    patches + contents.collect::<HashMap<_, _>>().values().sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder() -> (tempfile::TempDir, PathBuf) {
        let keep = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(keep.path()).unwrap();
        (keep, root)
    }

    fn write(journal: &Journal, path: PathBuf, before: Option<&str>, after: &str) -> Result<Vec<PathBuf>, WriteError> {
        let change = FileWrite {
            diff: FileDiff { path, ..FileDiff::default() },
            before: before.map(Vec::from),
            after: Some(after.into()),
            permissions: None,
        };
        journal.apply(journal.prepare(after.into(), 1, vec![change]))
    }

    #[test]
    fn a_change_to_a_file_that_has_moved_on_is_refused() {
        let (_keep, root) = folder();
        let journal = Arc::<Journals>::default().open(root.clone());
        fs::write(root.join("a"), "theirs").unwrap();
        assert!(matches!(write(&journal, root.join("a"), Some("seen"), "ours"), Err(WriteError::Conflict(0))));
        assert!(fs::read(root.join("a")).unwrap() == b"theirs" && journal.is_empty());
    }

    #[test]
    fn each_journal_and_all_together_drop_their_oldest_edits_and_keep_the_latest() {
        let (_keep, root) = folder();
        let all = Arc::new(Journals { budget: Budget { each: 8, total: 12 }, ..Journals::default() });
        let (one, two) = (all.open(root.clone()), all.open(root.clone()));
        let add = |journal: &Journal, text: &str| write(journal, root.join(text), None, text).unwrap();
        let calls = |journal: &Journal| journal.edits().into_iter().map(|edit| edit.call).collect::<Vec<_>>();
        for text in ["aaaa", "bbbb", "cccc"] {
            add(&one, text);
        }
        assert_eq!(calls(&one), ["bbbb", "cccc"]);
        for text in ["dddd", "eeee"] {
            add(&two, text);
        }
        assert_eq!((calls(&one), calls(&two).len()), (vec!["cccc".to_owned()], 2));
        add(&one, "past either budget");
        assert_eq!((calls(&one).len(), calls(&two).len()), (1, 0));
        drop(one);
        assert!(all.edits.lock().is_empty());
    }
}
