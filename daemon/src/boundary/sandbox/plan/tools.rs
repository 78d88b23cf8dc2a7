//! The part of a plan that tools need: the person's toolchains, caches and settings.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use base::policy::{Resolved, real_path, resolve};

use super::planner::Planner;
use super::{Mount, Obstacle};
use crate::boundary::sandbox::tool_folders::{Kind, ToolFolder};
use crate::boundary::sandbox::{Limits, native, toolchains};
use crate::io::files;
use crate::io::process::writable;

impl Planner<'_> {
    pub(super) fn toolchains(&mut self) {
        let env = self.inputs.env;
        let user = self.inputs.limits.paths.user.iter();
        let mut wanted: Vec<PathBuf> =
            user.flat_map(|user| toolchains::READ.iter().map(|name| user.join(name))).collect();
        wanted.extend(toolchains::READ_VARIABLES.iter().filter_map(|name| env.get(name)).map(PathBuf::from));
        wanted.extend(env.get("CARGO_HOME").map(|home| Path::new(home).join("config.toml")));
        // With systemd it is a link into /run.
        wanted.push(resolve(Path::new("/"), Path::new("etc/resolv.conf")));
        for folder in std::env::split_paths(env.search_path()) {
            let prefix = folder.parent().filter(|prefix| folder.ends_with("bin") && Some(*prefix) != env.user_home());
            wanted.extend(
                prefix.into_iter().flat_map(|prefix| toolchains::BESIDE_BIN.iter().map(|name| prefix.join(name))),
            );
            wanted.push(folder);
        }
        wanted.sort();
        wanted.iter().for_each(|path| self.lend(path));
        if let (Some(named), Some(real)) = (env.user_home(), &self.inputs.limits.paths.user) {
            self.link(named, real);
        }
    }

    pub(super) fn tool_folders(&mut self) -> io::Result<()> {
        for (folder, merged) in &self.inputs.tool_folders {
            let ToolFolder { kind, lent, private, .. } = folder;
            // In a folder of the person's, a mount follows the links that it finds.
            let place = if self.shows(&folder.place) { real_path(&folder.place) } else { folder.place.clone() };
            let has_no_use = match self.plan.mount_of(&place) {
                Some((_, Mount::Write)) => true,
                Some((_, Mount::Read)) => !place.exists(),
                // What is written there is kept already.
                Some((above, Mount::Private(_) | Mount::Layer { .. })) => above != Path::new("/tmp") && lent.is_none(),
                _ => false,
            };
            let is_filled = || self.inputs.fills_stores || private.read_dir().is_ok_and(|mut all| all.next().is_some());
            match (merged, lent) {
                _ if has_no_use => {}
                (Some(merged), _) => {
                    self.plan.mounts.insert(place, Mount::Layer { upper: private.clone(), merged: merged.clone() });
                }
                (None, Some(_)) if *kind == Kind::Environment => drop(self.plan.mounts.insert(place, Mount::Read)),
                (None, Some(_)) if *kind == Kind::Store && !is_filled() => {
                    self.plan.reasons.insert(place.clone(), Obstacle::Store);
                    self.plan.mounts.insert(place, Mount::Read);
                }
                (None, _) => {
                    files::private_folder(private)?;
                    self.plan.mounts.insert(place, Mount::Private(private.clone()));
                }
            }
        }
        Ok(())
    }

    pub(super) fn stand_ins(&mut self) {
        for (named, copy) in &self.inputs.stand_ins {
            if !self.shows(named) {
                self.plan.mounts.insert(named.clone(), Mount::Settings(copy.clone()));
            } else {
                self.put(&real_path(named), Mount::Settings(copy.clone()));
            }
        }
    }

    pub(super) fn git(&mut self) -> io::Result<()> {
        let (needs, caches) = (self.inputs.git, &self.inputs.limits.caches);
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
        let Limits { paths, writable, .. } = self.inputs.limits;
        let Some(wide) = writable.iter().chain([&paths.project.root]).find(|place| writable::is_wide(place, env))
        else {
            return;
        };
        let names = toolchains::READ.iter().chain(toolchains::PROGRAMS);
        let usual = names.filter_map(|name| Some(paths.user.as_ref()?.join(name)));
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
