//! Takes unstaged changes out of the files. It says beforehand which paths it will touch, so that they can be kept.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use harness_api::{Failure, GitArea, ShownFile};

use super::entries::After;
use super::hunks::Direction;
use super::shown::Chosen;
use crate::io::failure::cannot;
use crate::io::files;
use crate::workspace::git::Repository;
use crate::workspace::git::command::{conflict, failed, some_of};
use crate::workspace::git::differences::mode::SUBMODULE;
use crate::workspace::git::own::Person;

/// A revert that has been checked and has changed nothing yet.
pub struct Reverting {
    repository: Repository,
    chosen: Vec<Chosen>,
    person: Person,
}

impl Repository {
    pub async fn plan_revert(self, shown: &[ShownFile], person: Person) -> Result<Reverting, Failure> {
        let chosen = self.choose(shown, GitArea::Unstaged, Direction::Reverse).await?;
        let submodules = chosen.iter().filter(|it| it.entry.modes().contains(&Some(SUBMODULE)));
        let submodules = some_of(submodules.map(|it| &it.entry.path[..]));
        if !submodules.is_empty() {
            return Err(failed(format!(
                "Horon changes nothing inside a submodule. Run `git submodule update` for {submodules}."
            )));
        }
        Ok(Reverting { repository: self, chosen, person })
    }
}

impl Reverting {
    pub fn files(&self) -> Vec<PathBuf> {
        self.chosen.iter().map(|it| self.place(it)).collect()
    }

    /// The files, and the folders above them, which it may make or leave empty and remove.
    pub fn touched(&self) -> BTreeSet<PathBuf> {
        self.files().iter().flat_map(|file| self.up_to_root(file)).map(Path::to_owned).collect()
    }

    /// `spare` is a folder for a backup that cannot go beside its file. `kept` is a folder that stays even if empty.
    pub async fn run(&self, spare: &Path, kept: &Path) -> Result<(), Failure> {
        let repository = &self.repository;
        repository.require_unchanged(&self.chosen).await?;
        let (new, known): (Vec<&Chosen>, Vec<&Chosen>) = self.chosen.iter().partition(|it| it.entry.before.is_none());
        let going: HashSet<PathBuf> = new.iter().map(|it| self.place(it)).collect();
        known.iter().try_for_each(|it| self.require_room(&self.place(it), &going))?;

        // `git add --intent-to-add` has put these into the index.
        let announced = new.iter().filter(|it| it.entry.after != After::Untracked);
        repository.set_index(announced.map(|it| (&it.entry.path[..], None)).collect()).await?;
        for file in &going {
            files::if_present(fs::remove_file(file)).map_err(|error| cannot("delete", file, error))?;
            // This ends at the first folder that holds something.
            self.up_to_root(file).skip(1).take_while(|folder| *folder != kept).try_for_each(fs::remove_dir).ok();
        }
        let mut whole = Vec::new();
        for it in known {
            let place = self.place(it);
            match &it.hunk {
                Some(hunk) => {
                    files::replace(&place, &hunk.old, &hunk.new, spare)
                        .map_err(|error| cannot("write", &place, error))?;
                }
                None => whole.push(it),
            }
        }
        if whole.is_empty() {
            return Ok(());
        }
        repository.convert(&["checkout-index", "--force", "--index", "-z", "--stdin"], &whole, &self.person).await
    }

    /// To write a file, git would delete whatever stands in its way, with all that is in it.
    fn require_room(&self, file: &Path, going: &HashSet<PathBuf>) -> Result<(), Failure> {
        let is_folder = |path: &Path| path.symlink_metadata().map(|found| found.is_dir()).ok();
        let obstacle = match self.up_to_root(file).skip(1).filter(|above| is_folder(above) == Some(false)).last() {
            Some(above) => Some(above).filter(|above| !going.contains(*above)),
            None => Some(file).filter(|file| is_folder(file) == Some(true) && !is_emptied(file, going)),
        };
        let Some(obstacle) = obstacle else { return Ok(()) };
        let [file, obstacle] = [file, obstacle].map(|path| path.strip_prefix(&self.repository.root).unwrap_or(path));
        Err(conflict(format!(
            "{} cannot come back while something else is at {}. Move that away first.",
            file.display(),
            obstacle.display()
        )))
    }

    fn place(&self, chosen: &Chosen) -> PathBuf {
        self.repository.path(&chosen.entry.path)
    }

    fn up_to_root<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = &'a Path> {
        file.ancestors().take_while(|path| *path != self.repository.root)
    }
}

/// Whether a folder holds no file but those that are going.
fn is_emptied(folder: &Path, going: &HashSet<PathBuf>) -> bool {
    let goes = |entry: std::io::Result<fs::DirEntry>| {
        entry.is_ok_and(|entry| match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            true => is_emptied(&entry.path(), going),
            false => going.contains(&entry.path()),
        })
    };
    fs::read_dir(folder).is_ok_and(|mut entries| entries.all(goes))
}
