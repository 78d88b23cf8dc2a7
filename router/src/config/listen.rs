//! Where the router listens.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

const USUAL_PORT: u16 = 4676;

#[derive(Clone, Debug, PartialEq)]
pub enum Listen {
    Tcp(SocketAddr),
    Unix(PathBuf),
}

impl Listen {
    pub fn parse(text: &str, allow_remote: bool) -> Result<Self, String> {
        let text = text.trim();
        let path = Path::new(text.strip_prefix("unix://").or(text.strip_prefix("unix:")).unwrap_or(text));
        if path.has_root() {
            return if cfg!(unix) { Ok(Self::Unix(path.into())) } else { Err("takes no socket on Windows".into()) };
        }
        let address: SocketAddr = text.replacen("localhost:", "127.0.0.1:", 1).parse().map_err(|_| {
            format!("needs an address and a port, such as \"{}\", or the absolute path of a socket", Self::default())
        })?;
        if !address.ip().to_canonical().is_loopback() && !allow_remote {
            return Err(format!(
                "is {address}, which is not loopback: other computers could reach it, unencrypted. If that is meant, \
                 set allow_remote = true"
            ));
        }
        Ok(Self::Tcp(address))
    }
}

impl Default for Listen {
    fn default() -> Self {
        Self::Tcp((Ipv4Addr::LOCALHOST, USUAL_PORT).into())
    }
}

impl fmt::Display for Listen {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(address) => address.fmt(formatter),
            Self::Unix(path) => path.display().fmt(formatter),
        }
    }
}
