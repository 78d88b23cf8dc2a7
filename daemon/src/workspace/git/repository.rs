//! One working tree of a git repository, and the small questions and steps that the other modules share.

use std::path::{Path, PathBuf};

use base::policy::real_path;
use bstr::ByteSlice;
use harness_api::Failure;

use super::command::{Git, failed, line};
use crate::io::environment::Environment;

#[derive(Clone)]
pub struct Repository {
    pub root: PathBuf,
    pub(super) git: Git,
}

impl Repository {
    /// None outside a repository.
    pub async fn find(folder: &Path, env: &Environment) -> Result<Option<Self>, Failure> {
        // This also spares those who have no git an error in every plain folder.
        if !folder.ancestors().any(|above| above.join(".git").exists()) {
            return Ok(None);
        }
        let git = Git::at(folder, env).await?;
        let arguments = ["rev-parse", "--show-toplevel"];
        let ran = git.run(&arguments, b"").await?;
        if ran.complaint.contains("not a git repository (or any") {
            return Ok(None);
        }
        let root = real_path(Path::new(&line(&ran.succeeded(&arguments)?)));
        if !real_path(folder).starts_with(&root) {
            return Err(failed(format!(
                "The repository at {} has its files elsewhere. Open {}.",
                folder.display(),
                root.display()
            )));
        }
        Ok(Some(Self { git: git.within(&root), root }))
    }

    pub async fn open(folder: &Path, env: &Environment) -> Result<Self, Failure> {
        let absent = || failed(format!("{} is not in a git repository. Run `git init` to make one.", folder.display()));
        Self::find(folder, env).await?.ok_or_else(absent)
    }

    /// Another working tree of this repository, which can have settings of its own.
    pub(super) async fn sibling(&self, root: &Path) -> Result<Self, Failure> {
        Ok(Self { root: root.to_owned(), git: Git::at(root, &self.git.env).await? })
    }

    /// None on a detached head.
    pub async fn branch(&self) -> Result<Option<String>, Failure> {
        self.target("HEAD", "refs/heads/").await
    }

    /// The branch that `branch` was made from, if Horon made it, and otherwise the repository's main one.
    pub async fn base(&self, branch: Option<&str>) -> Result<Option<String>, Failure> {
        let mut candidates = Vec::new();
        if let Some(branch) = branch {
            candidates.extend(self.git.query(&["config", "--get", &base_key(branch)]).await?);
        }
        candidates.extend(self.target("refs/remotes/origin/HEAD", "refs/remotes/origin/").await?);
        for candidate in candidates.into_iter().chain(["main".into(), "master".into()]) {
            if self.tip(&candidate).await?.is_some() {
                return Ok(Some(candidate).filter(|base| Some(base.as_str()) != branch));
            }
        }
        Ok(None)
    }

    async fn target(&self, name: &str, prefix: &str) -> Result<Option<String>, Failure> {
        let target = self.git.query(&["symbolic-ref", "--quiet", name]).await?;
        Ok(target.and_then(|target| target.strip_prefix(prefix).map(str::to_owned)))
    }

    /// None before the first commit.
    pub(super) async fn head(&self) -> Result<Option<String>, Failure> {
        self.git.query(&["rev-parse", "--verify", "--quiet", "HEAD"]).await
    }

    pub(super) async fn tip(&self, branch: &str) -> Result<Option<String>, Failure> {
        self.git.query(&["rev-parse", "--verify", "--quiet", &format!("refs/heads/{branch}")]).await
    }

    pub(super) async fn git_folder(&self) -> Result<PathBuf, Failure> {
        Ok(self.git.text(&["rev-parse", "--absolute-git-dir"]).await?.into())
    }

    /// The paths that differ between two commits, each followed by a zero byte.
    pub(super) async fn differing(&self, from: &str, to: &str) -> Result<Vec<u8>, Failure> {
        self.git.bytes(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to, "--"], b"").await
    }

    /// Takes these `joined` paths out of the index, and leaves their files as they are.
    pub(super) async fn remove_from_index(&self, paths: &[u8]) -> Result<(), Failure> {
        self.git.bytes(&["update-index", "--force-remove", "-z", "--stdin"], paths).await.map(drop)
    }

    /// The size of each object. A partial clone may lack one.
    pub(super) async fn sizes(&self, objects: &[&String]) -> Result<Vec<Option<u64>>, Failure> {
        Ok(self.cat_file("--batch-check=%(objectsize)", objects).await?.lines().map(number).collect())
    }

    /// The content of each object, up to the first that git does not give.
    pub(super) async fn contents(&self, objects: &[&String]) -> Result<Vec<Vec<u8>>, Failure> {
        let output = self.cat_file("--batch=%(objectsize)", objects).await?;
        let mut rest = &output[..];
        let contents = std::iter::from_fn(|| {
            let (size, after) = rest.split_once_str("\n")?;
            let (content, after) = after.split_at_checked(number(size)? as usize)?;
            rest = after.get(1..).unwrap_or_default();
            Some(content.to_owned())
        });
        Ok(contents.collect())
    }

    async fn cat_file(&self, option: &str, objects: &[&String]) -> Result<Vec<u8>, Failure> {
        let request: String = objects.iter().map(|id| format!("{id}\n")).collect();
        self.git.bytes(&["cat-file", option], request.as_bytes()).await
    }

    pub(super) fn path(&self, relative: &[u8]) -> PathBuf {
        self.root.join(relative.to_path_lossy()).components().collect()
    }
}

/// The setting that records where a worktree's branch came from. Git removes it along with the branch.
pub(super) fn base_key(branch: &str) -> String {
    format!("branch.{branch}.horon-base")
}

fn number(digits: &[u8]) -> Option<u64> {
    digits.to_str().ok()?.parse().ok()
}
