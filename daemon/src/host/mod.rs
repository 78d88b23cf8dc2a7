//! The daemon as its clients meet it: the process, its sockets and the API's methods, and what it uploads.

mod bridge;
mod build;
mod cloud;
mod daemon;
mod import;
mod logs;
mod remote;
pub mod server;
mod telemetry;
mod wire;
