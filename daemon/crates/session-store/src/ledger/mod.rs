//! The record of what left the machine. Each body is stored as its difference from the previous one of its purpose,
//! and comes back exactly, proven by its hash, or not at all.

mod amendment;
mod chain;
mod connection;
mod delta;
mod onward;
mod read;
mod stored;
mod totals;
mod unsent;
mod write;

use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;

pub use self::connection::{Closing, Connection};
pub use self::onward::{Forwarding, Onward, OnwardTotal};
pub use self::totals::HostTotal;
pub use self::unsent::Unsent;
pub(crate) use self::write::Writers;
use crate::disk::Stamp;
use crate::error::At;
use crate::lines::Lines;
use crate::{Blobs, Result, SessionId, Store};

pub(crate) const FILE: &str = "ledger.jsonl";

/// A request about to be sent. Nothing in it may hold a credential.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    pub purpose: String,
    pub method: String,
    pub url: String,
    pub host: String,
    /// The files whose content it carries.
    pub files: Vec<String>,
    /// The names of the secrets that were masked in it.
    pub secrets: Vec<String>,
    /// Whether the host is known to be a router. [`Ledger::forward`] adds where the request went on to.
    pub router: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Payload<'a> {
    /// The body, in any number of pieces.
    Parts(&'a [&'a [u8]]),
    /// What a program that connects by itself was told to send. It is kept as the body, and counts as no bytes.
    Description(&'a str),
    /// An upload, of which only size and hash are kept.
    HashOnly(&'a [u8]),
    /// A connection of this command. Nothing that it carries is kept, and [`Ledger::close`] adds how much that was.
    Connection(&'a str),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub id: u64,
    pub time: u64,
    pub purpose: String,
    pub method: String,
    pub url: String,
    pub host: String,
    pub bytes: u64,
    pub files: Vec<String>,
    pub secrets: Vec<String>,
    pub connection: Option<Connection>,
    pub router: bool,
    /// It is None unless a router has said where it sent the request on to.
    pub sent_to: Option<Vec<Onward>>,
    /// Why it never connected.
    pub unsent: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page {
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// Asks for the page before this one; `None` at the start.
    pub before: Option<u64>,
    /// Over the whole ledger, in the order of first use.
    pub hosts: Vec<HostTotal>,
}

/// A request as it was sent.
#[derive(Clone, Debug, PartialEq)]
pub struct Sent {
    pub entry: Entry,
    /// `None` where only the hash was kept.
    pub body: Option<Vec<u8>>,
    pub sha256: String,
    /// The bytes that differ from the previous body of this purpose.
    pub new: Range<u64>,
}

/// The ledger of a session, or the daemon's own.
#[derive(Clone, Debug)]
pub struct Ledger {
    store: Store,
    session: Option<SessionId>,
}

impl Store {
    /// A session's ledger, or with `None` the daemon's.
    pub fn ledger(&self, session: Option<&SessionId>) -> Ledger {
        Ledger { store: self.clone(), session: session.cloned() }
    }
}

impl Ledger {
    fn folder(&self) -> PathBuf {
        self.session.as_ref().map_or_else(|| self.store.home().join("ledger"), |id| self.store.folder(id))
    }

    fn path(&self) -> PathBuf {
        self.folder().join(FILE)
    }

    fn blobs(&self) -> Blobs {
        Blobs::new(&self.store, self.session.as_ref(), self.folder())
    }

    pub(crate) fn checkpoint_path(&self) -> PathBuf {
        self.session
            .as_ref()
            .map_or_else(|| self.store.cache("ledger"), |id| self.store.cache("ledgers").join(id.as_str()))
    }

    fn lines(&self, stamp: Stamp) -> Result<Lines> {
        Ok(Lines::new(File::open(self.path()).at("read", &self.path())?, stamp.len))
    }

    fn tail(&self, stamp: Stamp) -> Result<Vec<u8>> {
        self.lines(stamp)?.bytes_before(stamp.len).at("read", &self.path())
    }
}
