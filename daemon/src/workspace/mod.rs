//! A project as sessions work on it: their edits, restore points and jobs, the person's shells, and its git repository
//! and worktrees.

pub mod browse;
mod content_id;
pub mod diff;
pub mod find;
pub mod git;
pub mod host_answers;
pub mod jobs;
pub mod journal;
pub mod losses;
pub mod overview;
pub mod read_set;
pub mod restore;
pub mod shells;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use session_store::{Blobs, SessionId, Store};

use self::host_answers::HostAnswers;
use self::jobs::Jobs;
use self::read_set::ReadSet;
use self::restore::Points;
use crate::boundary::permissions::{SeenRepositories, SeenSettings};
use crate::boundary::sandbox::Enclosure;
use crate::io::keyed::Keyed;
use crate::io::secrets::Vault;

/// What a session's tools keep between calls. It may stay in memory when the idle session itself is dropped.
pub struct Workspace {
    pub read_set: ReadSet,
    pub points: Arc<Points>,
    pub jobs: Jobs,
    pub blobs: Blobs,
    pub secrets: Arc<Vault>,
    /// Whether each host or tool has been approved in the session, by the rules that would allow it.
    pub grants: Arc<Keyed<Vec<String>, tokio::sync::Mutex<bool>>>,
    pub host_answers: Arc<HostAnswers>,
    pub enclosure: Arc<Enclosure>,
    pub settings: Arc<SeenSettings>,
    pub repositories: Arc<SeenRepositories>,
    pub findings: Arc<git::Findings>,
    /// Horon's home.
    pub home: PathBuf,
    /// The folder for output that was too long for a result. It is made when first needed.
    pub spool: PathBuf,
}

impl Workspace {
    pub fn new(home: &Path, session: &SessionId, store: &Store, points: Points) -> Self {
        Self {
            read_set: ReadSet::default(),
            points: Arc::new(points),
            jobs: Jobs::default(),
            blobs: store.blobs(session),
            secrets: Arc::new(Vault::new(home)),
            grants: Arc::default(),
            host_answers: Arc::default(),
            enclosure: Arc::default(),
            settings: Arc::default(),
            repositories: Arc::default(),
            findings: Arc::default(),
            home: home.to_owned(),
            spool: home.join("cache").join("spool").join(session.as_str()),
        }
    }

    /// Whether it holds a restore point that the disk refused, an approval, the secret behind a placeholder, or deny
    /// rules that a link led to.
    pub fn holds_unstored(&self) -> bool {
        self.points.has_unsaved()
            || !self.host_answers.is_empty()
            || self.grants.any(|grant| grant.try_lock().is_ok_and(|is_granted| *is_granted))
            || self.secrets.has_masked()
            || self.settings.has_linked()
    }

    /// A worker's changes are undone from its parent, and a placeholder or an approved host means the same to both.
    /// They share one loopback too.
    pub fn for_worker(&self, worker: &SessionId, store: &Store) -> Self {
        Self {
            read_set: ReadSet::default(),
            points: self.points.clone(),
            jobs: Jobs::default(),
            blobs: store.blobs(worker),
            secrets: self.secrets.clone(),
            grants: self.grants.clone(),
            host_answers: self.host_answers.clone(),
            enclosure: self.enclosure.clone(),
            settings: self.settings.clone(),
            repositories: self.repositories.clone(),
            findings: self.findings.clone(),
            home: self.home.clone(),
            spool: self.spool.with_file_name(worker.as_str()),
        }
    }
}
