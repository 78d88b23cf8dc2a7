//! What a client asks of the proxy, in whichever protocol, and how it is told yes or no.

use std::time::Duration;

use base::policy::is_name_character;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use url::Host;

use super::{http, socks};
use crate::io::egress::Target;
use crate::io::relay::Socket;

/// How long a client has to say what it wants.
const REQUEST_LIMIT: Duration = Duration::from_secs(10);
/// How long a refused client is listened to. Closing with its bytes unread would throw the refusal away.
const PARTING: Duration = Duration::from_secs(1);
const LONGEST_NAME: usize = 253;

pub struct Request {
    pub target: Target,
    pub protocol: Protocol,
    /// What the client has sent behind its request.
    pub early: Vec<u8>,
}

pub enum Protocol {
    Connect,
    Http(http::Head),
    Socks,
    /// The client knows of no proxy.
    Direct,
}

/// Each holds a sentence.
pub enum Refusal {
    Malformed(String),
    Slow(String),
    Busy(String),
    Forbidden(String),
    Unreachable(String),
}

impl Request {
    pub fn direct(target: Target) -> Self {
        Self { target, protocol: Protocol::Direct, early: Vec::new() }
    }

    /// None if the client leaves without a word. A refusal comes with the protocol in which to say it.
    pub async fn read(client: &mut Socket) -> Result<Option<Self>, (Protocol, Refusal)> {
        let mut protocol = Protocol::Connect;
        let reading = async {
            match client.read_u8().await {
                Err(_) => Ok(None),
                Ok(socks::VERSION) => {
                    protocol = Protocol::Socks;
                    socks::read(client).await.map(Some)
                }
                Ok(first) if first.is_ascii_uppercase() => http::read(client, first).await.map(Some),
                Ok(_) => Err(std::io::Error::other("it is neither HTTP nor SOCKS5")),
            }
        };
        let refusal = match tokio::time::timeout(REQUEST_LIMIT, reading).await {
            Ok(Ok(request)) => return Ok(request),
            Ok(Err(cause)) => Refusal::Malformed(format!("The sandbox's proxy refused a request: {cause}.")),
            Err(_) => {
                let seconds = REQUEST_LIMIT.as_secs();
                Refusal::Slow(format!("The sandbox's proxy closed a connection that sent no request in {seconds} s."))
            }
        };
        Err((protocol, refusal))
    }
}

/// What is accepted here can stand in a question, a rule and a header as it is.
pub fn target(name: &str, port: u16) -> std::io::Result<Target> {
    let is_sound = |host: &Host| match host {
        Host::Domain(name) => name.split('.').all(|label| !label.is_empty() && label.chars().all(is_name_character)),
        _ => true,
    };
    let name = name.strip_suffix('.').unwrap_or(name);
    let host = match name.parse() {
        Ok(address) => Some(Host::Ipv6(address)),
        Err(_) => Host::parse(name).ok().filter(|host| name.len() <= LONGEST_NAME && is_sound(host)),
    };
    let host = host.filter(|_| port != 0).ok_or_else(|| std::io::Error::other("it names no valid host and port"))?;
    Ok(Target { host, port })
}

/// Refuses a client without reading its request.
pub async fn turn_away(mut client: Socket, cause: &str) {
    let is_socks = matches!(tokio::time::timeout(PARTING, client.read_u8()).await, Ok(Ok(socks::VERSION)));
    let refusal = if is_socks { socks::NO_METHOD.to_vec() } else { http::refusal(&Refusal::Busy(cause.into())) };
    part(client, &refusal).await;
}

async fn part(mut client: Socket, last_words: &[u8]) {
    let parting = async {
        client.write_all(last_words).await?;
        client.shutdown().await?;
        tokio::io::copy(&mut client, &mut tokio::io::sink()).await
    };
    // Whether the client has listened makes no difference.
    tokio::time::timeout(PARTING, parting).await.ok();
}

impl Protocol {
    /// For the ledger.
    pub fn name(&self) -> &str {
        match self {
            Self::Connect => "CONNECT",
            Self::Http(head) => &head.method,
            Self::Socks => "SOCKS5",
            Self::Direct => "TCP",
        }
    }

    pub fn success(&self) -> &'static [u8] {
        match self {
            Self::Connect => b"HTTP/1.1 200 Connection established\r\n\r\n",
            Self::Socks => &socks::SUCCESS,
            Self::Http(_) | Self::Direct => &[],
        }
    }

    pub async fn refuse(&self, client: Socket, refusal: &Refusal) {
        match self {
            Self::Connect | Self::Http(_) => part(client, &http::refusal(refusal)).await,
            Self::Socks => part(client, &socks::refusal(refusal)).await,
            Self::Direct => {}
        }
    }
}

impl Refusal {
    pub fn text(&self) -> &str {
        let (Self::Malformed(text)
        | Self::Slow(text)
        | Self::Busy(text)
        | Self::Forbidden(text)
        | Self::Unreachable(text)) = self;
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::egress::address::is_private;

    #[test]
    fn a_target_has_one_spelling_by_which_it_is_judged() {
        for (written, shown, private) in [
            ("Docs.Test.", "docs.test", false),
            ("bücher.test", "xn--bcher-kva.test", false),
            ("0x7f.1", "127.0.0.1", true),
            ("2852039166", "169.254.169.254", true),
            ("::1", "[::1]", true),
            ("[::ffff:10.0.0.1]", "[::ffff:a00:1]", true),
        ] {
            let host = target(written, 443).unwrap().host;
            assert_eq!((host.to_string().as_str(), is_private(&host)), (shown, private), "{written}");
        }
    }

    #[test]
    fn what_could_pass_for_something_else_is_no_target() {
        let long = "a.".repeat(130) + "test";
        for name in ["", "*.test", "a..test", "a.test\r\nX: y", "a b", "me@a.test", "a.test)", "a,b", "a.test/", &long]
        {
            assert!(target(name, 443).is_err(), "{name:?}");
        }
        assert!(target("a.test", 0).is_err());
    }
}
