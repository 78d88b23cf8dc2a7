//! Runs a project's trusted set-up command in a new worktree.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use base::text;

use crate::io::environment::Environment;
use crate::io::process::{Group, Shell};

pub(super) const TIME_LIMIT: Duration = Duration::from_secs(600);
pub(super) const SHOWN_BYTES: usize = 2000;
/// More is read than is shown, so that a secret across the cut is still recognised.
const READ_BYTES: u64 = 64 << 10;

/// If the command fails, this gives a warning with the end of its output, which it passes through `mask`.
pub async fn set_up(line: &str, root: &Path, env: &Environment, mask: impl FnOnce(&str) -> String) -> Option<String> {
    let (ending, output) = match run(line, root, env).await {
        Ok(ended) => ended?,
        Err(error) => (format!("could not be run: {error}"), String::new()),
    };
    let output = mask(&output);
    let warning = format!("The set-up command in .horon/config.toml {ending}. The worktree may lack what it installs.");
    Some(format!("{warning}\n{}", text::end(&output, SHOWN_BYTES)).trim_end().to_owned())
}

/// How it failed, if it did, and the last that it printed.
async fn run(line: &str, root: &Path, env: &Environment) -> io::Result<Option<(String, String)>> {
    let output = tempfile::tempfile()?;
    let mut command = Shell::find(env).command(line, env);
    command.current_dir(root).env("PWD", root).stdout(output.try_clone()?).stderr(output.try_clone()?);
    let ending = match wait_and_end(Group::start(command)?).await? {
        Some(status) if status.success() => return Ok(None),
        Some(status) => format!("failed ({status})"),
        None => format!("was stopped after {} minutes", TIME_LIMIT.as_secs() / 60),
    };
    Ok(Some((ending, tail(output)?)))
}

/// Gives None if the command ran out of time. What it leaves running is ended, as nobody else would.
pub(super) async fn wait_and_end(mut group: Group) -> io::Result<Option<ExitStatus>> {
    let ended = tokio::time::timeout(TIME_LIMIT, group.wait()).await;
    group.end(async {}).await;
    ended.ok().transpose()
}

/// The end of what a command printed into a file, without terminal control.
pub(super) fn tail(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(READ_BYTES)))?;
    file.take(READ_BYTES).read_to_end(&mut bytes)?;
    Ok(anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string())
}
