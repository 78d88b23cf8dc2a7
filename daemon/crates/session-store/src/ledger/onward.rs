//! A request to a router has two lines in the ledger: its entry, written before it is sent, and one that says where the
//! router sent it on to, written when the router answers.

use std::collections::HashMap;
use std::io;

use serde::{Deserialize, Serialize};

use super::stored::Stored;
use super::{Entry, HostTotal};
use crate::lines::Lines;

const OPENING: &[u8] = b"{\"forwarded\":";
/// A host's totals are in every page, and the host chooses the names. The entries still have them all.
const MOST_TOTALS: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Onward {
    pub account: String,
    pub host: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OnwardTotal {
    pub to: Onward,
    pub requests: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Forwarding {
    /// The id of the request's entry.
    pub forwarded: u64,
    /// The router's.
    pub host: String,
    pub to: Vec<Onward>,
}

impl Forwarding {
    pub(super) fn of(line: &[u8]) -> Option<Self> {
        line.starts_with(OPENING).then(|| serde_json::from_slice(line).ok())?
    }

    pub(super) fn add_to(&self, hosts: &mut [HostTotal]) {
        let Some(router) = hosts.iter_mut().find(|total| total.host == self.host) else { return };
        router.router = true;
        for to in &self.to {
            if let Some(total) = router.sent_to.iter_mut().find(|total| total.to == *to) {
                total.requests += 1;
            } else if router.sent_to.len() < MOST_TOTALS {
                router.sent_to.push(OnwardTotal { to: to.clone(), requests: 1 });
            }
        }
    }
}

/// Tells the requests to routers among the entries where they went on to. A host that has once answered as a router
/// counts as one for all its requests, so that one without an answer does not seem to have ended there.
pub(super) fn add_onward(lines: &mut Lines, hosts: &[HostTotal], entries: &mut [Entry]) -> io::Result<()> {
    let is_router = |host: &str| hosts.iter().any(|total| total.router && total.host == host);
    let mut open = HashMap::new();
    for entry in entries.iter_mut().filter(|entry| entry.connection.is_none() && is_router(&entry.host)) {
        entry.router = true;
        open.insert(entry.id, entry);
    }
    let Some(first) = open.keys().min().copied() else { return Ok(()) };
    lines.seek_before::<Stored>(first)?;
    while let Some(line) = lines.next_line()?.filter(|_| !open.is_empty()) {
        if let Some(forwarding) = Forwarding::of(line)
            && let Some(entry) = open.remove(&forwarding.forwarded)
        {
            entry.sent_to = Some(forwarding.to);
        }
    }
    Ok(())
}
