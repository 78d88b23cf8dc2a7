//! An encrypted stream between a device and a computer: its handshake, and the carrying of its pieces. Credits keep a slow
//! reader from filling the relay's log, or from holding up the other channels on the link.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::sync::{Mutex, Notify, Semaphore, mpsc};

use super::frame::{ExchangeId, Kind, Reason};
use super::link::Exchange;
use super::sealing::{KeyPair, Opener, PublicKey, Purpose, Sealer};
use crate::io::egress::Egress;

pub const HANDSHAKE_LIMIT: Duration = Duration::from_secs(20);
const PIECE_BYTES: usize = 32 << 10;
const PIECE_COST: usize = 256;
const WINDOW: usize = 1 << 20;
const CREDIT_STEP: usize = 256 << 10;
const STREAM: u8 = 0;
const CREDIT: u8 = 1;
/// After a short piece the next bytes gather for this long, unless the other end speaks. That spares the relay messages,
/// and shows it less of a reply's rhythm.
const GATHERING: Duration = Duration::from_millis(25);
/// How long the last pieces wait for their reader once the other end has closed.
const DRAIN_LIMIT: Duration = Duration::from_secs(1);

/// A channel whose two ends have proved their keys.
pub struct Channel {
    sealer: Sealer,
    opener: Opener,
}

/// The two ends of a channel's stream on this computer.
pub fn stream() -> (DuplexStream, DuplexStream) {
    tokio::io::duplex(2 * PIECE_BYTES)
}

fn info(exchange: ExchangeId, device: &PublicKey, computer: &PublicKey) -> Vec<u8> {
    [&b"horon channel 1"[..], &exchange, &device.bytes(), &computer.bytes()].concat()
}

impl Channel {
    /// The device's side of the handshake.
    pub async fn open(exchange: &mut Exchange, own: &KeyPair, computer: &PublicKey) -> Result<Self, Reason> {
        let ephemeral = KeyPair::generate();
        exchange.sender.send(Kind::Open, ephemeral.public.bytes()).await?;
        let accept = exchange.receiver.expect(Kind::Accept).await?;
        let (theirs, sealed) = PublicKey::split(&accept)?;
        let purpose = Purpose { info: &info(exchange.sender.id, &ephemeral.public, &theirs), secret: None };
        let (_, opener) = ephemeral.open(computer, purpose, sealed)?;
        let (start, sealer) = own.seal(&theirs, purpose, &[])?;
        exchange.sender.send(Kind::Start, start).await?;
        Ok(Self { sealer, opener })
    }

    /// The computer's side, after the frame whose body is `open`.
    pub async fn accept(
        exchange: &mut Exchange,
        open: &[u8],
        own: &KeyPair,
        device: &PublicKey,
    ) -> Result<Self, Reason> {
        let (theirs, _) = PublicKey::split(open)?;
        let ephemeral = KeyPair::generate();
        let purpose = Purpose { info: &info(exchange.sender.id, &theirs, &ephemeral.public), secret: None };
        let (sealed, sealer) = own.seal(&theirs, purpose, &[])?;
        exchange.sender.send(Kind::Accept, [ephemeral.public.bytes(), sealed].concat()).await?;
        let (_, opener) = ephemeral.open(device, purpose, &exchange.receiver.expect(Kind::Start).await?)?;
        Ok(Self { sealer, opener })
    }

    /// Carries the stream until either end closes or `cut` gives a reason. It is in the ledger under the other end's name.
    pub async fn run(
        self,
        mut exchange: Exchange,
        stream: DuplexStream,
        egress: &Egress,
        name: &str,
        cut: impl Future<Output = Reason>,
    ) {
        let link = exchange.sender.link.clone();
        let recorded = match egress.record_connection("device", &link.url, name).await {
            Ok(recorded) => recorded,
            Err(error) => {
                tracing::warn!(%error, "a channel is refused");
                return exchange.close(Reason::Busy).await;
            }
        };
        let reason = tokio::select! {
            biased;
            reason = cut => reason,
            Err(reason) = self.carry(&mut exchange, stream) => reason,
        };
        let sent = exchange.sender.sent.get() as usize;
        let received = exchange.receiver.received.get() as usize;
        exchange.close(reason).await;
        recorded.sent.add(sent);
        recorded.received.add(received);
        link.entered.sent.add(sent);
        link.entered.received.add(received);
        let broken = "A message was altered, repeated or out of order, so the channel was closed.";
        recorded.close((reason == Reason::Broken).then(|| broken.into())).await;
    }

    async fn carry(self, exchange: &mut Exchange, stream: DuplexStream) -> Result<std::convert::Infallible, Reason> {
        let Exchange { sender, receiver } = exchange;
        let Self { sealer, mut opener } = self;
        let (mut reader, mut writer) = tokio::io::split(stream);
        let (pieces, mut unread) = mpsc::unbounded_channel();
        let allowance = Semaphore::new(WINDOW);
        // What the other end has spent and not been given back. It bounds `unread`.
        let spent = AtomicUsize::new(0);
        let asked = &Notify::new();
        let sealer = Mutex::new(sealer);
        let send = async |kind: u8, bytes: &[u8]| {
            // Pieces must leave in the order in which they were sealed.
            let mut sealer = sealer.lock().await;
            sender.send(Kind::Data, sealer.seal(&[&[kind], bytes].concat())?).await
        };
        let mut take = async || match opener.open(&receiver.expect(Kind::Data).await?)?.split_first() {
            Some((&STREAM, bytes)) => {
                let cost = bytes.len() + PIECE_COST;
                if spent.fetch_add(cost, Ordering::Relaxed) + cost > WINDOW {
                    return Err(Reason::Broken);
                }
                Ok(Some(bytes.to_vec()))
            }
            Some((&CREDIT, bytes)) => {
                let credit = u32::from_be_bytes(bytes.try_into().map_err(|_| Reason::Broken)?) as usize;
                allowance.add_permits(credit.min(WINDOW.saturating_sub(allowance.available_permits())));
                Ok(None)
            }
            _ => Err(Reason::Broken),
        };
        let receive = async move {
            loop {
                if let Some(piece) = take().await? {
                    pieces.send(piece).map_err(|_| Reason::Done)?;
                    asked.notify_one();
                }
            }
        };
        let deliver = async {
            let mut read = 0;
            while let Some(piece) = unread.recv().await {
                writer.write_all(&piece).await.map_err(|_| Reason::Done)?;
                read += piece.len() + PIECE_COST;
                if read >= CREDIT_STEP {
                    spent.fetch_sub(read, Ordering::Relaxed);
                    send(CREDIT, &(std::mem::take(&mut read) as u32).to_be_bytes()).await?;
                }
            }
            Err(Reason::Done)
        };
        let transmit = async {
            let mut buffer = vec![0; PIECE_BYTES];
            while let Ok(length @ 1..) = reader.read(&mut buffer).await {
                allowance.acquire_many((length + PIECE_COST) as u32).await.map_err(|_| Reason::Done)?.forget();
                send(STREAM, &buffer[..length]).await?;
                if length < PIECE_BYTES {
                    tokio::time::timeout(GATHERING, asked.notified()).await.ok();
                }
            }
            Err(Reason::Done)
        };
        let mut deliver = std::pin::pin!(deliver);
        let ended = tokio::select! {
            ended = receive => ended,
            ended = &mut deliver => return ended,
            ended = transmit => return ended,
        };
        tokio::time::timeout(DRAIN_LIMIT, deliver).await.ok();
        ended
    }
}
