//! Drives the Horon daemon: finds or starts it, makes typed calls, and follows sessions across reloads and crashes with
//! no event lost or repeated. The types of calls and events are in [`api`].
//!
//! Those types gain fields in later versions. A program keeps compiling if it builds them with `..Default::default()` and
//! matches them with `..`.

mod client;
mod cursor;
mod error;
mod feeds;
mod isolation;
mod launcher;
mod line;
mod message;
mod questions;
mod session;
mod ssh;
mod tool;
mod turn;
#[cfg(windows)]
mod windows;

pub use client::Client;
pub use error::Error;
pub use feeds::{Changes, Subscription};
pub use harness_api as api;
pub use launcher::Launcher;
pub use line::{Line, Reader, Writer};
pub use message::{Answer, Message};
pub use questions::Questions;
pub use session::Session;
pub use ssh::{Host, Ran};
pub use tool::Tool;
pub use turn::{Outcome, Turn};

/// Connects with this process's environment, starting the daemon if need be. A [`Launcher`] has more choices.
pub async fn connect() -> Result<Client, Error> {
    Launcher::from_env()?.connect().await
}

/// Runs one turn in a new session in the current folder. A turn that fails is an error.
pub async fn run(message: impl Into<Message>) -> Result<Outcome, Error> {
    connect().await?.create_session(api::CreateSession::default()).await?.run(message).await
}
