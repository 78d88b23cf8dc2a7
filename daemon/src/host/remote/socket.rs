//! One connection to the relay, from its `hello` to its end: heartbeats, new tokens, cursors and the frames in between.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use harness_api::{ErrorCode, Failure};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep, timeout};
use tokio_tungstenite::tungstenite::Message;
use tokio_util::sync::CancellationToken;

use super::Remote;
use super::deployment::{Deployment, RelayToken};
use super::frame::Frame;
use super::host::Host;
use super::link::{Link, Peer};
use super::sealing::DeviceId;
use crate::io::egress::{Recorded, WebSocket};

const WELCOME_LIMIT: Duration = Duration::from_secs(20);
/// A frame that cannot be handed on for this long means that the connection is stuck.
const HANDLING_LIMIT: Duration = Duration::from_secs(30);
/// The cursor moves at most this often.
const ACK_PAUSE: Duration = Duration::from_millis(200);
const RENEWAL_RETRY: Duration = Duration::from_secs(30);
const FAREWELL_LIMIT: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Notice {
    Welcome {
        devices: Vec<Peer>,
        heartbeat_ms: u32,
    },
    Presence {
        device: Peer,
    },
    Removed {
        id: DeviceId,
    },
    Refused {
        to: DeviceId,
    },
    Error {
        code: String,
        message: String,
    },
    #[serde(other)]
    Other,
}

enum Incoming {
    Notice(Notice),
    Frame { seq: u64, from: DeviceId, frame: Option<Frame> },
}

struct Reader<'a> {
    socket: SplitStream<WebSocket>,
    recorded: &'a Recorded,
}

struct Writer<'a> {
    socket: SplitSink<WebSocket, Message>,
    recorded: &'a Recorded,
}

impl Remote {
    /// Returns when `stop` fires, or with the reason why the connection ended. That is `not_found` only if this computer
    /// was removed from the registry, and `auth` only if its session has ended.
    pub(super) async fn connect(
        self: &Arc<Self>,
        deployment: &Deployment,
        stop: &CancellationToken,
    ) -> Result<(), Failure> {
        let url = deployment.relay("v1/connect")?;
        let Some(token) = stop.run_until_cancelled(self.relay_token(deployment)).await.transpose()? else {
            return Ok(());
        };
        let egress = &self.services.egress;
        let recorded = egress.record_connection("relay", &url, "Horon's connection to the relay").await?;
        let ended = async {
            let opening = stop.run_until_cancelled(egress.websocket(&url, &deployment.env, &recorded));
            let Some(socket) = opening.await.transpose()? else { return Ok(()) };
            self.serve(socket, &recorded, deployment, token, stop).await
        };
        let ended = ended.await;
        recorded.close(ended.as_ref().err().map(ToString::to_string)).await;
        ended
    }

    async fn serve(
        self: &Arc<Self>,
        socket: WebSocket,
        recorded: &Recorded,
        deployment: &Deployment,
        token: RelayToken,
        stop: &CancellationToken,
    ) -> Result<(), Failure> {
        let (writer, reader) = socket.split();
        let mut writer = Writer { socket: writer, recorded };
        let mut reader = Reader { socket: reader, recorded };
        let saved = self.saved()?;
        let capabilities = Vec::from_iter(saved.published.then_some("host"));
        let platform = std::env::consts::OS;
        let device =
            json!({ "id": saved.id(), "name": saved.name, "platform": platform, "capabilities": capabilities });
        writer.say(json!({ "type": "hello", "token": token.token, "device": device })).await?;
        let Some(first) = stop.run_until_cancelled(reader.next(WELCOME_LIMIT)).await.transpose()? else {
            return Ok(());
        };
        let Incoming::Notice(Notice::Welcome { devices, heartbeat_ms }) = first else {
            return Err(lost("it sent no welcome"));
        };
        let heartbeat = Duration::from_millis(heartbeat_ms.max(100).into());
        let (link, mut frames) = Link::new(deployment.relay("v1/connect")?, deployment.app().clone(), devices);
        self.set_link(Ok(link.clone()));

        let (cursor, moved) = watch::channel(0);
        let (tokens, renewed) = mpsc::channel(1);
        let Err(ended) = tokio::select! {
            ended = reader.listen(Host::new(self.clone(), link.clone()), heartbeat * 5 / 2, cursor) => ended.map_err(Some),
            ended = writer.speak(&mut frames, moved, renewed, heartbeat) => ended.map_err(Some),
            ended = self.renew(deployment, token, tokens) => ended.map_err(Some),
            () = stop.cancelled() => Err(None),
        };
        if ended.is_none() {
            // Devices hear what the daemon said last, such as that it is stopping.
            timeout(FAREWELL_LIMIT, writer.finish(&link, &mut frames)).await.ok();
        }
        drop(frames);
        link.end();
        link.channels.wait().await;
        recorded.sent.remove(link.entered.sent.get());
        recorded.received.remove(link.entered.received.get());
        ended.map_or(Ok(()), Err)
    }

    async fn relay_token(&self, deployment: &Deployment) -> Result<RelayToken, Failure> {
        self.unless_ended(deployment.relay_token(&self.token().await?).await).await
    }

    async fn renew(
        &self,
        deployment: &Deployment,
        first: RelayToken,
        tokens: mpsc::Sender<RelayToken>,
    ) -> Result<Infallible, Failure> {
        let due =
            |token: &RelayToken| token.lifetime().map_or(RENEWAL_RETRY, |it| it * 2 / 3).max(Duration::from_secs(1));
        let mut pause = due(&first);
        loop {
            sleep(pause).await;
            pause = match self.relay_token(deployment).await {
                Ok(token) => {
                    let next = due(&token);
                    tokens.send(token).await.map_err(lost)?;
                    next
                }
                Err(failure) if failure.code == ErrorCode::Auth => return Err(failure),
                Err(_) => RENEWAL_RETRY,
            };
        }
    }
}

impl Reader<'_> {
    async fn listen(
        &mut self,
        mut host: Host,
        silence: Duration,
        cursor: watch::Sender<u64>,
    ) -> Result<Infallible, Failure> {
        loop {
            match self.next(silence).await? {
                Incoming::Notice(Notice::Presence { device }) => host.link.note(device),
                Incoming::Notice(Notice::Removed { id }) => host.link.forget(id),
                // Its stream now has a gap.
                Incoming::Notice(Notice::Refused { to }) => host.link.hang_up(to),
                Incoming::Notice(_) => {}
                Incoming::Frame { seq, from, frame } => {
                    if let Some(frame) = frame {
                        timeout(HANDLING_LIMIT, host.take(from, frame)).await.map_err(|_| lost("it is stuck"))??;
                    }
                    cursor.send_replace(seq);
                }
            }
        }
    }

    async fn next(&mut self, silence: Duration) -> Result<Incoming, Failure> {
        let message = timeout(silence, self.socket.next()).await.map_err(|_| lost("it has gone silent"))?;
        let message = message.ok_or_else(|| lost("it was closed"))?.map_err(lost)?;
        self.recorded.received.add(message.len());
        match message {
            Message::Text(text) => {
                match serde_json::from_str(&text).map_err(|_| lost("it sent an unreadable message"))? {
                    Notice::Error { code, .. } if code == "removed" => {
                        Err(Failure::new(ErrorCode::NotFound, "This computer was removed on the account's page."))
                    }
                    Notice::Error { message, .. } => {
                        Err(Failure::new(ErrorCode::Unreachable, format!("The relay says: {message:.300}")))
                    }
                    notice => Ok(Incoming::Notice(notice)),
                }
            }
            Message::Binary(bytes) => addressed(&bytes).ok_or_else(|| lost("it sent a message without a sender")),
            _ => Ok(Incoming::Notice(Notice::Other)),
        }
    }
}

fn addressed(bytes: &Bytes) -> Option<Incoming> {
    let (seq, rest) = bytes.split_first_chunk()?;
    let (from, payload) = rest.split_first_chunk()?;
    let frame = Frame::parse(&bytes.slice_ref(payload));
    Some(Incoming::Frame { seq: u64::from_be_bytes(*seq), from: DeviceId(*from), frame })
}

impl Writer<'_> {
    async fn speak(
        &mut self,
        frames: &mut mpsc::Receiver<(DeviceId, Frame)>,
        mut cursor: watch::Receiver<u64>,
        mut tokens: mpsc::Receiver<RelayToken>,
        heartbeat: Duration,
    ) -> Result<Infallible, Failure> {
        let mut beats = interval_at(Instant::now() + heartbeat, heartbeat);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut next_ack = Instant::now();
        loop {
            let moved = async {
                tokio::time::sleep_until(next_ack).await;
                cursor.changed().await
            };
            tokio::select! {
                Some((to, frame)) = frames.recv() => self.forward(to, frame).await?,
                Some(RelayToken { token }) = tokens.recv() => self.say(json!({ "type": "token", "token": token })).await?,
                _ = beats.tick() => self.say(json!({ "type": "ping" })).await?,
                Ok(()) = moved => {
                    let seq = *cursor.borrow_and_update();
                    self.say(json!({ "type": "ack", "seq": seq })).await?;
                    next_ack = Instant::now() + ACK_PAUSE;
                }
            }
        }
    }

    /// Sends what the channels still have, until they have ended.
    async fn finish(&mut self, link: &Link, frames: &mut mpsc::Receiver<(DeviceId, Frame)>) -> Result<(), Failure> {
        link.channels.close();
        loop {
            tokio::select! {
                biased;
                Some((to, frame)) = frames.recv() => self.forward(to, frame).await?,
                () = link.channels.wait() => return self.socket.close().await.map_err(lost),
            }
        }
    }

    async fn forward(&mut self, to: DeviceId, frame: Frame) -> Result<(), Failure> {
        self.send(Message::binary([&to.0[..], &0u32.to_be_bytes(), &frame.bytes()].concat())).await
    }

    async fn say(&mut self, message: Value) -> Result<(), Failure> {
        self.send(Message::text(message.to_string())).await
    }

    async fn send(&mut self, message: Message) -> Result<(), Failure> {
        self.recorded.sent.add(message.len());
        self.socket.send(message).await.map_err(lost)
    }
}

fn lost(cause: impl std::fmt::Display) -> Failure {
    Failure::new(ErrorCode::Unreachable, format!("The connection to the relay has ended: {cause}."))
}
