//! `serve`, `status`, `stop` and `reload`: the daemon itself. None but the first starts one.

use clap::Args;

use super::output::{self, Error};
use super::{Result, launcher};

const NOT_RUNNING: &str = "No daemon is running.";

#[derive(Args, Clone, Copy)]
pub struct ServeOptions {
    /// Also listen on a socket that shows the daemon's state and a live trace
    #[arg(long)]
    pub debug_socket: bool,
    /// A client started it: it reports on stdout, and leaves when idle
    #[arg(long, hide = true)]
    pub on_demand: bool,
    /// A running daemon started it as its successor
    #[arg(long, hide = true)]
    pub take_over: bool,
    /// Stands in for the spans after which an idle session leaves memory and an idle daemon exits
    #[arg(long, hide = true)]
    pub idle_seconds: Option<u64>,
}

pub async fn status(json: bool) -> Result {
    let status = launcher()?.status().await?.ok_or_else(|| Error::failed(NOT_RUNNING))?;
    if json {
        return output::json(&status);
    }
    say!("Horon {} is running as process {}, for {} s.", status.version, status.pid, status.uptime_seconds)?;
    say!("Running sessions: {}. Clients: {}.", status.running_sessions, status.clients)?;
    say!("Home: {}\nAPI socket: {}", status.home.display(), status.api_socket.display())
}

pub async fn stop() -> Result {
    say!("{}", if launcher()?.stop().await? { "The daemon has stopped." } else { NOT_RUNNING })
}

pub async fn reload() -> Result {
    say!(
        "{}",
        if launcher()?.reload(&std::env::current_exe()?).await? { "The daemon has reloaded." } else { NOT_RUNNING }
    )
}
