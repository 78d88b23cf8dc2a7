//! Undo, redo, rewind and restore. Each takes some points back, and is itself recorded as a point. While files change, a
//! note in the store lets the next daemon finish the work.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::apply::{self, Apply};
use super::disk::Kind;
use super::net_change::{NetChange, backwards, forwards};
use super::node::{Change, Node, Uncovered, is_folder};
use super::plan::{self, Plan};
use super::point::{self, Action, Header, Origin};
use super::project_store::Locked;
use super::timeline::Timeline;
use super::undo_stack::UndoStack;
use super::{Error, Points, disk, git};
use crate::io::files;

/// The ending of the note's name.
pub const INTENT: &str = "restoring";

pub enum RestoreTo {
    Undo,
    /// The undo of this point, though later ones stay.
    UndoOnly(u64),
    Redo,
    /// Before this point.
    Point(u64),
    /// Before the record with the seq `from`. The session's log says that `calls` have changed files since.
    Rewind {
        from: u64,
        calls: Vec<String>,
    },
}

#[derive(Default)]
pub struct Restored {
    /// The files of working trees, and each git folder as one path.
    pub paths: Vec<PathBuf>,
    /// Where force overwrote somebody's change.
    pub overwritten: Vec<PathBuf>,
    /// A sentence for each thing that was left as it is.
    pub not_covered: Vec<String>,
}

/// What to do, before the files have been looked at.
struct Selection {
    action: Action,
    net_changes: Vec<NetChange>,
    edited: HashSet<PathBuf>,
    /// The points that force passes over.
    damaged: Vec<u64>,
}

impl Points {
    /// Fails as [`Self::restore`] would if somebody's change is in the way, and changes nothing.
    pub fn dry_run(&self, to: &RestoreTo) -> Result<(), Error> {
        let mut locked = self.project.lock();
        locked.settle(&HashSet::new());
        let Some(selection) = select(&self.timeline, to)? else { return Ok(()) };
        check(&plan::make(selection.net_changes, &locked.objects)?, &selection.damaged)
    }

    /// The files that it would change and that a file tool wrote. Unlike a command's, they can lie anywhere.
    pub fn edited_files(&self, to: &RestoreTo) -> Result<HashSet<PathBuf>, Error> {
        Ok(select(&self.timeline, to)?.map(|selection| selection.edited).unwrap_or_default())
    }

    /// `seq` places it in the session's log.
    pub fn restore(&self, to: &RestoreTo, seq: u64, force: bool) -> Result<Restored, Error> {
        let mut locked = self.project.lock();
        locked.settle(&HashSet::new());
        let Some(selection) = select(&self.timeline, to)? else { return Ok(Restored::default()) };
        let _one_writer = files::lock(selection.edited.iter().map(PathBuf::as_path));
        let plan = plan::make(selection.net_changes, &locked.objects)?;
        if !force {
            check(&plan, &selection.damaged)?;
        }
        let turn = self.timeline.headers().last().map_or(0, |latest| latest.origin.turn);
        let origin = Origin { turn, seq, ..Origin::default() };
        let mut changes: Vec<Change> = plan.changes.values().cloned().collect();
        let mut header = Header::new(self.timeline.next_id(), selection.action, origin, &changes, &plan.left);
        let mut overwritten: Vec<PathBuf> =
            plan.conflicts.iter().filter(|it| plan.changes.contains_key(*it)).cloned().collect();
        header.overwrote = !overwritten.is_empty();
        let intent = self.project.open_folder().join(format!("{}.{INTENT}", self.timeline.session));
        // A full disk must not stop the undo that would make room.
        if let Err(error) = point::write(&intent, &header, &changes) {
            tracing::warn!(%error, "a crash would leave a restore unfinished");
        }
        locked.objects.finish();
        let apply = Apply {
            plan: &plan,
            objects: &locked.objects,
            remembered: &|id| self.journal.content(id),
            edited: &selection.edited,
            token: &files::name_for(&intent),
            syncs: self.project.budget.syncs(),
            skips_missing: force,
        };
        let outcome = apply.run();
        if let Ok(missing) = &outcome {
            let missing: HashSet<&PathBuf> = missing.iter().collect();
            changes.retain(|change| !missing.contains(&change.path));
            overwritten.retain(|path| !missing.contains(path));
            if let Err(error) = self.timeline.add(header, changes.clone()) {
                tracing::warn!(%error, "a restore is recorded in memory only");
            }
        }
        if !matches!(outcome, Err(Error::NotReversed(_))) {
            disk::discard(&intent);
        }
        if matches!(outcome, Err(Error::Missing(_))) || outcome.as_ref().is_ok_and(|missing| !missing.is_empty()) {
            locked.distrust();
        }
        let not_covered = not_covered(&plan.left, &outcome?, &selection.damaged);
        locked.settle(&plan.changes.keys().map(PathBuf::as_path).collect());
        Ok(Restored { paths: restored_paths(&changes), overwritten, not_covered })
    }
}

/// Fails if it takes force to go on. What force would overwrite is named first.
fn check(plan: &Plan, damaged: &[u64]) -> Result<(), Error> {
    if !plan.conflicts.is_empty() {
        return Err(Error::Conflict(plan.conflicts.clone()));
    }
    damaged.first().map_or(Ok(()), |id| Err(Error::Damaged(*id)))
}

/// None if a rewind has nothing to take back.
fn select(timeline: &Timeline, to: &RestoreTo) -> Result<Option<Selection>, Error> {
    let headers = timeline.headers();
    let stack = UndoStack::of(&headers);
    let points = match to {
        RestoreTo::Undo => stack.next_undo(),
        RestoreTo::UndoOnly(id) if !headers.iter().any(|it| it.id == *id) => return Err(Error::NoPoint(*id)),
        RestoreTo::UndoOnly(id) => stack.undo_only(*id).ok_or(Error::TakenBack)?,
        RestoreTo::Redo => stack.next_redo(),
        RestoreTo::Point(id) => stack.back_to(headers.iter().find(|it| it.id == *id).ok_or(Error::NoPoint(*id))?),
        RestoreTo::Rewind { from, calls } => {
            let known: HashSet<&String> = headers.iter().filter_map(|header| header.origin.call.as_ref()).collect();
            if !calls.iter().all(|call| known.contains(call)) {
                return Err(Error::Forgotten);
            }
            stack.since(*from)
        }
    };
    let of: Vec<u64> = points.iter().map(|point| point.id).collect();
    let action = match to {
        RestoreTo::Undo if of.is_empty() => {
            let in_effect = stack.in_effect();
            let unattributed =
                headers.iter().rfind(|it| it.action == Action::Unattributed && in_effect.contains(&it.id));
            return Err(unattributed.map_or(Error::Nothing("undo"), |point| Error::OnlyUnattributed(point.id)));
        }
        RestoreTo::Redo if of.is_empty() => return Err(Error::Nothing("redo")),
        RestoreTo::Rewind { .. } if of.is_empty() => return Ok(None),
        RestoreTo::Undo | RestoreTo::UndoOnly(_) | RestoreTo::Rewind { .. } => Action::Undo { of },
        RestoreTo::Redo => Action::Redo { of },
        RestoreTo::Point(id) => Action::Restore { to: *id },
    };
    let mut changes = Vec::new();
    let mut edited = HashSet::new();
    let mut damaged = Vec::new();
    for point in points {
        match timeline.changes(point.id) {
            Ok(own) if point.action != Action::Damaged => {
                edited.extend(own.iter().filter(|_| point.action == Action::Edit).map(|change| change.path.clone()));
                changes.extend(own);
            }
            _ => damaged.push(point.id),
        }
    }
    let net_changes = if matches!(to, RestoreTo::Redo) { forwards(changes) } else { backwards(changes) };
    Ok(Some(Selection { action, net_changes, edited, damaged }))
}

/// Completes a restore that a crash cut short, if it had begun to change files, and gives its paths. A file that
/// somebody has changed since is left alone.
pub fn finish_interrupted(locked: &Locked, intent: &Path) -> Vec<PathBuf> {
    let read = point::read_header(intent).and_then(|header| Ok((header, point::read_changes(intent)?)));
    let Ok((header, changes)) = read else {
        disk::discard(intent);
        return Vec::new();
    };
    let timeline = locked.project.timeline(&intent.file_stem().unwrap_or_default().to_string_lossy());
    let paths: Vec<PathBuf> = changes.iter().map(|change| change.path.clone()).collect();
    let mut has_begun = apply::remove_temporaries(paths.iter().map(PathBuf::as_path), &files::name_for(intent));
    let mut remaining = changes.clone();
    // A new folder is private until its files are in it.
    for change in remaining.iter_mut().filter(|change| is_folder(change.after) && !is_folder(change.before)) {
        if disk::stat(&change.path).is_ok_and(|stat| stat.kind == Kind::Folder) {
            change.before = Some(Node::Folder { mode: 0o700 });
            has_begun = true;
        }
    }
    let finished = plan::make(forwards(remaining), &locked.objects).and_then(|mut plan| {
        has_begun |= paths.iter().any(|path| !plan.changes.contains_key(path));
        if !has_begun || timeline.next_id() > header.id {
            return Ok(());
        }
        for path in std::mem::take(&mut plan.conflicts) {
            if plan.changes.get(&path).is_some_and(|change| change.before.is_some()) {
                plan.changes.remove(&path);
            }
        }
        let apply = Apply {
            plan: &plan,
            objects: &locked.objects,
            remembered: &|_| None,
            edited: &HashSet::new(),
            token: &files::name_for(intent),
            syncs: true,
            skips_missing: true,
        };
        apply.run()?;
        timeline.add(header, changes).map_err(|source| Error::Io { path: intent.to_owned(), source })
    });
    if let Err(error) = finished {
        tracing::error!(%error, "an interrupted restore could not be finished");
    }
    disk::discard(intent);
    paths
}

fn restored_paths(changes: &[Change]) -> Vec<PathBuf> {
    let in_git = changes.iter().filter(|change| change.git);
    let mut paths: Vec<PathBuf> = in_git.filter_map(|change| Some(git::folder_of(&change.path)?.into())).collect();
    paths.dedup();
    paths.extend(point::listed_paths(changes));
    paths
}

fn not_covered(left: &[Uncovered], missing: &[PathBuf], damaged: &[u64]) -> Vec<String> {
    let mut not_covered = point::sentences(left);
    if !missing.is_empty() {
        not_covered.push(format!("The store has no intact copy of {}.", super::list(missing)));
    }
    not_covered.extend(damaged.iter().map(|id| format!("Restore point {id} is damaged, and was passed over.")));
    not_covered
}
