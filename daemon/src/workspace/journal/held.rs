//! Bytes that are held until the daemon leaves: in memory at first, and later in a file that has no name. Nobody else
//! can open that file, and not even a crash leaves it behind.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::io::files;

/// A clone shares the bytes. Once they are on the disk it has no allocation of its own, which would pin a page.
#[derive(Clone)]
pub enum Held {
    Memory(Arc<[u8]>),
    Disk { file: Arc<SpillFile>, offset: u64, length: usize },
}

/// It is the same for clones.
#[derive(PartialEq, Eq, Hash)]
pub struct Identity {
    address: usize,
    offset: u64,
    length: usize,
}

/// It is only added to, and goes when nothing is held in it any more.
pub struct SpillFile(Mutex<File>);

impl Held {
    pub fn identity(&self) -> Identity {
        let (address, offset) = match self {
            Self::Memory(bytes) => (bytes.as_ptr().addr(), 0),
            Self::Disk { file, offset, .. } => (Arc::as_ptr(file).addr(), *offset),
        };
        Identity { address, offset, length: self.length() }
    }

    pub fn length(&self) -> usize {
        match self {
            Self::Memory(bytes) => bytes.len(),
            Self::Disk { length, .. } => *length,
        }
    }

    pub fn is_in(&self, wanted: &Arc<SpillFile>) -> bool {
        matches!(self, Self::Disk { file, .. } if Arc::ptr_eq(file, wanted))
    }

    pub fn read(&self) -> io::Result<Cow<'_, [u8]>> {
        match self {
            Self::Memory(bytes) => Ok(Cow::Borrowed(bytes)),
            Self::Disk { file, offset, length } => file.read(*offset, *length).map(Cow::Owned),
        }
    }

    pub fn copy_to(&self, file: &Arc<SpillFile>) -> io::Result<Self> {
        Ok(Self::Disk { file: file.clone(), offset: file.append(&self.read()?)?, length: self.length() })
    }
}

impl SpillFile {
    pub fn new(folder: &Path) -> io::Result<Arc<Self>> {
        files::private_folder(folder)?;
        Ok(Arc::new(Self(Mutex::new(tempfile::tempfile_in(folder)?))))
    }

    pub fn length(&self) -> io::Result<u64> {
        Ok(self.0.lock().metadata()?.len())
    }

    fn append(&self, bytes: &[u8]) -> io::Result<u64> {
        let mut file = self.0.lock();
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes).map(|()| offset)
    }

    fn read(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut file = self.0.lock();
        let mut bytes = vec![0; length];
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes).map(|()| bytes)
    }
}
