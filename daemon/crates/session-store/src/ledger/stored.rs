//! The lines of `ledger.jsonl`, and putting a request together again from the chain of lines that it rests on.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::delta::{Delta, Run};
use super::{Connection, Entry};
use crate::codec::LARGE;
use crate::lines::{Lines, Numbered, Piece, pieces};
use crate::{Blobs, Result};

/// Lines are fetched in spans of so many ids.
const SPAN: u64 = 32;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Stored {
    pub id: u64,
    pub time: u64,
    pub purpose: String,
    pub method: String,
    pub url: String,
    pub host: String,
    pub bytes: u64,
    pub sha256: String,
    /// The entry that the deltas copy from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<u64>,
    #[serde(default, skip_serializing_if = "Delta::is_empty")]
    pub files: Delta<String>,
    #[serde(default, skip_serializing_if = "Delta::is_empty")]
    pub secrets: Delta<String>,
    /// Left out where only the hash is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<StoredBody>,
    /// The command whose connection this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Whether the host was known to be a router.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub router: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredBody {
    /// Where it differs from the previous body of its purpose.
    pub changed: (u64, u64),
    steps: Vec<Run>,
    /// The new bytes are here if they are a short text, else in `blob`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    blob: Option<String>,
}

impl Numbered for Stored {
    const OPENING: &'static str = "{\"id\":";

    fn number(&self) -> u64 {
        self.id
    }
}

impl StoredBody {
    pub fn new(Delta { steps, new }: Delta<u8>, changed: Range<usize>, blobs: &Blobs) -> Result<Self> {
        let (text, blob) = match String::from_utf8(new) {
            Ok(text) if text.len() < 4 * LARGE => (text, None),
            Ok(text) => (String::new(), Some(blobs.put(text.as_bytes())?)),
            Err(binary) => (String::new(), Some(blobs.put(binary.as_bytes())?)),
        };
        Ok(Self { changed: (changed.start as u64, changed.end as u64), steps, text, blob })
    }

    pub fn delta(&self, blobs: &Blobs) -> Result<Delta<u8>> {
        let new = match &self.blob {
            Some(name) => blobs.get_unverified(name)?,
            None => self.text.clone().into_bytes(),
        };
        Ok(Delta { steps: self.steps.clone(), new })
    }
}

impl Stored {
    /// About how many bytes it takes to read this entry.
    pub fn weight(&self) -> u64 {
        let steps = self.body.iter().flat_map(|body| &body.steps);
        256 + steps.map(|step| if let Run::Take(len) = step { *len as u64 } else { 0 }).fold(0, u64::saturating_add)
    }
}

/// The lists of the latest entry of a chain.
#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    pub files: Vec<String>,
    pub secrets: Vec<String>,
}

impl Names {
    /// Moves on to the next entry. If a link of the chain is lost, what remains are the names that it adds.
    pub fn apply(&mut self, stored: &Stored) {
        for (names, delta) in [(&mut self.files, &stored.files), (&mut self.secrets, &stored.secrets)] {
            if delta.apply(names).is_none() {
                names.clone_from(&delta.new);
            }
        }
    }

    pub fn entry(&self, stored: &Stored) -> Entry {
        Entry {
            id: stored.id,
            time: stored.time,
            purpose: stored.purpose.clone(),
            method: stored.method.clone(),
            url: stored.url.clone(),
            host: stored.host.clone(),
            bytes: stored.bytes,
            files: self.files.clone(),
            secrets: self.secrets.clone(),
            connection: stored.command.clone().map(|command| Connection { command, ..Connection::default() }),
            router: stored.router,
            sent_to: None,
            unsent: None,
        }
    }
}

/// The entries with these ids and all that they rest on, as far as they can be read.
pub(super) fn with_bases(lines: &mut Lines, ids: Range<u64>) -> io::Result<BTreeMap<u64, Stored>> {
    let mut found = read(lines, ids.clone())?;
    let mut wanted: BTreeSet<_> =
        found.values().filter_map(|stored| stored.base).filter(|id| *id < ids.start).collect();
    let mut near = BTreeMap::new();
    let mut near_start = ids.start;
    while let Some(id) = wanted.pop_last() {
        if id < near_start {
            near_start = id.saturating_sub(SPAN);
            near = read(lines, near_start..id + 1)?;
        }
        if let Some(stored) = near.remove(&id) {
            wanted.extend(stored.base.filter(|base| *base < id));
            found.insert(id, stored);
        }
    }
    Ok(found)
}

fn read(lines: &mut Lines, ids: Range<u64>) -> io::Result<BTreeMap<u64, Stored>> {
    let mut found = BTreeMap::new();
    lines.seek_before::<Stored>(ids.start)?;
    while let Some(line) = lines.next_line()? {
        for piece in pieces::<Stored>(line) {
            match piece {
                Piece::Value(stored, _) if stored.id >= ids.end => return Ok(found),
                Piece::Value(stored, _) if stored.id >= ids.start => drop(found.insert(stored.id, stored)),
                _ => {}
            }
        }
    }
    Ok(found)
}
