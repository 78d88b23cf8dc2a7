//! A successor's input on Linux and macOS. It is a socket, so that the person's shells can go along as open files.
//!
//! Its first byte is a space, which the JSON that follows allows. If there are shells, that byte carries a second socket
//! and their terminals. Their description goes over the second socket, and the successor answers there once it has them.
//! An older successor reads the space and so closes the files, and an older predecessor writes to a pipe.

use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::io::{Errno, FdFlags};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use tokio::process::{Child, Command};

use crate::workspace::shells::{MOST_SHELLS, Shells};

const ROOM: usize = rustix::cmsg_space!(ScmRights(MOST_SHELLS + 1));
const PATIENCE: Duration = Duration::from_secs(30);

pub struct SuccessorInput(UnixStream);

impl SuccessorInput {
    pub fn of(command: &mut Command) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        command.stdin(OwnedFd::from(theirs));
        Ok(Self(ours))
    }

    /// It blocks until the successor has read all. Shells that it does not take end with this process.
    pub async fn send(self, _: &mut Child, turns: &[u8], shells: &Shells) -> io::Result<()> {
        let not_taken = |error: &io::Error| tracing::warn!(%error, "the terminals cannot be handed over, and end");
        let Ok(Some((description, terminals))) = shells.hand_over().await.inspect_err(not_taken) else {
            return write_all(&self.0, &[b" ", turns].concat());
        };
        let (ours, theirs) = UnixStream::pair()?;
        self.send_files(std::iter::once(theirs.into()).chain(terminals).collect())?;
        write_all(&self.0, turns)?;
        ours.set_read_timeout(Some(PATIENCE))?;
        if write_all(&ours, &description).and_then(|()| (&ours).read_exact(&mut [0])).inspect_err(not_taken).is_ok() {
            shells.let_go();
        }
        Ok(())
    }

    fn send_files(&self, files: Vec<OwnedFd>) -> io::Result<()> {
        let files: Vec<_> = files.iter().map(AsFd::as_fd).collect();
        let mut room = [MaybeUninit::uninit(); ROOM];
        let mut attached = SendAncillaryBuffer::new(&mut room);
        attached.push(SendAncillaryMessage::ScmRights(&files));
        rustix::net::sendmsg(&self.0, &[IoSlice::new(b" ")], &mut attached, SendFlags::empty())?;
        Ok(())
    }
}

/// Writes all that the other side is to read.
fn write_all(mut socket: &UnixStream, bytes: &[u8]) -> io::Result<()> {
    socket.set_write_timeout(Some(PATIENCE))?;
    socket.write_all(bytes)?;
    socket.shutdown(Shutdown::Write)
}

/// The files that came with this process's input.
#[derive(Default)]
pub struct Inherited(Vec<OwnedFd>);

impl Inherited {
    /// Takes the input's first byte, if it is a socket.
    pub fn receive() -> io::Result<Self> {
        let mut room = [MaybeUninit::uninit(); ROOM];
        let mut attached = RecvAncillaryBuffer::new(&mut room);
        let input = rustix::stdio::stdin();
        match rustix::net::recvmsg(input, &mut [IoSliceMut::new(&mut [0])], &mut attached, RecvFlags::empty()) {
            Ok(_) | Err(Errno::NOTSOCK) => {}
            Err(error) => return Err(error.into()),
        }
        let mut files = Vec::new();
        for message in attached.drain() {
            if let RecvAncillaryMessage::ScmRights(received) = message {
                files.extend(received);
            }
        }
        // No command of the model's may inherit one of the person's terminals.
        files.iter().try_for_each(|file| rustix::io::fcntl_setfd(file, FdFlags::CLOEXEC))?;
        Ok(Self(files))
    }

    pub fn give_to(self, shells: &Shells) -> io::Result<()> {
        let mut files = self.0.into_iter();
        let Some(mut socket) = files.next().map(UnixStream::from) else { return Ok(()) };
        let mut description = Vec::new();
        socket.read_to_end(&mut description)?;
        shells.take_over(&description, files.collect())?;
        socket.write_all(b"\n")
    }
}
