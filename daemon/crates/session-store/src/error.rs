//! What can go wrong in the store.

use std::io;
use std::path::{Path, PathBuf};

use crate::{FORMAT, SessionId};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Says what was looked for, such as `session "abc"`.
    #[error("there is no {0}")]
    NotFound(String),
    #[error("several sessions begin with {prefix:?}, such as {} and {}: give more of the id", .examples[0], .examples[1])]
    Ambiguous { prefix: String, examples: [SessionId; 2] },
    /// An argument that cannot be used.
    #[error("{0}")]
    Invalid(String),
    #[error("session {0} is already open for writing")]
    Busy(SessionId),
    #[error(
        "session {id} was written by a newer Horon (format {format}; this one writes {FORMAT}): update Horon to continue it"
    )]
    NewerFormat { id: SessionId, format: u32 },
    #[error("{} is damaged: {reason}", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
}

impl Error {
    pub(crate) fn no_session(id: &str) -> Self {
        Self::NotFound(format!("session {id:?}"))
    }
}

/// Adds to an IO error what was being done, and to which file.
pub(crate) trait At<T> {
    fn at(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { action, path: path.to_owned(), cause })
    }
}
