//! `serve`, `status`, `stop` and `reload`: the daemon itself. None but the first starts one.

use clap::Args;

use super::output::{self, Error};
use super::{Result, launcher};
use crate::server::Options;

const NOT_RUNNING: &str = "No daemon is running.";

#[derive(Args)]
pub struct Serve {
    /// Also listen on a socket that shows the daemon's state and a live trace
    #[arg(long)]
    debug_socket: bool,
    #[arg(long, hide = true)]
    on_demand: bool,
    #[arg(long, hide = true)]
    take_over: bool,
    #[arg(long, hide = true)]
    idle_seconds: Option<u64>,
}

impl From<Serve> for Options {
    fn from(Serve { debug_socket, on_demand, take_over, idle_seconds }: Serve) -> Self {
        Self { on_demand, debug_socket, take_over, idle_seconds }
    }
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
