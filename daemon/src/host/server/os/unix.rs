//! Serving on Linux and macOS: Unix sockets that only their owner can open.

use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use harness_api::Locations;
pub use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::traits::Stream as _;
use interprocess::local_socket::traits::tokio::Listener as _;
use interprocess::local_socket::{self, GenericFilePath, ListenerOptions, ToFsName};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Enough for hundreds of sessions with several clients each, and within what macOS grants.
const OPEN_FILES: u64 = 10_240;

pub struct Listener(local_socket::tokio::Listener);

impl Listener {
    /// A successor binds like any other, as its predecessor has removed the file.
    pub fn bind(path: &Path, _is_successor: bool) -> io::Result<Self> {
        path.parent().map_or(Ok(()), crate::io::files::private_folder)?;
        Locations::check_private(path)?;
        if !answers(path) {
            remove_socket(path);
        }
        listen_privately(ListenerOptions::new().name(path.to_fs_name::<GenericFilePath>()?).reclaim_name(false))
            .map(Self)
    }

    pub async fn accept(&mut self) -> io::Result<Stream> {
        self.0.accept().await
    }
}

pub fn answers(socket: &Path) -> bool {
    socket.to_fs_name::<GenericFilePath>().and_then(local_socket::Stream::connect).is_ok()
}

#[cfg(target_os = "linux")]
fn listen_privately(options: ListenerOptions<'_>) -> io::Result<local_socket::tokio::Listener> {
    interprocess::os::unix::local_socket::ListenerOptionsExt::mode(options, 0o600).create_tokio()
}

/// Only Linux lets a socket have its mode before it is bound.
#[cfg(not(target_os = "linux"))]
fn listen_privately(options: ListenerOptions<'_>) -> io::Result<local_socket::tokio::Listener> {
    let usual = rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
    let listener = options.create_tokio();
    rustix::process::umask(usual);
    listener
}

/// Leaves alone whatever else an override may have named.
pub fn remove_socket(path: &Path) {
    if path.symlink_metadata().is_ok_and(|found| found.file_type().is_socket())
        && let Err(error) = std::fs::remove_file(path)
    {
        tracing::warn!(%error, "a socket is not removed");
    }
}

pub fn stop_signals() -> io::Result<impl Future<Output = ()>> {
    let mut interrupts = cli::Interrupts::catch()?;
    Ok(async move { interrupts.next().await })
}

/// Lets go of the starter's terminal and folder.
pub fn detach() {
    // Either fails only where it is not needed: the starter made a session, or there is no root to stand in.
    rustix::process::setsid().ok();
    std::env::set_current_dir("/").ok();
}

pub fn raise_file_limit() {
    let now = getrlimit(Resource::Nofile);
    let wanted = now.maximum.map_or(OPEN_FILES, |most| most.min(OPEN_FILES));
    if now.current.is_some_and(|current| current < wanted)
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..now })
    {
        tracing::warn!(%error, "the limit on open files stays low");
    }
}
