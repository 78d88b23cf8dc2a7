//! What Horon's clients may say and hear, and where its sockets are.
//!
//! These types are the only definition of the wire: the JSON Schema and the other SDKs' types are generated from them.
//! Within one protocol version things are only added, so build parameters with `..Default::default()`, match with `..`
//! and expect kinds of event that you do not know. Times are milliseconds since the Unix epoch.

mod agent;
mod approval;
mod commit;
#[doc(hidden)]
pub mod control;
mod daemon;
mod egress;
mod error;
mod event;
mod files;
mod form;
mod history;
mod hook;
mod import;
pub mod limits;
mod local;
mod locations;
mod mcp;
mod method;
#[cfg(windows)]
mod pipe;
mod project;
mod prompt;
mod pull_request;
mod remote;
mod restore;
pub mod rpc;
mod session;
mod setup;
mod side_question;
mod staging;
mod terminal;
mod tool;
mod usage;
mod words;
mod worktree;

pub use agent::*;
pub use approval::*;
pub use commit::*;
pub use daemon::*;
pub use egress::*;
pub use error::*;
pub use event::*;
pub use files::*;
pub use form::*;
pub use history::*;
pub use hook::*;
pub use import::*;
pub use local::*;
pub use locations::*;
pub use mcp::*;
pub use method::*;
pub use project::*;
pub use prompt::*;
pub use pull_request::*;
pub use remote::*;
pub use restore::*;
pub use session::*;
pub use setup::*;
pub use side_question::*;
pub use staging::*;
pub use terminal::*;
pub use tool::*;
pub use usage::*;
pub use words::*;
pub use worktree::*;

/// The version of the protocol that these types describe.
pub const PROTOCOL_VERSION: u32 = 1;
