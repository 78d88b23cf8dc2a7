//! Ends a process and all that it started if the daemon dies without doing so, even by SIGKILL. A small shell,
//! `watchdog.sh`, reads a pipe that only the daemon holds. It starts first, and the new process gives it its own id before
//! it runs anything, so there is no moment at which a crash goes unseen. On Windows the job object does all this.

use std::io::{self, PipeWriter, Write};
use std::process::Stdio;

use tokio::process::{Child, Command};

use super::programs::SYSTEM_PATH;
use crate::cleanup;
use crate::environment::Environment;

/// Dropping it ends the processes too.
pub struct Watchdog(Option<(Child, PipeWriter)>);

impl Watchdog {
    pub fn start() -> io::Result<Self> {
        if cfg!(windows) {
            return Ok(Self(None));
        }
        let (input, pipe) = io::pipe()?;
        // NixOS keeps nothing but `sh` and `env` in the usual folders.
        let path = format!("{SYSTEM_PATH}:/run/current-system/sw/bin");
        let env = Environment::from_iter([("PATH", path.as_str()), ("SCRIPT", include_str!("watchdog.sh"))]);
        let mut command = super::unguarded("/bin/sh", &env);
        command.args(["-c", r#"eval "$SCRIPT""#, "horon-tether"]).args(cleanup::prefix());
        command.current_dir("/").kill_on_drop(false);
        #[cfg(unix)]
        command.process_group(0);
        let watch = command.stdin(input).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self(Some((watch, pipe))))
    }

    /// Has the command's process announce itself. It holds the pipe open until it has, and has made its session.
    #[cfg(unix)]
    #[expect(unsafe_code, reason = "only between fork and exec is the id known while nothing has run yet")]
    pub fn attach(&self, command: &mut Command) -> io::Result<()> {
        let Some((_, pipe)) = &self.0 else { return Ok(()) };
        let mut pipe = pipe.try_clone()?;
        // SAFETY: the closure formats a number on the stack and writes to an open pipe. It neither allocates nor locks.
        unsafe { command.pre_exec(move || writeln!(pipe, "{}", std::process::id())) };
        Ok(())
    }

    #[cfg(windows)]
    pub fn attach(&self, _: &mut Command) -> io::Result<()> {
        Ok(())
    }

    /// Watches a session that an earlier daemon started, by its leader's id.
    pub fn adopt(&mut self, leader: u32) -> io::Result<()> {
        self.0.iter_mut().try_for_each(|(_, pipe)| writeln!(pipe, "{leader}"))
    }

    /// For when all has ended, after which the leader's id may become another's.
    pub fn release(&mut self) {
        self.say("release");
    }

    /// Returns once what is left has been ended.
    pub async fn trigger(&mut self) {
        if let Some(mut watch) = self.say("end") {
            watch.wait().await.ok();
        }
    }

    fn say(&mut self, word: &str) -> Option<Child> {
        let (watch, mut pipe) = self.0.take()?;
        // This fails only if somebody has killed the watch.
        writeln!(pipe, "{word}").ok().map(|()| watch)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.say("end");
    }
}
