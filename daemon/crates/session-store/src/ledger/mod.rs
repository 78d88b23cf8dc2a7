//! The record of what left the machine. Each body is stored as its difference from the previous one of its purpose,
//! and comes back exactly, proven by its hash, or not at all.

mod chain;
mod connection;
mod delta;
mod onward;
mod stored;
mod unsent;

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use self::chain::Chain;
pub use self::connection::{Closing, Connection};
pub use self::onward::{Forwarding, Onward, OnwardTotal};
use self::stored::{Names, Stored, StoredBody};
pub use self::unsent::Unsent;
use crate::checkpoint::{self, Checkpoint};
use crate::disk::{self, Stamp};
use crate::error::At;
use crate::lines::{Lines, Piece, pieces};
use crate::{Blobs, Error, Result, SessionId, Store, codec};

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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HostTotal {
    pub host: String,
    /// Those that connected, or are still to.
    pub requests: u64,
    #[serde(default)]
    pub unsent: u64,
    pub bytes: u64,
    #[serde(default)]
    pub router: bool,
    #[serde(default)]
    pub sent_to: Vec<OnwardTotal>,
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

/// What is in memory of the ledgers that are being written.
#[derive(Default)]
pub(crate) struct Ledgers(Mutex<HashMap<Option<SessionId>, Arc<Mutex<Writer>>>>);

#[derive(Default)]
struct Writer {
    /// The file's, as far as `totals` goes.
    stamp: Stamp,
    /// Whether the file is known to end with a whole line.
    sealed: bool,
    totals: Totals,
    chains: HashMap<String, Chain>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Totals {
    last_id: u64,
    hosts: Vec<HostTotal>,
    /// For each purpose, the last entry with a body.
    latest: BTreeMap<String, u64>,
}

impl Totals {
    fn add(&mut self, stored: &Stored) {
        self.last_id = self.last_id.max(stored.id);
        if stored.body.is_some() {
            self.latest.insert(stored.purpose.clone(), stored.id);
        }
        let place = self.hosts.iter().position(|total| total.host == stored.host).unwrap_or(self.hosts.len());
        if place == self.hosts.len() {
            self.hosts.push(HostTotal { host: stored.host.clone(), ..HostTotal::default() });
        }
        let total = &mut self.hosts[place];
        total.requests += 1;
        total.bytes = total.bytes.saturating_add(stored.bytes);
        total.router |= stored.router;
    }

    fn close(&mut self, closing: &Closing) {
        if let Some(total) = self.hosts.iter_mut().find(|total| total.host == closing.host) {
            total.bytes = total.bytes.saturating_add(closing.sent);
        }
    }
}

impl Ledgers {
    /// One that is in use stays, or it could get a second writer.
    pub fn release(&self, id: &SessionId) {
        let (mut writers, key) = (self.0.lock(), Some(id.clone()));
        if writers.get(&key).is_some_and(|writer| Arc::strong_count(writer) == 1) {
            writers.remove(&key);
        }
    }
}

impl Store {
    /// A session's ledger, or with `None` the daemon's.
    pub fn ledger(&self, session: Option<&SessionId>) -> Ledger {
        Ledger { store: self.clone(), session: session.cloned() }
    }
}

impl Ledger {
    /// Returns the entry's id. A request for which this fails must not be sent.
    pub fn record(&self, request: Request, payload: Payload<'_>) -> Result<u64> {
        let writer = self.writer();
        let writer = &mut *writer.lock();
        let file = self.open_current(writer)?;
        let blobs = self.blobs();
        // Until the line is written the chain is out of the writer, so that after a failure it is read anew.
        let mut chain = match payload {
            Payload::Parts(_) | Payload::Description(_) => self.take_chain(writer, &request.purpose),
            Payload::HashOnly(_) | Payload::Connection(_) => Chain::default(),
        };
        let (bytes, sha256, body) = match payload {
            Payload::HashOnly(bytes) => (bytes.len(), base::files::sha256(bytes), None),
            Payload::Connection(_) => (0, String::new(), None),
            Payload::Description(text) => {
                let (delta, changed) = chain.advance(&[text.as_bytes()]);
                (0, chain.sha256(), Some(StoredBody::new(delta, changed, &blobs)?))
            }
            Payload::Parts(parts) => {
                let (delta, changed) = chain.advance(parts);
                (chain.body.len(), chain.sha256(), Some(StoredBody::new(delta, changed, &blobs)?))
            }
        };
        let Request { purpose, method, url, host, files, secrets, router } = request;
        let stored = Stored {
            id: writer.totals.last_id + 1,
            time: disk::now(),
            base: chain.id,
            files: delta::of_names(&chain.names.files, &files),
            secrets: delta::of_names(&chain.names.secrets, &secrets),
            bytes: bytes as u64,
            purpose,
            method,
            url,
            host,
            sha256,
            body,
            router,
            command: if let Payload::Connection(command) = payload { Some(command.into()) } else { None },
        };
        self.append(writer, &file, &codec::to_json(&stored)?, |totals| totals.add(&stored))?;
        if stored.body.is_some() {
            (chain.id, chain.names) = (Some(stored.id), Names { files, secrets });
            chain.weight += stored.weight();
            writer.chains.insert(stored.purpose, chain);
        }
        Ok(stored.id)
    }

    pub fn close(&self, closing: &Closing) -> Result<()> {
        let writer = self.writer();
        let writer = &mut *writer.lock();
        let file = self.open_current(writer)?;
        self.append(writer, &file, &codec::to_json(closing)?, |totals| totals.close(closing))
    }

    pub fn forward(&self, forwarding: &Forwarding) -> Result<()> {
        let writer = self.writer();
        let writer = &mut *writer.lock();
        let file = self.open_current(writer)?;
        self.append(writer, &file, &codec::to_json(forwarding)?, |totals| forwarding.add_to(&mut totals.hosts))
    }

    pub fn take_back(&self, unsent: &Unsent) -> Result<()> {
        let writer = self.writer();
        let writer = &mut *writer.lock();
        let file = self.open_current(writer)?;
        self.append(writer, &file, &codec::to_json(unsent)?, |totals| unsent.take_from(&mut totals.hosts))
    }

    /// Up to `limit` entries with an id below `before`.
    pub fn page(&self, before: Option<u64>, limit: usize) -> Result<Page> {
        let (stamp, Totals { last_id, hosts, .. }) = self.view()?;
        let end = before.unwrap_or(u64::MAX).min(last_id + 1);
        let start = end.saturating_sub(limit.max(1) as u64);
        let mut entries = Vec::new();
        let mut ends: HashMap<u64, Names> = HashMap::new();
        for stored in self.read(stamp, start..end)?.values() {
            let mut names = stored.base.and_then(|base| ends.remove(&base)).unwrap_or_default();
            names.apply(stored);
            if stored.id >= start {
                entries.push(names.entry(stored));
            }
            ends.insert(stored.id, names);
        }
        self.add_later_lines(stamp, &hosts, &mut entries)?;
        Ok(Page { entries, before: (start > 1).then_some(start), hosts })
    }

    pub fn get(&self, id: u64) -> Result<Sent> {
        let (stamp, Totals { hosts, .. }) = self.view()?;
        let entries = self.read(stamp, id..id.saturating_add(1))?;
        let stored = entries.get(&id).ok_or_else(|| Error::NotFound(format!("request {id} in this ledger")))?;
        let sha256 = stored.sha256.clone();
        let Some(StoredBody { changed: (start, end), .. }) = stored.body else {
            let mut names = Names::default();
            names.apply(stored);
            let mut entry = names.entry(stored);
            self.add_later_lines(stamp, &hosts, std::slice::from_mut(&mut entry))?;
            return Ok(Sent { entry, body: None, sha256, new: 0..0 });
        };
        let chain = match Chain::replay(entries.values(), &self.blobs()) {
            Ok(Some(chain)) => chain,
            Err(error @ Error::Io { .. }) => return Err(error),
            _ => {
                let reason = format!("the body of request {id} can no longer be put together exactly");
                return Err(Error::Damaged { path: self.path(), reason });
            }
        };
        let mut entry = chain.names.entry(stored);
        self.add_later_lines(stamp, &hosts, std::slice::from_mut(&mut entry))?;
        Ok(Sent { entry, body: Some(chain.body), sha256, new: start..end })
    }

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

    fn writer(&self) -> Arc<Mutex<Writer>> {
        self.store.0.ledgers.0.lock().entry(self.session.clone()).or_default().clone()
    }

    /// Opens the file, and brings the writer up to date with it.
    fn open_current(&self, writer: &mut Writer) -> Result<File> {
        let file = self.open_to_write()?;
        let stamp = Stamp::new(&file.metadata().at("write", &self.path())?);
        if stamp != writer.stamp {
            *writer = Writer { stamp, totals: self.totals(stamp)?, ..Writer::default() };
            self.blobs().written(&self.folder());
        }
        Ok(file)
    }

    fn open_to_write(&self) -> Result<File> {
        let path = self.path();
        if let Some(file) = disk::if_present(disk::open_to_write(&path, true)).at("write", &path)? {
            return Ok(file);
        }
        match &self.session {
            None => disk::make_folders(&self.folder())?,
            Some(id) => self.store.make_writable(id)?,
        }
        disk::open_to_write(&path, true).at("write", &path)
    }

    fn append(&self, writer: &mut Writer, file: &File, json: &[u8], count: impl FnOnce(&mut Totals)) -> Result<()> {
        let (path, len) = (self.path(), writer.stamp.len);
        let torn = !writer.sealed && len > 0 && !self.tail(writer.stamp)?.ends_with(b"\n");
        let line = [if torn { &b"\n"[..] } else { b"" }, json, b"\n"].concat();
        writer.stamp = disk::append(file, len, &line).at("write", &path)?;
        writer.sealed = true;
        count(&mut writer.totals);
        self.blobs().written(&path);
        if writer.stamp.len / checkpoint::INTERVAL > len / checkpoint::INTERVAL
            && let Ok(tail) = self.tail(writer.stamp)
        {
            checkpoint::save(&self.checkpoint_path(), writer.stamp, &tail, &writer.totals);
        }
        Ok(())
    }

    /// A chain that cannot be read back is begun anew.
    fn take_chain(&self, writer: &mut Writer, purpose: &str) -> Chain {
        let held = writer.chains.remove(purpose);
        let replay = || {
            let id = *writer.totals.latest.get(purpose)?;
            Chain::replay(self.read(writer.stamp, id..id + 1).ok()?.values(), &self.blobs()).ok()?
        };
        held.or_else(replay).unwrap_or_default()
    }

    /// How far the file can be read without meeting half an append, and the totals that far.
    fn view(&self) -> Result<(Stamp, Totals)> {
        if let Some(id) = &self.session {
            self.store.locate(id)?;
        }
        let writer = self.store.0.ledgers.0.lock().get(&self.session).cloned();
        let writer = writer.as_ref().map(|writer| writer.lock());
        let stamp = Stamp::of(&self.path())?.unwrap_or_default();
        match writer.filter(|writer| writer.stamp == stamp) {
            Some(writer) => Ok((stamp, writer.totals.clone())),
            None => Ok((stamp, self.totals(stamp)?)),
        }
    }

    fn lines(&self, stamp: Stamp) -> Result<Lines> {
        Ok(Lines::new(File::open(self.path()).at("read", &self.path())?, stamp.len))
    }

    fn tail(&self, stamp: Stamp) -> Result<Vec<u8>> {
        self.lines(stamp)?.bytes_before(stamp.len).at("read", &self.path())
    }

    fn read(&self, stamp: Stamp, ids: Range<u64>) -> Result<BTreeMap<u64, Stored>> {
        if stamp.len == 0 {
            return Ok(BTreeMap::new());
        }
        stored::with_bases(&mut self.lines(stamp)?, ids).at("read", &self.path())
    }

    fn add_later_lines(&self, stamp: Stamp, hosts: &[HostTotal], entries: &mut [Entry]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let mut lines = self.lines(stamp)?;
        connection::add_counts(&mut lines, entries).at("read", &self.path())?;
        unsent::add_causes(&mut lines, hosts, entries).at("read", &self.path())?;
        onward::add_onward(&mut lines, hosts, entries).at("read", &self.path())
    }

    fn totals(&self, stamp: Stamp) -> Result<Totals> {
        if stamp.len == 0 {
            return Ok(Totals::default());
        }
        let (path, mut lines) = (self.path(), self.lines(stamp)?);
        let (mut totals, start) = match Checkpoint::<Totals>::load(&self.checkpoint_path()) {
            Some(known) if known.stamp == stamp => return Ok(known.fold),
            Some(known) if known.is_behind(stamp, &mut lines).at("read", &path)? => (known.fold, known.stamp.len),
            _ => (Totals::default(), 0),
        };
        lines.seek(start).at("read", &path)?;
        while let Some(line) = lines.next_line().at("read", &path)? {
            if let Some(closing) = Closing::of(line) {
                totals.close(&closing);
            }
            if let Some(forwarding) = Forwarding::of(line) {
                forwarding.add_to(&mut totals.hosts);
            }
            if let Some(unsent) = Unsent::of(line) {
                unsent.take_from(&mut totals.hosts);
            }
            for piece in pieces(line) {
                if let Piece::Value(stored, _) = piece {
                    totals.add(&stored);
                }
            }
        }
        if stamp.len - start > checkpoint::INTERVAL {
            checkpoint::save(&self.checkpoint_path(), stamp, &self.tail(stamp)?, &totals);
        }
        Ok(totals)
    }
}
