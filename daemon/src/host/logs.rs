//! The daemon's own log: what it did and what went wrong, never what was said. It rotates by size.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use parking_lot::Mutex;
use tokio::sync::broadcast;
use tracing::Level;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::io::files::{private_file, private_folder};
use crate::io::threads;

const FILE_BYTES: usize = 2 << 20;
const OLD_FILES: usize = 3;
const TAIL_BYTES: u64 = 32 << 10;

/// The log's lines as they are written, debug ones included.
pub type Trace = broadcast::Sender<Vec<u8>>;

/// Hands each line to a function.
#[derive(Clone)]
struct EachLine<F>(F);

/// A line from one of the runtime's threads waits here until another thread has written it.
static WAITING: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static FILE: OnceLock<Mutex<FileRotate<AppendCount>>> = OnceLock::new();

/// A home that takes no log is served without one.
pub fn start(home: &Path, traced: bool) -> Option<Trace> {
    // Libraries' own messages may quote requests, so only Horon's are taken.
    let ours = |level: Level| Targets::new().with_target("horon_agent", level).with_target("session_store", level);
    let layer = || tracing_subscriber::fmt::layer().log_internal_errors(false);
    let file = private_folder(&home.join("logs")).ok().map(|()| {
        let mut options = private_file();
        options.read(true).append(true);
        let limit = ContentLimit::BytesSurpassed(FILE_BYTES);
        let file = FileRotate::new(path(home), AppendCount::new(OLD_FILES), limit, Compression::None, Some(options));
        FILE.get_or_init(|| Mutex::new(file));
        layer().with_writer(|| EachLine(write_line)).with_filter(ours(Level::INFO))
    });
    let trace = traced.then(|| Trace::new(1024));
    let live = trace.clone().map(|trace| {
        // Sending fails only while nobody is tracing.
        let writer = EachLine(move |line: &[u8]| drop(trace.send(line.to_vec())));
        tracing_subscriber::fmt::layer().with_writer(move || writer.clone()).with_filter(ours(Level::DEBUG))
    });
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(file).with(live)).ok()?;
    // A panic's message may quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| tracing::error!(at = ?panic.location(), "panic")));
    trace
}

/// Writes the lines that are waiting. A disk that refuses them loses them.
fn flush() {
    let Some(mut file) = FILE.get().map(Mutex::lock) else { return };
    let lines = std::mem::take(&mut *WAITING.lock());
    file.write_all(&lines).ok();
}

/// The end of the current file, or why it cannot be read.
pub fn tail(home: &Path) -> String {
    flush();
    let read = || -> std::io::Result<String> {
        let mut file = std::fs::File::open(path(home))?;
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    read().unwrap_or_else(|error| format!("The log cannot be read: {error}"))
}

fn path(home: &Path) -> PathBuf {
    home.join("logs").join("daemon.log")
}

fn write_line(line: &[u8]) {
    WAITING.lock().extend_from_slice(line);
    if threads::is_runtime() { drop(tokio::task::spawn_blocking(flush)) } else { flush() }
}

impl<F: Fn(&[u8])> Write for EachLine<F> {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        self.0(line);
        Ok(line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
