//! Lists what a confined command sees. Nothing is there unless it is listed, so a socket or a key in a place that
//! nobody thought of stays out of reach.

mod planner;
mod project;
mod tools;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use self::planner::Inputs;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mount {
    Read,
    Write,
    /// A folder of Horon's stands in for it, and keeps what is written.
    Private(PathBuf),
    /// The person's folder shows through a private one, `upper`, which takes all that is written.
    Layer {
        upper: PathBuf,
        merged: PathBuf,
    },
    /// A folder stands in for it during this one command. What is written there is looked at afterwards.
    Draft(PathBuf),
    /// Another file or folder stands in for it, to be read, such as one of git's config files without its credentials.
    Copy(PathBuf),
    /// A tool's settings without their logins. Where nothing can stand in for a file, the original stays shut.
    Settings(PathBuf),
    /// It holds only the way to the mounts below it, and nothing can be made in it.
    Empty,
    Hidden,
    /// It is there and cannot be opened, so that git does not take it for deleted.
    Denied,
    /// A link to this real path.
    Link(PathBuf),
}

/// Why a command cannot see or change a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Rule,
    Mode,
    Keys,
    RunsLater,
    /// It is a folder that must keep its name, for the sake of something in it.
    Holds,
    /// A store of packages that could get no layer.
    Store,
    Lent,
    Outside,
}

#[derive(Default)]
pub struct Plan {
    /// By the path at which each appears. A folder comes before what is in it.
    pub mounts: BTreeMap<PathBuf, Mount>,
    /// Writable folders that cannot be renamed.
    pub fixed: BTreeSet<PathBuf>,
    /// Links in writable folders that cannot be replaced.
    pub pinned: BTreeSet<PathBuf>,
    /// The device of the command's own terminal. Only Seatbelt needs it named: Linux lets a command use what it has open.
    pub terminal: Option<PathBuf>,
    /// Why a place is read-only or missing, where that is not just because it lies outside the project.
    reasons: BTreeMap<PathBuf, Obstacle>,
}

impl Plan {
    /// Whether there is a mount at this path or below it.
    pub fn leads_to_mount(&self, path: &Path) -> bool {
        self.below(path).next().is_some()
    }

    /// Whether a command sees a real path, with all below it, just as the person does.
    pub fn shows_whole(&self, path: &Path) -> bool {
        let is_same = |mount: &Mount| matches!(mount, Mount::Read | Mount::Write | Mount::Layer { .. });
        self.above(path).is_some_and(is_same) && self.below(path).all(|(_, mount)| is_same(mount))
    }

    /// Why a command does not see what the person has at a real path.
    pub fn hides(&self, path: &Path) -> Option<Obstacle> {
        let is_shown = match self.mount_of(path) {
            Some((place, Mount::Private(own))) => own.join(path.strip_prefix(place).ok()?).exists(),
            Some((_, Mount::Draft(_))) if self.reason(path) == Some(Obstacle::RunsLater) => true,
            None | Some((_, Mount::Draft(_) | Mount::Empty | Mount::Hidden | Mount::Denied)) => is_of_kernel(path),
            Some(_) => true,
        };
        let reason = self.reason(path).filter(|reason| matches!(reason, Obstacle::Rule | Obstacle::Keys));
        (!is_shown).then(|| reason.unwrap_or(Obstacle::Outside))
    }

    /// Why a command cannot write, replace or remove what is at a real path.
    pub fn keeps_from_writing(&self, path: &Path) -> Option<Obstacle> {
        match self.mount_of(path) {
            Some((_, Mount::Read | Mount::Copy(_) | Mount::Settings(_) | Mount::Hidden | Mount::Denied)) => {
                self.reason(path).or(Some(Obstacle::Lent))
            }
            None | Some((_, Mount::Empty)) if !is_of_kernel(path) => self.reason(path).or(Some(Obstacle::Outside)),
            // These can be written in, but not replaced.
            _ if self.fixed.contains(path) => Some(Obstacle::Holds),
            _ => self.reasons.get(path).copied(),
        }
    }

    pub fn has_stand_ins(&self) -> bool {
        self.mounts.values().any(|mount| matches!(mount, Mount::Settings(_)))
    }

    /// Whether this is read-only only because of what it would run, in a folder that can be written.
    pub fn guards(&self, place: &Path) -> bool {
        self.mounts.get(place) == Some(&Mount::Read)
            && self.reason(place) == Some(Obstacle::RunsLater)
            && place.parent().is_some_and(|folder| self.above(folder) == Some(&Mount::Write))
    }

    /// The mount that a path lies in.
    fn above(&self, path: &Path) -> Option<&Mount> {
        self.mount_of(path).map(|(_, mount)| mount)
    }

    pub fn mount_of(&self, path: &Path) -> Option<(&PathBuf, &Mount)> {
        path.ancestors().find_map(|folder| self.mounts.get_key_value(folder))
    }

    /// The mounts at a path and below it.
    pub fn below(&self, path: &Path) -> impl Iterator<Item = (&PathBuf, &Mount)> {
        self.mounts.range(path.to_owned()..).take_while(move |(place, _)| place.starts_with(path))
    }

    fn reason(&self, path: &Path) -> Option<Obstacle> {
        let mut reasons = path.ancestors().filter_map(|place| self.reasons.get(place).copied());
        reasons.clone().find(|reason| *reason == Obstacle::Rule).or(reasons.next())
    }
}

/// Every sandbox has these of its own.
fn is_of_kernel(path: &Path) -> bool {
    path.starts_with("/dev") || path.starts_with("/proc")
}
