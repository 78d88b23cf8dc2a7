//! The one way to start a process: with a client's environment in place of the daemon's, and without input.

mod group;
pub mod programs;
mod shell;
mod watchdog;
pub mod writable;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Stdio;

use tokio::process::Command;

pub use self::group::Group;
pub use self::programs::find;
pub use self::shell::Shell;
pub use self::watchdog::Watchdog;
use crate::environment::Environment;

/// A program that the daemon runs for its own ends. It starts in no project, and its variables lead it to no code that
/// the model can write. It is killed if its handle is dropped.
pub fn command(program: impl AsRef<OsStr>, env: &Environment) -> Command {
    let mut command = unguarded(program, &programs::guarded(env));
    #[cfg(unix)]
    command.current_dir("/");
    #[cfg(windows)]
    command.env("NoDefaultCurrentDirectoryInExePath", "1");
    command
}

/// The same with the variables as they are, for the model's commands, which need the project's own tools.
pub fn unguarded(program: impl AsRef<OsStr>, env: &Environment) -> Command {
    let mut command = detached(Path::new(&program));
    command.env_clear().envs(env.iter()).stdin(Stdio::null()).kill_on_drop(true);
    command
}

/// Another `horon-agent`, which inherits the daemon's environment and may outlive it.
pub fn detached(binary: &Path) -> Command {
    #[expect(clippy::disallowed_methods, reason = "this is the one way")]
    let command = Command::new(binary);
    #[cfg(windows)]
    let command = group::without_window(command);
    command
}
