//! Without a sandbox nothing needs a port.

use std::io;
use std::process::ExitCode;

use tokio::process::Command;
use tokio::sync::mpsc;

use crate::io::relay::Socket;

pub enum Channel {}

pub fn serve() -> ExitCode {
    ExitCode::FAILURE
}

impl Channel {
    pub fn start(_: Command) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn process(&self) -> Option<u32> {
        match *self {}
    }

    pub async fn listen(&self, _: u16, _: mpsc::Sender<Socket>) -> io::Result<u16> {
        match *self {}
    }

    pub async fn dial(&self, _: u16) -> io::Result<Socket> {
        match *self {}
    }

    pub fn close(&self, _: u16) {}

    pub async fn end(&self) {}
}
