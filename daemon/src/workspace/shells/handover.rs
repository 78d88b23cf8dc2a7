//! Carries the shells across a reload. Their processes notice nothing: the successor gets their terminals as open files,
//! and with them what each shows. Nothing of it touches the disk.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Shells;
use super::shell::{Identity, Life, Shell};
use crate::io::process::Watchdog;
use crate::io::terminal::{Pty, Snapshot};

/// The next version reads this, so fields may only be added, with defaults.
#[derive(Serialize, Deserialize)]
struct Handed {
    identity: Identity,
    shown: Snapshot,
    /// One that runs has the next of the terminals.
    running: bool,
    exit_code: Option<i32>,
}

impl Shells {
    /// Stops reading the shells, and gives their description and their terminals. None if there are no shells.
    pub async fn hand_over(&self) -> io::Result<Option<(Vec<u8>, Vec<OwnedFd>)>> {
        let mut handed = Vec::new();
        let mut terminals = Vec::new();
        for shell in self.all(|_| true) {
            shell.stop_reading().await;
            terminals.extend(shell.pty().map(|pty| pty.duplicate()).transpose()?);
            handed.push(Handed {
                identity: shell.identity.clone(),
                shown: shell.feed.snapshot(),
                running: shell.is_running(),
                exit_code: shell.exit_code(),
            });
        }
        Ok(if handed.is_empty() { None } else { Some((serde_json::to_vec(&handed)?, terminals)) })
    }

    /// Lets the shells outlive this process, once the successor watches over them.
    pub fn let_go(&self) {
        for shell in std::mem::take(&mut *self.0.lock()) {
            if let Life::Running { watchdog, .. } = &mut *shell.life.lock() {
                watchdog.release();
            }
        }
    }

    /// The successor's side of [`Self::hand_over`].
    pub fn take_over(&self, description: &[u8], terminals: Vec<OwnedFd>) -> io::Result<()> {
        let mut terminals = terminals.into_iter();
        for Handed { identity, shown, running, exit_code } in serde_json::from_slice::<Vec<Handed>>(description)? {
            let mut life = Life::Ended { exit_code };
            if running {
                let pty = Pty::from_master(terminals.next().ok_or(io::ErrorKind::UnexpectedEof)?)?;
                let mut watchdog = Watchdog::start()?;
                watchdog.adopt(identity.process)?;
                life = Life::Running { pty: Arc::new(pty), watchdog: Box::new(watchdog) };
            }
            self.0.lock().push(Shell::follow(identity, shown, life, None));
        }
        Ok(())
    }
}
