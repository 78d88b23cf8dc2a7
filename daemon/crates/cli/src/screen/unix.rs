//! The keys of a Unix terminal. They are read on the runtime's own thread, so none is taken while another program has
//! the terminal. crossterm's reader is not used, as it spins once a terminal has hung up.

use std::collections::VecDeque;
use std::fs::{File, TryLockError};
use std::io::{self, IsTerminal, Read};
use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::{Mode, OFlags};
use rustix::termios::{self, OptionalActions, QueueSelector, Termios};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::time::Instant;

use super::decoder::Decoder;
use super::{Heard, Input, until};

/// Pastes are marked, and terminals with the kitty keyboard protocol tell Shift-Enter from Enter.
pub const MODES_ON: &str = "\x1b[?2004h\x1b[>5u";
pub const MODES_OFF: &str = "\x1b[<u\x1b[?2004l";

/// The terminal is in raw mode for as long as this lives.
pub struct Keys {
    device: AsyncFd<File>,
    found: Termios,
    decoder: Decoder,
    decoded: VecDeque<Input>,
    last_read: Instant,
    _lock: Option<File>,
}

impl Keys {
    /// None while the terminal is the shell's, or another `run`'s.
    pub fn take() -> io::Result<Option<Self>> {
        let device = device()?;
        if is_in_background(&device) {
            return Ok(None);
        }
        let lock = lock_file();
        if lock.as_ref().is_some_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock))) {
            return Ok(None);
        }
        let found = termios::tcgetattr(&device)?;
        let mut raw = found.clone();
        raw.make_raw();
        // What others write meanwhile, and a panic's message, still begin each line at the left.
        raw.output_modes = found.output_modes;
        termios::tcsetattr(&device, OptionalActions::Now, &raw)?;
        let decoder = Decoder::default();
        Ok(Some(Self { device, found, decoder, decoded: VecDeque::new(), last_read: Instant::now(), _lock: lock }))
    }

    /// Dropping the future loses nothing.
    pub async fn next(&mut self) -> Heard {
        loop {
            if let Some(input) = self.decoded.pop_front() {
                return Heard::Input(input);
            }
            if self.read().await.is_err() {
                return Heard::HangUp;
            }
        }
    }

    /// The device blocks, as it is shared with the shell, so only what is known to be there is read.
    async fn read(&mut self) -> io::Result<()> {
        let patience = self.decoder.patience();
        let ready = tokio::select! {
            biased;
            ready = self.device.readable() => Some(ready?),
            () = until(patience.map(|patience| self.last_read + patience)) => None,
        };
        let mut bytes = vec![0; rustix::io::ioctl_fionread(&self.device)? as usize];
        match ready {
            _ if !bytes.is_empty() => {
                let count = self.device.get_ref().read(&mut bytes)?;
                self.decoded.extend(self.decoder.push(&bytes[..count]));
                self.last_read = Instant::now();
            }
            Some(ready) if ready.ready().is_read_closed() => return Err(io::ErrorKind::UnexpectedEof.into()),
            Some(mut ready) => ready.clear_ready(),
            None => self.decoded.extend(self.decoder.decode(patience.unwrap_or_default())),
        }
        Ok(())
    }
}

impl Drop for Keys {
    fn drop(&mut self) {
        // A shell that has taken the terminal has also set its modes.
        if !is_in_background(&self.device) {
            // Keys that were meant for Horon would be run by the shell.
            termios::tcflush(&self.device, QueueSelector::IFlush).ok();
            termios::tcsetattr(&self.device, OptionalActions::Now, &self.found).ok();
        }
    }
}

/// macOS cannot wait for `/dev/tty`, and has to read the terminal that is written to.
fn device() -> io::Result<AsyncFd<File>> {
    let inherited = |file: &dyn AsFd| watch(file.as_fd().try_clone_to_owned()?);
    let input = io::stdin().is_terminal().then(|| inherited(&io::stdin()).ok()).flatten();
    let controlling = || watch(File::open("/dev/tty").ok()?.into()).ok();
    input.or_else(controlling).map_or_else(|| inherited(&io::stdout()), Ok)
}

#[expect(unsafe_code, reason = "tokio cannot know that a file keeps its descriptor")]
fn watch(file: OwnedFd) -> io::Result<AsyncFd<File>> {
    // SAFETY: the file owns its descriptor, and is neither closed nor replaced while it is watched.
    Ok(unsafe { AsyncFd::register_with_interest(File::from(file), Interest::READABLE) }?)
}

fn is_in_background(device: &impl AsFd) -> bool {
    termios::tcgetpgrp(device).is_ok_and(|group| group != rustix::process::getpgrp())
}

/// A script can have several programs with piped input in front at once. Each would take the other's modes for those
/// to put back.
fn lock_file() -> Option<File> {
    if io::stdin().is_terminal() {
        return None;
    }
    let path = termios::ttyname(io::stdout(), Vec::new()).ok()?;
    rustix::fs::open(path, OFlags::WRONLY | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).ok().map(File::from)
}
