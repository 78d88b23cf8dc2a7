//! The contents that a project's restore points need, in a folder that is laid out like git's `objects/`. What git has
//! stored is held by a hard link. The rest is compressed into loose objects of the store's own.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use gix_pack::Bundle;
use parking_lot::Mutex;

use super::budget::{Budget, on_disk};
use super::disk;
use crate::io::files;
use crate::workspace::content_id::ContentId;

/// One use of the folder, such as a scan. It keeps the packs open, so it should not live longer.
pub struct Objects<'a> {
    folder: PathBuf,
    budget: &'a Budget,
    packs: Mutex<Option<Arc<Vec<Bundle>>>>,
    writing: Mutex<Writing>,
}

#[derive(Default)]
struct Writing {
    /// It is asked for at the first write.
    room: Option<u64>,
    /// The bytes for which there was no room.
    refused: u64,
    unsynced: Vec<PathBuf>,
}

/// What is still needed.
#[derive(Default)]
pub struct Needed {
    pub contents: HashSet<ContentId>,
    /// Git's own files, by their names in the folder.
    pub names: HashSet<PathBuf>,
}

impl<'a> Objects<'a> {
    pub fn new(folder: PathBuf, budget: &'a Budget) -> Self {
        Self { folder, budget, packs: Mutex::default(), writing: Mutex::default() }
    }

    pub fn path(&self, name: &Path) -> PathBuf {
        self.folder.join(name)
    }

    pub fn has(&self, id: ContentId) -> bool {
        // A power loss can leave a new file empty.
        self.packs().iter().any(|pack| holds(pack, id)) || self.loose(id).metadata().is_ok_and(|it| it.len() > 0)
    }

    /// Says whether the content is kept now.
    pub fn keep(&self, id: ContentId, content: &[u8]) -> bool {
        if self.has(id) {
            return true;
        }
        if self.room() == 0 {
            return self.take_room(content.len().max(1) as u64);
        }
        compress(content).is_ok_and(|packed| self.take_room(packed.len() as u64) && self.write_loose(id, &packed))
    }

    /// Whether it is worth reading a file again for which there was no room. If not, it counts as refused again.
    pub fn has_room_for(&self, bytes: u64) -> bool {
        self.room() >= on_disk(bytes.max(1)) || self.take_room(bytes.max(1))
    }

    /// Keeps one of git's files under `name`, and gives the size of what is kept. Another file system needs a copy.
    pub fn link(&self, source: &Path, name: &Path, size: u64) -> Option<u64> {
        let path = self.path(name);
        if let Some(found) = path.metadata().ok().filter(|found| found.len() > 0) {
            return Some(found.len());
        }
        disk::discard(&path);
        files::private_folder(path.parent()?).ok()?;
        let copy =
            |path: &Path| files::write_atomically(path, |copy| io::copy(&mut files::open(source)?, copy).map(drop));
        let is_kept = fs::hard_link(source, &path).is_ok() || self.take_room(size) && self.note(path.clone(), copy);
        if name.starts_with("pack") {
            self.packs.lock().take();
        }
        is_kept.then_some(size)
    }

    /// None if it is missing or damaged. A damaged copy is removed, so that a later scan can make it again.
    pub fn read(&self, id: ContentId) -> Option<Vec<u8>> {
        let is_right = |content: &Vec<u8>| ContentId::of(content) == id;
        let loose = self.loose(id);
        if let Ok(file) = File::open(&loose) {
            match inflate(file).filter(is_right) {
                Some(content) => return Some(content),
                None => disk::discard(&loose),
            }
        }
        self.packs().iter().find_map(|pack| unpack(pack, id).filter(is_right))
    }

    /// Whether one of git's files that is kept at `path` is as it was. A hard link shares any damage done in place.
    pub fn is_sound(&self, path: &Path, size: u64) -> bool {
        let inflates = || io::copy(&mut ZlibDecoder::new(File::open(path)?), &mut io::sink());
        let is_loose = path.parent().and_then(Path::file_name).is_some_and(|folder| folder.len() == 2);
        path.metadata().is_ok_and(|found| found.len() == size) && (!is_loose || inflates().is_ok())
    }

    /// Makes what was written safe against a power loss, and gives the bytes for which there was no room.
    pub fn finish(&self) -> u64 {
        let Writing { refused, unsynced, .. } = std::mem::take(&mut *self.writing.lock());
        if self.budget.syncs()
            && let Err(error) = disk::sync_all(&unsynced)
        {
            tracing::warn!(%error, "a restore point is not synced");
        }
        refused
    }

    /// Removes all else. A needed content is first taken out of a pack that goes.
    pub fn retain(&self, needed: &Needed) {
        let packs = self.packs();
        let name = |path: &Path| path.strip_prefix(&self.folder).unwrap_or(path).to_owned();
        let (staying, going): (Vec<_>, Vec<_>) =
            packs.iter().partition(|it| needed.names.contains(&name(it.pack.path())));
        let mut spared: HashSet<PathBuf> = staying.iter().map(|pack| pack.index.path().to_owned()).collect();
        for pack in going {
            let only_here = |id: &&ContentId| {
                holds(pack, **id) && !staying.iter().any(|other| holds(other, **id)) && !self.loose(**id).exists()
            };
            let take_out = |id: &ContentId| {
                let packed = unpack(pack, *id).and_then(|content| compress(&content).ok());
                packed.is_some_and(|packed| self.write_loose(*id, &packed))
            };
            if !needed.contents.iter().filter(only_here).all(take_out) {
                spared.extend([pack.index.path().to_owned(), pack.pack.path().to_owned()]);
            }
        }
        self.finish();
        drop((staying, self.packs.lock().take()));
        drop(packs);
        for path in files::list(&self.folder).iter().flat_map(|folder| files::list(folder)) {
            let name = name(&path);
            let id = ContentId::parse(&name.to_string_lossy().replace(['/', '\\'], ""));
            let is_needed = needed.names.contains(&name) || id.is_some_and(|id| needed.contents.contains(&id));
            if !is_needed && !spared.contains(&path) {
                disk::discard(&path);
            }
        }
    }

    fn loose(&self, id: ContentId) -> PathBuf {
        let hex = id.hex();
        self.folder.join(&hex[..2]).join(&hex[2..])
    }

    fn packs(&self) -> Arc<Vec<Bundle>> {
        let open = || {
            let is_usable = |path: &PathBuf| {
                let sum = path.file_stem().and_then(|stem| stem.to_str()?.rsplit('-').next());
                path.extension().is_some_and(|ending| ending == "idx") && sum.and_then(ContentId::parse).is_some()
            };
            let indexes = files::list(&self.folder.join("pack")).into_iter().filter(is_usable);
            Arc::new(indexes.filter_map(|index| Bundle::at(index, gix_hash::Kind::Sha1).ok()).collect())
        };
        self.packs.lock().get_or_insert_with(open).clone()
    }

    fn room(&self) -> u64 {
        *self.writing.lock().room.get_or_insert_with(|| self.budget.room())
    }

    fn take_room(&self, bytes: u64) -> bool {
        let mut writing = self.writing.lock();
        let room = writing.room.get_or_insert_with(|| self.budget.room());
        let Some(left) = room.checked_sub(on_disk(bytes)) else {
            writing.refused += on_disk(bytes);
            return false;
        };
        *room = left;
        self.budget.spend(bytes);
        true
    }

    fn write_loose(&self, id: ContentId, packed: &[u8]) -> bool {
        self.note(self.loose(id), |path| disk::write_whole(path, packed))
    }

    /// Says whether `write` made the file.
    fn note(&self, path: PathBuf, write: impl FnOnce(&Path) -> io::Result<()>) -> bool {
        let written = write(&path).inspect_err(|error| tracing::warn!(%error, "a file is not kept for restore points"));
        written.map(|()| self.writing.lock().unsynced.push(path)).is_ok()
    }
}

fn holds(pack: &Bundle, id: ContentId) -> bool {
    pack.index.lookup(gix_hash::ObjectId::from(id.0)).is_some()
}

fn unpack(pack: &Bundle, id: ContentId) -> Option<Vec<u8>> {
    let mut buffer = Vec::new();
    let mut inflate = gix_zlib::Inflate::default();
    let found = pack.find(&gix_hash::ObjectId::from(id.0), &mut buffer, &mut inflate, &mut gix_pack::cache::Never);
    Some(found.ok()??.0.data.to_vec())
}

fn compress(content: &[u8]) -> io::Result<Vec<u8>> {
    let mut packed = ZlibEncoder::new(Vec::new(), Compression::new(2));
    packed.write_all(ContentId::header(content).as_bytes())?;
    packed.write_all(content)?;
    packed.finish()
}

fn inflate(file: File) -> Option<Vec<u8>> {
    let mut content = Vec::new();
    ZlibDecoder::new(file).read_to_end(&mut content).ok()?;
    content.drain(..=content.find_byte(0)?);
    Some(content)
}
