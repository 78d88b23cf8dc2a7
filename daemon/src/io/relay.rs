//! Carries bytes between two connections and counts them, in constant memory.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::io::{AsyncReadExt, AsyncWriteExt, ReadHalf, WriteHalf};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio_rustls::client::TlsStream;
use tokio_util::either::Either;

const BUFFER: usize = 32 << 10;
/// The longest head of an HTTP message.
pub const LONGEST_HEAD: usize = 64 << 10;

#[expect(clippy::disallowed_types, reason = "only `ports` and `egress` make one")]
pub type Socket = tokio::net::TcpStream;
/// It is encrypted only on the way to a proxy of the person's that asks for that.
pub type Stream = Either<Socket, Box<TlsStream<Socket>>>;
pub type Reader = Either<OwnedReadHalf, ReadHalf<Box<TlsStream<Socket>>>>;
pub type Writer = Either<OwnedWriteHalf, WriteHalf<Box<TlsStream<Socket>>>>;

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, bytes: usize) {
        self.0.fetch_add(bytes as u64, Ordering::Relaxed);
    }

    pub fn remove(&self, bytes: u64) {
        self.0.fetch_sub(bytes.min(self.get()), Ordering::Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

pub fn split(stream: Stream) -> (Reader, Writer) {
    match stream {
        Either::Left(socket) => {
            // The two ends have done their own batching. This fails only on a connection that is closed.
            socket.set_nodelay(true).ok();
            let (reader, writer) = socket.into_split();
            (Either::Left(reader), Either::Left(writer))
        }
        Either::Right(encrypted) => {
            let (reader, writer) = tokio::io::split(encrypted);
            (Either::Right(reader), Either::Right(writer))
        }
    }
}

/// Carries both directions until both have ended, or one breaks.
pub async fn join(one: Socket, other: Socket) -> io::Result<()> {
    let (mut from_one, mut to_one) = split(Either::Left(one));
    let (mut from_other, mut to_other) = split(Either::Left(other));
    let counters: [Counter; 2] = Default::default();
    let there = pump(&mut from_one, &mut to_other, &counters[0]);
    tokio::try_join!(there, pump(&mut from_other, &mut to_one, &counters[1])).map(drop)
}

/// Carries one direction to its end, and passes that end on.
pub async fn pump(from: &mut Reader, to: &mut Writer, counter: &Counter) -> io::Result<()> {
    let mut buffer = Vec::with_capacity(BUFFER);
    while from.read_buf(&mut buffer).await? > 0 {
        counter.add(buffer.len());
        to.write_all(&buffer).await?;
        to.flush().await?;
        #[cfg(target_os = "linux")]
        if let (Either::Left(from), Either::Left(to), BUFFER) = (&*from, &*to, buffer.len()) {
            splice::burst(from.as_ref(), to.as_ref(), counter).await?;
        }
        buffer.clear();
    }
    to.shutdown().await
}

/// Reads until `buffer` begins with a whole head of an HTTP message, and gives that head's length.
pub async fn read_head(from: &mut (impl AsyncReadExt + Unpin), buffer: &mut Vec<u8>) -> io::Result<usize> {
    let mut searched: usize = 0;
    loop {
        let ends_at = |at: usize| buffer[..at].ends_with(b"\n\r\n") || buffer[..at].ends_with(b"\n\n");
        if let Some(length) = (searched..=buffer.len().min(LONGEST_HEAD)).find(|at| ends_at(*at)) {
            return Ok(length);
        }
        if buffer.len() >= LONGEST_HEAD {
            return Err(io::Error::other(format!("its head is longer than {} KiB", LONGEST_HEAD >> 10)));
        }
        searched = buffer.len();
        buffer.reserve(4096);
        if from.read_buf(buffer).await? == 0 {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it ended before its head did"));
        }
    }
}

/// A fast transfer goes through a pipe, so that the kernel hands its pages on without copying them.
#[cfg(target_os = "linux")]
mod splice {
    use std::io;
    use std::time::Duration;

    use rustix::pipe::{PipeFlags, SpliceFlags, fcntl_setpipe_size, pipe_with, splice};
    use tokio::io::Interest;
    use tokio::sync::Semaphore;

    use super::{Counter, Socket};

    const PIPE_BYTES: usize = 1 << 20;
    /// The pipe is given up after so long a lull.
    const LULL: Duration = Duration::from_millis(100);
    /// All of a user's pipes share one allowance of memory, so only a few transfers get one.
    static PIPES: Semaphore = Semaphore::const_new(4);

    /// Returns at the stream's end or at a lull, and at once if there is no pipe to be had.
    pub async fn burst(from: &Socket, to: &Socket, counter: &Counter) -> io::Result<()> {
        let Ok(_turn) = PIPES.try_acquire() else { return Ok(()) };
        let Ok((outlet, inlet)) = pipe_with(PipeFlags::CLOEXEC) else { return Ok(()) };
        // A small pipe works too.
        fcntl_setpipe_size(&inlet, PIPE_BYTES).ok();
        loop {
            let fill = || Ok(splice(from, None, &inlet, None, PIPE_BYTES, SpliceFlags::NONBLOCK)?);
            let filled = tokio::time::timeout(LULL, from.async_io(Interest::READABLE, fill)).await;
            let mut held = filled.unwrap_or(Ok(0))?;
            if held == 0 {
                return Ok(());
            }
            counter.add(held);
            while held > 0 {
                let drain = || Ok(splice(&outlet, None, to, None, held, SpliceFlags::NONBLOCK)?);
                held -= to.async_io(Interest::WRITABLE, drain).await?;
            }
        }
    }
}
