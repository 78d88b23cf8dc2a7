//! A session's files, for clients that do not read the disk.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SessionId;

/// Lists one folder within a session's project or its added folders.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListFiles {
    pub session: SessionId,
    /// Absolute, or relative to the session's `cwd`. Left out, the entries are the project and the added folders, each
    /// with its absolute path as its name.
    pub path: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileEntries {
    /// Folders first, and then by name: the first 50,000.
    pub entries: Vec<FileEntry>,
    /// How many more there are, with those whose names are not UTF-8.
    pub unlisted: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileEntry {
    pub name: String,
    /// For a link, the kind of what it leads to.
    pub kind: FileEntryKind,
    pub link: bool,
    /// Whether git's ignore rules cover it.
    pub ignored: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileEntryKind {
    #[default]
    File,
    Folder,
    /// A pipe, a socket, a device, or a link that leads nowhere or out of the session's folders.
    Other,
}

/// Reads a file within a session's project or its added folders. A paired device gets only what the model could be
/// sent: secrets are masked, and a file that a deny rule covers is refused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReadFile {
    pub session: SessionId,
    /// Absolute, or relative to the session's `cwd`.
    pub path: String,
    /// The `version` that the caller holds. If the file still has it, the content is `unchanged`.
    pub known: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileContent {
    /// The whole file's size.
    pub bytes: u64,
    /// It changes when the file does.
    pub version: String,
    pub content: FileBody,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileBody {
    Text {
        /// Decoded, without a byte order mark, and with `\n` at the ends of lines.
        text: String,
        /// Such as `UTF-8`, `UTF-16LE` or `windows-1252`.
        encoding: String,
        /// Whether this is only the first 4 MiB.
        truncated: bool,
        /// How many secrets were masked in it.
        masked: u64,
    },
    /// A PNG, JPEG, GIF or WebP of up to 20 MiB.
    Image {
        media_type: String,
        /// Base64.
        data: String,
    },
    /// Neither text nor an image that is shown.
    Binary,
    Unchanged,
}

/// Finds out which of some paths, such as those in a reply, are files that `files.read` would open.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LocateFiles {
    pub session: SessionId,
    /// Up to 1,000. A relative one is tried from the session's `cwd`, and then from the project's root.
    pub paths: Vec<String>,
    /// Whether one that is not there, such as `upload.rs`, then means the project's only file whose path ends so. That
    /// walks the project, without what git ignores.
    #[serde(default)]
    pub search: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileLocations {
    /// For each of the paths, the file's absolute path or null.
    pub files: Vec<Option<String>>,
}
