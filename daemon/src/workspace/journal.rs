//! The edits that the file tools have made since the daemon started. With an edit it holds the contents that restore
//! points could not keep, so that the edit can be undone whatever room the disk has.

mod edit;
mod held;

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::Path;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use session_store::record::FileDiff;

pub use self::edit::{Content, Edit, FileEdit, FileWrite, WriteError};
use self::held::{Held, SpillFile};
use super::content_id::ContentId;

/// It takes so many bytes, or so many pieces, for a move to the disk to be worth it.
const LEAST_SPILLED: u64 = 64 << 10;
const FEWEST_SPILLED: usize = 32;

/// The bytes that one journal may hold, and all together. The oldest edits go first, and the latest always stays.
#[derive(Clone, Copy)]
struct Budget {
    each: usize,
    total: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self { each: 64 << 20, total: 256 << 20 }
    }
}

/// An edit as clients see it.
#[derive(Serialize, Deserialize)]
pub struct Listed {
    pub call: String,
    pub turn: u64,
    pub diffs: Vec<FileDiff>,
}

/// The hash of a session's id, which unlike the id takes no allocation.
type SessionKey = ContentId;

struct Entry {
    session: SessionKey,
    /// A [`Listed`] as JSON.
    listed: Held,
    contents: Box<[(ContentId, Held)]>,
}

/// The edits of all sessions.
#[derive(Default)]
pub struct Journals {
    /// The oldest is first.
    entries: Mutex<VecDeque<Entry>>,
    budget: Budget,
    spill_file: Mutex<Weak<SpillFile>>,
}

/// One session's part of them. The edits outlive it.
pub struct Journal {
    all: Arc<Journals>,
    session: SessionKey,
}

impl Journals {
    pub fn open(self: &Arc<Self>, session: &str) -> Journal {
        Journal { all: self.clone(), session: ContentId::of(session.as_bytes()) }
    }

    /// Moves what is in memory to a file in `folder`, provided that `room` gives enough bytes for it.
    pub fn spill(&self, folder: &Path, room: impl FnOnce() -> u64) -> io::Result<()> {
        let mut current = self.spill_file.lock();
        let mut moving: Vec<Held> = distinct(self.entries.lock().iter()).cloned().collect();
        let bytes_in = |all: &[Held]| all.iter().map(|held| held.length() as u64).sum::<u64>();
        // A file that is mostly of dropped edits makes way for a new one.
        let is_worth_keeping = |file: &Arc<SpillFile>| file.length().is_ok_and(|it| it / 2 <= bytes_in(&moving));
        let file = current.upgrade().filter(is_worth_keeping);
        let is_replaced = file.is_none() && current.strong_count() > 0;
        moving.retain(|held| file.as_ref().is_none_or(|file| !held.is_in(file)));
        let needed = bytes_in(&moving);
        let is_due = needed >= LEAST_SPILLED || moving.len() >= FEWEST_SPILLED || is_replaced;
        if !is_due || room() < needed {
            return Ok(());
        }
        let file = file.map_or_else(|| SpillFile::new(folder), Ok)?;
        let moved = moving.iter().map(|held| Ok((held.identity(), held.copy_to(&file)?)));
        let moved: HashMap<_, _> = moved.collect::<io::Result<_>>()?;
        *current = Arc::downgrade(&file);
        for Entry { listed, contents, .. } in self.entries.lock().iter_mut() {
            for held in contents.iter_mut().map(|(_, held)| held).chain([listed]) {
                if let Some(on_disk) = moved.get(&held.identity()) {
                    *held = on_disk.clone();
                }
            }
        }
        Ok(())
    }
}

impl Journal {
    pub fn is_empty(&self) -> bool {
        !self.all.entries.lock().iter().rev().any(|entry| self.owns(entry))
    }

    /// Adds an edit that has been made. A content that is held already is shared.
    pub fn add(&self, listed: &Listed, unkept: Vec<Content>) {
        let hold = |Content { id, bytes }| (id, self.find(id).unwrap_or_else(|| Held::Memory(bytes.into())));
        let entry = Entry {
            session: self.session,
            // Only a path that is not Unicode has no JSON, and no client could be shown that.
            listed: Held::Memory(serde_json::to_vec(listed).unwrap_or_default().into()),
            contents: unkept.into_iter().map(hold).collect(),
        };
        let mut entries = self.all.entries.lock();
        entries.push_back(entry);
        while size(entries.iter().filter(|entry| self.owns(entry))) > self.all.budget.each
            && let Some(oldest) = entries.iter().position(|entry| self.owns(entry)).filter(|at| at + 1 < entries.len())
        {
            entries.remove(oldest);
        }
        while entries.len() > 1 && size(entries.iter()) > self.all.budget.total {
            entries.pop_front();
        }
    }

    pub fn content(&self, id: ContentId) -> Option<Vec<u8>> {
        let read = self.find(id)?.read().map(Cow::into_owned);
        read.inspect_err(|error| tracing::warn!(%error, "the edit journal cannot be read")).ok()
    }

    /// Oldest first.
    pub fn edits(&self) -> io::Result<Vec<Listed>> {
        let own: Vec<Held> =
            self.all.entries.lock().iter().filter(|entry| self.owns(entry)).map(|entry| entry.listed.clone()).collect();
        own.iter()
            .filter(|listed| listed.length() > 0)
            .map(|listed| Ok(serde_json::from_slice(&listed.read()?)?))
            .collect()
    }

    pub fn clear(&self) {
        self.all.entries.lock().retain(|entry| !self.owns(entry));
    }

    fn owns(&self, entry: &Entry) -> bool {
        entry.session == self.session
    }

    fn find(&self, wanted: ContentId) -> Option<Held> {
        let entries = self.all.entries.lock();
        entries.iter().rev().flat_map(|entry| &entry.contents).find(|(id, _)| *id == wanted).map(|(_, it)| it.clone())
    }
}

/// What the entries hold, with each content once.
fn distinct<'a>(entries: impl Iterator<Item = &'a Entry> + Clone) -> impl Iterator<Item = &'a Held> {
    let contents = entries.clone().flat_map(|entry| &entry.contents).map(|(_, held)| (held.identity(), held));
    entries.map(|entry| &entry.listed).chain(contents.collect::<HashMap<_, _>>().into_values())
}

fn size<'a>(entries: impl Iterator<Item = &'a Entry> + Clone) -> usize {
    distinct(entries).map(Held::length).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds an edit whose content is its call's one letter, so many times.
    fn add(journal: &Journal, call: &str, length: usize) -> ContentId {
        let bytes = call.repeat(length).into_bytes();
        let id = ContentId::of(&bytes);
        journal.add(&Listed { call: call.into(), turn: 1, diffs: Vec::new() }, vec![Content { id, bytes }]);
        id
    }

    fn calls(journal: &Journal) -> String {
        journal.edits().unwrap().into_iter().map(|edit| edit.call).collect()
    }

    #[test]
    fn each_journal_and_all_together_drop_their_oldest_edits_and_keep_the_latest() {
        let all = Arc::new(Journals { budget: Budget { each: 2500, total: 3500 }, ..Journals::default() });
        let (one, two) = (all.open("one"), all.open("two"));
        for call in ["a", "b", "c"] {
            add(&one, call, 1000);
        }
        assert_eq!(calls(&one), "bc");
        for call in ["d", "e"] {
            add(&two, call, 1000);
        }
        assert_eq!([calls(&one), calls(&two)], ["c", "de"]);
        add(&one, "f", 4000);
        assert_eq!([calls(&one), calls(&two)], ["f", ""]);
        drop(one);
        assert_eq!(calls(&all.open("one")), "f");
        all.open("one").clear();
        assert!(all.entries.lock().is_empty());
    }

    #[test]
    fn edits_move_to_the_disk_only_if_it_has_room_and_take_none_once_they_are_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let all = Arc::<Journals>::default();
        let on_disk = || all.spill_file.lock().upgrade().map(|file| file.length().unwrap() / 100_000);
        let (one, two) = (all.open("one"), all.open("two"));
        add(&one, "a", 900_000);
        let id = add(&two, "b", 100_000);
        all.spill(folder.path(), || 500_000).unwrap();
        assert_eq!(on_disk(), None);
        all.spill(folder.path(), || u64::MAX).unwrap();
        assert_eq!((on_disk(), calls(&one), folder.path().read_dir().unwrap().count()), (Some(10), "a".into(), 0));
        one.clear();
        all.spill(folder.path(), || u64::MAX).unwrap();
        assert_eq!((on_disk(), calls(&two)), (Some(1), "b".into()));
        assert_eq!(two.content(id), Some(vec![b'b'; 100_000]));
        two.clear();
        assert_eq!(on_disk(), None);
    }
}
