//! The process that `serve` runs: it listens, follows a change of its address, and stops in good order.

pub mod control;
mod gate;
mod handler;
mod listener;
mod models;

use std::convert::Infallible;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use base::router::{Claim, Running};
use hyper::StatusCode;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use system::environment::Environment;
use system::signals::Interrupts;
use tokio::io::AsyncWriteExt;
use tokio::sync::Semaphore;
use tokio_io_timeout::TimeoutStream;

use self::listener::{Listener, Socket};
use crate::config::ConfigFile;
use crate::failure::Failure;
use crate::records::Records;
use crate::state::Router;

const MOST_CONNECTIONS: usize = 4096;
/// It also bounds what is buffered for a client that reads slowly.
const MAX_HEADER_BYTES: usize = 64 << 10;
const HEADER_TIME_LIMIT: Duration = Duration::from_secs(30);
/// A client that stops reading holds a provider's connection and a reservation for no longer.
const READER_PATIENCE: Duration = Duration::from_secs(5 * 60);
/// How long open replies have to end once the router is told to stop.
pub const GRACE: Duration = Duration::from_secs(30);
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

struct Server {
    router: Arc<Router>,
    claim: Claim,
    listener: Listener,
    connections: GracefulShutdown,
    room: Arc<Semaphore>,
}

pub async fn serve(file: ConfigFile, env: Environment) -> anyhow::Result<()> {
    system::memory::keep_little();
    let home = file.home.clone();
    let Some(claim) = Claim::take(&home).with_context(|| format!("cannot write in {}", home.display()))? else {
        bail!(
            "A router already runs for {}. `horonrouter status` shows it, and `horonrouter stop` ends it.",
            home.display()
        );
    };
    let router = Arc::new(Router::new(file, env, Records::open(&home)?)?);
    // Each stream takes two, and the usual allowance is 256 or 1,024.
    if let Err(error) = rlimit::increase_nofile_limit(4 * MOST_CONNECTIONS as u64) {
        note!("The limit on open files could not be raised: {error}.");
    }
    let mut interrupts = Interrupts::catch()?;
    let listener = Listener::bind(&router.setup().config.listen).await?;
    let room = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    let mut server = Server { router: router.clone(), claim, listener, connections: GracefulShutdown::new(), room };
    server.announce()?;
    let mut checks = tokio::time::interval(CHECK_INTERVAL);
    checks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut last_load = (0, MOST_CONNECTIONS);
    loop {
        tokio::select! {
            socket = server.listener.accept() => server.connect(socket),
            _ = checks.tick() => {
                server.follow_config().await?;
                // What a crowd of streams or one large request needed goes back to the system.
                let load = (router.records.attempts_ended(), server.room.available_permits());
                if std::mem::replace(&mut last_load, load) != load {
                    system::memory::give_back();
                }
            }
            () = router.stop.cancelled() => break,
            () = interrupts.next() => break,
        }
    }
    let Server { claim, listener, connections, .. } = server;
    claim.withdraw()?;
    drop(listener);
    tokio::select! {
        _ = tokio::time::timeout(GRACE, connections.shutdown()) => {}
        () = interrupts.next() => {}
    }
    // What is still open is settled as the runtime ends, and no successor may read the records before that.
    std::mem::forget(claim);
    Ok(())
}

impl Server {
    fn announce(&self) -> anyhow::Result<()> {
        let (base_url, socket) = self.listener.address()?;
        let running = Running { base_url, socket, token: self.router.token.clone() };
        self.claim.announce(&running)?;
        // Nobody need be reading.
        writeln!(std::io::stdout(), "horonrouter listens on {}", running.place()).ok();
        Ok(())
    }

    /// Open connections outlast a change of address.
    async fn follow_config(&mut self) -> anyhow::Result<()> {
        let wanted = self.router.setup().config.listen.clone();
        let mut problem = None;
        if wanted != self.listener.listen {
            match self.listener.change_to(&wanted).await {
                Ok(()) => self.announce()?,
                Err(error) => problem = Some(format!("{error:#}. It stays at {}.", self.listener.address()?.0)),
            }
        }
        self.router.set_listen_problem(problem);
        Ok(())
    }

    fn connect(&self, socket: Socket) {
        let Ok(permit) = self.room.clone().try_acquire_owned() else {
            tokio::spawn(tokio::time::timeout(CHECK_INTERVAL, turn_away(socket)));
            return;
        };
        let router = self.router.clone();
        let service = service_fn(move |request| {
            let router = router.clone();
            // Boxed, it takes memory only until the answer begins, and not for as long as its stream lasts.
            Box::pin(async move { Ok::<_, Infallible>(handler::handle(&router, request).await) })
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIME_LIMIT).max_buf_size(MAX_HEADER_BYTES);
        http.max_header_size(MAX_HEADER_BYTES);
        let mut socket = TimeoutStream::new(socket);
        socket.set_write_timeout(Some(READER_PATIENCE));
        let connection = self.connections.watch(http.serve_connection(TokioIo::new(Box::pin(socket)), service));
        tokio::spawn(async move {
            // It fails when a client leaves or speaks no HTTP, which is nobody's concern.
            connection.await.ok();
            drop(permit);
        });
    }
}

async fn turn_away(mut socket: Socket) -> std::io::Result<()> {
    let message = format!("{MOST_CONNECTIONS} connections are open, which is the limit. Try again in a moment.");
    let body = Failure::new(StatusCode::SERVICE_UNAVAILABLE, "overloaded", message).envelope().to_string();
    let headers = format!("content-type: application/json\r\ncontent-length: {}\r\nconnection: close", body.len());
    socket.write_all(format!("HTTP/1.1 503 Service Unavailable\r\n{headers}\r\n\r\n{body}").as_bytes()).await?;
    socket.shutdown().await?;
    // To close with unread input would reset the connection before the answer is read.
    tokio::io::copy(&mut socket, &mut tokio::io::sink()).await.map(drop)
}
