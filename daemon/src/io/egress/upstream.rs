//! The person's own proxy, as the next stop for a command's connection. Commands never see its address or its login.

use std::fmt;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV4, SocksV5};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use rustls::pki_types::ServerName;
use system::http::trust::{self, Trust};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_rustls::client::TlsStream;
use tokio_util::either::Either;
use tower_service::Service;
use url::Url;

use super::connection::{Route, Target, connect, look_up};
use super::{Error, address, proxy_for};
use crate::io::environment::Environment;
use crate::io::relay::{LONGEST_HEAD, Stream};

const SOCKS_PORT: u16 = 1080;

pub struct Upstream(Intercept);

impl Upstream {
    /// The variables come first, and then `other`. `NO_PROXY` holds for both.
    pub fn find(
        target: &Target,
        is_request: bool,
        env: &Environment,
        other: Option<&Url>,
    ) -> Result<Option<Self>, Error> {
        let scheme = if is_request || target.port == 80 { "http" } else { "https" };
        let place = format!("{scheme}://{target}");
        let unusable = |cause: &dyn fmt::Display| Error::Setup(format!("{target} cannot be reached: {cause}."));
        let url: Url = place.parse().map_err(|error| unusable(&error))?;
        let other = other.filter(|_| !address::is_this_computer(&target.host));
        let Some((name, value)) = proxy_for(&url, env).or(other.map(|url| ("A tool's proxy setting", url.as_str())))
        else {
            return Ok(None);
        };
        let uri = place.parse().map_err(|error| unusable(&error))?;
        let sparing = |hosts: &str| Matcher::builder().all(value).no(hosts).build().intercept(&uri);
        // Otherwise a proxy of an unknown scheme would be skipped in silence.
        sparing("").ok_or_else(|| unusable(&format!("{name} is not the URL of an http, https or socks proxy")))?;
        Ok(sparing(env.get("no_proxy").or(env.get("NO_PROXY")).unwrap_or_default()).map(Self))
    }

    pub fn speaks_http(&self) -> bool {
        !self.scheme().starts_with("socks")
    }

    pub fn headers(&self) -> Vec<u8> {
        let login = self.0.basic_auth().map(|login| [b"Proxy-Authorization: ", login.as_bytes(), b"\r\n"].concat());
        login.unwrap_or_default()
    }

    /// For a request, an HTTP proxy is only connected to. Many of them open tunnels to port 443 alone.
    pub async fn open(&self, route: &Route, is_request: bool, env: &Environment) -> io::Result<Stream> {
        if !self.speaks_http() {
            return self.through_socks(route).await;
        }
        let socket = connect(&look_up(self.host()).await?, self.port()).await?;
        let mut stream = if self.scheme() == "https" {
            Either::Right(encrypt(socket, self.host(), env).await?)
        } else {
            Either::Left(socket)
        };
        if !is_request {
            self.tunnel(&mut stream, &route.target).await?;
        }
        Ok(stream)
    }

    async fn tunnel(&self, stream: &mut Stream, target: &Target) -> io::Result<()> {
        let opening = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n");
        stream.write_all(&[opening.as_bytes(), &self.headers(), b"\r\n"].concat()).await?;
        stream.flush().await?;
        // It is read byte by byte, as what follows it is the server's.
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") && head.len() < LONGEST_HEAD {
            head.push(stream.read_u8().await?);
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut answer = httparse::Response::new(&mut headers);
        answer.parse(&head).map_err(io::Error::other)?;
        match answer.code.unwrap_or_default() {
            200..300 => Ok(()),
            code => Err(io::Error::other(format!("it answered {code} {:.80}", answer.reason.unwrap_or_default()))),
        }
    }

    async fn through_socks(&self, route: &Route) -> io::Result<Stream> {
        let proxy = format!("http://{}:{}", self.0.uri().host().unwrap_or_default(), self.port());
        let proxy = proxy.parse().map_err(io::Error::other)?;
        // With `socks4` and `socks5` the person asks for names to be looked up here.
        let address =
            route.addresses.iter().min_by_key(|it| it.is_ipv6()).filter(|_| self.scheme().ends_with(['4', '5']));
        let place = address.map_or(route.target.to_string(), |it| SocketAddr::new(*it, route.target.port).to_string());
        let place = format!("http://{place}").parse().map_err(io::Error::other)?;
        let socket = if self.scheme().starts_with("socks4") {
            SocksV4::new(proxy, HttpConnector::new()).call(place).await
        } else {
            let mut socks = SocksV5::new(proxy, HttpConnector::new());
            if let Some((user, password)) = self.0.raw_auth() {
                socks = socks.with_auth(user.into(), password.into());
            }
            socks.call(place).await
        };
        Ok(Either::Left(socket.map_err(io::Error::other)?.into_inner()))
    }

    fn scheme(&self) -> &str {
        self.0.uri().scheme_str().unwrap_or("http")
    }

    fn host(&self) -> &str {
        self.0.uri().host().unwrap_or_default().trim_matches(['[', ']'])
    }

    fn port(&self) -> u16 {
        self.0.uri().port_u16().unwrap_or(match self.scheme() {
            "http" => 80,
            "https" => 443,
            _ => SOCKS_PORT,
        })
    }
}

/// Begins TLS, for HTTP/1.1.
pub async fn encrypt<S: AsyncRead + AsyncWrite + Unpin>(
    stream: S,
    host: &str,
    env: &Environment,
) -> io::Result<Box<TlsStream<S>>> {
    let env = env.clone();
    let config = tokio::task::spawn_blocking(move || trust::config(Some(&Trust::of(&env)))).await?;
    let mut config = config.map_err(|error| io::Error::other(error.0))?;
    config.alpn_protocols.clear();
    let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned()).map_err(io::Error::other)?;
    Ok(Box::new(tokio_rustls::TlsConnector::from(Arc::new(config)).connect(name, stream).await?))
}

impl fmt::Display for Upstream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the user's proxy {}:{}", self.host(), self.port())
    }
}
