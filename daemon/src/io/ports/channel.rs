//! The daemon's side of the talk with the child: it sends requests, and sorts what comes back.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::os::fd::OwnedFd;
use std::process::{ExitCode, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::Interest;
use tokio::net::UnixStream;
use tokio::process::{Child, Command};
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

use super::message::{Kind, Message};
use super::{CHILD_NAME, child};
use crate::io::relay::Socket;

pub struct Channel {
    shared: Arc<Shared>,
    process: Option<u32>,
    child: tokio::sync::Mutex<Child>,
    reader: AbortOnDropHandle<()>,
}

struct Shared {
    stream: UnixStream,
    /// It is None once the child has gone.
    routes: Mutex<Option<Routes>>,
}

#[derive(Default)]
struct Routes {
    waiting: VecDeque<Waiter>,
    listeners: HashMap<u16, mpsc::Sender<Socket>>,
}

struct Waiter {
    answer: oneshot::Sender<Message>,
    /// For a `Listen`, where its connections go. The first can come right behind the answer.
    accepted: Option<mpsc::Sender<Socket>>,
}

pub fn serve() -> ExitCode {
    // It only ever ends with an error, which usually is that the daemon has let go.
    if child::serve().is_err_and(|error| error.kind() == io::ErrorKind::UnexpectedEof) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

impl Channel {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        command.arg0(CHILD_NAME).process_group(0);
        let child = command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        ours.set_nonblocking(true)?;
        let shared = Arc::new(Shared { stream: UnixStream::from_std(ours)?, routes: Some(Routes::default()).into() });
        let reader = AbortOnDropHandle::new(tokio::spawn(shared.clone().read()));
        Ok(Self { shared, process: child.id(), child: child.into(), reader })
    }

    pub fn process(&self) -> Option<u32> {
        self.process.filter(|_| !self.reader.is_finished())
    }

    pub async fn listen(&self, port: u16, accepted: mpsc::Sender<Socket>) -> io::Result<u16> {
        Ok(self.ask(Kind::Listen, port, Some(accepted)).await?.number)
    }

    pub async fn dial(&self, port: u16) -> io::Result<Socket> {
        adopt(self.ask(Kind::Dial, port, None).await?.socket)
    }

    pub fn close(&self, port: u16) {
        self.shared.close(self.shared.routes.lock().as_mut(), port);
    }

    pub async fn end(&self) {
        // This fails only if it has gone already.
        self.child.lock().await.kill().await.ok();
    }

    async fn ask(&self, kind: Kind, port: u16, accepted: Option<mpsc::Sender<Socket>>) -> io::Result<Message> {
        let gone = || io::Error::other("the process that holds Horon's ports has ended");
        let (answer, answered) = oneshot::channel();
        {
            let mut routes = self.shared.routes.lock();
            let routes = routes.as_mut().ok_or_else(gone)?;
            Message { kind, number: port, socket: None }.send(&self.shared.stream)?;
            routes.waiting.push_back(Waiter { answer, accepted });
        }
        match answered.await.map_err(|_| gone())? {
            Message { kind: Kind::Failed, number, .. } => Err(io::Error::from_raw_os_error(number.into())),
            done => Ok(done),
        }
    }
}

impl Shared {
    async fn read(self: Arc<Self>) {
        while let Ok(message) = self.stream.async_io(Interest::READABLE, || Message::receive(&self.stream)).await {
            if let Some(routes) = self.routes.lock().as_mut() {
                self.route(routes, message);
            }
        }
        self.routes.lock().take();
    }

    fn route(&self, routes: &mut Routes, message: Message) {
        let Message { kind, number: port, .. } = message;
        if kind == Kind::Accepted {
            if let Some((listener, socket)) = routes.listeners.get(&port).zip(adopt(message.socket).ok()) {
                // A connection that finds no room is closed.
                listener.try_send(socket).ok();
            }
            return;
        }
        let Some(Waiter { answer, accepted }) = routes.waiting.pop_front() else { return };
        let is_awaited = answer.send(message).is_ok();
        match accepted.filter(|_| kind == Kind::Done) {
            Some(accepted) if is_awaited => drop(routes.listeners.insert(port, accepted)),
            Some(_) => self.close(None, port),
            None => {}
        }
    }

    fn close(&self, routes: Option<&mut Routes>, port: u16) {
        routes.map(|routes| routes.listeners.remove(&port));
        // If the child does not hear of it, the port's connections are closed here as they come.
        Message { kind: Kind::Close, number: port, socket: None }.send(&self.stream).ok();
    }
}

/// A socket is missing if the daemon had no room for another open file.
fn adopt(socket: Option<OwnedFd>) -> io::Result<Socket> {
    let socket = socket.ok_or_else(|| io::Error::other("Horon has too many open files"))?;
    // The system's own choice may pace what it sends, which on loopback only costs time.
    #[cfg(target_os = "linux")]
    rustix::net::sockopt::set_tcp_congestion(&socket, "reno").ok();
    rustix::io::ioctl_fionbio(&socket, true)?;
    Socket::from_std(socket.into())
}
