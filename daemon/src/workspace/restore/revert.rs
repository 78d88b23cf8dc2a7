//! Makes a point of a change that the person asks for, where its paths are known beforehand and no scan is needed.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use base::policy::real_path;
use harness_api::{ErrorCode, Failure};

use super::disk::{self, Kind};
use super::examine::examine;
use super::node::{self, Change, Node, Reason, Uncovered, same};
use super::objects::Objects;
use super::point::{self, Action, Header, Origin};
use super::{Points, unsaved};
use crate::io::files;

pub struct Reverted {
    pub point: u64,
    pub paths: Vec<PathBuf>,
    pub not_covered: Vec<String>,
    /// What stopped it halfway.
    pub failure: Option<Failure>,
}

impl Points {
    /// Keeps what is at `paths`, runs `change` and records what that did. If a file cannot be kept, only `force` goes on.
    /// The point is an edit that no call made, and the timeline knows it by `label`.
    pub fn revert(
        &self,
        label: &str,
        paths: &BTreeSet<PathBuf>,
        seq: u64,
        force: bool,
        change: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<Reverted, Failure> {
        let mut before = Vec::new();
        let mut locked = self.with_room(|locked| before = keep(paths, &locked.objects));
        let uncovered = |(path, node): (&PathBuf, &Option<Node>)| {
            node::skipped(*node).map(|reason| Uncovered { path: path.clone(), reason })
        };
        let lost: Vec<Uncovered> = paths.iter().zip(&before).filter_map(uncovered).collect();
        let mut not_covered = point::sentences(&lost);
        if !lost.is_empty() && !force {
            let message = format!("No copy can be kept, so nothing was touched. {}", not_covered.join(" "));
            return Err(Failure::new(ErrorCode::TooLarge, message));
        }
        locked.settle(&HashSet::new());
        let _one_writer = files::lock(paths.iter().map(PathBuf::as_path));
        let failure = change().err();

        let nodes = paths.iter().zip(before).zip(keep(paths, &locked.objects));
        let mut changes: Vec<Change> =
            nodes.map(|((path, before), after)| Change::new(path.clone(), before, after, false)).collect();
        let may_differ = |change: &Change| failure.is_none() && node::skipped(change.before).is_some();
        changes.retain(|change| !same(change.before, change.after) || may_differ(change));
        if let (Some(failure), []) = (&failure, &changes[..]) {
            return Err(failure.clone());
        }
        let turn = self.timeline.headers().last().map_or(0, |latest| latest.origin.turn);
        let origin = Origin { turn, seq, call: None, label: label.into() };
        let point = self.timeline.next_id();
        let header = Header::new(point, Action::Edit, origin, &changes, &lost);
        not_covered.extend(self.timeline.add(header, changes.clone()).err().map(|error| unsaved(&error)));
        locked.settle(&changes.iter().map(|change| &*change.path).collect());
        Ok(Reverted { point, paths: point::listed_paths(&changes), not_covered, failure })
    }
}

fn keep(paths: &BTreeSet<PathBuf>, objects: &Objects) -> Vec<Option<Node>> {
    let node = |path: &Path| {
        // What lies beyond a link is somebody else's file.
        let stat = disk::stat(path).ok().filter(|_| path.parent().is_some_and(|folder| real_path(folder) == folder))?;
        if stat.kind == Kind::Folder {
            return Some(Node::Folder { mode: stat.mode });
        }
        examine(path, stat, false, None, objects)
            .map(|leaf| if leaf.is_kept { leaf.node } else { Node::Skipped(Reason::NoRoom) })
    };
    paths.iter().map(|path| node(path)).collect()
}
