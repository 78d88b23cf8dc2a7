//! What the command line prints, and how it ends. Text from a model or a file reaches a terminal without the power to
//! control it.

use std::io::{self, IsTerminal, Write};

use base::terminal::{columns, inert};
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::mpsc;

/// Where notes go while a screen is drawn, which they would otherwise write across.
static DIVERTED: Mutex<Option<mpsc::UnboundedSender<String>>> = Mutex::new(None);

/// A line on standard output.
macro_rules! say {
    ($($format:tt)*) => { $crate::output::text(&format!("{}\n", format_args!($($format)*))) };
}

/// A line on standard error, where nothing is left to do if it cannot be written.
macro_rules! note {
    ($($format:tt)*) => { $crate::output::to_stderr(&format!("{}\n", format_args!($($format)*)), false) };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Whoever read the output has had enough.
    Quietly = 0,
    Failed = 1,
    Usage = 2,
    Limit = 3,
    Interrupted = 130,
}

#[derive(Debug)]
pub struct Error {
    pub exit: Exit,
    pub message: String,
}

impl Error {
    pub fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self { exit, message: message.into() }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Exit::Failed, message)
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::failed(error.to_string())
    }
}

/// Exactly these bytes.
pub fn raw(bytes: &[u8]) -> Result<(), Error> {
    let mut out = io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Error::new(Exit::Quietly, ""),
        _ => Error::failed(format!("Cannot write the output: {error}.")),
    })
}

pub fn text(text: &str) -> Result<(), Error> {
    if io::stdout().is_terminal() { raw(inert(text).as_bytes()) } else { raw(text.as_bytes()) }
}

/// What is meant for standard error comes here, until the receiver is dropped.
pub fn divert_notes() -> mpsc::UnboundedReceiver<String> {
    let (sender, notes) = mpsc::unbounded_channel();
    *DIVERTED.lock() = Some(sender);
    notes
}

pub fn is_diverted() -> bool {
    DIVERTED.lock().as_ref().is_some_and(|screen| !screen.is_closed())
}

pub fn to_stderr(text: &str, dim: bool) {
    if DIVERTED.lock().as_ref().is_some_and(|screen| screen.send(text.into()).is_ok()) {
        return;
    }
    let (on, off) = if dim { ("\x1b[2m", "\x1b[0m") } else { ("", "") };
    write!(anstream::stderr(), "{on}{}{off}", inert(text)).ok();
}

pub fn json(value: &impl Serialize) -> Result<(), Error> {
    say!("{}", serde_json::to_string_pretty(value)?)
}

pub fn json_line(value: &impl Serialize) -> Result<(), Error> {
    say!("{}", serde_json::to_string(value)?)
}

/// Columns that line up, with a heading at a terminal.
pub fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Result<(), Error> {
    let heading = io::stdout().is_terminal().then(|| heading.map(str::to_uppercase));
    text(&columns(heading.into_iter().chain(rows)))
}

pub fn time(milliseconds: u64) -> String {
    let moment = jiff::Timestamp::from_millisecond(milliseconds.try_into().unwrap_or(0)).unwrap_or_default();
    moment.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

/// The name that a value has in JSON.
pub fn name(value: &impl Serialize) -> String {
    serde_json::to_value(value).unwrap_or_default().as_str().unwrap_or_default().replace('_', " ")
}
