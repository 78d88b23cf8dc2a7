//! What is staged: how the index differs from the last commit.

use bstr::ByteSlice;
use harness_api::{Failure, TreeState};
use session_store::record::FileDiff;

use crate::io::secrets::Masker;
use crate::workspace::git::Repository;
use crate::workspace::git::differences::{Difference, ReadLimit};

impl Repository {
    /// What a commit of the staged files can be held to.
    pub async fn staged_state(&self) -> Result<TreeState, Failure> {
        let (branch, head, staged) = tokio::try_join!(self.branch(), self.head(), self.staged_since_head())?;
        let print =
            |Difference { path, after, .. }| (path.to_str_lossy().into(), format!("{} {}", after.mode, after.object));
        let merged = Some(self.merge_heads().await?.join(" ")).filter(|heads| !heads.is_empty());
        let files = staged.into_iter().map(print).chain(merged.map(|heads| (".git/MERGE_HEAD".into(), heads)));
        Ok(TreeState { branch, head, files: files.collect() })
    }

    pub async fn staged_diffs(&self, masker: Option<&Masker>) -> Result<Vec<FileDiff>, Failure> {
        let staged = self.staged_since_head().await?;
        let blobs = self.blobs(staged.iter().flat_map(Difference::blobs).collect(), ReadLimit::USUAL).await?;
        if let Some(masker) = masker {
            self.uncommitted_paths().await?.iter().for_each(|path| masker.notice(path));
            self.learn_secrets(&staged, &blobs, masker);
        }
        Ok(staged.iter().map(|file| file.compare(self.path(&file.path), &blobs, masker)).collect())
    }

    /// Before the first commit it is the empty tree.
    pub(in crate::workspace::git) async fn head_tree(&self) -> Result<String, Failure> {
        match self.git.query(&["rev-parse", "--verify", "--quiet", "HEAD^{tree}"]).await? {
            Some(tree) => Ok(tree),
            None => self.git.text(&["hash-object", "-t", "tree", "--stdin"]).await,
        }
    }

    pub(in crate::workspace::git) async fn staged_since_head(&self) -> Result<Vec<Difference>, Failure> {
        self.staged_since(&self.head_tree().await?).await
    }

    /// Files that have conflicts are left out.
    pub(in crate::workspace::git) async fn staged_since(&self, commit: &str) -> Result<Vec<Difference>, Failure> {
        let arguments = [
            "diff-index",
            "--cached",
            "--raw",
            "-z",
            "--no-renames",
            "--diff-filter=u",
            "--ita-invisible-in-index",
            "--ignore-submodules=dirty",
            commit,
            "--",
        ];
        Ok(Difference::parse_all(&self.git.bytes(&arguments, b"").await?))
    }
}
