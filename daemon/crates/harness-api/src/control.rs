//! The daemon socket: one JSON line asks, one answers. Internal, except that `{"command":"stop"}` stops any version,
//! which then keeps the connection open until it has gone.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The line that `horon-agent serve --on-demand` prints once a daemon answers. Anything else is the reason why not.
pub const READY: &str = "ready";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Command {
    Status,
    Stop,
    /// Answered once the successor has taken over the sessions, or has failed to start.
    Reload {
        binary: PathBuf,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "answer", rename_all = "snake_case")]
pub enum Answer {
    Status(Status),
    Done,
    Failed { message: String },
}

/// An entry of the array in the home's `servers.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Server {
    pub pid: u32,
    pub socket: PathBuf,
    pub api_socket: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub version: String,
    pub socket: PathBuf,
    pub api_socket: PathBuf,
    pub home: PathBuf,
    pub uptime_seconds: u64,
    pub clients: usize,
    pub running_sessions: usize,
}
