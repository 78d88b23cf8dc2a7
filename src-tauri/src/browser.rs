//! Opens a web address in the person's browser.

use std::io;

use tauri::Url;

#[cfg(not(target_os = "linux"))]
pub async fn open(url: &Url) -> io::Result<()> {
    open::that_detached(url.as_str())
}

/// Tries the desktop's launchers in turn. The browser gets none of the variables that are meant for the app's web view.
#[cfg(target_os = "linux")]
pub async fn open(url: &Url) -> io::Result<()> {
    let mut result = Err(io::ErrorKind::NotFound.into());
    for launcher in open::commands(url.as_str()) {
        result = launch(launcher.into()).await;
        if result.is_ok() {
            break;
        }
    }
    result
}

/// A launcher may run for as long as the browser does, so one that does not fail at once has worked.
#[cfg(target_os = "linux")]
async fn launch(mut command: tokio::process::Command) -> io::Result<()> {
    use std::process::Stdio;
    use std::time::Duration;

    use process_wrap::tokio::{CommandWrap, ProcessSession};

    for name in crate::linux::added_variables() {
        command.env_remove(name);
    }
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut launcher = CommandWrap::from(command).wrap(ProcessSession).spawn()?;
    match tokio::time::timeout(Duration::from_millis(250), launcher.wait()).await {
        Ok(Ok(status)) if !status.success() => Err(io::Error::other(format!("the launcher ended ({status})"))),
        _ => Ok(()),
    }
}
