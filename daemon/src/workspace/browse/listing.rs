//! Lists one folder, in the order in which a file manager would.

use std::fs::{self, DirEntry, FileType};

use harness_api::{Failure, FileEntries, FileEntry, FileEntryKind};

use super::ignored::IgnoreRules;
use super::{Browser, unreadable};
use crate::io::global_ignore::GlobalIgnore;

const MOST_ENTRIES: usize = 50_000;
/// Numbers in names are compared as if they had this many digits.
const DIGITS: usize = 12;

impl Browser {
    pub fn roots(&self) -> FileEntries {
        let root = |name: String| FileEntry { name, kind: FileEntryKind::Folder, ..FileEntry::default() };
        let entries = self.folders().map(|folder| root(folder.to_string_lossy().into())).collect();
        FileEntries { entries, unlisted: 0 }
    }

    /// Git's own folder is left out.
    pub fn list(&self, named: &str) -> Result<FileEntries, Failure> {
        let folder = self.admit(&self.cwd, named)?;
        let hiding = self.boundary.as_ref().map(|boundary| (boundary, boundary.hidden_in(&folder)));
        let mut entries = Vec::new();
        let mut unlisted = 0;
        for found in fs::read_dir(&folder).map_err(|error| unreadable(&error))? {
            let found = found.map_err(|error| unreadable(&error))?;
            let is_hidden = hiding.as_ref().is_some_and(|(boundary, hides)| hides(boundary, &found.path()));
            match found.file_name().into_string() {
                _ if is_hidden => {}
                Ok(name) if name == ".git" => {}
                Ok(name) => entries.push(self.entry(name, &found)),
                Err(_) => unlisted += 1,
            }
        }
        entries.sort_by_cached_key(|it| (it.kind != FileEntryKind::Folder, sort_key(&it.name), it.name.clone()));
        unlisted += entries.len().saturating_sub(MOST_ENTRIES) as u64;
        entries.truncate(MOST_ENTRIES);
        let root = self.folders().find(|root| folder.starts_with(root)).unwrap_or(&folder);
        let rules = IgnoreRules::of(root, &folder, &GlobalIgnore::of(&self.env));
        for entry in &mut entries {
            entry.ignored =
                rules.ignores(&folder.join(&entry.name), entry.kind == FileEntryKind::Folder && !entry.link);
        }
        Ok(FileEntries { entries, unlisted })
    }

    fn entry(&self, name: String, found: &DirEntry) -> FileEntry {
        let own = found.file_type().ok();
        let link = own.is_some_and(|own| own.is_symlink());
        let target = || -> Option<FileType> { Some(self.admit_path(&found.path()).ok()?.metadata().ok()?.file_type()) };
        let kind = match if link { target() } else { own } {
            Some(kind) if kind.is_dir() => FileEntryKind::Folder,
            Some(kind) if kind.is_file() => FileEntryKind::File,
            _ => FileEntryKind::Other,
        };
        FileEntry { name, kind, link, ignored: false }
    }
}

/// Puts `part2` before `Part10`.
fn sort_key(name: &str) -> Vec<u8> {
    let mut key = Vec::new();
    for run in name.to_lowercase().as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.resize(key.len() + DIGITS.saturating_sub(run.len()), b'0');
        }
        key.extend(run);
    }
    key
}
