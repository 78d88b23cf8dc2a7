//! A project's files and its git state, for clients that do not read the disk.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::FileDiff;

/// Finds files by a fuzzy match on their paths, honouring ignore files. A paired device gets none that it could not read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FindFiles {
    pub cwd: String,
    pub query: String,
    /// 20 by default, 1,000 at most.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Paths {
    /// Relative to `cwd`, best first.
    pub paths: Vec<String>,
}

/// Names a folder's repository and branch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetGitStatus {
    pub cwd: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GitStatus {
    /// Null outside a repository.
    pub root: Option<String>,
    /// Null on a detached head.
    pub branch: Option<String>,
    /// The branch that this one is compared with and merged into.
    pub base: Option<String>,
}

/// Compares the working tree, untracked files included, with a commit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetGitDiff {
    pub cwd: String,
    #[serde(default)]
    pub against: DiffBase,
    /// Also give the `state` that `git.commit` can be held to.
    #[serde(default)]
    pub with_state: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DiffBase {
    /// What is not committed.
    #[default]
    Head,
    /// All since the branch left its base.
    Branch,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GitDiff {
    pub files: Vec<FileDiff>,
    /// Null unless it was asked for.
    pub state: Option<TreeState>,
}

/// What a working tree held when it was compared. Pass it on unchanged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TreeState {
    pub branch: Option<String>,
    pub head: Option<String>,
    /// A fingerprint of each uncommitted file, by its path from the root.
    pub files: BTreeMap<String, String>,
}

/// One kind of thing that an action destroys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Loss {
    /// Such as "2 untracked files".
    pub summary: String,
    /// The things themselves, or the first 1,000.
    pub items: Vec<String>,
}

/// Lists the folders in a folder, for choosing one on a computer whose disk the client cannot see.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListFolders {
    /// An absolute path, or one that begins with `~`. Left out, the person's home, or for a paired device the shared folders.
    pub path: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Folders {
    /// The folder, with its links resolved. Null for the list of shared folders.
    pub path: Option<String>,
    /// Null at the top of what the caller may see.
    pub parent: Option<String>,
    /// The person's home on that computer.
    pub home: String,
    /// Absolute paths, by name, hidden ones included: the first 1,000.
    pub folders: Vec<String>,
    /// How many more there are.
    pub unlisted: u64,
}
