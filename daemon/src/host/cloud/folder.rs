//! A folder as the destination, such as one on another disk or one that a sync program watches.

use std::ops::Range;
use std::path::PathBuf;

use bytes::Bytes;
use harness_api::{ErrorCode, Failure};

use super::Sizes;
use crate::io::threads::blocking;

pub struct Folder {
    root: PathBuf,
    sessions: PathBuf,
}

impl Folder {
    pub fn new(path: &str) -> Self {
        let root = PathBuf::from(path);
        Self { sessions: root.join("sessions"), root }
    }

    pub async fn list(&self) -> Result<Sizes, Failure> {
        let (root, sessions) = (self.root.clone(), self.sessions.clone());
        blocking(move || {
            // Making it here would fill this disk in the place of one that is not plugged in.
            if !root.is_dir() {
                let message = format!("{} is not there. Connect its disk, or configure it again.", root.display());
                return Err(Failure::new(ErrorCode::NotFound, message));
            }
            super::make_folders(&sessions)?;
            let unreadable = |error| super::cannot("list", &sessions, std::io::Error::other(error));
            let mut sizes = Sizes::new();
            for entry in ignore::WalkBuilder::new(&sessions).standard_filters(false).build() {
                let entry = entry.map_err(unreadable)?;
                let metadata = entry.metadata().map_err(unreadable)?;
                let parts = entry.path().iter().skip(sessions.iter().count()).map(|part| part.to_string_lossy());
                if metadata.is_file() {
                    sizes.insert(parts.collect::<Vec<_>>().join("/"), metadata.len());
                }
            }
            Ok(sizes)
        })
        .await
    }

    pub async fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>, Failure> {
        let path = self.sessions.join(name);
        blocking(move || super::read(&path, range)).await
    }

    pub async fn write(&self, name: &str, content: Bytes) -> Result<(), Failure> {
        let path = self.sessions.join(name);
        blocking(move || crate::io::files::write_private(&path, &content)).await
    }
}
