//! What the daemon and the child say to each other: a kind, a number and perhaps a socket.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Listen,
    Dial,
    Close,
    /// Each `Listen` and `Dial` gets this or `Failed`, in order.
    Done,
    /// Its number is the system's error code. In every other kind it is a port.
    Failed,
    Accepted,
}

const KINDS: [Kind; 6] = [Kind::Listen, Kind::Dial, Kind::Close, Kind::Done, Kind::Failed, Kind::Accepted];

pub struct Message {
    pub kind: Kind,
    pub number: u16,
    pub socket: Option<OwnedFd>,
}

impl Message {
    pub fn send(&self, channel: impl AsFd) -> io::Result<()> {
        let [high, low] = self.number.to_be_bytes();
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        let sockets = Vec::from_iter(self.socket.as_ref().map(AsFd::as_fd));
        if !sockets.is_empty() {
            attached.push(SendAncillaryMessage::ScmRights(&sockets));
        }
        let bytes = [self.kind as u8, high, low];
        rustix::net::sendmsg(channel, &[IoSlice::new(&bytes)], &mut attached, SendFlags::empty())?;
        Ok(())
    }

    /// It fails once the other side has gone.
    pub fn receive(channel: impl AsFd) -> io::Result<Self> {
        let mut bytes = [0; 3];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut attached = RecvAncillaryBuffer::new(&mut space);
        #[cfg(target_os = "linux")]
        let flags = RecvFlags::CMSG_CLOEXEC;
        #[cfg(not(target_os = "linux"))]
        let flags = RecvFlags::empty();
        let received = rustix::net::recvmsg(channel, &mut [IoSliceMut::new(&mut bytes)], &mut attached, flags)?;
        let socket = attached.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut sockets) => sockets.next(),
            _ => None,
        });
        #[cfg(not(target_os = "linux"))]
        if let Some(socket) = &socket {
            rustix::io::fcntl_setfd(socket, rustix::io::FdFlags::CLOEXEC)?;
        }
        let kind = KINDS.get(usize::from(bytes[0])).filter(|_| received.bytes == bytes.len());
        let kind = *kind.ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(Self { kind, number: u16::from_be_bytes([bytes[1], bytes[2]]), socket })
    }
}
