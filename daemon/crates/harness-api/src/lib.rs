//! What Horon's clients may say and hear, and where its sockets are.
//!
//! These types are the only definition of the wire: the JSON Schema and the other SDKs' types are generated from them.
//! Within one protocol version things are only added, so build parameters with `..Default::default()`, match with `..`
//! and expect kinds of event that you do not know. Times are milliseconds since the Unix epoch.

mod agent;
mod approval;
#[doc(hidden)]
pub mod control;
mod daemon;
mod egress;
mod error;
mod event;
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
mod remote;
mod restore;
pub mod rpc;
mod session;
mod setup;
mod tool;
mod usage;

pub use agent::*;
pub use approval::*;
pub use daemon::*;
pub use egress::*;
pub use error::*;
pub use event::*;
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
pub use remote::*;
pub use restore::*;
pub use session::*;
pub use setup::*;
pub use tool::*;
pub use usage::*;

/// The version of the protocol that these types describe.
pub const PROTOCOL_VERSION: u32 = 1;
