//! What a session's commands share. The first command of a turn sets it up, and it goes when the turn and the last job
//! have ended, so an idle session holds no process, namespace or mount.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::layers::Layers;
use super::loopback::Loopback;
use super::namespaces::Namespaces;
use super::protected::{self, Nested};

#[derive(Default)]
pub struct Enclosure {
    /// Each running command holds it.
    loopback: Mutex<Weak<Loopback>>,
    kept: Mutex<Kept>,
}

/// What is held between the commands of one turn.
#[derive(Default)]
struct Kept {
    loopback: Option<Arc<Loopback>>,
    seen: Seen,
}

/// This is out of date once anything has run outside the sandbox.
#[derive(Default)]
struct Seen {
    layers: Option<Arc<Layers>>,
    nested: HashMap<PathBuf, Arc<Nested>>,
}

impl Enclosure {
    /// For the end of a turn. It may wait for a mount to be undone.
    pub fn release(&self) {
        let kept = std::mem::take(&mut *self.kept.lock());
        drop(kept);
    }

    /// Has the next command look at the person's files anew.
    pub fn look_again(&self) {
        let seen = std::mem::take(&mut self.kept.lock().seen);
        drop(seen);
    }

    pub(super) fn loopback(&self, namespaces: Option<&Namespaces>) -> io::Result<Arc<Loopback>> {
        let mut shared = self.loopback.lock();
        let running = shared.upgrade().filter(|loopback| loopback.works());
        let loopback = running.map_or_else(|| Loopback::start(namespaces), Ok)?;
        *shared = Arc::downgrade(&loopback);
        self.kept.lock().loopback = Some(loopback.clone());
        Ok(loopback)
    }

    /// Says whether they are new to this turn.
    pub(super) fn keep_layers(&self, layers: &Arc<Layers>) -> bool {
        self.kept.lock().seen.layers.replace(layers.clone()).is_none()
    }

    /// What commands add during the turn is their own work, and needs no protection from them.
    pub(super) fn nested(&self, folder: &Path) -> Arc<Nested> {
        let known = self.kept.lock().seen.nested.get(folder).cloned();
        let nested = known.unwrap_or_else(|| Arc::new(protected::nested(folder)));
        self.kept.lock().seen.nested.insert(folder.to_owned(), nested.clone());
        nested
    }
}
