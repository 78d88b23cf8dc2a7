//! The shell's own connection to each computer, which keeps the tray and the notifications current.

use std::time::Duration;

use agent_sdk::api::{Change, GetSession, ListSessions, SessionInfo};
use agent_sdk::{Client, Error, Launcher};
use tauri::AppHandle;

use crate::activity::{ASKS, ActiveSessions, News, asking_server};
use crate::{daemon, notification, report, tray};

/// How long the tray waits before it looks again for a daemon that it could not reach.
const PAUSE: Duration = Duration::from_secs(2);
/// The same for another computer, where each look can be an attempt to connect.
const HOST_PAUSE: Duration = Duration::from_secs(10);

/// Follows a computer's sessions for as long as the app runs. Only this computer's daemon is started for that. One that
/// was stopped, cannot start or is out of reach is waited for.
pub async fn follow(app: AppHandle, host: Option<String>) {
    let launcher = match daemon::launcher(&app, host.as_deref(), false).await {
        Ok(launcher) => launcher,
        failed => return report("could not follow the daemon", failed),
    };
    // It outlasts an outage, so that what happened meanwhile is news and what was known is not.
    let mut sessions = ActiveSessions::default();
    loop {
        while host.is_some() && launcher.open(false).await.is_err() {
            tokio::time::sleep(HOST_PAUSE).await;
        }
        let ended = watch(&app, &host, launcher.clone(), &mut sessions).await;
        if ended == Err(Error::Stopped) {
            sessions = ActiveSessions::default();
        } else {
            report("could not follow the daemon", ended);
        }
        show_none(app.clone(), host.clone()).await;
        tokio::time::sleep(PAUSE).await;
        while host.is_none() && !matches!(launcher.status().await, Ok(Some(_))) {
            tokio::time::sleep(PAUSE).await;
        }
    }
}

async fn watch(
    app: &AppHandle,
    host: &Option<String>,
    launcher: Launcher,
    sessions: &mut ActiveSessions,
) -> Result<(), Error> {
    let client = launcher.connect().await?;
    let mut changes = client.watch().await?;
    let mut shown = ActiveSessions::default();
    let mut change = Change::Sessions;
    loop {
        let mut news = match change {
            Change::Session { session } => Vec::from_iter(sessions.update(&session)),
            Change::Sessions => sessions.replace(&latest_sessions(&client).await?),
            Change::SessionRemoved { session } => {
                sessions.remove(&session);
                Vec::new()
            }
            _ => Vec::new(),
        };
        for news in news.iter_mut().filter(|news| news.text == ASKS) {
            // A session that cannot be read is announced all the same.
            let state = client.call(GetSession { session: news.session.clone() }).await;
            news.server = state.ok().and_then(|state| asking_server(&state.approvals));
        }
        if *sessions != shown || !news.is_empty() {
            shown = sessions.clone();
            show(app, host.clone(), shown.clone(), news).await;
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

pub async fn show_none(app: AppHandle, host: Option<String>) {
    show(&app, host, ActiveSessions::default(), Vec::new()).await;
}

/// The tray and the notification server are reached by blocking calls.
async fn show(app: &AppHandle, host: Option<String>, sessions: ActiveSessions, news: Vec<News>) {
    let app = app.clone();
    let shown = tauri::async_runtime::spawn_blocking(move || {
        report("could not update the tray", tray::show(&app, host.clone(), sessions));
        news.into_iter().for_each(|news| notification::show_unless_watched(&app, host.as_deref(), news));
    });
    report("could not show what changed", shown.await);
}
