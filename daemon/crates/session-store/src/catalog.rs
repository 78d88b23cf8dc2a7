//! Lists sessions, the latest updated first, without visiting them all.
//!
//! The catalog is a sorted table, read only as far as a page needs, and a journal of the sessions for which the table
//! may be out of date. A session enters the journal before it is written, so a crash hides nothing. A sweep compares
//! table and folder and empties the journal; it is what finds the changes that were made by hand.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bstr::ByteSlice;
use itertools::Itertools;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use crate::disk::{self, Stamp};
use crate::store::CHECKPOINTS;
use crate::{Error, Result, SessionId, Store, Summary, codec};

const TABLE: &str = "catalog.jsonl";
const JOURNAL: &str = "catalog-changes.jsonl";
/// A table of up to this many bytes, some 200 sessions, is swept in less time than a person could notice.
const SMALL: usize = 32 << 10;
/// So many more sessions in the journal start a sweep.
const JOURNAL_GROWTH: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Query {
    /// Only the sessions that work in this folder.
    pub cwd: Option<PathBuf>,
    /// Only the sessions whose project is in one of these folders.
    pub within: Option<Vec<PathBuf>>,
    /// The archived ones in place of the others.
    pub archived: bool,
    /// What came with the page before.
    pub cursor: Option<String>,
    pub limit: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    pub updated: u64,
    pub id: SessionId,
    cwd: PathBuf,
    archived: bool,
    parent: Option<String>,
    stamp: Stamp,
}

impl Row {
    fn rank(&self) -> (Reverse<u64>, &str) {
        (Reverse(self.updated), self.id.as_str())
    }
}

#[derive(Default)]
pub(crate) struct Catalog {
    journal: Mutex<Option<Journal>>,
    /// Rows as JSON lines, then a line with the length of all those, which proves the file whole.
    table: Mutex<Option<Arc<Vec<u8>>>>,
    /// Held throughout a sweep.
    sweeping: Mutex<()>,
    /// Whether the last sweep failed to save the table, so that it is in memory only.
    is_unsaved: AtomicBool,
    /// Whether this process has swept since it started, or since it was told of a change.
    verified: AtomicBool,
    sweep_started: AtomicBool,
}

#[derive(Default)]
struct Journal {
    /// The sessions to look at anew, each with when it was last noted.
    changed: HashMap<SessionId, u64>,
    clock: u64,
    /// The sessions folder's, as long as table and journal together know every name in it.
    stamp: Option<Stamp>,
    /// The same for the table that a sweep is making.
    sweep_stamp: Option<Stamp>,
    /// How many sessions the last sweep left in the journal.
    left: usize,
}

#[derive(Serialize, Deserialize)]
struct JournalLine {
    id: Option<SessionId>,
    stamp: Option<Stamp>,
}

impl Journal {
    fn load(store: &Store) -> Self {
        let mut journal = Self::default();
        for line in fs::read(store.cache(JOURNAL)).unwrap_or_default().lines() {
            let Ok(JournalLine { id, stamp }) = serde_json::from_slice(line) else { return Self::default() };
            journal.changed.extend(id.map(|id| (id, 0)));
            journal.stamp = stamp;
        }
        journal
    }

    fn line(&self, id: Option<&SessionId>) -> Vec<u8> {
        let mut line = codec::to_json(&JournalLine { id: id.cloned(), stamp: self.stamp }).unwrap_or_default();
        line.push(b'\n');
        line
    }

    fn touch(&mut self, id: &SessionId) {
        self.clock += 1;
        self.changed.insert(id.clone(), self.clock);
    }

    /// Only a sweep makes the file. Without it, the next process sweeps.
    fn note(&mut self, store: &Store, id: &SessionId) {
        self.touch(id);
        let path = store.cache(JOURNAL);
        let noted = disk::open_to_write(&path, false)
            .and_then(|file| disk::append(&file, file.metadata()?.len(), &self.line(Some(id))));
        if let Err(error) = disk::if_present(noted).or_else(|_| fs::remove_file(&path).map(|()| None)) {
            tracing::debug!("cannot write {}: {error}", path.display());
        }
        if self.changed.len() > self.left + JOURNAL_GROWTH {
            store.sweep_in_background();
        }
    }
}

fn rows(table: &[u8]) -> impl Iterator<Item = Row> {
    table.lines().filter_map(|line| serde_json::from_slice(line).ok())
}

impl Store {
    /// A page of the sessions that are not workers, and the cursor of the next.
    pub fn list(&self, query: &Query) -> Result<(Vec<Summary>, Option<String>)> {
        let after = query.cursor.as_deref().map(|cursor| {
            let parts = cursor.split_once(':').and_then(|(time, id)| Some((Reverse(time.parse::<u64>().ok()?), id)));
            parts.ok_or_else(|| Error::Invalid("the cursor is not one that a list gave".into()))
        });
        let after = after.transpose()?;
        self.with_rows(|rows| {
            let wanted = rows.filter(|row| {
                after.is_none_or(|after| row.rank() > after)
                    && (row.parent.is_none() && row.archived == query.archived)
                    && query.cwd.as_ref().is_none_or(|cwd| *cwd == row.cwd)
            });
            let found = wanted.filter_map(|row| Some((self.summary(&row.id).ok()?, row)));
            let mut found = found.filter(|(summary, _)| summary.is_within(query.within.as_deref()));
            let (page, rows): (Vec<_>, Vec<_>) = found.by_ref().take(query.limit.max(1)).unzip();
            (page, found.next().and(rows.last()).map(|last| format!("{}:{}", last.updated, last.id)))
        })
    }

    /// The sessions whose folders pass a test, archived or not, the latest updated first. Workers are left out.
    pub fn working_in(&self, is_wanted: impl Fn(&std::path::Path) -> bool) -> Result<Vec<Summary>> {
        self.with_rows(|rows| {
            let wanted = rows.filter(|row| row.parent.is_none() && is_wanted(&row.cwd));
            wanted.filter_map(|row| self.summary(&row.id).ok()).collect()
        })
    }

    /// The workers that a session started itself.
    pub fn children(&self, id: &SessionId) -> Result<Vec<SessionId>> {
        self.with_rows(|rows| rows.filter(|row| row.parent.as_deref() == Some(id.as_str())).map(|row| row.id).collect())
    }

    /// Has the next listing check the whole folder.
    pub fn refresh(&self) {
        self.0.catalog.verified.store(false, Ordering::SeqCst);
    }

    /// Frees a large table, which the next listing reads again.
    pub fn shrink(&self) {
        let catalog = &self.0.catalog;
        let Some(_no_sweep) = catalog.sweeping.try_lock() else { return };
        if !catalog.is_unsaved.load(Ordering::SeqCst) {
            catalog.table.lock().take_if(|table| table.len() > SMALL && Arc::strong_count(table) == 1);
        }
    }

    /// Hands all sessions to `read`, in order.
    pub(crate) fn with_rows<T>(&self, read: impl FnOnce(&mut dyn Iterator<Item = Row>) -> T) -> Result<T> {
        let table = self.table();
        let names_known = {
            let journal = self.journal();
            journal.stamp.is_some() && journal.stamp == Stamp::of(self.sessions())?
        };
        let verified = self.0.catalog.verified.load(Ordering::SeqCst);
        if !names_known || table.is_empty() || (!verified && table.len() <= SMALL) {
            self.sweep()?;
        }
        // The journal first: a sweep empties it only after putting the new table in place.
        let changed: HashSet<_> = self.journal().changed.keys().cloned().collect();
        let table = self.table();
        let fresh = changed.iter().filter_map(|id| self.row(id)).sorted_by(|a, b| a.rank().cmp(&b.rank()));
        let kept = rows(&table).filter(|row| !changed.contains(&row.id));
        let result = read(&mut fresh.merge_by(kept, |a, b| a.rank() <= b.rank()));
        if !self.0.catalog.verified.load(Ordering::SeqCst) {
            self.sweep_in_background();
        }
        Ok(result)
    }

    /// To be called before a session is written.
    pub(crate) fn note_change(&self, id: &SessionId) {
        let mut journal = self.journal();
        if journal.changed.contains_key(id) { journal.touch(id) } else { journal.note(self, id) }
    }

    /// Keeps a sweep that began before the session's last append from taking it out of the journal.
    pub(crate) fn note_closing(&self, id: &SessionId) {
        let mut journal = self.journal();
        if journal.changed.contains_key(id) {
            journal.touch(id);
            journal.left = journal.left.saturating_sub(1);
        }
        if journal.changed.len() > journal.left + JOURNAL_GROWTH {
            self.sweep_in_background();
        }
    }

    /// Adds or removes a session's names in the sessions folder, without that calling for a sweep.
    pub(crate) fn change_folder<T>(&self, id: &SessionId, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut journal = self.journal();
        let before = Stamp::of(self.sessions())?;
        let result = change();
        let after = Stamp::of(self.sessions()).ok().flatten();
        let follow = |known: Option<Stamp>| after.filter(|_| known.is_some() && known == before);
        (journal.stamp, journal.sweep_stamp) = (follow(journal.stamp), follow(journal.sweep_stamp));
        journal.note(self, id);
        result
    }

    fn journal(&self) -> MappedMutexGuard<'_, Journal> {
        MutexGuard::map(self.0.catalog.journal.lock(), |journal| journal.get_or_insert_with(|| Journal::load(self)))
    }

    /// Empty if there is no sound one.
    fn table(&self) -> Arc<Vec<u8>> {
        let is_whole = |table: &Vec<u8>| {
            let end = table.lines().next_back().unwrap_or_default();
            end == table.len().saturating_sub(end.len() + 1).to_string().as_bytes()
        };
        let load = || Arc::new(fs::read(self.cache(TABLE)).ok().filter(is_whole).unwrap_or_default());
        self.0.catalog.table.lock().get_or_insert_with(load).clone()
    }

    fn row(&self, id: &SessionId) -> Option<Row> {
        let state = self.state(id).inspect_err(|error| tracing::debug!("not listed: {error}")).ok()?;
        let Summary { updated_at: updated, created, archived, .. } = &state.fold.summary;
        let (cwd, parent) = (created.cwd.clone(), created.parent.clone());
        let row =
            Row { updated: *updated, id: id.clone(), cwd, archived: *archived, parent, stamp: state.source.stamp };
        // Without one sound record there is nothing to show.
        (*updated > 0).then_some(row)
    }

    fn sweep_in_background(&self) {
        if self.0.catalog.sweep_started.swap(true, Ordering::SeqCst) {
            return;
        }
        let store = self.clone();
        let started = std::thread::Builder::new().name("catalog".into()).spawn(move || {
            if let Err(error) = store.sweep() {
                tracing::warn!("{error}");
            }
            store.0.catalog.sweep_started.store(false, Ordering::SeqCst);
        });
        if started.is_err() {
            self.0.catalog.sweep_started.store(false, Ordering::SeqCst);
        }
    }

    fn sweep(&self) -> Result<()> {
        let catalog = &self.0.catalog;
        let _sweeping = catalog.sweeping.lock();
        catalog.verified.store(true, Ordering::SeqCst);
        let began = {
            let mut journal = self.journal();
            journal.sweep_stamp = Stamp::of(self.sessions())?;
            journal.clock
        };
        let old = self.table();
        let (found, unsettled) = self.survey(&old)?;
        let mut table = Vec::with_capacity(old.len());
        for row in &found {
            table.extend(codec::to_json(row)?);
            table.push(b'\n');
        }
        table.extend(format!("{}\n", table.len()).bytes());
        // A home without sessions gets no cache, so that a deleted one stays deleted.
        let persist = self.sessions().exists();
        let is_on_disk = table == *old && !catalog.is_unsaved.load(Ordering::SeqCst) && self.cache(TABLE).exists();
        let saved = persist && (is_on_disk || disk::write_cache(&self.cache(TABLE), &table));
        *catalog.table.lock() = Some(Arc::new(table));
        catalog.is_unsaved.store(!saved, Ordering::SeqCst);

        let mut journal = self.journal();
        journal.changed.retain(|id, noted| *noted > began || self.is_claimed(id));
        unsettled.iter().for_each(|id| journal.touch(id));
        journal.left = journal.changed.len();
        journal.stamp = journal.sweep_stamp;
        if saved {
            let ids = journal.changed.keys().map(Some).chain([None]);
            disk::write_cache(&self.cache(JOURNAL), &ids.flat_map(|id| journal.line(id)).collect::<Vec<_>>());
        }
        Ok(())
    }

    /// The rows of all sessions in order, and the names that are not sessions yet, such as a folder still being copied.
    fn survey(&self, old: &[u8]) -> Result<(Vec<Row>, Vec<SessionId>)> {
        let mut known: HashMap<_, _> = rows(old).map(|row| (row.id.clone(), row)).collect();
        let (mut found, mut unsettled) = (Vec::new(), Vec::new());
        let names = disk::names(self.sessions())?;
        for id in names.iter().filter_map(|name| self.id_of(name)).unique() {
            let stamp = self.locate(&id).ok().map(|source| source.stamp);
            match known.remove(&id).filter(|row| Some(row.stamp) == stamp).or_else(|| self.row(&id)) {
                Some(row) => found.push(row),
                None => unsettled.push(id),
            }
        }
        let present: HashSet<_> = found.iter().map(|row| &row.id).chain(&unsettled).collect();
        let cached = disk::names(&self.cache(CHECKPOINTS)).unwrap_or_default();
        let cached = cached.iter().filter_map(|name| name.parse().ok());
        cached.filter(|id| !present.contains(id)).for_each(|gone| self.forget(&gone));
        self.clear_leftovers(&names);
        found.sort_by(|a, b| a.rank().cmp(&b.rank()));
        Ok((found, unsettled))
    }
}
