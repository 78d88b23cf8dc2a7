//! Finds the programs that the app starts, and prepares their commands.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use login_shell::Environment;
use tokio::process::Command;

/// The program of this name that was installed with the app, if there is one.
pub fn beside_app(name: &str) -> Option<PathBuf> {
    let path = std::env::current_exe().ok()?.with_file_name(format!("{name}{EXE_SUFFIX}"));
    path.is_file().then_some(path)
}

pub fn on_path(name: &str, environment: &Environment) -> Option<PathBuf> {
    // Windows spells it `Path`.
    let search = environment.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, value)| value);
    which::which_in(name, search, "/").ok()
}

/// It gets only these variables, and has no input, output or console.
pub fn command(program: &Path, environment: &Environment) -> Command {
    #[expect(clippy::disallowed_methods, reason = "the daemon's one way to start a process is not the shell's")]
    let mut command = Command::new(program);
    command.env_clear().envs(environment);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        command.creation_flags(CREATE_NO_WINDOW);
    }
    command
}
