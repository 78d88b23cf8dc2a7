//! Serving on Windows: named pipes that only their owner can open.

use std::io;
use std::path::{Path, PathBuf};

use harness_api::Locations;
use interprocess::os::windows::security_descriptor::{AsSecurityDescriptorExt, SecurityDescriptor};
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};
use windows_sys::Win32::Security::SECURITY_ATTRIBUTES;

pub type Stream = NamedPipeServer;

/// A pipe has one instance for each client, and one that waits for the next.
pub struct Listener {
    path: PathBuf,
    waiting: NamedPipeServer,
}

impl Listener {
    /// A successor joins the pipe, which lasts as long as its predecessor has a client.
    pub fn bind(path: &Path, is_successor: bool) -> io::Result<Self> {
        let waiting = instance(path, !is_successor).map_err(|error| match error.kind() {
            io::ErrorKind::PermissionDenied => io::Error::other("another program has a pipe of that name"),
            _ => error,
        })?;
        Locations::check_owner(&waiting)?;
        Ok(Self { path: path.to_owned(), waiting })
    }

    pub async fn accept(&mut self) -> io::Result<Stream> {
        let connected = self.waiting.connect().await;
        let stream = std::mem::replace(&mut self.waiting, instance(&self.path, false)?);
        connected.map(|()| stream)
    }
}

#[expect(unsafe_code, reason = "Tokio takes an access list only as a pointer")]
fn instance(path: &Path, is_first: bool) -> io::Result<NamedPipeServer> {
    let owner_only = SecurityDescriptor::deserialize(widestring::u16cstr!("D:P(A;;GA;;;OW)"))?;
    let mut attributes = SECURITY_ATTRIBUTES { nLength: size_of::<SECURITY_ATTRIBUTES>() as u32, ..Default::default() };
    owner_only.write_to_security_attributes(&mut attributes);
    let mut options = ServerOptions::new();
    options.first_pipe_instance(is_first).reject_remote_clients(true);
    // SAFETY: the attributes and their descriptor outlive the call.
    unsafe { options.create_with_security_attributes_raw(path, (&raw mut attributes).cast()) }
}

pub fn answers(socket: &Path) -> bool {
    ClientOptions::new().open(socket).is_ok_and(|pipe| Locations::check_owner(&pipe).is_ok())
}

/// A pipe has no file.
pub fn remove_socket(_: &Path) {}

pub fn stop_signals() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
    let mut interrupt = ctrl_c()?;
    let mut terminate = ctrl_break()?;
    let mut close = ctrl_close()?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = close.recv() => {}
        }
    })
}

/// A folder that a process stands in cannot be removed.
pub fn detach() {
    std::env::set_current_dir(std::env::temp_dir()).ok();
}

/// Windows has no such limit.
pub fn raise_file_limit() {}
