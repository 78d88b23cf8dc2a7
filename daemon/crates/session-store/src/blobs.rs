//! Payloads too large for a line, each in a file named by its SHA-256, so that equal ones are stored once.

use std::fs;
use std::path::{Path, PathBuf};

use base::files::sha256;

use crate::error::At;
use crate::{Error, Result, SessionId, Store, disk};

pub(crate) const FOLDER: &str = "blobs";

/// The blobs of one session.
#[derive(Clone, Debug)]
pub struct Blobs {
    store: Store,
    session: Option<SessionId>,
    /// The folder that `blobs/` is in.
    owner: PathBuf,
}

impl Blobs {
    pub(crate) fn new(store: &Store, session: Option<&SessionId>, owner: PathBuf) -> Self {
        Self { store: store.clone(), session: session.cloned(), owner }
    }

    /// Stores `bytes` and returns their name. The session's next sync covers them.
    pub fn put(&self, bytes: &[u8]) -> Result<String> {
        if let Some(id) = &self.session {
            self.store.make_writable(id)?;
        }
        let name = sha256(bytes);
        let folder = self.owner.join(FOLDER);
        let path = folder.join(&name);
        if disk::make_folder(&folder)? {
            self.written(&self.owner);
        }
        if !fs::read(&path).is_ok_and(|stored| stored == bytes) {
            disk::replace(&path, bytes)?;
        }
        self.written(&path);
        self.written(&folder);
        Ok(name)
    }

    /// Where a blob is kept, unless its session is still stored as a single file.
    pub fn path(&self, name: &str) -> PathBuf {
        self.owner.join(FOLDER).join(name)
    }

    /// Gives back exactly what was put, or fails.
    pub fn get(&self, name: &str) -> Result<Vec<u8>> {
        let bytes = self.get_unverified(name)?;
        if sha256(&bytes) != name {
            let path = self.path(name);
            return Err(Error::Damaged { path, reason: "its content does not match its name".into() });
        }
        Ok(bytes)
    }

    pub(crate) fn get_unverified(&self, name: &str) -> Result<Vec<u8>> {
        if name.len() != 64 || !name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Error::NotFound("blob by that name, which is not a SHA-256".into()));
        }
        let path = self.path(name);
        let found = match (disk::if_present(fs::read(&path)).at("read", &path)?, &self.session) {
            (None, Some(id)) if !self.owner.exists() => self.store.inline_blob(id, name)?,
            (found, _) => found,
        };
        found.ok_or_else(|| Error::NotFound(format!("blob {name}")))
    }

    /// Leaves `path` to the session's next sync.
    pub(crate) fn written(&self, path: &Path) {
        if let Some(id) = &self.session {
            self.store.syncer(id).add(path);
        }
    }
}
