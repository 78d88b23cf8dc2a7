//! What a worktree starts from: a commit, and perhaps the changes that were not committed. It is kept in the home, as the
//! base against which the worktree's own work is later told from those changes.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use harness_api::Failure;
use serde::{Deserialize, Serialize};

use super::super::Repository;
use super::super::command::{conflict, failed, some_of};
use super::super::status::{State, paths_with};
use super::Worktree;
use super::scratch::{Scratch, refresh, stage};
use crate::io::environment::Environment;
use crate::io::failure::cannot;
use crate::io::files::{private_folder, write_private};

const RECORD: &str = "start.json";
const OBJECTS: &str = "objects";

/// One moment of a folder, from which any number of worktrees can be made.
pub struct Start {
    pub(super) origin: Repository,
    pub(super) home: PathBuf,
    pub(super) record: Record,
    /// It holds the uncommitted changes, if any are taken along.
    scratch: Option<Scratch>,
    pub(super) warnings: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    /// The folder that was asked for.
    pub cwd: PathBuf,
    /// The root of its working tree.
    pub root: PathBuf,
    pub head: String,
    /// Commits on top of `head`, in no branch, of the files and of what was staged. Without changes they are `head`.
    pub files: String,
    pub staged: String,
}

impl Start {
    /// Changes nothing in the folder or its repository.
    pub async fn of(folder: &Path, with_changes: bool, env: &Environment, home: &Path) -> Result<Self, Failure> {
        let origin = Repository::open(folder, env).await?;
        let head =
            origin.head().await?.ok_or_else(|| failed("A worktree starts from a commit. Make the first one."))?;
        let cwd = folder.to_owned();
        let root = origin.root.clone();
        let record = Record { cwd, root, files: head.clone(), staged: head.clone(), head };
        let mut start = Self { origin, home: home.to_owned(), record, scratch: None, warnings: Vec::new() };
        if with_changes {
            start.take_changes().await?;
        }
        Ok(start)
    }

    async fn take_changes(&mut self) -> Result<(), Failure> {
        let Self { origin, record, .. } = self;
        let entries = origin.uncommitted().await?;
        if entries.is_empty() {
            return Ok(());
        }
        let unmerged = some_of(paths_with(&entries, State::is_unmerged));
        if !unmerged.is_empty() {
            return Err(conflict(format!(
                "There are conflicts in {unmerged}. Resolve them first, or start without the uncommitted changes."
            )));
        }
        let paths = entries.iter().map(|entry| &entry.path[..]);
        let nested = some_of(paths.filter(|path| origin.path(path).join(".git").exists()));
        if !nested.is_empty() {
            self.warnings.push(format!("Repositories inside the project were not copied into the worktree: {nested}."));
        }
        let scratch = Scratch::new(origin, &self.home, None).await?;
        record.files = scratch.commit(&scratch.snapshot(origin, &[]).await?.tree, Some(&record.head)).await?;
        record.staged = scratch.commit(&scratch.staged(origin).await?, Some(&record.head)).await?;
        self.scratch = Some(scratch);
        Ok(())
    }

    /// Makes the changes in a fresh checkout of the commit, and keeps the record in the folder `store`.
    pub(super) async fn apply(&self, tree: &Repository, store: &Path) -> Result<(), Failure> {
        let Record { head, files, staged, .. } = &self.record;
        let packs = store.join(OBJECTS).join("pack");
        private_folder(&packs).map_err(|error| cannot("make", &packs, error))?;
        if let Some(scratch) = &self.scratch {
            scratch.snapshot(tree, &[]).await?.turn_into(files).await?;
            stage(tree, &scratch.differences(head, staged).await?).await?;
            refresh(tree).await?;
            let pack = packs.join("start");
            let arguments = ["pack-objects", "--revs", "--quiet", &pack.to_string_lossy()];
            scratch.repository.git.bytes(&arguments, format!("{files}\n{staged}\n^{head}\n").as_bytes()).await?;
        }
        let record = serde_json::to_vec(&self.record).map_err(|error| cannot("write in", store, error.into()))?;
        write_private(&store.join(RECORD), &record)
    }
}

impl Record {
    pub fn has_changes(&self) -> bool {
        self.files != self.head
    }
}

impl Worktree {
    /// None if nothing was kept of it.
    pub fn start(&self) -> Result<Option<Record>, Failure> {
        let path = self.store().join(RECORD);
        match fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
            Ok(record) => Ok(Some(record)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(cannot("read", &path, error)),
        }
    }

    /// One that can read the commits of the start.
    pub(super) async fn scratch(&self) -> Result<Scratch, Failure> {
        let objects = Some(self.store().join(OBJECTS)).filter(|objects| objects.is_dir());
        Scratch::new(&self.origin, &self.home, objects.as_deref()).await
    }
}
