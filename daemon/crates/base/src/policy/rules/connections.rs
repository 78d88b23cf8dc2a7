//! What the rules say of a command's connection through the proxy.

use super::super::pattern::{self, HostPattern};
use super::super::{REGISTRIES, Rule};
use super::Rules;

/// These are one and the same to a rule.
const THIS_COMPUTER: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

impl Rules {
    pub fn denies_connection(&self, host: &str, port: u16, is_registry: bool) -> Option<&Rule> {
        self.deny.iter().find(|rule| {
            is_registry && is_for_registries(rule)
                || patterns(rule).iter().any(|it| covers(it, host, port))
                || names_for_both(rule, host, Some(port))
        })
    }

    pub fn allows_connection(&self, host: &str, port: u16) -> bool {
        self.allow.iter().flat_map(patterns).any(|it| covers(&it, host, port))
    }

    /// Whether an allow rule has this very host, and no star in its place.
    pub fn names_connection(&self, host: &str, port: u16) -> bool {
        self.allow.iter().flat_map(patterns).any(|it| !it.subdomains && !it.name.is_empty() && covers(&it, host, port))
    }

    pub fn allows_registries(&self) -> bool {
        self.allow.iter().any(is_for_registries)
    }

    /// The ports of this computer that allow rules name.
    pub fn local_ports(&self) -> impl Iterator<Item = u16> {
        self.allow.iter().flat_map(patterns).filter(|it| THIS_COMPUTER.contains(&&*it.name)).filter_map(|it| it.port)
    }
}

/// Whoever denies a host by name means to keep both `fetch_url` and commands from it.
pub(super) fn names_for_both(denial: &Rule, host: &str, port: Option<u16>) -> bool {
    let (Rule::Fetch(written) | Rule::Host(written)) = denial else { return false };
    pattern::hosts(written).iter().flatten().any(|it| !it.name.is_empty() && it.covers(host, port))
}

fn is_for_registries(rule: &Rule) -> bool {
    matches!(rule, Rule::Host(written) if written == REGISTRIES)
}

fn patterns(rule: &Rule) -> Vec<HostPattern> {
    if let Rule::Host(written) = rule { pattern::hosts(written).unwrap_or_default() } else { Vec::new() }
}

fn covers(pattern: &HostPattern, host: &str, port: u16) -> bool {
    let names = if THIS_COMPUTER.contains(&host) { &THIS_COMPUTER[..] } else { &[host] };
    names.iter().any(|name| pattern.covers(name, Some(port)))
}
