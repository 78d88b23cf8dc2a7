//! All that is kept for one project and its worktrees: contents, scans and each session's timeline. One lock covers
//! scanning, restoring and clearing out, so that none of them sees another half done.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::budget::Budget;
use super::node::Node;
use super::objects::{Needed, Objects};
use super::span::{Note, Span};
use super::timeline::Timeline;
use super::tracker::{Scope, Tracker, summary_file};
use super::{disk, git, undo};
use crate::io::files;

pub struct ProjectStore {
    pub folder: PathBuf,
    pub budget: Arc<Budget>,
    home: PathBuf,
    /// None until what an earlier daemon left open has been taken up.
    trackers: Mutex<Option<HashMap<PathBuf, Tracker>>>,
    timelines: Mutex<HashMap<String, Weak<Timeline>>>,
}

pub struct Locked<'a> {
    pub project: &'a ProjectStore,
    pub objects: Objects<'a>,
    /// They go by the files of their trees.
    trackers: MappedMutexGuard<'a, HashMap<PathBuf, Tracker>>,
}

impl ProjectStore {
    pub fn new(folder: PathBuf, home: PathBuf, budget: Arc<Budget>) -> Self {
        Self { folder, budget, home, trackers: Mutex::default(), timelines: Mutex::default() }
    }

    pub fn lock(&self) -> Locked<'_> {
        let trackers = self.trackers.lock();
        let is_first = trackers.is_none();
        let mut locked = Locked {
            project: self,
            objects: Objects::new(self.folder.join("objects"), &self.budget),
            trackers: MutexGuard::map(trackers, Option::get_or_insert_default),
        };
        if is_first {
            locked.recover();
        }
        locked
    }

    pub fn is_free_within(&self, span: Duration) -> bool {
        self.trackers.try_lock_for(span).is_some()
    }

    pub fn timeline(&self, session: &str) -> Arc<Timeline> {
        let mut timelines = self.timelines.lock();
        timelines.retain(|_, timeline| timeline.strong_count() > 0);
        timelines.get(session).and_then(Weak::upgrade).unwrap_or_else(|| {
            let folder = self.folder.join("sessions").join(session);
            let timeline = Arc::new(Timeline::new(session.into(), folder, self.budget.clone()));
            timelines.insert(session.into(), Arc::downgrade(&timeline));
            timeline
        })
    }

    /// Those that have points.
    pub fn timelines(&self) -> Vec<Arc<Timeline>> {
        let folders = files::list(&self.folder.join("sessions"));
        let mut sessions: BTreeSet<String> =
            folders.iter().filter_map(|it| Some(it.file_name()?.to_str()?.into())).collect();
        let live: Vec<_> = self.timelines.lock().values().filter_map(Weak::upgrade).collect();
        sessions.extend(live.iter().filter(|timeline| timeline.has_unsaved()).map(|timeline| timeline.session.clone()));
        sessions.iter().map(|session| self.timeline(session)).collect()
    }

    /// Holds a note for each command and each restore that is under way.
    pub fn open_folder(&self) -> PathBuf {
        self.folder.join("open")
    }

    pub fn tree_file(&self, root: &Path) -> PathBuf {
        self.folder.join("trees").join(files::name_for(root))
    }
}

impl<'a> Locked<'a> {
    pub fn tracker(&mut self, scope: &Scope) -> (&mut Tracker, &Objects<'a>) {
        let file = self.project.tree_file(&scope.root);
        let new = || Tracker::new(scope.clone(), file.clone(), self.project.home.clone());
        let tracker = self.trackers.entry(file.clone()).or_insert_with(new);
        tracker.adopt(scope);
        (tracker, &self.objects)
    }

    pub fn known_tracker(&self, root: &Path) -> Option<&Tracker> {
        self.trackers.get(&self.project.tree_file(root))
    }

    /// Gives the running commands what they have changed so far. Horon itself has just written the paths in `written`.
    pub fn settle(&mut self, written: &HashSet<&Path>) {
        self.trackers.values_mut().for_each(|tracker| tracker.checked = None);
        self.settle_if(written, |_| true);
    }

    /// The same, but only in trees where such a command runs.
    pub fn settle_if(&mut self, written: &HashSet<&Path>, is_meant: impl Fn(&Span) -> bool) {
        for tracker in self.trackers.values_mut().filter(|tracker| tracker.spans.iter().any(|span| is_meant(span))) {
            tracker.update(&self.objects, written);
        }
    }

    /// Stops following a session's commands.
    pub fn forget_commands(&mut self, session: &str) {
        self.settle_if(&HashSet::new(), |span| span.session() == session);
        for tracker in self.trackers.values_mut() {
            tracker.spans.extract_if(.., |span| span.session() == session).for_each(|span| span.remove_note());
        }
    }

    /// Call it when the store has proved to lack something.
    pub fn distrust(&mut self) {
        self.trackers.values_mut().for_each(|tracker| tracker.distrust(&self.objects));
    }

    /// Frees the memory of a tree in which nothing runs.
    pub fn unload(&mut self, root: &Path) {
        self.trackers.retain(|_, tracker| tracker.scope.root != root || !tracker.spans.is_empty());
    }

    /// The files of the saved trees in which nothing runs.
    pub fn idle_trees(&self) -> Vec<PathBuf> {
        let mut files = self.saved_trees();
        files.retain(|file| self.trackers.get(file).is_none_or(|tracker| tracker.spans.is_empty()));
        files
    }

    pub fn drop_tree(&mut self, file: &Path) {
        if self.trackers.get(file).is_none_or(|tracker| tracker.spans.is_empty()) {
            self.trackers.remove(file);
            disk::discard(file);
            disk::discard(&summary_file(file));
        }
    }

    /// Removes the project's whole store if no session has a point or a running command, and says whether it did.
    pub fn remove_if_unused(&mut self) -> bool {
        let is_unused = self.project.timelines().is_empty() && self.trackers.values().all(|it| it.spans.is_empty());
        if is_unused {
            self.trackers.clear();
            if let Err(error) = files::if_present(std::fs::remove_dir_all(&self.project.folder)) {
                tracing::warn!(%error, "a project's restore points are left");
            }
            self.project.budget.forget_use();
        }
        is_unused
    }

    /// Removes the contents that no point and no tree needs.
    pub fn clear_out(&mut self) {
        let mut needed = Needed::default();
        for timeline in self.project.timelines() {
            for header in timeline.headers() {
                let changes = match timeline.changes(header.id) {
                    Ok(changes) => changes,
                    // The system's own error may pass, and then the point is needed again.
                    Err(error) if error.raw_os_error().is_some() && error.kind() != ErrorKind::NotFound => return,
                    Err(_) => continue,
                };
                for change in changes {
                    for node in [change.before, change.after].into_iter().flatten() {
                        needed.contents.extend(node.content());
                        if matches!(node, Node::Object { .. }) {
                            needed.names.extend(git::object_name(&change.path));
                        }
                    }
                }
            }
        }
        for file in self.saved_trees().into_iter().filter(|file| !self.trackers.contains_key(file)) {
            Tracker::new(Scope::default(), file, PathBuf::new()).note_needs(&mut needed);
        }
        self.trackers.values_mut().for_each(|tracker| tracker.note_needs(&mut needed));
        self.objects.retain(&needed);
        self.project.budget.forget_use();
    }

    fn saved_trees(&self) -> Vec<PathBuf> {
        let mut files = files::list(&self.project.folder.join("trees"));
        files.retain(|file| file.extension().is_none());
        files
    }

    /// Finishes the restores that an earlier daemon began, and makes points of what its last commands did.
    fn recover(&mut self) {
        let mut notes = files::list(&self.project.open_folder());
        notes.sort();
        let mut written = Vec::new();
        for file in notes {
            if file.extension().is_some_and(|ending| ending == undo::INTENT) {
                written.extend(undo::finish_interrupted(self, &file));
                continue;
            }
            let note = files::load(&file, 1 << 20).ok().flatten().and_then(|bytes| serde_json::from_slice(&bytes).ok());
            let Some(Note { session, scope, origin, began }) = note else {
                disk::discard(&file);
                continue;
            };
            let span = Span::orphan(origin, began, self.project.timeline(&session), file);
            self.tracker(&scope).0.spans.push(Arc::new(span));
        }
        self.settle(&written.iter().map(PathBuf::as_path).collect());
        self.trackers.clear();
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.objects.finish();
    }
}
