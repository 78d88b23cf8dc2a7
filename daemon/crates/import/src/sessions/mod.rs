//! Finds another agent's sessions, and reads each as the records of a Horon session. What it gives is not masked yet,
//! and must not be written anywhere as it is.

mod claude;
mod codex;
mod lines;
mod opencode;
mod records;
#[cfg(test)]
mod tests;
mod tools;
mod transcript;

use std::cmp::Reverse;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

pub use self::opencode::opencode_projects;
pub use self::records::{Conversation, ID_PREFIX};
use self::transcript::Transcript;
use crate::setup::{Agent, Computer};

/// Where an agent keeps its sessions.
pub struct Source {
    pub agent: Agent,
    folder: PathBuf,
    /// What `OPENCODE_DB` names, from that folder.
    database: Option<String>,
}

#[derive(Default)]
pub struct Listing {
    /// The one that was used last comes first.
    pub sessions: Vec<Listed>,
    pub archived: usize,
    /// The files and folders that could not be listed.
    pub unreadable: Vec<(PathBuf, io::Error)>,
}

/// A session that has not been read yet.
pub struct Listed {
    pub id: String,
    pub file: PathBuf,
    used: u64,
    read: Box<dyn Fn() -> io::Result<Option<Transcript>> + Send + Sync>,
}

impl Source {
    pub fn new(computer: &Computer<'_>, agent: Agent) -> Self {
        let folder = match agent {
            Agent::Claude | Agent::Codex => computer.folder(agent),
            Agent::Opencode => computer.opencode_data(),
        };
        Self { agent, folder, database: (computer.variable)("OPENCODE_DB") }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// It reads no conversation.
    pub fn list(&self) -> Listing {
        let mut listing = Listing::default();
        match self.agent {
            Agent::Claude => claude::list(&self.folder, &mut listing),
            Agent::Codex => codex::list(&self.folder, &mut listing),
            Agent::Opencode => opencode::list(self, &mut listing),
        }
        listing.sessions.sort_by(|a, b| (&a.id, Reverse(a.used)).cmp(&(&b.id, Reverse(b.used))));
        listing.sessions.dedup_by(|later, first| later.id == first.id);
        listing.sessions.sort_by_key(|session| Reverse(session.used));
        listing
    }
}

impl Listed {
    /// None for a sub-agent's session, and for one in which nothing was said.
    pub fn read(&self) -> io::Result<Option<Conversation>> {
        (self.read)()?.map_or(Ok(None), |transcript| transcript.finish(self.used))
    }
}

impl Listing {
    /// The files that lie `depth` folders below a folder, each with when it was last written.
    fn files(&mut self, folder: &Path, depth: usize) -> Vec<(PathBuf, u64)> {
        let paths = paths_in(folder).unwrap_or_else(|error| {
            self.unreadable.push((folder.to_owned(), error));
            Vec::new()
        });
        match depth.checked_sub(1) {
            Some(depth) => paths.iter().filter(|it| it.is_dir()).flat_map(|it| self.files(it, depth)).collect(),
            None => paths.into_iter().filter_map(|path| written_at(&path).map(|time| (path, time))).collect(),
        }
    }
}

/// In the order of their names. A missing folder has none.
fn paths_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = base::files::if_present(fs::read_dir(folder))?.into_iter().flatten();
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// None unless it is a regular file.
fn written_at(path: &Path) -> Option<u64> {
    let modified = path.metadata().ok().filter(fs::Metadata::is_file)?.modified().ok()?;
    Some(modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64)
}

fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.into())
}
