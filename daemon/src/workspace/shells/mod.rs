//! The person's own shells. They run outside the sandbox and in no session's tools' reach, and their output is only ever
//! in memory. They outlive every client, and a reload hands them to the successor.

#[cfg(unix)]
mod handover;
mod shell;

use std::path::Path;
use std::sync::Arc;

use futures_util::future::join_all;
use harness_api::{ErrorCode, Failure, TerminalColors, TerminalSize};
use parking_lot::Mutex;
use session_store::SessionId;

pub use self::shell::Shell;
use crate::io::environment::Environment;

const MOST_IN_A_SESSION: usize = 12;
/// One message on a socket takes all their terminals to a successor.
pub const MOST_SHELLS: usize = 100;

/// The oldest comes first. One that has ended stays, with its output, until it is closed.
#[derive(Default)]
pub struct Shells(Mutex<Vec<Arc<Shell>>>);

impl Shells {
    pub async fn open(
        &self,
        session: &SessionId,
        folder: &Path,
        env: &Environment,
        size: TerminalSize,
        colors: Option<TerminalColors>,
    ) -> Result<Arc<Shell>, Failure> {
        check_room(&self.0.lock(), session)?;
        // Starting may hang on the folder's disk, so the list is not locked meanwhile.
        let shell = Shell::start(session, folder, env, size, colors)?;
        let added = {
            let mut shells = self.0.lock();
            check_room(&shells, session).map(|()| shells.push(shell.clone()))
        };
        if added.is_err() {
            shell.close().await;
        }
        added.map(|()| shell)
    }

    pub fn all(&self, is_meant: impl Fn(&Shell) -> bool) -> Vec<Arc<Shell>> {
        self.0.lock().iter().filter(|shell| is_meant(shell)).cloned().collect()
    }

    /// Names those that have not ended, each with what it is running.
    pub fn running(&self, is_meant: impl Fn(&Shell) -> bool) -> Vec<String> {
        let name = |shell: Arc<Shell>| match &shell.programs()[..] {
            [] => shell.title.clone(),
            programs => format!("{}, running {}", shell.title, programs.join(", ")),
        };
        self.all(is_meant).into_iter().filter(|shell| shell.is_running()).map(name).collect()
    }

    /// For each that is running programs, their names and its folder.
    pub fn at_work(&self) -> Vec<String> {
        let name = |shell: Arc<Shell>| {
            let programs = shell.programs();
            (!programs.is_empty()).then(|| format!("{} in {}", programs.join(", "), shell.folder.display()))
        };
        self.all(|_| true).into_iter().filter_map(name).collect()
    }

    pub fn any_running(&self) -> bool {
        self.0.lock().iter().any(|shell| shell.is_running())
    }

    /// Returns once they have gone, with all that ran in them.
    pub async fn close_all(&self, is_meant: impl Fn(&Shell) -> bool) {
        let closing: Vec<_> = self.0.lock().extract_if(.., |shell| is_meant(shell)).collect();
        join_all(closing.iter().map(|shell| shell.close())).await;
    }
}

fn check_room(shells: &[Arc<Shell>], session: &SessionId) -> Result<(), Failure> {
    let full = |message: String| Err(Failure::new(ErrorCode::Busy, message));
    if shells.iter().filter(|shell| shell.session == *session).count() >= MOST_IN_A_SESSION {
        return full(format!("This session has {MOST_IN_A_SESSION} terminals. Close one first."));
    }
    if shells.len() >= MOST_SHELLS {
        return full(format!("{MOST_SHELLS} terminals are open in all sessions together. Close one first."));
    }
    Ok(())
}
