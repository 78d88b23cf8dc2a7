//! What is staged: how the index differs from the last commit.

use std::collections::HashMap;

use bstr::ByteSlice;
use harness_api::{Failure, TreeState};
use session_store::record::{FileChange, FileDiff};

use crate::io::secrets::Masker;
use crate::workspace::diff::diff;
use crate::workspace::git::Repository;
use crate::workspace::git::command::fields;

/// A file that is larger, or that comes after the budget is spent, is not read.
const LARGEST_FILE: u64 = 8 << 20;
const READ_BUDGET: u64 = 64 << 20;
const ABSENT: &str = "000000";
const SUBMODULE: &str = "160000";

/// A path that the index has otherwise than a commit.
pub(in crate::workspace::git) struct Staged {
    pub path: Vec<u8>,
    /// The mode and the object in the commit, and then in the index.
    sides: [(String, String); 2],
}

impl Staged {
    /// The objects before and after, where they are a file's.
    pub fn objects(&self) -> [Option<&String>; 2] {
        self.sides.each_ref().map(|(mode, object)| (![ABSENT, SUBMODULE].contains(&mode.as_str())).then_some(object))
    }
}

impl Repository {
    /// What a commit of the staged files can be held to.
    pub async fn staged_state(&self) -> Result<TreeState, Failure> {
        let (branch, head, staged) = tokio::try_join!(self.branch(), self.head(), self.staged_since_head())?;
        let print =
            |Staged { path, sides: [_, (mode, object)] }| (path.to_str_lossy().into(), format!("{mode} {object}"));
        let merged = Some(self.merge_heads().await?.join(" ")).filter(|heads| !heads.is_empty());
        let files = staged.into_iter().map(print).chain(merged.map(|heads| (".git/MERGE_HEAD".into(), heads)));
        Ok(TreeState { branch, head, files: files.collect() })
    }

    pub async fn staged_diffs(&self, masker: Option<&Masker>) -> Result<Vec<FileDiff>, Failure> {
        let staged = self.staged_since_head().await?;
        let contents = self.blobs(staged.iter().flat_map(Staged::objects).flatten().collect()).await?;
        if let Some(masker) = masker {
            // A value may stand in a file that comes before the `.env` file that makes it a secret.
            self.uncommitted_paths().await?.iter().for_each(|path| masker.notice(path));
            for file in &staged {
                for content in file.objects().into_iter().filter_map(|object| contents.get(object?)) {
                    masker.learn_file(&self.path(&file.path), &content.to_str_lossy());
                }
            }
        }
        let compare = |file: &Staged| {
            let path = self.path(&file.path);
            let [was, is] = file.sides.each_ref().map(|(mode, _)| mode != ABSENT);
            let [before, after] = file.objects().map(|object| contents.get(object?).map(Vec::as_slice));
            if before.is_some() == was && after.is_some() == is {
                diff(&path, before, after, masker)
            } else {
                FileDiff { path, change: FileChange::between(was, is), ..FileDiff::default() }
            }
        };
        Ok(staged.iter().map(compare).collect())
    }

    /// Before the first commit it is the empty tree.
    pub(in crate::workspace::git) async fn head_tree(&self) -> Result<String, Failure> {
        match self.git.query(&["rev-parse", "--verify", "--quiet", "HEAD^{tree}"]).await? {
            Some(tree) => Ok(tree),
            None => self.git.text(&["hash-object", "-t", "tree", "--stdin"]).await,
        }
    }

    pub(in crate::workspace::git) async fn staged_since_head(&self) -> Result<Vec<Staged>, Failure> {
        self.staged_since(&self.head_tree().await?).await
    }

    /// Files that have conflicts are left out.
    pub(in crate::workspace::git) async fn staged_since(&self, commit: &str) -> Result<Vec<Staged>, Failure> {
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
        let listing = self.git.bytes(&arguments, b"").await?;
        let entry = |[entry, path]: &[&[u8]; 2]| {
            let entry = entry.to_str_lossy();
            let [was, is, old, new, _] = entry.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(Staged { path: path.to_vec(), sides: [(was.into(), old.into()), (is.into(), new.into())] })
        };
        Ok(fields(&listing).collect::<Vec<_>>().as_chunks().0.iter().filter_map(entry).collect())
    }

    /// The content of as many of these objects as the limits allow.
    pub(in crate::workspace::git) async fn blobs(
        &self,
        objects: Vec<&String>,
    ) -> Result<HashMap<String, Vec<u8>>, Failure> {
        let mut budget = READ_BUDGET;
        let mut wanted = Vec::new();
        for (object, size) in objects.iter().zip(self.sizes(&objects).await?) {
            if let Some(size) = size.filter(|size| *size <= budget.min(LARGEST_FILE)) {
                budget -= size;
                wanted.push(*object);
            }
        }
        let contents = self.contents(&wanted).await?;
        Ok(wanted.into_iter().cloned().zip(contents).collect())
    }
}
