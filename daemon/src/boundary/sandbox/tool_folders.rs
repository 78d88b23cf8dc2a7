//! Finds where this person's tools keep their caches, stores and environments, and which of those exist.

use std::path::{Path, PathBuf};

use base::policy::{Zone, real_path};

use super::{Limits, toolchains};
use crate::io::environment::Environment;

/// The kinds differ in what a command sees where the system cannot lay a layer over the person's folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The person's is never shown, as it may hold tokens.
    Private,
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
    pub place: PathBuf,
    /// The real path of the person's own, if there is one that may be shown.
    pub lent: Option<PathBuf>,
    /// Where the project's commands' writes go.
    pub private: PathBuf,
}

/// A folder comes before what is in it. Those that commands can write anyway are left out.
pub fn find(limits: &Limits, env: &Environment) -> Vec<ToolFolder> {
    let Some(user) = &limits.paths.user else { return Vec::new() };
    let kinds = [
        (Kind::Private, toolchains::PRIVATE),
        (Kind::Cache, toolchains::CACHES),
        (Kind::Store, toolchains::STORES),
        (Kind::Environment, toolchains::ENVIRONMENTS),
    ];
    let usual = kinds.into_iter().flat_map(|(kind, names)| names.iter().map(move |name| (kind, *name)));
    let usual = usual.map(|(kind, name)| (kind, name, moved(name, env).unwrap_or_else(|| user.join(name))));
    let named =
        toolchains::PRIVATE_VARIABLES.iter().filter_map(|name| Some((Kind::Private, *name, env.get(name)?.into())));
    let opened = || limits.writable.iter().chain([&limits.paths.project.root]);
    let mut folders = Vec::new();
    for (kind, name, place) in usual.chain(named) {
        let real = place.exists().then(|| real_path(&place));
        let is_open = opened().any(|folder| real.as_ref().unwrap_or(&place).starts_with(folder));
        if !place.is_absolute() || is_open || user.starts_with(&place) || Path::new("/tmp").starts_with(&place) {
            continue;
        }
        let may_be_shown = |real: &PathBuf| {
            let paths = &limits.paths;
            real.is_dir() && paths.zone(real) == Zone::Outside && !paths.hidden_places().any(|it| it.starts_with(real))
        };
        let lent = real.filter(|real| kind != Kind::Private && may_be_shown(real));
        folders.push(ToolFolder { kind, place, lent, private: limits.caches.join(name.replace('/', "-")) });
    }
    folders.sort_by(|one, other| one.place.cmp(&other.place));
    folders
}

/// Where a variable has moved a folder of the home to.
fn moved(name: &str, env: &Environment) -> Option<PathBuf> {
    toolchains::MOVED.iter().find_map(|(usual, variable)| {
        let below = Path::new(name).strip_prefix(usual).ok()?;
        Some(Path::new(env.get(variable)?).components().chain(below.components()).collect())
    })
}
