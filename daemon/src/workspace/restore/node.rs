//! What stands at a path, and how that changed. These types are stored, so they only gain variants and optional fields.

use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::workspace::content_id::ContentId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    File {
        id: ContentId,
        mode: u16,
    },
    /// Git's index. `staged` sums up its entries without the file times, which `git status` rewrites.
    Index {
        id: ContentId,
        mode: u16,
        staged: u32,
    },
    /// Its content is the link's target.
    Link {
        id: ContentId,
    },
    /// A file of git's object store, which is kept under its own name.
    Object {
        size: u64,
    },
    Folder {
        mode: u16,
    },
    /// Something is there, and it is not covered.
    Skipped(Reason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    NoRoom,
    TooLarge,
    Changing,
    Unreadable,
    TooDeep,
    IgnoredFolder,
    IgnoredFile,
    /// A program makes it again, so nobody is told of it.
    BuildOutput,
    MovedIn,
    Packed,
}

impl Reason {
    pub fn words(self) -> &'static str {
        match self {
            Self::NoRoom => "there is no room for a copy, on the disk or under [restore] max_bytes",
            Self::TooLarge => "it is over 50 MB",
            Self::Changing => "it kept changing while it was read",
            Self::Unreadable => "it cannot be read",
            Self::TooDeep => "it is more than 100 folders deep",
            Self::IgnoredFolder => "it is a folder that git ignores",
            Self::IgnoredFile => "git ignores it, and it is large or one of many",
            Self::BuildOutput => "it is build output",
            Self::MovedIn => "it was moved here from a place that is not covered",
            Self::Packed => "git has packed this ref since, so only git can remove it",
        }
    }
}

impl Node {
    pub fn content(&self) -> Option<ContentId> {
        match self {
            Self::File { id, .. } | Self::Index { id, .. } | Self::Link { id } => Some(*id),
            _ => None,
        }
    }

    pub fn mode(&self) -> Option<u16> {
        match self {
            Self::File { mode, .. } | Self::Index { mode, .. } | Self::Folder { mode } => Some(*mode),
            _ => None,
        }
    }

    pub fn with_mode(mut self, new: u16) -> Self {
        if let Self::File { mode, .. } | Self::Index { mode, .. } | Self::Folder { mode } = &mut self {
            *mode = new;
        }
        self
    }
}

/// Whether the two are alike but for their modes. None is nothing at the path.
pub fn same_content(one: Option<Node>, other: Option<Node>) -> bool {
    match (one, other) {
        (Some(Node::Index { staged: one, .. }), Some(Node::Index { staged: other, .. })) => one == other,
        (Some(Node::Object { .. }), Some(Node::Object { .. })) => true,
        _ => one.map(|node| node.with_mode(0)) == other.map(|node| node.with_mode(0)),
    }
}

pub fn same(one: Option<Node>, other: Option<Node>) -> bool {
    same_content(one, other) && mode(one) == mode(other)
}

pub fn mode(node: Option<Node>) -> Option<u16> {
    node?.mode()
}

pub fn is_folder(node: Option<Node>) -> bool {
    matches!(node, Some(Node::Folder { .. }))
}

/// Whether anything but a folder is there.
pub fn is_file(node: Option<Node>) -> bool {
    node.is_some() && !is_folder(node)
}

pub fn skipped(node: Option<Node>) -> Option<Reason> {
    if let Some(Node::Skipped(reason)) = node { Some(reason) } else { None }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    #[serde(serialize_with = "write_path", deserialize_with = "read_path")]
    pub path: PathBuf,
    pub before: Option<Node>,
    pub after: Option<Node>,
    /// Whether the path is in a git folder, not in a working tree.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub git: bool,
    /// For a ref, the value in `packed-refs`, which is the ref's for as long as it has no file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub packed: Option<String>,
}

impl Change {
    pub fn new(path: PathBuf, before: Option<Node>, after: Option<Node>, git: bool) -> Self {
        Self { path, before, after, git, packed: None }
    }

    pub fn reversed(self) -> Self {
        Self { before: self.after, after: self.before, ..self }
    }

    /// Whether it concerns a file or a link of a working tree.
    pub fn is_of_a_file(&self) -> bool {
        !self.git && (is_file(self.before) || is_file(self.after))
    }
}

/// Something that no restore point can bring back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Uncovered {
    #[serde(serialize_with = "write_path", deserialize_with = "read_path")]
    pub path: PathBuf,
    pub reason: Reason,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredPath {
    Text(String),
    /// The name is not UTF-8.
    Bytes(Vec<u8>),
}

pub fn write_path<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
    let bytes = || StoredPath::Bytes(Vec::from_path_lossy(path).into_owned());
    path.to_str().map_or_else(bytes, |text| StoredPath::Text(text.into())).serialize(to)
}

pub fn read_path<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
    Ok(match StoredPath::deserialize(from)? {
        StoredPath::Text(text) => text.into(),
        StoredPath::Bytes(bytes) => bytes.to_path_lossy().into_owned(),
    })
}
