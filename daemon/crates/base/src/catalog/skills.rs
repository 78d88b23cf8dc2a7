//! Skills: folders with a `SKILL.md`, of which the model is told only the description until it reads one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::front_matter::Document;
use super::walk::Walk;
use super::{Found, shorten};
use crate::policy;

pub const SKILL_FILE: &str = "SKILL.md";
const NAME_CHARS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub path: PathBuf,
}

/// The home's folder of skills, and the project's.
pub fn skill_places(home: &Path, project: &Path) -> [PathBuf; 2] {
    [home.join("skills"), project.join(".agents").join("skills")]
}

/// By name. A project's skill takes the place of the home's with the same name.
pub fn skills(home: &Path, project: &Path) -> Found<Skill> {
    let (mut found, mut by_name) = (Found::new(), BTreeMap::new());
    for (place, within) in skill_places(home, project).iter().zip([None, Some(project)]) {
        let mut search = Search { walk: Walk::new(place), within, by_name: BTreeMap::new() };
        for folder in search.folders_in(place, &mut found).unwrap_or_default() {
            if !search.look_into(&folder, &mut found) {
                found.leave_out(&folder.join(SKILL_FILE), "there is no such file");
            }
        }
        by_name.extend(search.by_name);
    }
    found.items = by_name.into_values().collect();
    found
}

/// The search of one place.
struct Search<'a> {
    walk: Walk<'a>,
    /// No link may lead out of this.
    within: Option<&'a Path>,
    by_name: BTreeMap<String, Skill>,
}

impl Search<'_> {
    fn folders_in(&mut self, folder: &Path, found: &mut Found<Skill>) -> Option<Vec<PathBuf>> {
        Some(self.walk.enter(folder, found)?.into_iter().filter(|path| path.is_dir()).collect())
    }

    /// A folder without a skill's file is a category. It says whether the folder is accounted for: it holds a skill, or
    /// there is a warning for it.
    fn look_into(&mut self, folder: &Path, found: &mut Found<Skill>) -> bool {
        let path = folder.join(SKILL_FILE);
        if self.within.is_some_and(|project| !policy::resolve(folder, &path).starts_with(project)) {
            found.leave_out(&path, "it is a link that leaves the project");
            return true;
        }
        if path.symlink_metadata().is_err() {
            let Some(below) = self.folders_in(folder, found) else { return true };
            return below.iter().filter(|folder| self.look_into(folder, found)).count() > 0;
        }
        match read(folder, path.clone()) {
            Ok(mut skill) => {
                if self.by_name.contains_key(&skill.name) {
                    skill.name = self.walk.long_name(folder);
                }
                self.by_name.insert(skill.name.clone(), skill);
            }
            Err(cause) => found.leave_out(&path, cause),
        }
        true
    }
}

fn read(folder: &Path, path: PathBuf) -> Result<Skill, String> {
    let document = Document::read(&path)?.ok_or("it is a link to nothing")?;
    let description = document.text("description").ok_or("its header has no description")?;
    let name = document.text("name").unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into());
    Ok(Skill { name: name.chars().take(NAME_CHARS).collect(), description: shorten(&description), path })
}
