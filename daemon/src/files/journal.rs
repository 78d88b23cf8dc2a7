//! Makes a session's changes to files and remembers them, in memory, for undo and redo. Every change checks under
//! the file's lock that the file is still what it expects, and a change to several files happens whole or not at all.

mod transition;

use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use session_store::record::FileDiff;

use super::{masked_diff, sha256};
use crate::secrets::Masker;
use transition::{Traits, Transition};

const BUDGET: usize = 64 << 20;

/// What one call does to one real path. None is a file that does not exist.
pub struct Change {
    pub path: PathBuf,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Restored {
    pub paths: Vec<PathBuf>,
    /// Those among them where force overwrote somebody's change.
    pub overwritten: Vec<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("There is nothing to {0}. Edits are remembered only until the daemon restarts.")]
    Nothing(&'static str),
    #[error("Changed by someone else since, so nothing was touched: {}.", list(.0))]
    Conflict(Vec<PathBuf>),
    #[error("Some of those edits are no longer remembered, so nothing was touched.")]
    Forgotten,
    #[error("Cannot write {}: {source}.", path.display())]
    Io { path: PathBuf, source: io::Error },
}

fn list(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
}

/// One writing call, for the screen.
pub struct Edit {
    pub call: String,
    pub turn: u64,
    pub files: Vec<FileDiff>,
    pub undone: bool,
}

type Content = Option<Arc<Vec<u8>>>;

#[derive(Clone)]
struct Unit {
    call: String,
    turn: u64,
    files: Vec<Transition>,
}

pub struct Journal {
    state: Mutex<State>,
    budget: usize,
    /// Where a backup goes that cannot go beside its file.
    spare: PathBuf,
}

#[derive(Default)]
struct State {
    /// Oldest first. The first `done` are in effect, and the others have been undone.
    units: VecDeque<Unit>,
    done: usize,
    /// The units' contents by SHA-256.
    contents: HashMap<String, Weak<Vec<u8>>>,
    /// Calls that were undone and can no longer be redone.
    abandoned: Vec<String>,
}

impl Journal {
    pub fn new(spare: PathBuf) -> Self {
        Self { state: Mutex::default(), budget: BUDGET, spare }
    }

    pub fn is_empty(&self) -> bool {
        // It is locked while it writes, and a caller that only asks must not wait for a disk.
        self.state.try_lock().is_some_and(|state| state.units.is_empty())
    }

    /// Makes a call's changes, provided that each file still is its `before`, and keeps them as the latest unit.
    pub fn apply(&self, call: &str, turn: u64, changes: Vec<Change>) -> Result<(), JournalError> {
        let mut state = self.state.lock();
        let transition = |Change { path, before, after }| Transition {
            path,
            from: state.intern(before),
            to: state.intern(after),
            traits: Arc::<Mutex<Traits>>::default(),
        };
        let files: Vec<Transition> = changes.into_iter().map(transition).collect();
        transition::make(&files, false, &self.spare)?;
        let done = state.done;
        let undone = state.units.split_off(done);
        state.abandoned.extend(undone.into_iter().map(|unit| unit.call));
        state.units.push_back(Unit { call: call.to_owned(), turn, files });
        while state.bytes() > self.budget && state.units.len() > 1 {
            state.units.pop_front();
        }
        state.done = state.units.len();
        Ok(())
    }

    pub fn undo(&self, force: bool) -> Result<Restored, JournalError> {
        let mut state = self.state.lock();
        let latest = state.done.checked_sub(1).ok_or(JournalError::Nothing("undo"))?;
        self.undo_from(&mut state, latest, force)
    }

    pub fn redo(&self, force: bool) -> Result<Restored, JournalError> {
        let mut state = self.state.lock();
        let unit = state.units.get(state.done).ok_or(JournalError::Nothing("redo"))?;
        let restored = transition::make(&unit.files, force, &self.spare)?;
        state.done += 1;
        Ok(restored)
    }

    /// Undoes the session's latest calls together, or none of them. Those that are undone already are skipped.
    pub fn undo_calls(&self, calls: &[String]) -> Result<Restored, JournalError> {
        let mut state = self.state.lock();
        let mut first = state.done;
        for call in calls.iter().filter(|call| !state.abandoned.contains(call)) {
            first = first.min(state.units.iter().position(|unit| unit.call == *call).ok_or(JournalError::Forgotten)?);
        }
        self.undo_from(&mut state, first, false)
    }

    /// Oldest first.
    pub fn edits(&self, masker: &Masker) -> Vec<Edit> {
        let (units, done) = {
            let state = self.state.lock();
            (state.units.clone(), state.done)
        };
        let diff = |file: &Transition| masked_diff(&file.path, bytes(&file.from), bytes(&file.to), masker);
        let edit = |(index, Unit { call, turn, files })| Edit {
            call,
            turn,
            files: files.iter().map(diff).collect(),
            undone: index >= done,
        };
        units.into_iter().enumerate().map(edit).collect()
    }

    fn undo_from(&self, state: &mut State, first: usize, force: bool) -> Result<Restored, JournalError> {
        let files = state.units.range(first..state.done).flat_map(|unit| &unit.files);
        let backwards: Vec<Transition> = files.rev().map(Transition::reversed).collect();
        let restored = transition::make(&backwards, force, &self.spare)?;
        state.done = first;
        Ok(restored)
    }
}

impl State {
    fn intern(&mut self, content: Option<Vec<u8>>) -> Content {
        let mut content = content?;
        let slot = self.contents.entry(sha256(&content)).or_default();
        Some(slot.upgrade().unwrap_or_else(|| {
            content.shrink_to_fit();
            let content = Arc::new(content);
            *slot = Arc::downgrade(&content);
            content
        }))
    }

    /// What the units hold, each content counted once.
    fn bytes(&mut self) -> usize {
        self.contents.retain(|_, content| content.strong_count() > 0);
        let files = self.units.iter().flat_map(|unit| &unit.files);
        let contents = files.flat_map(|file| [&file.from, &file.to]).flatten();
        contents.map(|content| (Arc::as_ptr(content), content.len())).collect::<HashMap<_, _>>().values().sum()
    }
}

fn bytes(content: &Content) -> Option<&[u8]> {
    content.as_ref().map(|bytes| bytes.as_slice())
}

#[cfg(test)]
mod tests;
