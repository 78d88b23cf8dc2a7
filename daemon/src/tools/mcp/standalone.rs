//! The stream on which an HTTP server of the earlier revisions speaks by itself. Many send their forms there, and drop them
//! if it is not open. It is opened for the first tool call, so a server that is only listed causes no standing traffic.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, StreamExt};
use parking_lot::Mutex;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest};
use rmcp::transport::streamable_http_client::{StreamableHttpClient, StreamableHttpPostResponse};
use sse_stream::Sse;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::http::{Error, Events, Headers, Http, HttpError};

/// Some servers hold their answer's head back until they have something to say.
const OPENING: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Standalone {
    http: Http,
    stream: Arc<Mutex<Option<Stream>>>,
}

struct Stream {
    session: Option<Arc<str>>,
    /// To the library, which takes the stream to be open from the start.
    events: mpsc::Sender<Sse>,
    /// It is there while the stream is open or opening, and for good if the server has none. It fires once that is known.
    settled: Option<CancellationToken>,
}

impl Standalone {
    pub fn new(http: Http) -> Self {
        Self { http, stream: Arc::default() }
    }

    /// Gives what fires once the stream is open, or will not be.
    fn open(&self, session: &Arc<str>, headers: &Headers) -> Option<CancellationToken> {
        let mut stream = self.stream.lock();
        let Stream { events, settled, .. } = stream.as_mut()?;
        let start = || {
            let settled = CancellationToken::new();
            tokio::spawn(self.clone().pass_on(session.clone(), headers.clone(), events.clone(), settled.clone()));
            settled
        };
        Some(settled.get_or_insert_with(start).clone())
    }

    async fn pass_on(self, session: Arc<str>, headers: Headers, events: mpsc::Sender<Sse>, settled: CancellationToken) {
        let passing = async {
            let opened = self.http.get_stream("".into(), Some(session), None, None, headers).await;
            settled.cancel();
            let mut opened = opened?;
            while let Some(Ok(event)) = opened.next().await
                && events.send(event).await.is_ok()
            {}
            Ok(())
        };
        let ended: Result<(), Error> = tokio::select! {
            ended = passing => ended,
            () = events.closed() => Ok(()),
        };
        if !matches!(ended, Err(Error::ServerDoesNotSupportSse))
            && let Some(stream) = self.stream.lock().as_mut().filter(|stream| stream.events.same_channel(&events))
        {
            stream.settled = None;
        }
    }
}

impl StreamableHttpClient for Standalone {
    type Error = HttpError;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Error> {
        if let ClientJsonRpcMessage::Request(asked) = &message
            && let ClientRequest::CallToolRequest(_) = asked.request
            && let Some(settled) = session.as_ref().and_then(|session| self.open(session, &headers))
        {
            tokio::time::timeout(OPENING, settled.cancelled()).await.ok();
            settled.cancel();
        }
        self.http.post_message(uri, message, session, token, headers).await
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        id: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        self.http.delete_session(uri, id, token, headers).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<Events, Error> {
        if last_event.is_some() {
            return self.http.get_stream(uri, session, last_event, token, headers).await;
        }
        let mut stream = self.stream.lock();
        // The library also comes here for an answer that broke off and has no id to go on from.
        if session.is_none() || stream.as_ref().is_some_and(|stream| stream.session == session) {
            return Err(Error::ServerDoesNotSupportSse);
        }
        let (events, mut received) = mpsc::channel(1);
        *stream = Some(Stream { session, events, settled: None });
        Ok(stream::poll_fn(move |context| received.poll_recv(context)).map(Ok).boxed())
    }
}
