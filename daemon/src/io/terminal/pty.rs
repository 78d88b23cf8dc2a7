//! The daemon's end of a pseudo-terminal. Writing to it never blocks, so a program that reads nothing holds nobody up.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use harness_api::TerminalSize;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, Winsize};
use tokio::net::unix::pipe;
use tokio::process::Command;

use super::{Activity, COLUMNS, ROWS, Stalled, foreground};

/// How long a terminal may take no key before the rest is given up.
const STALL: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(10);

pub struct Pty {
    master: File,
    device: PathBuf,
    /// It keeps one input from getting into the middle of another.
    typing: tokio::sync::Mutex<()>,
}

impl Pty {
    /// While the system collects a line for the program, it drops what goes beyond this.
    pub const LONGEST_LINE: usize = if cfg!(target_os = "linux") { 4095 } else { 1023 };

    pub fn open() -> io::Result<Self> {
        let master = open_device(Path::new("/dev/ptmx"))?;
        rustix::pty::grantpt(&master)?;
        rustix::pty::unlockpt(&master)?;
        Self::from_master(master)
    }

    /// For the daemon's end as [`Self::duplicate`] gave it.
    pub fn from_master(master: OwnedFd) -> io::Result<Self> {
        let device = OsString::from_vec(rustix::pty::ptsname(&master, Vec::new())?.into_bytes()).into();
        Ok(Self { master: master.into(), device, typing: tokio::sync::Mutex::default() })
    }

    pub fn duplicate(&self) -> io::Result<OwnedFd> {
        self.master.try_clone().map(OwnedFd::from)
    }

    /// The program's end.
    pub fn device(&self) -> &Path {
        &self.device
    }

    /// Sends a command's output here. Its input is left to [`Self::control`], or to a script that does the same.
    pub fn show(&self, command: &mut Command) -> io::Result<()> {
        let end = open_device(&self.device)?;
        self.resize(TerminalSize { rows: ROWS, columns: COLUMNS })?;
        // Without this, Backspace takes one byte of a character.
        let mut modes = termios::tcgetattr(&end)?;
        modes.input_modes |= InputModes::IUTF8;
        termios::tcsetattr(&end, OptionalActions::Now, &modes)?;
        // On macOS this works only once the other end is open.
        rustix::io::ioctl_fionbio(&self.master, true)?;
        command.stdout(end.try_clone()?).stderr(end);
        Ok(())
    }

    pub fn resize(&self, TerminalSize { rows, columns }: TerminalSize) -> io::Result<()> {
        Ok(termios::tcsetwinsize(&self.master, Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 })?)
    }

    /// Makes this the command's input and its controlling terminal, through which Ctrl-C becomes a signal.
    #[expect(unsafe_code, reason = "a process can take a terminal only for itself")]
    pub fn control(&self, command: &mut Command) -> io::Result<()> {
        command.stdin(open_device(&self.device)?);
        let take = || rustix::process::setsid().and_then(|_| rustix::process::ioctl_tiocsctty(rustix::stdio::stdin()));
        // SAFETY: the closure makes two system calls, and neither allocates nor locks.
        unsafe { command.pre_exec(move || Ok(take()?)) };
        Ok(())
    }

    /// Waits for output. It gives 0 once no process has the terminal open.
    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.read_now(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    rustix::event::poll(&mut [PollFd::new(&self.master, PollFlags::IN)], None)?;
                }
                read => return read,
            }
        }
    }

    /// The same, for a reader that may have to stop waiting.
    pub async fn next_output(&self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.read_now(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    // To the runtime it is as good as a pipe.
                    pipe::Receiver::from_owned_fd_unchecked(self.duplicate()?)?.readable().await?;
                }
                read => return read,
            }
        }
    }

    /// Whether the program has written something that nobody has read yet.
    pub fn has_output(&self) -> bool {
        let mut watched = [PollFd::new(&self.master, PollFlags::IN)];
        rustix::event::poll(&mut watched, Some(&Timespec::default())).is_ok()
            && watched[0].revents().contains(PollFlags::IN)
    }

    fn read_now(&self, buffer: &mut [u8]) -> io::Result<usize> {
        match (&self.master).read(buffer) {
            Err(error) if Errno::from_io_error(&error) == Some(Errno::IO) => Ok(0),
            read => read,
        }
    }

    /// Returns once the terminal has taken all the keys.
    pub async fn type_in(&self, keys: &[u8]) -> Result<(), Stalled> {
        let _typing = self.typing.lock().await;
        let mut taken = 0;
        let mut progressed = Instant::now();
        while taken < keys.len() {
            match self.write(&keys[taken..]).map_err(|_| Stalled::Closed)? {
                0 if progressed.elapsed() > STALL => return Err(Stalled::NotReading { taken }),
                0 => tokio::time::sleep(RETRY).await,
                more => {
                    taken += more;
                    progressed = Instant::now();
                }
            }
        }
        Ok(())
    }

    /// Gives how many of the bytes the terminal had room for.
    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        match (&self.master).write(bytes) {
            Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => Ok(0),
            written => written,
        }
    }

    /// Whether the program takes each key as it comes, as a line editor or a menu does while it waits.
    pub fn takes_keys(&self) -> bool {
        termios::tcgetattr(&self.master).is_ok_and(|modes| !modes.local_modes.contains(LocalModes::ICANON))
    }

    pub fn activity(&self) -> Activity {
        self.leader().map_or(Activity::Unknown, foreground::activity)
    }

    /// Where the program in the foreground works, if the system tells.
    pub fn folder(&self) -> Option<PathBuf> {
        foreground::folder(self.leader()?)
    }

    /// The names of the programs that the terminal's shell is running. Where the system does not tell, it knows only
    /// whether one is in the foreground.
    pub fn programs(&self, shell: u32) -> Vec<String> {
        if cfg!(target_os = "linux") {
            return foreground::children(shell);
        }
        self.leader().filter(|leader| leader.unsigned_abs() != shell).map(|_| "a program".into()).into_iter().collect()
    }

    /// Whether the process that took this as its controlling terminal is still there.
    pub fn is_controlled(&self) -> bool {
        self.leader().is_some()
    }

    fn leader(&self) -> Option<i32> {
        termios::tcgetpgrp(&self.master).ok().map(|group| group.as_raw_nonzero().get())
    }
}

/// The daemon must not get the terminal as its own, nor hand it to another command that starts meanwhile.
fn open_device(path: &Path) -> io::Result<OwnedFd> {
    Ok(rustix::fs::open(path, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?)
}
