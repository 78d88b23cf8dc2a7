//! The daemon as its clients meet it: the process, its sockets and the API's methods, and what it uploads.

mod bridge;
mod cloud;
pub mod daemon;
pub mod server;
pub mod telemetry;
pub mod wire;
