//! What is not committed in a working tree, as `git status` lists it.

use std::path::PathBuf;

use harness_api::Failure;

use super::Repository;
use super::command::{conflict, fields, some_of};

/// A path that is not as the last commit has it.
pub(super) struct Uncommitted {
    pub state: State,
    /// From the root. It ends in `/` for a repository inside this one.
    pub path: Vec<u8>,
}

/// The two letters of `git status --short`.
#[derive(Clone, Copy)]
pub(super) struct State {
    /// How the index differs from the commit.
    index: u8,
    /// How the file differs from the index.
    file: u8,
}

impl State {
    pub fn is_untracked(self) -> bool {
        self.index == b'?'
    }

    pub fn is_staged(self) -> bool {
        self.index != b' ' && !self.is_untracked()
    }

    /// Whether the file is not as the index has it, which goes for an untracked one too.
    pub fn differs_from_index(self) -> bool {
        self.file != b' '
    }

    pub fn has_unstaged_change(self) -> bool {
        self.differs_from_index() && !self.is_untracked()
    }

    pub fn is_modified_on_disk(self) -> bool {
        self.file == b'M'
    }

    pub fn is_deleted_on_disk(self) -> bool {
        self.file == b'D'
    }

    /// As after `git add --intent-to-add`.
    pub fn is_intent_to_add(self) -> bool {
        [self.index, self.file] == *b" A"
    }

    pub fn is_unmerged(self) -> bool {
        matches!(&[self.index, self.file], [b'U', _] | [_, b'U'] | b"AA" | b"DD")
    }
}

pub(super) fn paths_with(entries: &[Uncommitted], is_meant: impl Fn(State) -> bool) -> impl Iterator<Item = &[u8]> {
    entries.iter().filter(move |entry| is_meant(entry.state)).map(|entry| &entry.path[..])
}

pub(super) fn require_no_conflicts(entries: &[Uncommitted]) -> Result<(), Failure> {
    let unmerged = some_of(paths_with(entries, State::is_unmerged));
    if unmerged.is_empty() { Ok(()) } else { Err(conflict(format!("Resolve the conflicts in {unmerged} first."))) }
}

impl Repository {
    /// A submodule counts only if it is at another commit.
    pub(super) async fn uncommitted(&self) -> Result<Vec<Uncommitted>, Failure> {
        let mut entries = self.status("--ignored=no").await?;
        let filtered = self.filtered(paths_with(&entries, State::is_modified_on_disk)).await?;
        let untouched = self.untouched(filtered.into_iter().collect()).await?;
        for entry in entries.iter_mut().filter(|entry| untouched.contains_key(&entry.path)) {
            entry.state.file = b' ';
        }
        entries.retain(|entry| entry.state.is_staged() || entry.state.differs_from_index());
        Ok(entries)
    }

    /// Those that git tracks come first.
    pub async fn uncommitted_paths(&self) -> Result<Vec<PathBuf>, Failure> {
        Ok(self.uncommitted().await?.iter().map(|entry| self.path(&entry.path)).collect())
    }

    /// What an ignore rule matches. A folder ends in `/`, and what it holds is left out.
    pub(super) async fn ignored(&self) -> Result<Vec<Vec<u8>>, Failure> {
        let entries = self.status("--ignored=matching").await?.into_iter();
        Ok(entries.filter(|entry| entry.state.index == b'!').map(|entry| entry.path).collect())
    }

    async fn status(&self, ignored: &str) -> Result<Vec<Uncommitted>, Failure> {
        let arguments = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=dirty",
            ignored,
        ];
        let entry = |field: &[u8]| match *field {
            [index, file, b' ', ref path @ ..] => {
                Some(Uncommitted { state: State { index, file }, path: path.to_owned() })
            }
            _ => None,
        };
        Ok(fields(&self.git.bytes(&arguments, b"").await?).filter_map(entry).collect())
    }
}
