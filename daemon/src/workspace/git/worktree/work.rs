//! The work that was done in a worktree since its start, committed or not: showing it, and bringing it into the folder that
//! it was started from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use harness_api::Failure;
use session_store::record::FileDiff;

use super::super::Repository;
use super::super::command::{conflict, failed, some_of};
use super::super::differences::{Difference, ReadLimit, fit_patch};
use super::super::merge_tree::MergedTree;
use super::super::own::Person;
use super::Worktree;
use super::scratch::{Scratch, Snapshot};
use super::start::Record;

const READ_LIMIT: ReadLimit = ReadLimit { total: 32 << 20, ..ReadLimit::USUAL };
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
    changes: Vec<Difference>,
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

    /// Whether the folder that it was started from has all its work. In doubt it has not.
    pub async fn has_landed(&self) -> bool {
        let compare = async {
            let work = self.work().await?;
            let (before, merged) = work.merge_into(&work.target().await?).await?;
            Ok::<_, Failure>(!merged.has_conflicts && merged.tree == before.tree)
        };
        compare.await.unwrap_or(false)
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
        Ok(if both.has_conflicts { shared } else { both.tree })
    }
}

impl Work {
    /// Those that exist or did at the start.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.changes.iter().map(|change| self.checkout.path(&change.path))
    }

    /// A file that is too large, or that comes after a budget is spent, has no patch.
    pub async fn diffs(&self) -> Result<Vec<FileDiff>, Failure> {
        let objects = self.changes.iter().flat_map(Difference::blobs).collect();
        let blobs = self.scratch.repository.blobs(objects, READ_LIMIT).await?;
        let mut to_show = PATCH_BUDGET;
        let compare = |(file, path): (&Difference, PathBuf)| fit_patch(file.compare(path, &blobs, None), &mut to_show);
        Ok(self.changes.iter().zip(self.paths()).map(compare).collect())
    }

    /// Merges it with the files that the folder has now, and changes nothing yet. It fails if they conflict.
    pub async fn landing(self, person: &Person) -> Result<Landing, Failure> {
        let target = self.target().await?;
        let own = target.own(person).await?;
        own.refresh_filtered().await?;
        let (before, merged) = self.merge_into(&target).await?;
        if merged.has_conflicts {
            return Err(conflict(format!(
                "{} changed in the project too, in ways that conflict, so nothing was changed. Revert that in the project. \
                 Or commit it and merge the attempt's worktree, where the conflict can be resolved.",
                some_of(merged.conflicts())
            )));
        }
        let after = self.scratch.smudged(&before, &merged.tree, &own).await?;
        let changes = self.scratch.differences(&before.tree, &after).await?;
        Ok(Landing { work: self, before, after, changes })
    }

    /// The working tree that it was started from.
    async fn target(&self) -> Result<Repository, Failure> {
        let Self { start, checkout, .. } = self;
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
        Ok(target)
    }

    async fn merge_into(&self, target: &Repository) -> Result<(Snapshot, MergedTree), Failure> {
        let before = self.scratch.snapshot(target, &self.changes).await?;
        let merged = self.scratch.merge(&self.base, &before.tree, &self.tree).await?;
        Ok((before, merged))
    }
}

impl Landing {
    /// The folder that the worktree was started from, or the root if that has gone.
    pub fn folder(&self) -> PathBuf {
        let Record { cwd, root, .. } = &self.work.start;
        if cwd.is_dir() { cwd.clone() } else { root.clone() }
    }

    /// The files that it changes, from the root.
    pub fn files(&self) -> Vec<String> {
        self.changes.iter().map(|change| change.path.to_str_lossy().into_owned()).collect()
    }

    /// Those files, and the folders above them, which it may make or leave empty and remove.
    pub fn touched(&self) -> BTreeSet<PathBuf> {
        let target = &self.before.checkout;
        let files: Vec<PathBuf> = self.changes.iter().map(|change| target.path(&change.path)).collect();
        files.iter().flat_map(|file| file.ancestors().take_while(|it| *it != target.root)).map(Path::to_owned).collect()
    }

    /// Writes the files. What is staged and committed there stays as it is.
    pub async fn apply(&self) -> Result<(), Failure> {
        self.before.turn_into(&self.after).await
    }
}
