//! What one confined command holds while it runs, and what the sandbox has to say of it.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use tokio::process::Command;

use super::drafts::Drafts;
use super::hints::{self, Ran};
use super::layers::{self, Layers};
use super::loopback::{Loopback, Served};
use super::plan::Plan;
use super::reserved::Reservation;
use super::tool_folders::ToolFolder;
use super::{HAS_NAMESPACES, Reach};
use crate::boundary::proxy::Notes;
use crate::io::environment::Environment;
use crate::io::process::Shell;
use crate::io::terminal::Pty;

/// Keep it until all of the command has ended, and then call [`Self::end`].
pub struct Confinement {
    pub report: Arc<Report>,
    /// These are for the person.
    pub warnings: Vec<String>,
    pub(super) served: Option<Served>,
    pub(super) drafts: Drafts,
    /// Those whose changes stay in the project's layer.
    pub(super) environments: Vec<ToolFolder>,
    pub(super) began: SystemTime,
    pub(super) _layers: Option<Arc<Layers>>,
    pub(super) reservation: Reservation,
}

/// It outlives the command.
pub struct Report {
    pub(super) plan: Plan,
    pub(super) reach: Reach,
    pub(super) cwd: PathBuf,
    pub(super) user: Option<PathBuf>,
    pub(super) env: Environment,
    pub(super) connections: Arc<Notes>,
    pub(super) dropped: Mutex<Vec<String>>,
}

/// Tells the exit code of a shell that has left something running in its sandbox.
pub struct EarlyExit(#[cfg(unix)] tokio::net::unix::pipe::Receiver);

impl Confinement {
    /// Has a confined command run a line in such a way that what the line leaves running does not die with its shell.
    pub fn run_line(
        command: &mut Command,
        shell: &Shell,
        line: &str,
        terminal: Option<&Pty>,
    ) -> io::Result<Option<EarlyExit>> {
        let early = HAS_NAMESPACES.then(|| EarlyExit::attach(command)).transpose()?;
        if HAS_NAMESPACES {
            // The plain shell starts faster, but may drop a variable with an unusual name. With `-p`, bash reads no file.
            let is_usual =
                |name: &OsStr| name.as_encoded_bytes().iter().all(|it| it.is_ascii_alphanumeric() || *it == b'_');
            if command.as_std().get_envs().all(|(name, _)| is_usual(name)) || !shell.program.ends_with("bash") {
                command.arg("/bin/sh");
            } else {
                command.arg(&shell.program).arg("-p");
            }
            let name = if terminal.is_some() { "horon-terminal" } else { "horon-linger" };
            command.args(["-c", include_str!("linger.sh"), name]);
        } else if let Some(terminal) = terminal {
            terminal.control(command)?;
        }
        command.arg(&shell.program).args(shell.arguments).arg(line);
        Ok(early)
    }

    /// The session's loopback, if the command is inside it.
    pub fn loopback(&self) -> Option<&Arc<Loopback>> {
        self.served.as_ref().map(|served| &served.loopback).filter(|loopback| loopback.network.is_some())
    }

    /// Tells the proxy whose connections are the command's own.
    pub fn started_as(&self, process: Option<u32>) {
        self.served.iter().for_each(|served| served.proxy.serve_for(process));
    }

    /// Settles what its shell wrote to stand-ins, while what that has left behind runs on.
    pub fn shell_ended(&mut self) {
        self.report.dropped.lock().extend(self.drafts.settle(&self.report, true));
    }

    /// Closes its connections, settles what it wrote to stand-ins and lets go of the project. Dropping it clears the rest.
    pub async fn end(&mut self) {
        if let Some(served) = &self.served {
            served.proxy.end().await;
        }
        let mut notes = self.drafts.settle(&self.report, false);
        for environment in self.environments.iter().flat_map(|it| layers::changed_environments(it, self.began)) {
            notes.push(format!(
                "{} has changed for this project's sandbox alone. Tell the user to install the same on their side.",
                environment.display()
            ));
        }
        self.report.dropped.lock().extend(notes);
        self.reservation = Reservation::default();
    }
}

impl Report {
    /// What the model should know of the command since it was last told.
    pub fn take(&self, ran: &Ran<'_>) -> Vec<String> {
        let connections = self.connections.take();
        let hints = hints::explain(self, ran, !connections.is_empty());
        [connections, std::mem::take(&mut self.dropped.lock()), hints].concat()
    }
}

#[cfg(unix)]
impl EarlyExit {
    fn attach(command: &mut Command) -> io::Result<Self> {
        let (ours, theirs) = io::pipe()?;
        command.stdin(theirs);
        Ok(Self(tokio::net::unix::pipe::Receiver::from_owned_fd(ours.into())?))
    }

    /// None once the sandbox has ended with its shell.
    pub async fn code(mut self) -> Option<i32> {
        let mut line = [0; 8];
        let length = tokio::io::AsyncReadExt::read(&mut self.0, &mut line).await.ok()?;
        str::from_utf8(&line[..length]).ok()?.trim().parse().ok()
    }
}

#[cfg(not(unix))]
impl EarlyExit {
    fn attach(_: &mut Command) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub async fn code(self) -> Option<i32> {
        None
    }
}
