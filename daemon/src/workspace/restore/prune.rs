//! Keeps the store within its age and its size, by dropping the oldest points first.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use session_store::now;

use super::project_store::ProjectStore;
use super::timeline::Timeline;
use super::{Points, Store, disk};

const HOUR: u64 = 60 * 60 * 1000;
/// How long after an attempt to make room has failed no other is made.
const PAUSE: Duration = Duration::from_secs(60);
const BUSY: Duration = Duration::from_secs(5);

/// Something that may be dropped.
struct Old {
    /// Milliseconds since the Unix epoch.
    time: u64,
    project: Arc<ProjectStore>,
    part: Part,
}

enum Part {
    Point(Arc<Timeline>, u64),
    /// A saved scan, which holds on to the contents that a project had.
    Tree(PathBuf),
}

impl Store {
    /// Drops what is past `max_days` or the size limit, and the points of sessions that no longer exist.
    pub fn tidy(&self, exists: impl Fn(&str) -> bool) {
        let limit = now().saturating_sub(self.budget.settings().max_days.saturating_mul(24 * HOUR));
        let projects = self.free_projects();
        let timelines = projects.iter().flat_map(|project| project.timelines());
        timelines.filter(|it| !exists(&it.session)).for_each(|it| it.delete());
        drop_all(oldest_first(&projects).iter().take_while(|old| old.time < limit));
        for project in projects {
            let mut locked = project.lock();
            if !locked.idle_trees().is_empty() || !locked.remove_if_unused() {
                locked.clear_out();
            }
        }
        if self.budget.used() > self.budget.limit() {
            self.make_room(0);
        }
        crate::io::memory::give_back();
    }

    pub(super) fn may_make_room(&self, wanted: u64) -> bool {
        wanted <= self.budget.limit() && self.failed_to_make_room.lock().is_none_or(|at| at.elapsed() > PAUSE)
    }

    /// Frees `wanted` bytes and more, so that this is not needed again at once. The caller holds no project's lock.
    pub(super) fn make_room(&self, wanted: u64) {
        let target = self.budget.limit().saturating_sub(wanted.max(self.budget.limit() / 4));
        let projects = self.free_projects();
        let mut old = oldest_first(&projects);
        // What is being worked on stays: each session's latest point, and the scans that go with them.
        let is_latest = |old: &Old| match &old.part {
            Part::Point(timeline, id) => timeline.next_id() == id + 1,
            Part::Tree(_) => true,
        };
        old.retain(|old| old.time + HOUR < now() || !is_latest(old));
        let mut batches = old.chunks(old.len().div_ceil(8).max(1));
        loop {
            projects.iter().for_each(|project| project.lock().clear_out());
            match batches.next() {
                Some(batch) if self.budget.used() > target => drop_all(batch.iter()),
                _ => break,
            }
        }
        *self.failed_to_make_room.lock() = (self.budget.room() < wanted).then(Instant::now);
    }

    /// Passes over a project that stays busy, as one on a stalled mount does. The others must not wait for it.
    fn free_projects(&self) -> Vec<Arc<ProjectStore>> {
        self.projects().into_iter().filter(|project| project.is_free_within(BUSY)).collect()
    }
}

impl Points {
    /// Removes the session's points, and all that only they needed.
    pub fn delete(&self) {
        let mut locked = self.project.lock();
        let had_points = !self.timeline.headers().is_empty();
        self.timeline.delete();
        self.journal.clear();
        locked.forget_commands(&self.timeline.session);
        if !locked.remove_if_unused() && had_points {
            locked.clear_out();
        }
        crate::io::memory::give_back();
    }
}

fn oldest_first(projects: &[Arc<ProjectStore>]) -> Vec<Old> {
    let mut all = Vec::new();
    for project in projects {
        let mut add = |time, part| all.push(Old { time, project: project.clone(), part });
        for timeline in project.timelines() {
            timeline.headers().iter().for_each(|header| add(header.time, Part::Point(timeline.clone(), header.id)));
        }
        for file in project.lock().idle_trees() {
            add(disk::modified_at(&file), Part::Tree(file));
        }
    }
    all.sort_by_key(|old| old.time);
    all
}

fn drop_all<'a>(old: impl Iterator<Item = &'a Old>) {
    for Old { project, part, .. } in old {
        let mut locked = project.lock();
        match part {
            Part::Point(timeline, id) => timeline.drop_through(*id),
            Part::Tree(file) => locked.drop_tree(file),
        }
    }
}
