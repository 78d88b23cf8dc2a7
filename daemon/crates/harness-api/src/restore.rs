//! What a session did to its files: seeing it, and taking it back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{FileDiff, SessionId};

/// Takes back the latest change, whether a file tool or a command made it. Fails with `conflict`, naming the paths, if
/// they were changed since.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Undo {
    pub session: SessionId,
    #[serde(default)]
    pub force: bool,
    /// Takes back this restore point instead, and leaves the later ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub point: Option<u64>,
}

/// The mirror image of `session.undo`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Redo {
    pub session: SessionId,
    #[serde(default)]
    pub force: bool,
}

/// Takes back a restore point and all after it, by the rules of `session.undo`. That can be undone in turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Restore {
    pub session: SessionId,
    pub point: u64,
    #[serde(default)]
    pub force: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Restored {
    /// The first 1,000. A git folder counts as one.
    pub paths: Vec<String>,
    /// Where `force` overwrote somebody's change.
    pub overwritten: Vec<String>,
    /// How many more paths there are, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unlisted: Option<u64>,
    /// A sentence for each thing that could not be brought back, if any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_covered: Vec<String>,
}

/// Lists a session's restore points.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListPoints {
    pub session: SessionId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Points {
    /// Oldest first.
    pub points: Vec<Point>,
    /// The point that `session.undo` would take back.
    pub undo: Option<u64>,
    /// The point that `session.redo` would make again.
    pub redo: Option<u64>,
    /// A sentence for each of the first things in the project that no point covers, build output aside.
    pub not_covered: Vec<String>,
}

/// One change to a session's files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Point {
    /// Rises within a session.
    pub id: u64,
    pub time: u64,
    pub kind: PointKind,
    /// The `seq` of its turn's `turn_started`. What the person did counts to the turn of the point before it.
    pub turn: u64,
    pub call: Option<String>,
    /// The start of the command line, or the tool's name.
    pub label: String,
    /// For a `restore`, the point that it went back to.
    pub target: Option<u64>,
    /// The first 20 files that it changed. If it changed none, the folders.
    pub paths: Vec<String>,
    /// How many they are in all.
    pub files: u64,
    /// What it changed in git, such as `index`, `stash` or `branch main`.
    pub git: Vec<String>,
    /// Whether it has been taken back.
    pub undone: bool,
    /// A sentence for each of the first things that it changed and cannot bring back.
    pub not_covered: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PointKind {
    /// A file tool made it, or `git.revert`, whose points have no `call` and the label `revert`.
    Edit,
    /// A command, a job or an outside tool made it.
    Command,
    /// Files changed while a command ran, and the person or another session may have done it. Undo passes it by.
    Unattributed,
    /// The person went back to an earlier point.
    Restore,
    /// A forced undo or redo. Going back to before it brings back what it overwrote.
    Forced,
    /// It cannot be read.
    Damaged,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// Shows what a restore point changed, with secrets masked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetPoint {
    pub session: SessionId,
    pub point: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PointChanges {
    /// The first 200.
    pub files: Vec<FileDiff>,
}

/// Reads the edit journal: what the file tools wrote. It is empty after a restart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListEdits {
    pub session: SessionId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Edits {
    /// Oldest first.
    pub edits: Vec<Edit>,
}

/// One file-writing call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    pub call: String,
    /// The `seq` of its turn's `turn_started`.
    pub turn: u64,
    pub files: Vec<FileDiff>,
    pub undone: bool,
}
