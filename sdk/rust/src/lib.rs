//! Drives the Horon daemon: finds or starts it, makes typed calls, and follows sessions across reloads and crashes with
//! no event lost or repeated. The types of calls and events are in [`api`].

mod client;
mod cursor;
mod error;
mod feeds;
mod launcher;
mod line;
mod turn;

pub use client::Client;
pub use error::Error;
pub use feeds::{Changes, Subscription};
pub use harness_api as api;
pub use launcher::Launcher;
pub use line::{Line, Reader, Writer};
pub use turn::{Outcome, Turn};
