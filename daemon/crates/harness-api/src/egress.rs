//! What leaves the machine: the ledger, telemetry and session uploads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SessionId;

/// Lists outbound requests from the end backwards.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListEgress {
    /// Left out, the daemon's own ledger, which is also called `daemon`.
    pub session: Option<SessionId>,
    /// Only entries with a smaller id.
    pub before: Option<u64>,
    /// 200 by default, 1,000 at most.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EgressPage {
    /// Oldest first.
    pub entries: Vec<EgressEntry>,
    /// Pass this to get the older page; null at the start.
    pub before: Option<u64>,
    /// Totals over the whole ledger.
    pub hosts: Vec<HostTotal>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HostTotal {
    pub host: String,
    pub requests: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EgressEntry {
    pub id: u64,
    pub time: u64,
    /// `turn`, `title`, `compaction`, `models`, `telemetry`, `sync` and so on.
    pub purpose: String,
    pub method: String,
    /// Without credentials.
    pub url: String,
    pub host: String,
    /// The size of the body.
    pub bytes: u64,
    /// The files whose content it carries.
    pub files: Vec<String>,
    /// How many secrets were masked in it.
    pub masked: u64,
    /// Their names.
    pub secrets: Vec<String>,
}

/// Gives back one request exactly as it was sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetEgress {
    pub session: Option<SessionId>,
    pub id: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EgressRequest {
    pub entry: EgressEntry,
    /// Null for an upload, of which only the hash is kept.
    pub body: Option<String>,
    /// Whether `body` is base64, because it was not UTF-8.
    pub base64: bool,
    pub sha256: String,
    /// The bytes from `new_start` up to `new_end` differ from the previous request with this purpose.
    pub new_start: u64,
    pub new_end: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetTelemetry {}

/// Removes or creates the `no_telemetry` file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetTelemetry {
    pub enabled: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Telemetry {
    /// The opt-outs in force for this client: variables' names, or `no_telemetry`. Empty means on.
    pub disabled_by: Vec<String>,
    /// Without one, nothing is sent.
    pub endpoint: Option<String>,
    pub share_transcripts: bool,
    /// The body that would be sent next.
    pub pending: serde_json::Value,
}
