//! Hints for what a command could not reach: the network, a port, another process, and the person's keys and sockets.

use base::policy::named_words;

use super::{Line, Ran, runs};
use crate::boundary::sandbox::confinement::Report;
use crate::boundary::sandbox::{HAS_NAMESPACES, Reach};
use crate::io::ports::listening;

/// The sandbox has no name server and no route, so any program that goes around the proxy meets one of these.
const NO_NETWORK: &[&str] = &[
    "could not resolve host",
    "couldn't resolve host",
    "failure in name resolution",
    "nodename nor servname",
    "failed to lookup address",
    "getaddrinfo eai_again",
    "getaddrinfo enotfound",
    "unknownhostexception",
    "network is unreachable",
    "enetunreach",
    "dial tcp: lookup",
];
const REFUSED: &[&str] = &["connection refused", "econnrefused", "failed to connect", "couldn't connect"];
const NOT_LISTENING: &[&str] = &["listen eperm", "bind: operation not permitted"];
const SIGNING: &[&str] = &["failed to sign", "couldn't load public key", "couldn't get agent socket"];
const SSH: &[&str] = &["ssh: could not resolve", "ssh: connect to host", "permission denied (publickey"];
const SUDO: &[&str] = &["\"no new privileges\" flag", "sudo must be owned by uid 0"];
const GIT_LOGIN: &[&str] = &["could not read username"];
const REGISTRY_LOGIN: &[&str] = &["code e401", "eneedauth", "err_pnpm_fetch_401", "401 unauthorized", "status: 401"];
/// A variable that the sandbox takes away, and what a program says that misses it.
const SOCKETS: &[(&str, &[&str])] = &[
    ("SSH_AUTH_SOCK", &["connection to your authentication agent"]),
    ("DBUS_SESSION_BUS_ADDRESS", &["failed to connect to bus"]),
    ("DISPLAY", &["cannot open display", "can't open display", "missing x server", "no $display"]),
];
const PROCESS_TOOLS: &[&str] = &["kill", "pkill", "killall", "pgrep", "fuser", "lsof"];

/// What only a command outside the sandbox has.
pub fn withheld(report: &Report, ran: &Ran<'_>, lines: &[Line<'_>]) -> Option<String> {
    let says = |signs: &[&str]| lines.iter().any(|line| line.has(signs));
    let has_lost = |(variable, signs): &(&str, &[&str])| report.env.get(variable).is_some() && says(signs);
    let what = match () {
        () if says(SIGNING) => "the user's signing keys",
        () if says(SSH) => "the user's SSH keys",
        () if says(SUDO) => "sudo",
        () if says(GIT_LOGIN) => "the user's git logins",
        () if ran.failed && says(REGISTRY_LOGIN) && report.plan.has_stand_ins() => "the user's registry logins",
        () if SOCKETS.iter().any(has_lost) => "the user's agents, bus and display",
        () => return None,
    };
    Some(format!("The sandbox is without {what}. This needs access=\"full\"."))
}

pub fn explain(report: &Report, ran: &Ran<'_>, lines: &[Line<'_>]) -> Option<String> {
    let says = |signs: &[&str]| lines.iter().any(|line| line.has(signs));
    let is_process_tool = |words: &Vec<String>| runs(words, PROCESS_TOOLS);
    if HAS_NAMESPACES && ran.has_jobs && ran.failed && named_words(ran.line).iter().any(is_process_tool) {
        return Some("A command sees only its own processes. Use the job tool to look at a job or stop it.".into());
    }
    if report.reach == Reach::Whole {
        return missed_job(ran, lines);
    }
    if says(NO_NETWORK) && report.reach == Reach::Nowhere {
        return Some("It ran without a network. It has one with access=\"network\".".into());
    }
    if says(NO_NETWORK) {
        let hint = "It went around the sandbox's proxy, which is the only way out. Have it use $HTTPS_PROXY, or \
                    use access=\"network\".";
        return Some(hint.into());
    }
    if !HAS_NAMESPACES && says(NOT_LISTENING) {
        return Some("On this system a command can listen on a port only with access=\"network\".".into());
    }
    let refused = refused_ports(ran, lines);
    let outside = if refused.is_empty() { Default::default() } else { listening::outside() };
    let port = refused.into_iter().find(|port| outside.contains(port) && !(ran.job_ports)().contains_key(port))?;
    Some(format!(
        "Port {port} is served on the user's side, and the sandbox has a loopback of its own. The user can allow \
         host(localhost:{port}); or use access=\"network\"."
    ))
}

pub fn missed_job(ran: &Ran<'_>, lines: &[Line<'_>]) -> Option<String> {
    let refused = refused_ports(ran, lines);
    let served = if refused.is_empty() || !ran.has_jobs { Default::default() } else { (ran.job_ports)() };
    let (port, job) = refused.into_iter().find_map(|port| served.get_key_value(&port))?;
    Some(format!("Job {job} serves port {port} inside the sandbox. Leave access out to reach it."))
}

/// The ports that a complaint about a refused connection names. If a command fails without a word, as `curl -s` does,
/// they are those in its own addresses.
fn refused_ports(ran: &Ran<'_>, lines: &[Line<'_>]) -> Vec<u16> {
    let is_silent = ran.failed && ran.output.trim().is_empty();
    let complaints: Vec<&str> = lines.iter().filter(|line| line.has(REFUSED)).map(|line| &*line.lower).collect();
    if complaints.is_empty() && !is_silent {
        return Vec::new();
    }
    let texts = complaints.into_iter().chain([ran.line]);
    let marks = ["localhost:", "127.0.0.1:", "::1:", "[::1]:", "port ", "port="];
    let after = texts.flat_map(|text| marks.into_iter().flat_map(move |mark| text.split(mark).skip(1)));
    after.filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()).collect()
}
