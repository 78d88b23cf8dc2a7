//! How a working tree differs from a commit. Git only says which files differ and what they held; comparing is done
//! here, so that no diff driver runs and secrets can be masked in whole files rather than in fragments.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use harness_api::{DiffBase, ErrorCode, Failure};
use session_store::record::{FileChange, FileDiff};

use super::Repository;
use super::command::{failed, fields};
use crate::io::files::load;
use crate::io::secrets::Masker;
use crate::workspace::diff::diff;

const MOST_FILES: usize = 20_000;
/// A file that is larger, or that comes after the budget is spent, is listed without a patch.
const LARGEST_FILE: u64 = 8 << 20;
const READ_BUDGET: u64 = 64 << 20;
const PATCH_BUDGET: usize = 8 << 20;

const ABSENT: &str = "000000";
const SUBMODULE: &str = "160000";

/// The files that differ, in the order of their paths.
pub struct Changes(Vec<Changed>);

#[derive(Default)]
struct Changed {
    path: PathBuf,
    change: FileChange,
    /// The old content's object, if it is a file's.
    object: Option<String>,
    before: Option<Vec<u8>>,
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
        for [entry, path] in fields(&listing).collect::<Vec<_>>().as_chunks().0 {
            let entry = entry.to_str_lossy();
            let [was, is, object, ..] = entry.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            let change = FileChange::between(was != ABSENT, is != ABSENT);
            if differing.contains(path) {
                let object = (![ABSENT, SUBMODULE].contains(&was)).then(|| object.to_owned());
                changed.insert(*path, Changed { path: self.path(path), change, object, before: None });
            }
        }
        for untracked in uncommitted.iter().filter(|entry| entry.state == *b"??") {
            let added = Changed { path: self.path(&untracked.path), change: FileChange::Added, ..Changed::default() };
            changed.entry(&untracked.path).and_modify(|left| left.change = FileChange::Modified).or_insert(added);
        }
        if changed.len() > MOST_FILES {
            let message = format!(
                "{} files differ, and {MOST_FILES} can be shown. Add generated ones to .gitignore.",
                changed.len()
            );
            return Err(Failure::new(ErrorCode::TooLarge, message));
        }
        let mut changed: Vec<Changed> = changed.into_values().collect();
        self.fetch_before(&mut changed).await?;
        Ok(Changes(changed))
    }

    /// Where the branch left its base.
    pub(super) async fn fork_point(&self) -> Result<Option<String>, Failure> {
        match (self.head().await?, self.base(self.branch().await?.as_deref()).await?) {
            (Some(head), Some(base)) => self.git.query(&["merge-base", &head, &format!("refs/heads/{base}")]).await,
            _ => Ok(None),
        }
    }

    async fn fetch_before(&self, changed: &mut [Changed]) -> Result<(), Failure> {
        let stored: Vec<&mut Changed> = changed.iter_mut().filter(|file| file.object.is_some()).collect();
        let sizes = self.sizes(&objects(&stored)).await?;
        let mut budget = READ_BUDGET;
        let mut wanted = Vec::new();
        for (file, size) in stored.into_iter().zip(sizes) {
            if let Some(size) = size.filter(|size| *size <= budget.min(LARGEST_FILE)) {
                budget -= size;
                wanted.push(file);
            }
        }
        let mut contents = self.contents(&objects(&wanted)).await?.into_iter();
        for file in wanted {
            let absent = || failed(format!("Git did not give the old {}.", file.path.display()));
            file.before = Some(contents.next().ok_or_else(absent)?);
        }
        Ok(())
    }
}

impl Changes {
    /// Reads the files and compares them.
    pub fn compare(self, masker: Option<&Masker>) -> Vec<FileDiff> {
        if let Some(masker) = masker {
            // A value may stand in a file that comes before the `.env` file that makes it a secret.
            for file in &self.0 {
                masker.notice(&file.path);
                masker.learn_file(&file.path, &file.before.as_deref().unwrap_or_default().to_str_lossy());
            }
        }
        let (mut to_read, mut to_show) = (READ_BUDGET, PATCH_BUDGET);
        let compare = |Changed { path, change, before, .. }| {
            let after = (change != FileChange::Deleted).then(|| content(&path, to_read.min(LARGEST_FILE))).flatten();
            to_read = to_read.saturating_sub(after.as_ref().map_or(0, Vec::len) as u64);
            if before.is_none() && change != FileChange::Added || after.is_none() && change != FileChange::Deleted {
                return FileDiff { path, change, ..FileDiff::default() };
            }
            let mut diff = diff(&path, before.as_deref(), after.as_deref(), masker);
            diff.patch = diff.patch.filter(|patch| patch.len() <= to_show);
            to_show -= diff.patch.as_ref().map_or(0, String::len);
            diff
        };
        self.0.into_iter().map(compare).collect()
    }
}

/// What git would store: for a link that is where it points, never what lies there.
fn content(path: &Path, limit: u64) -> Option<Vec<u8>> {
    match fs::read_link(path) {
        Ok(target) => Some(target.into_os_string().into_encoded_bytes()),
        Err(_) => load(path, limit).ok().flatten(),
    }
}

fn objects<'a>(files: &'a [&mut Changed]) -> Vec<&'a String> {
    files.iter().flat_map(|file| &file.object).collect()
}
