//! Goes through a folder of skills, commands, agent types or rules, and the folders in it, within bounds.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::places::Source;
use super::{LeftOut, Places};

const MOST_LEVELS: usize = 12;
/// The folders are gone through at the start of every turn, and a link can lead to a whole disk.
pub(super) const MOST_FOLDERS: usize = 5000;

pub(super) fn is_searched(name: &OsStr) -> bool {
    !name.as_encoded_bytes().starts_with(b".") && name != "node_modules"
}

pub(super) struct Walk<'a> {
    pub places: &'a Places<'a>,
    pub source: &'a Source,
    /// By their real paths, so that a link never leads in a circle.
    entered: HashSet<PathBuf>,
}

impl<'a> Walk<'a> {
    pub fn new(places: &'a Places<'a>, source: &'a Source) -> Self {
        Self { places, source, entered: HashSet::new() }
    }

    /// What a folder holds, by name and without hidden files. It is None for a folder that is not entered.
    pub fn enter(&mut self, folder: &Path, left_out: &mut Vec<LeftOut>) -> Option<Vec<PathBuf>> {
        self.list(folder).map_err(|cause| left_out.push(cause)).ok()?
    }

    fn list(&mut self, folder: &Path) -> Result<Option<Vec<PathBuf>>, LeftOut> {
        let fault = |cause: String| Err(LeftOut::fault(folder, cause));
        if self.entered.len() > MOST_FOLDERS || !self.entered.insert(self.places.confine(folder, self.source.owner)?) {
            return Ok(None);
        }
        if self.entered.len() > MOST_FOLDERS {
            return fault(format!("only the first {MOST_FOLDERS} folders for categories are searched"));
        }
        if folder.strip_prefix(&self.source.folder).is_ok_and(|below| below.iter().count() > MOST_LEVELS) {
            return fault(format!("it is more than {MOST_LEVELS} folders deep"));
        }
        let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = match listed {
            Ok(paths) => paths,
            Err(error) if error.kind() == ErrorKind::NotADirectory => {
                return Err(LeftOut::note(folder, "it is no folder"));
            }
            Err(error) if error.kind() == ErrorKind::NotFound => return fault("it is a link to nothing".into()),
            Err(error) => return fault(error.to_string()),
        };
        paths.retain(|path| path.file_name().is_some_and(is_searched));
        // What lies less deep is found first, and so keeps a name that another has too.
        paths.sort_by_cached_key(|path| (path.is_dir() && !path.join(super::SKILL_FILE).exists(), path.clone()));
        Ok(Some(paths))
    }

    /// All the Markdown files of the source.
    pub fn markdown_files(&mut self, left_out: &mut Vec<LeftOut>) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let mut waiting = vec![self.source.folder.clone()];
        while let Some(folder) = waiting.pop() {
            let entries = self.enter(&folder, left_out).unwrap_or_default();
            let (folders, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(|path| path.is_dir());
            for path in others {
                if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
                    files.push(path);
                } else {
                    left_out.push(LeftOut::note(&path, "only files that end in .md are read here"));
                }
            }
            waiting.extend(folders.into_iter().rev());
        }
        files
    }

    /// The way from the source's folder to a file or folder in it.
    pub fn long_name(&self, path: &Path, separator: &str) -> String {
        let parts = path.strip_prefix(&self.source.folder).unwrap_or(path).iter().map(|part| part.to_string_lossy());
        super::one_word(&parts.collect::<Vec<_>>().join(separator))
    }
}
