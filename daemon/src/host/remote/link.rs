//! What the rest of the daemon has of an open connection to the relay: who else is there, and exchanges with them.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::mpsc;
use tokio_util::task::TaskTracker;
use url::Url;

use super::frame::{ExchangeId, Frame, Kind, Reason};
use super::sealing::DeviceId;
use crate::io::relay::Counter;

const WAITING_FRAMES: usize = 64;

type Inboxes = HashMap<(DeviceId, ExchangeId), mpsc::Sender<Frame>>;

pub struct Link {
    /// The relay's address.
    pub url: Url,
    /// The phone's page.
    pub app: Url,
    /// The channels. They end with the link, which waits for their lines in the ledger.
    pub channels: TaskTracker,
    /// The bytes that channels have entered in the ledger, and that the link's own entry therefore leaves out.
    pub entered: Traffic,
    outgoing: mpsc::Sender<(DeviceId, Frame)>,
    peers: Mutex<HashMap<DeviceId, Peer>>,
    /// It is None once the link has ended.
    exchanges: Mutex<Option<Inboxes>>,
}

#[derive(Default)]
pub struct Traffic {
    pub sent: Counter,
    pub received: Counter,
}

/// Another device of the account, in the relay's words.
#[derive(Clone, Deserialize)]
pub struct Peer {
    pub id: DeviceId,
    pub name: String,
    pub connection: Option<String>,
}

/// The frames of one pairing or channel.
pub struct Exchange {
    pub sender: Sender,
    pub receiver: Receiver,
}

pub struct Sender {
    pub link: Arc<Link>,
    pub peer: DeviceId,
    pub id: ExchangeId,
    pub sent: Counter,
}

pub struct Receiver {
    frames: mpsc::Receiver<Frame>,
    pub received: Counter,
    has_closed: bool,
}

impl Link {
    /// Also gives the frames that are to be sent.
    pub fn new(url: Url, app: Url, peers: Vec<Peer>) -> (Arc<Self>, mpsc::Receiver<(DeviceId, Frame)>) {
        let (outgoing, frames) = mpsc::channel(WAITING_FRAMES);
        let peers = Mutex::new(peers.into_iter().map(|peer| (peer.id, peer)).collect());
        let exchanges = Mutex::new(Some(HashMap::new()));
        let link =
            Self { url, app, channels: TaskTracker::new(), entered: Traffic::default(), outgoing, peers, exchanges };
        (Arc::new(link), frames)
    }

    pub fn peer(&self, id: DeviceId) -> Option<Peer> {
        self.peers.lock().get(&id).cloned()
    }

    /// Exchanges do not outlast the other end's connection.
    pub fn note(&self, peer: Peer) {
        let before = self.peers.lock().insert(peer.id, peer.clone());
        if before.and_then(|it| it.connection).is_some_and(|before| peer.connection != Some(before)) {
            self.hang_up(peer.id);
        }
    }

    pub fn forget(&self, peer: DeviceId) {
        self.peers.lock().remove(&peer);
        self.hang_up(peer);
    }

    pub fn hang_up(&self, peer: DeviceId) {
        self.exchanges.lock().iter_mut().for_each(|all| all.retain(|(with, _), _| *with != peer));
    }

    pub fn end(&self) {
        self.exchanges.lock().take();
        self.channels.close();
    }

    pub fn exchange(self: &Arc<Self>, peer: DeviceId, id: ExchangeId) -> Exchange {
        let (inbox, frames) = mpsc::channel(WAITING_FRAMES);
        if let Some(all) = self.exchanges.lock().as_mut() {
            all.retain(|_, inbox| !inbox.is_closed());
            all.insert((peer, id), inbox);
        }
        Exchange {
            sender: Sender { link: self.clone(), peer, id, sent: Counter::default() },
            receiver: Receiver { frames, received: Counter::default(), has_closed: false },
        }
    }

    /// Gives the frame back if it belongs to no exchange.
    pub async fn deliver(&self, peer: DeviceId, frame: Frame) -> Option<Frame> {
        let inbox = self.exchanges.lock().as_ref().and_then(|all| all.get(&(peer, frame.exchange)).cloned());
        let Some(inbox) = inbox else { return Some(frame) };
        inbox.send(frame).await.err().map(|unsent| unsent.0)
    }

    pub async fn close(&self, peer: DeviceId, exchange: ExchangeId, reason: Reason) {
        // Failing means that the link has ended, which the relay tells the other end.
        self.outgoing.send((peer, Frame::close(exchange, reason))).await.ok();
    }
}

impl Exchange {
    /// Tells the other end, unless that has closed first.
    pub async fn close(self, reason: Reason) {
        let Self { sender, receiver: Receiver { frames, has_closed, .. } } = self;
        drop(frames);
        if !has_closed {
            sender.link.close(sender.peer, sender.id, reason).await;
        }
    }
}

impl Sender {
    pub async fn send(&self, kind: Kind, body: Vec<u8>) -> Result<(), Reason> {
        self.sent.add(body.len());
        let frame = Frame { kind, exchange: self.id, body: body.into() };
        self.link.outgoing.send((self.peer, frame)).await.map_err(|_| Reason::Done)
    }
}

impl Receiver {
    /// The body of the next frame, which must be of this kind.
    pub async fn expect(&mut self, kind: Kind) -> Result<Bytes, Reason> {
        let frame = self.frames.recv().await.ok_or(Reason::Done)?;
        self.received.add(frame.body.len());
        self.has_closed = frame.kind == Kind::Close;
        match frame.kind {
            Kind::Close => Err(Reason::parse(&frame.body)),
            other if other == kind => Ok(frame.body),
            _ => Err(Reason::Broken),
        }
    }
}
