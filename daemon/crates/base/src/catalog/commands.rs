//! Prompt commands: Markdown files in a `commands/` folder, each of which a message names with `/`.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use super::places::Owner;
use super::walk::Walk;
use super::{Found, LeftOut, Places, Skill, shorten, unused};
use crate::policy::real_path;

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    /// The folders that it lies in come first, as in `git:commit`.
    pub name: String,
    pub description: String,
    pub argument_hint: Option<String>,
    pub path: PathBuf,
    pub(super) owner: Owner,
}

/// By name, and without those whose name one of the `skills` answers to.
pub fn commands(places: &Places<'_>, skills: &[Skill]) -> Found<Command> {
    let mut left_out = Vec::new();
    let mut by_name = BTreeMap::<String, Command>::new();
    let mut seen = HashSet::new();
    for source in places.sources("commands") {
        let mut walk = Walk::new(places, &source);
        for path in walk.markdown_files(&mut left_out) {
            let name = walk.long_name(&path.with_extension(""), ":");
            let skill = skills.iter().find(|skill| skill.name == name && !skill.model_only);
            let holder = skill.map(|skill| &skill.path).or(by_name.get(&name).map(|other| &other.path));
            let is_new = seen.insert((name.clone(), real_path(&path)));
            if let Some(holder) = holder {
                left_out.extend(is_new.then(|| LeftOut::shadowed(&path, holder)));
                continue;
            }
            match read(&walk, name.clone(), path, &mut left_out) {
                Ok(command) => drop(by_name.insert(name, command)),
                Err(cause) => left_out.push(cause),
            }
        }
    }
    Found { items: by_name.into_values().collect(), left_out }
}

fn read(walk: &Walk<'_>, name: String, path: PathBuf, notes: &mut Vec<LeftOut>) -> Result<Command, LeftOut> {
    let owner = walk.source.owner;
    let document = walk.places.document(&path, owner)?;
    let description = document.text("description");
    if description.is_none() && path.file_stem().is_some_and(|stem| stem == "README") {
        return Err(LeftOut::note(&path, "it has no description, so it is taken for documentation"));
    }
    if document.flag("user-invocable") == Some(false) {
        return Err(LeftOut::note(&path, "it is not user-invocable, and the model is told only of skills"));
    }
    if document.body.is_empty() {
        return Err(LeftOut::fault(&path, "it has no text"));
    }
    notes.extend(unused::keys(&path, &document, &unused::OF_COMMANDS));
    let description = shorten(&description.or_else(|| document.first_line()).unwrap_or_default());
    Ok(Command { name, description, argument_hint: document.as_written("argument-hint"), path, owner })
}
