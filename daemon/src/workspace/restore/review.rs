//! Shows a session's restore points to the person.

use std::collections::HashSet;
use std::path::Path;

use session_store::record::{FileChange, FileDiff};

use super::node::{Change, Node, is_file, is_folder};
use super::point::{self, Action, Header};
use super::tracker::summary_file;
use super::undo_stack::UndoStack;
use super::{Error, Points};
use crate::io::secrets::Masker;
use crate::workspace::diff::diff;

const MOST_FILES: usize = 200;
/// Past so many bytes of content, and of patches, a point's other files are only named.
const MOST_COMPARED: usize = 64 << 20;
const MOST_SHOWN: usize = 2 << 20;

pub struct Overview {
    /// Each with whether it has been taken back. An undo or redo is among them only if it overwrote something.
    pub points: Vec<(Header, bool)>,
    pub undo: Option<u64>,
    pub redo: Option<u64>,
    /// What the latest scan left out.
    pub not_covered: Vec<String>,
}

impl Points {
    pub fn overview(&self, root: &Path) -> Overview {
        let not_covered = {
            let mut locked = self.project.lock();
            locked.settle_if(&HashSet::new(), |span| !span.is_attended());
            let saved =
                || serde_json::from_slice(&std::fs::read(summary_file(&self.project.tree_file(root))).ok()?).ok();
            locked.known_tracker(root).map(|tracker| point::sentences(&tracker.uncovered)).or_else(saved)
        };
        let headers = self.timeline.headers();
        let stack = UndoStack::of(&headers);
        let in_effect = stack.in_effect();
        let is_shown = |it: &&Header| it.overwrote || !matches!(it.action, Action::Undo { .. } | Action::Redo { .. });
        Overview {
            points: headers.iter().filter(is_shown).map(|it| (it.clone(), !in_effect.contains(&it.id))).collect(),
            undo: stack.next_undo().last().map(|point| point.id),
            redo: stack.next_redo().first().map(|point| point.id),
            not_covered: not_covered.unwrap_or_default(),
        }
    }

    /// The calls whose changes have been taken back.
    pub fn undone_calls(&self) -> HashSet<String> {
        let headers = self.timeline.headers();
        let in_effect = UndoStack::of(&headers).in_effect();
        headers.into_iter().filter(|it| !in_effect.contains(&it.id)).filter_map(|it| it.origin.call).collect()
    }

    /// What a point did to the first of its files.
    pub fn diffs(&self, id: u64, masker: &Masker) -> Result<Vec<FileDiff>, Error> {
        let locked = self.project.lock();
        if !self.timeline.headers().iter().any(|header| header.id == id) {
            return Err(Error::NoPoint(id));
        }
        let changes = self.timeline.changes(id).map_err(|_| Error::Damaged(id))?;
        // The outer None is a content that is not kept.
        let content = |node: Option<Node>| match node.filter(|_| !is_folder(node)) {
            None => Some(None),
            Some(node) => {
                node.content().and_then(|id| self.journal.content(id).or_else(|| locked.objects.read(id))).map(Some)
            }
        };
        let mut compared = 0;
        let mut shown = 0;
        let mut diffs = Vec::new();
        for change in changes.iter().filter(|change| change.is_of_a_file()).take(MOST_FILES) {
            let has_room = compared < MOST_COMPARED && shown < MOST_SHOWN;
            let diff = match has_room.then(|| content(change.before).zip(content(change.after))).flatten() {
                Some((before, after)) => {
                    compared += before.iter().chain(&after).map(Vec::len).sum::<usize>();
                    diff(&change.path, before.as_deref(), after.as_deref(), Some(masker))
                }
                None => without_patch(change),
            };
            shown += diff.patch.as_ref().map_or(0, String::len);
            diffs.push(diff);
        }
        Ok(diffs)
    }
}

fn without_patch(change: &Change) -> FileDiff {
    let kind = FileChange::between(is_file(change.before), is_file(change.after));
    FileDiff { path: change.path.clone(), change: kind, ..FileDiff::default() }
}
