//! The places that the model's commands and tools can write, or once could. What they left there outlasts the session
//! and the daemon, so the list is kept in `writable.json` in the home, and only grows.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::policy::{Resolved, real_path, resolve};
use parking_lot::{Mutex, MutexGuard};

use crate::environment::Environment;
use base::files;

const FILE: &str = "writable.json";

/// There is one list for the process, as every program that it starts is judged by it.
static LIST: Mutex<List> = Mutex::new(List { home: None, places: BTreeSet::new(), is_read: false, is_saved: true });

struct List {
    home: Option<PathBuf>,
    places: BTreeSet<PathBuf>,
    is_read: bool,
    is_saved: bool,
}

/// Names the home whose list holds. It is read at its next use.
pub fn keep_in(home: &Path) {
    let mut list = LIST.lock();
    list.home = Some(home.to_owned());
    list.is_read = false;
}

/// Adds a real path before anything can write there.
pub fn add(place: &Path, env: &Environment) {
    let places = if is_wide(place, env) {
        // The sandbox keeps the person's programs read-only here, but it cannot guard a folder that does not exist.
        let folders = std::env::split_paths(env.search_path());
        let missing = folders.filter(|folder| folder.is_absolute() && !folder.exists());
        missing.map(|folder| real_path(&folder)).filter(|folder| folder.starts_with(place)).collect()
    } else {
        vec![place.to_owned()]
    };
    let mut list = list();
    for place in places {
        if list.around(&place).is_none() {
            list.places.insert(place);
            list.is_saved = false;
        }
    }
    list.save();
}

/// Whether a real path holds the whole home or the system's programs. Listing it would leave no program to run.
pub fn is_wide(place: &Path, env: &Environment) -> bool {
    Path::new("/usr/bin").starts_with(place) || env.user_home().is_some_and(|user| real_path(user).starts_with(place))
}

/// The listed place that an absolute path lies in, leads to, or passes through by a link.
pub fn around(path: &Path) -> Option<PathBuf> {
    let Resolved { links, end } = Resolved::of(path);
    let list = list();
    links.iter().chain([&end]).find_map(|step| list.around(step)).map(Path::to_owned)
}

fn list() -> MutexGuard<'static, List> {
    let mut list = LIST.lock();
    if !list.is_read
        && let Some(home) = list.home.clone()
    {
        list.is_read = true;
        // The sandboxes' private caches and temporary folders are there.
        list.places.insert(resolve(&home, Path::new("cache")));
        match read(&home.join(FILE)) {
            Ok(places) => list.places.extend(places),
            Err(error) => tracing::warn!(%error, "{FILE} cannot be read, so its list starts anew"),
        }
    }
    list
}

fn read(file: &Path) -> std::io::Result<Vec<PathBuf>> {
    Ok(base::text::read(file)?.map(|text| serde_json::from_str(&text)).transpose()?.unwrap_or_default())
}

impl List {
    fn around<'a>(&self, real: &'a Path) -> Option<&'a Path> {
        real.ancestors().find(|folder| self.places.contains(*folder))
    }

    /// A failure is tried again at the next step of a turn. Meanwhile the list holds in memory.
    fn save(&mut self) {
        let Some(home) = self.home.as_ref().filter(|_| !self.is_saved) else { return };
        let places: Vec<_> = self.places.iter().map(|place| place.to_string_lossy()).collect();
        match files::save_private(&home.join(FILE), format!("{:#}\n", serde_json::json!(places)).as_bytes()) {
            Ok(()) => self.is_saved = true,
            Err(error) => tracing::warn!(%error, "{FILE} is not written"),
        }
    }
}
