//! `horon-agent serve`: the daemon's life from claiming its home to leaving it.

mod claim;
mod control;
mod debug;
mod os;
mod reload;
mod sockets;
mod tidy;
mod watch;

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use cli::ServeOptions;
use futures_util::FutureExt;
use harness_api::Locations;
use harness_api::control::READY;

use self::claim::{Claim, StartLock};
use self::sockets::Sockets;
use super::build::Build;
use super::logs;
use crate::host::bridge::Closing;
use crate::host::daemon::Daemon;
use crate::io::process;
use crate::io::threads::{self, on_own_thread};

const IDLE_EXIT: Duration = Duration::from_secs(30 * 60);
const KEEP_WARM: Duration = Duration::from_secs(5 * 60);
/// How long stopped turns have to record their end.
const STOP_LIMIT: Duration = Duration::from_secs(8);

pub fn serve(options: ServeOptions) -> ExitCode {
    crate::io::memory::keep_little();
    let served = threads::runtime().map_err(|error| format!("cannot start a runtime: {error}")).and_then(|runtime| {
        let served = runtime.block_on(run(options));
        // The connection that asked for the stop must close last, with the process.
        std::mem::forget(runtime);
        served
    });
    let Err(cause) = served else { return ExitCode::SUCCESS };
    tracing::error!(cause, "the daemon cannot run");
    if options.on_demand || options.take_over {
        report(&cause);
    } else {
        eprintln!("horon-agent: {cause}");
    }
    ExitCode::FAILURE
}

async fn run(options: ServeOptions) -> Result<(), String> {
    let locations = Locations::find(|name| std::env::var(name).ok()).map_err(|error| error.to_string())?;
    let build = Build::own();
    if options.on_demand {
        os::detach();
    }
    let start_lock = StartLock::wait(&locations.home)?;
    let (handovers, inherited) = if options.take_over { reload::receive()? } else { Default::default() };
    let Some(claim) = start_lock.claim(&locations).await? else {
        if !options.on_demand {
            return Err("a daemon is already running for this home. See `horon-agent status`.".into());
        }
        report(READY);
        return Ok(());
    };
    let trace = logs::start(&locations.home, options.debug_socket);
    os::raise_file_limit();
    process::writable::keep_in(&locations.home);
    crate::io::files::cleanup::clear(&locations.home).await;
    tidy::after_a_crash(&locations.home);
    let idle = options.idle_seconds.map(Duration::from_secs);
    let daemon = Daemon::new(locations, idle.unwrap_or(KEEP_WARM));
    if let Err(error) = inherited.give_to(&daemon.services.shells) {
        tracing::warn!(%error, "the terminals were not taken over");
    }
    // Before the turns go on, so that devices hear of their ends. Their calls wait until the sockets listen.
    daemon.remote.restart().await;
    // Before any client can look, or it would take these turns for abandoned.
    daemon.sessions.take_over(handovers);
    let signals = os::stop_signals().map_err(|error| format!("cannot listen for signals: {error}"))?;
    let mut sockets = Sockets::new(daemon.clone(), trace, options.take_over);
    sockets.listen()?;
    sockets.receive_devices();
    claim.announce(&daemon.services.locations);
    drop(start_lock);
    if options.on_demand || options.take_over {
        report(READY);
    } else {
        eprintln!("Listening on {}", daemon.services.locations.api_socket.display());
    }
    tracing::info!(version = %build.version, pid = std::process::id(), "ready");
    let leaving = async {
        tokio::select! {
            () = signals => {}
            () = daemon.services.lifecycle.stop_wanted.cancelled() => {}
            () = idle_for(&daemon, idle.unwrap_or(IDLE_EXIT)), if options.on_demand => {}
        }
    };
    serve_until_stopped(&daemon, options, claim, sockets, leaving).await
}

/// Serves until it is time to stop or a successor has taken over. This runs on the main thread, which may use the disk.
async fn serve_until_stopped(
    daemon: &Arc<Daemon>,
    options: ServeOptions,
    claim: Claim,
    mut sockets: Sockets,
    leaving: impl Future<Output = ()>,
) -> Result<(), String> {
    let rebind_wanted = tokio::sync::Notify::new();
    let mut watching = std::pin::pin!(watch::home(daemon, &rebind_wanted).fuse());
    tokio::spawn(tidy::memory(daemon.clone()));
    tokio::spawn(tidy::spools(daemon.clone()));
    tokio::spawn(tidy::restore_points(daemon.clone(), options.idle_seconds.map(Duration::from_secs)));
    tokio::spawn(on_own_thread(crate::workspace::git::clear_stale_marks(daemon.services.locations.home.clone())));
    let mut leaving = std::pin::pin!(leaving);
    loop {
        let request = tokio::select! {
            Some(request) = daemon.services.lifecycle.next_reload() => request,
            () = &mut leaving => break,
            Err(error) = &mut watching => {
                tracing::warn!(%error, "changes by hand in the home are not noticed");
                continue;
            }
            () = rebind_wanted.notified() => {
                sockets.rebind();
                claim.announce(&daemon.services.locations);
                continue;
            }
        };
        match reload::Successor::start(&request.binary, &daemon.services.locations, options).await {
            Ok(successor) => return successor.take_place_of(daemon, claim, sockets, request).await,
            Err(cause) => drop(request.outcome.send(Err(cause))),
        }
    }
    stop(daemon, claim, sockets).await;
    Ok(())
}

async fn stop(daemon: &Daemon, claim: Claim, mut sockets: Sockets) {
    tracing::info!("stopping");
    // The pause keeps calls from starting new turns while the running ones end.
    let pause = async {
        let (pause, ()) = tokio::join!(daemon.services.lifecycle.pause(STOP_LIMIT), daemon.sessions.interrupt_all());
        daemon.sessions.interrupt_all().await;
        pause
    };
    let _pause = tokio::time::timeout(STOP_LIMIT, pause).await;
    tokio::join!(
        daemon.stop_processes(),
        daemon.services.shells.close_all(|_| true),
        daemon.with_hooks.end_all_but(&[])
    );
    daemon.services.lifecycle.stopped.cancel();
    sockets.stop_listening().await;
    tokio::join!(sockets.close_connections(Closing::Stopping), daemon.telemetry.flush());
    daemon.remote.stop().await;
    claim.withdraw(&daemon.services.locations);
}

async fn idle_for(daemon: &Daemon, span: Duration) {
    loop {
        daemon.services.lifecycle.idle_for(span).await;
        if !daemon.sessions.any_job_running() && !daemon.services.shells.any_running() {
            return;
        }
    }
}

/// Tells whoever started this process how that went. It may have stopped listening.
fn report(line: &str) {
    writeln!(std::io::stdout(), "{line}").ok();
}
