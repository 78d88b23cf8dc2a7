//! On Windows no terminal can be opened.

use std::io;
use std::path::{Path, PathBuf};

use harness_api::TerminalSize;
use tokio::process::Command;

use super::{Activity, Stalled};

pub struct Pty(std::convert::Infallible);

impl Pty {
    pub const LONGEST_LINE: usize = 0;

    pub fn open() -> io::Result<Self> {
        Err(io::Error::other("Horon has no terminals on Windows. Give the program its answers by options or a pipe"))
    }

    pub fn device(&self) -> &Path {
        match self.0 {}
    }

    pub fn show(&self, _: &mut Command) -> io::Result<()> {
        match self.0 {}
    }

    pub fn control(&self, _: &mut Command) -> io::Result<()> {
        match self.0 {}
    }

    pub fn read(&self, _: &mut [u8]) -> io::Result<usize> {
        match self.0 {}
    }

    pub fn write(&self, _: &[u8]) -> io::Result<usize> {
        match self.0 {}
    }

    pub fn resize(&self, _: TerminalSize) -> io::Result<()> {
        match self.0 {}
    }

    pub async fn next_output(&self, _: &mut [u8]) -> io::Result<usize> {
        match self.0 {}
    }

    pub async fn type_in(&self, _: &[u8]) -> Result<(), Stalled> {
        match self.0 {}
    }

    pub fn programs(&self, _: u32) -> Vec<String> {
        match self.0 {}
    }

    pub fn is_controlled(&self) -> bool {
        match self.0 {}
    }

    pub fn has_output(&self) -> bool {
        match self.0 {}
    }

    pub fn takes_keys(&self) -> bool {
        match self.0 {}
    }

    pub fn activity(&self) -> Activity {
        match self.0 {}
    }

    pub fn folder(&self) -> Option<PathBuf> {
        match self.0 {}
    }
}
