//! One client's connection. Its calls run side by side and to their end even if it goes away. What is sent to it passes
//! through a short outbox, so a client that stops reading holds up only itself.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::{FutureExt, StreamExt};
use harness_api::{
    Change, Empty, ErrorCode, Failure, Hello, Method, OfferTools, Subscribe, Unsubscribe, Watch, limits, rpc,
};
use parking_lot::Mutex;
use serde_json::Value;
use session_store::SessionId;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufWriter};
use tokio::sync::{Semaphore, mpsc, watch};
use tokio::task::JoinSet;
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};
use tokio_util::task::AbortOnDropHandle;

use super::frame::{self, Request};
use super::{Caller, agents, daemon, routes, subscription};
use crate::host::daemon::Daemon;
use crate::io::environment::Environment;
use crate::io::failure::panicked;

const OUTBOX_LINES: usize = 64;
const CALLS_AT_ONCE: usize = 256;

/// Why the daemon closes its connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closing {
    Stopping,
    Reloading,
}

pub type Outbox = mpsc::Sender<String>;

struct Connection {
    daemon: Arc<Daemon>,
    outbox: Outbox,
    /// By session; without one, the watch on the daemon. None once the client has gone.
    feeds: Mutex<Option<HashMap<Option<SessionId>, AbortOnDropHandle<()>>>>,
    /// The feeds of the tools that it has offered. One that was replaced stays until its calls have ended.
    offers: Mutex<Option<JoinSet<()>>>,
}

/// What begins once a call has been answered.
enum Sequel {
    Feed(Option<SessionId>, subscription::Feed),
    Offer(subscription::Feed),
}

pub async fn serve(
    daemon: Arc<Daemon>,
    stream: impl AsyncRead + AsyncWrite,
    mut closing: watch::Receiver<Option<Closing>>,
) {
    let _awake = daemon.lifecycle.stay_awake();
    let (reader, writer) = tokio::io::split(stream);
    let (outbox, lines) = mpsc::channel(OUTBOX_LINES);
    let mut writing = std::pin::pin!(write(writer, lines));
    let listening = async move {
        let (feeds, offers) = (Mutex::new(Some(HashMap::new())), Mutex::new(Some(JoinSet::new())));
        let connection = Arc::new(Connection { daemon, outbox, feeds, offers });
        let closed = closing.wait_for(Option::is_some).map(|why| why.ok().and_then(|why| *why));
        let why = tokio::select! {
            () = connection.read(reader) => None,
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

impl Connection {
    async fn read(self: &Arc<Self>, reader: impl AsyncRead + Unpin) {
        let codec = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), limits::FRAME_BYTES);
        let mut lines = FramedRead::new(reader, codec);
        let calls = Arc::new(Semaphore::new(CALLS_AT_ONCE));
        let mut env = None;
        while let Some(line) = lines.next().await {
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
            match (request, &env) {
                (Err(refusal), _) => self.send(refusal).await,
                (Ok(Request { id, method, params }), _) if method == Hello::NAME => {
                    let welcome = self.hello(params, &mut env).await;
                    self.answer(id, welcome).await;
                }
                (Ok(Request { id, .. }), None) => {
                    self.answer(id, Err(Failure::new(ErrorCode::InvalidRequest, "Call hello first."))).await;
                }
                (Ok(request), Some(env)) => {
                    let Ok(slot) = calls.clone().acquire_owned().await else { return };
                    let caller = Caller { daemon: self.daemon.clone(), env: Environment::clone(env) };
                    tokio::spawn(self.clone().call(caller, request).map(move |()| drop(slot)));
                }
            }
        }
    }

    async fn hello(&self, params: Value, env: &mut Option<Environment>) -> Result<String, Failure> {
        let mut hello: Hello = frame::decode(params)?;
        let brought = hello.env.take().map(Environment::from_iter);
        let welcome = daemon::hello(&self.daemon, hello).await?;
        *env = Some(brought.or(env.take()).unwrap_or_default());
        frame::encode(&welcome)
    }

    async fn call(self: Arc<Self>, caller: Caller, Request { id, method, params }: Request) {
        tracing::debug!(method, "call");
        let work = async {
            let reloading = || Failure::new(ErrorCode::Reloading, "The daemon is reloading. Connect again.");
            let call = self.daemon.lifecycle.begin_call().ok_or_else(reloading)?;
            // Not `reloading`, which tells a client that nothing was done and the call can be repeated.
            let cut = || Failure::new(ErrorCode::Conflict, "The daemon had to restart before this was finished.");
            call.hurry.run_until_cancelled(self.dispatch(&caller, &method, params)).await.ok_or_else(cut)?
        };
        match std::panic::AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|panic| Err(panicked(&*panic))) {
            Ok((result, sequel)) => {
                self.answer(id, Ok(result)).await;
                if let Some(sequel) = sequel {
                    self.start(sequel);
                }
            }
            Err(failure) => self.answer(id, Err(failure)).await,
        }
    }

    /// Gives the result, and any feed that is to begin after it.
    async fn dispatch(
        &self,
        caller: &Caller,
        method: &str,
        params: Value,
    ) -> Result<(String, Option<Sequel>), Failure> {
        match method {
            Watch::NAME => {
                let Watch {} = frame::decode(params)?;
                Ok((
                    frame::encode(&Empty {})?,
                    Some(Sequel::Feed(None, subscription::watch(caller, self.outbox.clone()))),
                ))
            }
            Subscribe::NAME => {
                let Subscribe { session, after } = frame::decode(params)?;
                let session = caller.recovered(&session).await?;
                let key = Some(session.id.clone());
                self.end(&key).await;
                let (state, feed) = subscription::subscribe(session, after, self.outbox.clone())?;
                Ok((frame::encode(&state)?, Some(Sequel::Feed(key, feed))))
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
                Ok((frame::encode(&Empty {})?, Some(Sequel::Offer(feed))))
            }
            _ => Ok((routes::call(caller, method, params).await?, None)),
        }
    }

    fn start(&self, sequel: Sequel) {
        match sequel {
            Sequel::Feed(key, feed) => {
                if let Some(feeds) = self.feeds.lock().as_mut() {
                    feeds.insert(key, AbortOnDropHandle::new(tokio::spawn(feed)));
                }
            }
            Sequel::Offer(feed) => {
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
