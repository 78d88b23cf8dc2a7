//! Reads from a device. All that has arrived is stored in one transaction, so a fast sender costs few of them.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::SplitStream;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, timeout};
use tokio_tungstenite::tungstenite::Message;

use super::{End, Socket, received, text};
use crate::options::MIB;
use crate::protocol::{Code, Envelope, Failure, FromDevice, FromRelay, MAX_PAYLOAD, OVERHEAD};
use crate::rate::Bucket;
use crate::relay::Relay;
use crate::store::{Batch, Link, QueueLimits};

/// A batch is closed once it has this size, which is at most 512 messages.
const BATCH_SIZE: i64 = 128 * 1024;
/// How much of its rate a connection may use at once.
const BURST: Duration = Duration::from_secs(1);
/// What a new token counts for in the rate, since a signature takes time to check.
const TOKEN_SIZE: i64 = MAX_PAYLOAD as i64;

pub struct Inbound<'a> {
    relay: &'a Relay,
    link: &'a Arc<Link>,
    stream: SplitStream<&'a mut Socket>,
    answers: mpsc::Sender<Vec<Message>>,
    /// When the newest token ends.
    expiry: watch::Sender<i64>,
    rate: Bucket,
}

#[derive(Default)]
struct Arrived {
    batch: Batch,
    pings: usize,
    token: Option<String>,
    size: i64,
}

impl Arrived {
    fn add(&mut self, message: Message) -> Result<(), End> {
        self.size += message.len() as i64 + OVERHEAD;
        match message {
            Message::Binary(bytes) => self.batch.envelopes.push(Envelope::read(bytes)?),
            Message::Text(text) => match FromDevice::read(&text)? {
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

impl<'a> Inbound<'a> {
    pub fn new(
        relay: &'a Relay,
        link: &'a Arc<Link>,
        stream: SplitStream<&'a mut Socket>,
        answers: mpsc::Sender<Vec<Message>>,
        expiry: watch::Sender<i64>,
    ) -> Self {
        Self { relay, link, stream, answers, expiry, rate: Bucket::new(Instant::now()) }
    }

    pub async fn run(&mut self) -> Result<Infallible, End> {
        const SILENT: Failure = Failure::new(Code::Unavailable, "No ping came in time. Connect again.");
        loop {
            let first = timeout(self.relay.options.silence(), self.stream.next()).await.map_err(|_| SILENT)?;
            let mut arrived = Arrived::default();
            let mut outcome = received(first).and_then(|message| arrived.add(message));
            while outcome.is_ok()
                && arrived.size < BATCH_SIZE
                && let Some(next) = self.stream.next().now_or_never()
            {
                outcome = received(next).and_then(|message| arrived.add(message));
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
        let now = Instant::now();
        let cost = arrived.size as f64 / (self.relay.options.send_rate * MIB) as f64;
        self.rate.spend(Duration::from_secs_f64(cost), now);
        let pause = self.rate.debt(BURST, now);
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
        let Relay { options, metrics, store, .. } = self.relay;
        let limits = QueueLimits { device: options.device_queue * MIB, account: options.account_queue * MIB };
        let sent: Vec<_> = batch.envelopes.iter().map(|sent| (sent.reference, sent.to, sent.payload.len())).collect();
        let link = self.link.clone();
        let refusals = store.write(link.key, move |db| db.append(link, batch, limits).boxed()).await?;
        let mut answers = Vec::new();
        for ((r#ref, to, bytes), refusal) in sent.into_iter().zip(refusals) {
            if let Some(Failure { code, message }) = refusal {
                metrics.refused(code);
                answers.push(text(&FromRelay::Refused { r#ref, to, code, message: &message }));
            } else {
                metrics.stored.add(1);
                metrics.stored_bytes.add(bytes);
                answers.extend((r#ref != 0).then(|| text(&FromRelay::Stored { r#ref })));
            }
        }
        Ok(answers)
    }
}
