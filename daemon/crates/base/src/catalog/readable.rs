//! Which places outside the project a session may read because its skills lie there.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::SKILL_FILE;
use super::imports::is_prose;
use super::places::{SKILL_HOLDERS, claude_folder, in_main_tree};
use super::walk::{MOST_FOLDERS, is_searched};
use crate::policy::{Paths, Resolved, Zone, tidied};

/// The real paths of the person's folders of skills, of the skills that are linked into them, and of the main tree's
/// folders that a worktree lacks. `home` is Horon's.
pub fn skill_places(paths: &Paths, home: &Path, claude_variable: Option<&str>) -> Vec<PathBuf> {
    let user = paths.user.as_deref();
    let holders = [Some(home.into()), user.map(|user| user.join(".agents")), claude_folder(user, claude_variable)];
    let personal: Vec<PathBuf> =
        holders.into_iter().flatten().map(|holder| holder.join("skills")).filter(|folder| folder.is_dir()).collect();
    let of_main = SKILL_HOLDERS.map(|holder| in_main_tree(&paths.project, &Path::new(holder).join("skills")));
    let of_main = of_main.iter().flatten().filter(|folder| folder.is_dir());
    let whole = personal.iter().chain(of_main).filter_map(|folder| paths.granted(folder).ok());
    let mut open: Vec<PathBuf> = whole.filter(|real| may_be_opened(paths, real)).collect();
    open.extend(linked_skills(paths, &personal, &open));
    open
}

/// Only a folder with a skill's file counts, so a link in a collection that somebody else wrote opens nothing else.
fn linked_skills(paths: &Paths, folders: &[PathBuf], open: &[PathBuf]) -> Vec<PathBuf> {
    let is_open = |path: &Path| open.iter().any(|folder| path.starts_with(folder));
    let follow = |path: &Path| {
        let Resolved { links, end } = Resolved::of(path);
        // A command of this session could have made such a link.
        links.iter().all(|link| !is_writable(paths, link)).then_some(end)
    };
    let mut waiting: Vec<PathBuf> = folders.iter().filter_map(|folder| follow(folder)).collect();
    let mut entered = HashSet::new();
    let mut found = Vec::new();
    while let Some(folder) = waiting.pop().filter(|_| entered.len() < MOST_FOLDERS) {
        let entries = entered.insert(folder.clone()).then(|| folder.read_dir().ok()).flatten();
        for entry in entries.into_iter().flatten().flatten().filter(|entry| is_searched(&entry.file_name())) {
            let path = entry.path();
            // Installers link each skill from one of the folders to another, and this runs in every step.
            let stays = || path.read_link().is_ok_and(|target| is_open(&tidied(&folder.join(target))));
            let real = match entry.file_type() {
                Ok(kind) if kind.is_dir() => Some(path),
                Ok(kind) if kind.is_symlink() && !stays() => follow(&path),
                _ => None,
            };
            let Some(real) = real else { continue };
            let file = real.join(SKILL_FILE);
            match file.symlink_metadata() {
                Err(_) => waiting.push(real),
                Ok(kind) if kind.is_symlink() => {
                    found.extend(follow(&file).filter(|target| is_prose(target) && target.is_file()));
                    found.push(real);
                }
                Ok(_) => found.push(real),
            }
        }
    }
    found.retain(|real| !is_open(real) && may_be_opened(paths, real));
    found
}

/// A link must not open the whole home. What commands can write is open already, and one could swap it for a link.
fn may_be_opened(paths: &Paths, real: &Path) -> bool {
    !paths.user.as_ref().is_some_and(|user| user.starts_with(real))
        && paths.zone(real) == Zone::Outside
        && !is_writable(paths, real)
}

fn is_writable(paths: &Paths, real: &Path) -> bool {
    paths.writable.iter().chain([&paths.project.root]).any(|folder| real.starts_with(folder))
}
