//! Where a session's records are: in its folder, or in the two files of the older layout. The rest of the store asks
//! here, and never needs to know which.

mod older;

use std::fs::{self, File};
use std::io::Cursor;
use std::path::Path;

use crate::disk::{self, Stamp};
use crate::error::At;
use crate::lines::Lines;
use crate::record::Created;
use crate::store::LOG;
use crate::{Blobs, Error, Result, SessionId, Store, blobs, codec, ledger};

/// A session's records as they were found at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Source {
    pub stamp: Stamp,
    is_older: bool,
}

impl Source {
    /// Whether a later state only adds lines, so that a reader can go on from a checkpoint.
    pub fn only_grows(&self) -> bool {
        !self.is_older
    }
}

impl Created {
    /// The main working tree that the session began in. The older layout did not record one.
    pub fn known_project(&self, id: &SessionId) -> Option<&Path> {
        let is_older = id.as_str().starts_with("session_") && self.project == self.cwd;
        (!is_older).then_some(&self.project)
    }
}

impl Store {
    /// A folder comes before older files of the same name: it is their continuation.
    pub(crate) fn locate(&self, id: &SessionId) -> Result<Source> {
        if let Some(stamp) = Stamp::of(&self.log_path(id))? {
            return Ok(Source { stamp, is_older: false });
        }
        older::stamp(self, id)?
            .map(|stamp| Source { stamp, is_older: true })
            .ok_or_else(|| Error::no_session(id.as_str()))
    }

    /// The id that a name in the sessions folder would stand for.
    pub(crate) fn id_of(&self, name: &str) -> Option<SessionId> {
        older::id_of(name).filter(|_| self.sessions().join(name).is_file()).unwrap_or(name).parse().ok()
    }

    /// The lines of a log, as far as it went at `source`.
    pub(crate) fn lines(&self, id: &SessionId, source: Source) -> Result<Lines> {
        if let Some(bytes) = self.lines_in_memory(id, source)? {
            let len = bytes.len() as u64;
            return Ok(Lines::new(Cursor::new(bytes), len));
        }
        let path = self.log_path(id);
        Ok(Lines::new(File::open(&path).at("read", &path)?, source.stamp.len))
    }

    /// All the lines of a session that has no log file to read them from.
    pub(crate) fn lines_in_memory(&self, id: &SessionId, source: Source) -> Result<Option<Vec<u8>>> {
        source.is_older.then(|| older::read(self, id)?.lines()).transpose()
    }

    /// A blob of a session that has no folder.
    pub(crate) fn inline_blob(&self, id: &SessionId, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(older::read(self, id)?.images.remove(name))
    }

    /// Gives a session its folder, if it has none yet. It fails for one that is gone.
    pub(crate) fn make_writable(&self, id: &SessionId) -> Result<()> {
        if !self.locate(id)?.is_older {
            return Ok(());
        }
        let _importing = self.0.importing.lock();
        if !self.locate(id)?.is_older {
            return Ok(());
        }
        let converted = older::read(self, id)?;
        self.build(id, |folder, blobs| {
            let mut lines = Vec::new();
            converted.records.iter().try_for_each(|record| codec::encode(record, blobs, &mut lines))?;
            converted.images.values().try_for_each(|bytes| blobs.put(bytes).map(drop))?;
            disk::replace(&folder.join(LOG), &lines)
        })
    }

    /// Moves all that makes up a session out of sight, its folder to `doomed`.
    pub(crate) fn unlist(&self, id: &SessionId, doomed: &Path) -> Result<()> {
        // The older files go first: were they left by a crash, the session would come back as it once was.
        for path in older::file_names(id).map(|name| self.sessions().join(name)) {
            disk::if_present(fs::remove_file(&path)).at("remove", &path)?;
        }
        disk::if_present(fs::rename(self.folder(id), doomed)).at("remove", &self.folder(id)).map(drop)
    }

    /// The files that make up a session, from [`Self::sessions`] and with `/` between names, and their sizes. Copied
    /// in this order and up to these sizes they are a whole session at every moment, even while it is being written.
    pub fn files(&self, id: &SessionId) -> Result<Vec<(String, u64)>> {
        let sized = |names: Vec<String>| -> Result<Vec<_>> {
            let size = |name: String| Ok(Stamp::of(&self.sessions().join(&name))?.map(|stamp| (name, stamp.len)));
            names.into_iter().filter_map(|name| size(name).transpose()).collect()
        };
        let Source { stamp, is_older: false } = self.locate(id)? else { return sized(older::file_names(id).to_vec()) };
        // The lines are measured before the blobs are listed, so that none names a blob that the list lacks.
        let log = (format!("{id}/{LOG}"), self.published(id).map_or(stamp, |state| state.source.stamp).len);
        let ledger = sized(vec![format!("{id}/{}", ledger::FILE)])?;
        let blobs = disk::names(&self.folder(id).join(blobs::FOLDER))?;
        let blobs = blobs.iter().filter(|name| !name.starts_with('.'));
        let blobs = sized(blobs.map(|name| format!("{id}/{}/{name}", blobs::FOLDER)).collect())?;
        Ok(blobs.into_iter().chain(ledger).chain([log]).collect())
    }

    /// Gives the draft of a fork in `folder` the blobs that it needs.
    pub(crate) fn copy_blobs(
        &self,
        id: &SessionId,
        source: Source,
        folder: &Path,
        blobs: &Blobs,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<()> {
        if source.is_older {
            let images = older::read(self, id)?.images;
            return images
                .iter()
                .filter(|(name, _)| wanted(name))
                .try_for_each(|(_, bytes)| blobs.put(bytes).map(drop));
        }
        let from = self.folder(id).join(blobs::FOLDER);
        let to = folder.join(blobs::FOLDER);
        for name in disk::names(&from)?.iter().filter(|name| wanted(name)) {
            disk::make_folder(&to)?;
            let from = from.join(name);
            let to = to.join(name);
            // A blob is never changed in place, so two sessions can share its file.
            if !to.exists() && fs::hard_link(&from, &to).is_err() {
                fs::copy(&from, &to).at("copy", &from)?;
            }
        }
        Ok(())
    }
}
