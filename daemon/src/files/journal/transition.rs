//! Takes files from one content to another, all of them or none. A first write, an undo and a redo are all this.

use std::collections::HashMap;
use std::fs::{self, Permissions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Content, JournalError, Restored, bytes};
use crate::files::{LARGEST_EDITABLE, load, lock, save};

#[derive(Clone)]
pub struct Transition {
    pub path: PathBuf,
    pub from: Content,
    pub to: Content,
    pub traits: Arc<Mutex<Traits>>,
}

/// What it takes, beside content, to bring a file back or to leave no trace of it.
#[derive(Default)]
pub struct Traits {
    permissions: Option<Permissions>,
    /// The folders that were made for it, deepest first.
    folders: Vec<PathBuf>,
}

impl Transition {
    pub fn reversed(&self) -> Self {
        Self { from: self.to.clone(), to: self.from.clone(), ..self.clone() }
    }

    fn failed(&self, source: io::Error) -> JournalError {
        JournalError::Io { path: self.path.clone(), source }
    }

    fn write(&self, spare: &Path) -> io::Result<()> {
        let (path, mut traits) = (&self.path, self.traits.lock());
        if self.from.is_some() {
            traits.permissions = Some(fs::metadata(path)?.permissions());
        }
        match (bytes(&self.from), bytes(&self.to)) {
            (old, new) if old == new => Ok(()),
            (Some(old), Some(new)) => save::replace(path, old, new, spare),
            (None, Some(new)) => {
                let missing = path.ancestors().skip(1).take_while(|folder| !folder.exists());
                traits.folders = missing.map(Path::to_owned).collect();
                traits.folders.first().map_or(Ok(()), fs::create_dir_all)?;
                save::create(path, new, traits.permissions.as_ref())
            }
            (_, None) => {
                fs::remove_file(path)?;
                // A folder that has gained other files stays, and so do those above it.
                traits.folders.retain(|folder| fs::remove_dir(folder).is_err());
                Ok(())
            }
        }
    }
}

/// Makes the transitions in order. A file that is not as one expects is a conflict, which only `force` overwrites.
pub fn make(transitions: &[Transition], force: bool, spare: &Path) -> Result<Restored, JournalError> {
    let _lock = lock::lock(transitions.iter().map(|transition| transition.path.as_path()));
    let (mut restored, mut steps) = (Restored::default(), Vec::new());
    let mut latest: HashMap<&Path, Content> = HashMap::new();
    for transition in transitions {
        let found = match latest.insert(&transition.path, transition.to.clone()) {
            Some(content) => content,
            None => {
                restored.paths.push(transition.path.clone());
                present(&transition.path).map_err(|error| transition.failed(error))?
            }
        };
        if found != transition.from && !restored.overwritten.contains(&transition.path) {
            restored.overwritten.push(transition.path.clone());
        }
        steps.push(Transition { from: found, ..transition.clone() });
    }
    if !force && !restored.overwritten.is_empty() {
        return Err(JournalError::Conflict(restored.overwritten));
    }
    for (done, step) in steps.iter().enumerate() {
        if let Err(error) = step.write(spare) {
            for step in steps[..done].iter().rev() {
                step.reversed().write(spare).map_err(|error| step.failed(error))?;
            }
            return Err(step.failed(error));
        }
    }
    Ok(restored)
}

/// What is at a real path now. If a link has taken its place, writing would reach a file that nobody permitted.
fn present(path: &Path) -> io::Result<Content> {
    if base::policy::resolve(path, path) != path {
        return Err(io::Error::other("a link now stands in its path"));
    }
    Ok(load(path, LARGEST_EDITABLE)?.map(Arc::new))
}
