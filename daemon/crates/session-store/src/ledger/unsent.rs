//! An entry is written before its request is sent. If that then never connects, a second line takes it back.

use std::collections::HashMap;
use std::io;

use serde::{Deserialize, Serialize};

use super::stored::Stored;
use super::{Entry, HostTotal};
use crate::lines::Lines;

const OPENING: &[u8] = b"{\"unsent\":";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unsent {
    /// The id of the request's entry.
    pub unsent: u64,
    pub host: String,
    /// As the entry has them.
    pub bytes: u64,
    pub cause: String,
}

impl Unsent {
    pub(super) fn of(line: &[u8]) -> Option<Self> {
        line.starts_with(OPENING).then(|| serde_json::from_slice(line).ok())?
    }

    pub(super) fn take_from(&self, hosts: &mut [HostTotal]) {
        let Some(total) = hosts.iter_mut().find(|total| total.host == self.host) else { return };
        total.requests = total.requests.saturating_sub(1);
        total.bytes = total.bytes.saturating_sub(self.bytes);
        total.unsent += 1;
    }
}

/// Tells the entries that never connected why.
pub(super) fn add_causes(lines: &mut Lines, hosts: &[HostTotal], entries: &mut [Entry]) -> io::Result<()> {
    let has_failed = |entry: &&mut Entry| hosts.iter().any(|total| total.unsent > 0 && total.host == entry.host);
    let mut open: HashMap<u64, &mut Entry> = entries.iter_mut().filter(has_failed).map(|it| (it.id, it)).collect();
    let Some(first) = open.keys().min().copied() else { return Ok(()) };
    lines.seek_before::<Stored>(first)?;
    while let Some(line) = lines.next_line()?.filter(|_| !open.is_empty()) {
        if let Some(Unsent { unsent, cause, .. }) = Unsent::of(line)
            && let Some(entry) = open.remove(&unsent)
        {
            entry.unsent = Some(cause);
        }
    }
    Ok(())
}
