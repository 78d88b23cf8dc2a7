//! The daemon's end of a pseudo-terminal. Writing to it never blocks, so a program that reads nothing holds nobody up.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::termios::{self, LocalModes, Winsize};
use tokio::process::Command;

use super::{Activity, COLUMNS, ROWS, foreground};

pub struct Pty {
    master: File,
    device: PathBuf,
}

impl Pty {
    /// While the system collects a line for the program, it drops what goes beyond this.
    pub const LONGEST_LINE: usize = if cfg!(target_os = "linux") { 4095 } else { 1023 };

    pub fn open() -> io::Result<Self> {
        let master = open_device(Path::new("/dev/ptmx"))?;
        rustix::pty::grantpt(&master)?;
        rustix::pty::unlockpt(&master)?;
        let device = OsString::from_vec(rustix::pty::ptsname(&master, Vec::new())?.into_bytes()).into();
        Ok(Self { master: master.into(), device })
    }

    /// The program's end.
    pub fn device(&self) -> &Path {
        &self.device
    }

    /// Sends a command's output here. Its input is left to [`Self::control`], or to a script that does the same.
    pub fn show(&self, command: &mut Command) -> io::Result<()> {
        let end = open_device(&self.device)?;
        termios::tcsetwinsize(&end, Winsize { ws_row: ROWS, ws_col: COLUMNS, ws_xpixel: 0, ws_ypixel: 0 })?;
        // On macOS this works only once the other end is open.
        rustix::io::ioctl_fionbio(&self.master, true)?;
        command.stdout(end.try_clone()?).stderr(end);
        Ok(())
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
            match (&self.master).read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    rustix::event::poll(&mut [PollFd::new(&self.master, PollFlags::IN)], None)?;
                }
                Err(error) if Errno::from_io_error(&error) == Some(Errno::IO) => return Ok(0),
                read => return read,
            }
        }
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

    fn leader(&self) -> Option<i32> {
        termios::tcgetpgrp(&self.master).ok().map(|group| group.as_raw_nonzero().get())
    }
}

/// The daemon must not get the terminal as its own, nor hand it to another command that starts meanwhile.
fn open_device(path: &Path) -> io::Result<OwnedFd> {
    Ok(rustix::fs::open(path, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?)
}
