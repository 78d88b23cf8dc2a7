//! A request to a router has two lines in the ledger: its entry, written before it is sent, and one that says where the
//! router sent it on to, written when the router answers.

use serde::{Deserialize, Serialize};

use super::amendment::Amendment;
use super::{Entry, HostTotal};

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

impl Amendment for Forwarding {
    const OPENING: &'static [u8] = b"{\"forwarded\":";

    fn entry_id(&self) -> u64 {
        self.forwarded
    }

    fn host(&self) -> &str {
        &self.host
    }

    fn amend_total(&self, total: &mut HostTotal) {
        total.router = true;
        for to in &self.to {
            if let Some(onward) = total.sent_to.iter_mut().find(|onward| onward.to == *to) {
                onward.requests += 1;
            } else if total.sent_to.len() < MOST_TOTALS {
                total.sent_to.push(OnwardTotal { to: to.clone(), requests: 1 });
            }
        }
    }

    fn amend_entry(self, entry: &mut Entry) {
        entry.sent_to = Some(self.to);
    }
}
