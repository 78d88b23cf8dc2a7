//! Hands the home to another binary without losing a turn. The successor is a new process, so one that cannot start
//! costs nothing: the daemon gives up its place only after the successor has reported.
//!
//! The successor takes the start lock and reports. The daemon pauses, lets go of its sockets and its lock, and writes the
//! running turns' environments and the person's shells to the successor's input. The successor carries those turns on
//! from their logs, binds, and reports again.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use cli::ServeOptions;
use harness_api::Locations;
use harness_api::control::READY;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use super::claim::Claim;
use super::os::{Inherited, SuccessorInput};
use super::report;
use super::sockets::Sockets;
use crate::engine::lifecycle::Reload;
use crate::engine::session::Handover;
use crate::host::bridge::Closing;
use crate::host::daemon::Daemon;
use crate::workspace::shells::Shells;

/// How long a request or a command in flight may take to finish.
const DRAIN_LIMIT: Duration = Duration::from_secs(20);
const REPORT_LIMIT: Duration = Duration::from_secs(60);

pub struct Successor {
    process: Child,
    input: Option<SuccessorInput>,
    reports: Lines<BufReader<ChildStdout>>,
}

impl Successor {
    pub async fn start(binary: &Path, locations: &Locations, options: ServeOptions) -> Result<Self, String> {
        let mut command = crate::io::process::detached(binary);
        command.args(["serve", "--take-over"]);
        command.args(options.on_demand.then_some("--on-demand"));
        command.args(options.debug_socket.then_some("--debug-socket"));
        command.args(options.idle_seconds.map(|seconds| format!("--idle-seconds={seconds}")));
        command.env("HORON_AGENT_HOME", &locations.home);
        command
            .env("HORON_AGENT_API_SOCKET", &locations.api_socket)
            .env("HORON_AGENT_SOCKET", &locations.daemon_socket);
        let failed = |cause: String| format!("{} did not start ({cause}), so the daemon carries on.", binary.display());
        let input = SuccessorInput::of(&mut command).map_err(|error| failed(error.to_string()))?;
        let spawned = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        drop(command);
        let mut process = spawned.map_err(|error| failed(error.to_string()))?;
        let output = process.stdout.take().ok_or_else(|| failed("it has no output".into()))?;
        let mut successor = Self { process, input: Some(input), reports: BufReader::new(output).lines() };
        if let Err(cause) = successor.reported().await {
            successor.process.kill().await.ok();
            return Err(failed(cause));
        }
        Ok(successor)
    }

    pub async fn take_place_of(
        mut self,
        daemon: &Daemon,
        claim: Claim,
        mut sockets: Sockets,
        request: Reload,
    ) -> Result<(), String> {
        tracing::info!(binary = %request.binary.display(), "reloading");
        // Never lifted: what waits for its end would run beside the successor.
        std::mem::forget(daemon.services.lifecycle.pause(DRAIN_LIMIT).await);
        let running: Vec<_> = daemon.sessions.running().iter().map(|session| session.id.clone()).collect();
        daemon.with_hooks.end_all_but(&running).await;
        let handovers = daemon.sessions.hand_over();
        tokio::join!(daemon.stop_processes(), daemon.remote.hand_over());
        sockets.stop_listening().await;
        drop(claim);
        let outcome = self
            .hand(&handovers, &daemon.services.shells)
            .await
            .map_err(|cause| format!("the new daemon failed: {cause}"));
        for asker in std::iter::once(request).chain(daemon.services.lifecycle.last_requests().await) {
            asker.outcome.send(outcome.clone()).ok();
        }
        tokio::join!(sockets.close_connections(Closing::Reloading), daemon.telemetry.flush());
        outcome
    }

    async fn hand(&mut self, handovers: &[Handover], shells: &Shells) -> Result<(), String> {
        let text = serde_json::to_vec(handovers).map_err(|error| error.to_string())?;
        let input = self.input.take().ok_or("it has no input")?;
        input.send(&mut self.process, &text, shells).await.map_err(|error| error.to_string())?;
        self.reported().await
    }

    async fn reported(&mut self) -> Result<(), String> {
        match tokio::time::timeout(REPORT_LIMIT, self.reports.next_line()).await {
            Ok(Ok(Some(line))) if line == READY => Ok(()),
            Ok(Ok(Some(line))) => Err(line),
            Ok(Ok(None)) => Err("it ended without a word".into()),
            Ok(Err(error)) => Err(error.to_string()),
            Err(_) => Err("it did not report in time".into()),
        }
    }
}

/// The successor's side: says that it is there, and waits for its predecessor to let go.
pub fn receive() -> Result<(Vec<Handover>, Inherited), String> {
    report(READY);
    let inherited = Inherited::receive().map_err(|error| format!("the handover did not come: {error}"))?;
    let handovers = serde_json::from_reader(std::io::stdin().lock())
        .map_err(|error| format!("the handover is unreadable: {:?}", error.classify()))?;
    Ok((handovers, inherited))
}
