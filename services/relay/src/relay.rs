//! What all of a node's connections and requests share.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};
use tokio_util::task::TaskTracker;

use crate::clock;
use crate::hub::Hub;
use crate::keys::Keys;
use crate::lobby::Lobby;
use crate::metrics::Metrics;
use crate::options::Options;
use crate::protocol::Failure;
use crate::rate::PerAccount;
use crate::store::{Link, Store};
use crate::token::{Claims, Token};

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    /// The node has not lately heard its own lease being renewed, so it may be missing other signals too.
    OutOfTouch,
    Ready,
    Stopping,
}

pub struct Relay {
    pub options: Options,
    pub store: Store,
    pub hub: Arc<Hub>,
    pub metrics: Arc<Metrics>,
    pub status: watch::Sender<Status>,
    pub lobby: Arc<Lobby>,
    /// A permit for each further device that the node can hold.
    pub room: Semaphore,
    pub hellos: PerAccount,
    pub requests: PerAccount,
    pub sent: PerAccount,
    /// The size of the whole log when it was last measured, with what this node has stored since.
    pub log_size: AtomicI64,
    /// Connections that have ended, while the database could not be told.
    pub departed: Mutex<Vec<Arc<Link>>>,
    /// The sockets, which get a moment to finish when the node stops.
    pub sockets: TaskTracker,
    keys: Keys,
}

impl Relay {
    pub async fn open(options: Options) -> anyhow::Result<Arc<Self>> {
        let hub = Arc::<Hub>::default();
        let metrics = Arc::<Metrics>::default();
        Ok(Arc::new(Self {
            store: Store::open(&options.database, hub.clone(), metrics.clone()).await?,
            keys: Keys::start(&options, metrics.clone())?,
            status: watch::Sender::new(Status::OutOfTouch),
            lobby: Lobby::new(options.max_unauthenticated as usize),
            room: Semaphore::new(options.max_connections as usize),
            hellos: PerAccount::default(),
            requests: PerAccount::default(),
            sent: PerAccount::default(),
            log_size: AtomicI64::new(0),
            departed: Mutex::default(),
            sockets: TaskTracker::new(),
            options,
            hub,
            metrics,
        }))
    }

    /// Whether the account has since been signed out is for the store to say.
    pub async fn verify(&self, token: &str) -> Result<Claims, Failure> {
        let token = Token::read(token)?;
        let key = self.keys.get(&token.kid).await?;
        token.check(&key, &self.options.issuer, clock::now())
    }

    /// Marks a device offline, and says whether that worked. If not, it is tried again later.
    pub async fn depart(&self, link: Arc<Link>) -> bool {
        let ended = link.clone();
        let recorded = self.store.write(link.key, |db| db.depart(ended).boxed()).await.is_ok();
        if !recorded {
            self.departed.lock().push(link);
        }
        recorded
    }

    pub fn status(&self) -> Status {
        *self.status.borrow()
    }

    /// Waits until the node can serve no device, and says why.
    pub async fn unavailable(&self) -> Failure {
        self.status.subscribe().wait_for(|status| *status != Status::Ready).await.ok();
        if self.status() == Status::Stopping { Failure::STOPPING } else { Failure::NO_DATABASE }
    }
}
