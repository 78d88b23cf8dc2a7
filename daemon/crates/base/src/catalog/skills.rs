//! Skills: folders with a `SKILL.md`, of which the model is told only the description until it reads one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::front_matter::Document;
use super::{Found, shorten};
use crate::policy;

const NAME_CHARS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub path: PathBuf,
}

/// By name. A project's skill takes the place of the home's with the same name.
pub fn skills(home: &Path, project: &Path) -> Found<Skill> {
    let (mut found, mut by_name) = (Found::new(), BTreeMap::new());
    for (place, within) in [(home.join("skills"), None), (project.join(".agents").join("skills"), Some(project))] {
        for folder in found.entries(&place).into_iter().filter(|folder| folder.is_dir()) {
            match read(&folder, within) {
                Ok(skill) => drop(by_name.insert(skill.name.clone(), skill)),
                Err(cause) => found.leave_out(&folder.join("SKILL.md"), cause),
            }
        }
    }
    found.items = by_name.into_values().collect();
    found
}

fn read(folder: &Path, within: Option<&Path>) -> Result<Skill, String> {
    let path = folder.join("SKILL.md");
    if within.is_some_and(|project| !policy::resolve(folder, &path).starts_with(project)) {
        return Err("it is a link that leaves the project".into());
    }
    let document = Document::read(&path)?.ok_or("there is no such file")?;
    let description = document.text("description").ok_or("its header has no description")?;
    let name = document.text("name").unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into());
    Ok(Skill { name: name.chars().take(NAME_CHARS).collect(), description: shorten(&description), path })
}
