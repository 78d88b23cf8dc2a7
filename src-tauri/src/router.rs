//! Starts `horonrouter` at login, for a home that has its config. The router outlives the app.

use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use agent_sdk::api::Locations;
use login_shell::Environment;
use tauri::{AppHandle, Manager};
use tokio::process::Command;

use crate::daemon::Daemon;
use crate::{notification, programs, report};

const PROGRAM: &str = "horonrouter";

/// Nobody watches an app that starts at login, so a failure becomes a notification that names the log.
pub async fn start_if_configured(app: AppHandle) {
    let daemon = app.state::<Daemon>();
    let environment = daemon.environment().await;
    let home = match Locations::find(|name| environment.get(name).cloned()) {
        Ok(locations) => locations.home,
        failed => return report("could not look for the router's config", failed),
    };
    if !home.join("router.toml").exists() {
        return;
    }
    let log = home.join("router").join("serve.log");
    if let Err(error) = serve(environment, &log).await {
        report("could not run the router", Err::<(), _>(&error));
        let advice = match open_log(&log).and_then(|mut file| writeln!(file, "horon-desktop: {error}")) {
            Ok(()) => format!("The cause is in {}", log.display()),
            Err(_) => "Run horonrouter serve in a terminal to see why".into(),
        };
        notification::show_failure(&app, "The router is not running", advice).await;
    }
}

/// Returns when the router has ended, or at once if another runs for this home, whose log is then left alone.
async fn serve(environment: &Environment, log: &Path) -> io::Result<()> {
    let program = find(environment)?;
    let failed = |error| io::Error::other(format!("{} could not be run: {error}", program.display()));
    if is_running(&program, environment).await.map_err(failed)? {
        return Ok(());
    }
    match std::fs::remove_file(log) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let output = open_log(log)?;
    let mut server = programs::command(&program, environment);
    server.arg("serve").stdout(output.try_clone()?).stderr(output);
    let ended = run_apart(server).await.map_err(failed)?;
    // Something else that starts at login may have started a router first.
    if ended.success() || is_running(&program, environment).await.map_err(failed)? {
        return Ok(());
    }
    Err(io::Error::other(format!("{PROGRAM} ended ({ended})")))
}

async fn is_running(program: &Path, environment: &Environment) -> io::Result<bool> {
    Ok(programs::command(program, environment).arg("status").status().await?.success())
}

/// The one beside the app, else the one on the login shell's path.
fn find(environment: &Environment) -> io::Result<PathBuf> {
    programs::beside_app(PROGRAM).or_else(|| programs::on_path(PROGRAM, environment)).ok_or_else(|| {
        io::Error::other(format!(
            "{PROGRAM} is neither beside the app nor on the path. Install it, or remove router.toml."
        ))
    })
}

/// In a session of its own, the router is spared the signals that end the app's group.
#[cfg(unix)]
async fn run_apart(command: Command) -> io::Result<ExitStatus> {
    use process_wrap::tokio::{CommandWrap, ProcessSession};
    CommandWrap::from(command).wrap(ProcessSession).spawn()?.wait().await
}

/// The router has a hidden console of its own, so nothing that ends the app reaches it.
#[cfg(not(unix))]
async fn run_apart(mut command: Command) -> io::Result<ExitStatus> {
    command.status().await
}

/// Opens the log for appending. The file and its folder are made for their owner alone.
fn open_log(log: &Path) -> io::Result<File> {
    let mut folder = DirBuilder::new();
    let mut file = File::options();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        folder.mode(0o700);
        file.mode(0o600);
    }
    folder.recursive(true).create(log.parent().ok_or(ErrorKind::InvalidInput)?)?;
    file.create(true).append(true).open(log)
}
