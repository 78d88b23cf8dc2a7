//! The requests to stop that a process can get.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

#[cfg(unix)]
pub struct Interrupts(Signal, Signal);
#[cfg(windows)]
pub struct Interrupts(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlBreak);

impl Interrupts {
    /// From here on they no longer end the process.
    pub fn catch() -> io::Result<Self> {
        #[cfg(unix)]
        return Ok(Self(signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?));
        #[cfg(windows)]
        return Ok(Self(tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?));
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}
