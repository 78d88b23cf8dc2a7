//! Follows one working tree: its latest scan, and the commands that are running in it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::policy::Project;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::node::{Change, Node, Reason, Uncovered};
use super::objects::{Needed, Objects};
use super::packed::PackedRefs;
use super::scan::{Findings, Purpose, Scan};
use super::span::{self, ScanFacts, Span};
use super::tree::{Leaf, Tree};
use super::worktrees::{Owner, Sharing};
use super::{disk, git, point};
use crate::io::environment::Environment;
use crate::io::global_ignore::GlobalIgnore;

const FRESH: Duration = Duration::from_millis(20);

/// The places that a session's restore points cover.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Scope {
    pub root: PathBuf,
    /// The working tree's own git folder, and the one that it shares with others.
    git: Option<(PathBuf, PathBuf)>,
    #[serde(default)]
    global_ignore: GlobalIgnore,
}

impl Scope {
    pub fn new(project: Project, env: &Environment) -> Self {
        let git = project.git.map(|git| (git.own, git.common));
        Self { root: project.root, git, global_ignore: GlobalIgnore::of(env) }
    }

    pub fn git_outside(&self) -> Option<&Path> {
        self.git.as_ref().map(|(_, common)| common.as_path()).filter(|common| !common.starts_with(&self.root))
    }
}

#[derive(Default)]
pub struct Tracker {
    pub scope: Scope,
    /// They are in the order in which they began.
    pub spans: Vec<Arc<Span>>,
    /// What the latest scan left out, sorted by reason and path.
    pub uncovered: Vec<Uncovered>,
    pub is_too_large: bool,
    file: PathBuf,
    home: PathBuf,
    tree: Option<Tree>,
    /// Whether the tree's file should be there, and whether it is up to date.
    has_file: bool,
    is_saved: bool,
    /// The ignore rules may have changed since they were last applied.
    needs_judging: bool,
    /// When a command's risk was last judged, if Horon has written nothing since. That scan serves the command too.
    pub checked: Option<Instant>,
}

impl Tracker {
    pub fn new(scope: Scope, file: PathBuf, home: PathBuf) -> Self {
        Self { scope, file, home, ..Self::default() }
    }

    /// Takes on the scope of the next command. A git folder stays covered even when a command has made it
    /// unrecognizable, and the rules do not change under an attended command.
    pub fn adopt(&mut self, scope: &Scope) {
        if self.scope.global_ignore != scope.global_ignore && !self.spans.iter().any(|span| span.is_attended()) {
            self.scope.global_ignore.clone_from(&scope.global_ignore);
            self.needs_judging = true;
            self.checked = None;
        }
        if self.spans.is_empty() && scope.git.is_some() {
            self.scope.git.clone_from(&scope.git);
        }
    }

    /// Makes sure that all which is covered is kept as it is now.
    pub fn prepare(&mut self, objects: &Objects) {
        if self.checked.take().is_some_and(|at| at.elapsed() < FRESH) {
            return;
        }
        // Somebody may have deleted the store.
        if self.has_file && !self.file.exists() {
            self.distrust(objects);
        }
        self.update(objects, &HashSet::new());
        if self.needs_judging && !self.spans.iter().any(|span| span.is_attended()) {
            self.scan(objects, Purpose::Rejudge);
            self.needs_judging = false;
        }
    }

    /// Scans, and gives the running commands their changes. Horon itself has just written the paths in `written`.
    pub fn update(&mut self, objects: &Objects, written: &HashSet<&Path>) {
        // A command that ends during the scan may have written behind it.
        let over: Vec<Arc<Span>> = self.spans.iter().filter(|span| span.state.lock().is_over).cloned().collect();
        let is_first = !self.load(objects);
        let unkept = std::mem::take(&mut self.uncovered);
        let purpose = if is_first || self.spans.is_empty() { Purpose::Refresh } else { Purpose::ListChanges };
        if let Some(Findings { mut changes, rules_changed, .. }) = self.scan(objects, purpose) {
            self.needs_judging |= rules_changed && !is_first;
            changes.retain(|change| !written.contains(&*change.path));
            self.attribute(changes, &unkept, objects);
        }
        for span in over {
            span.remove_note();
            self.spans.retain(|open| !Arc::ptr_eq(open, &span));
        }
        if !self.spans.is_empty() {
            // A failure was reported when the command began.
            self.save().ok();
        }
    }

    pub fn begin(&mut self, span: Arc<Span>) {
        let no_room: Vec<_> = self.uncovered.iter().filter(|it| it.reason == Reason::NoRoom).collect();
        if !no_room.is_empty() {
            // On a full disk that is every file, and the warning comes with each command.
            let named = base::text::some_of(no_room.iter().map(|it| it.path.display()), 3);
            let reason = Reason::NoRoom.words();
            span.warn(format!("Restore points do not cover all files: {reason}. Left out: {named}."));
        }
        if let Err(error) = self.save().and_then(|()| span.write_note(&self.scope)) {
            span.warn(super::unsaved(&error));
        }
        self.spans.push(span);
    }

    /// Has every file read again whose content the store has lost.
    pub fn distrust(&mut self, objects: &Objects) {
        self.is_saved = false;
        self.each_leaf(|folder, name, leaf| {
            let is_there = match leaf.node {
                Node::Object { .. } => object_name(folder, name).is_some_and(|name| objects.path(&name).exists()),
                node => node.content().is_none_or(|id| objects.has(id)),
            };
            leaf.is_kept &= is_there;
        });
    }

    /// Adds what the latest scan relies on.
    pub fn note_needs(&mut self, needed: &mut Needed) {
        if self.tree.is_none() {
            self.tree = Tree::load(&self.file);
        } else {
            // An older tree on disk would rely on more. A failure removes it.
            self.save().ok();
        }
        self.each_leaf(|folder, name, leaf| match leaf.node {
            Node::Object { .. } => needed.names.extend(object_name(folder, name)),
            node => needed.contents.extend(node.content()),
        });
    }

    /// Says whether there is an earlier scan to compare with.
    fn load(&mut self, objects: &Objects) -> bool {
        if self.tree.is_none() && !self.is_too_large {
            self.tree = Tree::load(&self.file);
            self.distrust(objects);
            self.has_file = self.tree.is_some();
            self.is_saved = self.tree.is_some();
            self.needs_judging = self.tree.is_some();
        }
        self.tree.is_some()
    }

    /// None if the project is too large.
    fn scan(&mut self, objects: &Objects, purpose: Purpose) -> Option<Findings> {
        if self.is_too_large {
            return None;
        }
        let scan = Scan::new(objects, &self.home, &self.scope.global_ignore, purpose);
        let tree = self.tree.get_or_insert_default();
        match self.scope.git_outside() {
            Some(git) => scan.top(git, true, tree.git.get_or_insert_default()),
            None => tree.git = None,
        }
        scan.top(&self.scope.root, false, &mut tree.project);
        let mut findings = scan.finish();
        if findings.is_too_large {
            (self.tree, self.is_too_large) = (None, true);
            disk::discard(&self.file);
            return None;
        }
        self.uncovered = std::mem::take(&mut findings.uncovered);
        self.is_saved &= !findings.is_altered;
        Some(findings)
    }

    /// Leaves no older tree on disk if it fails: after a crash, the person's own changes would count as a command's.
    fn save(&mut self) -> std::io::Result<()> {
        let Some(tree) = self.tree.as_ref().filter(|_| !self.is_saved) else { return Ok(()) };
        let summary = serde_json::to_vec(&point::sentences(&self.uncovered))?;
        let saved = tree.save(&self.file).and_then(|()| disk::write_whole(&summary_file(&self.file), &summary));
        self.has_file = saved.is_ok();
        self.is_saved = saved.is_ok();
        saved.inspect_err(|_| disk::discard(&self.file))
    }

    fn attribute(&mut self, mut changes: Vec<Change>, unkept: &[Uncovered], objects: &Objects) {
        let mut packed = PackedRefs::default();
        for change in changes.iter_mut().filter(|change| change.git) {
            change.packed = packed.value(&change.path);
        }
        let git = self.scope.git.as_ref().filter(|_| changes.iter().any(|change| change.git));
        let mut unattributed = Vec::new();
        if let Some(mut sharing) =
            git.and_then(|(own, common)| Sharing::find(&self.scope.root, own, common, &self.uncovered))
        {
            sharing.note_switch(&changes, objects);
            let commands = self.spans.iter().map(|span| span.label()).collect::<Vec<_>>().join("\n");
            changes.retain(|change| sharing.owner(change, &commands) != Owner::OtherTree);
            unattributed.extend(changes.extract_if(.., |change| sharing.owner(change, &commands) == Owner::Anybody));
        }
        // New objects alone change nothing that anybody sees.
        if changes.iter().all(|it| it.git && it.before.is_none() && git::object_folder(&it.path).is_some()) {
            changes.clear();
        }
        let objects = self.objects_behind(&changes);
        span::attribute(&self.spans, changes, unattributed, &ScanFacts { unkept, objects: &objects });
    }

    /// The unchanged objects of each repository in which the changes overwrote or removed something.
    fn objects_behind(&mut self, changes: &[Change]) -> Vec<Change> {
        let outside = self.scope.git_outside().map(Path::to_owned);
        let overwriting = changes.iter().filter(|change| change.git && change.before.is_some());
        let folders: HashSet<&Path> =
            overwriting.filter_map(|it| git::folder_of(&it.path).or(outside.as_deref())).collect();
        let mut objects = Vec::new();
        if folders.is_empty() {
            return objects;
        }
        self.each_leaf(|folder, name, leaf| {
            if matches!(leaf.node, Node::Object { .. })
                && leaf.is_kept
                && folders.iter().any(|it| folder.starts_with(it))
            {
                let path = folder.join(name.to_path_lossy());
                objects.push(Change::new(path, Some(leaf.node), Some(leaf.node), true));
            }
        });
        objects.retain(|object| changes.binary_search_by(|change| change.path.cmp(&object.path)).is_err());
        objects
    }

    fn each_leaf(&mut self, mut visit: impl FnMut(&Path, &[u8], &mut Leaf)) {
        let Some(Tree { project, git }) = &mut self.tree else { return };
        if let Some(git) = git {
            git.each_leaf(&mut self.scope.git_outside().map(Path::to_owned).unwrap_or_default(), &mut visit);
        }
        project.each_leaf(&mut self.scope.root.clone(), &mut visit);
    }
}

/// The file beside a saved tree that says what it leaves out.
pub fn summary_file(tree: &Path) -> PathBuf {
    tree.with_extension("json")
}

fn object_name(folder: &Path, name: &[u8]) -> Option<PathBuf> {
    git::object_name(&folder.join(name.to_path_lossy()))
}
