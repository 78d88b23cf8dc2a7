//! Makes a session of records that were written elsewhere, which keep their times.

use std::io::{BufWriter, Write};

use crate::error::At;
use crate::record::Record;
use crate::store::LOG;
use crate::{Result, SessionId, Store, codec, disk};

impl Store {
    /// The session appears whole and durable, or not at all. `images` are the blobs that the records name.
    pub fn import(&self, records: &[Record], images: &[Vec<u8>]) -> Result<SessionId> {
        disk::make_folders(self.sessions())?;
        let id = SessionId::random();
        self.build(&id, |folder, blobs| {
            images.iter().try_for_each(|image| blobs.put(image).map(drop))?;
            let path = folder.join(LOG);
            let mut out = BufWriter::new(disk::open_to_write(&path, true).at("create", &path)?);
            let mut line = Vec::new();
            for record in records {
                line.clear();
                codec::encode(record, blobs, &mut line)?;
                out.write_all(&line).at("write", &path)?;
            }
            out.flush().at("write", &path)
        })?;
        Ok(id)
    }
}
