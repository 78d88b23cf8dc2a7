//! Finds all that exists only in a worktree and on its branch, and so would go with them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use harness_api::Failure;

use super::command::{conflict, fields};
use super::status::Uncommitted;
use super::{Repository, Worktree};
use crate::io::files::{self, sha256, sha256_of_file};
use crate::workspace::losses::Kind;

const UNSHARED: &str = "that no other branch has";

pub struct Losses(pub Vec<Kind>);

impl Losses {
    pub fn digest(&self) -> String {
        let named: Vec<_> = self.0.iter().map(|kind| (&kind.summary, &kind.items)).collect();
        sha256(serde_json::json!(named).to_string().as_bytes())
    }

    pub fn require_none(&self) -> Result<(), Failure> {
        if self.0.is_empty() {
            return Ok(());
        }
        let all = self.0.iter().map(Kind::phrase).collect::<Vec<_>>().join("; ");
        Err(conflict(format!("Removing the worktree would lose {all}. Keep that first, or force the removal.")))
    }
}

impl Worktree {
    pub async fn losses(&self) -> Result<Losses, Failure> {
        self.losses_with(&[]).await
    }

    /// The same if the branches `going` are deleted too.
    pub async fn losses_with(&self, going: &[&str]) -> Result<Losses, Failure> {
        // What it took along from a folder is not lost while that folder has the same.
        let source = self.start()?.filter(|start| start.has_changes()).map(|start| start.root);
        let is_elsewhere = |tree: &Repository, entry: &Uncommitted| {
            let same = |root: &PathBuf| is_same(&tree.path(&entry.path), &root.join(entry.path.to_path_lossy()));
            !is_staged_apart(entry) && source.as_ref().is_some_and(same)
        };
        self.losses_but(going, is_elsewhere).await
    }

    /// What is still lost once its files, as they are now, have been brought into the project.
    pub async fn losses_beyond_files(&self, going: &[&str]) -> Result<Losses, Failure> {
        let mut kinds = self.losses_but(going, |_, entry| !entry.path.ends_with(b"/")).await?.0;
        let Some(tree) = self.tree().await? else { return Ok(Losses(kinds)) };
        if tree.branch().await?.as_ref() == Some(&self.branch) {
            for commits in kinds.iter_mut().filter(|kind| kind.summary.ends_with(UNSHARED)) {
                commits.summary = commits.summary.replace(UNSHARED, "whose changes the project has");
            }
        }
        let staged = tree.uncommitted().await?.into_iter().filter(is_staged_apart).map(|entry| text(&entry.path));
        kinds.extend(Kind::of(staged.collect(), "a file's earlier, staged version", "files' earlier, staged versions"));
        Ok(Losses(kinds))
    }

    async fn losses_but(
        &self,
        going: &[&str],
        is_safe: impl Fn(&Repository, &Uncommitted) -> bool,
    ) -> Result<Losses, Failure> {
        let tree = self.tree().await?;
        let mut kinds = Vec::from_iter(self.own_commits(tree.as_ref(), going).await?);
        if let Some(root) = self.remains() {
            let names =
                files::list(root).into_iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into()));
            let mut names: Vec<String> = names.collect();
            names.sort();
            kinds.push(Kind {
                summary: "what is left in its folder, which git can no longer read".into(),
                items: names,
            });
        }
        if let Some(tree) = &tree {
            let mut entries = tree.uncommitted().await?;
            entries.retain(|entry| !is_safe(tree, entry));
            kinds.extend(tree.own_files(&entries).await?);
            kinds.extend(tree.own_ignored_files(&self.origin).await?);
            kinds.extend(tree.unfinished().await?.map(|work| Kind::single(format!("{work} in progress"))));
        }
        Ok(Losses(kinds))
    }

    async fn own_commits(&self, tree: Option<&Repository>, going: &[&str]) -> Result<Option<Kind>, Failure> {
        let mut tips = Vec::from_iter(self.origin.tip(&self.branch).await?);
        // Git still knows the detached head of a worktree whose folder was deleted by hand.
        match (tree, &self.root) {
            (Some(tree), _) => tips.extend(tree.head().await?),
            (None, Some(root)) => {
                let checkouts = self.origin.checkouts().await?;
                tips.extend(checkouts.into_iter().find(|it| it.root == *root).and_then(|it| it.head));
            }
            (None, None) => {}
        }
        if tips.is_empty() {
            return Ok(None);
        }
        let going: Vec<_> = going.iter().chain([&&*self.branch]).map(|branch| format!("--exclude={branch}")).collect();
        let mut arguments = vec!["rev-list", "--no-commit-header", "--format=%h %s"];
        arguments.extend(tips.iter().map(String::as_str));
        arguments.push("--not");
        arguments.extend(going.iter().map(String::as_str));
        arguments.extend(["--branches", "--remotes", "--tags", "--"]);
        let commits = self.origin.git.text(&arguments).await?.lines().map(str::to_owned).collect();
        Ok(Kind::of(commits, &format!("a commit {UNSHARED}"), &format!("commits {UNSHARED}")))
    }
}

impl Repository {
    async fn own_files(&self, entries: &[Uncommitted]) -> Result<Vec<Kind>, Failure> {
        let paths = |untracked: bool| -> Vec<String> {
            entries
                .iter()
                .filter(|entry| entry.state.is_untracked() == untracked)
                .map(|entry| text(&entry.path))
                .collect()
        };
        let mut changed = paths(false);
        let mut submodules = Vec::new();
        for entry in fields(&self.git.bytes(&["ls-files", "-v", "--stage", "-z"], b"").await?) {
            let Some((facts, path)) = entry.split_once_str("\t") else { continue };
            let [tag, mode, object, ..] = facts.fields().collect::<Vec<_>>()[..] else { continue };
            if mode == b"160000" {
                let is_checked_out = fs::read_dir(self.path(path)).is_ok_and(|mut inside| inside.next().is_some());
                submodules.extend(is_checked_out.then(|| text(path)));
            } else if matches!(tag, b"h" | b"s" | b"S") && self.path(path).is_file() {
                // `git status` does not look at a file that is marked assume-unchanged or skip-worktree.
                let now = self.git.text(&["hash-object", "--", &text(path)]).await?;
                changed.extend((now.as_bytes() != object).then(|| text(path)));
            }
        }
        changed.sort();
        changed.dedup();
        let in_submodules = "whatever was done in its submodules";
        let has_submodules = !submodules.is_empty() || self.git_folder().await?.join("modules").exists();
        let kinds = [
            Kind::of(changed, "uncommitted changes to a file", "files' uncommitted changes"),
            Kind::of(paths(true), "an untracked file", "untracked files"),
            has_submodules.then(|| Kind { summary: in_submodules.into(), items: submodules }),
        ];
        Ok(kinds.into_iter().flatten().collect())
    }

    /// The ignored files and folders that hold something which `original` does not have in the same place.
    async fn own_ignored_files(&self, original: &Self) -> Result<Vec<Kind>, Failure> {
        let ignored = self.ignored().await?;
        let own = ignored.iter().filter(|path| !is_copy(&self.path(path), &original.path(path)).unwrap_or(false));
        let (edited, made): (Vec<_>, Vec<_>) = own.partition(|path| original.path(path).is_file());
        let names = |paths: Vec<&Vec<u8>>| paths.into_iter().map(|path| text(path)).collect();
        let kinds = [
            Kind::of(
                names(edited),
                "an ignored file that differs from the project's",
                "ignored files that differ from the project's",
            ),
            Kind::of(names(made), "an ignored file or folder made there", "ignored files and folders made there"),
        ];
        Ok(kinds.into_iter().flatten().collect())
    }
}

/// Whether the index holds a version that is neither the commit's nor the file's.
fn is_staged_apart(entry: &Uncommitted) -> bool {
    entry.state.is_staged() && entry.state.differs_from_index()
}

/// A file that both lack is the same too.
fn is_same(path: &Path, original: &Path) -> bool {
    match path.symlink_metadata() {
        Ok(_) => is_copy(path, original).unwrap_or(false),
        Err(_) => original.symlink_metadata().is_err(),
    }
}

/// Whether `original` has all that `path` holds. It stops at the first difference.
fn is_copy(path: &Path, original: &Path) -> io::Result<bool> {
    let found = path.symlink_metadata()?;
    if found.is_dir() {
        for entry in fs::read_dir(path)? {
            let name = entry?.file_name();
            if !is_copy(&path.join(&name), &original.join(&name))? {
                return Ok(false);
            }
        }
        return Ok(true);
    }
    if found.is_symlink() {
        let target = fs::read_link(path)?;
        let same_link = fs::read_link(original).is_ok_and(|other| other == target);
        return Ok(same_link || target == dunce::canonicalize(original)?);
    }
    if !found.is_file() {
        // A socket or a pipe holds nothing.
        return Ok(true);
    }
    let other = original.metadata()?;
    // A link in the project that leads back here is no second copy.
    let is_other_file = other.is_file() && dunce::canonicalize(original)? != path;
    Ok(is_other_file && other.len() == found.len() && sha256_of_file(path)? == sha256_of_file(original)?)
}

fn text(bytes: &[u8]) -> String {
    bytes.to_str_lossy().into_owned()
}
