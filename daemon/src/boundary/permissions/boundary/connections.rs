//! Judges the connections that sandboxed commands ask their proxy for.

use std::collections::BTreeSet;

use base::policy::{REGISTRIES, Rule, Ruling};
use base::registries::{Configured, USUAL};
use session_store::record::{Access, Mode};
use url::Host;

use super::denied::doubt;
use super::{Boundary, Verdict, ask, denied};
use crate::boundary::proxy::Wanted;
use crate::io::egress::{Target, address};

pub struct Connection<'a> {
    /// The command line that makes it.
    pub line: &'a str,
    pub wanted: &'a Wanted,
    pub configured: &'a Configured,
}

impl Connection<'_> {
    /// The hosts that an answer with these rules would cover, if they are the package registries.
    pub fn registries(&self, rules: &[String]) -> Vec<String> {
        if rules != [all_registries().to_string()] {
            return Vec::new();
        }
        let mirrors = self.configured.mirrors.iter().filter_map(target).map(|mirror| mirror.short());
        mirrors.chain(USUAL.iter().map(ToString::to_string)).collect()
    }
}

impl Boundary {
    /// A private place is allowed only by a rule that names it exactly, or as a mirror that the person has set up.
    pub fn connection(&self, connection: &Connection<'_>) -> Verdict {
        let Connection { line, wanted, configured } = *connection;
        let Wanted { target, private, .. } = wanted;
        let host = target.host.to_string();
        let port = target.port;
        let place = private.as_ref().map(Host::to_string);
        let is_mirror = configured.mirrors.contains(&(host.clone(), port));
        let is_registry = is_mirror || USUAL.contains(&host.as_str()) && matches!(port, 80 | 443);
        let denial = |name: &String| self.rules.denies_connection(name, port, is_registry);
        if let Some(rule) = denial(&host).or_else(|| place.as_ref().and_then(denial)) {
            return denied(rule);
        }
        let mut unusable = self.rules.deny.iter().filter_map(Rule::unusable);
        let unusable = unusable.find(|it| matches!(*it.rule, Rule::Host(_) | Rule::Fetch(_)));
        match (self.command_ruling(line, Access::Network), unusable) {
            (Ruling::Denied(rule), _) => return denied(&rule),
            (Ruling::Unclear, _) => {
                return ask("There is no telling whether a deny rule covers this command.", Vec::new());
            }
            (_, Some(unusable)) => return ask(doubt(unusable), Vec::new()),
            (Ruling::Allowed, None) if wanted.is_own() => return Verdict::Allow,
            (Ruling::Allowed | Ruling::Open(_), None) => {}
        }
        match place.filter(|_| !is_mirror) {
            _ if self.mode == Mode::Full => Verdict::Allow,
            Some(place) if self.rules.names_connection(&place, port) => Verdict::Allow,
            Some(place) => {
                let rule = Rule::Host(format!("{place}:{port}"));
                let what = if place == host { place } else { format!("{host} leads to {place}, which") };
                ask(format!("{what} is on this computer or a private network."), vec![rule])
            }
            None if self.rules.allows_connection(&host, port) => Verdict::Allow,
            None if is_registry && self.rules.allows_registries() => Verdict::Allow,
            None if is_registry => ask("It connects to a package registry.", vec![all_registries()]),
            None => ask("It can send this host whatever it can read.", vec![Rule::Host(target.short())]),
        }
    }

    /// Where the person's package managers download from.
    pub fn configured_registries(&self) -> Configured {
        let paths = self.paths();
        let variables: Vec<_> = self.env.iter().collect();
        Configured::read(&variables, paths.user.as_deref(), &paths.project.root, &paths.writable)
    }

    /// The ports of the person's loopback that a rule or a tool's settings name. Programs go there without their proxy.
    pub fn local_targets(&self, configured: &Configured) -> Vec<Target> {
        let named = configured.mirrors.iter().chain(&configured.of_project).filter_map(target);
        let ruled: BTreeSet<u16> = self.rules.local_ports().collect();
        let ruled = ruled.into_iter().map(|port| Target { host: Host::Domain("localhost".into()), port });
        named.filter(|target| address::is_this_computer(&target.host)).chain(ruled).collect()
    }
}

fn all_registries() -> Rule {
    Rule::Host(REGISTRIES.into())
}

fn target((host, port): &(String, u16)) -> Option<Target> {
    Some(Target { host: Host::parse(host).ok()?, port: *port })
}
