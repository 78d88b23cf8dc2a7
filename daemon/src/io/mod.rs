//! The daemon's ways to the machine and the network. Nothing here knows of sessions, tools or models.

pub mod config;
pub mod decoder;
pub mod egress;
pub mod failure;
pub mod files;
pub mod global_ignore;
pub mod idle;
pub mod keyed;
pub mod ports;
mod procfs;
pub mod relay;
pub mod router_keys;
pub mod secrets;
pub mod terminal;
pub mod threads;

pub use system::{credentials, environment, memory, process};
