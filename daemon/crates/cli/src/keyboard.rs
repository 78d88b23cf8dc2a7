//! The terminal at which the person types. It is there also when standard input is a pipe.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};

const DEVICE: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };

pub fn device() -> io::Result<File> {
    File::options().read(true).write(true).open(DEVICE)
}

/// Whether a question would be seen and could be answered. `was_piped` says that the input is in use for data. Any other
/// input that is no terminal, such as `/dev/null`, says that nobody is there.
pub fn is_there(was_piped: bool) -> bool {
    io::stderr().is_terminal() && can_be_read(was_piped)
}

/// The same for what is shown on standard output.
pub fn can_be_read(was_piped: bool) -> bool {
    (was_piped || io::stdin().is_terminal())
        && match device() {
            Ok(device) => is_in_front(&device),
            Err(_) => io::stdin().is_terminal(),
        }
}

/// A background job that reads from its terminal is suspended, and would wait for ever.
#[cfg(unix)]
fn is_in_front(device: &File) -> bool {
    rustix::termios::tcgetpgrp(device).is_ok_and(|group| group == rustix::process::getpgrp())
}

#[cfg(not(unix))]
fn is_in_front(_: &File) -> bool {
    true
}

/// It blocks, and gives None at the end of input.
pub fn line() -> Option<String> {
    match io::stdin().is_terminal() {
        true => io::stdin().lines().next()?.ok(),
        false => BufReader::new(device().ok()?).lines().next()?.ok(),
    }
}

/// What was typed before a question is no answer to it.
pub fn discard_typed() {
    #[cfg(unix)]
    rustix::termios::tcflush(io::stderr(), rustix::termios::QueueSelector::IFlush).ok();
}
