//! Shows the person's tool folders beneath the project's private ones, so that commands find what is installed and can
//! add to it without changing it. A folder can be the upper side of only one overlay at a time, so all of a project's
//! commands share these mounts, and they are undone when the last has gone.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parking_lot::Mutex;

use super::namespaces::{Namespace, Namespaces};
use super::tool_folders::{Kind, ToolFolder};
use crate::io::files;

/// An environment's packages lie this far below the folder of all environments, as in `NAME/lib/python3/site-packages/…`.
const PACKAGES_DEPTH: usize = 5;

/// The search for a change to an environment ends after so many files.
const MOST_LOOKED_AT: usize = 20_000;

#[derive(Default)]
pub struct Layers(Mutex<State>);

#[derive(Default)]
struct State {
    namespace: Option<Namespace>,
    /// By the layer's folder: what lies beneath it, or None if it could not be mounted.
    tried: BTreeMap<PathBuf, Option<PathBuf>>,
}

impl Layers {
    /// Mounts what is missing. With `refresh`, what is mounted takes another look at the person's side.
    pub fn prepare(&self, namespaces: &Namespaces, folders: &[ToolFolder], refresh: bool) -> io::Result<()> {
        let mut state = self.0.lock();
        let is_new = |folder: &&ToolFolder| folder.lent.is_some() && !state.tried.contains_key(&layer_of(folder));
        let new: Vec<&ToolFolder> = folders.iter().filter(is_new).collect();
        let mounted = state.tried.iter().filter(|(_, lower)| refresh && lower.is_some());
        let mounted: Vec<PathBuf> = mounted.map(|(layer, _)| layer.clone()).collect();
        if new.is_empty() && mounted.is_empty() {
            return Ok(());
        }
        let layers = new.iter().map(|folder| lay_out(folder)).collect::<io::Result<Vec<_>>>()?;
        let (namespace, worked) = namespaces.overlay(state.namespace.clone(), &mounted, &layers)?;
        state.namespace = Some(namespace);
        for ((folder, layer), has_worked) in new.into_iter().zip(layers).zip(worked) {
            clear_work(&layer);
            if !has_worked {
                tracing::warn!(place = %folder.place.display(), "overlayfs refuses a layer, so the folder has none");
            }
            state.tried.insert(layer, folder.lent.clone().filter(|_| has_worked));
        }
        Ok(())
    }

    pub fn namespace(&self) -> Option<Namespace> {
        self.0.lock().namespace.clone()
    }

    /// Where both sides of a folder are seen together, in [`Self::namespace`].
    pub fn merged(&self, folder: &ToolFolder) -> Option<PathBuf> {
        let layer = layer_of(folder);
        let is_mounted = folder.lent.is_some() && self.0.lock().tried.get(&layer) == Some(&folder.lent);
        is_mounted.then(|| layer.join("merged"))
    }
}

/// The environments in whose layer something was written or removed since then. Running a program only compiles.
pub fn changed_environments(folder: &ToolFolder, since: SystemTime) -> Vec<PathBuf> {
    let is_new = |entry: ignore::DirEntry| {
        let is_compiled = entry.path().iter().any(|name| name == "__pycache__");
        let is_content = entry.file_type().is_some_and(|kind| !kind.is_dir())
            || entry.path().extension().is_some_and(|it| it == "dist-info");
        // All removals share one mark, whose time of modification is that of the first.
        is_content && !is_compiled && entry.metadata().is_ok_and(|found| files::changed_at(&found) >= Some(since))
    };
    let is_changed = |place: &PathBuf| !place.is_file() && walk(place, usize::MAX).take(MOST_LOOKED_AT).any(is_new);
    let changed = files::list(&folder.private).into_iter().filter(is_changed);
    changed.filter_map(|environment| Some(folder.place.join(environment.file_name()?))).collect()
}

/// It is out of every command's reach, so none can choose what is mounted.
fn layer_of(folder: &ToolFolder) -> PathBuf {
    folder.private.with_file_name("layers").join(folder.private.file_name().unwrap_or_default())
}

fn lay_out(folder: &ToolFolder) -> io::Result<PathBuf> {
    let layer = layer_of(folder);
    [&layer.join("work"), &layer.join("merged"), &folder.private]
        .into_iter()
        .try_for_each(|it| files::private_folder(it))?;
    for (name, target) in [("lower", folder.lent.as_ref()), ("upper", Some(&folder.private))] {
        let link = layer.join(name);
        if let Some(target) = target.filter(|target| link.read_link().ok().as_ref() != Some(target)) {
            files::if_present(fs::remove_file(&link))?;
            files::link_file(target, link)?;
        }
    }
    clear_work(&layer);
    drop_outdated(folder);
    Ok(layer)
}

/// The kernel leaves folders that nobody can read, and in them a mark that would keep the layer from being mounted again.
fn clear_work(layer: &Path) {
    // Each fails if there is nothing to clear.
    #[cfg(unix)]
    for folder in ["work/work", "work/work/incompat", "work/work/incompat/volatile"] {
        fs::set_permissions(layer.join(folder), std::os::unix::fs::PermissionsExt::from_mode(0o700)).ok();
    }
    fs::remove_dir_all(layer.join("work/work/incompat")).ok();
}

/// What the person has changed since must not stay hidden behind an older private copy. That goes for an environment as a
/// whole, and for the indexes that stores keep near their top.
fn drop_outdated(folder: &ToolFolder) {
    let Some(lent) = &folder.lent else { return };
    let depth = if folder.kind == Kind::Environment { 1 } else { 2 };
    for entry in walk(&folder.private, depth).filter(|entry| entry.depth() > 0) {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let own = entry.path();
        let theirs = lent.join(own.strip_prefix(&folder.private).unwrap_or(own));
        if (!is_folder || folder.kind == Kind::Environment) && last_change(&theirs) > last_change(own) {
            let removed = if is_folder { fs::remove_dir_all(own) } else { fs::remove_file(own) };
            removed.unwrap_or_else(|error| tracing::warn!(%error, "an outdated private copy stays"));
        }
    }
}

/// When a file was last written, or a package of an environment was. Running a program writes neither.
fn last_change(path: &Path) -> Option<SystemTime> {
    let is_mark = |entry: &ignore::DirEntry| {
        let is_file = entry.file_type().is_some_and(|kind| !kind.is_dir());
        let is_compiled = entry.path().extension().is_some_and(|ending| ending == "pyc");
        is_file && !is_compiled || entry.path().extension().is_some_and(|ending| ending == "dist-info")
    };
    walk(path, PACKAGES_DEPTH - 1).filter(is_mark).filter_map(|entry| entry.metadata().ok()?.modified().ok()).max()
}

fn walk(top: &Path, depth: usize) -> impl Iterator<Item = ignore::DirEntry> + use<> {
    // A walk would follow a link at its top, which a command may have made.
    let is_link = top.is_symlink();
    ignore::WalkBuilder::new(top)
        .standard_filters(false)
        .max_depth(Some(depth))
        .build()
        .flatten()
        .take_while(move |_| !is_link)
}
