//! Finds where this person's tools keep their caches, stores and environments, and which of those exist. Nothing that a
//! command can write has a say in what is lent.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use base::policy::{Resolved, Zone, expand_home};

use super::{HAS_NAMESPACES, Limits, toolchains};
use crate::io::environment::Environment;

/// The kinds differ in what a command sees where the system cannot lay a layer over the person's folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The person's is never shown, as it may hold tokens.
    Private,
    /// It is a file, which the project's commands share in place of the person's.
    Lock,
    /// Without a layer, the project's own begins empty.
    Cache,
    /// Without a layer it is read-only, until a command with network access has filled the project's own.
    Store,
    /// Without a layer it is read-only.
    Environment,
}

pub struct ToolFolder {
    pub kind: Kind,
    /// Where the tool looks for it.
    pub named: PathBuf,
    /// Its real path, which is what rules go by.
    pub place: PathBuf,
    /// The same, if the person has such a folder and it may be shown.
    pub lent: Option<PathBuf>,
    /// Where the project's commands' writes go.
    pub private: PathBuf,
}

/// A folder comes before what is in it. Those that commands can write anyway are left out.
pub fn find(limits: &Limits, env: &Environment) -> Vec<ToolFolder> {
    let Some(places) = Places::of(limits, env) else { return Vec::new() };
    let uses_cargo = places.find(".cargo").exists() || limits.paths.project.root.join("Cargo.toml").exists();
    let kinds = [
        (Kind::Private, toolchains::PRIVATE),
        (Kind::Lock, if HAS_NAMESPACES && uses_cargo { toolchains::CARGO_LOCKS } else { &[] }),
        (Kind::Cache, toolchains::CACHES),
        (Kind::Store, toolchains::STORES),
        (Kind::Environment, toolchains::ENVIRONMENTS),
    ];
    let usual = kinds.into_iter().flat_map(|(kind, names)| names.iter().map(move |name| (kind, *name)));
    let usual = usual.map(|(kind, name)| (kind, name, places.find(name)));
    let others =
        toolchains::PRIVATE_VARIABLES.iter().filter_map(|name| Some((Kind::Private, *name, env.get(name)?.into())));
    let mut folders = Vec::new();
    for (kind, name, named) in usual.chain(others).filter(|(.., named)| named.is_absolute()) {
        let program = toolchains::ONLY_FOR.iter().find(|(folder, _)| *folder == name);
        if program.is_some_and(|(_, program)| !named.exists() && on_path(program, env).is_none()) {
            continue;
        }
        let is_too_wide = |place: &PathBuf| places.user.starts_with(place) || Path::new("/tmp").starts_with(place);
        let Some(place) = unchangeable(limits, &named).filter(|place| !is_too_wide(place)) else { continue };
        let paths = &limits.paths;
        let may_be_shown = ![Kind::Private, Kind::Lock].contains(&kind)
            && place.is_dir()
            && paths.zone(&place) == Zone::Outside
            && !paths.hidden_places().chain([&*paths.project.root]).any(|it| it.starts_with(&place));
        let lent = may_be_shown.then(|| place.clone());
        folders.push(ToolFolder { kind, named, place, lent, private: limits.caches.join(name.replace('/', "-")) });
    }
    folders.sort_by(|one, other| one.place.cmp(&other.place));
    folders
}

/// Where the person's variables and settings have moved what is usually in their home.
pub struct Places<'a> {
    pub user: &'a Path,
    /// The start of a usual path, and where that is.
    moved: Vec<(&'static str, PathBuf)>,
}

impl<'a> Places<'a> {
    pub fn of(limits: &'a Limits, env: &Environment) -> Option<Self> {
        let mut places = Self::by_variables(limits, env)?;
        for (usual, file, setting) in toolchains::MOVED_IN_FILES {
            let value = read_settings(limits, &places.find(file)).and_then(|text| places.path_in(&text, setting));
            places.moved.extend(value.map(|place| (*usual, place)));
        }
        if places.moved.iter().all(|(usual, _)| *usual != toolchains::PNPM_STORE) {
            let store = store_on_disk_of(&limits.paths.project.root, &places.find(toolchains::PNPM_STORE));
            places.moved.extend(store.map(|store| (toolchains::PNPM_STORE, store)));
        }
        Some(places)
    }

    pub fn by_variables(limits: &'a Limits, env: &Environment) -> Option<Self> {
        let user = limits.paths.user.as_deref()?;
        let moved = toolchains::MOVED.iter().filter_map(|(usual, name)| Some((*usual, env.get(name)?)));
        Some(Self { user, moved: moved.map(|(usual, value)| (usual, expand_home(value, Some(user)))).collect() })
    }

    /// The setting that names the most of a usual path counts, and of two such the first.
    pub fn find(&self, usual: &str) -> PathBuf {
        let usual = Path::new(usual);
        let fitting = self.moved.iter().filter_map(|(start, to)| Some((start, to, usual.strip_prefix(start).ok()?)));
        match fitting.min_by_key(|(start, ..)| Reverse(start.len())) {
            Some((_, to, below)) => to.components().chain(below.components()).collect(),
            None => self.user.join(usual),
        }
    }

    /// The absolute path in a line such as `name=path`, `name: "path"` or `<name>path</name>`.
    fn path_in(&self, text: &str, setting: &str) -> Option<PathBuf> {
        let uncommented = text.split("<!--").enumerate().filter_map(|(index, part)| match index {
            0 => Some(part),
            _ => Some(part.split_once("-->")?.1),
        });
        let value = uncommented.flat_map(str::lines).find_map(|line| {
            let rest = line.trim().trim_start_matches('<').strip_prefix(setting)?;
            rest.trim_start().strip_prefix(['=', ':', '>'])?.split("</").next()
        })?;
        let value = value.trim().trim_matches(['"', '\'']).replace("${user.home}", "~").replace("${HOME}", "~");
        Some(expand_home(&value, Some(self.user))).filter(|path| path.is_absolute() && !value.contains('{'))
    }
}

/// For a project on another disk than its usual store, pnpm keeps one in the topmost folder that it can write there.
#[cfg(unix)]
fn store_on_disk_of(project: &Path, usual: &Path) -> Option<PathBuf> {
    use std::os::unix::fs::MetadataExt;

    let own = project.metadata().ok()?;
    if usual.ancestors().find_map(|folder| folder.metadata().ok())?.dev() == own.dev() {
        return None;
    }
    let on_disk = project.ancestors().filter_map(|folder| Some((folder.join(".pnpm-store"), folder.metadata().ok()?)));
    let on_disk: Vec<_> = on_disk.take_while(|(_, folder)| folder.dev() == own.dev()).collect();
    let can_write = |folder: &std::fs::Metadata| folder.uid() == own.uid() || folder.mode() & 0o002 != 0;
    let (store, _) = on_disk.into_iter().rfind(|(store, folder)| can_write(folder) || store.is_dir())?;
    // On such a disk, another user or a command in another project could have left a link to anything.
    (!store.is_symlink()).then_some(store)
}

#[cfg(not(unix))]
fn store_on_disk_of(_: &Path, _: &Path) -> Option<PathBuf> {
    None
}

/// The text of one of the person's settings files, unless a command could choose what that is.
pub fn read_settings(limits: &Limits, file: &Path) -> Option<String> {
    let real = file.is_file().then(|| unchangeable(limits, file))??;
    base::text::read_leniently(&real)
}

/// The real path, unless it or a link on the way is where commands can write.
pub fn unchangeable(limits: &Limits, place: &Path) -> Option<PathBuf> {
    let Resolved { links, end } = Resolved::of(place);
    let is_changeable = links.iter().chain([&end]).any(|step| is_writable(limits, step));
    (!is_changeable).then_some(end)
}

pub fn is_writable(limits: &Limits, place: &Path) -> bool {
    let is_open = limits.all_writable().any(|folder| place.starts_with(folder));
    is_open && limits.paths.zone(place) != Zone::Hidden
}

pub fn on_path(program: &str, env: &Environment) -> Option<PathBuf> {
    let folders = std::env::split_paths(env.search_path()).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(program)).find(|file| file.is_file())
}
