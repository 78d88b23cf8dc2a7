//! The proxy's SOCKS5, as RFC 1928 has it: connecting only, and without a login.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr};

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::request::{Protocol, Refusal, Request, target};
use crate::io::relay::Socket;

pub const VERSION: u8 = 5;
pub const SUCCESS: [u8; 10] = reply(0);
pub const NO_METHOD: [u8; 2] = [VERSION, 0xff];
const NO_LOGIN: u8 = 0;
const CONNECT: u8 = 1;
const IPV4: u8 = 1;
const NAME: u8 = 3;
const IPV6: u8 = 4;

/// The first byte has been read.
pub async fn read(client: &mut Socket) -> io::Result<Request> {
    if !counted(client).await?.contains(&NO_LOGIN) {
        client.write_all(&NO_METHOD).await?;
        return Err(io::Error::other("its SOCKS5 takes no login"));
    }
    client.write_all(&[VERSION, NO_LOGIN]).await?;
    let [VERSION, CONNECT, _, kind] = client.read_u32().await?.to_be_bytes() else {
        return Err(io::Error::other("its SOCKS5 only makes TCP connections"));
    };
    let name = match kind {
        IPV4 => Ipv4Addr::from_bits(client.read_u32().await?).to_string(),
        IPV6 => Ipv6Addr::from_bits(client.read_u128().await?).to_string(),
        NAME => String::from_utf8_lossy(&counted(client).await?).into_owned(),
        _ => String::new(),
    };
    Ok(Request { target: target(&name, client.read_u16().await?)?, protocol: Protocol::Socks, early: Vec::new() })
}

pub fn refusal(refusal: &Refusal) -> [u8; 10] {
    reply(match refusal {
        Refusal::Forbidden(_) => 2,
        Refusal::Unreachable(_) => 4,
        Refusal::Malformed(_) | Refusal::Slow(_) | Refusal::Busy(_) => 1,
    })
}

const fn reply(code: u8) -> [u8; 10] {
    [VERSION, code, 0, IPV4, 0, 0, 0, 0, 0, 0]
}

/// Bytes that come behind their count.
async fn counted(client: &mut Socket) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}
