//! Writes to a device. It reads the log a page at a time from its own cursor, so nothing piles up for a slow reader,
//! and nothing is skipped or repeated.
//!
//! A channel between two devices ends with either's connection. So the news of a connection goes out before the
//! messages that were sent on it, and the news of its end after them.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use futures_util::stream::SplitSink;
use futures_util::{FutureExt, SinkExt};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;

use super::{End, Socket, text};
use crate::clock;
use crate::hub::Inbox;
use crate::protocol::{Code, ConnectionId, Device, DeviceId, Failure, FromRelay, delivery};
use crate::relay::Relay;
use crate::store::{Link, Roster};

const STALLED: Failure = Failure::new(Code::Unavailable, "The device has stopped reading. Connect again.");

pub struct Outbound<'a> {
    relay: &'a Relay,
    link: &'a Arc<Link>,
    sink: SplitSink<&'a mut Socket, Message>,
    answers: mpsc::Receiver<Vec<Message>>,
    cursor: &'a AtomicI64,
    /// The connection of each of the account's devices, as this one was last told.
    told: HashMap<DeviceId, Option<ConnectionId>>,
}

impl<'a> Outbound<'a> {
    pub fn new(
        relay: &'a Relay,
        link: &'a Arc<Link>,
        sink: SplitSink<&'a mut Socket, Message>,
        answers: mpsc::Receiver<Vec<Message>>,
        cursor: &'a AtomicI64,
    ) -> Self {
        Self { relay, link, sink, answers, cursor, told: HashMap::new() }
    }

    pub async fn run(mut self, inbox: &Inbox, roster: Roster) -> Result<Infallible, End> {
        self.welcome(roster).boxed().await?;
        inbox.wake.notify_one();
        loop {
            timeout(self.relay.options.silence(), self.sink.flush())
                .await
                .map_err(|_| STALLED)?
                .map_err(|_| End::Closed)?;
            tokio::select! {
                Some(answers) = self.answers.recv() => self.send_all(answers).boxed().await?,
                () = inbox.wake.notified() => self.catch_up(inbox).boxed().await?,
            }
        }
    }

    async fn welcome(&mut self, roster: Roster) -> Result<(), End> {
        self.told = roster.devices.iter().map(|device| (device.description.id, device.connection)).collect();
        let heartbeat_ms = clock::millis(self.relay.options.heartbeat);
        self.send(text(&FromRelay::Welcome { devices: &roster.devices, heartbeat_ms })).await
    }

    async fn catch_up(&mut self, inbox: &Inbox) -> Result<(), End> {
        let mut roster = if inbox.take_changed() { Some(self.roster().await?) } else { None };
        loop {
            let link = self.link.clone();
            let after = self.cursor.load(Ordering::Relaxed);
            let page = self.relay.store.read(link.key, move |db| db.page(link, after).boxed()).await?;
            // The signal of a new connection can be slower than its first message.
            let unheard_of = page.messages.iter().any(|message| !self.knows(message.sender, Some(message.connection)));
            if unheard_of {
                roster = Some(self.roster().await?);
            }
            self.relay.metrics.delivered.add(page.messages.len());
            for message in page.messages {
                let mut devices = roster.iter().flat_map(|roster| &roster.devices);
                if let Some(sender) = devices.find(|device| device.connection == Some(message.connection)) {
                    self.announce(sender).await?;
                }
                self.cursor.store(message.seq, Ordering::Relaxed);
                self.send(Message::binary(delivery(message.seq, message.sender, &message.payload))).await?;
            }
            if page.full {
                inbox.wake.notify_one();
            }
            let behind = roster.as_ref().is_some_and(|roster| self.cursor.load(Ordering::Relaxed) < roster.last_seq);
            if !(behind && (page.full || unheard_of)) {
                break;
            }
            // A long backlog must not hold up a pong.
            while let Ok(answers) = self.answers.try_recv() {
                self.send_all(answers).await?;
            }
        }
        match roster {
            Some(roster) => self.announce_all(roster).await,
            None => Ok(()),
        }
    }

    async fn roster(&mut self) -> Result<Roster, Failure> {
        let link = self.link.clone();
        self.relay.store.read(link.key, |db| db.roster(link).boxed()).await
    }

    fn knows(&self, device: DeviceId, connection: Option<ConnectionId>) -> bool {
        self.told.get(&device) == Some(&connection)
    }

    async fn announce(&mut self, device: &Device) -> Result<(), End> {
        if self.knows(device.description.id, device.connection) {
            return Ok(());
        }
        self.told.insert(device.description.id, device.connection);
        self.send(text(&FromRelay::Presence { device })).await
    }

    async fn announce_all(&mut self, roster: Roster) -> Result<(), End> {
        let listed = |id: &DeviceId| roster.devices.iter().any(|device| device.description.id == *id);
        let removed =
            self.told.extract_if(|id, _| !listed(id)).map(|(id, _)| text(&FromRelay::Removed { id })).collect();
        self.send_all(removed).await?;
        for device in &roster.devices {
            self.announce(device).await?;
        }
        Ok(())
    }

    async fn send_all(&mut self, messages: Vec<Message>) -> Result<(), End> {
        for message in messages {
            self.send(message).await?;
        }
        Ok(())
    }

    async fn send(&mut self, message: Message) -> Result<(), End> {
        timeout(self.relay.options.silence(), self.sink.feed(message))
            .await
            .map_err(|_| STALLED)?
            .map_err(|_| End::Closed)
    }
}
