//! A device's WebSocket, from its hello to its end. `inbound` and `outbound` run side by side in one task.

mod inbound;
mod outbound;

use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::time::Duration;

use futures_util::{FutureExt, SinkExt, StreamExt};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};

use self::inbound::Inbound;
use self::outbound::Outbound;
use crate::clock;
use crate::hub::AccountKey;
use crate::lobby::Seat;
use crate::protocol::{Code, ConnectionId, Failure, FromDevice, FromRelay, HEADER, Hello, MAX_PAYLOAD};
use crate::relay::{Relay, Status};
use crate::store::{DeviceLimits, Link};
use crate::token::Claims;

const HELLO_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a device has to read why its connection ends.
const LINGER: Duration = Duration::from_secs(2);
/// How many batches' answers may wait for a device that does not read, before it is not read from either.
const WAITING_ANSWERS: usize = 32;

type Socket = WebSocketStream<TcpStream>;

enum End {
    /// The device has hung up, or the socket has broken.
    Closed,
    Failed(Failure),
}

impl From<Failure> for End {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

pub async fn serve(relay: Arc<Relay>, upgrade: OnUpgrade, seat: Arc<Seat>) {
    let Some(mut socket) = open(upgrade).await else { return };
    // What only the start and the end need is boxed, so that an idle connection does not carry it.
    let greeted = tokio::select! {
        biased;
        () = seat.lost.cancelled() => {
            Err(Failure::new(Code::RateLimited, "Too many connections are waiting. Try again soon.").into())
        }
        greeted = greet(&relay, &mut socket).boxed() => greeted,
        () = stopping(&relay).boxed() => Err(Failure::STOPPING.into()),
    };
    let admitted = greeted.and_then(|(hello, claims)| {
        let full = Failure::new(Code::Unavailable, "This node holds all the devices that it can. Try again soon.");
        Ok((hello, claims, relay.room.try_acquire().map_err(|_| full)?))
    });
    let (hello, claims, _permit) = match admitted {
        Ok(admitted) => admitted,
        Err(end) => {
            // The reason is written at once. Only the wait for the other side depends on the seat.
            return tokio::select! {
                biased;
                () = close(&relay, socket, end).boxed() => {}
                () = seat.lost.cancelled() => {}
            };
        }
    };
    drop(seat);
    let link = Arc::new(Link {
        key: AccountKey::of(&claims.account),
        account: claims.account,
        device: hello.device.id,
        connection: ConnectionId(fastrand::i64(0..)),
        issued: claims.issued,
    });
    let Err(end) = converse(&relay, &mut socket, &link, hello, claims.expires).await;
    let depart = async {
        // A node that stops marks all its devices offline at once.
        if relay.status() != Status::Stopping {
            relay.depart(link).await;
        }
    };
    tokio::join!(close(&relay, socket, end).boxed(), depart.boxed());
}

/// Takes the socket out of the HTTP connection, whose buffers are then freed.
async fn open(upgrade: OnUpgrade) -> Option<Socket> {
    let parts = upgrade.await.ok()?.downcast::<TokioIo<TcpStream>>().ok()?;
    let config = WebSocketConfig::default()
        .read_buffer_size(4 * 1024)
        .write_buffer_size(16 * 1024)
        .max_write_buffer_size(2 * 1024 * 1024)
        .max_frame_size(Some(HEADER + MAX_PAYLOAD))
        .max_message_size(Some(HEADER + MAX_PAYLOAD));
    Some(Socket::from_partially_read(parts.io.into_inner(), parts.read_buf.to_vec(), Role::Server, Some(config)).await)
}

async fn stopping(relay: &Relay) {
    relay.status.subscribe().wait_for(|status| *status == Status::Stopping).await.ok();
}

async fn greet(relay: &Relay, socket: &mut Socket) -> Result<(Hello, Claims), End> {
    const NO_HELLO: Failure = Failure::new(Code::Invalid, "A connection must begin with `hello`, within 10 seconds.");
    let first = timeout(HELLO_TIMEOUT, socket.next()).await.map_err(|_| NO_HELLO)?;
    let Message::Text(text) = received(first)? else { return Err(NO_HELLO.into()) };
    let FromDevice::Hello(mut hello) = FromDevice::read(&text)? else { return Err(NO_HELLO.into()) };
    let claims = relay.verify(&std::mem::take(&mut hello.token)).await?;
    if relay.status() != Status::Ready {
        return Err(Failure::NO_DATABASE.into());
    }
    if !relay.hellos.allows(&claims.account, relay.options.max_hellos) {
        return Err(Failure::new(Code::RateLimited, "The account has connected too often. Wait a minute.").into());
    }
    Ok((hello, claims))
}

/// Registers the device, and serves it until something ends the connection.
async fn converse(
    relay: &Relay,
    socket: &mut Socket,
    link: &Arc<Link>,
    hello: Hello,
    expires: i64,
) -> Result<std::convert::Infallible, End> {
    // This comes first, so that no signal falls between the registration and the first look at the log.
    let subscription = relay.hub.subscribe(link.key, link.device);
    let limits =
        DeviceLimits { count: relay.options.max_devices as usize, stale_after: clock::millis(relay.options.max_age) };
    let own = link.clone();
    let roster = relay.store.write(link.key, move |db| db.register(own, hello.device, limits).boxed()).await?;

    let cursor = AtomicI64::new(0);
    let (sink, stream) = socket.split();
    let (answers, answered) = mpsc::channel(WAITING_ANSWERS);
    let (renewals, expiry) = watch::channel(expires);
    let mut inbound = Inbound { relay, link, stream, answers, expiry: renewals, cursor: &cursor };
    let outbound = Outbound::new(relay, link, sink, answered, &cursor);
    let writing = async {
        match outbound.run(&subscription.inbox, roster).await {
            // What the device sent before it hung up is still to be read and stored.
            Err(End::Closed) => std::future::pending().await,
            other => other,
        }
    };
    tokio::select! {
        end = inbound.run() => end,
        end = writing => end,
        failure = expired(expiry) => Err(failure.into()),
        failure = relay.unavailable() => Err(failure.into()),
    }
}

async fn expired(expiry: watch::Receiver<i64>) -> Failure {
    loop {
        let left = clock::until(*expiry.borrow());
        if left.is_zero() {
            return Failure::EXPIRED;
        }
        sleep(left).await;
    }
}

fn received(next: Option<Result<Message, Error>>) -> Result<Message, End> {
    match next {
        Some(Ok(Message::Close(_)) | Err(Error::Protocol(ProtocolError::ResetWithoutClosingHandshake))) => {
            Err(End::Closed)
        }
        Some(Ok(message)) => Ok(message),
        Some(Err(Error::Capacity(_))) => Err(Failure::TOO_LARGE.into()),
        Some(Err(Error::Protocol(_) | Error::Utf8(_))) => {
            Err(Failure::new(Code::Invalid, "A frame broke the WebSocket protocol.").into())
        }
        Some(Err(_)) | None => Err(End::Closed),
    }
}

fn text(message: &FromRelay) -> Message {
    Message::text(serde_json::to_string(message).expect("the protocol's types are all JSON"))
}

async fn close(relay: &Relay, mut socket: Socket, end: End) {
    let farewell = async {
        if let End::Failed(failure) = &end {
            relay.metrics.refused(failure.code);
            let code = if failure.code == Code::Unavailable { CloseCode::Again } else { CloseCode::Policy };
            socket.feed(text(&FromRelay::Error(failure))).await?;
            socket.feed(Message::Close(Some(CloseFrame { code, reason: failure.code.name().into() }))).await?;
        }
        socket.flush().await?;
        // Closing a socket with unread bytes resets it, and the device might lose the reason.
        socket.get_mut().shutdown().await?;
        tokio::io::copy(socket.get_mut(), &mut tokio::io::sink()).await?;
        Ok::<(), Error>(())
    };
    timeout(LINGER, farewell).await.ok();
}
