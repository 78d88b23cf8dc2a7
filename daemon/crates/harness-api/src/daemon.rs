//! The handshake, and what concerns the daemon as a whole.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{SessionId, SessionInfo};

/// No parameters, or no result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Empty {}

/// Opens a connection; nothing else is answered before it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hello {
    /// The protocol version that the client was written for.
    pub protocol: u32,
    /// The client's name and version, for the log.
    pub client: String,
    /// The environment for all that this connection prompts: keys, proxies and commands. It is kept in memory only.
    /// Left out, the connection keeps the one that it has, which at first is empty.
    pub env: Option<BTreeMap<String, String>>,
    /// The `horon-agent` that this client would have started. If it is newer, the daemon reloads into it.
    pub binary: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Welcome {
    pub protocol: u32,
    pub version: String,
    pub pid: u32,
}

/// Asks for `change` notifications on this connection.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Watch {}

/// Something changed that a list or a settings screen shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Change {
    /// A session was created or its `SessionInfo` changed.
    Session { session: Box<SessionInfo> },
    /// A session was deleted.
    SessionRemoved { session: SessionId },
    /// Changes were missed or made by hand: list the sessions again.
    Sessions,
    /// `config.toml` changed: call `config.get` again.
    Config,
    /// The account, the publishing or a pairing changed: call `remote.get` again.
    Remote,
    /// Somebody stopped the daemon on purpose. Every connection gets this last, whether or not it watches.
    Stopping,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// Describes the installation. Measuring the disk use reads the whole home's folder listings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetDaemonInfo {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DaemonInfo {
    pub version: String,
    pub home: String,
    pub logs: String,
    /// The end of the current log file.
    pub log_tail: String,
    pub session_bytes: u64,
    pub cache_bytes: u64,
    pub log_bytes: u64,
    /// Why commands cannot be sandboxed here; null if they can.
    pub sandbox_problem: Option<String>,
    /// The shell commands that mend that, in order, where they are known.
    #[serde(default)]
    pub sandbox_steps: Vec<String>,
}

/// Names the person's own work that stopping the daemon would end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetDaemonLosses {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DaemonLosses {
    /// A line for each shell that is running a program, such as `vim in /home/ada/orchard`.
    pub terminals: Vec<String>,
}
