//! The process: it listens, accepts sockets, and stops in good order.

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{sleep, timeout};
use tower_service::Service;

use crate::lobby::{Lobby, Seat};
use crate::options::Options;
use crate::relay::{Relay, Status};
use crate::{routes, upkeep};

/// How long a request's head may take, which also ends an idle connection.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HEAD: usize = 16 * 1024;
/// How long each step of stopping may take.
const GRACE: Duration = Duration::from_secs(4);
const MONITORS: usize = 32;

pub async fn serve(options: Options) -> anyhow::Result<()> {
    let needed = u64::from(options.max_connections) + u64::from(options.max_unauthenticated) + 100;
    match rlimit::increase_nofile_limit(needed) {
        Ok(files) if files < needed => note!("Only {files} files may be open, and --max-connections needs {needed}."),
        Ok(_) => {}
        Err(error) => note!("The limit on open files could not be raised: {error}"),
    }
    let public = bind(options.listen, "--listen")?;
    let monitor = options.monitor.map(|address| bind(address, "--monitor")).transpose()?;
    let relay = Relay::open(options).await?;
    let mut tasks = upkeep::start(&relay).await?;
    let stop = stop_signal()?;

    let mut lines = format!("http://{}\n", public.local_addr()?);
    tasks.spawn(accept(public, routes::public(&relay), relay.lobby.clone(), relay.clone()));
    if let Some(monitor) = monitor {
        lines += &format!("monitor: http://{}\n", monitor.local_addr()?);
        tasks.spawn(accept(monitor, routes::monitor(&relay), Lobby::new(MONITORS), relay.clone()));
    }
    // The relay can serve whether or not anybody reads this.
    std::io::stdout().write_all(lines.as_bytes()).ok();

    stop.await;
    tasks.shutdown().await;
    relay.status.send_replace(Status::Stopping);
    relay.sockets.close();
    timeout(GRACE, relay.sockets.wait()).await.ok();
    if !matches!(timeout(GRACE, upkeep::leave(&relay)).await, Ok(Ok(()))) {
        note!("This node's devices will count as online until its lease ends.");
    }
    timeout(GRACE, relay.store.close()).await.ok();
    Ok(())
}

fn bind(address: SocketAddr, flag: &str) -> anyhow::Result<TcpListener> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        // All devices come back at once after a restart.
        socket.listen(4096)
    };
    listen().with_context(|| format!("{address} cannot be listened on. Choose another with {flag}"))
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

async fn accept(listener: TcpListener, router: Router, lobby: Arc<Lobby>, relay: Arc<Relay>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                relay.sockets.spawn(answer(stream, router.clone(), Arc::new(lobby.enter()), relay.clone()));
            }
            Err(error) => {
                // It is mostly a lack of files, which trying again at once would not mend.
                note!("A connection could not be accepted: {error}");
                sleep(Duration::from_millis(250)).await;
            }
        }
    }
}

/// Serves HTTP until the socket ends or becomes a WebSocket, which takes the seat along.
async fn answer(stream: TcpStream, router: Router, seat: Arc<Seat>, relay: Arc<Relay>) {
    stream.set_nodelay(true).ok();
    let lost = seat.lost.clone();
    let service = service_fn(move |mut request| {
        request.extensions_mut().insert(seat.clone());
        router.clone().call(request)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service).with_upgrades());
    let mut status = relay.status.subscribe();
    tokio::select! {
        _ = connection.as_mut() => return,
        () = lost.cancelled() => return,
        _ = status.wait_for(|status| *status == Status::Stopping) => {}
    }
    connection.as_mut().graceful_shutdown();
    connection.await.ok();
}
