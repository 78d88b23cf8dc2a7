//! A command's connection has two lines in the ledger: its entry, written before it opens, and one that closes it.

use serde::{Deserialize, Serialize};

use super::amendment::Amendment;
use super::{Entry, HostTotal};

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

impl Amendment for Closing {
    const OPENING: &'static [u8] = b"{\"closed\":";

    fn entry_id(&self) -> u64 {
        self.closed
    }

    fn host(&self) -> &str {
        &self.host
    }

    fn amend_total(&self, total: &mut HostTotal) {
        total.bytes = total.bytes.saturating_add(self.sent);
    }

    fn amend_entry(self, entry: &mut Entry) {
        let Some(connection) = &mut entry.connection else { return };
        connection.received = Some(self.received);
        connection.failure = self.failure;
        entry.bytes = self.sent;
    }
}
