//! Starts the config's relative deny rules at the repositories inside a session's folders, as each of them is a project too.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base::policy::{Denial, Rules};
use parking_lot::Mutex;

use crate::boundary::sandbox::repositories_inside;

/// What a session and its workers have found. It is kept for a turn, so removing a repository lifts no rule meanwhile.
#[derive(Default)]
pub struct SeenRepositories(Mutex<Seen>);

#[derive(Default)]
struct Seen {
    turn: Option<u64>,
    /// The repositories' roots, by the folder that was searched.
    roots: HashMap<PathBuf, Vec<PathBuf>>,
}

impl SeenRepositories {
    /// Nothing is searched unless one of the rules would cover more by it.
    pub fn denials(&self, rules: &Rules, folders: &[&Path], turn: Option<u64>) -> Vec<Denial> {
        let mut anchored = rules.denials(Path::new(""));
        anchored.retain(Denial::is_anchored);
        if anchored.is_empty() {
            return Vec::new();
        }
        let mut seen = self.0.lock();
        if turn.is_none() || seen.turn != turn {
            *seen = Seen { turn, roots: HashMap::new() };
        }
        let mut denials = Vec::new();
        for folder in folders {
            for root in seen.roots.entry(folder.into()).or_insert_with(|| repositories_inside(folder)).iter() {
                denials.extend(anchored.iter().map(|denial| Denial { anchor: root.clone(), ..denial.clone() }));
            }
        }
        denials
    }
}
