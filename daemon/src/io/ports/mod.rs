//! Loopback ports. The daemon listens on none: a small child process does, and hands over each connection that it
//! accepts. That child can be put into a network namespace, and it ends when the daemon lets go of it or dies.

#[cfg(unix)]
mod channel;
#[cfg(not(unix))]
#[path = "no_channel.rs"]
mod channel;
#[cfg(unix)]
mod child;
pub mod listening;
#[cfg(unix)]
mod message;

use std::ffi::OsStr;
use std::io;
use std::process::ExitCode;
use std::sync::Arc;

use tokio::process::Command;
use tokio::sync::mpsc;

use self::channel::Channel;
use crate::io::environment::Environment;
use crate::io::relay::Socket;
use crate::io::{process, procfs};

/// The child is this same program, started under this name.
const CHILD_NAME: &str = "horon-ports";
/// How many accepted connections may wait to be served. More are closed.
const BACKLOG: usize = 512;

/// The daemon's hold on one such child.
pub struct Ports(Channel);

/// A port of `127.0.0.1` and `::1`. It is closed when this is dropped.
pub struct Listener {
    pub port: u16,
    accepted: mpsc::Receiver<Socket>,
    ports: Arc<Ports>,
}

/// Does the child's work, if this process was started as one.
pub fn serve_if_child() -> Option<ExitCode> {
    let is_child = std::env::args_os().next().as_deref() == Some(OsStr::new(CHILD_NAME));
    is_child.then(channel::serve)
}

impl Ports {
    /// `place` can move the child into a namespace.
    pub fn start(place: impl FnOnce(&mut Command)) -> io::Result<Arc<Self>> {
        let mut command = process::command(procfs::own_program()?, &Environment::default());
        place(&mut command);
        Ok(Arc::new(Self(Channel::start(command)?)))
    }

    /// The child's process id, for as long as it runs.
    pub fn process(&self) -> Option<u32> {
        self.0.process()
    }

    /// With 0, it takes any free port.
    pub async fn listen(self: &Arc<Self>, port: u16) -> io::Result<Listener> {
        let (sender, accepted) = mpsc::channel(BACKLOG);
        let port = self.0.listen(port, sender).await?;
        Ok(Listener { port, accepted, ports: self.clone() })
    }

    /// Connects to a port of the loopback that the child sees.
    pub async fn dial(&self, port: u16) -> io::Result<Socket> {
        self.0.dial(port).await
    }

    /// Returns once the child has gone, and its ports with it.
    pub async fn end(&self) {
        self.0.end().await;
    }
}

impl Listener {
    /// None once the child has gone.
    pub async fn accept(&mut self) -> Option<Socket> {
        self.accepted.recv().await
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.ports.0.close(self.port);
    }
}
