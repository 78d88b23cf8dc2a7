//! A working tree's changes file by file, and staging and reverting them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DiffBase, FileChange, SessionId};

/// Lists the changed files of the whole repository, without their patches. It writes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetGitChanges {
    pub cwd: String,
    #[serde(default)]
    pub against: DiffBase,
    /// Look only at these absolute paths, 10,000 at most, and at what is under them. That is quick in a large repository.
    pub paths: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GitChanges {
    /// By path, up to 10,000. A file that is partly staged is there twice.
    pub files: Vec<GitFile>,
    /// How many more there are. Untracked files are the first to be left out.
    pub unlisted: u64,
}

/// How a file differs in one area.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GitFile {
    /// Absolute.
    pub path: String,
    pub area: GitArea,
    pub change: FileChange,
    pub kind: GitFileKind,
    pub added: u64,
    pub removed: u64,
    /// Whether the file is now executable, if that has changed.
    pub executable: Option<bool>,
    /// Stands for the file's name and for both sides of the change.
    pub fingerprint: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GitArea {
    /// A merge has left it unresolved. It is compared with the last commit.
    Conflicted,
    /// The index against the last commit.
    Staged,
    /// The working tree against the index, untracked files included.
    #[default]
    Unstaged,
    /// The working tree against the start of the branch. With `against: "branch"`, all files are here.
    Branch,
}

/// Only text and links have lines to show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GitFileKind {
    #[default]
    Text,
    /// A symbolic link on either side, whose text is where it points.
    Link,
    Binary,
    /// Over 8 MiB.
    Large,
    /// Git stores it through a filter, such as LFS.
    Filtered,
    Submodule,
    /// An untracked folder that is a repository of its own. It can be neither staged nor reverted.
    Repository,
    /// The file may not be read, or a partial clone lacks its old content.
    Unreadable,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// Gives the patches of some of the files that `git.changes` lists, as they are now. Secrets are not masked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetGitPatch {
    pub cwd: String,
    #[serde(default)]
    pub against: DiffBase,
    /// Absolute, 20 at most.
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GitPatch {
    /// One for each area in which a path differs.
    pub patches: Vec<FilePatch>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FilePatch {
    pub file: GitFile,
    /// Unified hunks, from the first `@@`. Null if the file's kind has no lines, or the patch is over 256 KiB.
    pub patch: Option<String>,
    /// Whether its hunks can be staged, unstaged or reverted one by one.
    pub by_hunk: bool,
}

/// A change as the person saw it. If it is no longer so, the call fails with `conflict` and changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ShownFile {
    pub path: String,
    pub fingerprint: String,
    /// The `@@` line of one hunk of its patch. Left out, the whole file.
    pub hunk: Option<String>,
}

/// Puts unstaged changes into git's index.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stage {
    pub cwd: String,
    /// Each file once.
    pub files: Vec<ShownFile>,
}

/// Takes staged changes out of git's index. The files stay as they are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unstage {
    pub cwd: String,
    /// Each file once.
    pub files: Vec<ShownFile>,
}

/// Takes unstaged changes out of the files, and deletes untracked ones. That becomes a restore point of the session,
/// and the model is told. Fails with `too_large` if no copy of a file can be kept.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Revert {
    pub session: SessionId,
    /// Each file once.
    pub files: Vec<ShownFile>,
    /// Go ahead also where no copy can be kept.
    #[serde(default)]
    pub force: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reverted {
    /// Pass it to `session.undo` to have the changes back.
    pub point: u64,
    /// A sentence for each thing that the point cannot bring back.
    pub not_covered: Vec<String>,
}
