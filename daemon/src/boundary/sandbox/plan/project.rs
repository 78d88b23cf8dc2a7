//! The part of a plan that is worked on: the project and the folders that were given with it, less what runs later.

use std::path::{Path, PathBuf};

use base::policy::{Git, real_path};

use super::planner::Planner;
use super::{Mount, Obstacle};
use crate::boundary::sandbox::protected;

/// What git runs from a repository's own folder, and what would send it elsewhere for that.
const GIT_SETTINGS: [&str; 5] = ["hooks", "config", "config.worktree", "commondir", "gitdir"];

impl Planner<'_> {
    pub(super) fn project(&mut self) {
        let inputs = self.inputs;
        let paths = &inputs.limits.paths;
        inputs.limits.all_readable().chain(&paths.lent).for_each(|path| self.put(path, Mount::Read));
        inputs.limits.all_writable().for_each(|path| self.open(path));
        let is_own = |place: &PathBuf| paths.project.git.as_ref().is_some_and(|git| git.common == *place);
        for place in &inputs.run_later {
            if !protected::is_repository(place) {
                self.protect(place, Obstacle::RunsLater);
            } else if !is_own(place) && self.plan.above(place) == Some(&Mount::Write) {
                self.repository(place, place);
            }
            self.fix_way_to(place);
        }
        if let Some(Git { own, common }) = &paths.project.git {
            self.repository(own, common);
        }
        for hook in &inputs.git.hooks {
            self.protect(hook, Obstacle::RunsLater);
            self.fix_way_to(hook);
        }
    }

    /// Otherwise a folder above a protected place could be renamed, and a changed copy be put there.
    fn fix_way_to(&mut self, place: &Path) {
        if place.exists() {
            let real = real_path(place);
            self.plan.fixed.extend(place.ancestors().skip(1).chain(real.ancestors().skip(1)).map(PathBuf::from));
        }
    }

    fn open(&mut self, folder: &Path) {
        if self.inputs.read_only {
            self.plan.reasons.insert(folder.to_owned(), Obstacle::Mode);
        }
        self.put(folder, if self.inputs.read_only { Mount::Read } else { Mount::Write });
    }

    /// A mount cannot be renamed, so neither folder can be swapped for one with other hooks.
    fn repository(&mut self, own: &Path, common: &Path) {
        self.open(common);
        self.protect(&common.join("worktrees"), Obstacle::RunsLater);
        let modules = common.join("modules");
        let walk = modules
            .is_dir()
            .then(|| ignore::WalkBuilder::new(modules).standard_filters(false).max_depth(Some(3)).build());
        let modules = walk.into_iter().flatten().flatten().map(ignore::DirEntry::into_path);
        for folder in modules.filter(|folder| folder.join("HEAD").is_file()).chain([common.into(), own.into()]) {
            self.open(&folder);
            self.plan.reasons.entry(folder.clone()).or_insert(Obstacle::RunsLater);
            GIT_SETTINGS.iter().for_each(|name| self.protect(&folder.join(name), Obstacle::RunsLater));
        }
    }

    /// The folders around a project look like the person's, and must not take a write that would never get there.
    pub(super) fn surroundings(&mut self) {
        let limits = self.inputs.limits;
        for folder in limits.all_readable().chain(limits.all_writable()).chain([&limits.paths.project.main]) {
            let Some(parent) = folder.parent() else { continue };
            let Some((stand_in, Mount::Draft(_) | Mount::Private(_))) = self.plan.mount_of(parent) else { continue };
            let Some(top) = parent.strip_prefix(stand_in).ok().and_then(|below| below.iter().next()) else { continue };
            // Tools keep their own files in the folders that begin with a dot.
            let is_shared = top.as_encoded_bytes().starts_with(b".");
            let around = if is_shared { parent.to_owned() } else { stand_in.join(top) };
            self.put(&around, Mount::Empty);
        }
    }
}
