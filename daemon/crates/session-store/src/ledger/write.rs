//! Appends to a ledger. Each ledger has one writer, which keeps in memory the totals and the latest body of each purpose.

use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;

use parking_lot::Mutex;

use super::amendment::Amendment;
use super::chain::Chain;
use super::stored::{Names, Stored, StoredBody};
use super::totals::Totals;
use super::{Closing, Forwarding, Ledger, Payload, Request, Unsent, delta};
use crate::disk::{self, Stamp};
use crate::error::At;
use crate::{Result, SessionId, checkpoint, codec};

/// What is in memory of the ledgers that are being written.
#[derive(Default)]
pub(crate) struct Writers(Mutex<HashMap<Option<SessionId>, Arc<Mutex<Writer>>>>);

#[derive(Default)]
struct Writer {
    /// The file's, as far as `totals` goes.
    stamp: Stamp,
    /// Whether the file is known to end with a whole line.
    sealed: bool,
    totals: Totals,
    chains: HashMap<String, Chain>,
}

impl Writers {
    /// One that is in use stays, or it could get a second writer.
    pub fn release(&self, id: &SessionId) {
        let mut writers = self.0.lock();
        let key = Some(id.clone());
        if writers.get(&key).is_some_and(|writer| Arc::strong_count(writer) == 1) {
            writers.remove(&key);
        }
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
            chain.id = Some(stored.id);
            chain.names = Names { files, secrets };
            chain.weight += stored.weight();
            writer.chains.insert(stored.purpose, chain);
        }
        Ok(stored.id)
    }

    /// Notes that a connection has ended, and how much it carried.
    pub fn close(&self, closing: &Closing) -> Result<()> {
        self.amend(closing)
    }

    /// Notes where a router has sent a request on to.
    pub fn forward(&self, forwarding: &Forwarding) -> Result<()> {
        self.amend(forwarding)
    }

    /// Notes that a request never connected.
    pub fn take_back(&self, unsent: &Unsent) -> Result<()> {
        self.amend(unsent)
    }

    /// How far the file can be read without meeting half an append, and the totals that far.
    pub(super) fn current_totals(&self) -> Result<(Stamp, Totals)> {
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

    fn amend(&self, amendment: &impl Amendment) -> Result<()> {
        let writer = self.writer();
        let writer = &mut *writer.lock();
        let file = self.open_current(writer)?;
        self.append(writer, &file, &codec::to_json(amendment)?, |totals| totals.amend(amendment))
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
        let path = self.path();
        let len = writer.stamp.len;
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
            Chain::replay(self.stored(writer.stamp, id..id + 1).ok()?.values(), &self.blobs()).ok()?
        };
        held.or_else(replay).unwrap_or_default()
    }
}
