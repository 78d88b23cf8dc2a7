//! Reads a ledger: a page of entries, or one request with its body.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::chain::Chain;
use super::stored::{self, Names, Stored, StoredBody};
use super::totals::Totals;
use super::{Closing, Entry, Forwarding, HostTotal, Ledger, Page, Sent, Unsent, amendment};
use crate::disk::Stamp;
use crate::error::At;
use crate::{Error, Result};

impl Ledger {
    /// Up to `limit` entries with an id below `before`.
    pub fn page(&self, before: Option<u64>, limit: usize) -> Result<Page> {
        let (stamp, Totals { last_id, hosts, .. }) = self.current_totals()?;
        let end = before.unwrap_or(u64::MAX).min(last_id + 1);
        let start = end.saturating_sub(limit.max(1) as u64);
        let mut entries = Vec::new();
        let mut ends: HashMap<u64, Names> = HashMap::new();
        for stored in self.stored(stamp, start..end)?.values() {
            let mut names = stored.base.and_then(|base| ends.remove(&base)).unwrap_or_default();
            names.apply(stored);
            if stored.id >= start {
                entries.push(names.entry(stored));
            }
            ends.insert(stored.id, names);
        }
        self.apply_amendments(stamp, &hosts, &mut entries)?;
        Ok(Page { entries, before: (start > 1).then_some(start), hosts })
    }

    pub fn get(&self, id: u64) -> Result<Sent> {
        let (stamp, Totals { hosts, .. }) = self.current_totals()?;
        let entries = self.stored(stamp, id..id.saturating_add(1))?;
        let stored = entries.get(&id).ok_or_else(|| Error::NotFound(format!("request {id} in this ledger")))?;
        let sha256 = stored.sha256.clone();
        let Some(StoredBody { changed: (start, end), .. }) = stored.body else {
            let mut names = Names::default();
            names.apply(stored);
            let mut entry = names.entry(stored);
            self.apply_amendments(stamp, &hosts, std::slice::from_mut(&mut entry))?;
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
        self.apply_amendments(stamp, &hosts, std::slice::from_mut(&mut entry))?;
        Ok(Sent { entry, body: Some(chain.body), sha256, new: start..end })
    }

    /// The lines of these entries, and of all that their deltas rest on.
    pub(super) fn stored(&self, stamp: Stamp, ids: Range<u64>) -> Result<BTreeMap<u64, Stored>> {
        if stamp.len == 0 {
            return Ok(BTreeMap::new());
        }
        stored::with_bases(&mut self.lines(stamp)?, ids).at("read", &self.path())
    }

    fn apply_amendments(&self, stamp: Stamp, hosts: &[HostTotal], entries: &mut [Entry]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let total_of = |entry: &Entry| hosts.iter().find(|total| total.host == entry.host);
        // A host that has once answered as a router counts as one for all its requests, so that one without an answer
        // does not seem to have ended there.
        for entry in entries.iter_mut().filter(|entry| entry.connection.is_none()) {
            entry.router |= total_of(entry).is_some_and(|total| total.router);
        }
        let path = self.path();
        let mut lines = self.lines(stamp)?;
        let connections = entries.iter_mut().filter(|entry| entry.connection.is_some());
        amendment::apply::<Closing>(&mut lines, connections).at("read", &path)?;
        let may_be_unsent = entries.iter_mut().filter(|entry| total_of(entry).is_some_and(|total| total.unsent > 0));
        amendment::apply::<Unsent>(&mut lines, may_be_unsent).at("read", &path)?;
        let to_routers = entries.iter_mut().filter(|entry| entry.router && entry.connection.is_none());
        amendment::apply::<Forwarding>(&mut lines, to_routers).at("read", &path)
    }
}
