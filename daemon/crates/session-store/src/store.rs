//! The sessions of one home: where their files are, who is writing them, and making and removing their folders.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use crate::catalog::Catalog;
use crate::error::At;
use crate::ledger;
use crate::state::State;
use crate::{Blobs, Error, Result, SessionId, Syncer, blobs, disk};

pub(crate) const LOG: &str = "events.jsonl";
/// The folder of the cache that holds the sessions' checkpoints.
pub(crate) const CHECKPOINTS: &str = "sessions";
/// Begins the name of a folder that is being made or deleted.
const TRANSIT: &str = ".transit-";

/// Only one process may write to a home, and in it all must share one `Store`.
#[derive(Clone)]
pub struct Store(pub(crate) Arc<Shared>);

#[derive(Default)]
pub(crate) struct Shared {
    home: PathBuf,
    sessions: PathBuf,
    /// The sessions that have a writer, each as of its last append.
    writers: Mutex<HashMap<SessionId, Option<Arc<State>>>>,
    /// The state that was last worked out or saved. One call asks for it several times, and a prompt follows a new session.
    pub latest: Mutex<Option<State>>,
    /// Apart from the writers, as blobs and ledger entries are also written while no log is open.
    syncers: Mutex<HashMap<SessionId, Syncer>>,
    /// Read-locked by whoever has a folder in transit.
    transit: RwLock<()>,
    /// Held while a session that had no folder gets one.
    pub importing: Mutex<()>,
    pub catalog: Catalog,
    pub ledgers: ledger::Writers,
}

impl std::fmt::Debug for Store {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Store").field(&self.0.home).finish()
    }
}

impl Store {
    /// Touches no file.
    pub fn new(home: impl AsRef<Path>) -> Self {
        let home = home.as_ref().to_owned();
        Self(Arc::new(Shared { sessions: home.join("sessions"), home, ..Shared::default() }))
    }

    pub fn blobs(&self, id: &SessionId) -> Blobs {
        Blobs::new(self, Some(id), self.folder(id))
    }

    /// The session with this id, or the only one whose id begins so.
    pub fn resolve(&self, name: &str) -> Result<SessionId> {
        let exact: SessionId = name.parse()?;
        if self.locate(&exact).is_ok() {
            // Where the file system ignores case, a session must still have one id.
            let real = fs::canonicalize(self.folder(&exact)).ok();
            let real = real.as_deref().and_then(Path::file_name).and_then(|real| real.to_str());
            return real.filter(|real| real.eq_ignore_ascii_case(name)).map_or(Ok(exact), str::parse);
        }
        let mut found = self.names()?.into_iter().filter(|id| id.as_str().starts_with(name) && self.exists(id));
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (Some(one), Some(other)) => Err(Error::Ambiguous { prefix: name.into(), examples: [one, other] }),
            (None, _) => Err(Error::no_session(name)),
        }
    }

    /// Every session, workers and archived ones too, by a scan of the folder.
    pub fn ids(&self) -> Result<Vec<SessionId>> {
        Ok(self.names()?.into_iter().filter(|id| self.exists(id)).collect())
    }

    /// Removes a session for good, with its ledger and what the cache knows of it.
    pub fn delete(&self, id: &SessionId) -> Result<()> {
        self.locate(id)?;
        let _in_use = self.0.transit.read();
        let doomed = self.transit_folder();
        self.change_folder(id, || self.unlist(id, &doomed))?;
        self.release(id);
        self.forget(id);
        self.change_folder(id, || disk::if_present(fs::remove_dir_all(&doomed)).at("remove", &doomed))?;
        disk::sync(&[self.sessions().to_owned()])
    }

    /// Drops what is held in memory for an idle session, beside its [`crate::Log`].
    pub fn release(&self, id: &SessionId) {
        self.0.ledgers.release(id);
        let writers = self.0.writers.lock();
        if !writers.contains_key(id) {
            self.0.syncers.lock().remove(id);
        }
    }

    /// The folder that holds the sessions.
    pub fn sessions(&self) -> &Path {
        &self.0.sessions
    }

    pub(crate) fn home(&self) -> &Path {
        &self.0.home
    }

    pub(crate) fn cache(&self, name: &str) -> PathBuf {
        self.0.home.join("cache").join(name)
    }

    pub(crate) fn folder(&self, id: &SessionId) -> PathBuf {
        self.0.sessions.join(id.as_str())
    }

    pub(crate) fn log_path(&self, id: &SessionId) -> PathBuf {
        self.folder(id).join(LOG)
    }

    pub(crate) fn checkpoint_path(&self, id: &SessionId) -> PathBuf {
        self.cache(CHECKPOINTS).join(id.as_str())
    }

    fn exists(&self, id: &SessionId) -> bool {
        self.locate(id).is_ok()
    }

    /// The ids that the names in the sessions folder would have, were they all sessions.
    pub(crate) fn names(&self) -> Result<BTreeSet<SessionId>> {
        Ok(disk::names(self.sessions())?.iter().filter_map(|name| self.id_of(name)).collect())
    }

    /// Removes a session's checkpoints, which quote it.
    pub(crate) fn forget(&self, id: &SessionId) {
        for path in [self.checkpoint_path(id), self.ledger(Some(id)).checkpoint_path()] {
            if let Err(error) = disk::if_present(fs::remove_file(&path)) {
                tracing::debug!("cannot remove {}: {error}", path.display());
            }
        }
    }

    /// Makes a session's folder out of sight and, once it is durable, moves it into place whole.
    pub(crate) fn build(&self, id: &SessionId, fill: impl FnOnce(&Path, &Blobs) -> Result<()>) -> Result<()> {
        let _in_use = self.0.transit.read();
        let draft = self.transit_folder();
        self.change_folder(id, || disk::make_folder(&draft))?;
        let built = fill(&draft, &Blobs::new(self, None, draft.clone())).and_then(|()| {
            let blobs = draft.join(blobs::FOLDER);
            let mut paths: Vec<_> = disk::names(&blobs)?.iter().map(|name| blobs.join(name)).collect();
            paths.extend([blobs, draft.join(LOG), draft.clone()]);
            disk::sync(&paths)?;
            self.change_folder(id, || fs::rename(&draft, self.folder(id)).at("create", &self.folder(id)))?;
            disk::sync(&[self.sessions().to_owned()])
        });
        disk::discard_folder(&draft);
        built
    }

    fn transit_folder(&self) -> PathBuf {
        self.sessions().join(format!("{TRANSIT}{}", SessionId::random()))
    }

    /// Removes, among `names`, the folders that a crash left half made or half deleted.
    pub(crate) fn clear_leftovers(&self, names: &[String]) {
        let Some(_none_in_use) = self.0.transit.try_write() else { return };
        for path in names.iter().filter(|name| name.starts_with(TRANSIT)).map(|name| self.sessions().join(name)) {
            disk::discard_folder(&path);
        }
    }

    pub(crate) fn claim(&self, id: &SessionId) -> Result<()> {
        let mut writers = self.0.writers.lock();
        let Entry::Vacant(place) = writers.entry(id.clone()) else { return Err(Error::Busy(id.clone())) };
        place.insert(None);
        Ok(())
    }

    pub(crate) fn unclaim(&self, id: &SessionId) {
        self.note_closing(id);
        self.0.writers.lock().remove(id);
    }

    pub(crate) fn is_claimed(&self, id: &SessionId) -> bool {
        self.0.writers.lock().contains_key(id)
    }

    pub(crate) fn publish(&self, state: &Arc<State>) {
        self.0.writers.lock().insert(state.fold.summary.id.clone(), Some(state.clone()));
    }

    pub(crate) fn published(&self, id: &SessionId) -> Option<Arc<State>> {
        self.0.writers.lock().get(id)?.clone()
    }

    pub(crate) fn syncer(&self, id: &SessionId) -> Syncer {
        // The session is new, or its last writer may have died before its sync.
        let first = || Syncer::new([self.log_path(id), self.folder(id), self.sessions().to_owned()]);
        self.0.syncers.lock().entry(id.clone()).or_insert_with(first).clone()
    }
}
