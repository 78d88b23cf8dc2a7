//! Restore points: what a session did to its project, by any means, kept on disk so that it can be taken back.
//!
//! Before a command runs, a scan sees to it that every covered file's content is in the store. A second scan afterwards
//! finds what differs, and that list is the point. A git folder is scanned like any other, so that history, refs, index
//! and stash come back as files. Taking points back touches only their paths, and does so whole or not at all.

mod apply;
mod budget;
mod coverage;
pub(super) mod disk;
mod examine;
mod git;
mod net_change;
mod node;
mod objects;
mod packed;
mod plan;
mod point;
mod points;
mod project_store;
mod prune;
mod revert;
mod review;
mod risk;
mod scan;
mod scratch;
mod span;
mod timeline;
mod tracker;
mod tree;
mod undo;
mod undo_stack;
mod worktrees;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use harness_api::{ErrorCode, Failure};
use parking_lot::Mutex;

use self::budget::Budget;
pub use self::point::{Action, Header, Origin};
pub use self::points::{Points, Watch};
use self::project_store::ProjectStore;
pub use self::revert::Reverted;
pub use self::span::Report;
pub use self::tracker::Scope;
pub use self::undo::{RestoreTo, Restored};
use crate::io::config::LiveConfig;
use crate::io::files;
use crate::workspace::journal::Journals;

/// The folder `restore/` in the home. Making this reads nothing.
pub struct Store {
    home: PathBuf,
    budget: Arc<Budget>,
    journals: Arc<Journals>,
    projects: Mutex<HashMap<PathBuf, Arc<ProjectStore>>>,
    failed_to_make_room: Mutex<Option<Instant>>,
}

impl Store {
    pub fn new(home: &Path, config: Arc<LiveConfig>) -> Self {
        Self {
            home: home.to_owned(),
            budget: Arc::new(Budget::new(home.join("restore"), config)),
            journals: Arc::default(),
            projects: Mutex::default(),
            failed_to_make_room: Mutex::default(),
        }
    }

    /// `main` is the main working tree, so that worktrees share what is kept.
    pub fn points(self: &Arc<Self>, main: &Path, session: &str) -> Points {
        let project = self.project(self.home.join("restore").join(files::name_for(main)));
        let journal = self.journals.open(session);
        let timeline = project.timeline(session);
        Points { journal, scratch: Default::default(), store: self.clone(), timeline, project }
    }

    /// Takes up what an earlier daemon left unfinished.
    pub fn recover(&self) {
        for project in self.projects().iter().filter(|project| !files::list(&project.open_folder()).is_empty()) {
            drop(project.lock());
            crate::io::memory::give_back();
        }
    }

    /// Moves the edit journals out of memory, if restore points could take as much room.
    pub fn spill_journals(&self) {
        if let Err(error) = self.journals.spill(&self.home.join("cache"), || self.budget.room()) {
            tracing::warn!(%error, "the edit journal stays in memory");
        }
    }

    fn projects(&self) -> Vec<Arc<ProjectStore>> {
        let folders = files::list(&self.home.join("restore")).into_iter().filter(|folder| folder.is_dir());
        folders.map(|folder| self.project(folder)).collect()
    }

    fn project(&self, folder: PathBuf) -> Arc<ProjectStore> {
        let new =
            |folder: &PathBuf| Arc::new(ProjectStore::new(folder.clone(), self.home.clone(), self.budget.clone()));
        self.projects.lock().entry(folder).or_insert_with_key(new).clone()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("There is nothing to {0}.")]
    Nothing(&'static str),
    #[error(
        "There is nothing to undo. Files changed while a command ran, and anybody may have done it: to take that back, \
         restore point {0}."
    )]
    OnlyUnattributed(u64),
    #[error("This session has no restore point {0}. It may have been dropped for its age or for room.")]
    NoPoint(u64),
    #[error("That change has been taken back already.")]
    TakenBack,
    #[error("Some of those changes are no longer kept, so nothing was touched.")]
    Forgotten,
    #[error("Changed by someone else since, so nothing was touched: {}.", list(.0))]
    Conflict(Vec<PathBuf>),
    #[error("Restore point {0} is damaged, so nothing was touched. Force passes over it.")]
    Damaged(u64),
    #[error("The store has no intact copy of {}, so nothing was touched. Force restores the rest.", list(.0))]
    Missing(Vec<PathBuf>),
    #[error("Cannot restore {}, so nothing was touched: {source}.", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("Restoring failed and could not be reversed: {0}. Horon finishes it when it next starts.")]
    NotReversed(io::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Nothing(_)
            | Error::OnlyUnattributed(_)
            | Error::NoPoint(_)
            | Error::TakenBack
            | Error::Forgotten => ErrorCode::NotFound,
            Error::Conflict(_) => ErrorCode::Conflict,
            Error::Damaged(_) | Error::Missing(_) | Error::Io { .. } | Error::NotReversed(_) => ErrorCode::Storage,
        };
        Self::new(code, error.to_string())
    }
}

/// The first of some paths, for a message.
fn list(paths: &[PathBuf]) -> String {
    base::text::some_of(paths.iter().map(|path| path.display()), 20)
}

fn unsaved(error: &io::Error) -> String {
    format!("Restore points cannot be written, so new ones last only until Horon restarts: {error}.")
}
