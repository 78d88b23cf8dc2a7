//! One client's connection. Its calls run side by side and to their end even if it goes away. What is sent to it passes
//! through a short outbox, so a client that stops reading holds up only itself.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::BytesMut;
use futures_util::{FutureExt, StreamExt};
use harness_api::{
    AttachComputer, Cancel, Change, Empty, ErrorCode, Failure, Hello, Method, OfferTools, Subscribe, Unsubscribe,
    Watch, limits, rpc,
};
use parking_lot::Mutex;
use serde_json::Value;
use session_store::SessionId;
use tokio::io::{
    AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, BufWriter, DuplexStream,
};
use tokio::sync::{Semaphore, mpsc, watch};
use tokio::task::JoinSet;
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};
use tokio_util::task::AbortOnDropHandle;

use super::caller::Wording;
use super::frame::{self, Request};
use super::{Caller, Scope, agents, daemon, devices, routes, subscription};
use crate::host::daemon::Daemon;
use crate::io::environment::Environment;
use crate::io::threads::on_own_thread;

const OUTBOX_LINES: usize = 64;
const CALLS_AT_ONCE: usize = 256;
/// If none of them ends for this long, as on a stalled mount, further calls are refused so that a cancel can be read.
const SLOT_WAIT: Duration = Duration::from_secs(5);
const READ_BYTES: usize = 8 << 10;
const LONG_LINE: usize = 64 << 10;

/// Why the daemon closes its connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closing {
    Stopping,
    Reloading,
}

pub type Outbox = mpsc::Sender<String>;

struct Connection {
    outbox: Outbox,
    /// Its subscriptions, by session. The one without a session watches the daemon. This is None once the client has gone.
    feeds: Mutex<Option<HashMap<Option<SessionId>, AbortOnDropHandle<()>>>>,
    /// The feeds of the tools that it has offered. One that was replaced stays until its calls have ended.
    offers: Mutex<Option<JoinSet<()>>>,
}

/// What begins once a call has been answered.
enum FollowUp {
    Feed(Option<SessionId>, subscription::Feed),
    Offer(subscription::Feed),
}

pub async fn serve(caller: Caller, stream: impl AsyncRead + AsyncWrite, mut closing: watch::Receiver<Option<Closing>>) {
    let _awake = caller.services.lifecycle.stay_awake();
    let (reader, writer) = tokio::io::split(stream);
    let (outbox, lines) = mpsc::channel(OUTBOX_LINES);
    let mut writing = std::pin::pin!(write(writer, lines));
    let listening = async move {
        let feeds = Mutex::new(Some(HashMap::new()));
        let offers = Mutex::new(Some(JoinSet::new()));
        let connection = Arc::new(Connection { outbox, feeds, offers });
        let closed = closing.wait_for(Option::is_some).map(|why| why.ok().and_then(|why| *why));
        let why = tokio::select! {
            () = connection.read(caller, reader) => None,
            why = closed => why,
        };
        connection.offers.lock().take();
        let feeds = connection.feeds.lock().take();
        if let (Some(Closing::Stopping), Ok(line)) = (why, frame::notification(rpc::CHANGE, &Change::Stopping)) {
            // Subscribers first hear how their turns ended.
            let subscriptions = feeds.into_iter().flatten().filter_map(|(session, feed)| session.map(|_| feed));
            futures_util::future::join_all(subscriptions).await;
            connection.send(line).await;
        }
    };
    // Writing ends when the last call has been answered, or when the client has gone.
    let (_, written) = tokio::join!(listening, &mut writing);
    if let Err(error) = written {
        tracing::debug!(%error, "a client left");
    }
}

async fn write(writer: impl AsyncWrite + Unpin, mut lines: mpsc::Receiver<String>) -> std::io::Result<()> {
    let mut writer = BufWriter::new(writer);
    while let Some(line) = lines.recv().await {
        writer.write_all(line.as_bytes()).await?;
        if lines.is_empty() {
            writer.flush().await?;
        }
    }
    Ok(())
}

async fn hello(caller: &mut Caller, params: Value) -> Result<String, Failure> {
    let mut hello: Hello = frame::decode(params)?;
    if hello.env.is_some() || hello.binary.is_some() {
        caller.require(Scope::Administer, "name an environment or a binary")?;
    }
    caller.wording = Wording::of_client(&hello.client);
    let brought = hello.env.take().map(Environment::from_iter);
    let welcome = on_own_thread(daemon::hello(caller.clone(), hello)).await??;
    if let Some(env) = brought {
        caller.env = env;
    }
    frame::encode(&welcome)
}

/// Runs a call on a thread of its own, unless the daemon is about to leave.
pub async fn as_call<T: Send + 'static>(
    daemon: &Daemon,
    work: impl Future<Output = Result<T, Failure>> + Send + 'static,
) -> Result<T, Failure> {
    let reloading = || Failure::new(ErrorCode::Reloading, "The daemon is reloading. Connect again.");
    let call = daemon.services.lifecycle.begin_call().ok_or_else(reloading)?;
    // Not `reloading`, which tells a client that nothing was done and the call can be repeated.
    let cut = || Failure::new(ErrorCode::Conflict, "The daemon had to restart before this was finished.");
    let done = call.hurry.run_until_cancelled(on_own_thread(work)).await;
    daemon.services.lifecycle.note_use();
    done.ok_or_else(cut)??
}

async fn attach(caller: &Caller, mut params: Value) -> Result<DuplexStream, Failure> {
    devices::admit(caller, AttachComputer::NAME, &mut params)?;
    let AttachComputer { computer } = frame::decode(params)?;
    let remote = caller.remote.clone();
    on_own_thread(async move { remote.attach(&computer).await }).await?
}

impl Connection {
    async fn read(self: &Arc<Self>, mut caller: Caller, reader: impl AsyncRead + Unpin) {
        let codec = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), limits::FRAME_BYTES);
        let mut lines = FramedRead::new(reader, codec);
        let calls = Arc::new(Semaphore::new(CALLS_AT_ONCE));
        let mut has_greeted = false;
        let mut is_jammed = false;
        let mut has_grown = false;
        while let Some(line) = lines.next().await {
            // The buffer would keep the size of the longest line. One that is too long has left it by the next line.
            has_grown |= !line.as_ref().is_ok_and(|line| line.len() < LONG_LINE);
            if line.is_ok() && std::mem::take(&mut has_grown) {
                let mut smaller = BytesMut::with_capacity(READ_BYTES);
                smaller.extend_from_slice(lines.read_buffer());
                *lines.read_buffer_mut() = smaller;
            }
            let request = match line {
                Ok(line) if line.trim_ascii().is_empty() => continue,
                Ok(line) => frame::parse(&line),
                Err(AnyDelimiterCodecError::Io(_)) => return,
                Err(AnyDelimiterCodecError::MaxChunkLengthExceeded) => {
                    // A framed reader pauses with one None after an error, and then skips the rest of the line.
                    lines.next().await;
                    let message = format!("A line may have {} MiB.", limits::FRAME_BYTES >> 20);
                    Err(frame::refusal(&Value::Null, Failure::new(ErrorCode::TooLarge, message)))
                }
            };
            match request {
                Err(refusal) => self.send(refusal).await,
                Ok(Request { id, method, params }) if method == Hello::NAME => {
                    let welcome = hello(&mut caller, params).await;
                    has_greeted |= welcome.is_ok();
                    self.answer(id, welcome).await;
                }
                Ok(Request { id, .. }) if !has_greeted => {
                    self.answer(id, Err(Failure::new(ErrorCode::InvalidRequest, "Call hello first."))).await;
                }
                Ok(Request { id, method, params }) if method == AttachComputer::NAME => {
                    match attach(&caller, params).await {
                        Ok(computer) => {
                            self.answer(id, frame::encode(&Empty {})).await;
                            let read = lines.into_parts();
                            return self.pass_on(AsyncReadExt::chain(&read.read_buf[..], read.io), computer).await;
                        }
                        Err(failure) => self.answer(id, Err(caller.wording.apply(failure))).await,
                    }
                }
                Ok(request) => {
                    let wait = if is_jammed { Duration::ZERO } else { SLOT_WAIT };
                    let slot = tokio::time::timeout(wait, calls.clone().acquire_owned()).await;
                    is_jammed = slot.is_err();
                    if is_jammed && request.method != Cancel::NAME {
                        let message =
                            format!("{CALLS_AT_ONCE} calls on this connection have not ended. Try again later.");
                        self.answer(request.id, Err(Failure::new(ErrorCode::Busy, message))).await;
                    } else {
                        tokio::spawn(self.clone().call(caller.clone(), request).map(move |()| drop(slot)));
                    }
                }
            }
        }
    }

    /// Carries lines to and from another computer, unread, until either end closes.
    async fn pass_on(&self, mut client: impl AsyncRead + Unpin, computer: DuplexStream) {
        self.offers.lock().take();
        self.feeds.lock().take();
        let (answers, mut requests) = tokio::io::split(computer);
        let answer = async {
            let (mut answers, mut line) = (BufReader::new(answers), String::new());
            while answers.read_line(&mut line).await.is_ok() && line.ends_with('\n') {
                self.send(std::mem::take(&mut line)).await;
            }
        };
        tokio::select! {
            _ = tokio::io::copy(&mut client, &mut requests) => {}
            () = answer => {}
        }
    }

    async fn call(self: Arc<Self>, caller: Caller, Request { id, method, params }: Request) {
        tracing::debug!(method, device = caller.device.as_ref().map(|it| it.id.to_string()), "call");
        let (connection, daemon, wording) = (self.clone(), caller.daemon.clone(), caller.wording);
        match as_call(&daemon, async move { connection.dispatch(&caller, &method, params).await }).await {
            Ok((result, follow_up)) => {
                self.answer(id, Ok(result)).await;
                if let Some(follow_up) = follow_up {
                    self.start(follow_up);
                }
            }
            Err(failure) => self.answer(id, Err(wording.apply(failure))).await,
        }
    }

    /// Gives the result, and any feed that is to begin after it.
    async fn dispatch(
        &self,
        caller: &Caller,
        method: &str,
        mut params: Value,
    ) -> Result<(String, Option<FollowUp>), Failure> {
        devices::admit(caller, method, &mut params)?;
        match method {
            Watch::NAME => {
                let Watch {} = frame::decode(params)?;
                Ok((
                    frame::encode(&Empty {})?,
                    Some(FollowUp::Feed(None, subscription::watch(caller, self.outbox.clone()))),
                ))
            }
            Subscribe::NAME => {
                let Subscribe { session, after } = frame::decode(params)?;
                let session = caller.recovered(&session).await?;
                let key = Some(session.id.clone());
                self.end(&key).await;
                let (state, feed) = subscription::subscribe(session, after, self.outbox.clone(), caller.wording)?;
                Ok((frame::encode(&state)?, Some(FollowUp::Feed(key, feed))))
            }
            Unsubscribe::NAME => {
                let Unsubscribe { session } = frame::decode(params)?;
                // The id of a deleted session no longer resolves, and its feed has ended by itself.
                if let Ok(id) = caller.session_id(&session) {
                    self.end(&Some(id)).await;
                }
                Ok((frame::encode(&Empty {})?, None))
            }
            OfferTools::NAME => {
                let feed = agents::offer(caller, frame::decode(params)?, self.outbox.clone()).await?;
                Ok((frame::encode(&Empty {})?, Some(FollowUp::Offer(feed))))
            }
            _ => Ok((routes::call(caller, method, params).await?, None)),
        }
    }

    fn start(&self, follow_up: FollowUp) {
        match follow_up {
            FollowUp::Feed(key, feed) => {
                if let Some(feeds) = self.feeds.lock().as_mut() {
                    feeds.insert(key, AbortOnDropHandle::new(tokio::spawn(feed)));
                }
            }
            FollowUp::Offer(feed) => {
                if let Some(offers) = self.offers.lock().as_mut() {
                    while offers.try_join_next().is_some() {}
                    offers.spawn(feed);
                }
            }
        }
    }

    /// Once this returns, the feed sends nothing more.
    async fn end(&self, key: &Option<SessionId>) {
        let feed = self.feeds.lock().as_mut().and_then(|feeds| feeds.remove(key));
        if let Some(feed) = feed {
            feed.abort();
            feed.await.ok();
        }
    }

    async fn answer(&self, id: Option<Value>, result: Result<String, Failure>) {
        if let Some(id) = id {
            self.send(frame::response(&id, result)).await;
        }
    }

    async fn send(&self, line: String) {
        // Failing means that the client has gone, which the reader sees too.
        self.outbox.send(line).await.ok();
    }
}
