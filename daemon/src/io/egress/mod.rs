//! The one door to the network. A request, and each redirect of it, is in the ledger before it is sent, or is not
//! sent. Its credentials go to the origin that it names and nowhere else: not to the ledger, nor into an error.

pub mod address;
mod connection;
mod onward;
mod program;
mod redirect;
mod upstream;
mod websocket;

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;

use bytes::Bytes;
use harness_api::{ErrorCode, Failure};
pub use reqwest::{Method, StatusCode, header};
use session_store::record::{AnsweredBy, Sources};
use session_store::{SessionId, Store, ledger};
use system::http::{CONNECT_LIMIT, Destination, SetupError, root_cause};
pub use system::http::{Redactor, holds_credential, host, is_loopback, proxy_for};
use url::Url;

pub use self::connection::{Exit, Recorded, Route, Target};
use self::header::HeaderMap;
pub use self::onward::Recipient;
pub use self::program::{ProgramEntry, ProgramLedger};
pub use self::redirect::is_same_site;
pub use self::websocket::WebSocket;
use crate::io::environment::Environment;

#[expect(clippy::disallowed_types, reason = "this is the door")]
type Clients = system::http::Clients;

#[derive(Clone)]
pub struct Egress {
    store: Store,
    clients: Arc<Clients>,
}

/// One outbound request. Start from [`Request::new`] and fill in the rest.
#[derive(Clone)]
pub struct Request {
    /// Whose ledger gets it. `None` is the daemon's.
    pub session: Option<SessionId>,
    pub purpose: &'static str,
    pub method: Method,
    pub url: Url,
    /// Never recorded. A value counts as a credential if it is marked sensitive or its name suggests one.
    pub headers: HeaderMap,
    /// Credentials that cannot be told by their place, such as a key in the URL's path.
    pub hidden: Redactor,
    pub body: Body,
    pub sources: Sources,
    /// The client's, for proxies and certificates.
    pub env: Environment,
    /// Without it a redirect is the response.
    pub follow_redirects: bool,
    /// How many it has followed.
    pub redirects: usize,
    /// The addresses that the host was judged by. Unless a proxy is in between, no other is connected to. A caller
    /// that gives them judges every hop itself, so its redirects may lead anywhere.
    pub addresses: Option<Vec<IpAddr>>,
    /// The socket of a server on this computer, which is connected to in place of the host.
    pub socket: Option<std::path::PathBuf>,
    pub recipient: Recipient,
}

#[derive(Clone)]
pub enum Body {
    /// Sent one after another without being joined. The ledger can give them back.
    Parts(Vec<Bytes>),
    /// The ledger keeps only its size and hash.
    Upload(Bytes),
}

pub struct Response {
    inner: reqwest::Response,
    redactor: Redactor,
    sent_to: Vec<ledger::Onward>,
}

/// No message holds a credential.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The request was not sent, because it could not be recorded first: {0}")]
    Ledger(String),
    /// A proxy, a certificate or a URL that trying again will not mend.
    #[error("{0}")]
    Setup(String),
    #[error("Could not connect to {url}: {cause}")]
    Connect { url: String, cause: String },
    #[error("The connection to {url} broke: {cause}")]
    Broken { url: String, cause: String },
    #[error("{url} redirects {problem}")]
    Redirect { url: String, problem: String },
    #[error("The answer from {url} is larger than {limit} bytes")]
    TooLarge { url: String, limit: usize },
}

impl Egress {
    pub fn new(store: Store) -> Self {
        Self { store, clients: Arc::default() }
    }

    /// Returns once the headers of the answer are in, whatever its status. Only connecting has a time limit here.
    pub async fn send(&self, mut request: Request) -> Result<Response, Error> {
        loop {
            if let Some(response) = self.hop(&mut request).await? {
                return Ok(response);
            }
        }
    }

    /// Sends a request to one place. If that redirects it, the request is turned into the next one, and this gives None.
    pub async fn hop(&self, request: &mut Request) -> Result<Option<Response>, Error> {
        if request.redirects == 0 || request.addresses.is_some() {
            request.hidden = Redactor::of(&request.url, &request.headers, &request.env).and(&request.hidden);
        }
        let redactor = request.hidden.clone();
        let addresses = request.addresses.as_deref();
        let socket = request.socket.as_deref();
        let client = self.clients.get(Destination { url: &request.url, env: &request.env, addresses, socket }).await?;
        let id = self.record(request, &redactor).await?;
        let outgoing = client.request(request.method.clone(), request.url.clone()).headers(request.headers.clone());
        let sent = attach(outgoing, request).send().await;
        if let Some(error) = sent.as_ref().err().filter(|error| error.is_connect()) {
            let cause = if error.is_timeout() { "no answer in time".into() } else { redactor.text(&root_cause(error)) };
            let unsent = ledger::Unsent { unsent: id, host: host(&request.url), bytes: request.body.size(), cause };
            take_back(self.store.ledger(request.session.as_ref()), unsent).await;
        }
        let inner = sent.map_err(|error| transport_error(error, &request.url, &redactor))?;
        let sent_to = onward::sent_to(request.recipient, inner.status(), inner.headers(), &redactor);
        if let Some(to) = sent_to.clone() {
            self.record_onward(request, ledger::Forwarding { forwarded: id, host: host(&request.url), to }).await;
        }
        let is_redirected =
            request.follow_redirects && redirect::follow(request, inner.status(), inner.headers(), &redactor)?;
        Ok((!is_redirected).then_some(Response { inner, redactor, sent_to: sent_to.unwrap_or_default() }))
    }

    async fn record(&self, request: &Request, redactor: &Redactor) -> Result<u64, Error> {
        let ledger = self.store.ledger(request.session.as_ref());
        let entry = ledger::Request {
            purpose: request.purpose.into(),
            method: request.method.to_string(),
            url: redactor.url(&request.url),
            host: host(&request.url),
            files: request.sources.files.iter().map(|file| file.to_string_lossy().into_owned()).collect(),
            secrets: request.sources.secrets.clone(),
            router: request.recipient == Recipient::Router,
        };
        let body = request.body.clone();
        let write = move || match &body {
            Body::Parts(parts) => {
                let parts: Vec<&[u8]> = parts.iter().map(AsRef::as_ref).collect();
                ledger.record(entry, ledger::Payload::Parts(&parts))
            }
            Body::Upload(bytes) => ledger.record(entry, ledger::Payload::HashOnly(bytes)),
        };
        let written = match crate::io::threads::is_runtime() {
            true => tokio::task::spawn_blocking(write).await.map_err(|error| Error::Ledger(error.to_string()))?,
            false => write(),
        };
        written.map_err(|error| Error::Ledger(error.to_string()))
    }

    /// The request has left, so a failure here does not cost it its answer.
    async fn record_onward(&self, request: &Request, forwarding: ledger::Forwarding) {
        let ledger = self.store.ledger(request.session.as_ref());
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || ledger.forward(&forwarding)).await {
            tracing::warn!(%error, "where a router sent a request is not recorded");
        }
    }
}

impl Request {
    /// A request of the daemon's own, without headers or body.
    pub fn new(purpose: &'static str, method: Method, url: Url, env: Environment) -> Self {
        Self {
            session: None,
            purpose,
            method,
            url,
            headers: HeaderMap::new(),
            hidden: Redactor::default(),
            body: Body::Parts(Vec::new()),
            sources: Sources::default(),
            env,
            follow_redirects: true,
            redirects: 0,
            addresses: None,
            socket: None,
            recipient: Recipient::Other,
        }
    }
}

impl Body {
    fn size(&self) -> u64 {
        match self {
            Self::Parts(parts) => parts.iter().map(|part| part.len() as u64).sum(),
            Self::Upload(bytes) => bytes.len() as u64,
        }
    }
}

impl From<Vec<u8>> for Body {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Parts(vec![bytes.into()])
    }
}

impl Response {
    pub fn status(&self) -> StatusCode {
        self.inner.status()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.inner.headers()
    }

    /// The accounts to which a router says that it sent the request.
    pub fn sent_to(&self) -> &[ledger::Onward] {
        &self.sent_to
    }

    pub fn answered_by(&self) -> Option<AnsweredBy> {
        onward::answered_by(self.headers(), &self.redactor)
    }

    /// Servers echo keys: pass what they say through this before anybody sees it.
    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// The next piece of the body, or `None` at its end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        let chunk = self.inner.chunk().await;
        chunk.map_err(|error| transport_error(error, self.inner.url(), &self.redactor))
    }

    /// The whole body, unless it is larger than `limit`.
    pub async fn bytes(&mut self, limit: usize) -> Result<Vec<u8>, Error> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            if body.len() + chunk.len() > limit {
                return Err(Error::TooLarge { url: self.redactor.url(self.inner.url()), limit });
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Ledger(_) => ErrorCode::Storage,
            Error::Setup(_) | Error::Connect { .. } | Error::Broken { .. } => ErrorCode::Unreachable,
            Error::Redirect { .. } => ErrorCode::WrongPath,
            Error::TooLarge { .. } => ErrorCode::TooLarge,
        };
        Self::new(code, error.to_string())
    }
}

impl From<SetupError> for Error {
    fn from(SetupError(message): SetupError) -> Self {
        Self::Setup(message)
    }
}

/// Notes that an entry never connected. If that fails, the ledger errs on the side of what was sent.
async fn take_back(ledger: ledger::Ledger, unsent: ledger::Unsent) {
    if let Ok(Err(error)) = tokio::task::spawn_blocking(move || ledger.take_back(&unsent)).await {
        tracing::warn!(%error, "a request that never connected still counts as sent");
    }
}

fn attach(outgoing: reqwest::RequestBuilder, request: &Request) -> reqwest::RequestBuilder {
    match &request.body {
        Body::Upload(bytes) => outgoing.body(bytes.clone()),
        Body::Parts(parts) if parts.is_empty() => outgoing,
        Body::Parts(parts) => {
            // Not every server takes a chunked request.
            let length: usize = parts.iter().map(Bytes::len).sum();
            let stream = futures_util::stream::iter(parts.clone().into_iter().map(Ok::<_, Infallible>));
            outgoing.header(header::CONTENT_LENGTH, length).body(reqwest::Body::wrap_stream(stream))
        }
    }
}

fn transport_error(error: reqwest::Error, url: &Url, redactor: &Redactor) -> Error {
    let error = error.without_url();
    let url = redactor.url(url);
    let cause = redactor.text(&root_cause(&error));
    if !error.is_connect() {
        Error::Broken { url, cause }
    } else if error.is_timeout() {
        Error::Connect { url, cause: "no answer in time".into() }
    } else {
        not_connected(url, cause)
    }
}

fn not_connected(url: String, cause: String) -> Error {
    if !cause.contains("certificate") {
        return Error::Connect { url, cause };
    }
    Error::Setup(format!(
        "{url} is not trusted: {cause}. If a private authority signed it, name that authority's file in SSL_CERT_FILE."
    ))
}
