//! A successor's input on Windows: a pipe, as there are no shells to hand over.

use std::io;
use std::process::Stdio;

use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use crate::workspace::shells::Shells;

pub struct SuccessorInput;

impl SuccessorInput {
    pub fn of(command: &mut Command) -> io::Result<Self> {
        command.stdin(Stdio::piped());
        Ok(Self)
    }

    pub async fn send(self, successor: &mut Child, turns: &[u8], _: &Shells) -> io::Result<()> {
        successor.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?.write_all(turns).await
    }
}

#[derive(Default)]
pub struct Inherited;

impl Inherited {
    pub fn receive() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn give_to(self, _: &Shells) -> io::Result<()> {
        Ok(())
    }
}
