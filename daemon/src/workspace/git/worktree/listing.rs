//! Finds the worktrees that Horon has made of a project, from git alone, and says how each stands.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use bstr::ByteSlice;
use harness_api::{Failure, WorktreeInfo};

use super::super::Repository;
use super::{Worktree, branch_at, is_own_branch, root_of};
use crate::io::environment::Environment;

impl Worktree {
    /// The latest made first. One counts for as long as git has its checkout or its branch.
    pub async fn all(project: &Path, env: &Environment, home: &Path) -> Result<Vec<Self>, Failure> {
        let Some(origin) = Repository::find(project, env).await? else { return Ok(Vec::new()) };
        let checkouts = origin.checkouts().await?;
        let listed = origin.git.text(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/horon/"]).await?;
        let mut branches: BTreeSet<String> = listed.lines().filter(|it| is_own_branch(it)).map(Into::into).collect();
        branches.extend(checkouts.iter().skip(1).filter_map(|checkout| branch_at(&checkout.root)));
        let worktree = |branch: String| Self {
            origin: origin.clone(),
            root: root_of(&checkouts, &branch),
            branch,
            home: home.into(),
        };
        let mut all: Vec<Self> = branches.into_iter().map(worktree).collect();
        let made = |root: &Path| root.join(".git").metadata().and_then(|found| found.modified()).ok();
        all.sort_by_cached_key(|worktree| Reverse(worktree.root.as_deref().and_then(made)));
        Ok(all)
    }

    /// Without its sessions. One that git cannot read is still described, so that it hides no other.
    pub async fn describe(&self) -> WorktreeInfo {
        let folder = self
            .root
            .as_ref()
            .filter(|root| root.join(".git").exists())
            .map(|root| root.to_string_lossy().into_owned());
        let mut info = WorktreeInfo { branch: self.branch.clone(), folder, ..WorktreeInfo::default() };
        let read = async {
            self.compare_with_base(&mut info).await?;
            if let Some(tree) = self.tree().await? {
                let paths: BTreeSet<_> = tree.uncommitted().await?.into_iter().map(|entry| entry.path).collect();
                info.uncommitted = paths.len() as u32;
                info.unfinished = tree.unfinished().await?.map(Into::into);
            }
            Ok::<(), Failure>(())
        };
        let problem = read.await.err().map(|failure| failure.message);
        WorktreeInfo { problem, ..info }
    }

    async fn compare_with_base(&self, info: &mut WorktreeInfo) -> Result<(), Failure> {
        let git = &self.origin.git;
        info.base = self.origin.base(Some(&self.branch)).await?;
        let (Some(base), Some(tip)) = (&info.base, self.origin.tip(&self.branch).await?) else { return Ok(()) };
        let base = format!("refs/heads/{base}");
        let counts = git.text(&["rev-list", "--left-right", "--count", &format!("{base}...{tip}"), "--"]).await?;
        let mut counts = counts.split_whitespace().map(|count| count.parse().unwrap_or_default());
        info.behind = counts.next().unwrap_or_default();
        info.ahead = counts.next().unwrap_or_default();
        if info.ahead == 0 {
            return Ok(());
        }
        let subject = git.text(&["rev-list", "--max-count=1", "--no-commit-header", "--format=%s", &tip, "--"]).await?;
        info.subject = Some(subject.chars().take(200).collect());
        if info.behind > 0 {
            let merged = self.scratch().await?.merge_commits(&base, &tip).await?;
            info.conflicts = merged.conflicts().map(|path| path.to_str_lossy().into_owned()).collect();
        }
        Ok(())
    }
}
