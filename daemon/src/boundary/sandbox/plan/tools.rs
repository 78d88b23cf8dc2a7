//! The part of a plan that tools need: the person's toolchains, caches and settings.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use base::policy::{Resolved, real_path, resolve};

use super::planner::Planner;
use super::{Mount, Obstacle};
use crate::boundary::sandbox::tool_folders::{self, Kind, ToolFolder};
use crate::boundary::sandbox::{installations, native, toolchains};
use crate::io::files;
use crate::io::process::writable;

impl Planner<'_> {
    pub(super) fn toolchains(&mut self) {
        let limits = self.inputs.limits;
        let env = self.inputs.env;
        if let Some(named) = env.user_home() {
            self.lay_route(named);
        }
        for path in installations::all(limits, env).iter().filter(|path| path.is_absolute() && path.exists()) {
            self.lay_route(path);
            if let Some(real) = tool_folders::unchangeable(limits, path) {
                self.lend(&real);
            }
        }
        // With systemd it is a link into /run.
        self.lend(&resolve(Path::new("/"), Path::new("etc/resolv.conf")));
        // These too come before the private folders, in which no link would be laid.
        let folders = self.inputs.tool_folders.iter().map(|(folder, _)| folder).filter(|it| it.named != it.place);
        for named in folders.map(|it| &it.named).chain(self.inputs.stand_ins.iter().map(|(named, _)| named)) {
            self.lay_route(named);
        }
    }

    pub(super) fn tool_folders(&mut self) -> io::Result<()> {
        for (folder, merged) in &self.inputs.tool_folders {
            let ToolFolder { kind, place, lent, private, .. } = folder;
            let has_no_use = match self.plan.mount_of(place) {
                Some((_, Mount::Write)) => true,
                Some((_, Mount::Read)) => !place.exists(),
                // What is written there is kept already.
                Some((above, Mount::Private(_) | Mount::Layer { .. })) => above != Path::new("/tmp") && lent.is_none(),
                _ => false,
            };
            let is_filled = || self.inputs.fills_stores || private.read_dir().is_ok_and(|mut all| all.next().is_some());
            let mount = match (merged, lent) {
                _ if has_no_use => continue,
                (Some(merged), _) => Mount::Layer { upper: private.clone(), merged: merged.clone() },
                (None, Some(_)) if *kind == Kind::Environment => Mount::Read,
                (None, Some(_)) if *kind == Kind::Store && !is_filled() => {
                    self.plan.reasons.insert(place.clone(), Obstacle::Store);
                    Mount::Read
                }
                (None, _) if *kind == Kind::Lock => {
                    File::options().append(true).create(true).open(private)?;
                    Mount::Private(private.clone())
                }
                (None, _) => {
                    files::private_folder(private)?;
                    Mount::Private(private.clone())
                }
            };
            self.plan.mounts.insert(place.clone(), mount);
        }
        Ok(())
    }

    pub(super) fn stand_ins(&mut self) {
        for (named, copy) in &self.inputs.stand_ins {
            let real = real_path(named);
            if real.exists() || !self.shows(&real) {
                self.plan.mounts.insert(real, Mount::Settings(copy.clone()));
            }
        }
    }

    /// This comes last, as restrictions are laid only over what is shown in the usual way.
    pub(super) fn finish_tools(&mut self) {
        if native::HAS_NAMESPACES {
            self.freeze_packages();
            self.replace_lasting_links();
        }
    }

    /// A command that may change nothing must not change the packages that later ones run. Caches stay open for their locks.
    fn freeze_packages(&mut self) {
        let folders = self.inputs.tool_folders.iter().map(|(folder, _)| folder).filter(|_| self.inputs.read_only);
        for ToolFolder { place, .. } in folders.filter(|it| [Kind::Store, Kind::Environment].contains(&it.kind)) {
            if let Some(Mount::Layer { merged: source, .. } | Mount::Private(source)) = self.plan.mounts.get(place)
                && source != place
            {
                self.plan.mounts.insert(place.clone(), Mount::Copy(source.clone()));
                self.plan.reasons.insert(place.clone(), Obstacle::Mode);
            }
        }
    }

    /// A link in a private folder would stay there and be in the next command's way. What it leads to is mounted a second
    /// time in its place, with all that is hidden in it.
    fn replace_lasting_links(&mut self) {
        let links =
            self.plan.mounts.iter().filter_map(|(place, mount)| match (mount, self.plan.above(place.parent()?)?) {
                (Mount::Link(target), Mount::Private(_) | Mount::Layer { .. }) => Some((place.clone(), target.clone())),
                _ => None,
            });
        for (link, target) in links.collect::<Vec<_>>() {
            self.plan.mounts.remove(&link);
            let around = (self.plan.above(&target) == Some(&Mount::Read)).then_some((&target, &Mount::Read));
            let again = around.into_iter().chain(self.plan.below(&target)).filter_map(|(place, mount)| {
                let mount = match mount {
                    Mount::Read => Mount::Copy(place.clone()),
                    Mount::Write | Mount::Link(_) => return None,
                    other => other.clone(),
                };
                Some((link.components().chain(place.strip_prefix(&target).ok()?.components()).collect(), mount))
            });
            let again: Vec<(PathBuf, Mount)> = again.collect();
            self.plan.mounts.extend(again);
        }
    }

    pub(super) fn git(&mut self) -> io::Result<()> {
        let needs = self.inputs.git;
        let caches = &self.inputs.limits.caches;
        for named in &needs.lent {
            let real = self.lay_route(named);
            self.lend(&real);
        }
        for (named, text) in &needs.configs {
            let real = self.lay_route(named);
            // In a folder that commands work in, a stand-in would pass for a change to the file.
            let is_worked_on = real.starts_with(&self.inputs.limits.paths.project.root)
                || real.ancestors().any(|folder| self.plan.mounts.get(folder) == Some(&Mount::Write));
            if is_worked_on {
                continue;
            }
            let copy = caches.join("gitconfigs").join(files::sha256(text.as_bytes()));
            if !copy.exists() {
                files::write_private(&copy, text.as_bytes()).map_err(io::Error::other)?;
            }
            self.plan.mounts.insert(real, Mount::Copy(copy));
        }
        for store in &needs.hidden {
            if self.plan.above(store) == Some(&Mount::Read) {
                self.put(store, Mount::Hidden);
            }
        }
        Ok(())
    }

    /// Lays the links by which a path leads to its file. Gives the real path.
    fn lay_route(&mut self, named: &Path) -> PathBuf {
        let Resolved { links, end } = Resolved::of(named);
        for link in &links {
            self.link(link, &real_path(link));
        }
        self.link(named, &end);
        end
    }

    /// Where the whole home is writable, the person's programs stay read-only: the daemon runs some of them later.
    pub(super) fn programs(&mut self) {
        let env = self.inputs.env;
        let limits = self.inputs.limits;
        let Some(wide) = limits.all_writable().find(|place| writable::is_wide(place, env)) else {
            return;
        };
        let names = toolchains::READ.iter().chain(toolchains::PROGRAMS);
        let usual = names.filter_map(|name| Some(limits.paths.user.as_ref()?.join(name)));
        let on_path = std::env::split_paths(env.search_path()).filter(|folder| folder.is_absolute());
        let system = native::SYSTEM.iter().map(PathBuf::from).filter(|folder| !wide.starts_with(folder));
        let places: BTreeSet<PathBuf> = usual.chain(on_path).chain(system).map(|place| real_path(&place)).collect();
        for place in places.iter().filter(|place| place.exists() && *place != wide) {
            // A folder above could be renamed and made anew, unless it is a mount too.
            for folder in place.ancestors().skip(1) {
                if self.plan.above(folder) == Some(&Mount::Write) {
                    self.put(folder, Mount::Write);
                }
            }
            self.protect(place, Obstacle::Lent);
        }
    }
}
