//! Abandons what git is in the middle of. For a merge only the files that it touched go back, as `git merge --abort`
//! would also discard whatever else has been staged since. For the rest, git's own `--abort` does it.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use harness_api::{AbortPreview, Failure, GitOperation, Loss};

use super::files::is_in_tree;
use super::series::subcommand;
use crate::io::files::sha256;
use crate::workspace::git::Repository;
use crate::workspace::git::command::{conflict, failed, fields, joined};
use crate::workspace::git::merge_tree::{MERGE_TREE, MergedTree};
use crate::workspace::git::own::{OwnGit, Person};
use crate::workspace::git::state::fingerprint;
use crate::workspace::losses::Kind;

pub(super) struct Plan {
    discarded: BTreeSet<Vec<u8>>,
    kept: BTreeSet<Vec<u8>>,
    digest: String,
}

impl From<Plan> for AbortPreview {
    fn from(plan: Plan) -> Self {
        let listed = |paths: BTreeSet<Vec<u8>>| -> Loss {
            let names = paths.iter().map(|path| path.to_str_lossy().into_owned()).collect();
            Kind::of(names, "1 file", "files").unwrap_or_else(|| Kind::single("no file")).into()
        };
        Self { discarded: listed(plan.discarded), kept: listed(plan.kept), digest: plan.digest }
    }
}

impl Repository {
    /// With `shown`, it discards what had that digest or nothing.
    pub async fn abort(&self, person: &Person, shown: Option<&str>) -> Result<(), Failure> {
        let operation = self.operation().await?.ok_or_else(super::progress::nothing_in_progress)?;
        let plan = self.abort_plan(operation).await?;
        if shown.is_some_and(|shown| shown != plan.digest) {
            return Err(conflict("The files changed after they were listed. Look at them again.".into()));
        }
        let own = self.own(person).await?;
        if operation == GitOperation::Merge {
            return self.discard_merge(&own, &plan).await;
        }
        // This runs none of the steps that are left, so it is safe outside the sandbox.
        own.require_safe_submodules().await?;
        let ran = own.run(&[subcommand(operation), "--abort"], b"").await?;
        if ran.code == Some(0) { Ok(()) } else { Err(failed(format!("Git could not abort it.\n{}", ran.complaint))) }
    }

    /// The same, only for a merge.
    pub async fn abort_merge(&self, person: &Person, shown: Option<&str>) -> Result<(), Failure> {
        match self.operation().await? {
            Some(GitOperation::Merge) | None => self.abort(person, shown).await,
            Some(other) => Err(super::in_the_middle(other)),
        }
    }

    async fn discard_merge(&self, own: &OwnGit, plan: &Plan) -> Result<(), Failure> {
        let own = &own.for_paths(&joined(plan.discarded.iter().map(Vec::as_slice))).await?;
        // Git restores no file that has a conflict, and removes only those that it tracks.
        let is_file = |path: &&Vec<u8>| self.path(path).symlink_metadata().is_ok_and(|found| !found.is_dir());
        let (files, others): (Vec<_>, Vec<_>) = plan.discarded.iter().partition(is_file);
        let [files, others] = [files, others].map(|paths| joined(paths.into_iter().map(Vec::as_slice)));
        self.remove_from_index(&others).await?;
        own.bytes(&["update-index", "--add", "--replace", "-z", "--stdin"], &files).await?;
        let staged = self.staged_since_head().await?;
        let changed = joined(staged.iter().map(|file| &file.path[..]).filter(|path| plan.discarded.contains(*path)));
        if !changed.is_empty() {
            let restore = [
                "--literal-pathspecs",
                "restore",
                "--source=HEAD",
                "--staged",
                "--worktree",
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            ];
            own.bytes(&restore, &changed).await?;
        }
        // Git would go on listing the conflicts as resolved.
        self.git.text(&["update-index", "--clear-resolve-undo"]).await?;
        self.end_merge(own).await
    }

    pub(super) async fn abort_plan(&self, operation: GitOperation) -> Result<Plan, Failure> {
        let (heads, touched) = match operation {
            GitOperation::Merge => {
                let heads = self.merge_heads().await?;
                let touched = self.touched_by_merge(&heads).await?;
                (heads, touched)
            }
            _ => (Vec::from_iter(self.head().await?), BTreeSet::new()),
        };
        let mut discarded = BTreeSet::new();
        let mut kept = BTreeSet::new();
        for entry in self.uncommitted().await? {
            let is_lost = match operation {
                GitOperation::Merge => entry.state.is_unmerged() || touched.contains(&entry.path),
                // A rebase ends in a hard reset, and the others in one that spares what is not staged.
                GitOperation::Rebase => !entry.state.is_untracked(),
                _ => entry.state.is_staged(),
            };
            if is_lost && is_in_tree(&entry.path) { &mut discarded } else { &mut kept }.insert(entry.path);
        }
        let print = |path: &Vec<u8>| (path.clone(), fingerprint(&self.path(path)).ok());
        let prints: Vec<_> = discarded.iter().map(print).collect();
        Ok(Plan { digest: sha256(format!("{heads:?} {prints:?}").as_bytes()), discarded, kept })
    }

    async fn touched_by_merge(&self, heads: &[String]) -> Result<BTreeSet<Vec<u8>>, Failure> {
        let mut touched: BTreeSet<Vec<u8>> = self.resolved().await?.into_iter().map(|file| file.path).collect();
        for head in heads {
            let arguments = [&MERGE_TREE[..], &["--allow-unrelated-histories", "HEAD", head]].concat();
            let merged = MergedTree::read(self.git.run(&arguments, b"").await?)?;
            touched.extend(fields(&self.differing("HEAD", &merged.tree).await?).map(<[u8]>::to_vec));
            touched.extend(merged.conflicting_files);
        }
        Ok(touched)
    }
}
