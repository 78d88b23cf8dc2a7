//! Files and empty folders outside the home that must not outlast the daemon. Each has a note under `litter/` in the
//! home, from before it can exist until it has gone. After a crash a watchdog removes what the notes name, and if none
//! survived, the next daemon does.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{fs, io};

use futures_util::future::join_all;

use base::files;

/// A project on a stalled mount must not keep the daemon from starting.
const CLEAR_LIMIT: Duration = Duration::from_secs(2);

static FOLDER: OnceLock<PathBuf> = OnceLock::new();
static COUNT: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy)]
pub enum Kind {
    File,
    /// It stays if the person has put something into it.
    Folder,
}

/// Dropping it removes what it names.
pub struct Cleanup {
    path: PathBuf,
    kind: Kind,
    note: Option<PathBuf>,
}

impl Kind {
    /// The ending of its note's name, which the watchdog's script knows too.
    fn ending(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Folder => "folder",
        }
    }
}

impl Cleanup {
    /// A note that cannot be written, as on a full disk, must not stop the command that would make room.
    pub fn register(path: &Path, kind: Kind) -> Self {
        let note = write_note(path, kind).inspect_err(|error| tracing::warn!(%error, "a crash would leave a file"));
        Self { path: path.to_owned(), kind, note: note.ok() }
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        // Either fails where there is nothing to remove.
        match self.kind {
            Kind::File => fs::remove_file(&self.path).ok(),
            Kind::Folder => fs::remove_dir(&self.path).ok(),
        };
        if let Some(note) = &self.note {
            fs::remove_file(note).ok();
        }
    }
}

/// Removes what an earlier daemon left, and keeps this one's notes in the same place. Call it with the home claimed.
pub async fn clear(home: &Path) {
    let notes = files::list(FOLDER.get_or_init(|| home.join("litter")));
    for kind in [Kind::File, Kind::Folder] {
        let notes = notes.iter().filter(|note| note.extension().is_some_and(|ending| ending == kind.ending()));
        let left =
            notes.filter_map(|note| Some(Cleanup { path: note.read_link().ok()?, kind, note: Some(note.clone()) }));
        let removed = join_all(left.map(|left| tokio::task::spawn_blocking(|| drop(left))));
        tokio::time::timeout(CLEAR_LIMIT, removed).await.ok();
    }
}

/// What the paths of this daemon's notes begin with.
pub fn prefix() -> Option<PathBuf> {
    Some(FOLDER.get()?.join(format!("{}-", std::process::id())))
}

/// A note is a link, as that is made whole in one step.
fn write_note(path: &Path, kind: Kind) -> io::Result<PathBuf> {
    let mut note = prefix().ok_or(io::ErrorKind::NotFound)?.into_os_string();
    note.push(format!("{}.{}", COUNT.fetch_add(1, Ordering::Relaxed), kind.ending()));
    files::private_folder(FOLDER.get().ok_or(io::ErrorKind::NotFound)?)?;
    files::link_file(path, &note)?;
    Ok(note.into())
}
