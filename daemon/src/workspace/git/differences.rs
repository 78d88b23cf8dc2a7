//! How two trees, or a tree and the index, differ: reading git's raw diff, and comparing the contents that it names.

use std::collections::HashMap;
use std::path::PathBuf;

use bstr::ByteSlice;
use harness_api::Failure;
use session_store::record::{FileChange, FileDiff};

use super::Repository;
use super::command::fields;
use crate::io::secrets::Masker;
use crate::workspace::diff::diff;

/// The modes of git's entries.
pub mod mode {
    pub const ABSENT: &str = "000000";
    pub const EXECUTABLE: &str = "100755";
    pub const LINK: &str = "120000";
    pub const SUBMODULE: &str = "160000";
}

/// How one path differs.
pub struct Difference {
    /// From the root.
    pub path: Vec<u8>,
    pub before: Side,
    pub after: Side,
}

pub struct Side {
    pub mode: String,
    pub object: String,
}

/// The contents of files and links, by their objects' ids.
pub type Blobs = HashMap<String, Vec<u8>>;

/// A blob that is larger than `each` bytes, or that comes after `total` is spent, is not read.
#[derive(Clone, Copy)]
pub struct ReadLimit {
    pub each: u64,
    pub total: u64,
}

impl ReadLimit {
    pub const USUAL: Self = Self { each: 8 << 20, total: 64 << 20 };
}

impl Side {
    pub fn exists(&self) -> bool {
        self.mode != mode::ABSENT
    }

    pub fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }

    /// The object, if it is a file's or a link's and so has content.
    pub fn blob(&self) -> Option<&String> {
        (self.exists() && self.mode != mode::SUBMODULE).then_some(&self.object)
    }

    pub fn content<'a>(&self, blobs: &'a Blobs) -> Option<&'a [u8]> {
        blobs.get(self.blob()?).map(Vec::as_slice)
    }
}

impl Difference {
    /// Reads what git prints under `--raw -z --no-renames`.
    pub fn parse_all(listing: &[u8]) -> Vec<Self> {
        let difference = |[facts, path]: &[&[u8]; 2]| {
            let facts: Vec<&str> = facts.to_str().ok()?.trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old, new, ..] = facts[..] else { return None };
            let side = |mode: &str, object: &str| Side { mode: mode.into(), object: object.into() };
            Some(Self { path: path.to_vec(), before: side(old_mode, old), after: side(new_mode, new) })
        };
        fields(listing).collect::<Vec<_>>().as_chunks().0.iter().filter_map(difference).collect()
    }

    pub fn sides(&self) -> [&Side; 2] {
        [&self.before, &self.after]
    }

    pub fn blobs(&self) -> impl Iterator<Item = &String> {
        self.sides().into_iter().filter_map(Side::blob)
    }

    pub fn change(&self) -> FileChange {
        FileChange::between(self.before.exists(), self.after.exists())
    }

    /// The diff for the file at `path`. It has no patch unless `blobs` has each side that exists.
    pub fn compare(&self, path: PathBuf, blobs: &Blobs, masker: Option<&Masker>) -> FileDiff {
        if self.sides().iter().any(|side| side.exists() && side.content(blobs).is_none()) {
            return FileDiff { path, change: self.change(), ..FileDiff::default() };
        }
        diff(&path, self.before.content(blobs), self.after.content(blobs), masker)
    }
}

impl Repository {
    /// Each argument is a tree or a commit.
    pub(super) async fn differences(&self, from: &str, to: &str) -> Result<Vec<Difference>, Failure> {
        let arguments = ["diff-tree", "-r", "-z", "--raw", "--no-renames", from, to, "--"];
        Ok(Difference::parse_all(&self.git.bytes(&arguments, b"").await?))
    }

    /// The contents of as many of these objects as the limit allows.
    pub(super) async fn blobs(&self, objects: Vec<&String>, limit: ReadLimit) -> Result<Blobs, Failure> {
        let mut room = limit.total;
        let mut wanted = Vec::new();
        for (object, size) in objects.iter().zip(self.sizes(&objects).await?) {
            if let Some(size) = size.filter(|size| *size <= room.min(limit.each)) {
                room -= size;
                wanted.push(*object);
            }
        }
        let contents = self.contents(&wanted).await?;
        Ok(wanted.into_iter().cloned().zip(contents).collect())
    }

    /// Has the masker learn the secrets in both sides of all the files before any is compared. A value may stand in a file
    /// that comes before the `.env` file that makes it a secret.
    pub(super) fn learn_secrets(&self, files: &[Difference], blobs: &Blobs, masker: &Masker) {
        for file in files {
            let path = self.path(&file.path);
            masker.notice(&path);
            for content in file.sides().into_iter().filter_map(|side| side.content(blobs)) {
                masker.learn_file(&path, &content.to_str_lossy());
            }
        }
    }
}

/// Takes the room for a diff's patch, or drops the patch if there is too little.
pub fn fit_patch(mut diff: FileDiff, room: &mut usize) -> FileDiff {
    diff.patch = diff.patch.filter(|patch| patch.len() <= *room);
    *room -= diff.patch.as_ref().map_or(0, String::len);
    diff
}
