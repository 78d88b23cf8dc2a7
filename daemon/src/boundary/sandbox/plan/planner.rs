//! Puts a plan together: first what is shown, and then what is taken back.

use std::io;
use std::path::{Path, PathBuf};

use base::policy::{Resolved, Zone};

use super::{Mount, Obstacle, Plan};
use crate::boundary::sandbox::tool_folders::ToolFolder;
use crate::boundary::sandbox::{Limits, denied, git, native};
use crate::io::environment::Environment;

pub struct Inputs<'a> {
    pub limits: &'a Limits,
    pub env: &'a Environment,
    pub git: &'a git::Needs,
    pub read_only: bool,
    /// Whether a store that could get no layer is to be replaced by the project's own.
    pub fills_stores: bool,
    /// The folder that stands in for the person's home.
    pub home: PathBuf,
    /// Each with the place where it is seen under its layer, if it has one.
    pub tool_folders: Vec<(&'a ToolFolder, Option<PathBuf>)>,
    /// Each settings file, and the copy that stands in for it.
    pub stand_ins: Vec<(PathBuf, PathBuf)>,
    /// What would run later, in the folders that can be written.
    pub run_later: Vec<PathBuf>,
}

pub(super) struct Planner<'a> {
    pub plan: Plan,
    pub inputs: &'a Inputs<'a>,
}

impl Plan {
    pub fn new(inputs: &Inputs<'_>) -> io::Result<Self> {
        let Limits { paths, temporary, .. } = inputs.limits;
        let mut planner = Planner { plan: Self::default(), inputs };
        planner.plan.mounts.insert("/tmp".into(), Mount::Private(temporary.clone()));
        let user = paths.user.clone().filter(|user| user.parent().is_some());
        planner.plan.mounts.extend(user.map(|user| (user, Mount::Draft(inputs.home.clone()))));
        native::SYSTEM.iter().for_each(|path| planner.lend(Path::new(path)));
        planner.project();
        planner.toolchains();
        planner.tool_folders()?;
        planner.stand_ins();
        planner.git()?;
        planner.programs();
        planner.surroundings();
        planner.restrictions()?;
        planner.finish_tools();
        Ok(planner.plan)
    }
}

impl Planner<'_> {
    /// Takes back what the other mounts would show or open and must not.
    fn restrictions(&mut self) -> io::Result<()> {
        let limits = self.inputs.limits;
        let Limits { paths, unreadable, unwritable, .. } = limits;
        for file in &paths.settings {
            self.protect(file, Obstacle::RunsLater);
            self.plan.fixed.extend(file.ancestors().skip(1).map(PathBuf::from));
        }
        let frozen = denied::covered(unwritable, limits);
        denied::check_count(&frozen, unwritable)?;
        for path in &frozen {
            let below =
                self.plan.mounts.iter_mut().filter(|(place, mount)| place.starts_with(path) && **mount == Mount::Write);
            below.for_each(|(_, mount)| *mount = Mount::Read);
            self.protect(path, Obstacle::Rule);
            self.plan.reasons.insert(path.clone(), Obstacle::Rule);
            self.plan
                .fixed
                .extend(denied::fixed_folders(path, unwritable).filter(|_| path.exists()).map(PathBuf::from));
        }
        for path in paths.hidden() {
            if self.shows(path) {
                self.put(path, Mount::Hidden);
            }
            self.plan.reasons.insert(path.clone(), Obstacle::Keys);
        }
        let closed = denied::closed_everywhere(limits, |folder| self.shows(folder));
        denied::check_count(&closed, unreadable)?;
        for path in closed.iter().filter(|path| path.exists()) {
            let is_shown = self.shows(path);
            // These hold nothing of the person's, so they stay where nothing is mounted over them.
            let stays = |mount: &Mount| matches!(mount, Mount::Draft(_) | Mount::Empty | Mount::Private(_));
            self.plan.mounts.retain(|place, mount| !place.starts_with(path) || !is_shown && stays(mount));
            if is_shown {
                self.put(path, Mount::Denied);
                self.plan.fixed.extend(denied::fixed_folders(path, unreadable).map(PathBuf::from));
            }
            self.plan.reasons.insert(path.clone(), Obstacle::Rule);
        }
        let mut fixed = std::mem::take(&mut self.plan.fixed);
        fixed.retain(|folder| self.plan.above(folder) == Some(&Mount::Write) && !self.plan.mounts.contains_key(folder));
        self.plan.fixed = fixed;
        Ok(())
    }

    pub(super) fn shows(&self, path: &Path) -> bool {
        matches!(self.plan.above(path), Some(Mount::Read | Mount::Write | Mount::Layer { .. }))
    }

    /// Shows something for reading, unless it is there already, is hidden, or would bring the whole home with it.
    pub(super) fn lend(&mut self, named: &Path) {
        let Some(real) = dunce::canonicalize(named).ok().filter(|_| named.is_absolute()) else { return };
        let paths = &self.inputs.limits.paths;
        let is_replaced = |mount: &Mount| matches!(mount, Mount::Draft(_) | Mount::Private(_) | Mount::Layer { .. });
        if paths.zone(&real) != Zone::Outside
            || named.starts_with(&paths.project.root)
            || self.plan.below(&real).any(|(_, mount)| is_replaced(mount))
                && !native::SYSTEM.iter().any(|path| real == Path::new(path))
        {
            return;
        }
        if !self.shows(&real) {
            self.put(&real, Mount::Read);
        }
        self.link(named, &real);
    }

    pub(super) fn link(&mut self, named: &Path, real: &Path) {
        let is_free =
            matches!(self.plan.above(named), None | Some(Mount::Draft(_))) && !self.plan.leads_to_mount(named);
        if named != real && is_free && named.is_absolute() && !named.iter().any(|part| part == "..") {
            self.plan.mounts.insert(named.to_owned(), Mount::Link(real.to_owned()));
        }
    }

    /// Makes something read-only where it would be writable. A link protects what it leads to, and shows nothing new.
    pub(super) fn protect(&mut self, path: &Path, reason: Obstacle) {
        if native::HAS_NAMESPACES && path.symlink_metadata().is_err() {
            return;
        }
        let Resolved { links, end } = Resolved::of(path);
        for link in links.into_iter().filter(|_| reason == Obstacle::RunsLater) {
            if self.plan.above(&link) == Some(&Mount::Write) {
                self.plan.pinned.insert(link);
            }
        }
        if self.plan.above(&end) == Some(&Mount::Write) && (end.exists() || !native::HAS_NAMESPACES) {
            self.plan.reasons.insert(end.clone(), reason);
            self.plan.mounts.insert(end, Mount::Read);
        }
    }

    pub(super) fn put(&mut self, path: &Path, mount: Mount) {
        if path.exists() {
            self.plan.mounts.insert(path.to_owned(), mount);
        }
    }
}
