//! Browsing for a folder, for a client that cannot see this computer's disk.

use std::path::{Path, PathBuf};

use base::policy::expand_home;
use harness_api::{Failure, Folders, ListFolders};

use super::{Caller, PAGE_MOST, devices, sessions};
use crate::host::wire;
use crate::io::failure::{cannot, invalid};

pub async fn list(caller: &Caller, params: ListFolders) -> Result<Folders, Failure> {
    let user = caller.env.user_home().map(Path::to_owned).or_else(std::env::home_dir);
    let user = user.ok_or_else(|| invalid("This computer names no home folder."))?;
    let home = wire::path(&dunce::canonicalize(&user).unwrap_or_else(|_| user.clone()));
    let named = params.path.map(|path| wire::path(&expand_home(&path, Some(&user))));
    let real = match (caller.shared_projects(), named) {
        (Some(shared), None) => return Ok(Folders { home, folders: wire::paths(shared), ..Folders::default() }),
        (Some(_), Some(named)) => devices::shared_folder(caller, &named)?,
        (None, named) => sessions::folder(named.as_ref().unwrap_or(&home))?,
    };
    let entries = real.read_dir().map_err(|error| cannot("list", &real, error))?.flatten().map(|entry| entry.path());
    let mut folders: Vec<PathBuf> = entries.filter(|path| path.to_str().is_some() && path.is_dir()).collect();
    if caller.device.is_some() {
        let boundary = caller.services.permissions.preview(&real, &*caller.config()?, &caller.env)?;
        folders.retain(|folder| boundary.withholds(folder).is_none());
    }
    folders.sort_by_cached_key(|path| path.to_string_lossy().to_lowercase());
    let (listed, unlisted) = folders.split_at(folders.len().min(PAGE_MOST as usize));
    Ok(Folders {
        path: Some(wire::path(&real)),
        parent: real.parent().filter(|parent| devices::is_shared(caller, parent)).map(wire::path),
        home,
        folders: wire::paths(listed),
        unlisted: unlisted.len() as u64,
    })
}
