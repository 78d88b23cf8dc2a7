//! The command line.

use std::net::SocketAddr;
use std::time::Duration;

use clap::{Parser, value_parser};
use url::{Host, Url};

pub const MIB: i64 = 1024 * 1024;

/// Passes encrypted messages between the devices of a Horon account. It prints its URL once it is ready.
#[derive(Parser)]
#[command(version)]
pub struct Options {
    /// The URL of the account service, whose keys sign the tokens
    #[arg(long, value_name = "URL", value_parser = issuer)]
    pub issuer: String,
    /// Where devices reach it, in plain HTTP. Port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8790")]
    pub listen: SocketAddr,
    /// An SQLite file, or a postgres:// URL that several nodes can share
    #[arg(long, value_name = "FILE|URL", default_value = "horon-relay.db")]
    #[arg(env = "HORON_RELAY_DATABASE", hide_env_values = true)]
    pub database: String,
    /// Where to serve /health and /metrics. Without it they are not served
    #[arg(long, value_name = "ADDRESS")]
    pub monitor: Option<SocketAddr>,
    /// How often devices send a ping
    #[arg(long, value_name = "TIME", default_value = "25s", value_parser = span)]
    pub heartbeat: Duration,
    /// How long a node may be out of touch with the database before its devices count as offline
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = span)]
    pub lease: Duration,
    /// How often the issuer's keys are fetched again
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = span)]
    pub key_refresh: Duration,
    /// How long a message waits for its recipient
    #[arg(long, value_name = "TIME", default_value = "7d", value_parser = span)]
    pub max_age: Duration,
    /// How much may wait for one device
    #[arg(long, value_name = "MIB", default_value_t = 16, value_parser = value_parser!(i64).range(8..=65_536))]
    pub device_queue: i64,
    /// How much may wait for all devices of an account
    #[arg(long, value_name = "MIB", default_value_t = 64, value_parser = value_parser!(i64).range(8..=65_536))]
    pub account_queue: i64,
    /// How much may wait for all accounts together
    #[arg(long, value_name = "MIB", default_value_t = 4096, value_parser = value_parser!(i64).range(1..=1 << 30))]
    pub max_log: i64,
    /// How much an account may send to this node in a second
    #[arg(long, value_name = "MIB", default_value_t = 4, value_parser = value_parser!(i64).range(1..=65_536))]
    pub send_rate: i64,
    /// How many devices an account may have
    #[arg(long, value_name = "COUNT", default_value_t = 50, value_parser = value_parser!(u32).range(1..=1000))]
    pub max_devices: u32,
    /// How often in a minute an account may connect to this node
    #[arg(long, value_name = "COUNT", default_value_t = 120, value_parser = value_parser!(u32).range(1..))]
    pub max_hellos: u32,
    /// How many devices this node holds
    #[arg(long, value_name = "COUNT", default_value_t = 50_000, value_parser = value_parser!(u32).range(1..=10_000_000))]
    pub max_connections: u32,
    /// How many other connections it holds. One more closes the oldest
    #[arg(long, value_name = "COUNT", default_value_t = 2000, value_parser = value_parser!(u32).range(1..))]
    pub max_unauthenticated: u32,
}

impl Options {
    /// How long a device may neither send nor read.
    pub fn silence(&self) -> Duration {
        self.heartbeat * 5 / 2
    }

    /// How often the lease is renewed and old rows are deleted.
    pub fn tick(&self) -> Duration {
        self.lease / 5
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Whether nobody on the network can change what is fetched from it.
pub fn is_secure(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

fn issuer(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(text).map_err(|_| "write a URL such as https://horon.example.com")?;
    if !is_secure(&url) {
        return Err("the issuer needs https, unless it is on this computer");
    }
    if url.path() != "/" || url.query().is_some() {
        return Err("the issuer is an origin, so leave out the path");
    }
    Ok(url.origin().ascii_serialization())
}

fn span(text: &str) -> Result<Duration, &'static str> {
    const UNITS: [(&str, u64); 5] = [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000)];
    let read = |(unit, millis): &(&str, u64)| Some(u64::from(text.strip_suffix(unit)?.parse::<u16>().ok()?) * millis);
    let millis = UNITS.iter().find_map(read).filter(|&millis| millis >= 10);
    millis.map(Duration::from_millis).ok_or("write a whole number up to 65535 and ms, s, m, h or d, for at least 10ms")
}
