//! What Horon and `horonrouter` agree on: how a running router is found, and the headers that they exchange.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use url::Url;

use crate::files;

/// In an answer: the account that gave it.
pub const ACCOUNT_HEADER: &str = "x-horonrouter-account";
/// In an answer: the model that gave it, percent-encoded.
pub const MODEL_HEADER: &str = "x-horonrouter-model";
/// In an answer or an error: each account that was sent the request, as `name=host`, with `, ` between them.
pub const SENT_TO_HEADER: &str = "x-horonrouter-sent-to";
/// In a request: any name for its conversation.
pub const CONVERSATION_HEADER: &str = "x-horonrouter-conversation";
/// In a request: with the value `on`, a model that can reason does so although no effort is named.
pub const REASONING_HEADER: &str = "x-horonrouter-reasoning";

const ANNOUNCEMENT: &str = "running.json";
const LOCK: &str = "running.lock";
/// A claim waits this many times for somebody who is only looking.
const CLAIM_TRIES: u32 = 20;

/// What a router says of itself while it runs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Running {
    pub base_url: Url,
    /// The Unix socket that is connected to in place of the URL's host.
    pub socket: Option<PathBuf>,
    /// That of the client `horon`.
    pub token: String,
}

/// The right to be a home's router. It ends with the process, however that ends.
pub struct Claim {
    folder: PathBuf,
    _lock: File,
}

/// The router's config, unless another is named.
pub fn config_file(home: &Path) -> PathBuf {
    home.join("router.toml")
}

/// Whether it has only the characters that the name of an account or a client may have.
pub fn is_plain(name: &str) -> bool {
    name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
}

/// Where in a home the router keeps everything but its config.
pub fn folder(home: &Path) -> PathBuf {
    home.join("router")
}

/// The router that runs for this home. The address of one that was killed may be a stranger's by now, so an
/// announcement counts only while its lock is held.
pub fn find(home: &Path) -> Option<Running> {
    is_claimed(home).then(|| serde_json::from_slice(&std::fs::read(folder(home).join(ANNOUNCEMENT)).ok()?).ok())?
}

/// Whether a router's process lives, even one that no longer listens.
pub fn is_claimed(home: &Path) -> bool {
    File::open(folder(home).join(LOCK))
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

impl Running {
    /// Where it listens, in words that end with the base URL.
    pub fn place(&self) -> String {
        let socket = self.socket.as_ref().map(|path| format!("{} as ", path.display())).unwrap_or_default();
        format!("{socket}{}", self.base_url)
    }
}

impl Claim {
    /// None if another router has it.
    pub fn take(home: &Path) -> io::Result<Option<Self>> {
        let folder = folder(home);
        files::private_folder(&folder)?;
        let lock = files::private_file().read(true).write(true).open(folder.join(LOCK))?;
        // Nobody believes an announcement under a shared lock, so a dead router's goes before it could count again.
        match lock.try_lock_shared() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            taken => taken?,
        }
        files::if_present(std::fs::remove_file(folder.join(ANNOUNCEMENT)))?;
        lock.unlock()?;
        for _ in 0..CLAIM_TRIES {
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => std::thread::sleep(std::time::Duration::from_millis(10)),
                taken => return Ok(Some(taken.map(|()| Self { folder, _lock: lock })?)),
            }
        }
        Ok(None)
    }

    pub fn announce(&self, running: &Running) -> io::Result<()> {
        files::save_private(&self.folder.join(ANNOUNCEMENT), &serde_json::to_vec(running)?)
    }

    /// For a router that no longer listens.
    pub fn withdraw(&self) -> io::Result<()> {
        files::if_present(std::fs::remove_file(self.folder.join(ANNOUNCEMENT))).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_announcement_counts_only_while_its_router_runs() {
        let home = tempfile::tempdir().unwrap();
        let claim = Claim::take(home.path()).unwrap().unwrap();
        let base_url = "http://127.0.0.1:1/v1".parse().unwrap();
        claim.announce(&Running { base_url, socket: None, token: "first".into() }).unwrap();
        assert!(Claim::take(home.path()).unwrap().is_none());
        assert_eq!(find(home.path()).unwrap().token, "first");
        drop(claim);
        assert!(find(home.path()).is_none());
        let _next = Claim::take(home.path()).unwrap().unwrap();
        assert!(find(home.path()).is_none());
    }
}
