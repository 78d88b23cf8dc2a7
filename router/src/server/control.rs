//! What the command line asks of a running router, with the token that only its owner can read.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use hyper::{Method, StatusCode};
use serde::{Deserialize, Serialize};
use system::environment::Environment;
use system::http::{Clients, Destination};

use crate::accounts::{Egress, Rest};
use crate::failure::{Response, json_response};
use crate::state::{Router, Setup};

const TIME_LIMIT: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub struct Status {
    pub version: String,
    pub pid: u32,
    pub config: PathBuf,
    /// What keeps the config, or a part of it, from working.
    pub problems: Vec<String>,
    pub open_requests: u32,
    pub accounts: Vec<AccountStatus>,
}

#[derive(Serialize, Deserialize)]
pub struct AccountStatus {
    pub name: String,
    pub rests: Vec<Rest>,
}

/// None for a command that does not exist. Each is answered with the status.
pub fn handle(router: &Router, setup: &Setup, method: &Method, command: &str) -> Option<Response> {
    match (method, command) {
        (&Method::GET, "status") => {}
        (&Method::POST, "stop") => router.stop.cancel(),
        (&Method::POST, _) => {
            if let Some(account) = setup.accounts.get(command.strip_prefix("new-key/")?) {
                account.start_over();
            }
        }
        _ => return None,
    }
    let accounts = setup.accounts.iter().map(|(name, it)| AccountStatus { name: name.clone(), rests: it.rests.list() });
    let status = Status {
        version: env!("CARGO_PKG_VERSION").into(),
        pid: std::process::id(),
        config: router.file.path.to_string_lossy().into_owned().into(),
        problems: router.problems().into_iter().chain(setup.warnings.clone()).collect(),
        open_requests: router.records.open_attempts(),
        accounts: accounts.collect(),
    };
    Some(json_response(StatusCode::OK, serde_json::json!(status).to_string()))
}

/// Sends a command to the home's router. None if none runs.
pub async fn send(
    home: &Path,
    method: Method,
    command: &str,
) -> anyhow::Result<Option<(base::router::Running, Status)>> {
    let Some(running) = base::router::find(home) else { return Ok(None) };
    let url = format!("{}/control/{command}", running.base_url).parse()?;
    let destination =
        Destination { url: &url, env: &Environment::default(), addresses: None, socket: running.socket.as_deref() };
    let client = Clients::default().get(destination).await.map_err(anyhow::Error::msg)?;
    let request = client.request(method, url).bearer_auth(&running.token).timeout(TIME_LIMIT);
    let answer = Egress::fetch(request, 1 << 20).await.context("The running router does not answer")?;
    if !answer.status().is_success() {
        bail!("The running router answered {}.", answer.status());
    }
    Ok(Some((running, serde_json::from_slice(answer.body()).context("The running router's answer cannot be read")?)))
}
