//! Skills: folders with a `SKILL.md`, of which the model is told only the description until it reads one.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::places::{Owner, SKILL_HOLDERS, Source};
use super::walk::Walk;
use super::{Document, Found, LeftOut, Places, Severity, one_word, shorten, unused};
use crate::policy::real_path;

pub const SKILL_FILE: &str = "SKILL.md";
const NAME_CHARS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub path: PathBuf,
    /// The folder of skills that it was found in.
    pub place: PathBuf,
    pub argument_hint: Option<String>,
    /// The model is not told of it.
    pub user_only: bool,
    /// `/name` does not use it.
    pub model_only: bool,
    pub(super) owner: Owner,
}

/// By name. Of two with one name, the one that lies nearer to the session's folder counts.
pub fn skills(places: &Places<'_>) -> Found<Skill> {
    let project = places.folders().flat_map(|folder| places.in_project(folder, &SKILL_HOLDERS, "skills"));
    let personal = [places.in_home("skills"), places.in_shared_home("skills"), places.in_claudes_home("skills")];
    gather(places, project.chain(personal.into_iter().flatten()))
}

/// Those of a folder of the project that the session does not start in. Their names begin with its path, as in
/// `apps/web:deploy`.
pub fn package_skills(places: &Places<'_>, package: &Path) -> Found<Skill> {
    let mut found = gather(places, places.in_project(package, &SKILL_HOLDERS, "skills").into_iter());
    let path = package.strip_prefix(places.root()).unwrap_or(package).to_string_lossy().replace('\\', "/");
    found.items.iter_mut().for_each(|skill| skill.name = format!("{}:{}", one_word(&path), skill.name));
    found
}

fn gather(places: &Places<'_>, sources: impl Iterator<Item = Source>) -> Found<Skill> {
    let mut search = Search { by_name: BTreeMap::new(), seen: HashSet::new(), left_out: Vec::new() };
    for source in sources {
        let mut walk = Walk::new(places, &source);
        for folder in search.folders_in(&mut walk, &source.folder).unwrap_or_default() {
            if !search.look_into(&mut walk, &folder) {
                let severity = if source.is_claudes { Severity::Note } else { Severity::Fault };
                let missing = LeftOut::fault(&folder.join(SKILL_FILE), "there is no such file");
                search.left_out.push(LeftOut { severity, ..missing });
            }
        }
    }
    Found { items: search.by_name.into_values().collect(), left_out: search.left_out }
}

struct Search {
    by_name: BTreeMap<String, Skill>,
    /// The real paths of the skills' files. Installers link one skill into each agent's folder.
    seen: HashSet<PathBuf>,
    left_out: Vec<LeftOut>,
}

impl Search {
    fn folders_in(&mut self, walk: &mut Walk<'_>, folder: &Path) -> Option<Vec<PathBuf>> {
        let (folders, others): (Vec<_>, Vec<_>) =
            walk.enter(folder, &mut self.left_out)?.into_iter().partition(|path| path.is_dir());
        for path in others.iter().filter(|_| folder == walk.source.folder) {
            let is_broken = !path.exists();
            let cause = if is_broken { "it is a link to nothing" } else { "a skill is a folder with a SKILL.md" };
            self.left_out.push(LeftOut::note(path, cause));
        }
        Some(folders)
    }

    /// A folder without a skill's file is a category. It says whether the folder is accounted for: it holds a skill, or
    /// the reason why not has been noted.
    fn look_into(&mut self, walk: &mut Walk<'_>, folder: &Path) -> bool {
        let path = folder.join(SKILL_FILE);
        if path.symlink_metadata().is_err() {
            let Some(below) = self.folders_in(walk, folder) else { return true };
            return below.iter().filter(|folder| self.look_into(walk, folder)).count() > 0;
        }
        // A project's link to one of the person's skills is refused, and must not take that skill with it.
        let is_new = walk.places.confine(&path, walk.source.owner).map(|real| self.seen.insert(real));
        if is_new != Ok(false)
            && let Err(cause) = self.add(walk, folder, path)
        {
            self.left_out.push(cause);
        }
        true
    }

    fn add(&mut self, walk: &Walk<'_>, folder: &Path, path: PathBuf) -> Result<(), LeftOut> {
        let Source { folder: place, owner, is_claudes } = walk.source;
        let document = walk.places.document(&path, *owner)?;
        let user_only = document.flag("disable-model-invocation") == Some(true) || is_explicit_for_codex(folder);
        let description =
            document.text("description").or_else(|| document.first_line().filter(|_| *is_claudes || user_only));
        let description = description.ok_or_else(|| LeftOut::fault(&path, "its header has no description"))?;
        let description = [Some(description), document.text("when_to_use")].into_iter().flatten();
        let mut name = name(&document, folder);
        if self.by_name.get(&name).is_some_and(|other| other.place == *place) {
            name = walk.long_name(folder, "/");
        }
        if let Some(other) = self.by_name.get(&name) {
            return Err(LeftOut::shadowed(&path, &other.path));
        }
        self.left_out.extend(unused::keys(&path, &document, &unused::OF_SKILLS));
        // The sandbox shows a linked skill only where it really lies.
        let is_linked =
            *owner == Owner::Person && folder.ancestors().take_while(|it| it != place).any(Path::is_symlink);
        let path = if is_linked { real_path(folder).join(SKILL_FILE) } else { path };
        let skill = Skill {
            name: name.clone(),
            description: shorten(&description.collect::<Vec<_>>().join(" ")),
            path,
            place: place.clone(),
            argument_hint: document.as_written("argument-hint"),
            user_only,
            model_only: document.flag("user-invocable") == Some(false),
            owner: *owner,
        };
        self.by_name.insert(name, skill);
        Ok(())
    }
}

/// A name with spaces is a title, which nobody could type after `/`.
fn name(document: &Document, folder: &Path) -> String {
    let named = document.text("name").filter(|name| !name.contains(' '));
    let name = named.unwrap_or_else(|| one_word(&folder.file_name().unwrap_or_default().to_string_lossy()));
    name.chars().take(NAME_CHARS).collect()
}

/// Codex keeps its form of `disable-model-invocation` in a file beside the skill's.
fn is_explicit_for_codex(folder: &Path) -> bool {
    let file = folder.join("agents").join("openai.yaml");
    let Some(text) = file.exists().then(|| crate::text::read_leniently(&real_path(&file))).flatten() else {
        return false;
    };
    let mut values = text.lines().filter_map(|line| line.trim().strip_prefix("allow_implicit_invocation:"));
    values.any(|value| value.trim().to_lowercase().starts_with("false"))
}
