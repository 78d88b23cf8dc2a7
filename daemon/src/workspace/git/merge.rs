//! Merges a worktree's branch into its base. The result is worked out apart from any working tree, so a conflict
//! changes nothing, and the base then only moves forward to it.

use harness_api::Failure;

use super::Worktree;
use super::command::{conflict, failed, fields, line, some_of};

impl Worktree {
    /// Gives the commit that the base is then at.
    pub async fn merge(&self) -> Result<String, Failure> {
        let (origin, branch) = (&self.origin, &self.branch);
        self.require_committed().await?;
        let no_base = || failed(format!("{branch} has no base branch. Merge it with git."));
        let base = origin.base(Some(branch)).await?.ok_or_else(no_base)?;
        let ours = origin.tip(&base).await?.ok_or_else(no_base)?;
        let theirs =
            origin.tip(branch).await?.ok_or_else(|| failed(format!("The branch {branch} has been deleted.")))?;
        let merged = match origin.git.query(&["merge-base", &ours, &theirs]).await? {
            Some(shared) if shared == theirs => return Ok(ours),
            Some(shared) if shared == ours => theirs,
            _ => self.combine(&base, [ours.clone(), theirs]).await?,
        };
        let checkout = origin.checkouts().await?.into_iter().find(|it| it.branch.as_ref() == Some(&base));
        let Some(root) = checkout.map(|it| it.root) else {
            origin.git.text(&["branch", "--force", "--no-track", "--", &base, &merged]).await?;
            return Ok(merged);
        };
        let tree = origin.sibling(&root).await?;
        tree.require_unfiltered(fields(&tree.differing(&ours, &merged).await?).collect(), "Merge with git.").await?;
        let forward = [
            "merge",
            "--ff-only",
            "--no-overwrite-ignore",
            "--no-autostash",
            "--no-squash",
            "--no-verify-signatures",
            "--no-stat",
            &merged,
        ];
        let ran = tree.git.run(&forward, b"").await?;
        if ran.code != Some(0) {
            return Err(conflict(format!("Nothing was merged into {}. Git says: {}", root.display(), ran.complaint)));
        }
        Ok(merged)
    }

    async fn require_committed(&self) -> Result<(), Failure> {
        let Some(tree) = self.tree().await? else { return Ok(()) };
        if tree.branch().await?.as_ref() != Some(&self.branch) {
            return Err(conflict(format!(
                "The worktree is no longer on {}. Switch back, or merge with git.",
                self.branch
            )));
        }
        let paths = some_of(tree.uncommitted().await?.iter().map(|entry| &entry.path[..]));
        if paths.is_empty() { Ok(()) } else { Err(conflict(format!("Commit the changes to {paths} first."))) }
    }

    async fn combine(&self, base: &str, parents: [String; 2]) -> Result<String, Failure> {
        let (origin, branch) = (&self.origin, &self.branch);
        origin.require_identity().await?;
        let arguments = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", &parents[0], &parents[1]];
        let ran = origin.git.run(&arguments, b"").await?;
        if ran.code == Some(1) && !ran.output.is_empty() {
            let paths = some_of(fields(&ran.output).skip(1));
            let advice = format!("Merge {base} into the worktree, resolve that there, and try again.");
            return Err(conflict(format!("{branch} and {base} conflict in {paths}, so nothing was changed. {advice}")));
        }
        let tree = line(fields(&ran.succeeded(&arguments)?).next().unwrap_or_default());
        origin.commit_tree(&tree, &parents, &format!("Merge branch '{branch}' into {base}")).await
    }
}
