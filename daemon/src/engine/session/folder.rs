//! Keeps a session from working in a folder that has gone. The file tools would make it anew, and what they wrote there
//! would belong to no repository.

use std::path::Path;

use harness_api::{ErrorCode, Failure};

use super::{Session, Sessions};

impl Sessions {
    /// No turn begins in the folder for as long as the result lives.
    pub fn close_folder(&self, folder: &Path) -> impl Drop {
        self.closing.lock().push(folder.to_owned());
        scopeguard::guard(folder, |folder| self.closing.lock().retain(|other| other != folder))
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
        if self.sessions.closing.lock().iter().any(|folder| self.created.cwd.starts_with(folder)) {
            return Err(Failure::new(ErrorCode::Busy, "This session's worktree is being removed."));
        }
        Ok(())
    }
}
