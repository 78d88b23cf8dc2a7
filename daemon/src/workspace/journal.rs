//! Makes the file tools' changes, and holds their contents in memory, so that they can be shown and undone whatever
//! room the disk has. Every change checks under the file's lock that the file is still what it expects.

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
    pub after: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("Something else has changed the file.")]
    Conflict,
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
    pub diff: Arc<FileDiff>,
    pub before: Option<Content>,
    pub after: Content,
    journal: u64,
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
    pub fn prepare(&self, call: String, turn: u64, FileWrite { diff, before, after }: FileWrite) -> Edit {
        let intern = |mut bytes: Vec<u8>| {
            let id = ContentId::of(&bytes);
            bytes.shrink_to_fit();
            Content { id, bytes: self.find(id).unwrap_or_else(|| Arc::new(bytes)) }
        };
        Edit {
            call,
            turn,
            diff: Arc::new(diff),
            before: before.map(intern),
            after: intern(after),
            journal: self.number,
        }
    }

    /// Makes the edit, provided that the file still is its `before`. Gives the folders that it made, deepest first.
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

    fn write(&self, Edit { diff, before, after, .. }: &Edit) -> Result<Vec<PathBuf>, WriteError> {
        let path = &diff.path;
        let failed = |source| WriteError::Io { path: path.clone(), source };
        let _lock = files::lock([path.as_path()]);
        // Writing through a link that has appeared would reach a file that nobody permitted.
        if base::policy::real_path(path) != *path {
            return Err(failed(io::Error::other("a link now stands in its path")));
        }
        if load(path, LARGEST_EDITABLE).map_err(failed)?.as_ref() != before.as_ref().map(|before| &*before.bytes) {
            return Err(WriteError::Conflict);
        }
        match before {
            Some(before) => files::replace(path, &before.bytes, &after.bytes, &self.spare).map(|()| Vec::new()),
            None => create(path, &after.bytes),
        }
        .map_err(failed)
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        self.clear();
    }
}

impl Edit {
    fn contents(&self) -> impl Iterator<Item = &Content> {
        self.before.iter().chain([&self.after])
    }
}

/// Leaves no new folder behind if it fails.
fn create(path: &Path, bytes: &[u8]) -> io::Result<Vec<PathBuf>> {
    let missing = path.ancestors().skip(1).take_while(|folder| !folder.exists());
    let folders: Vec<PathBuf> = missing.map(Path::to_owned).collect();
    let made = folders.first().map_or(Ok(()), fs::create_dir_all).and_then(|()| files::create(path, bytes));
    if made.is_err() {
        folders.iter().try_for_each(fs::remove_dir).ok();
    }
    made.map(|()| folders)
}

/// What the edits hold, each content counted once.
fn size<'a>(edits: impl Iterator<Item = &'a Edit> + Clone) -> usize {
    let patches: usize = edits.clone().flat_map(|edit| &edit.diff.patch).map(String::len).sum();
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
            after: after.into(),
        };
        journal.apply(journal.prepare(after.into(), 1, change))
    }

    #[test]
    fn a_change_to_a_file_that_has_moved_on_is_refused() {
        let (_keep, root) = folder();
        let journal = Arc::<Journals>::default().open(root.clone());
        fs::write(root.join("a"), "theirs").unwrap();
        assert!(matches!(write(&journal, root.join("a"), Some("seen"), "ours"), Err(WriteError::Conflict)));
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
