//! One daemon per home. Starters pass one at a time through `start.lock`; the daemon holds `daemon.lock` for its life.
//! So a starter that finds the second lock taken knows that its holder has finished starting.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use harness_api::Locations;
use harness_api::control::Server;

use super::os;
use crate::io::files;

pub const START_LOCK: &str = "start.lock";
const TIME_LIMIT: Duration = Duration::from_secs(20);

/// The turn to start.
pub struct StartLock(File);

/// The right to be this home's daemon.
pub struct Claim {
    _lock: File,
}

impl StartLock {
    pub fn wait(home: &Path) -> Result<Self, String> {
        files::private_folder(home).map_err(|error| format!("cannot make the home {}: {error}", home.display()))?;
        let lock = open(&home.join(START_LOCK))?;
        lock.lock().map_err(|error| format!("cannot lock a file in {}: {error}", home.display()))?;
        Ok(Self(lock))
    }

    /// None if another daemon is serving the home.
    pub async fn claim(&self, locations: &Locations) -> Result<Option<Claim>, String> {
        let path = locations.home.join("daemon.lock");
        let lock = open(&path)?;
        let deadline = tokio::time::Instant::now() + TIME_LIMIT;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Some(Claim { _lock: lock })),
                Err(std::fs::TryLockError::WouldBlock) => {}
                Err(error) => return Err(format!("cannot lock {}: {error}", path.display())),
            }
            if os::answers(&locations.announced().as_ref().unwrap_or(locations).api_socket) {
                return Ok(None);
            }
            if tokio::time::Instant::now() > deadline {
                let servers = locations.home.join("servers.json");
                return Err(format!(
                    "a daemon holds this home but does not answer. Its pid is in {}.",
                    servers.display()
                ));
            }
            // It is either leaving, or its sockets were removed, as at a logout. This write asks it to bind them again.
            self.0.set_len(0).ok();
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}

impl Claim {
    /// Writes `servers.json`. Without it only clients with the same runtime folder find the daemon, so it is not vital.
    pub fn announce(&self, locations: &Locations) {
        let socket = locations.daemon_socket.clone();
        let api_socket = locations.api_socket.clone();
        let servers = [Server { pid: std::process::id(), socket, api_socket }];
        let fill = |file: &mut File| file.write_all(&serde_json::to_vec(&servers)?);
        if let Err(error) = files::write_atomically(&locations.home.join("servers.json"), fill) {
            tracing::warn!(%error, "servers.json is not written");
        }
    }

    pub fn withdraw(self, locations: &Locations) {
        if let Err(error) = std::fs::remove_file(locations.home.join("servers.json")) {
            tracing::warn!(%error, "servers.json is not removed");
        }
    }
}

/// A file that cannot be written can still be locked, so a read-only home can be served.
fn open(path: &Path) -> Result<File, String> {
    let opened = files::private_file().write(true).open(path);
    opened.or_else(|error| File::open(path).map_err(|_| format!("cannot create {}: {error}", path.display())))
}
