//! Tells the public internet from this computer and the networks around it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

pub use system::http::is_this_computer;
use system::http::{is_loopback, proxy_for};
use url::{Host, Url};

use crate::io::environment::Environment;

/// The URL's host, if it [is private](is_private).
pub fn private_host(url: &Url) -> Option<Host> {
    url.host().map(|host| host.to_owned()).filter(is_private)
}

/// Whether its spelling alone shows a host to be private. Any other name is judged again once it is resolved.
pub fn is_private(host: &Host) -> bool {
    match *host {
        Host::Domain(_) => is_this_computer(host),
        Host::Ipv4(address) => is_private_v4(address),
        Host::Ipv6(address) => is_private_v6(address),
    }
}

/// The addresses behind a URL's name, to judge it by. There are none if it is an address itself.
pub async fn resolve(url: &Url, env: &Environment) -> std::io::Result<Vec<IpAddr>> {
    let Some(name) = url.domain() else { return Ok(Vec::new()) };
    if is_loopback(url) {
        return Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
    }
    match tokio::net::lookup_host((name, 0)).await {
        Ok(found) => Ok(found.map(|address| address.ip()).collect()),
        // On some networks only the proxy can look names up.
        Err(_) if proxy_for(url, env).is_some() => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

pub fn private_address(address: &IpAddr) -> Option<Host> {
    match *address {
        IpAddr::V4(address) => is_private_v4(address).then_some(Host::Ipv4(address)),
        IpAddr::V6(address) => is_private_v6(address).then_some(Host::Ipv6(address)),
    }
}

fn is_private_v4(address: Ipv4Addr) -> bool {
    // This network, carriers' and VPNs' shared range, protocol assignments, benchmarking, multicast and reserved.
    let special =
        matches!(address.octets(), [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]);
    special || address.is_loopback() || address.is_private() || address.is_link_local()
}

fn is_private_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // Mapped, NAT64 and 6to4 addresses stand for the IPv4 address inside.
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_private_v4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
        }
        [first, ..] => !(0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_private(host: &str) -> bool {
        private_host(&format!("http://{host}/").parse().unwrap()).is_some()
    }

    #[test]
    fn private_hosts_are_known_however_they_are_spelt() {
        let hosts = "localhost LOCALHOST. app.localhost 127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 0 10.1.2.3 \
                     172.16.0.1 172.31.255.255 192.168.0.1 169.254.0.1 100.64.0.1 100.127.0.1 192.0.0.8 198.19.0.1 \
                     224.0.0.1 255.255.255.255 a.test@10.0.0.1 [::] [::1] [fe80::1] [fd00::1] [fec0::1] [ff02::1] \
                     [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::a00:1] [64:ff9b:1::1] [2002:c0a8:1::]";
        for host in hosts.split_whitespace() {
            assert!(is_private(host), "{host}");
        }
    }

    #[test]
    fn their_neighbours_are_public() {
        let hosts = "a.test localhost.a.test 10.0.0.1.a.test 11.0.0.1 172.15.255.255 172.32.0.1 100.63.0.1 100.128.0.1 \
                     169.253.0.1 223.1.1.1 [2001:db8::1] [::ffff:203.0.113.1] [64:ff9b::cb00:7101] [2002:cb00:7101::]";
        for host in hosts.split_whitespace() {
            assert!(!is_private(host), "{host}");
        }
    }
}
