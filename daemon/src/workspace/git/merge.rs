//! Merges a worktree's branch into its base. The result is worked out apart from any working tree, so a conflict
//! changes nothing, and the base then only moves forward to it.

use harness_api::{Committed, Failure};

use super::command::{conflict, failed, some_of};
use super::hooks::Occasion;
use super::merge_tree::{MERGE_TREE, MergedTree};
use super::own::Person;
use super::{Hooks, Repository, Worktree};

/// A merge of a worktree's branch on its way.
struct Merge<'a> {
    worktree: &'a Worktree,
    person: &'a Person,
    hooks: Hooks,
    base: String,
    /// The commits that the base and the branch are at.
    parents: [String; 2],
    /// The working tree that is on the base.
    checkout: Option<Repository>,
}

impl Worktree {
    /// Gives the commit that the base is then at.
    pub async fn merge(&self, person: &Person, hooks: Hooks) -> Result<Committed, Failure> {
        let origin = &self.origin;
        let branch = &self.branch;
        self.require_committed(person).await?;
        let no_base = || failed(format!("{branch} has no base branch. Merge it with git."));
        let base = origin.base(Some(branch)).await?.ok_or_else(no_base)?;
        let ours = origin.tip(&base).await?.ok_or_else(no_base)?;
        let theirs =
            origin.tip(branch).await?.ok_or_else(|| failed(format!("The branch {branch} has been deleted.")))?;
        let shared = origin.git.query(&["merge-base", &ours, &theirs]).await?;
        if shared.as_ref() == Some(&theirs) {
            return Ok(Committed { commit: ours, unchanged: true, ..Committed::default() });
        }
        let checkout = match origin.checkouts().await?.into_iter().find(|it| it.branch.as_ref() == Some(&base)) {
            Some(checkout) => Some(origin.sibling(&checkout.root).await?),
            None => None,
        };
        let moves_forward = shared.as_ref() == Some(&ours);
        let merge = Merge { worktree: self, person, hooks, base, parents: [ours, theirs.clone()], checkout };
        let commit = if moves_forward { theirs } else { merge.combine().await? };
        Ok(Committed { warning: merge.advance(&commit).await?, commit, ..Committed::default() })
    }

    async fn require_committed(&self, person: &Person) -> Result<(), Failure> {
        let Some(tree) = self.tree().await? else { return Ok(()) };
        if tree.branch().await?.as_ref() != Some(&self.branch) {
            return Err(conflict(format!(
                "The worktree is no longer on {}. Switch back, or merge with git.",
                self.branch
            )));
        }
        if let Some(operation) = tree.operation().await? {
            return Err(super::conflicts::in_the_middle(operation));
        }
        tree.own(person).await?.refresh_filtered().await?;
        let paths = some_of(tree.uncommitted().await?.iter().map(|entry| &entry.path[..]));
        if paths.is_empty() { Ok(()) } else { Err(conflict(format!("Commit the changes to {paths} first."))) }
    }
}

impl Merge<'_> {
    /// Makes the merge commit, which no branch has yet.
    async fn combine(&self) -> Result<String, Failure> {
        let Self { worktree, base, parents: [ours, theirs], .. } = self;
        let branch = &worktree.branch;
        // The hooks are those of the base's working tree. The branch's own stands in if there is none, or if that still has
        // the changes that the branch started from, over which git would not lay the merged files.
        let (site, incoming) = match &self.checkout {
            Some(checkout) if !worktree.is_carried_in(checkout).await? => (Some(checkout.clone()), theirs),
            _ => (worktree.tree().await?, ours),
        };
        let repository = site.as_ref().unwrap_or(&worktree.origin);
        repository.require_identity().await?;
        let own = repository.own(self.person).await?;
        let merged = MergedTree::read(own.run(&[&MERGE_TREE[..], &[ours, theirs]].concat(), b"").await?)?;
        if merged.has_conflicts {
            let paths = some_of(merged.conflicts());
            let advice = format!("Merge {base} into the worktree, resolve that there, and try again.");
            return Err(conflict(format!("{branch} and {base} conflict in {paths}, so nothing was changed. {advice}")));
        }

        let [check, ..] = Occasion::Merge.hooks();
        if self.hooks == Hooks::Run && !own.hooks(check).await?.is_empty() {
            if site.is_none() {
                return Err(failed(format!(
                    "The {check} hook needs the merged files. Check out {base}, and try again."
                )));
            }
            // The hook expects the merged files in place, so they are there for as long as it runs.
            repository.begin_merge(&own, incoming, "--no-ff").await?;
            let checked = self.hooks.check_files(&own, Occasion::Merge).await;
            repository.abort_merge(self.person, None).await.and(checked)?;
        }
        let message = format!("Merge branch '{branch}' into {base}");
        let message = self.hooks.check_message(&own, repository, Occasion::Merge, &message).await?;
        own.commit_tree(&merged.tree, &self.parents, &message).await
    }

    /// Moves the base forward to `merged`. Gives a warning if the hook that follows fails.
    async fn advance(&self, merged: &str) -> Result<Option<String>, Failure> {
        let Self { worktree, base, parents: [ours, _], .. } = self;
        let Some(tree) = &self.checkout else {
            if worktree.origin.tip(base).await?.as_ref() != Some(ours) {
                return Err(conflict(format!("{base} moved meanwhile, so nothing was merged. Try again.")));
            }
            return worktree
                .origin
                .git
                .text(&["branch", "--force", "--no-track", "--", base, merged])
                .await
                .map(|_| None);
        };
        if tree.branch().await?.as_ref() != Some(base) {
            return Err(conflict(format!("{} left {base} meanwhile, so nothing was merged.", tree.root.display())));
        }
        let own = tree.own(self.person).await?.for_paths(&tree.differing(ours, merged).await?).await?;
        let announce = async || self.hooks.announce(&own, Occasion::Merge).await.err().map(|failure| failure.message);
        if worktree.advance_over_carried(tree, &own, ours, merged).await? {
            return Ok(announce().await);
        }
        let forward = [
            "merge",
            "--ff-only",
            "--no-overwrite-ignore",
            "--no-autostash",
            "--no-squash",
            "--no-verify-signatures",
            "--no-stat",
            merged,
        ];
        let ran = own.run(&forward, b"").await?;
        if ran.code != Some(0) {
            let place = tree.root.display();
            return Err(conflict(format!("Nothing was merged into {place}. Git says: {}", ran.complaint)));
        }
        Ok(announce().await)
    }
}
