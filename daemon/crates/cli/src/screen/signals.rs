//! The signals that concern a terminal in raw mode, and suspending the process.

use std::io;

#[cfg(not(unix))]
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
    #[cfg(not(unix))]
    interrupts: Interrupts,
    #[cfg(unix)]
    interrupt: unix::Signal,
    #[cfg(unix)]
    terminate: unix::Signal,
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
            #[cfg(not(unix))]
            interrupts: Interrupts::catch()?,
            #[cfg(unix)]
            interrupt: unix::signal(SignalKind::interrupt())?,
            #[cfg(unix)]
            terminate: unix::signal(SignalKind::terminate())?,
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

    /// Drops the signals that came while another program had the terminal, as a Ctrl-C was meant for that. SIGTERM and
    /// SIGHUP come from no key, and are still to be heard.
    pub async fn keep_only_termination(&mut self) -> io::Result<()> {
        #[cfg_attr(not(unix), expect(unused_variables, reason = "Windows has only interrupts"))]
        let before = std::mem::replace(self, Self::catch().await?);
        #[cfg(unix)]
        {
            self.terminate = before.terminate;
            self.hang_up = before.hang_up;
        }
        Ok(())
    }

    #[cfg(unix)]
    pub async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.interrupt.recv() => Signal::Interrupt,
            _ = self.terminate.recv() => Signal::Interrupt,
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

/// Returns at the next SIGTERM, which other listeners hear too. Call it only where that signal is caught already: it
/// never again ends the process by itself.
pub async fn terminated() {
    #[cfg(unix)]
    if let Ok(mut signal) = unix::signal(SignalKind::terminate()) {
        signal.recv().await;
        return;
    }
    std::future::pending().await
}

/// The same for SIGHUP.
pub async fn hung_up() {
    #[cfg(unix)]
    if let Ok(mut signal) = unix::signal(SignalKind::hangup()) {
        signal.recv().await;
        return;
    }
    std::future::pending().await
}

#[cfg(unix)]
fn continued() -> io::Result<unix::Signal> {
    unix::signal(SignalKind::from_raw(rustix::process::Signal::CONT.as_raw()))
}
