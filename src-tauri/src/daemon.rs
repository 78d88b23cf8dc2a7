//! The shell's way to the daemon, and its own connection, which keeps the tray and the notifications current.

use std::env::consts::EXE_SUFFIX;
use std::time::Duration;

use agent_sdk::api::{Change, ListSessions, SessionInfo};
use agent_sdk::{Client, Error, Launcher, Line};
use tauri::{AppHandle, Manager};
use tokio::sync::OnceCell;

use crate::activity::{ActiveSessions, News};
use crate::{notification, report, tray};
use login_shell::Environment;

/// How long the tray waits before it looks again for a daemon that it could not reach.
const PAUSE: Duration = Duration::from_secs(2);

pub struct Daemon {
    inherited: Environment,
    complete: OnceCell<Environment>,
}

impl Daemon {
    pub fn new(inherited: Environment) -> Self {
        Self { inherited, complete: OnceCell::new() }
    }

    /// The app's variables and the login shell's.
    pub async fn environment(&self) -> &Environment {
        self.complete.get_or_init(|| login_shell::with_login_shell(self.inherited.clone())).await
    }

    pub async fn open(&self, launch: bool) -> Result<Line, String> {
        let opened = async { self.launcher().await?.open(launch).await };
        opened.await.map_err(|error| error.to_string())
    }

    pub async fn stop(&self) -> Result<(), String> {
        let stopped = async { self.launcher().await?.stop().await };
        stopped.await.map(drop).map_err(|error| error.to_string())
    }

    async fn launcher(&self) -> Result<Launcher, Error> {
        let environment = self.environment().await;
        let launcher = Launcher::new(environment.clone())?.client_name("horon-desktop");
        let beside = std::env::current_exe().map(|own| own.with_file_name(format!("horon-agent{EXE_SUFFIX}")));
        Ok(match beside {
            Ok(beside) if beside.is_file() && !environment.contains_key("HORON_AGENT_BIN") => launcher.binary(beside),
            _ => launcher,
        })
    }
}

/// Starts or finds the daemon, and follows its sessions for as long as the app runs. A daemon that was stopped, or
/// cannot start, is waited for.
pub async fn follow(app: AppHandle) {
    let launcher = match app.state::<Daemon>().launcher().await {
        Ok(launcher) => launcher,
        failed => return report("could not follow the daemon", failed),
    };
    loop {
        let ended = watch(&app, launcher.clone()).await;
        if ended != Err(Error::Stopped) {
            report("could not follow the daemon", ended);
        }
        show(&app, ActiveSessions::default(), Vec::new()).await;
        tokio::time::sleep(PAUSE).await;
        while !matches!(launcher.status().await, Ok(Some(_))) {
            tokio::time::sleep(PAUSE).await;
        }
    }
}

async fn watch(app: &AppHandle, launcher: Launcher) -> Result<(), Error> {
    let client = launcher.connect().await?;
    let mut changes = client.watch().await?;
    let mut sessions = ActiveSessions::default();
    let mut change = Change::Sessions;
    loop {
        let before = sessions.clone();
        let news = match change {
            Change::Session { session } => Vec::from_iter(sessions.update(&session)),
            Change::Sessions => sessions.replace(&latest_sessions(&client).await?),
            Change::SessionRemoved { session } => {
                sessions.remove(&session);
                Vec::new()
            }
            _ => Vec::new(),
        };
        if sessions != before {
            show(app, sessions.clone(), news).await;
        }
        change = changes.next().await?;
    }
}

/// Archiving a session stops neither its turn nor its jobs, so the archived ones are listed too.
async fn latest_sessions(client: &Client) -> Result<Vec<SessionInfo>, Error> {
    let mut sessions = client.call(ListSessions::default()).await?.sessions;
    sessions.extend(client.call(ListSessions { archived: true, ..ListSessions::default() }).await?.sessions);
    Ok(sessions)
}

/// The tray and the notification server are reached by blocking calls.
async fn show(app: &AppHandle, sessions: ActiveSessions, news: Vec<News>) {
    let app = app.clone();
    let shown = tauri::async_runtime::spawn_blocking(move || {
        report("could not update the tray", tray::show(&app, &sessions));
        news.into_iter().for_each(|news| notification::show_unless_watched(&app, news));
    });
    report("could not show what changed", shown.await);
}
