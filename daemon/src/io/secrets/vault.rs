//! What a session remembers of its secrets, in memory only. A value that has left its `.env` file stays masked.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::{Mutex, RwLock};
use sha2::{Digest, Sha256};

use super::known::Known;
use super::placeholder;
use super::watch::Watch;

/// Past this many, a secret is still masked and still turns back in its own file, but cannot be moved to another.
const MOST_REMEMBERED: usize = 10_000;

#[derive(Default)]
pub struct Vault {
    key_file: PathBuf,
    key: OnceLock<[u8; 32]>,
    /// Locked before `known`, where both are.
    pub(super) watch: Mutex<Watch>,
    pub(super) known: RwLock<Known>,
    /// The name and the value behind each tag that was handed out.
    shown: Mutex<HashMap<String, (String, String)>>,
}

impl Vault {
    pub fn new(home: &Path) -> Self {
        Self { key_file: home.join("placeholder.key"), ..Self::default() }
    }

    pub fn has_masked(&self) -> bool {
        !self.shown.lock().is_empty()
    }

    /// Frees what only saves reading the project's folders again. It never waits for a look at them that is under way.
    pub fn forget_listings(&self) {
        if let Some(mut watch) = self.watch.try_lock() {
            watch.forget_listings();
        }
    }

    /// The hash is keyed, so that nobody who sees a tag can test guesses of a weak password against it.
    pub(super) fn tag(&self, value: &str) -> String {
        let key = self.key.get_or_init(|| {
            let mut fresh = [0; 32];
            getrandom::fill(&mut fresh).expect("the system gives random bytes");
            stored_key(&self.key_file, fresh).unwrap_or_else(|error| {
                tracing::warn!(%error, "placeholders will change when the daemon restarts: their key cannot be stored");
                fresh
            })
        });
        hex::encode(&Sha256::new().chain_update(key).chain_update(value).finalize()[..placeholder::TAG_BYTES])
    }

    pub(super) fn placeholder(&self, name: &str, value: &str) -> String {
        let tag = self.tag(value);
        let mut shown = self.shown.lock();
        if shown.len() < MOST_REMEMBERED {
            shown.entry(tag.clone()).or_insert_with(|| (name.to_owned(), value.to_owned()));
        }
        placeholder::spell(name, &tag)
    }

    /// The name and value behind a tag, which may have been handed out before a restart.
    pub(super) fn look_up(&self, tag: &str) -> Option<(String, String)> {
        let shown = self.shown.lock().get(tag).cloned();
        shown.or_else(|| {
            let known = self.known.read();
            let mut values = known.values();
            values.find(|(_, value)| self.tag(value) == tag).map(|(name, value)| (name.to_owned(), value.to_owned()))
        })
    }
}

/// The home's key, which becomes `fresh` if there is none. Of racing sessions, one wins.
fn stored_key(path: &Path, fresh: [u8; 32]) -> io::Result<[u8; 32]> {
    if !path.exists() {
        let mut staged = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        staged.write_all(&fresh)?;
        staged.as_file().sync_data()?;
        if staged.persist_noclobber(path).is_ok() {
            return Ok(fresh);
        }
    }
    std::fs::read(path)?.try_into().map_err(|_| io::Error::other(format!("{} is damaged", path.display())))
}
