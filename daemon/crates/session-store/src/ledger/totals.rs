//! What a whole ledger adds up to, as a fold over its lines that is checkpointed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::amendment::Amendment;
use super::stored::Stored;
use super::{Closing, Forwarding, Ledger, OnwardTotal, Unsent};
use crate::Result;
use crate::checkpoint::{self, Checkpoint};
use crate::disk::Stamp;
use crate::error::At;
use crate::lines::{Piece, pieces};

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

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Totals {
    pub last_id: u64,
    pub hosts: Vec<HostTotal>,
    /// For each purpose, the last entry with a body.
    pub latest: BTreeMap<String, u64>,
}

impl Totals {
    pub fn add(&mut self, stored: &Stored) {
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

    pub fn amend(&mut self, amendment: &impl Amendment) {
        if let Some(total) = self.hosts.iter_mut().find(|total| total.host == amendment.host()) {
            amendment.amend_total(total);
        }
    }

    fn add_line(&mut self, line: &[u8]) {
        if let Some(closing) = Closing::parse(line) {
            self.amend(&closing);
        } else if let Some(forwarding) = Forwarding::parse(line) {
            self.amend(&forwarding);
        } else if let Some(unsent) = Unsent::parse(line) {
            self.amend(&unsent);
        } else {
            for piece in pieces(line) {
                if let Piece::Value(stored, _) = piece {
                    self.add(&stored);
                }
            }
        }
    }
}

impl Ledger {
    /// The totals of the file as far as `stamp`, reading as little as the checkpoint allows.
    pub(super) fn totals(&self, stamp: Stamp) -> Result<Totals> {
        if stamp.len == 0 {
            return Ok(Totals::default());
        }
        let path = self.path();
        let mut lines = self.lines(stamp)?;
        let (mut totals, start) = match Checkpoint::<Totals>::load(&self.checkpoint_path()) {
            Some(known) if known.stamp == stamp => return Ok(known.fold),
            Some(known) if known.is_behind(stamp, &mut lines).at("read", &path)? => (known.fold, known.stamp.len),
            _ => (Totals::default(), 0),
        };
        lines.seek(start).at("read", &path)?;
        while let Some(line) = lines.next_line().at("read", &path)? {
            totals.add_line(line);
        }
        if stamp.len - start > checkpoint::INTERVAL {
            checkpoint::save(&self.checkpoint_path(), stamp, &self.tail(stamp)?, &totals);
        }
        Ok(totals)
    }
}
