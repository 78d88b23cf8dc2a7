//! `status` and `stop`.

use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::bail;
use hyper::Method;
use serde_json::json;

use super::{Format, output};
use crate::server::{GRACE, control};

pub async fn show(home: &Path, format: Format) -> anyhow::Result<ExitCode> {
    let Some((running, status)) = control::send(home, Method::GET, "status").await? else {
        if format.json {
            output::json(&json!({"running": false}))?;
        } else {
            output::line("No router is running. Start it with `horonrouter serve`.")?;
        }
        return Ok(ExitCode::FAILURE);
    };
    if format.json {
        let mut all = json!({"running": true, "base_url": running.base_url, "socket": running.socket});
        json!(status).as_object().into_iter().flatten().for_each(|(name, value)| all[name] = value.clone());
        return output::json(&all).map(|()| ExitCode::SUCCESS);
    }
    let mut lines = vec![
        format!("horonrouter {} (process {}) listens on {}", status.version, status.pid, running.place()),
        format!("Config: {}", status.config.display()),
        format!("Requests under way: {}", status.open_requests),
    ];
    for account in &status.accounts {
        lines.extend(account.rests.is_empty().then(|| format!("{} is not resting.", account.name)));
        lines.extend(account.rests.iter().map(|rest| {
            let model = rest.model.as_ref().map(|model| format!(":{model}")).unwrap_or_default();
            format!("{}{model} {}, and rests for {} more seconds.", account.name, rest.cause, rest.seconds_left)
        }));
    }
    lines.extend(status.problems);
    output::line(lines.join("\n")).map(|()| ExitCode::SUCCESS)
}

/// It returns once the process has gone, so that another can start.
pub async fn stop(home: &Path) -> anyhow::Result<()> {
    if control::send(home, Method::POST, "stop").await?.is_none() && !base::router::is_claimed(home) {
        return output::line("No router is running.");
    }
    let deadline = Instant::now() + GRACE + Duration::from_secs(5);
    while base::router::is_claimed(home) {
        if Instant::now() > deadline {
            bail!("The router has not stopped. End its process.");
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    output::line("The router has stopped.")
}
