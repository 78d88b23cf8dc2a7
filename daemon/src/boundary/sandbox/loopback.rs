//! The loopback that a session's commands share, and the three ways through its wall: each command's proxy, the
//! person's own ports that are shown inside, and the session's ports that are forwarded out. Without namespaces there is
//! no such wall, and the proxies listen on the person's loopback.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, Weak};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use super::namespaces::{Namespace, Namespaces};
use crate::boundary::proxy::{Gate, Inside, MOST_CONNECTIONS, Notes, Proxy};
use crate::io::egress::{Exit, Target};
use crate::io::ports::{Listener, Ports, listening};
use crate::io::relay::{self, Socket};

/// How many of the person's ports can be shown inside.
const MOST_MIRRORED: usize = 32;

pub struct Loopback {
    ports: Arc<Ports>,
    pub(super) network: Option<Namespace>,
    room: Arc<Semaphore>,
    mirrored: Mutex<Vec<(u16, AbortOnDropHandle<()>)>>,
    /// The running commands' proxies, oldest first, each with the person's ports that it may ask for.
    proxies: Arc<Mutex<Vec<Member>>>,
}

struct Member {
    proxy: Weak<Proxy>,
    port: u16,
    local: Vec<Target>,
}

/// What a command's proxy is made from.
pub struct Proxying {
    pub gate: Arc<dyn Gate>,
    pub exit: Exit,
    /// The ports of the person's loopback that are to answer inside under their own numbers. The gate still judges them.
    pub local: Vec<Target>,
}

/// A command's proxy, which listens for as long as this lives.
pub struct Served {
    pub port: u16,
    pub proxy: Arc<Proxy>,
    pub loopback: Arc<Loopback>,
    _accepting: AbortOnDropHandle<()>,
}

/// A port of the person's loopback that leads to one of the session's.
pub struct Forward {
    pub port: u16,
    ports: Arc<Ports>,
    _accepting: AbortOnDropHandle<()>,
}

impl Loopback {
    pub(super) fn start(namespaces: Option<&Namespaces>) -> io::Result<Arc<Self>> {
        let ports = Ports::start(|command| namespaces.into_iter().for_each(|all| all.in_new_network(command)))?;
        let network = namespaces.map(|_| Namespace::of(ports.process().unwrap_or_default(), "net")).transpose()?;
        let room = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        Ok(Arc::new(Self { ports, network, room, mirrored: Mutex::default(), proxies: Arc::default() }))
    }

    /// It is false if somebody has killed the process that holds its ports.
    pub(super) fn works(&self) -> bool {
        self.ports.process().is_some()
    }

    pub(super) async fn serve(self: &Arc<Self>, proxying: Proxying, notes: Arc<Notes>) -> io::Result<Served> {
        let Proxying { gate, exit, local } = proxying;
        self.mirror(&local).await;
        let mut listener = self.ports.listen(0).await?;
        let port = listener.port;
        let proxy = Proxy::new(gate, exit, self.clone(), notes);
        let mut proxies = self.proxies.lock();
        proxies.retain(|member| member.proxy.strong_count() > 0);
        proxies.push(Member { proxy: Arc::downgrade(&proxy), port, local });
        let serving = proxy.clone();
        let accepting = tokio::spawn(async move {
            while let Some(client) = listener.accept().await {
                serving.accept(client, None);
            }
        });
        Ok(Served { port, proxy, loopback: self.clone(), _accepting: AbortOnDropHandle::new(accepting) })
    }

    /// A port that nobody serves outside stays free for the session's own servers.
    async fn mirror(&self, wanted: &[Target]) {
        let mut missing: HashSet<u16> = wanted.iter().map(|target| target.port).collect();
        missing.retain(|port| self.mirrored.lock().iter().all(|(mirrored, _)| mirrored != port));
        if missing.is_empty() || self.network.is_none() {
            return;
        }
        for port in listening::outside().into_iter().filter(|port| missing.contains(port)) {
            // If one of the session's servers has the port, it keeps it.
            if self.mirrored.lock().len() < MOST_MIRRORED
                && let Ok(listener) = self.ports.listen(port).await
            {
                let accepting = tokio::spawn(pass_out(listener, self.proxies.clone()));
                self.mirrored.lock().push((port, AbortOnDropHandle::new(accepting)));
            }
        }
    }

    /// Whether what listens on this port inside is a way out, and so none of the session's servers.
    fn leads_out(&self, port: u16) -> bool {
        let serves = |member: &Member| member.port == port && member.proxy.upgrade().is_some_and(|it| !it.has_ended());
        self.proxies.lock().iter().any(serves) || self.mirrored.lock().iter().any(|(other, _)| *other == port)
    }

    /// The port keeps its number if that is free on the person's side.
    pub async fn forward(self: &Arc<Self>, port: u16) -> io::Result<Forward> {
        let ports = Ports::start(|_| {})?;
        let mut listener = match ports.listen(port).await {
            Ok(listener) => listener,
            Err(_) => ports.listen(0).await?,
        };
        let outer = listener.port;
        let inside = self.ports.clone();
        let accepting = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Some(client) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                if connections.len() < MOST_CONNECTIONS {
                    let inside = inside.clone();
                    connections.spawn(async move { relay::join(client, inside.dial(port).await?).await });
                }
            }
        });
        Ok(Forward { port: outer, ports, _accepting: AbortOnDropHandle::new(accepting) })
    }
}

/// Such a connection does not tell who made it, so it counts as that of the newest command that may make it.
async fn pass_out(mut listener: Listener, proxies: Arc<Mutex<Vec<Member>>>) {
    while let Some(client) = listener.accept().await {
        let candidate = |member: &Member| {
            let target = member.local.iter().find(|target| target.port == listener.port)?;
            Some((member.proxy.upgrade().filter(|proxy| !proxy.has_ended())?, target.clone()))
        };
        let newest = proxies.lock().iter().rev().find_map(candidate);
        if let Some((proxy, target)) = newest {
            proxy.accept(client, Some(target));
        }
    }
}

impl Inside for Loopback {
    fn dial(&self, port: u16) -> BoxFuture<'_, Option<Socket>> {
        let is_own = self.network.is_some() && !self.leads_out(port);
        Box::pin(async move { if is_own { self.ports.dial(port).await.ok() } else { None } })
    }

    fn room(&self) -> &Arc<Semaphore> {
        &self.room
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.proxy.abandon();
    }
}

impl Forward {
    /// Returns once the port is free again.
    pub async fn close(self) {
        self.ports.end().await;
    }
}
