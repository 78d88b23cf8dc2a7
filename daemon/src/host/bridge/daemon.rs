//! The handshake, and what a client may learn of the installation.

use std::path::Path;

use harness_api::{
    DaemonInfo, DaemonLosses, ErrorCode, Failure, GetDaemonInfo, GetDaemonLosses, Hello, PROTOCOL_VERSION, Welcome,
};

use super::Caller;
use crate::host::build::Build;
use crate::host::logs;
use crate::host::wire;

pub async fn hello(caller: Caller, hello: Hello) -> Result<Welcome, Failure> {
    tracing::debug!(client = %format_args!("{:.80}", hello.client), "hello");
    let own = Build::own();
    if let Some(binary) = hello.binary
        && own.is_outdated_by(Path::new(&binary)).await
    {
        match caller.services.lifecycle.request_reload(binary.into()).await {
            Ok(()) => return Err(Failure::new(ErrorCode::Reloading, "The daemon has been updated. Connect again.")),
            Err(cause) => tracing::warn!(cause, "a newer binary could not take over"),
        }
    }
    if hello.protocol > PROTOCOL_VERSION {
        let message = format!(
            "This client needs protocol {}, and Horon {} speaks {PROTOCOL_VERSION}. Update Horon.",
            hello.protocol, own.version
        );
        return Err(Failure::new(ErrorCode::UnsupportedProtocol, message));
    }
    Ok(Welcome { protocol: PROTOCOL_VERSION, version: own.version.to_string(), pid: std::process::id() })
}

pub async fn info(caller: &Caller, _: GetDaemonInfo) -> Result<DaemonInfo, Failure> {
    let home = &caller.services.locations.home;
    let sandbox_problem = caller.services.permissions.sandbox_problem();
    Ok(DaemonInfo {
        version: Build::own().version.to_string(),
        home: wire::path(home),
        logs: wire::path(&home.join("logs")),
        log_tail: logs::tail(home),
        session_bytes: size(&home.join("sessions")),
        cache_bytes: size(&home.join("cache")),
        log_bytes: size(&home.join("logs")),
        sandbox_steps: sandbox_problem.as_deref().map(crate::boundary::sandbox::steps).unwrap_or_default(),
        sandbox_problem,
    })
}

pub async fn losses(caller: &Caller, _: GetDaemonLosses) -> Result<DaemonLosses, Failure> {
    Ok(DaemonLosses { terminals: caller.services.shells.at_work() })
}

/// What cannot be read, or vanishes meanwhile, counts as nothing.
fn size(folder: &Path) -> u64 {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    entries.filter_map(|entry| entry.metadata().ok()).filter(|found| found.is_file()).map(|found| found.len()).sum()
}
