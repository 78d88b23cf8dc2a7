//! Makes a file tool's change. It checks under its files' locks that they are still what it expects, and is made to all
//! of them or to none.

use std::path::{Path, PathBuf};
use std::{fs, io};

use session_store::record::FileDiff;

use crate::io::files::{self, LARGEST_EDITABLE, load};
use crate::workspace::content_id::ContentId;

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

pub struct Content {
    pub id: ContentId,
    pub bytes: Vec<u8>,
}

pub struct Edit {
    pub files: Vec<FileEdit>,
}

pub struct FileEdit {
    pub diff: FileDiff,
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

impl Edit {
    pub fn new(writes: Vec<FileWrite>) -> Self {
        let name = |bytes: Vec<u8>| Content { id: ContentId::of(&bytes), bytes };
        let file = |FileWrite { diff, before, after, permissions }| FileEdit {
            diff,
            before: before.map(name),
            after: after.map(name),
            permissions,
        };
        Self { files: writes.into_iter().map(file).collect() }
    }

    /// Makes the edit, provided that each file still is its `before`. Gives the folders that it made. `spare` is where a
    /// backup goes that cannot go beside its file.
    pub fn apply(&self, spare: &Path) -> Result<Vec<PathBuf>, WriteError> {
        let _lock = files::lock(self.files.iter().map(|file| file.diff.path.as_path()));
        let mut in_order: Vec<(usize, &FileEdit)> = self.files.iter().enumerate().collect();
        // Removals come last, so that a crash cannot catch a moved file under neither of its names.
        in_order.sort_by_key(|(_, file)| file.after.is_none());
        // Each is checked again in its turn, as two of them may be one file with two names.
        in_order.iter().skip(1).try_for_each(|(position, file)| file.check(file.before.as_ref(), *position))?;
        let mut done = Vec::new();
        for (position, file) in in_order {
            let checked = file.check(file.before.as_ref(), position);
            match checked.and_then(|()| file.make(spare).map_err(|error| file.failed(error))) {
                Ok(step) => done.push((file, step)),
                Err(cause) => return Err(reverse(done, cause, spare)),
            }
        }
        Ok(done
            .into_iter()
            .flat_map(|(_, step)| if let Done::Created(made) = step { made } else { Vec::new() })
            .collect())
    }
}

fn reverse(done: Vec<(&FileEdit, Done)>, cause: WriteError, spare: &Path) -> WriteError {
    let mut files = Vec::new();
    for (file, step) in done.into_iter().rev() {
        if let Err(error) = file.reverse(step, spare) {
            files.push(format!("{} ({error})", file.diff.path.display()));
        }
    }
    if files.is_empty() { cause } else { WriteError::HalfDone { cause: cause.into(), files } }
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
        if now.as_ref() == expected.map(|it| &it.bytes) { Ok(()) } else { Err(WriteError::Conflict(position)) }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_to_a_file_that_has_moved_on_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = dunce::canonicalize(folder.path()).unwrap().join("a");
        fs::write(&path, "theirs").unwrap();
        let edit = Edit::new(vec![FileWrite {
            diff: FileDiff { path: path.clone(), ..FileDiff::default() },
            before: Some("seen".into()),
            after: Some("ours".into()),
            permissions: None,
        }]);
        assert!(matches!(edit.apply(folder.path()), Err(WriteError::Conflict(0))));
        assert_eq!(fs::read(path).unwrap(), b"theirs");
    }
}
