//! Has the person change a text in their own editor, `$VISUAL` or `$EDITOR`.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use harness_api::limits;
use system::environment::Environment;
use system::process::Shell;
use tokio::process::Command;

use crate::output::Error;
use crate::{Result, keyboard};

const USUAL_EDITOR: &str = if cfg!(windows) { "notepad" } else { "vi" };
/// A shell's exit code for a program that it does not find.
const NOT_FOUND: i32 = 127;
/// Nobody opens a text and closes it again in less time.
const AT_ONCE: Duration = Duration::from_millis(700);
/// How long an editor that is told to end has for restoring the terminal. Then it is killed.
#[cfg(unix)]
const GRACE: Duration = Duration::from_secs(2);

/// The text is Markdown. The editor is ended once `stop` comes. What the person saved outlasts that, and any failure.
pub async fn edit(text: &str, stop: impl Future<Output = ()>) -> Result<String> {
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
    let ended = open_editor(&file, stop).await;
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

async fn open_editor(file: &Path, stop: impl Future<Output = ()>) -> Result {
    let variables = login_shell::inherited().into_iter();
    let env: Environment = variables.chain([("HORON_TEXT".into(), file.to_string_lossy().into_owned())]).collect();
    let chosen = ["VISUAL", "EDITOR"].into_iter().find(|name| env.get(name).is_some_and(|it| !it.is_empty()));
    let editor = chosen.and_then(|name| env.get(name)).unwrap_or(USUAL_EDITOR);
    let shell = Shell::find(&env);
    let argument = if shell.name.contains("PowerShell") { "$env:HORON_TEXT | Out-Null" } else { "\"$HORON_TEXT\"" };
    let mut command = shell.command(&format!("{editor} {argument}"), &env);
    command.stdin(keyboard::device().map_or_else(|_| Stdio::inherit(), Stdio::from));
    if !io::stdout().is_terminal() {
        command.stdout(io::stderr());
    }
    if let Ok(folder) = std::env::current_dir() {
        command.current_dir(folder);
    }
    let cause = match run(command, stop).await {
        Ok(None) => return Err(Error::failed("The editor was closed, as Horon was told to stop.")),
        Ok(Some(status)) if status.success() => return Ok(()),
        Ok(Some(status)) if status.code() == Some(NOT_FOUND) => "was not found".into(),
        Ok(Some(status)) => format!("ended with {status}"),
        Err(error) => format!("could not be started: {error}"),
    };
    Err(Error::failed(format!("The editor {editor} {cause}. Set {} to choose another.", chosen.unwrap_or("EDITOR"))))
}

/// None if `stop` came first.
async fn run(mut command: Command, stop: impl Future<Output = ()>) -> io::Result<Option<ExitStatus>> {
    let mut editor = command.spawn()?;
    tokio::select! {
        status = editor.wait() => return status.map(Some),
        () = stop => {}
    }
    #[cfg(unix)]
    if let Some(id) = editor.id().and_then(|id| rustix::process::Pid::from_raw(id.cast_signed())) {
        // Either fails only if the editor has ended, or is about to be killed.
        rustix::process::kill_process(id, rustix::process::Signal::TERM).ok();
        tokio::time::timeout(GRACE, editor.wait()).await.ok();
    }
    editor.kill().await.ok();
    Ok(None)
}
