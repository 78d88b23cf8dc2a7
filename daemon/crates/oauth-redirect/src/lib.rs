//! The loopback port to which a browser comes back from a sign-in. It is open only meanwhile, in the program that the
//! person is using, and never in the daemon.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use url::Url;

/// How long a person has to sign in.
pub const PATIENCE: Duration = Duration::from_secs(10 * 60);
/// A browser sends the cookies of every program that has ever served on `localhost`.
const HEAD_BYTES: u64 = 256 << 10;

pub struct Listener {
    v4: TcpListener,
    /// A browser may try this one first for `localhost`, so no other program must have it.
    v6: Option<TcpListener>,
    url: Url,
}

impl Listener {
    /// `host` is `localhost` or `127.0.0.1`, and the port 0 stands for any.
    pub async fn open(host: &str, port: u16, path: &str) -> io::Result<Self> {
        let v4 = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let bound = v4.local_addr()?.port();
        let v6 = match host {
            "localhost" => match TcpListener::bind((Ipv6Addr::LOCALHOST, bound)).await {
                Err(error) if error.kind() == ErrorKind::AddrInUse && port != 0 => return Err(error),
                Err(error) if error.kind() == ErrorKind::AddrInUse => return Box::pin(Self::open(host, 0, path)).await,
                // Not every computer has IPv6.
                listener => listener.ok(),
            },
            _ => None,
        };
        Ok(Self { v4, v6, url: format!("http://{host}:{bound}/{path}").parse().map_err(io::Error::other)? })
    }

    /// For an MCP server's sign-in: at the port that the daemon asks for if that is free, else at any.
    pub async fn preferring(port: Option<u16>) -> io::Result<Self> {
        match Self::open("localhost", port.unwrap_or(0), "callback").await {
            Err(_) if port.is_some() => Self::open("localhost", 0, "callback").await,
            opened => opened,
        }
    }

    /// Where the browser is to be sent back to.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Waits for the browser that was sent to `start`, and gives the address at which it arrived. Any page can call
    /// this port, so a request that is no [answer](is_answer) changes nothing.
    pub async fn wait(&self, start: &Url) -> io::Result<Url> {
        let mut visits = JoinSet::new();
        let wait = async {
            loop {
                let (socket, _) = tokio::select! {
                    accepted = self.v4.accept() => accepted?,
                    Some(accepted) = async { Some(self.v6.as_ref()?.accept().await) } => accepted?,
                    Some(visited) = visits.join_next() => match visited {
                        Ok(Some(arrived)) => return Ok(arrived),
                        _ => continue,
                    },
                };
                visits.spawn(visit(socket, self.url.clone(), start.clone()));
            }
        };
        let late = |_| io::Error::new(ErrorKind::TimedOut, "Nobody signed in within ten minutes. Try again.");
        tokio::time::timeout(PATIENCE, wait).await.map_err(late)?
    }
}

/// Whether `arrived` ends the sign-in that began at `start`: it has the same `state`, if that has one, and an outcome.
pub fn is_answer(start: &Url, arrived: &Url) -> bool {
    let has_outcome = parameter(arrived, "code").or(parameter(arrived, "error")).is_some();
    has_outcome && parameter(start, "state").is_none_or(|state| parameter(arrived, "state") == Some(state))
}

pub fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

async fn visit(mut socket: impl AsyncRead + AsyncWrite + Unpin, own: Url, start: Url) -> Option<Url> {
    let target = read_target(&mut socket).await?;
    let is_awaited = |url: &Url| url.origin() == own.origin() && url.path() == own.path() && is_answer(&start, url);
    let arrived = own.join(&target).ok().filter(is_awaited);
    let (status, text) = match &arrived {
        Some(url) if parameter(url, "error").is_some() => ("200 OK", "The sign-in did not succeed. Horon says why."),
        Some(_) => ("200 OK", "You can close this page, and go back to Horon."),
        None => ("400 Bad Request", "This is not the sign-in that Horon waits for."),
    };
    let head = "content-type: text/plain; charset=utf-8\r\ncache-control: no-store\r\nconnection: close";
    let page = format!("HTTP/1.1 {status}\r\n{head}\r\ncontent-length: {}\r\n\r\n{text}", text.len());
    // The outcome counts whether or not the browser stays for the page.
    socket.write_all(page.as_bytes()).await.ok();
    arrived
}

/// The path and query of a request.
async fn read_target(socket: impl AsyncRead + Unpin) -> Option<String> {
    let mut socket = socket.take(HEAD_BYTES);
    let mut head = Vec::new();
    while socket.read_buf(&mut head).await.ok()? > 0 {
        let mut headers = [httparse::EMPTY_HEADER; 100];
        let mut request = httparse::Request::new(&mut headers);
        if request.parse(&head).ok()?.is_complete() {
            return request.path.map(str::to_owned);
        }
    }
    None
}
