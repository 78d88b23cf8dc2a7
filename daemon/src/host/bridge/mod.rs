//! The harness API's server side: it reads JSON-RPC from a connection and calls the daemon with typed values.
//! A connection only asks and listens; nothing that the daemon does depends on it staying. Each call has a thread of its
//! own, so a handler may use the disk.

mod agents;
mod answers;
mod atif;
mod auth;
mod caller;
mod cloud;
mod commit;
mod config;
mod confinement;
mod connection;
mod daemon;
mod devices;
mod egress;
mod export;
mod files;
mod folders;
mod frame;
mod history;
mod hooks;
mod import;
mod jobs;
mod local;
mod mcp;
mod mcp_input;
mod project;
mod prompts;
mod providers;
mod pull_request;
mod remote;
mod repository;
mod restore;
mod routes;
mod rules;
mod sessions;
mod side_question;
mod staging;
mod subscription;
mod telemetry;
mod terminal;
mod usage;
mod visit;
mod worktree;

pub use self::caller::Caller;
use self::caller::Scope;
pub use self::connection::{Closing, serve};
pub use self::visit::receive;

/// The most entries in any page.
const PAGE_MOST: u32 = 1000;

fn page_size(asked: Option<u32>, usual: u32) -> usize {
    asked.unwrap_or(usual).clamp(1, PAGE_MOST) as usize
}
