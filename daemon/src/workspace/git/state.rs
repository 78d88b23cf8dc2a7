//! Notes what a working tree holds when its changes are shown, so that a commit takes that and nothing newer.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::Path;

use bstr::ByteSlice;
use harness_api::{Failure, TreeState};

use super::Repository;
use super::command::{conflict, some_of};
use crate::io::files::{is_executable, sha256_of_file};

/// A larger file is known by its size and time, as git knows it.
const LARGEST_HASHED: u64 = 1 << 20;

impl Repository {
    pub async fn state(&self) -> Result<TreeState, Failure> {
        let paths: Vec<_> = self.uncommitted().await?.into_iter().map(|entry| entry.path).collect();
        Ok(TreeState {
            branch: self.branch().await?,
            head: self.head().await?,
            files: self.fingerprints(&paths).await?,
        })
    }

    /// Refuses unless the uncommitted `paths` are those that were shown, and hold what they held.
    pub(super) async fn require_as_shown(&self, shown: &TreeState, paths: &[Vec<u8>]) -> Result<(), Failure> {
        let files = self.fingerprints(paths).await?;
        require_same(shown, &TreeState { branch: self.branch().await?, head: self.head().await?, files })
    }

    async fn fingerprints(&self, paths: &[Vec<u8>]) -> Result<BTreeMap<String, String>, Failure> {
        let mut prints = BTreeMap::new();
        for path in paths {
            let place = self.path(path);
            let print = if place.join(".git").exists() && !place.is_symlink() {
                // Of a submodule, a commit takes only which commit it is at.
                async { self.sibling(&place).await?.head().await }.await.ok().flatten().unwrap_or_default()
            } else {
                fingerprint(&place).unwrap_or_else(|error| error.kind().to_string())
            };
            prints.insert(path.to_str_lossy().into_owned(), print);
        }
        Ok(prints)
    }
}

/// Refuses, and names what differs, unless the two are the same.
pub(super) fn require_same(shown: &TreeState, now: &TreeState) -> Result<(), Failure> {
    let all: BTreeSet<&String> = now.files.keys().chain(shown.files.keys()).collect();
    let changed = all.into_iter().filter(|path| now.files.get(*path) != shown.files.get(*path));
    let cause = match some_of(changed.map(String::as_bytes)) {
        _ if now.branch != shown.branch => "Another branch was checked out".into(),
        _ if now.head != shown.head => "The branch moved to another commit".into(),
        named if named.is_empty() => return Ok(()),
        named => format!("{named} changed"),
    };
    Err(conflict(format!("{cause} after the changes were shown. Look at them again, and then commit.")))
}

pub(super) fn fingerprint(path: &Path) -> io::Result<String> {
    let found = path.symlink_metadata()?;
    if found.is_symlink() {
        return Ok(format!("link {}", fs::read_link(path)?.display()));
    }
    if !found.is_file() {
        return Ok("not a file".into());
    }
    let content = match found.len() {
        ..=LARGEST_HASHED => sha256_of_file(path)?,
        size => format!("{size} {:?}", found.modified()?),
    };
    Ok(if is_executable(&found) { format!("executable {content}") } else { content })
}
