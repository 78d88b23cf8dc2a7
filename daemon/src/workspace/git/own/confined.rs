//! Runs git in the sandbox, without network, where it starts what the model can write.

use std::io;

use harness_api::Failure;

use super::{OwnGit, TIME_LIMIT, cannot_run, run_on, timed_out};
use crate::boundary::sandbox::{Enclosure, Network, Request};
use crate::io::files::cleanup::{Cleanup, Kind};
use crate::io::process::Watchdog;
use crate::workspace::git::command::Ran;

impl OwnGit {
    pub fn has_sandbox(&self) -> bool {
        (self.person.sandbox)(&self.repository.root).0.problem().is_none()
    }

    /// Git runs its hooks itself here, all of them in the sandbox.
    pub async fn run_sandboxed(&self, arguments: &[&str]) -> Result<Ran, Failure> {
        self.run_confined(arguments, b"").await.map_err(cannot_run)?.ok_or_else(|| timed_out(arguments, TIME_LIMIT))
    }

    pub(super) async fn run_confined(&self, arguments: &[&str], input: &[u8]) -> io::Result<Option<Ran>> {
        let watchdog = Watchdog::start()?;
        let (sandbox, limits) = (self.person.sandbox)(&self.repository.root);
        if let Some(problem) = sandbox.problem() {
            return Err(io::Error::other(format!("it needs the sandbox, and {problem}")));
        }
        // The sandbox guards only the included files that exist. A new one would give the next git outside its settings.
        let missing = self.settings.writable_includes.iter().filter(|file| file.symlink_metadata().is_err());
        let _unwanted: Vec<Cleanup> = missing.map(|file| Cleanup::register(file, Kind::File)).collect();
        let request = Request {
            limits: &limits,
            enclosure: &Enclosure::default(),
            cwd: &self.repository.root,
            env: &self.person.env,
            read_only: false,
            names_git: false,
            network: Network::None,
            terminal: None,
        };
        let (mut command, _confinement) = sandbox.confine(request).await?;
        command.args(["/usr/bin/env", "GIT_EDITOR=:", "LANGUAGE=en", "git"]).args(arguments);
        run_on(watchdog, command, input, TIME_LIMIT).await
    }
}
