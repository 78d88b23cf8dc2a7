//! How a working tree differs from a commit. Git only says which files differ and what they held; comparing is done
//! here, so that no diff driver runs and secrets can be masked in whole files rather than in fragments.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use harness_api::{DiffBase, ErrorCode, Failure};
use session_store::record::{FileChange, FileDiff};

use super::Repository;
use super::command::fields;
use super::differences::{Blobs, Difference, ReadLimit, fit_patch};
use super::status::{State, paths_with};
use crate::io::files::load;
use crate::io::secrets::Masker;
use crate::workspace::diff::diff;

const MOST_FILES: usize = 20_000;
const PATCH_BUDGET: usize = 8 << 20;

pub struct Changes {
    /// In the order of their paths.
    files: Vec<Changed>,
    /// What they held, as far as that was read.
    before: Blobs,
}

struct Changed {
    path: PathBuf,
    change: FileChange,
    /// The old content's object, if it is a file's.
    object: Option<String>,
}

impl Repository {
    pub async fn changes(&self, against: DiffBase) -> Result<Changes, Failure> {
        let head = match self.head().await? {
            Some(head) => head,
            None => self.git.text(&["hash-object", "-t", "tree", "--stdin"]).await?,
        };
        let start = match against {
            DiffBase::Head => None,
            DiffBase::Branch => self.fork_point().await?,
        };
        let start = start.as_ref().unwrap_or(&head);
        let (uncommitted, committed) = tokio::try_join!(self.uncommitted(), self.differing(start, &head))?;
        // `diff-index` also lists files that were merely touched.
        let differing: HashSet<&[u8]> =
            uncommitted.iter().map(|entry| &entry.path[..]).chain(fields(&committed)).collect();
        let arguments = ["diff-index", "--raw", "-z", "--no-renames", "--ignore-submodules=dirty", start, "--"];
        let listing = self.git.bytes(&arguments, b"").await?;
        let mut changed = BTreeMap::new();
        for difference in Difference::parse_all(&listing).into_iter().filter(|it| differing.contains(&it.path[..])) {
            let object = difference.before.blob().cloned();
            let file = Changed { path: self.path(&difference.path), change: difference.change(), object };
            changed.insert(difference.path, file);
        }
        for path in paths_with(&uncommitted, State::is_untracked) {
            let added = Changed { path: self.path(path), change: FileChange::Added, object: None };
            changed.entry(path.to_vec()).and_modify(|left| left.change = FileChange::Modified).or_insert(added);
        }
        if changed.len() > MOST_FILES {
            let message = format!(
                "{} files differ, and {MOST_FILES} can be shown. Add generated ones to .gitignore.",
                changed.len()
            );
            return Err(Failure::new(ErrorCode::TooLarge, message));
        }
        let files: Vec<Changed> = changed.into_values().collect();
        let before = self.blobs(files.iter().flat_map(|file| &file.object).collect(), ReadLimit::USUAL).await?;
        Ok(Changes { files, before })
    }

    /// Where the branch left its base.
    pub(super) async fn fork_point(&self) -> Result<Option<String>, Failure> {
        match (self.head().await?, self.base(self.branch().await?.as_deref()).await?) {
            (Some(head), Some(base)) => self.git.query(&["merge-base", &head, &format!("refs/heads/{base}")]).await,
            _ => Ok(None),
        }
    }
}

impl Changes {
    /// Reads the files and compares them.
    pub fn compare(self, masker: Option<&Masker>) -> Vec<FileDiff> {
        let before = |object: &Option<String>| self.before.get(object.as_ref()?).map(Vec::as_slice);
        if let Some(masker) = masker {
            // A value may stand in a file that comes before the `.env` file that makes it a secret.
            for file in &self.files {
                masker.notice(&file.path);
                masker.learn_file(&file.path, &before(&file.object).unwrap_or_default().to_str_lossy());
            }
        }
        let mut to_read = ReadLimit::USUAL.total;
        let mut to_show = PATCH_BUDGET;
        let compare = |Changed { path, change, object }| {
            let before = before(&object);
            let after =
                (change != FileChange::Deleted).then(|| content(&path, to_read.min(ReadLimit::USUAL.each))).flatten();
            to_read = to_read.saturating_sub(after.as_ref().map_or(0, Vec::len) as u64);
            if before.is_none() && change != FileChange::Added || after.is_none() && change != FileChange::Deleted {
                return FileDiff { path, change, ..FileDiff::default() };
            }
            fit_patch(diff(&path, before, after.as_deref(), masker), &mut to_show)
        };
        self.files.into_iter().map(compare).collect()
    }
}

/// What git would store: for a link that is where it points, never what lies there.
fn content(path: &Path, limit: u64) -> Option<Vec<u8>> {
    match fs::read_link(path) {
        Ok(target) => Some(target.into_os_string().into_encoded_bytes()),
        Err(_) => load(path, limit).ok().flatten(),
    }
}
