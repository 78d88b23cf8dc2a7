//! Merges a worktree back into the checkout that still has the uncommitted changes which it started from. Git alone refuses
//! that, as it cannot know that the branch has taken those changes up.

use std::collections::BTreeSet;

use harness_api::Failure;

use super::super::Repository;
use super::super::command::{conflict, some_of};
use super::super::differences::Difference;
use super::super::own::OwnGit;
use super::Worktree;
use super::scratch::{Scratch, refresh, stage};
use super::start::Record;

type Paths = BTreeSet<Vec<u8>>;

impl Worktree {
    /// Whether a checkout has uncommitted changes to a file whose changes the worktree started from.
    pub async fn is_carried_in(&self, tree: &Repository) -> Result<bool, Failure> {
        let Some(start) = self.start()?.filter(Record::has_changes) else { return Ok(false) };
        let carried = carried(&self.scratch().await?, &start).await?;
        Ok(tree.uncommitted().await?.iter().any(|entry| carried.contains(&entry.path)))
    }

    /// Moves `tree` and its branch from the commit `ours` to `merged`, and says whether it did. It leaves that to git unless
    /// such changes are in the way. Whatever the checkout has beyond the branch stays there, uncommitted.
    pub async fn advance_over_carried(
        &self,
        tree: &Repository,
        own: &OwnGit,
        ours: &str,
        merged: &str,
    ) -> Result<bool, Failure> {
        let Some(start) = self.start()?.filter(Record::has_changes) else { return Ok(false) };
        let scratch = self.scratch().await?;
        let carried = carried(&scratch, &start).await?;
        let incoming = scratch.differences(ours, merged).await?;
        own.refresh_filtered().await?;
        let touched: Paths = incoming.iter().map(|change| change.path.clone()).collect();
        let mut entries = tree.uncommitted().await?;
        entries.retain(|entry| touched.contains(&entry.path));
        let clashing: Paths = entries.iter().map(|entry| entry.path.clone()).collect();
        if clashing.is_disjoint(&carried) || tree.unfinished().await?.is_some() {
            return Ok(false);
        }

        let now = scratch.snapshot(tree, &incoming).await?;
        let unlike_merged = differing(&scratch, &now.tree, merged).await?;
        require_none(tree, &(&clashing - &carried) & &unlike_merged)?;
        // The index is about to be overwritten, and may hold a version that is in no file.
        let staged = scratch.staged(tree).await?;
        let mut only_staged = &clashing & &differing(&scratch, &staged, &now.tree).await?;
        for elsewhere in [ours, merged, &start.staged, &start.files] {
            only_staged = &only_staged & &differing(&scratch, &staged, elsewhere).await?;
        }
        require_none(tree, only_staged)?;

        // A plain merge keeps even a change that the worktree dropped. Where it fails, the worktree has built on the change.
        let mut result = scratch.merge(ours, &now.tree, merged).await?;
        if result.has_conflicts {
            let conflicts: Paths = result.conflicts().map(<[u8]>::to_vec).collect();
            let built_on = &carried & if conflicts.is_subset(&clashing) { &conflicts } else { &clashing };
            let mut as_carried = scratch.differences(ours, &start.files).await?;
            as_carried.retain(|change| built_on.contains(&change.path));
            result = scratch.merge(&scratch.amended(ours, &as_carried).await?, &now.tree, merged).await?;
        }
        require_none(tree, result.conflicts().map(<[u8]>::to_vec).collect())?;
        let files = scratch.smudged(&now, &result.tree, own).await?;

        // This fails if another git holds the index, while nothing has been changed yet.
        tree.git.text(&["update-index", "--force-write-index"]).await?;
        now.turn_into(&files).await?;
        stage(tree, &incoming).await?;
        tree.git.text(&["update-ref", "-m", &format!("merge {}", self.branch), "HEAD", merged, ours]).await?;
        refresh(tree).await?;
        own.refresh_filtered().await.map(|()| true)
    }
}

async fn carried(scratch: &Scratch, start: &Record) -> Result<Paths, Failure> {
    Ok(&differing(scratch, &start.head, &start.files).await? | &differing(scratch, &start.head, &start.staged).await?)
}

async fn differing(scratch: &Scratch, from: &str, to: &str) -> Result<Paths, Failure> {
    Ok(scratch.differences(from, to).await?.into_iter().map(|Difference { path, .. }| path).collect())
}

fn require_none(tree: &Repository, overwritten: Paths) -> Result<(), Failure> {
    if overwritten.is_empty() {
        return Ok(());
    }
    Err(conflict(format!(
        "Nothing was merged, as that would overwrite what has changed in {} since the worktree was made: {}. Commit or \
         revert that there, and merge again.",
        tree.root.display(),
        some_of(overwritten.iter().map(Vec::as_slice))
    )))
}
