//! `--add-dir`: the folders beside the project that a session may use.

use std::path::Path;

use base::policy::{expand_home, real_path};
use clap::Args;
use harness_api::Folder;

#[derive(Args)]
pub struct AddedFolders {
    /// Let tools and commands use this folder too, or with PATH:ro only read it. May be repeated
    #[arg(long = "add-dir", value_name = "PATH", value_parser = parse)]
    pub folders: Vec<Folder>,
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

pub fn is_same(one: &Folder, other: &Folder) -> bool {
    real_path(Path::new(&one.path)) == real_path(Path::new(&other.path))
}

/// A shell leaves `~` alone in quotes and after `=`, and an editor starts the agent without one.
fn parse(text: &str) -> Result<Folder, String> {
    let (path, read_only) = text.strip_suffix(":ro").map_or((text, false), |path| (path, true));
    if path.is_empty() {
        return Err("it must name a folder, as in ../lib or ../lib:ro".into());
    }
    let path = expand_home(path, std::env::home_dir().as_deref());
    Ok(Folder { path: super::folder(Some(&path)).map_err(|error| error.message)?, read_only })
}
