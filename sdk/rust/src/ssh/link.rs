//! The client's end of one SSH connection, and its channels. A channel that is not read keeps what it hears, so that it
//! holds up no other.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use harness_api::{ErrorCode, rpc};
use serde_json::Value;
use tokio::io::BufReader;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::runtime::Handle;
use tokio::sync::mpsc;

use super::frame::{self, Frame, Ran};
use crate::line::Sink;
use crate::{Error, Line};

/// Dropping it closes the input of `ssh`, which then ends by itself: it may be the master of the person's other sessions.
pub struct Link {
    host: Arc<str>,
    outgoing: mpsc::Sender<Frame>,
    routes: Arc<Mutex<Routes>>,
    runtime: Handle,
}

#[derive(Default)]
struct Routes {
    open: HashMap<u64, mpsc::UnboundedSender<Frame>>,
    last_channel: u64,
    last_stop: Option<String>,
    has_ended: bool,
    /// Whether it ended under an open channel.
    was_cut: bool,
}

/// Dropping it closes it.
pub struct Channel {
    id: u64,
    link: Arc<Link>,
}

impl Link {
    pub fn start(host: Arc<str>, input: ChildStdin, output: BufReader<ChildStdout>) -> Arc<Self> {
        let (outgoing, frames) = frame::queue();
        let routes = Arc::<Mutex<Routes>>::default();
        let shared = routes.clone();
        tokio::spawn(async move {
            tokio::select! {
                _ = frame::write(input, frames) => {}
                () = route(output, &shared) => {}
            }
            let mut routes = lock(&shared);
            routes.has_ended = true;
            routes.was_cut = !routes.open.is_empty();
            routes.open.clear();
        });
        Arc::new(Self { host, outgoing, routes, runtime: Handle::current() })
    }

    pub fn is_open(&self) -> bool {
        !lock(&self.routes).has_ended
    }

    pub fn known_stop_if_cut(&self) -> Option<String> {
        let routes = lock(&self.routes);
        routes.last_stop.clone().filter(|_| routes.was_cut)
    }

    pub async fn open(self: Arc<Self>, start: bool, known_stop: Option<String>) -> Result<Line, Error> {
        let (channel, mut frames) = self.ask(|channel| Frame::Open { channel, start, known_stop }).await?;
        match frames.recv().await {
            Some(Frame::Opened { last_stop, .. }) => lock(&self.routes).last_stop = Some(last_stop),
            other => return Err(self.refusal(other)),
        }
        // As with a socket, either half keeps the connection open.
        let channel = Arc::new(channel);
        let sink = Sink::Channel(channel.clone());
        let lines = futures_util::stream::poll_fn(move |context| {
            frames.poll_recv(context).map(|frame| match frame? {
                Frame::Line { text, .. } => Some(with_update_advice(&text, &channel.link.host).unwrap_or(text)),
                _ => None,
            })
        });
        Ok(Line::new(sink, lines))
    }

    pub async fn run(self: Arc<Self>, args: Vec<String>) -> Result<Ran, Error> {
        let (_channel, mut frames) = self.ask(|channel| Frame::Run { channel, args }).await?;
        match frames.recv().await {
            Some(Frame::Ran { ran, .. }) => Ok(ran),
            other => Err(self.refusal(other)),
        }
    }

    async fn ask(
        self: &Arc<Self>,
        first: impl FnOnce(u64) -> Frame,
    ) -> Result<(Channel, mpsc::UnboundedReceiver<Frame>), Error> {
        let (sender, frames) = mpsc::unbounded_channel();
        let id = {
            let mut routes = lock(&self.routes);
            if routes.has_ended {
                return Err(Error::Disconnected);
            }
            let id = routes.last_channel + 1;
            routes.last_channel = id;
            routes.open.insert(id, sender);
            id
        };
        let channel = Channel { id, link: self.clone() };
        self.outgoing.send(first(id)).await.map_err(|_| Error::Disconnected)?;
        Ok((channel, frames))
    }

    fn refusal(&self, frame: Option<Frame>) -> Error {
        match frame {
            Some(Frame::Refused { message, .. }) => Error::Unavailable(format!("On {}: {message}", self.host)),
            _ => Error::Disconnected,
        }
    }
}

impl Channel {
    pub async fn send(&self, line: &str) -> Result<(), Error> {
        let frame = Frame::Line { channel: self.id, text: line.to_owned() };
        self.link.outgoing.send(frame).await.map_err(|_| Error::Disconnected)
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        if lock(&self.link.routes).open.remove(&self.id).is_some() {
            let outgoing = self.link.outgoing.clone();
            let close = Frame::Close { channel: self.id };
            self.link.runtime.spawn(async move { outgoing.send(close).await.ok() });
        }
    }
}

async fn route(mut output: BufReader<ChildStdout>, routes: &Mutex<Routes>) {
    while let Some(frame) = frame::read(&mut output).await {
        let Some(channel) = frame.channel() else { continue };
        let is_last = !matches!(frame, Frame::Opened { .. } | Frame::Line { .. });
        let open = &mut lock(routes).open;
        if let Some(listener) = open.get(&channel) {
            // A channel whose reader has gone may still be written to.
            listener.send(frame).ok();
        }
        if is_last {
            open.remove(&channel);
        }
    }
}

fn lock(routes: &Mutex<Routes>) -> MutexGuard<'_, Routes> {
    routes.lock().unwrap_or_else(PoisonError::into_inner)
}

/// If the line refuses what a newer daemon would do, the same refusal with the computer to update.
fn with_update_advice(line: &str, host: &str) -> Option<String> {
    if !line.contains(r#""error":{"#) {
        return None;
    }
    let mut response: Value = serde_json::from_str(line).ok()?;
    let error: rpc::ErrorObject = serde_json::from_value(response.get("error")?.clone()).ok()?;
    matches!(error.data.code, ErrorCode::MethodNotFound | ErrorCode::UnsupportedProtocol).then(|| {
        let cause = error.message.trim_end_matches(" Update Horon.");
        response["error"]["message"] = format!("Horon on {host} is too old for this. {cause} Update it there.").into();
        response.to_string()
    })
}
