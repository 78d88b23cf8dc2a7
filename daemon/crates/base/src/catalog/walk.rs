//! Goes through a folder of skills or agent types, and the folders for categories in it, within bounds.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Found;

const MOST_LEVELS: usize = 12;
/// The folders are gone through at the start of every turn, and a link can lead to a whole disk.
const MOST_FOLDERS: usize = 5000;

pub struct Walk<'a> {
    root: &'a Path,
    /// By their real paths, so that a link never leads in a circle.
    entered: HashSet<PathBuf>,
}

impl<'a> Walk<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, entered: HashSet::new() }
    }

    /// What a folder holds, by name and without hidden files. It is None for a folder that is not entered.
    pub fn enter<T>(&mut self, folder: &Path, found: &mut Found<T>) -> Option<Vec<PathBuf>> {
        if self.entered.len() > MOST_FOLDERS || !self.entered.insert(folder.canonicalize().ok()?) {
            return None;
        }
        if self.entered.len() > MOST_FOLDERS {
            found.leave_out(folder, format!("only the first {MOST_FOLDERS} folders for categories are searched"));
            return None;
        }
        if folder.strip_prefix(self.root).is_ok_and(|below| below.iter().count() > MOST_LEVELS) {
            found.leave_out(folder, format!("it is more than {MOST_LEVELS} folders deep"));
            return None;
        }
        let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = match listed {
            Ok(paths) => paths,
            Err(error) if error.kind() == ErrorKind::NotADirectory => return None,
            Err(error) => {
                found.leave_out(folder, error);
                return None;
            }
        };
        let is_searched = |name: &std::ffi::OsStr| !name.as_encoded_bytes().starts_with(b".") && name != "node_modules";
        paths.retain(|path| path.file_name().is_some_and(is_searched));
        // What lies less deep is found first, and so keeps a name that another has too.
        paths.sort_by_cached_key(|path| (path.is_dir() && !path.join(super::SKILL_FILE).exists(), path.clone()));
        Some(paths)
    }

    /// A name that is taken is told apart by the way to its file or folder.
    pub fn long_name(&self, path: &Path) -> String {
        let parts = path.strip_prefix(self.root).unwrap_or(path).iter().map(|part| part.to_string_lossy());
        parts.collect::<Vec<_>>().join("/")
    }
}
