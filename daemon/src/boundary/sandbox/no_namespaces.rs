//! Only Linux has namespaces. Elsewhere these types have no values, so the code that uses one is never reached.

use std::io;
use std::path::PathBuf;

use tokio::process::Command;

#[derive(Clone)]
pub enum Namespace {}

#[derive(Clone)]
pub enum Namespaces {}

#[derive(Default)]
#[expect(dead_code, reason = "nothing can be entered")]
pub struct Entry {
    pub mounts: Option<Namespace>,
    pub network: Option<Namespace>,
    pub links: Vec<(PathBuf, PathBuf)>,
}

impl Namespace {
    pub fn of(_: u32, _: &str) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl Namespaces {
    pub fn mounts_links(&self) -> bool {
        match *self {}
    }

    pub fn enter(&self, _: &mut Command, _: Entry) -> io::Result<()> {
        match *self {}
    }

    pub fn in_new_network(&self, _: &mut Command) {}

    pub fn overlay(&self, _: Option<Namespace>, _: &[PathBuf], _: &[PathBuf]) -> io::Result<(Namespace, Vec<bool>)> {
        match *self {}
    }
}
