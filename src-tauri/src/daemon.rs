//! The shell's way to the daemon of this computer or of another.

use std::time::Duration;

use agent_sdk::api::GetDaemonLosses;
use agent_sdk::{Error, Launcher};
use login_shell::Environment;
use tauri::{AppHandle, Manager};
use tokio::sync::OnceCell;

use crate::{computers, programs};

/// A daemon that hangs must still be stoppable.
const ANSWER_LIMIT: Duration = Duration::from_secs(5);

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

    /// What runs in the person's terminals. A daemon that is not there, or does not tell, has none.
    pub async fn terminals_at_work(&self) -> Vec<String> {
        let asked = async {
            let launcher = self.launcher().await.ok()?;
            // Connecting would start a daemon.
            launcher.status().await.ok()??;
            launcher.connect().await.ok()?.call(GetDaemonLosses {}).await.ok()
        };
        let answer = tokio::time::timeout(ANSWER_LIMIT, asked).await;
        answer.ok().flatten().map(|losses| losses.terminals).unwrap_or_default()
    }

    pub async fn stop(&self) -> Result<(), String> {
        let stopped = async { self.launcher().await?.stop().await };
        stopped.await.map(drop).map_err(|error| error.to_string())
    }

    pub async fn launcher(&self) -> Result<Launcher, Error> {
        let environment = self.environment().await;
        let launcher = Launcher::new(environment.clone())?.client_name("horon-desktop");
        Ok(match programs::beside_app("horon-agent") {
            Some(beside) if !environment.contains_key("HORON_AGENT_BIN") => launcher.binary(beside),
            _ => launcher,
        })
    }
}

/// The way to a host's daemon, or with none to this computer's.
pub async fn launcher(app: &AppHandle, host: Option<&str>, fresh: bool) -> Result<Launcher, Error> {
    match host {
        Some(host) => computers::launcher(app, host, fresh).await,
        None => app.state::<Daemon>().launcher().await,
    }
}
