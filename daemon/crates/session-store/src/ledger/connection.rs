//! A command's connection has two lines in the ledger: its entry, written before it opens, and one that closes it.

use std::collections::HashMap;
use std::io;

use serde::{Deserialize, Serialize};

use super::Entry;
use super::stored::Stored;
use crate::lines::Lines;

const OPENING: &[u8] = b"{\"closed\":";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Connection {
    pub command: String,
    /// It is None until the connection is closed, and stays so after a crash.
    pub received: Option<u64>,
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Closing {
    /// The id of the connection's entry.
    pub closed: u64,
    pub host: String,
    pub sent: u64,
    pub received: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl Closing {
    pub(super) fn of(line: &[u8]) -> Option<Self> {
        line.starts_with(OPENING).then(|| serde_json::from_slice(line).ok())?
    }
}

/// Gives the connections among the entries what their closing lines say.
pub(super) fn add_counts(lines: &mut Lines, entries: &mut [Entry]) -> io::Result<()> {
    let connections = entries.iter_mut().filter(|entry| entry.connection.is_some());
    let mut open: HashMap<u64, &mut Entry> = connections.map(|entry| (entry.id, entry)).collect();
    let Some(first) = open.keys().min().copied() else { return Ok(()) };
    lines.seek_before::<Stored>(first)?;
    while let Some(line) = lines.next_line()?.filter(|_| !open.is_empty()) {
        if let Some(closing) = Closing::of(line)
            && let Some(Entry { bytes, connection: Some(connection), .. }) = open.remove(&closing.closed)
        {
            *bytes = closing.sent;
            connection.received = Some(closing.received);
            connection.failure = closing.failure;
        }
    }
    Ok(())
}
