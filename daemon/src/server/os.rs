//! What serving needs from each operating system.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;

use interprocess::local_socket::ListenerOptions;
use interprocess::local_socket::tokio::Listener;

pub use self::native::*;

pub fn private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Creates the file for its owner alone if it is not there.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).truncate(false);
    options
}

#[cfg(unix)]
mod native {
    use std::os::unix::fs::FileTypeExt;

    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    use tokio::signal::unix::{SignalKind, signal};

    use super::*;

    /// Enough for hundreds of sessions with several clients each, and within what macOS grants.
    const OPEN_FILES: u64 = 10_240;

    pub fn socket_folder(socket: &Path) -> io::Result<()> {
        socket.parent().map_or(Ok(()), private_folder)
    }

    #[cfg(target_os = "linux")]
    pub fn listen_privately(options: ListenerOptions<'_>) -> io::Result<Listener> {
        interprocess::os::unix::local_socket::ListenerOptionsExt::mode(options, 0o600).create_tokio()
    }

    /// Only Linux lets a socket have its mode before it is bound.
    #[cfg(not(target_os = "linux"))]
    pub fn listen_privately(options: ListenerOptions<'_>) -> io::Result<Listener> {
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
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        Ok(async move {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        })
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
}

#[cfg(windows)]
mod native {
    use interprocess::os::windows::local_socket::ListenerOptionsExt;
    use interprocess::os::windows::security_descriptor::SecurityDescriptor;

    use super::*;

    /// Named pipes have neither folders nor files.
    pub fn socket_folder(_: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn remove_socket(_: &Path) {}

    pub fn listen_privately(options: ListenerOptions<'_>) -> io::Result<Listener> {
        let owner_only = SecurityDescriptor::deserialize(widestring::u16cstr!("D:P(A;;GA;;;OW)"))?;
        options.security_descriptor(owner_only).create_tokio()
    }

    pub fn stop_signals() -> io::Result<impl Future<Output = ()>> {
        let mut interrupt = tokio::signal::windows::ctrl_c()?;
        Ok(async move { interrupt.recv().await.unwrap_or_default() })
    }

    /// A folder that a process stands in cannot be removed.
    pub fn detach() {
        std::env::set_current_dir(std::env::temp_dir()).ok();
    }

    /// Windows has no such limit.
    pub fn raise_file_limit() {}
}
