//! A project as sessions work on it: their edits, restore points and jobs, and its git repository and worktrees.

mod content_id;
pub mod diff;
pub mod find;
pub mod git;
pub mod jobs;
pub mod journal;
pub mod losses;
mod read_set;
pub mod restore;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::jobs::Jobs;
use self::read_set::ReadSet;
use self::restore::Points;
use crate::boundary::permissions::SeenSettings;
use crate::io::secrets::Vault;
use crate::tools::Grants;

/// What a session's tools keep in memory between calls. It outlives the session's idle eviction.
pub struct Workspace {
    pub read_set: ReadSet,
    pub points: Arc<Points>,
    pub jobs: Jobs,
    pub secrets: Arc<Vault>,
    pub grants: Arc<Grants>,
    pub settings: Arc<SeenSettings>,
    pub findings: Arc<git::Findings>,
    /// The folder for output that was too long for a result. It is made when first needed.
    pub spool: PathBuf,
}

impl Workspace {
    pub fn new(home: &Path, spool: PathBuf, points: Points) -> Self {
        Self {
            read_set: ReadSet::default(),
            points: Arc::new(points),
            jobs: Jobs::default(),
            secrets: Arc::new(Vault::new(home)),
            grants: Arc::default(),
            settings: Arc::default(),
            findings: Arc::default(),
            spool,
        }
    }

    /// A worker's changes are undone from its parent, and a placeholder or an approved host means the same to both.
    pub fn for_worker(&self, spool: PathBuf) -> Self {
        let (points, secrets, grants) = (self.points.clone(), self.secrets.clone(), self.grants.clone());
        Self {
            read_set: ReadSet::default(),
            points,
            jobs: Jobs::default(),
            secrets,
            grants,
            settings: self.settings.clone(),
            findings: self.findings.clone(),
            spool,
        }
    }
}
