//! One connection to the daemon, through its socket or over SSH, a message a line.

use std::io;
use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::Stream as Items;
use harness_api::{Change, ErrorCode, Failure, Locations, Method, Welcome, limits, rpc};
use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::traits::tokio::Stream as _;
use interprocess::local_socket::{GenericFilePath, ToFsName};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, WriteHalf};

use crate::Error;
use crate::ssh::Channel;

/// A connection that has said `hello`, for programs that pass the protocol on. Others want a [`Client`](crate::Client).
#[non_exhaustive]
pub struct Line {
    pub welcome: Welcome,
    pub reader: Reader,
    pub writer: Writer,
}

pub struct Reader(Pin<Box<dyn Items<Item = String> + Send + Sync>>);

pub struct Writer(Sink);

pub(crate) enum Sink {
    Socket(WriteHalf<Stream>),
    Channel(Arc<Channel>),
}

#[derive(Deserialize)]
pub(crate) struct RpcMessage {
    pub method: Option<String>,
    pub params: Option<Box<RawValue>>,
    result: Option<Box<RawValue>>,
    error: Option<rpc::ErrorObject>,
}

impl Reader {
    /// The next line, or None once the connection has ended. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Option<String> {
        self.0.next().await
    }
}

impl Writer {
    /// `line` must hold no line break.
    pub async fn send(&mut self, line: &str) -> Result<(), Error> {
        match &mut self.0 {
            Sink::Socket(socket) => {
                socket.write_all(format!("{line}\n").as_bytes()).await.map_err(|_| Error::Disconnected)
            }
            Sink::Channel(channel) => channel.send(line).await,
        }
    }
}

impl Line {
    pub(crate) async fn connect(socket: &Path) -> io::Result<Self> {
        Locations::check_private(socket)?;
        let stream = Stream::connect(socket.to_fs_name::<GenericFilePath>()?).await?;
        #[cfg(windows)]
        {
            let Stream::NamedPipe(pipe) = &stream;
            Locations::check_owner(pipe)?;
        }
        let (reader, writer) = tokio::io::split(stream);
        let mut lines = BufReader::new(reader).lines();
        let lines = futures_util::stream::poll_fn(move |context| {
            Pin::new(&mut lines).poll_next_line(context).map(|line| line.ok().flatten())
        });
        Ok(Self::new(Sink::Socket(writer), lines))
    }

    pub(crate) fn new(sink: Sink, lines: impl Items<Item = String> + Send + Sync + 'static) -> Self {
        Self { welcome: Welcome::default(), reader: Reader(Box::pin(lines)), writer: Writer(sink) }
    }

    /// A line carries one call at a time, so ids need not differ.
    pub(crate) async fn ask<M: Method>(&mut self, params: &M) -> Result<(), Error> {
        let params = serde_json::to_string(params)?;
        let line = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{}","params":{params}}}"#, M::NAME);
        if line.len() > limits::FRAME_BYTES {
            let message = format!("A call may have {} MiB.", limits::FRAME_BYTES >> 20);
            return Err(Failure::new(ErrorCode::TooLarge, message).into());
        }
        self.writer.send(&line).await
    }

    pub(crate) async fn answer<M: Method>(&mut self) -> Result<M::Result, Error> {
        loop {
            match self.message().await? {
                RpcMessage { error: Some(error), .. } => return Err(Failure::from(error).into()),
                RpcMessage { result: Some(result), .. } => return Ok(serde_json::from_str(result.get())?),
                _ => {}
            }
        }
    }

    pub(crate) async fn call<M: Method>(&mut self, params: &M) -> Result<M::Result, Error> {
        self.ask(params).await?;
        self.answer::<M>().await
    }

    pub(crate) async fn message(&mut self) -> Result<RpcMessage, Error> {
        let line = self.reader.next().await.ok_or(Error::Disconnected)?;
        // A daemon that is killed can leave half a line.
        let message: RpcMessage = serde_json::from_str(&line).map_err(|_| Error::Disconnected)?;
        if let (Some(rpc::CHANGE), Some(params)) = (message.method.as_deref(), &message.params)
            && matches!(serde_json::from_str(params.get()), Ok(Change::Stopping))
        {
            return Err(Error::Stopped);
        }
        Ok(message)
    }
}
