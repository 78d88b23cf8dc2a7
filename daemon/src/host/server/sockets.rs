//! The daemon's local sockets, and the connections that came in through them or through the relay. It never listens on a network port.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::task::TaskTracker;

use super::os::{self, Listener, Stream};
use super::{control, debug};
use crate::host::bridge::{self, Caller, Closing};
use crate::host::daemon::Daemon;
use crate::host::logs::Trace;

/// How long clients have to read their last lines.
const FLUSH_LIMIT: Duration = Duration::from_secs(1);

pub struct Sockets {
    daemon: Arc<Daemon>,
    trace: Option<Trace>,
    is_successor: bool,
    started: Instant,
    listeners: Vec<(PathBuf, JoinHandle<()>)>,
    clients: TaskTracker,
    /// The control calls whose answer must be out before the process ends.
    controls: TaskTracker,
    closing: watch::Sender<Option<Closing>>,
}

impl Sockets {
    /// With a `trace`, there is a debug socket too.
    pub fn new(daemon: Arc<Daemon>, trace: Option<Trace>, is_successor: bool) -> Self {
        let clients = TaskTracker::new();
        let controls = TaskTracker::new();
        let closing = watch::Sender::new(None);
        Self { daemon, trace, is_successor, started: Instant::now(), listeners: Vec::new(), clients, controls, closing }
    }

    /// Binds each socket that is not there.
    pub fn listen(&mut self) -> Result<(), String> {
        let locations = self.daemon.services.locations.clone();
        let daemon = self.daemon.clone();
        let clients = self.clients.clone();
        let closing = self.closing.clone();
        self.bind(&locations.api_socket, move |stream| {
            clients.spawn(bridge::serve(Caller::local(daemon.clone()), stream, closing.subscribe()));
        })?;
        let control =
            control::Control { daemon: self.daemon.clone(), clients: self.clients.clone(), started: self.started };
        let controls = self.controls.clone();
        self.bind(&locations.daemon_socket, move |stream| {
            controls.spawn(control.clone().serve(stream));
        })?;
        let Some(trace) = self.trace.clone() else { return Ok(()) };
        let daemon = self.daemon.clone();
        self.bind(&locations.debug_socket, move |stream| {
            tokio::spawn(debug::serve(daemon.clone(), trace.subscribe(), stream));
        })
    }

    /// Serves the paired devices that come through the relay.
    pub fn receive_devices(&self) {
        let daemon = self.daemon.clone();
        let clients = self.clients.clone();
        let closing = self.closing.clone();
        tokio::spawn(async move {
            while let Some(visit) = daemon.remote.next_visit().await {
                clients.spawn(bridge::receive(daemon.clone(), visit, closing.subscribe()));
            }
        });
    }

    /// Binds again any socket whose file somebody has removed.
    pub fn rebind(&mut self) {
        for (_, accepting) in self.listeners.extract_if(.., |(path, _)| cfg!(unix) && !path.exists()) {
            accepting.abort();
        }
        if let Err(cause) = self.listen() {
            tracing::error!(cause, "a lost socket cannot be bound again");
        }
    }

    pub async fn stop_listening(&mut self) {
        for (path, accepting) in self.listeners.drain(..) {
            accepting.abort();
            accepting.await.ok();
            os::remove_socket(&path);
        }
    }

    pub async fn close_connections(&self, why: Closing) {
        self.closing.send_replace(Some(why));
        self.clients.close();
        self.controls.close();
        let closed = async { tokio::join!(self.clients.wait(), self.controls.wait()) };
        if tokio::time::timeout(FLUSH_LIMIT, closed).await.is_err() {
            tracing::info!("a client was not reading when the daemon left");
        }
    }

    fn bind(&mut self, path: &Path, accept: impl Fn(Stream) + Send + 'static) -> Result<(), String> {
        if self.listeners.iter().any(|(bound, _)| bound == path) {
            return Ok(());
        }
        let listener = Listener::bind(path, self.is_successor);
        let mut listener = listener.map_err(|error| format!("cannot listen on {}: {error}", path.display()))?;
        let accepting = tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok(stream) => accept(stream),
                    Err(error) => {
                        // Mostly the limit on open files, which passes as others close.
                        tracing::warn!(%error, "a connection is not accepted");
                        tokio::time::sleep(Duration::from_millis(200)).await;
                    }
                }
            }
        });
        self.listeners.push((path.to_owned(), accepting));
        Ok(())
    }
}
