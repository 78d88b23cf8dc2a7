//! The time in which one command may change a project, and whose the changes are that a scan finds.
//!
//! A scan cannot see who wrote a file. The command that began last gets the changes, provided that its turn was still
//! running when they were made. Other changes are noted as unattributed: they can be restored, and undo passes them by.

use std::collections::HashSet;
use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::disk;
use super::node::{Change, Node, Reason, Uncovered, same};
use super::point::{self, Action, Header, Origin};
use super::timeline::Timeline;
use super::tracker::Scope;
use crate::workspace::content_id::ContentId;

/// How long after its last sign of life a command may still have written, in nanoseconds.
const GRACE: i64 = 500_000_000;

/// It lies in the store while the command runs, and its time is the daemon's last sign of life.
#[derive(Serialize, Deserialize)]
pub struct Note {
    pub session: String,
    pub scope: Scope,
    pub origin: Origin,
    pub began: i64,
}

pub struct Span {
    /// Nanoseconds since the Unix epoch.
    pub began: i64,
    origin: Origin,
    timeline: Arc<Timeline>,
    note: PathBuf,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    /// When its turn or its daemon ended.
    pub attended_until: Option<i64>,
    /// The command has ended, so the next scan is the last.
    pub is_over: bool,
    /// Nobody saw it end, and the project may have been worked on since.
    pub is_orphan: bool,
    pub report: Report,
}

/// What a scan knows besides the changes.
pub struct ScanFacts<'a> {
    /// What the scan before it left out.
    pub unkept: &'a [Uncovered],
    /// Git's objects that did not change, and that earlier refs may lead to. A point lists them, so that it can bring
    /// them back if `git gc` removes them later.
    pub objects: &'a [Change],
}

/// What the session has yet to record.
#[derive(Default)]
pub struct Report {
    /// Each new point, with the files that it changed.
    pub points: Vec<(u64, Vec<PathBuf>)>,
    pub warnings: Vec<String>,
}

impl Span {
    pub fn new(origin: Origin, timeline: Arc<Timeline>, note: PathBuf) -> Self {
        Self { began: disk::now(), origin, timeline, note, state: Mutex::default() }
    }

    /// The span of a command that an earlier daemon left open.
    pub fn orphan(origin: Origin, began: i64, timeline: Arc<Timeline>, note: PathBuf) -> Self {
        let last_sign = disk::stat(&note).map_or(0, |stat| stat.modified);
        let state =
            State { attended_until: Some(last_sign + GRACE), is_over: true, is_orphan: true, ..State::default() };
        Self { began, origin, timeline, note, state: Mutex::new(state) }
    }

    pub fn session(&self) -> &str {
        &self.timeline.session
    }

    pub fn label(&self) -> &str {
        &self.origin.label
    }

    pub fn write_note(&self, scope: &Scope) -> std::io::Result<()> {
        let note = Note {
            session: self.session().into(),
            scope: scope.clone(),
            origin: self.origin.clone(),
            began: self.began,
        };
        disk::write_whole(&self.note, &serde_json::to_vec(&note)?)
    }

    pub fn remove_note(&self) {
        disk::discard(&self.note);
    }

    pub fn heartbeat(&self) {
        // There is no note if the disk was full.
        File::options().write(true).open(&self.note).and_then(|note| note.set_modified(SystemTime::now())).ok();
    }

    pub fn is_attended(&self) -> bool {
        self.state.lock().attended_until.is_none()
    }

    pub fn warn(&self, text: String) {
        self.state.lock().report.warnings.push(text);
    }

    fn record(&self, action: Action, mut changes: Vec<Change>, found: &ScanFacts) {
        let lost = point::lost(&changes, found.unkept);
        let is_own = action == Action::Command;
        if is_own && !lost.is_empty() {
            self.warn(format!("Undo cannot take back what a command did here. {}", point::sentences(&lost).join(" ")));
        }
        if changes.iter().all(|change| same(change.before, change.after)) {
            return;
        }
        let header = Header::new(self.timeline.next_id(), action, self.origin.clone(), &changes, &lost);
        if is_own {
            self.state.lock().report.points.push((header.id, point::listed_paths(&changes)));
        }
        if changes.iter().any(|change| change.git) {
            changes.extend_from_slice(found.objects);
        }
        if let Err(error) = self.timeline.add(header, changes) {
            self.warn(super::unsaved(&error));
        }
    }
}

/// Makes points of what a scan found. `spans` are in the order in which they began. The changes in `unattributed` are known
/// to be unattributed.
pub fn attribute(spans: &[Arc<Span>], mut changes: Vec<Change>, mut unattributed: Vec<Change>, found: &ScanFacts) {
    let attended = || spans.iter().rev().filter(|span| span.is_attended());
    let Some(owner) = attended().next().or(spans.last()) else { return };
    mark_moved_in(&mut changes, owner.began);
    let mut told = vec![owner.session()];
    for other in attended() {
        if !told.contains(&other.session()) {
            told.push(other.session());
            other.record(Action::Unattributed, changes.clone(), found);
        }
    }
    let (until, is_orphan) = {
        let state = owner.state.lock();
        (state.attended_until, state.is_orphan)
    };
    if let Some(until) = until {
        // A deletion has no time, and bringing a file back destroys nothing.
        let owns_deletions = is_orphan || changes.iter().all(|change| change.after.is_none());
        let is_early = |path: &Path| is_orphan && disk::stat(path).is_ok_and(|stat| stat.changed <= until);
        let is_own = |change: &Change| if change.after.is_none() { owns_deletions } else { is_early(&change.path) };
        unattributed.extend(changes.extract_if(.., |change| !is_own(change)));
    }
    owner.record(Action::Command, changes, found);
    owner.record(Action::Unattributed, unattributed, found);
}

/// Finds the new paths whose files are older than the command and came from no covered path. Undo must not remove
/// them, as it could not put them back where they were.
fn mark_moved_in(changes: &mut [Change], began: i64) {
    let known: HashSet<ContentId> = changes.iter().filter_map(|change| change.before?.content()).collect();
    let is_old =
        |time: std::io::Result<SystemTime>| time.is_ok_and(|time| disk::nanoseconds(time) < began - disk::CLOCK_LAG);
    for change in changes.iter_mut().filter(|change| !change.git && change.before.is_none()) {
        let Some(Node::File { id, .. }) = change.after else { continue };
        let is_moved =
            |found: Metadata| is_old(found.created()) && is_old(found.modified()) && !disk::is_shared(&found);
        if !known.contains(&id) && change.path.symlink_metadata().is_ok_and(is_moved) {
            change.before = Some(Node::Skipped(Reason::MovedIn));
        }
    }
}
