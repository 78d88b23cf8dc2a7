//! Lists what a confined command sees. Nothing is there unless it is listed, so a socket or a key in a place that
//! nobody thought of stays out of reach.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use base::policy::{Git, Resolved, Zone, real_path, resolve};

use super::{Limits, denied, git, native, toolchains};
use crate::io::environment::Environment;
use crate::io::files;
use crate::io::process::writable;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mount {
    Read,
    Write,
    /// Something of Horon's stands in for it.
    Private(PathBuf),
    /// A file of Horon's stands in for it, to be read.
    Copy(PathBuf),
    /// Empty, writable, and gone with the command.
    Scratch,
    Hidden,
    /// It is there and cannot be opened, so that git does not take it for deleted.
    Denied,
    /// A link to this real path.
    Link(PathBuf),
}

#[cfg_attr(windows, expect(dead_code, reason = "there is no sandbox to read it"))]
pub struct Plan {
    /// By the path at which each appears. A folder comes before what is in it.
    pub mounts: BTreeMap<PathBuf, Mount>,
    /// Writable folders that cannot be renamed.
    #[cfg_attr(target_os = "macos", expect(dead_code, reason = "Seatbelt fixes every folder above a mount"))]
    pub fixed: BTreeSet<PathBuf>,
    pub network: bool,
}

struct Planner<'a> {
    limits: &'a Limits,
    mounts: BTreeMap<PathBuf, Mount>,
}

impl Plan {
    /// `caches` is the project's folder for private tool caches.
    pub fn new(limits: &Limits, git: &git::Needs, caches: &Path, env: &Environment, network: bool) -> io::Result<Self> {
        let mut planner = Planner { limits, mounts: BTreeMap::new() };
        planner.mounts.insert("/tmp".into(), Mount::Private(limits.temporary.clone()));
        planner.mounts.extend(
            limits.paths.user.clone().filter(|user| user.parent().is_some()).map(|user| (user, Mount::Scratch)),
        );
        native::SYSTEM.iter().for_each(|path| planner.lend(Path::new(path)));
        planner.project();
        planner.toolchains(env);
        planner.caches(caches, env, network)?;
        planner.git(git, caches)?;
        planner.programs(env);
        let fixed = planner.restrictions()?;
        Ok(Self { mounts: planner.mounts, fixed, network })
    }
}

impl Planner<'_> {
    fn project(&mut self) {
        let Limits { paths, read_only, readable, writable, .. } = self.limits;
        let (root, own) = (&paths.project.root, if *read_only { Mount::Read } else { Mount::Write });
        readable.iter().chain(&paths.lent).for_each(|path| self.put(path, Mount::Read));
        writable.iter().chain([root]).for_each(|path| self.put(path, own.clone()));
        [".git", ".horon"].into_iter().for_each(|name| self.protect(&root.join(name)));
        let Some(Git { own: git, common }) = &paths.project.git else { return };
        // A mount cannot be renamed, so neither folder can be swapped for one with other hooks.
        [common, git].into_iter().for_each(|folder| self.put(folder, own.clone()));
        self.protect(&common.join("worktrees"));
        let modules =
            ignore::WalkBuilder::new(common.join("modules")).standard_filters(false).max_depth(Some(3)).build();
        let modules = modules.flatten().map(ignore::DirEntry::into_path).filter(|folder| folder.join("HEAD").is_file());
        for folder in modules.chain([common.clone(), git.clone()]) {
            self.put(&folder, own.clone());
            ["hooks", "config", "config.worktree", "commondir", "gitdir"]
                .iter()
                .for_each(|name| self.protect(&folder.join(name)));
        }
    }

    fn toolchains(&mut self, env: &Environment) {
        let user = self.limits.paths.user.iter();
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
        if let (Some(named), Some(real)) = (env.user_home(), &self.limits.paths.user) {
            self.link(named, real);
        }
    }

    fn caches(&mut self, caches: &Path, env: &Environment, network: bool) -> io::Result<()> {
        let Some(user) = &self.limits.paths.user else { return Ok(()) };
        let moved = |name: &str| Some(Path::new(env.get("CARGO_HOME")?).join(name.strip_prefix(".cargo/")?));
        let usual = toolchains::PRIVATE.iter().chain(toolchains::DOWNLOADS);
        let mut places: Vec<(&str, PathBuf)> =
            usual.map(|name| (*name, moved(name).unwrap_or_else(|| user.join(name)))).collect();
        let named = ["CARGO_TARGET_DIR", "XDG_CACHE_HOME", "npm_config_cache"].into_iter();
        places.extend(named.filter_map(|name| Some((name, env.get(name)?.into()))));
        for (name, place) in places {
            // A mount point inside a folder that commands can write could be turned into a link.
            let is_in_private = matches!(self.above(&place), Some(Mount::Private(_))) && !place.starts_with("/tmp");
            let is_open = matches!(self.above(&place), Some(Mount::Write))
                || self.above(&place) == Some(&Mount::Read) && !place.exists();
            if !place.is_absolute() || is_open {
                continue;
            }
            let private = caches.join(name.replace('/', "-"));
            let is_filled = private.read_dir().is_ok_and(|mut entries| entries.next().is_some());
            if toolchains::DOWNLOADS.contains(&name) && !network && !is_filled && place.exists() {
                self.mounts.insert(place, Mount::Read);
            } else if !is_in_private || place.exists() {
                files::private_folder(&private)?;
                self.mounts.insert(place, Mount::Private(private));
            }
        }
        if let (Some(npmrc), true) = (base::text::read(&user.join(".npmrc")).unwrap_or_default(), network) {
            let copy = self.limits.temporary.with_file_name("npmrc");
            files::write_private(&copy, toolchains::without_logins(&npmrc).as_bytes()).map_err(io::Error::other)?;
            self.mounts.insert(user.join(".npmrc"), Mount::Private(copy));
        }
        Ok(())
    }

    fn git(&mut self, needs: &git::Needs, caches: &Path) -> io::Result<()> {
        for named in &needs.lent {
            let real = self.lay_route(named);
            self.lend(&real);
        }
        for (named, text) in &needs.configs {
            let real = self.lay_route(named);
            // In a folder that commands work in, a stand-in would pass for a change to the file.
            let is_worked_on = real.starts_with(&self.limits.paths.project.root)
                || real.ancestors().any(|folder| self.mounts.get(folder) == Some(&Mount::Write));
            if is_worked_on {
                continue;
            }
            let copy = caches.join("gitconfigs").join(files::sha256(text.as_bytes()));
            if !copy.exists() {
                files::write_private(&copy, text.as_bytes()).map_err(io::Error::other)?;
            }
            self.mounts.insert(real, Mount::Copy(copy));
        }
        for store in &needs.hidden {
            if self.above(store) == Some(&Mount::Read) {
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
    fn programs(&mut self, env: &Environment) {
        let Limits { paths, writable, .. } = self.limits;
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
                if self.above(folder) == Some(&Mount::Write) {
                    self.put(folder, Mount::Write);
                }
            }
            self.protect(place);
        }
    }

    /// Takes back what the other mounts would show or open and must not. Gives the folders that must keep their names.
    fn restrictions(&mut self) -> io::Result<BTreeSet<PathBuf>> {
        let Limits { paths, unreadable, unwritable, .. } = self.limits;
        let mut fixed = BTreeSet::new();
        for file in &paths.settings {
            self.protect(file);
            fixed.extend(file.ancestors().skip(1).map(PathBuf::from));
        }
        let frozen = denied::covered(unwritable, self.limits);
        denied::check_count(&frozen, unwritable)?;
        for path in &frozen {
            let below =
                self.mounts.iter_mut().filter(|(place, mount)| place.starts_with(path) && **mount == Mount::Write);
            below.for_each(|(_, mount)| *mount = Mount::Read);
            self.protect(path);
            fixed.extend(denied::fixed_folders(path, unwritable).filter(|_| path.exists()).map(PathBuf::from));
        }
        for path in &paths.hidden {
            if self.shows(path) {
                self.put(path, Mount::Hidden);
            }
        }
        let closed = denied::closed_everywhere(self.limits, |folder| self.shows(folder));
        denied::check_count(&closed, unreadable)?;
        for path in closed.iter().filter(|path| path.exists()) {
            let is_shown = self.shows(path);
            // A private cache holds nothing of the person's, so it stays where nothing is mounted over it.
            let stays =
                |mount: &Mount| matches!(mount, Mount::Scratch) || matches!(mount, Mount::Private(own) if own.is_dir());
            self.mounts.retain(|place, mount| !place.starts_with(path) || !is_shown && stays(mount));
            if is_shown {
                self.put(path, Mount::Denied);
                fixed.extend(denied::fixed_folders(path, unreadable).map(PathBuf::from));
            }
        }
        fixed.retain(|folder| self.above(folder) == Some(&Mount::Write) && !self.mounts.contains_key(folder));
        Ok(fixed)
    }

    fn shows(&self, path: &Path) -> bool {
        matches!(self.above(path), Some(Mount::Read | Mount::Write))
    }

    /// Shows something for reading, unless it is there already, is hidden, or would bring the whole home with it.
    fn lend(&mut self, named: &Path) {
        let Some(real) = dunce::canonicalize(named).ok().filter(|_| named.is_absolute()) else { return };
        let paths = &self.limits.paths;
        if paths.zone(&real) != Zone::Outside
            || named.starts_with(&paths.project.root)
            || self
                .mounts
                .iter()
                .any(|(place, mount)| place.starts_with(&real) && matches!(mount, Mount::Scratch | Mount::Private(_)))
                && !native::SYSTEM.iter().any(|path| real == Path::new(path))
        {
            return;
        }
        if !matches!(self.above(&real), Some(Mount::Read | Mount::Write)) {
            self.put(&real, Mount::Read);
        }
        self.link(named, &real);
    }

    fn link(&mut self, named: &Path, real: &Path) {
        let is_free = matches!(self.above(named), None | Some(Mount::Scratch))
            && !self.mounts.keys().any(|place| place.starts_with(named));
        if named != real && is_free && named.is_absolute() && !named.iter().any(|part| part == "..") {
            self.mounts.insert(named.to_owned(), Mount::Link(real.to_owned()));
        }
    }

    /// Makes something read-only where it would be writable. A link protects what it leads to, and shows nothing new.
    fn protect(&mut self, path: &Path) {
        let real = real_path(path);
        if self.above(&real) == Some(&Mount::Write) && (real.exists() || !native::HAS_NAMESPACES) {
            self.mounts.insert(real, Mount::Read);
        }
    }

    fn put(&mut self, path: &Path, mount: Mount) {
        if path.exists() {
            self.mounts.insert(path.to_owned(), mount);
        }
    }

    /// The mount that a path lies in.
    fn above(&self, path: &Path) -> Option<&Mount> {
        path.ancestors().find_map(|folder| self.mounts.get(folder))
    }
}
