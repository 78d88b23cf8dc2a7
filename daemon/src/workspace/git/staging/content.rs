//! Reads both sides of changed files, and gives each change a fingerprint of exactly what was read.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use harness_api::{Failure, GitArea, GitFileKind};

use super::entries::{After, Entry, Stored};
use crate::io::files::{self, BINARY_SAMPLE, is_binary, sha256};
use crate::workspace::git::Repository;
use crate::workspace::git::differences::mode::SUBMODULE;

const LARGEST_FILE: u64 = 8 << 20;
/// Git is asked for about so many bytes at a time.
const BATCH_BYTES: u64 = 32 << 20;

pub enum Content {
    Absent,
    Bytes(Vec<u8>),
    /// It was not read, for this reason.
    Unread(GitFileKind),
}

impl Content {
    pub fn bytes(&self) -> Option<&[u8]> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }
}

pub struct Sides {
    pub before: Content,
    pub after: Content,
    pub fingerprint: String,
}

impl Repository {
    /// Gives `each` the sides of every entry in turn, so that they are never all in memory.
    pub(super) async fn read_sides<T>(
        &self,
        entries: &[&Entry],
        mut each: impl FnMut(&Entry, Sides) -> T,
    ) -> Result<Vec<T>, Failure> {
        let ids: Vec<&String> = entries.iter().flat_map(|entry| blobs(entry)).map(|blob| &blob.id).collect();
        let sizes = if ids.is_empty() { Vec::new() } else { self.sizes(&ids).await? };
        let mut fetched = Vec::new().into_iter();
        let mut next = 0;
        let mut results = Vec::new();
        for entry in entries {
            let mut sides = [Content::Absent, Content::Absent];
            for (side, stored) in sides.iter_mut().zip([entry.before.as_ref(), entry.stored_after()]) {
                let Some(stored) = stored else { continue };
                if stored.mode == SUBMODULE {
                    *side = Content::Unread(GitFileKind::Submodule);
                    continue;
                }
                *side = match sizes.get(next).copied().flatten() {
                    None => Content::Unread(GitFileKind::Unreadable),
                    Some(size) if size > LARGEST_FILE => Content::Unread(GitFileKind::Large),
                    Some(_) => {
                        if fetched.len() == 0 {
                            fetched = self.contents(&batch(&ids[next..], &sizes[next..])).await?.into_iter();
                        }
                        fetched.next().map_or(Content::Unread(GitFileKind::Unreadable), Content::Bytes)
                    }
                };
                next += 1;
            }
            let [before, stored_after] = sides;
            let (working, fingerprint) = self.read_working(entry).await;
            results.push(each(entry, Sides { before, after: working.unwrap_or(stored_after), fingerprint }));
        }
        Ok(results)
    }

    pub(super) async fn fingerprint(&self, entry: &Entry) -> String {
        self.read_working(entry).await.1
    }

    /// The file on the disk, if that is the entry's later side, and the entry's fingerprint.
    async fn read_working(&self, entry: &Entry) -> (Option<Content>, String) {
        let place = self.path(&entry.path);
        let (content, identity) = match &entry.after {
            After::Stored(stored) => (None, format!("{stored:?}")),
            // Something that has appeared since git looked must not be taken for nothing.
            After::Absent if entry.area == GitArea::Unstaged => (None, is_file(&place).to_string()),
            After::Absent => (None, String::new()),
            After::Untracked if entry.path.ends_with(b"/") => {
                (Some(Content::Unread(GitFileKind::Repository)), String::new())
            }
            After::Working(mode) if mode == SUBMODULE => {
                let commit = async { self.sibling(&place).await?.head().await }.await;
                (Some(Content::Unread(GitFileKind::Submodule)), commit.ok().flatten().unwrap_or_default())
            }
            After::Working(_) | After::Untracked => {
                let unreadable =
                    |error: io::Error| (Content::Unread(GitFileKind::Unreadable), error.kind().to_string());
                let (content, identity) = read_file(&place).unwrap_or_else(unreadable);
                (Some(content), identity)
            }
        };
        let described = format!("{} {:?} {:?} {identity}", hex::encode(&entry.path), entry.area, entry.before);
        (content, sha256(described.as_bytes())[..24].to_owned())
    }
}

fn blobs(entry: &Entry) -> impl Iterator<Item = &Stored> {
    entry.before.iter().chain(entry.stored_after()).filter(|stored| stored.mode != SUBMODULE)
}

/// The first of the objects that are worth reading, at least one.
fn batch<'a>(ids: &[&'a String], sizes: &[Option<u64>]) -> Vec<&'a String> {
    let mut batch = Vec::new();
    let mut bytes = 0;
    for (id, size) in ids.iter().zip(sizes) {
        let Some(size) = size.filter(|size| *size <= LARGEST_FILE) else { continue };
        batch.push(*id);
        bytes += size;
        if bytes >= BATCH_BYTES {
            break;
        }
    }
    batch
}

fn is_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| !found.is_dir())
}

/// The content, and a text that stands for it. A file that is not read is known by its size and time, as git knows it.
/// Of a link, git stores where it points and never what lies there.
fn read_file(path: &Path) -> io::Result<(Content, String)> {
    let found = path.symlink_metadata()?;
    if found.is_symlink() {
        let target = fs::read_link(path)?.into_os_string().into_encoded_bytes();
        let identity = format!("link {}", sha256(&target));
        return Ok((Content::Bytes(target), identity));
    }
    let mode = if files::is_executable(&found) { "executable" } else { "file" };
    let unread = |kind| Ok((Content::Unread(kind), format!("{mode} {} {:?}", found.len(), found.modified().ok())));
    let mut file = files::open_seen(path)?.0.take(BINARY_SAMPLE as u64);
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    if is_binary(&bytes) {
        return unread(GitFileKind::Binary);
    }
    if found.len() > LARGEST_FILE {
        return unread(GitFileKind::Large);
    }
    file.set_limit(LARGEST_FILE);
    file.read_to_end(&mut bytes)?;
    let identity = format!("{mode} {}", sha256(&bytes));
    Ok((Content::Bytes(bytes), identity))
}
