//! The socket that clients connect to.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket};
use url::Url;

use crate::config::Listen;

const BACKLOG: u32 = 4096;

pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}
pub type Socket = Box<dyn Stream>;

pub struct Listener {
    /// As the config has it.
    pub listen: Listen,
    /// None only while its port is given up for another address.
    bound: Option<Bound>,
}

enum Bound {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(tokio::net::UnixListener, PathBuf),
}

impl Listener {
    pub async fn bind(listen: &Listen) -> anyhow::Result<Self> {
        Ok(Self { listen: listen.clone(), bound: Some(Bound::at(listen).await?) })
    }

    /// After an error it listens where it did, unless another program has taken that port meanwhile.
    pub async fn change_to(&mut self, wanted: &Listen) -> anyhow::Result<()> {
        // One port cannot be held for all addresses and for loopback at once.
        if let (Listen::Tcp(old), Listen::Tcp(new)) = (&self.listen, wanted)
            && old.port() == new.port()
            && new.port() != 0
        {
            self.bound = None;
        }
        let changed = Self::bind(wanted).await.map(|new| *self = new);
        if self.bound.is_none() {
            self.bound = Bound::at(&self.listen).await.ok();
        }
        changed
    }

    /// The base URL for a client on this computer, and the socket that stands in for its host.
    pub fn address(&self) -> anyhow::Result<(Url, Option<PathBuf>)> {
        match self.bound.as_ref().context("The router has lost its port")? {
            Bound::Tcp(listener) => {
                let mut address = listener.local_addr()?;
                match address.ip() {
                    IpAddr::V4(any) if any.is_unspecified() => address.set_ip(Ipv4Addr::LOCALHOST.into()),
                    IpAddr::V6(any) if any.is_unspecified() => address.set_ip(Ipv6Addr::LOCALHOST.into()),
                    _ => {}
                }
                Ok((format!("http://{address}/v1").parse()?, None))
            }
            #[cfg(unix)]
            Bound::Unix(_, path) => Ok(("http://localhost/v1".parse()?, Some(path.clone()))),
        }
    }

    pub async fn accept(&self) -> Socket {
        loop {
            let accepted: io::Result<Socket> = match &self.bound {
                Some(Bound::Tcp(listener)) => listener.accept().await.and_then(|(socket, _)| {
                    socket.set_nodelay(true)?;
                    Ok(Box::new(socket) as Socket)
                }),
                #[cfg(unix)]
                Some(Bound::Unix(listener, _)) => listener.accept().await.map(|(socket, _)| Box::new(socket) as Socket),
                None => std::future::pending().await,
            };
            match accepted {
                Ok(socket) => return socket,
                // Either the client has left, or there are no files to spare until another does.
                Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    }
}

impl Bound {
    async fn at(listen: &Listen) -> anyhow::Result<Self> {
        let bound = match listen {
            Listen::Tcp(address) => Self::tcp(*address),
            Listen::Unix(path) => Self::unix(path).await,
        };
        bound.with_context(|| format!("Cannot listen on {listen}, so change `listen` in router.toml"))
    }

    fn tcp(address: SocketAddr) -> io::Result<Self> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // On Windows this would let it take a port that is in use.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(BACKLOG).map(Self::Tcp)
    }

    #[cfg(unix)]
    async fn unix(path: &std::path::Path) -> io::Result<Self> {
        use std::os::unix::fs::{FileTypeExt, PermissionsExt};

        use tokio::net::{UnixSocket, UnixStream};

        let is_socket = path.symlink_metadata().is_ok_and(|found| found.file_type().is_socket());
        if is_socket
            && UnixStream::connect(path).await.is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
        {
            std::fs::remove_file(path)?;
        }
        let socket = UnixSocket::new_stream()?;
        socket.bind(path)?;
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o600))?;
        Ok(Self::Unix(socket.listen(BACKLOG)?, path.into()))
    }

    #[cfg(not(unix))]
    async fn unix(_: &std::path::Path) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(unix)]
impl Drop for Bound {
    fn drop(&mut self) {
        if let Self::Unix(_, path) = self {
            // The next router removes one that is left.
            std::fs::remove_file(path).ok();
        }
    }
}
