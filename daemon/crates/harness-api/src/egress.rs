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
    /// Those that connected. A command's connection counts as one.
    pub requests: u64,
    /// Those that never connected, and so sent nothing.
    #[serde(default)]
    pub unsent: u64,
    /// What was sent.
    pub bytes: u64,
    /// Whether it is a router, so that what it was sent may have gone on from there.
    #[serde(default)]
    pub router: bool,
    /// Where it says that it sent requests on to, in the order of first use.
    #[serde(default)]
    pub sent_to: Vec<OnwardTotal>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OnwardTotal {
    pub account: String,
    pub host: String,
    pub requests: u64,
}

/// An account to which a router sent a request on, in the router's words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Onward {
    pub account: String,
    pub host: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EgressEntry {
    pub id: u64,
    pub time: u64,
    /// `turn`, `title`, `compaction`, `models`, `command`, `telemetry`, `sync` and so on.
    pub purpose: String,
    pub method: String,
    /// Without credentials.
    pub url: String,
    pub host: String,
    /// The size of the body, or all that a connection sent.
    pub bytes: u64,
    /// Why it never connected, in which case nothing of it left.
    pub unsent: Option<String>,
    /// The files whose content it is known to carry. The output of a command or an MCP server may hold that of others.
    pub files: Vec<String>,
    /// How many secrets were masked in it.
    pub masked: u64,
    /// Their names.
    pub secrets: Vec<String>,
    /// Only with the purpose `command`. Then `url` names no path, and there is no body.
    pub connection: Option<Connection>,
    /// Whether `host` is a router, so that the request may have gone on from there.
    #[serde(default)]
    pub router: bool,
    /// Where the router sent it on to, in order. Empty if the router answered by itself, and null if it has not said.
    pub sent_to: Option<Vec<Onward>>,
}

/// A connection that a command made through the proxy. What it carried is not kept.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Connection {
    /// The start of the command line, masked.
    pub command: String,
    /// In bytes. It is null, and the entry's `bytes` is 0, while the connection is open or if the daemon crashed meanwhile.
    pub received: Option<u64>,
    /// Why the host could not be reached, or why there are no counts.
    pub failure: Option<String>,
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
    /// Null for a connection, and for an upload, of which only the hash is kept.
    pub body: Option<String>,
    /// Whether `body` is base64, because it was not UTF-8.
    pub base64: bool,
    pub sha256: String,
    /// The bytes from `new_start` up to `new_end` differ from the previous request with this purpose.
    pub new_start: u64,
    pub new_end: u64,
}

/// Says whether usage counts are sent, where to, and what would be sent next.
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

/// Where `cloud.sync` copies sessions to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum CloudDestination {
    Folder {
        /// Absolute.
        path: String,
    },
    /// Its keys are the client's `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and `AWS_SESSION_TOKEN`.
    S3 {
        bucket: String,
        /// Left out, Amazon's.
        endpoint: Option<String>,
        /// `us-east-1` by default.
        region: Option<String>,
        /// A folder in the bucket.
        prefix: Option<String>,
    },
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// Sends nothing: it compares the sessions with what the last sync left.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetCloud {}

/// Writes `cloud_sessions.json`, or without a destination removes it. It copies no session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConfigureCloud {
    pub destination: Option<CloudDestination>,
    /// Change nothing, and only fail if the destination cannot be used. A bucket is asked for its list of files.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cloud {
    pub destination: Option<CloudDestination>,
    /// Null if there was none to this destination, or the cache was cleared since.
    pub last_sync: Option<u64>,
    /// What the next sync is expected to copy.
    pub pending: CloudAmount,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CloudAmount {
    pub sessions: u64,
    pub files: u64,
    pub bytes: u64,
}

/// Copies the files that the destination lacks or holds only the start of. It never removes any.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SyncCloud {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CloudSynced {
    pub copied: CloudAmount,
    /// For each session that was left out, why.
    pub problems: Vec<String>,
}
