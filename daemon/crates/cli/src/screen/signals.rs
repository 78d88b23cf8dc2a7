//! The signals that concern a terminal in raw mode, and suspending the process.

use std::io;

use system::signals::Interrupts;
#[cfg(unix)]
use tokio::signal::unix::{self, SignalKind};

#[cfg_attr(not(unix), expect(dead_code, reason = "Windows has only interrupts"))]
pub enum Signal {
    Interrupt,
    HangUp,
    Resized,
    /// Something else had stopped the process, and the shell has had the terminal meanwhile.
    Continued,
}

pub struct Signals {
    interrupts: Interrupts,
    #[cfg(unix)]
    hang_up: unix::Signal,
    #[cfg(unix)]
    quit: unix::Signal,
    #[cfg(unix)]
    resized: unix::Signal,
    #[cfg(unix)]
    continued: unix::Signal,
}

impl Signals {
    /// Those that came before are not heard.
    pub async fn catch() -> io::Result<Self> {
        // The runtime hands out a signal only when it has had a turn.
        tokio::task::yield_now().await;
        Ok(Self {
            interrupts: Interrupts::catch()?,
            #[cfg(unix)]
            hang_up: unix::signal(SignalKind::hangup())?,
            #[cfg(unix)]
            quit: unix::signal(SignalKind::quit())?,
            #[cfg(unix)]
            resized: unix::signal(SignalKind::window_change())?,
            #[cfg(unix)]
            continued: continued()?,
        })
    }

    #[cfg(unix)]
    pub async fn next(&mut self) -> Signal {
        tokio::select! {
            () = self.interrupts.next() => Signal::Interrupt,
            _ = self.hang_up.recv() => Signal::HangUp,
            _ = self.quit.recv() => Signal::HangUp,
            _ = self.resized.recv() => Signal::Resized,
            _ = self.continued.recv() => Signal::Continued,
        }
    }

    #[cfg(not(unix))]
    pub async fn next(&mut self) -> Signal {
        self.interrupts.next().await;
        Signal::Interrupt
    }

    /// Does what Ctrl-Z does outside raw mode, and returns once the shell lets the process go on.
    pub async fn suspend(&mut self) -> io::Result<()> {
        #[cfg(unix)]
        {
            rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
            // This continuing is no news. A `kill` meanwhile is still to be heard.
            tokio::task::yield_now().await;
            self.continued = continued()?;
        }
        Ok(())
    }
}

#[cfg(unix)]
fn continued() -> io::Result<unix::Signal> {
    unix::signal(SignalKind::from_raw(rustix::process::Signal::CONT.as_raw()))
}
