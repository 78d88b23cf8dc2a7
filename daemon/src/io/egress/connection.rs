//! The way out for a connection, such as a command's. It is in the ledger before it is opened, and gets its counts when it closes.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::select_ok;
use session_store::SessionId;
use session_store::ledger::{self, Ledger};
use tokio_util::either::Either;
use url::{Host, Url};

use super::upstream::Upstream;
use super::{CONNECT_LIMIT, Egress, Error, address};
use crate::io::environment::Environment;
use crate::io::relay::{Counter, Socket, Stream};

/// A host's next address is tried after so long, so that one which never answers costs little.
const NEXT_ADDRESS: Duration = Duration::from_millis(250);

/// What one command's connections have in common.
pub struct Exit {
    ledger: Ledger,
    /// The start of the command line, masked.
    command: String,
    env: Environment,
    /// A proxy that the person has named elsewhere than in `env`.
    proxy: Option<Url>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, derive_more::Display)]
#[display("{host}:{port}")]
pub struct Target {
    pub host: Host,
    pub port: u16,
}

/// A way to a target whose name has been looked up.
pub struct Route {
    pub target: Target,
    /// No other is connected to, unless the person's proxy is in between.
    pub addresses: Vec<IpAddr>,
    upstream: Option<Upstream>,
    /// Whether it carries an HTTP request that Horon has read, and not a tunnel.
    is_request: bool,
}

/// A connection that is in the ledger.
pub struct Recorded {
    ledger: Ledger,
    id: u64,
    host: String,
    pub sent: Counter,
    pub received: Counter,
}

impl Egress {
    /// `command` is the masked start of the command line, and `proxy` one that the person has named in a tool's settings.
    pub fn exit(&self, session: &SessionId, command: String, env: Environment, proxy: Option<Url>) -> Exit {
        Exit { ledger: self.store.ledger(Some(session)), command, env, proxy }
    }

    /// Enters a connection of the daemon's own in its ledger. `by` says whom it serves.
    pub async fn record_connection(&self, purpose: &str, url: &Url, by: &str) -> Result<Recorded, Error> {
        let request = ledger::Request {
            purpose: purpose.into(),
            method: "WEBSOCKET".into(),
            url: url.to_string(),
            host: super::host(url),
            ..ledger::Request::default()
        };
        Recorded::enter(self.store.ledger(None), request, by.into()).await
    }
}

impl Target {
    /// Leaves out the ports of the web, as the ledger does for requests.
    pub fn short(&self) -> String {
        if matches!(self.port, 80 | 443) { self.host.to_string() } else { self.to_string() }
    }
}

impl Exit {
    /// Names a proxy of the person's that counts if there is no other.
    pub fn fall_back_on(&mut self, proxy: Option<Url>) {
        self.proxy = self.proxy.take().or(proxy);
    }

    pub async fn route(&self, target: Target, is_request: bool) -> Result<Route, Error> {
        Route::find(target, is_request, &self.env, self.proxy.as_ref()).await
    }

    /// `method` is the HTTP method, or the name of the protocol by which the command asked.
    pub async fn record(&self, route: &Route, method: &str) -> Result<Recorded, Error> {
        let Route { target, is_request, .. } = route;
        let request = ledger::Request {
            purpose: "command".into(),
            method: method.into(),
            url: if *is_request { format!("http://{target}") } else { target.to_string() },
            host: target.short(),
            ..ledger::Request::default()
        };
        Recorded::enter(self.ledger.clone(), request, self.command.clone()).await
    }

    pub async fn open(&self, route: &Route, recorded: &Recorded) -> Result<Stream, Error> {
        route.open(&self.env, recorded).await
    }
}

impl Route {
    /// Looks the name up, once.
    pub(super) async fn find(
        target: Target,
        is_request: bool,
        env: &Environment,
        proxy: Option<&Url>,
    ) -> Result<Self, Error> {
        let upstream = Upstream::find(&target, is_request, env, proxy)?;
        let addresses = match &target.host {
            Host::Ipv4(address) => vec![(*address).into()],
            Host::Ipv6(address) => vec![(*address).into()],
            host if address::is_this_computer(host) => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
            Host::Domain(name) => match look_up(name).await {
                Ok(addresses) => addresses,
                // On some networks only the proxy can look names up.
                Err(_) if upstream.is_some() => Vec::new(),
                Err(error) => return Err(Error::Connect { url: target.to_string(), cause: error.to_string() }),
            },
        };
        Ok(Self { target, addresses, upstream, is_request })
    }

    /// Nothing is opened without its entry in the ledger.
    pub(super) async fn open(&self, env: &Environment, recorded: &Recorded) -> Result<Stream, Error> {
        let opening = async {
            match &self.upstream {
                Some(upstream) => upstream.open(self, self.is_request, env).await,
                None => connect(&self.addresses, self.target.port).await.map(Either::Left),
            }
        };
        let opened = tokio::time::timeout(CONNECT_LIMIT, opening).await.unwrap_or_else(|_| Err(late()));
        if let Err(error) = &opened {
            let host = recorded.host.clone();
            let cause = error.to_string();
            super::take_back(recorded.ledger.clone(), ledger::Unsent { unsent: recorded.id, host, bytes: 0, cause })
                .await;
        }
        opened.map_err(|error| {
            let through = self.upstream.as_ref().map(|upstream| format!("through {upstream}: ")).unwrap_or_default();
            Error::Connect { url: self.target.to_string(), cause: format!("{through}{error}") }
        })
    }

    /// If a request goes to the person's HTTP proxy and not to its server, this has the header lines for that proxy.
    pub fn proxy_headers(&self) -> Option<Vec<u8>> {
        self.upstream.as_ref().filter(|upstream| self.is_request && upstream.speaks_http()).map(Upstream::headers)
    }
}

impl Recorded {
    async fn enter(ledger: Ledger, request: ledger::Request, by: String) -> Result<Self, Error> {
        let writer = ledger.clone();
        let host = request.host.clone();
        let written = tokio::task::spawn_blocking(move || writer.record(request, ledger::Payload::Connection(&by)));
        let written = written.await.map_err(|error| Error::Ledger(error.to_string()))?;
        let id = written.map_err(|error| Error::Ledger(error.to_string()))?;
        Ok(Self { ledger, id, host, sent: Counter::default(), received: Counter::default() })
    }

    pub async fn close(self, failure: Option<String>) {
        let Self { ledger, id, host, sent, received } = self;
        let closing = ledger::Closing { closed: id, host, sent: sent.get(), received: received.get(), failure };
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || ledger.close(&closing)).await {
            tracing::warn!(%error, "a connection's counts are not in the ledger");
        }
    }
}

pub(super) async fn look_up(name: &str) -> io::Result<Vec<IpAddr>> {
    let found = tokio::time::timeout(CONNECT_LIMIT, tokio::net::lookup_host((name, 0))).await.map_err(|_| late())??;
    Ok(found.map(|address| address.ip()).collect())
}

pub(super) async fn connect(addresses: &[IpAddr], port: u16) -> io::Result<Socket> {
    if addresses.is_empty() {
        return Err(io::Error::other("the name has no address"));
    }
    let attempts = addresses.iter().zip(0..).map(|(address, rank)| {
        let attempt = async move {
            if rank > 0 {
                tokio::time::sleep(NEXT_ADDRESS * rank).await;
            }
            Socket::connect((*address, port)).await
        };
        attempt.boxed()
    });
    Ok(select_ok(attempts).await?.0)
}

fn late() -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, "no answer in time")
}
