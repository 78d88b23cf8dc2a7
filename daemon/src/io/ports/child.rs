//! The child's side. It holds listening sockets, reads none of what comes through them, and ends with its input.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};

use super::message::{Kind, Message};

/// On loopback only a server that has stopped accepting takes any time.
const DIAL_LIMIT: Duration = Duration::from_secs(1);
/// How often a free port is drawn before one is found that is free for IPv6 too.
const DRAWS: usize = 8;

pub fn serve() -> io::Result<()> {
    let input = io::stdin();
    let daemon = input.as_fd();
    let mut listeners: Vec<(u16, TcpListener)> = Vec::new();
    loop {
        let all = [daemon].into_iter().chain(listeners.iter().map(|(_, listener)| listener.as_fd()));
        let mut watched: Vec<_> = all.map(|socket| PollFd::from_borrowed_fd(socket, PollFlags::IN)).collect();
        rustix::io::retry_on_intr(|| rustix::event::poll(&mut watched, None))?;
        let ready: Vec<bool> = watched.iter().map(|socket| !socket.revents().is_empty()).collect();
        for ((port, listener), _) in listeners.iter().zip(&ready[1..]).filter(|(_, is_ready)| **is_ready) {
            // This fails if the client has left again.
            if let Ok((socket, _)) = listener.accept() {
                Message { kind: Kind::Accepted, number: *port, socket: Some(socket.into()) }.send(daemon)?;
            }
        }
        if ready[0] {
            obey(daemon, &mut listeners)?;
        }
    }
}

fn obey(daemon: BorrowedFd<'_>, listeners: &mut Vec<(u16, TcpListener)>) -> io::Result<()> {
    let Message { kind, number: port, .. } = Message::receive(daemon)?;
    let done = match kind {
        Kind::Listen => listen(port).map(|(port, new)| {
            listeners.extend(new.into_iter().map(|listener| (port, listener)));
            (port, None)
        }),
        Kind::Dial => dial(port).map(|socket| (port, Some(socket))),
        _ => {
            listeners.retain(|(other, _)| *other != port);
            return Ok(());
        }
    };
    let answer = match done {
        Ok((number, socket)) => Message { kind: Kind::Done, number, socket },
        Err(error) => {
            let code = error.raw_os_error().unwrap_or(rustix::io::Errno::TIMEDOUT.raw_os_error());
            Message { kind: Kind::Failed, number: code as u16, socket: None }
        }
    };
    answer.send(daemon)
}

/// It takes the port for both kinds of address, so that `localhost` cannot lead to somebody else's server.
fn listen(wanted: u16) -> io::Result<(u16, Vec<TcpListener>)> {
    let mut draws = if wanted == 0 { DRAWS } else { 1 };
    loop {
        draws -= 1;
        let first = bind(Ipv4Addr::LOCALHOST.into(), wanted)?;
        let port = first.local_addr()?.port();
        match bind(Ipv6Addr::LOCALHOST.into(), port) {
            Ok(second) => return Ok((port, vec![first, second])),
            // This computer has no IPv6.
            Err(error) if error.kind() != ErrorKind::AddrInUse => return Ok((port, vec![first])),
            Err(error) if draws == 0 => return Err(error),
            Err(_) => {}
        }
    }
}

fn bind(address: IpAddr, port: u16) -> io::Result<TcpListener> {
    let listener = TcpListener::bind((address, port))?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

#[expect(clippy::disallowed_types, reason = "it connects to nothing but its own loopback")]
fn dial(port: u16) -> io::Result<OwnedFd> {
    let connect = |address: IpAddr| std::net::TcpStream::connect_timeout(&(address, port).into(), DIAL_LIMIT);
    let first = connect(Ipv4Addr::LOCALHOST.into());
    Ok(first.or_else(|error| connect(Ipv6Addr::LOCALHOST.into()).map_err(|_| error))?.into())
}
