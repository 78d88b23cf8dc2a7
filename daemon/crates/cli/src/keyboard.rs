//! The terminal at which the person types. It is there also when standard input is a pipe.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::process::Stdio;

use system::environment::Environment;
use system::process::Shell;

use super::Result;
use super::output::Error;

const DEVICE: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };
const USUAL_EDITOR: &str = if cfg!(windows) { "notepad" } else { "vi" };

fn device() -> io::Result<File> {
    File::options().read(true).write(true).open(DEVICE)
}

/// Whether a question would be seen and could be answered. `was_piped` says that the input is in use for data. Any other
/// input that is no terminal, such as `/dev/null`, says that nobody is there.
pub fn is_there(was_piped: bool) -> bool {
    io::stderr().is_terminal()
        && (was_piped || io::stdin().is_terminal())
        && match device() {
            Ok(device) => is_in_front(&device),
            Err(_) => io::stdin().is_terminal(),
        }
}

/// A background job that reads from its terminal is suspended, and would wait for ever.
#[cfg(unix)]
fn is_in_front(device: &File) -> bool {
    rustix::termios::tcgetpgrp(device).is_ok_and(|group| group == rustix::process::getpgrp())
}

#[cfg(not(unix))]
fn is_in_front(_: &File) -> bool {
    true
}

/// It blocks, and gives None at the end of input.
pub fn line() -> Option<String> {
    match io::stdin().is_terminal() {
        true => io::stdin().lines().next()?.ok(),
        false => BufReader::new(device().ok()?).lines().next()?.ok(),
    }
}

/// What was typed before a question is no answer to it.
pub fn discard_typed() {
    #[cfg(unix)]
    rustix::termios::tcflush(io::stderr(), rustix::termios::QueueSelector::IFlush).ok();
}

/// Has the person change a Markdown text in their own editor.
pub async fn edit(text: &str) -> Result<String> {
    let file = tempfile::Builder::new().prefix("plan-").suffix(".md").tempfile()?.into_temp_path();
    std::fs::write(&file, format!("{text}\n"))?;
    let path = file.to_string_lossy().into_owned();
    let variables =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let env: Environment = variables.chain([("PLAN".into(), path)]).collect();
    let editor = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| env.get(name)).find(|it| !it.is_empty());
    let editor = editor.unwrap_or(USUAL_EDITOR);
    let shell = Shell::find(&env);
    let argument = if shell.name.contains("PowerShell") { "$env:PLAN | Out-Null" } else { "\"$PLAN\"" };
    let mut command = shell.command(&format!("{editor} {argument}"), &env);
    command.stdin(device().map_or_else(|_| Stdio::inherit(), Stdio::from)).stdout(io::stderr());
    let status = command.status().await?;
    if !status.success() {
        return Err(Error::failed(format!("The editor {editor} ended with {status}. Set EDITOR to choose another.")));
    }
    Ok(base::text::read(&file)?.unwrap_or_default().trim().into())
}
