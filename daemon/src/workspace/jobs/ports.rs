//! The ports that a command listens on, and the person's way to those that are inside the sandbox.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use harness_api::JobPort;
use parking_lot::Mutex;

use crate::boundary::sandbox::{Forward, Loopback};
use crate::io::ports::listening;

#[derive(Default)]
pub struct Ports {
    /// It is there while the command runs.
    state: Mutex<Option<State>>,
    /// It is held while a forward is made, so that none is made twice or outlives the command.
    changing: tokio::sync::Mutex<()>,
}

struct State {
    process: u32,
    /// It is None for a command on the person's own loopback.
    loopback: Option<Arc<Loopback>>,
    forwards: BTreeMap<u16, Forward>,
}

impl Ports {
    pub(super) fn begin(&self, process: Option<u32>, loopback: Option<Arc<Loopback>>) {
        *self.state.lock() = process.map(|process| State { process, loopback, forwards: BTreeMap::new() });
    }

    /// A forwarded port stays listed while its server restarts.
    pub fn list(&self) -> Vec<JobPort> {
        let mut ports = self.listening();
        ports.extend(self.state.lock().iter().flat_map(|state| state.forwards.keys()));
        ports.into_iter().map(|port| JobPort { port, url: self.outer(port).map(port_url) }).collect()
    }

    /// The ports that it listens on in the session's own loopback.
    pub fn inside(&self) -> BTreeSet<u16> {
        if self.loopback().is_some() { self.listening() } else { BTreeSet::new() }
    }

    /// Gives the port on the person's loopback that leads to this one. None if the command does not listen on it.
    pub async fn open(&self, port: u16) -> io::Result<Option<u16>> {
        let _changing = self.changing.lock().await;
        if !self.list().iter().any(|listed| listed.port == port) {
            return Ok(None);
        }
        if let (None, Some(loopback)) = (self.outer(port), self.loopback()) {
            let forward = loopback.forward(port).await?;
            self.state.lock().as_mut().map(|state| state.forwards.insert(port, forward));
        }
        Ok(self.outer(port))
    }

    /// Returns once the forwarded ports are free.
    pub(super) async fn end(&self) {
        let _changing = self.changing.lock().await;
        let state = self.state.lock().take();
        for forward in state.into_iter().flat_map(|state| state.forwards.into_values()) {
            forward.close().await;
        }
    }

    fn listening(&self) -> BTreeSet<u16> {
        let process = self.state.lock().as_ref().map(|state| state.process);
        process.map(listening::of_process).unwrap_or_default()
    }

    fn loopback(&self) -> Option<Arc<Loopback>> {
        self.state.lock().as_ref()?.loopback.clone()
    }

    fn outer(&self, port: u16) -> Option<u16> {
        let state = self.state.lock();
        let State { loopback, forwards, .. } = state.as_ref()?;
        if loopback.is_some() { forwards.get(&port).map(|forward| forward.port) } else { Some(port) }
    }
}

pub fn port_url(port: u16) -> String {
    format!("http://localhost:{port}/")
}
