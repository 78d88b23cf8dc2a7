//! The terminal at which the person types. It is there also when standard input is a pipe.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use harness_api::limits;
use system::environment::Environment;
use system::process::Shell;

use super::Result;
use super::output::Error;

const DEVICE: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };
const USUAL_EDITOR: &str = if cfg!(windows) { "notepad" } else { "vi" };
/// A shell's exit code for a program that it does not find.
const NOT_FOUND: i32 = 127;
/// Nobody opens a text and closes it again in less time.
const AT_ONCE: Duration = Duration::from_millis(700);

fn device() -> io::Result<File> {
    File::options().read(true).write(true).open(DEVICE)
}

/// Whether a question would be seen and could be answered. `was_piped` says that the input is in use for data. Any other
/// input that is no terminal, such as `/dev/null`, says that nobody is there.
pub fn is_there(was_piped: bool) -> bool {
    io::stderr().is_terminal() && can_be_read(was_piped)
}

/// The same for what is shown on standard output.
pub fn can_be_read(was_piped: bool) -> bool {
    (was_piped || io::stdin().is_terminal())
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

/// Has the person change a Markdown text in their own editor. What they saved outlasts any failure.
pub async fn edit(text: &str) -> Result<String> {
    // The folder is private, as an editor leaves files of its own beside the one that it edits.
    let mut folder = tempfile::Builder::new();
    #[cfg(unix)]
    folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let unwritable = |error: io::Error| Error::failed(format!("Cannot write a file for the editor: {error}."));
    let folder = folder.prefix("horon-").tempdir().map_err(unwritable)?;
    let file = folder.path().join("text.md");
    let given = format!("{text}\n");
    std::fs::write(&file, &given).map_err(unwritable)?;

    let began = Instant::now();
    let ended = open_editor(&file).await;
    let saved = base::text::read_up_to(&file, limits::MESSAGE_BYTES as u64);
    let is_unchanged = saved.as_ref().is_ok_and(|saved| saved.as_ref().is_none_or(|saved| *saved == given));
    let cause = match (ended, saved) {
        (Err(error), _) => error.message,
        (Ok(()), Err(error)) => format!("The edited text cannot be used: {error}."),
        (Ok(()), _) if is_unchanged && began.elapsed() < AT_ONCE => {
            "The editor ended at once. If it has a window, make it wait, as in EDITOR='code --wait'.".into()
        }
        (Ok(()), Ok(saved)) => return Ok(saved.unwrap_or(given).trim_end().into()),
    };
    if is_unchanged {
        return Err(Error::failed(cause));
    }
    drop(folder.keep());
    Err(Error::failed(format!("{cause} What you saved is in {}", file.display())))
}

async fn open_editor(file: &Path) -> Result {
    let variables =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let env: Environment = variables.chain([("HORON_TEXT".into(), file.to_string_lossy().into_owned())]).collect();
    let chosen = ["VISUAL", "EDITOR"].into_iter().find(|name| env.get(name).is_some_and(|it| !it.is_empty()));
    let editor = chosen.and_then(|name| env.get(name)).unwrap_or(USUAL_EDITOR);
    let shell = Shell::find(&env);
    let argument = if shell.name.contains("PowerShell") { "$env:HORON_TEXT | Out-Null" } else { "\"$HORON_TEXT\"" };
    let mut command = shell.command(&format!("{editor} {argument}"), &env);
    command.stdin(device().map_or_else(|_| Stdio::inherit(), Stdio::from));
    if !io::stdout().is_terminal() {
        command.stdout(io::stderr());
    }
    if let Ok(folder) = std::env::current_dir() {
        command.current_dir(folder);
    }
    let cause = match command.status().await {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) if status.code() == Some(NOT_FOUND) => "was not found".into(),
        Ok(status) => format!("ended with {status}"),
        Err(error) => format!("could not be started: {error}"),
    };
    Err(Error::failed(format!("The editor {editor} {cause}. Set {} to choose another.", chosen.unwrap_or("EDITOR"))))
}
