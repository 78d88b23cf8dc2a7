//! `--add-dir`: the folders beside the project that a session may use.

use std::path::Path;

use base::policy::real_path;
use clap::Args;
use harness_api::Folder;

use super::{Result, computer};

#[derive(Args)]
pub struct AddedFolders {
    /// Let tools and commands use this folder too, or with PATH:ro only read it. May be repeated
    #[arg(long = "add-dir", value_name = "PATH", value_parser = parse)]
    folders: Vec<Folder>,
}

impl AddedFolders {
    /// With absolute paths, and each folder once.
    pub fn located(&self) -> Result<Vec<Folder>> {
        let locate = |folder: &Folder| Ok(Folder { path: computer::unexpanded_folder(&folder.path)?, ..*folder });
        Ok(joined(Vec::new(), self.folders.iter().map(locate).collect::<Result<Vec<_>>>()?))
    }
}

/// Both lists as one. A folder that is named again keeps its place and gets the later access.
pub fn joined(mut folders: Vec<Folder>, more: impl IntoIterator<Item = Folder>) -> Vec<Folder> {
    for added in more {
        match folders.iter_mut().find(|folder| is_same(folder, &added)) {
            Some(folder) => folder.read_only = added.read_only,
            None => folders.push(added),
        }
    }
    folders
}

/// Links can be followed only on this computer.
pub fn is_same(one: &Folder, other: &Folder) -> bool {
    let [one, other] = [one, other].map(|folder| Path::new(&folder.path));
    one == other || computer::host().is_none() && real_path(one) == real_path(other)
}

fn parse(text: &str) -> std::result::Result<Folder, &'static str> {
    let (path, read_only) = text.strip_suffix(":ro").map_or((text, false), |path| (path, true));
    if path.is_empty() {
        return Err("it must name a folder, as in ../lib or ../lib:ro");
    }
    Ok(Folder { path: path.into(), read_only })
}
