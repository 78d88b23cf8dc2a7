//! A sandboxed command's way to the network. Each command has a proxy of its own, under whose name its connections are
//! asked about and recorded. A host is judged before its name is looked up, and its addresses before one is dialled. What a
//! connection carries is passed on as it is, and TLS is never opened.

mod connection;
mod http;
mod request;
mod socks;

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SetOnce};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::Host;

use crate::io::egress::{Exit, Target};
use crate::io::ports::listening;
use crate::io::relay::Socket;

/// How many connections a session's commands may have open at one time.
pub const MOST_CONNECTIONS: usize = 256;
/// So many more are told why they are refused. The rest are only closed.
const MOST_TURNED_AWAY: usize = 64;
/// How many different hosts one command may ask for.
const MOST_HOSTS: usize = 256;
/// How many different failures the model is told of at one time.
const MOST_NOTES: usize = 5;

/// Decides on one command's connections, and may ask the person.
pub trait Gate: Send + Sync {
    /// The wait for an answer ends with `ended`. A refusal is a sentence for the model.
    fn permit<'a>(&'a self, wanted: Wanted, ended: &'a CancellationToken) -> BoxFuture<'a, Result<(), String>>;
}

#[derive(Clone)]
pub struct Wanted {
    pub target: Target,
    /// The host, or an address that it leads to, if that is this computer or on a private network.
    pub private: Option<Host>,
    /// The command's first process, and the port from which the client has connected.
    origin: Option<(u32, u16)>,
}

impl Wanted {
    /// Whether the client is a process of the command's. On a shared loopback any other could have found its proxy.
    pub fn is_own(&self) -> bool {
        !cfg!(target_os = "linux") || self.origin.is_some_and(|(process, port)| listening::connects_from(process, port))
    }
}

/// The session's own loopback, where it has one.
pub trait Inside: Send + Sync {
    /// Connects to a server of the session's, if one listens on this port.
    fn dial(&self, port: u16) -> BoxFuture<'_, Option<Socket>>;
    /// The places for open connections, which all its commands share.
    fn room(&self) -> &Arc<Semaphore>;
}

pub struct Proxy {
    gate: Arc<dyn Gate>,
    process: SetOnce<Option<u32>>,
    exit: Exit,
    inside: Arc<dyn Inside>,
    turned_away: Arc<Semaphore>,
    hosts: Mutex<HashSet<Target>>,
    notes: Arc<Notes>,
    connections: TaskTracker,
    ended: CancellationToken,
}

/// Why connections were refused or failed. Many programs print no more than a status.
#[derive(Default)]
pub struct Notes(Mutex<Vec<String>>);

impl Proxy {
    pub fn new(gate: Arc<dyn Gate>, exit: Exit, inside: Arc<dyn Inside>, notes: Arc<Notes>) -> Arc<Self> {
        Arc::new(Self {
            gate,
            process: SetOnce::new(),
            exit,
            inside,
            turned_away: Arc::new(Semaphore::new(MOST_TURNED_AWAY)),
            hosts: Mutex::default(),
            notes,
            connections: TaskTracker::new(),
            ended: CancellationToken::new(),
        })
    }

    /// Names the command's first process. No connection is judged before that is known.
    pub fn serve_for(&self, process: Option<u32>) {
        self.process.set(process).ok();
    }

    /// Serves a client. With a `target`, that client takes the connection for one to the target itself.
    pub fn accept(self: &Arc<Self>, client: Socket, target: Option<Target>) {
        if let Ok(place) = self.inside.room().clone().try_acquire_owned() {
            let proxy = self.clone();
            self.connections.spawn(async move {
                proxy.serve(client, target).await;
                drop(place);
            });
            return;
        }
        let cause = format!("A connection was refused: the session has {MOST_CONNECTIONS} open already.");
        self.notes.add(&cause);
        if let (Ok(place), None) = (self.turned_away.clone().try_acquire_owned(), target) {
            self.connections.spawn(async move {
                request::turn_away(client, &cause).await;
                drop(place);
            });
        }
    }

    pub fn has_ended(&self) -> bool {
        self.ended.is_cancelled()
    }

    /// For when the command has gone. It returns once every connection has its counts, and no question is open.
    pub async fn end(&self) {
        self.ended.cancel();
        self.connections.close();
        self.connections.wait().await;
    }

    /// The same without waiting.
    pub fn abandon(&self) {
        self.ended.cancel();
    }

    fn count(&self, target: &Target) -> Result<(), String> {
        let mut hosts = self.hosts.lock();
        if hosts.len() >= MOST_HOSTS && !hosts.contains(target) {
            return Err(format!("One command may ask for {MOST_HOSTS} hosts, and further ones are refused."));
        }
        hosts.insert(target.clone());
        Ok(())
    }
}

impl Notes {
    pub fn add(&self, note: &str) {
        let mut notes = self.0.lock();
        if notes.iter().any(|known| known == note) || notes.len() > MOST_NOTES {
            return;
        }
        let note = if notes.len() < MOST_NOTES { note } else { "More connections were refused or failed." };
        notes.push(note.into());
    }

    /// Those since this was last asked.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock())
    }
}
