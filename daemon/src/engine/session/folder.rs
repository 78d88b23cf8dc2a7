//! Keeps a session from working in a folder that has gone. The file tools would make it anew, and what they wrote there
//! would belong to no repository.

use std::path::{Path, PathBuf};

use harness_api::{ErrorCode, Failure};
use parking_lot::Mutex;

use super::Session;

/// The folders that are being removed.
#[derive(Default)]
pub struct Closing(Mutex<Vec<PathBuf>>);

/// No turn begins in the folder for as long as this lives.
pub struct Closed<'a> {
    list: &'a Closing,
    folder: PathBuf,
}

impl Closing {
    pub fn close(&self, folder: &Path) -> Closed<'_> {
        self.0.lock().push(folder.to_owned());
        Closed { list: self, folder: folder.to_owned() }
    }
}

impl Drop for Closed<'_> {
    fn drop(&mut self) {
        self.list.0.lock().retain(|folder| *folder != self.folder);
    }
}

impl Session {
    /// Refuses while the session's folder is missing.
    pub fn require_folder(&self) -> Result<(), Failure> {
        self.require_worktree()?;
        let cwd = &self.created.cwd;
        if cwd.is_dir() {
            return Ok(());
        }
        let message =
            format!("This session's folder, {}, is gone. Put it back, or start a new session.", cwd.display());
        Err(Failure::new(ErrorCode::NotFound, message))
    }

    /// Refuses if the session worked in a worktree that has been removed. A fork of such a session counts too.
    pub fn require_worktree(&self) -> Result<(), Failure> {
        let cwd = &self.created.cwd;
        let project = &self.created.project;
        let is_gone = !cwd.starts_with(project)
            && !project.as_os_str().is_empty()
            && !cwd.is_dir()
            && !cwd.ancestors().any(|above| above.join(".git").is_file());
        if !is_gone {
            return Ok(());
        }
        let message =
            format!("This session's worktree has been removed. Start a new session in {}.", project.display());
        Err(Failure::new(ErrorCode::NotFound, message))
    }

    pub(super) fn require_not_closing(&self) -> Result<(), Failure> {
        if self.sessions.closing.0.lock().iter().any(|folder| self.created.cwd.starts_with(folder)) {
            return Err(Failure::new(ErrorCode::Busy, "This session's worktree is being removed."));
        }
        Ok(())
    }
}
