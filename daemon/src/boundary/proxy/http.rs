//! The proxy's HTTP: `CONNECT`, and plain requests. A plain request is the only one on its connection, so that none can
//! follow it to a server for which it was not meant.

use std::io;

use tokio::io::AsyncWriteExt;
use url::Url;

use super::request::{Protocol, Refusal, Request, target};
use crate::io::egress;
use crate::io::relay::{Counter, Reader, Socket, Writer, read_head};

const MOST_HEADERS: usize = 200;
const LONGEST_METHOD: usize = 20;
/// These concern one hop alone.
const HOP_HEADERS: [&str; 5] = ["connection", "keep-alive", "proxy-connection", "proxy-authorization", "host"];

/// A plain request without its body.
pub struct Head {
    pub method: String,
    host: String,
    /// The path and the query, as the client wrote them.
    path: String,
    version: u8,
    /// All the lines after `Host`, and the empty one.
    headers: Vec<u8>,
}

pub async fn read(client: &mut Socket, first: u8) -> io::Result<Request> {
    let mut bytes = vec![first];
    let length = read_head(client, &mut bytes).await?;
    let early = bytes.split_off(length);
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&bytes).map_err(io::Error::other)?;
    let method = parsed.method.unwrap_or_default();
    let place = parsed.path.unwrap_or_default();
    if method == "CONNECT" {
        let (name, port) = place.rsplit_once(':').unwrap_or_default();
        return Ok(Request { target: target(name, port.parse().unwrap_or(0))?, protocol: Protocol::Connect, early });
    }
    let url = Url::parse(place).ok().filter(|url| url.scheme() == "http" && method.len() <= LONGEST_METHOD);
    let (url, (_, after_scheme)) = url
        .zip(place.split_once("://"))
        .ok_or_else(|| io::Error::other("it takes CONNECT, or a request for a whole http:// address"))?;
    let path = after_scheme.find(['/', '?']).map_or("", |at| &after_scheme[at..]);
    let upgrades = parsed.headers.iter().any(|header| header.name.eq_ignore_ascii_case("upgrade"));
    let head = Head {
        method: method.into(),
        host: egress::host(&url),
        path: if path.starts_with('/') { path.into() } else { format!("/{path}") },
        version: parsed.version.unwrap_or(1),
        headers: passed_on(parsed.headers, if upgrades { "upgrade, close" } else { "close" }),
    };
    let target = target(url.host_str().unwrap_or_default(), url.port().unwrap_or(80))?;
    Ok(Request { target, protocol: Protocol::Http(head), early })
}

impl Head {
    /// For the server, or with `proxy_headers` for the person's proxy.
    pub fn write(&self, proxy_headers: Option<Vec<u8>>) -> Vec<u8> {
        let Self { method, host, path, version, headers } = self;
        let origin = if proxy_headers.is_some() { format!("http://{host}") } else { String::new() };
        let opening = format!("{method} {origin}{path} HTTP/1.{version}\r\nHost: {host}\r\n");
        [opening.as_bytes(), &proxy_headers.unwrap_or_default(), headers].concat()
    }
}

/// Passes the answer's head on, and tells the client in it that the connection is not to be used again.
pub async fn pass_response_head(server: &mut Reader, client: &mut Writer, received: &Counter) -> io::Result<()> {
    let mut bytes = Vec::new();
    loop {
        let length = read_head(server, &mut bytes).await?;
        let head: Vec<u8> = bytes.drain(..length).collect();
        received.add(length);
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut parsed = httparse::Response::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;
        let code = parsed.code.unwrap_or_default();
        if code < 200 {
            client.write_all(&head).await?;
        } else {
            let status_line = head.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
            client.write_all(&[status_line, &passed_on(parsed.headers, "close")].concat()).await?;
        }
        // Any other code below 200 is followed by the real answer.
        if code == 101 || code >= 200 {
            received.add(bytes.len());
            return client.write_all(&bytes).await;
        }
    }
}

pub fn refusal(refusal: &Refusal) -> Vec<u8> {
    let status = match refusal {
        Refusal::Malformed(_) => "400 Bad Request",
        Refusal::Forbidden(_) => "403 Forbidden",
        Refusal::Slow(_) => "408 Request Timeout",
        Refusal::Unreachable(_) => "502 Bad Gateway",
        Refusal::Busy(_) => "503 Service Unavailable",
    };
    let body = format!("{}\n", refusal.text());
    let headers = format!("Content-Type: text/plain\r\nContent-Length: {}\r\nConnection: close", body.len());
    format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").into_bytes()
}

fn passed_on(headers: &[httparse::Header<'_>], connection: &str) -> Vec<u8> {
    let kept = headers.iter().filter(|header| !HOP_HEADERS.iter().any(|name| header.name.eq_ignore_ascii_case(name)));
    let lines = kept.flat_map(|header| [header.name.as_bytes(), b": ", header.value, b"\r\n"]);
    lines.chain([b"Connection: ", connection.as_bytes(), b"\r\n\r\n"]).flatten().copied().collect()
}
