//! An entry is written before its request is sent. If that then never connects, a second line takes it back.

use serde::{Deserialize, Serialize};

use super::amendment::Amendment;
use super::{Entry, HostTotal};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unsent {
    /// The id of the request's entry.
    pub unsent: u64,
    pub host: String,
    /// As the entry has them.
    pub bytes: u64,
    pub cause: String,
}

impl Amendment for Unsent {
    const OPENING: &'static [u8] = b"{\"unsent\":";

    fn entry_id(&self) -> u64 {
        self.unsent
    }

    fn host(&self) -> &str {
        &self.host
    }

    fn amend_total(&self, total: &mut HostTotal) {
        total.requests = total.requests.saturating_sub(1);
        total.bytes = total.bytes.saturating_sub(self.bytes);
        total.unsent += 1;
    }

    fn amend_entry(self, entry: &mut Entry) {
        entry.unsent = Some(self.cause);
    }
}
