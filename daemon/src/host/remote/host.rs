//! The published computer's answer to frames that begin something: a pairing, a channel or a letter.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use harness_api::{ErrorCode, Failure};
use serde::Deserialize;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::Remote;
use super::channel::{self, Channel, HANDSHAKE_LIMIT};
use super::frame::{Frame, Kind, Reason};
use super::link::{Exchange, Link};
use super::saved::Saved;
use super::sealing::{DeviceId, PublicKey, Purpose};
use super::visits::Visit;
use crate::io::threads::on_own_thread;

/// So many pairings and channels may be tried in `SPAN`. Each costs some milliseconds before its sender is known.
const MOST_ATTEMPTS: u32 = 50;
const SPAN: Duration = Duration::from_secs(10);
const LETTER: Purpose = Purpose { info: b"horon letter 1", secret: None };
const LETTER_AGE_MS: u64 = 7 * 24 * 60 * 60 * 1000;
/// The frames after a letter wait this long at most for it to be stored.
const LETTER_LIMIT: Duration = Duration::from_secs(10);

pub struct Host {
    remote: Arc<Remote>,
    pub link: Arc<Link>,
    /// By paired device. All others share one count, so that they cannot keep those out.
    attempts: HashMap<Option<DeviceId>, u32>,
    counted_since: Instant,
}

#[derive(Deserialize)]
struct Letter {
    time: u64,
    prompt: serde_json::Value,
}

impl Host {
    pub fn new(remote: Arc<Remote>, link: Arc<Link>) -> Self {
        Self { remote, link, attempts: HashMap::new(), counted_since: Instant::now() }
    }

    /// If this fails, the frame is not acknowledged, and the relay sends it again.
    pub async fn take(&mut self, from: DeviceId, frame: Frame) -> Result<(), Failure> {
        let Some(Frame { kind, exchange, body }) = self.link.deliver(from, frame).await else { return Ok(()) };
        let saved = self.remote.saved()?;
        let reason = match kind {
            Kind::Close => return Ok(()),
            Kind::Letter => return self.take_letter(&saved, from, &body).await,
            Kind::Accept | Kind::Start | Kind::Data => Reason::Done,
            _ if !self.has_room(saved.device(from).map(|_| from)) => Reason::Busy,
            _ if !saved.published => Reason::Off,
            Kind::Pair => self.remote.take_pairing(&saved, from, &body),
            Kind::Open => match saved.device(from).map(|device| device.key.clone()) {
                None => Reason::Unpaired,
                Some(device) => {
                    let exchange = self.link.exchange(from, exchange);
                    self.link.channels.spawn(on_own_thread(serve(self.remote.clone(), saved, device, exchange, body)));
                    return Ok(());
                }
            },
        };
        self.link.close(from, exchange, reason).await;
        Ok(())
    }

    fn has_room(&mut self, sender: Option<DeviceId>) -> bool {
        if self.counted_since.elapsed() > SPAN {
            self.attempts = HashMap::new();
            self.counted_since = Instant::now();
        }
        let attempts = self.attempts.entry(sender).or_default();
        *attempts = attempts.saturating_add(1);
        *attempts <= MOST_ATTEMPTS
    }

    async fn take_letter(&self, saved: &Saved, from: DeviceId, body: &[u8]) -> Result<(), Failure> {
        let opened = saved.device(from).and_then(|device| {
            let (text, _) = saved.private_key.open(&device.key, LETTER, body).ok()?;
            let letter: Letter = serde_json::from_slice(&text).ok()?;
            let oldest = device.last_letter.max(session_store::now().saturating_sub(LETTER_AGE_MS));
            Some((self.remote.visitor(from)?, letter)).filter(|(_, letter)| letter.time > oldest)
        });
        let Some((visitor, Letter { time, prompt })) = opened else {
            tracing::warn!(device = %from, "a letter is refused: it is altered, repeated, too old or from no paired device");
            return Ok(());
        };
        let (taken, outcome) = oneshot::channel();
        self.remote.announce_visit(Visit::Letter { visitor, prompt, taken });
        match timeout(LETTER_LIMIT, outcome).await {
            Ok(Ok(Err(failure))) if failure.code == ErrorCode::Reloading => return Err(failure),
            Ok(Ok(Err(failure))) => {
                tracing::warn!(device = %from, code = ?failure.code, "a letter's prompt is refused")
            }
            _ => {}
        }
        // A crash before this has the letter come again, and its prompt's id makes it count once.
        self.remote.change_device(from, |device| device.last_letter = time)
    }
}

async fn serve(remote: Arc<Remote>, saved: Arc<Saved>, device: PublicKey, mut exchange: Exchange, open: Bytes) {
    let accepting = Channel::accept(&mut exchange, &open, &saved.private_key, &device);
    let channel = match timeout(HANDSHAKE_LIMIT, accepting).await.unwrap_or(Err(Reason::Done)) {
        Ok(channel) => channel,
        Err(reason) => return exchange.close(reason).await,
    };
    let Some(visitor) = remote.begin_visit(device.id()) else { return exchange.close(Reason::Unpaired).await };
    let (near, far) = channel::stream();
    remote.announce_visit(Visit::Channel { visitor: visitor.clone(), stream: far });
    let cut = async {
        visitor.cut.cancelled().await;
        remote.why_cut(visitor.id)
    };
    channel.run(exchange, near, &remote.services.egress, &visitor.name, cut).await;
    remote.end_visit(&visitor);
}
