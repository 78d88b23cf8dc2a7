//! A session's restore points, oldest first. Points are only added, an undo too, and dropped from the old end. One that
//! the disk refuses is held in memory until it can be written.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::budget::Budget;
use super::disk;
use super::node::Change;
use super::point::{self, Header};
use crate::io::files;

const ENDING: &str = ".jsonl.gz";

pub struct Timeline {
    pub session: String,
    folder: PathBuf,
    budget: Arc<Budget>,
    /// They are read when first needed.
    points: Mutex<Option<Vec<Point>>>,
    has_unsaved: AtomicBool,
    is_deleted: AtomicBool,
}

struct Point {
    header: Header,
    unsaved: Option<Vec<Change>>,
}

impl Timeline {
    pub fn new(session: String, folder: PathBuf, budget: Arc<Budget>) -> Self {
        Self { session, folder, budget, points: Mutex::default(), has_unsaved: false.into(), is_deleted: false.into() }
    }

    pub fn headers(&self) -> Vec<Header> {
        self.points().iter().map(|point| point.header.clone()).collect()
    }

    pub fn changes(&self, id: u64) -> io::Result<Vec<Change>> {
        let unsaved = self.points().iter().find(|point| point.header.id == id).and_then(|point| point.unsaved.clone());
        unsaved.map_or_else(|| point::read_changes(&self.file(id)), Ok)
    }

    /// The caller holds the project's lock until it has added the point.
    pub fn next_id(&self) -> u64 {
        self.points().last().map_or(1, |point| point.header.id + 1)
    }

    /// The error says why the point is in memory only.
    pub fn add(&self, header: Header, changes: Vec<Change>) -> io::Result<()> {
        let mut points = self.points();
        if self.is_deleted.load(Ordering::Relaxed) {
            return Ok(());
        }
        points.push(Point { header, unsaved: Some(changes) });
        let saved = points.iter_mut().try_for_each(|point| self.save(point));
        self.has_unsaved.store(saved.is_err(), Ordering::Relaxed);
        saved
    }

    pub fn has_unsaved(&self) -> bool {
        self.has_unsaved.load(Ordering::Relaxed)
    }

    /// Drops this point and all before it.
    pub fn drop_through(&self, id: u64) {
        let mut points = self.points();
        let count = points.partition_point(|point| point.header.id <= id);
        points.drain(..count).for_each(|point| disk::discard(&self.file(point.header.id)));
        // This fails while it holds points.
        std::fs::remove_dir(&self.folder).ok();
    }

    /// Drops all points, and takes no more.
    pub fn delete(&self) {
        self.is_deleted.store(true, Ordering::Relaxed);
        *self.points.lock() = Some(Vec::new());
        if let Err(error) = files::if_present(std::fs::remove_dir_all(&self.folder)) {
            tracing::warn!(%error, "a session's restore points are left");
        }
    }

    fn save(&self, point: &mut Point) -> io::Result<()> {
        let Some(changes) = &point.unsaved else { return Ok(()) };
        let file = self.file(point.header.id);
        self.budget.spend(point::write(&file, &point.header, changes)?);
        if self.budget.syncs() {
            disk::sync_all(&[file])?;
        }
        point.unsaved = None;
        Ok(())
    }

    fn file(&self, id: u64) -> PathBuf {
        self.folder.join(format!("{id}{ENDING}"))
    }

    fn points(&self) -> MappedMutexGuard<'_, Vec<Point>> {
        MutexGuard::map(self.points.lock(), |points| points.get_or_insert_with(|| self.load()))
    }

    fn load(&self) -> Vec<Point> {
        let read = |file: PathBuf| {
            let id = file.file_name()?.to_str()?.strip_suffix(ENDING)?.parse().ok()?;
            let header = point::read_header(&file).ok().filter(|header| header.id == id);
            Some(Point {
                header: header.unwrap_or_else(|| Header::damaged(id, disk::modified_at(&file))),
                unsaved: None,
            })
        };
        let mut points: Vec<Point> = files::list(&self.folder).into_iter().filter_map(read).collect();
        points.sort_by_key(|point| point.header.id);
        points
    }
}
