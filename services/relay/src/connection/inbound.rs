//! Reads from a device. All that has arrived is stored in one transaction, so a fast sender costs few of them.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use futures_util::stream::SplitStream;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::Message;

use super::{End, Socket, received, text};
use crate::options::MIB;
use crate::protocol::{Code, Envelope, Failure, FromDevice, FromRelay, MAX_PAYLOAD, OVERHEAD};
use crate::relay::Relay;
use crate::store::{Batch, Link, QueueLimits};

/// A batch is closed once it has this size, which is at most 512 messages.
const BATCH_SIZE: i64 = 128 * 1024;
/// How much of its rate an account may use at once.
const BURST: Duration = Duration::from_secs(1);
/// What a new token counts for in the rate, since a signature takes time to check.
const TOKEN_SIZE: i64 = MAX_PAYLOAD as i64;

pub struct Inbound<'a> {
    pub relay: &'a Relay,
    pub link: &'a Arc<Link>,
    pub stream: SplitStream<&'a mut Socket>,
    pub answers: mpsc::Sender<Vec<Message>>,
    /// When the newest token ends.
    pub expiry: watch::Sender<i64>,
    /// The last message that this connection was given.
    pub cursor: &'a AtomicI64,
}

#[derive(Default)]
struct Arrived {
    batch: Batch,
    pings: usize,
    token: Option<String>,
    size: i64,
}

impl Arrived {
    fn add(&mut self, message: Message, given: i64) -> Result<(), End> {
        self.size += message.len() as i64 + OVERHEAD;
        match message {
            Message::Binary(bytes) => self.batch.envelopes.push(Envelope::read(bytes)?),
            Message::Text(text) => match FromDevice::read(&text)? {
                // It would delete messages that nobody has seen.
                FromDevice::Ack { seq } if seq > given => {}
                FromDevice::Ack { seq } => self.batch.ack = self.batch.ack.max(Some(seq)),
                FromDevice::Ping => self.pings += 1,
                FromDevice::Token { token } => {
                    self.size += TOKEN_SIZE;
                    self.token = Some(token);
                }
                FromDevice::Hello(_) => return Err(Failure::new(Code::Invalid, "A connection has one `hello`.").into()),
                FromDevice::Unknown => {}
            },
            _ => {}
        }
        Ok(())
    }
}

impl Inbound<'_> {
    pub async fn run(&mut self) -> Result<Infallible, End> {
        const SILENT: Failure = Failure::new(Code::Unavailable, "No ping came in time. Connect again.");
        loop {
            let first = timeout(self.relay.options.silence(), self.stream.next()).await.map_err(|_| SILENT)?;
            let given = self.cursor.load(Ordering::Relaxed);
            let mut arrived = Arrived::default();
            let mut outcome = received(first).and_then(|message| arrived.add(message, given));
            while outcome.is_ok()
                && arrived.size < BATCH_SIZE
                && let Some(next) = self.stream.next().now_or_never()
            {
                outcome = received(next).and_then(|message| arrived.add(message, given));
            }
            // What came before a bad message, or before the device hung up, still counts.
            self.handle(arrived).boxed().await?;
            outcome?;
        }
    }

    async fn handle(&mut self, arrived: Arrived) -> Result<(), Failure> {
        if let Some(token) = arrived.token {
            self.renew(&token).await?;
        }
        let mut answers = self.store(arrived.batch).await?;
        answers.extend((0..arrived.pings).map(|_| text(&FromRelay::Pong)));
        if !answers.is_empty() {
            // It fails only once the socket cannot be written to, which the next read will show too.
            self.answers.send(answers).await.ok();
        }
        let cost = arrived.size as f64 / (self.relay.options.send_rate * MIB) as f64;
        let pause = self.relay.sent.spend(&self.link.account, Duration::from_secs_f64(cost)).saturating_sub(BURST);
        if !pause.is_zero() {
            self.relay.metrics.throttled.add(1);
            sleep(pause).await;
        }
        Ok(())
    }

    async fn renew(&mut self, token: &str) -> Result<(), Failure> {
        let claims = self.relay.verify(token).await?;
        if claims.account != self.link.account {
            return Err(Failure::new(Code::Unauthorized, "The new token is another account's. Connect again with it."));
        }
        // One that is older than the hello's may be from before a sign-out.
        if claims.issued >= self.link.issued {
            self.expiry.send_modify(|expiry| *expiry = claims.expires.max(*expiry));
        }
        Ok(())
    }

    /// Writes the batch to the log, and gives what the sender is to be told.
    async fn store(&mut self, batch: Batch) -> Result<Vec<Message>, Failure> {
        if batch.envelopes.is_empty() && batch.ack.is_none() {
            return Ok(Vec::new());
        }
        let Relay { options, metrics, store, log_size, .. } = self.relay;
        let limits = QueueLimits {
            device: options.device_queue * MIB,
            account: options.account_queue * MIB,
            log: options.max_log * MIB,
            log_size: log_size.load(Ordering::Relaxed),
        };
        let sent: Vec<_> = batch.envelopes.iter().map(|sent| (sent.reference, sent.to, sent.payload.len())).collect();
        let link = self.link.clone();
        let refusals = store.write(link.key, move |db| db.append(link, batch, limits).boxed()).await?;
        let mut answers = Vec::new();
        for ((r#ref, to, bytes), refusal) in sent.into_iter().zip(refusals) {
            if let Some(Failure { code, message }) = refusal {
                metrics.refused(code);
                answers.push(text(&FromRelay::Refused { r#ref, to, code, message: &message }));
            } else {
                log_size.fetch_add(bytes as i64 + OVERHEAD, Ordering::Relaxed);
                metrics.stored.add(1);
                metrics.stored_bytes.add(bytes);
                answers.extend((r#ref != 0).then(|| text(&FromRelay::Stored { r#ref })));
            }
        }
        Ok(answers)
    }
}
