//! The one way to start a process: with a client's environment in place of the daemon's, and without input.

mod group;
mod shell;
mod tether;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::Command;

pub use self::group::Group;
pub use self::shell::Shell;
pub use self::tether::Tether;
use crate::environment::Environment;

/// It is killed if its handle is dropped.
pub fn command(program: impl AsRef<OsStr>, env: &Environment) -> Command {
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

/// Looks a program up in the absolute folders of `path`: a relative one would let a project supply it.
pub fn find(program: &str, path: &str) -> Option<PathBuf> {
    let name = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(path)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(&name))
        .find(|file| file.is_file())
}
