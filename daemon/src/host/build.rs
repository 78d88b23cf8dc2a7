//! Which of two `horon-agent` binaries is the newer: the one with the higher version, or else the one written later.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use parking_lot::Mutex;
use semver::Version;

const VERSION_LIMIT: Duration = Duration::from_secs(10);

pub struct Build {
    pub version: Version,
    /// When the binary was written.
    time: u64,
    /// The other binaries that have had their chance, so that a broken or older one is tried once.
    considered: Mutex<HashSet<(PathBuf, u64)>>,
}

impl Build {
    /// The first call must come at start-up, before an update can have replaced the file.
    pub fn own() -> &'static Self {
        static OWN: LazyLock<Build> = LazyLock::new(|| Build {
            version: env!("CARGO_PKG_VERSION").parse().unwrap_or(Version::new(0, 0, 0)),
            time: std::env::current_exe().ok().and_then(|binary| written(&binary)).unwrap_or(0),
            considered: Mutex::default(),
        });
        &OWN
    }

    pub async fn is_outdated_by(&self, binary: &Path) -> bool {
        let Some(time) = written(binary).filter(|time| binary.is_absolute() && *time != self.time) else {
            return false;
        };
        // A command may have built or replaced it. Only the person's own `reload` runs such a binary.
        if crate::io::process::writable::around(binary).is_some() {
            return false;
        }
        if !self.considered.lock().insert((binary.to_owned(), time)) {
            return false;
        }
        version_of(binary).await.is_some_and(|version| (&version, time) > (&self.version, self.time))
    }
}

fn written(binary: &Path) -> Option<u64> {
    binary.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_millis().try_into().ok()
}

async fn version_of(binary: &Path) -> Option<Version> {
    let mut command = crate::io::process::detached(binary);
    let output = tokio::time::timeout(VERSION_LIMIT, command.arg("--version").kill_on_drop(true).output());
    str::from_utf8(&output.await.ok()?.ok()?.stdout).ok()?.trim().strip_prefix("horon-agent ")?.parse().ok()
}
