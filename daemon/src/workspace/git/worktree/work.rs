//! The work that was done in a worktree since its start, committed or not: showing it, and bringing it into the folder that
//! it was started from.

use std::collections::HashMap;
use std::path::PathBuf;

use bstr::ByteSlice;
use harness_api::Failure;
use session_store::record::{FileChange, FileDiff};

use super::super::Repository;
use super::super::command::{conflict, failed};
use super::Worktree;
use super::scratch::{Difference, Scratch, Side, Snapshot};
use super::start::Record;
use crate::io::files::sha256;
use crate::workspace::diff::diff;

const LARGEST_FILE: u64 = 8 << 20;
const READ_BUDGET: u64 = 32 << 20;
const PATCH_BUDGET: usize = 1 << 20;

pub struct Work {
    scratch: Scratch,
    start: Record,
    checkout: Repository,
    /// What it is compared with.
    base: String,
    /// It stands for the content of all its files.
    pub tree: String,
    changes: Vec<Difference>,
}

/// What bringing the work in would do.
pub struct Landing {
    work: Work,
    before: Snapshot,
    after: String,
    /// Both are from the root.
    pub files: Vec<String>,
    pub conflicts: Vec<String>,
}

impl Worktree {
    pub async fn work(&self) -> Result<Work, Failure> {
        let checkout = self.tree().await?.ok_or_else(|| failed("The worktree's folder is gone."))?;
        let unknown = || failed("The record of what this worktree started from is gone. Merge the worktree instead.");
        let start = self.start()?.ok_or_else(unknown)?;
        let scratch = self.scratch().await?;
        let base = self.present_start(&scratch, &start, &checkout).await?;
        let tree = scratch.snapshot(&checkout, &[]).await?.tree;
        let changes = scratch.differences(&base, &tree).await?;
        Ok(Work { scratch, start, checkout, base, tree, changes })
    }

    /// The start, with any later commits of the base that the worktree has taken in. Those are not its own work.
    async fn present_start(&self, scratch: &Scratch, start: &Record, checkout: &Repository) -> Result<String, Failure> {
        let git = &self.origin.git;
        let head = checkout.head().await?.filter(|head| *head != start.head);
        let Some(head) = head else { return Ok(start.files.clone()) };
        let Some(base) = self.origin.base(Some(&self.branch)).await? else { return Ok(start.files.clone()) };
        let shared = git.query(&["merge-base", &head, &format!("refs/heads/{base}")]).await?;
        let Some(shared) = shared.filter(|shared| *shared != start.head) else { return Ok(start.files.clone()) };
        if git.query(&["merge-base", "--is-ancestor", &start.head, &shared]).await?.is_none() {
            return Ok(start.files.clone());
        }
        let both = scratch.merge(&start.head, &shared, &start.files).await?;
        Ok(if both.conflicts.is_empty() { both.tree } else { shared })
    }
}

impl Work {
    /// Those that exist or did at the start.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.changes.iter().map(|change| self.checkout.path(&change.path))
    }

    /// A file that is too large, or that comes after a budget is spent, has no patch.
    pub async fn diffs(&self) -> Result<Vec<FileDiff>, Failure> {
        let objects = &self.scratch.repository;
        let sides = self.changes.iter().flat_map(|change| [&change.before, &change.after]);
        let blobs: Vec<&String> = sides.filter(|side| side.is_blob()).map(|side| &side.object).collect();
        let mut to_read = READ_BUDGET;
        let mut wanted = Vec::new();
        for (blob, size) in blobs.iter().zip(objects.sizes(&blobs).await?) {
            if let Some(size) = size.filter(|size| *size <= to_read.min(LARGEST_FILE)) {
                to_read -= size;
                wanted.push(*blob);
            }
        }
        let contents: HashMap<_, _> = wanted.iter().copied().zip(objects.contents(&wanted).await?).collect();
        let content = |side: &Side| contents.get(&side.object).map(Vec::as_slice);
        let mut to_show = PATCH_BUDGET;
        let compare = |(Difference { before, after, .. }, path): (&Difference, PathBuf)| {
            if [before, after].into_iter().any(|side| side.exists() && content(side).is_none()) {
                let change = FileChange::between(before.exists(), after.exists());
                return FileDiff { path, change, ..FileDiff::default() };
            }
            let mut diff = diff(&path, content(before), content(after), None);
            diff.patch = diff.patch.filter(|patch| patch.len() <= to_show);
            to_show -= diff.patch.as_ref().map_or(0, String::len);
            diff
        };
        Ok(self.changes.iter().zip(self.paths()).map(compare).collect())
    }

    /// Merges it with the files that the folder has now, and changes nothing yet.
    pub async fn landing(self) -> Result<Landing, Failure> {
        let Self { scratch, start, checkout, .. } = &self;
        if !start.root.join(".git").exists() {
            let root = start.root.display();
            return Err(failed(format!("{root}, where this was started, is gone. Merge the worktree instead.")));
        }
        let target = checkout.sibling(&start.root).await?;
        for tree in [checkout, &target] {
            if let Some(work) = tree.unfinished().await? {
                let root = tree.root.display();
                return Err(conflict(format!("Git is in the middle of {work} in {root}. Finish or abort that first.")));
            }
        }
        let paths = self.changes.iter().map(|change| &change.path[..]).collect();
        target.require_unfiltered(paths, "Commit in the worktree, and merge it with git.").await?;
        let before = scratch.snapshot(&target, &self.changes).await?;
        let merged = scratch.merge(&self.base, &before.tree, &self.tree).await?;
        let text = |path: &Vec<u8>| path.to_str_lossy().into_owned();
        let changes = scratch.differences(&before.tree, &merged.tree).await?;
        let files = changes.iter().map(|change| text(&change.path)).collect();
        let conflicts = merged.conflicts.iter().map(text).collect();
        Ok(Landing { work: self, before, after: merged.tree, files, conflicts })
    }
}

impl Landing {
    /// Stands for the work, and for the files that it would change.
    pub fn digest(&self) -> String {
        sha256(serde_json::json!([self.work.tree, self.files]).to_string().as_bytes())
    }

    pub fn require_no_conflict(&self) -> Result<(), Failure> {
        if self.conflicts.is_empty() {
            return Ok(());
        }
        Err(conflict(format!(
            "The project and this attempt have both changed {} in ways that conflict, so nothing was changed. Revert that in \
             the project, or commit it and merge the attempt's worktree, where the conflicts can be resolved.",
            base::text::some_of(&self.conflicts, 10)
        )))
    }

    /// Writes the files. What is staged and committed there stays as it is.
    pub async fn apply(&self) -> Result<(), Failure> {
        self.require_no_conflict()?;
        self.before.turn_into(&self.after).await
    }
}
