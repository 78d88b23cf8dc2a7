//! What a session and its workers use to have their changes recorded.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::Store;
use super::coverage::LARGEST_FILE;
use super::disk;
use super::node::{Change, Node, Reason, Uncovered};
use super::point::{self, Action, Header, Origin};
use super::project_store::{Locked, ProjectStore};
use super::scan::MOST_ENTRIES;
use super::scratch::Scratch;
use super::span::{Report, Span};
use super::timeline::Timeline;
use super::tracker::Scope;
use super::undo_stack::UndoStack;
use crate::workspace::content_id::ContentId;
use crate::workspace::journal::{self, Edit, FileEdit, Journal, Listed, WriteError};

/// A job that ends by itself so soon after its turn still counts as part of it.
const AFTERMATH: Duration = Duration::from_secs(60);

pub struct Points {
    pub journal: Journal,
    pub(super) scratch: Scratch,
    pub(super) store: Arc<Store>,
    pub(super) project: Arc<ProjectStore>,
    pub(super) timeline: Arc<Timeline>,
}

/// Follows what one command does. If it is dropped before [`Self::end`], the next scan closes it.
pub struct Watch {
    points: Arc<Points>,
    span: Arc<Span>,
}

impl Points {
    /// Keeps the project as it is now, so that what follows can be taken back. The error says why that cannot be done.
    pub fn watch(self: &Arc<Self>, scope: &Scope, user: Option<&Path>, origin: Origin) -> Result<Watch, String> {
        let mut locked = self.prepared(scope, user)?;
        let name = format!("{:020}-{:08x}.json", disk::now(), fastrand::u32(..));
        let span = Arc::new(Span::new(origin, self.timeline.clone(), self.project.open_folder().join(name)));
        locked.tracker(scope).0.begin(span.clone());
        Ok(Watch { points: self.clone(), span })
    }

    /// Makes a file tool's changes and records them as one point. Gives what the person should be told.
    pub fn edit(&self, origin: Origin, writes: Vec<journal::FileWrite>) -> Result<Option<String>, WriteError> {
        let edit = Edit::new(writes);
        let mut lost = Vec::new();
        let mut unkept = HashSet::new();
        let mut locked = self.with_room(|locked| {
            lost.clear();
            unkept.clear();
            let mut keep = |content: &journal::Content| {
                let refusal = match content.bytes.len() as u64 {
                    ..=LARGEST_FILE => (!locked.objects.keep(content.id, &content.bytes)).then_some(Reason::NoRoom),
                    _ => Some(Reason::TooLarge),
                };
                unkept.extend(refusal.as_ref().map(|_| content.id));
                refusal
            };
            for file in &edit.files {
                let refusal = file.before.as_ref().and_then(&mut keep);
                lost.extend(refusal.map(|reason| Uncovered { path: file.diff.path.clone(), reason }));
                file.after.as_ref().and_then(&mut keep);
            }
        });
        locked.settle(&HashSet::new());
        // A file that goes has no mode afterwards.
        let modes: Vec<Option<u16>> = edit.files.iter().map(|file| mode(&file.diff.path)).collect();
        let began = disk::now() - disk::CLOCK_LAG;
        let folders = edit.apply(&self.store.home.join("cache").join("backups"))?;
        self.scratch.note(began);
        let changes = edit_changes(&edit.files, &modes, &folders);
        self.add_to_journal(&origin, edit, &unkept);
        let header = Header::new(self.timeline.next_id(), Action::Edit, origin, &changes, &[]);
        let saved = self.timeline.add(header, changes.clone());
        locked.settle(&changes.iter().map(|change| &*change.path).collect());
        Ok(match saved {
            Err(error) => Some(super::unsaved(&error)),
            Ok(()) => point::sentences(&lost)
                .pop()
                .map(|why| format!("This edit can be undone only until Horon restarts. {why}")),
        })
    }

    /// Where the change was made that an undo would take back.
    pub fn latest_change(&self) -> Option<Origin> {
        UndoStack::of(&self.timeline.headers()).next_undo().last().map(|point| point.origin.clone())
    }

    /// Whether a point is held in memory only.
    pub fn has_unsaved(&self) -> bool {
        self.timeline.has_unsaved()
    }

    /// Frees the memory that following the project takes.
    pub fn unload(&self, root: &Path) {
        self.project.lock().unload(root);
        crate::io::memory::give_back();
    }

    /// The journal gets only the contents that the store has not kept.
    fn add_to_journal(&self, origin: &Origin, edit: Edit, unkept: &HashSet<ContentId>) {
        let mut listed = Listed { call: origin.call.clone().unwrap_or_default(), turn: origin.turn, diffs: Vec::new() };
        let mut contents = Vec::new();
        for FileEdit { diff, before, after, .. } in edit.files {
            listed.diffs.push(diff);
            contents.extend(before.into_iter().chain(after).filter(|content| unkept.contains(&content.id)));
        }
        self.journal.add(&listed, contents);
    }

    /// The project's store, with all kept that is covered now. The error says why nothing is.
    pub(super) fn prepared(&self, scope: &Scope, user: Option<&Path>) -> Result<Locked<'_>, String> {
        let root = &scope.root;
        if root.parent().is_none() || user.is_some_and(|user| base::policy::real_path(user).starts_with(root)) {
            return Err(format!("{} holds your whole home folder", root.display()));
        }
        let mut locked = self.with_room(|locked| {
            let (tracker, objects) = locked.tracker(scope);
            tracker.prepare(objects);
        });
        match locked.tracker(scope).0.is_too_large {
            true => Err(format!("{} holds more than {MOST_ENTRIES} files", root.display())),
            false => Ok(locked),
        }
    }

    /// Runs `keep` under the lock. If it lacked room, it runs once more after old points have gone.
    pub(super) fn with_room(&self, mut keep: impl FnMut(&mut Locked)) -> Locked<'_> {
        let mut locked = self.project.lock();
        keep(&mut locked);
        let refused = locked.objects.finish();
        if refused == 0 || !self.store.may_make_room(refused) {
            return locked;
        }
        drop(locked);
        self.store.make_room(refused);
        let mut locked = self.project.lock();
        keep(&mut locked);
        locked.objects.finish();
        locked
    }
}

fn mode(path: &Path) -> Option<u16> {
    disk::stat(path).ok().map(|stat| stat.mode)
}

fn edit_changes(files: &[FileEdit], earlier_modes: &[Option<u16>], folders: &[PathBuf]) -> Vec<Change> {
    let folder = |path: &PathBuf| {
        Change::new(path.clone(), None, Some(Node::Folder { mode: mode(path).unwrap_or(0o755) }), false)
    };
    let file = |(FileEdit { diff, before, after, .. }, earlier): (&FileEdit, &Option<u16>)| {
        let mode = mode(&diff.path).or(*earlier).unwrap_or(0o644);
        let [before, after] = [before, after].map(|content| content.as_ref().map(|it| Node::File { id: it.id, mode }));
        Change::new(diff.path.clone(), before, after, false)
    };
    let mut changes: Vec<Change> =
        folders.iter().map(folder).chain(files.iter().zip(earlier_modes).map(file)).collect();
    changes.sort_by(|one, other| one.path.cmp(&other.path));
    changes
}

impl Watch {
    /// Tells a later daemon that the command was still attended now, and says whether it is.
    pub fn heartbeat(&self) -> bool {
        let is_attended = self.span.is_attended();
        if is_attended {
            self.span.heartbeat();
        }
        is_attended
    }

    pub fn is_attended(&self) -> bool {
        self.span.is_attended()
    }

    /// Records what a command that goes on has changed so far. With `turn_ends`, the person takes over from here.
    pub fn settle(&self, turn_ends: bool) -> Report {
        self.points.project.lock().settle_if(&HashSet::new(), |span| std::ptr::eq(span, &*self.span));
        self.heartbeat();
        let mut state = self.span.state.lock();
        if turn_ends {
            state.attended_until.get_or_insert_with(disk::now);
        }
        std::mem::take(&mut state.report)
    }

    /// Records the rest of what the command changed.
    pub fn end(&self, by_itself: bool) -> Report {
        {
            let mut state = self.span.state.lock();
            let is_soon = |until: &mut i64| i128::from(disk::now() - *until) < AFTERMATH.as_nanos().cast_signed();
            state.attended_until.take_if(|until| by_itself && is_soon(until));
            state.is_over = true;
            if state.attended_until.is_none() {
                self.points.scratch.note(self.span.began);
            }
        }
        let report = self.settle(false);
        crate::io::memory::give_back();
        report
    }

    /// What is to be recorded of scans that others caused.
    pub fn take_report(&self) -> Report {
        std::mem::take(&mut self.span.state.lock().report)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut state = self.span.state.lock();
        if !state.is_over {
            state.attended_until.get_or_insert_with(disk::now);
            state.is_over = true;
            state.is_orphan = true;
        }
    }
}
