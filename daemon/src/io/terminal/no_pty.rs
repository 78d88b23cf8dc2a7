//! On Windows no terminal can be opened.

use std::io;
use std::path::{Path, PathBuf};

use tokio::process::Command;

use super::Activity;

pub enum Pty {}

impl Pty {
    pub const LONGEST_LINE: usize = 0;

    pub fn open() -> io::Result<Self> {
        Err(io::Error::other("Horon has no terminals on Windows. Give the program its answers by options or a pipe"))
    }

    pub fn device(&self) -> &Path {
        match *self {}
    }

    pub fn show(&self, _: &mut Command) -> io::Result<()> {
        match *self {}
    }

    pub fn control(&self, _: &mut Command) -> io::Result<()> {
        match *self {}
    }

    pub fn read(&self, _: &mut [u8]) -> io::Result<usize> {
        match *self {}
    }

    pub fn write(&self, _: &[u8]) -> io::Result<usize> {
        match *self {}
    }

    pub fn takes_keys(&self) -> bool {
        match *self {}
    }

    pub fn activity(&self) -> Activity {
        match *self {}
    }

    pub fn folder(&self) -> Option<PathBuf> {
        match *self {}
    }
}
