//! Turns a message that begins with `/name` into what the model gets. It runs nothing: a command that the text asks for
//! is left to the model, whose calls are judged like any other.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::imports::{self, Import};
use super::places::Owner;
use super::template::{self, Values};
use super::{LeftOut, Places, SKILL_FILE, Severity, Skill, commands, package_skills, skills};
use crate::policy::{real_path, tidied};

/// What the files that one command names may add to it. The model can read more when it needs to.
const ATTACHED_BYTES: usize = 100_000;
const RUN_FIRST: &str = "Each !`command` or ```! block above stands for that command's output. None has been run: run \
                         them with bash first.";

#[derive(Debug)]
pub struct Expansion {
    pub text: String,
    /// The files whose content is in it.
    pub files: Vec<PathBuf>,
}

/// The name and the arguments of a message that begins with `/`.
pub fn invocation(message: &str) -> Option<(&str, &str)> {
    let rest = message.trim_start().strip_prefix('/')?;
    let (name, arguments) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    (!name.is_empty()).then_some((name, arguments.trim()))
}

/// It is None for a message that names no command or skill, and an error says why the one that it names cannot be used.
/// `packages` gives the project's other folders, and `limit` is in bytes.
pub fn expand(
    places: &Places<'_>,
    message: &str,
    session: &str,
    packages: impl FnOnce() -> Vec<PathBuf>,
    limit: usize,
) -> Result<Option<Expansion>, String> {
    let Some((name, arguments)) = invocation(message) else { return Ok(None) };
    let Some((path, owner)) = find(places, name, packages)? else { return Ok(None) };
    let document = places.document(&path, owner).map_err(|cause| cause.to_string())?;
    let folder = path.parent().unwrap_or(&path);
    let shown = folder.to_string_lossy();
    let root = places.root().to_string_lossy();
    let variables = [("CLAUDE_SKILL_DIR", &*shown), ("CLAUDE_PROJECT_DIR", &*root), ("CLAUDE_SESSION_ID", session)];
    let names = document.list("arguments").unwrap_or_default();
    let fill =
        |arguments| template::fill(&document.body, &Values { arguments, names: &names, variables: &variables, limit });
    let too_large = || format!("/{name} would expand to more than {} MiB. Give it less, or name a file.", limit >> 20);
    let text = fill(arguments).ok_or_else(too_large)?;

    let folders = [places.cwd, places.root(), folder];
    // Whoever types the arguments may be kept to the project, so only the file itself can name the person's files.
    let bare = fill("").filter(|_| owner == Owner::Person).unwrap_or_default();
    let own = imports::imports(&bare, &folders, places.user(), |_| true);
    let is_own = |file: &Path| !file.starts_with(places.root()) && own.iter().any(|import| import.path == file);
    let real = real_path(&path);
    let importer = |file: &Path| match owner {
        Owner::Person if !is_own(file) => (places.root(), Owner::Project),
        owner => (&*real, owner),
    };
    let in_reach = |file: &Path| is_own(file) || places.is_inside(file, importer(file).0);
    let mut expansion = Expansion { text: String::new(), files: vec![path.clone()] };
    if path.ends_with(SKILL_FILE) {
        expansion.text = format!("Follow the skill {name}, whose files are in {shown}:\n\n");
    }
    expansion.text += &text;
    if asks_to_run(&document.body) {
        expansion.text += &format!("\n\n{RUN_FIRST}");
    }
    let mut room = ATTACHED_BYTES;
    let mut seen = HashSet::new();
    for Import { path: file, .. } in imports::imports(&text, &folders, places.user(), in_reach) {
        let (importer, owner) = importer(&file);
        let admitted = places.admit_import(&file, importer, owner);
        if seen.insert(file.clone()) {
            expansion.attach(file, admitted, &mut room);
        }
    }
    Ok(Some(expansion))
}

impl Expansion {
    fn attach(&mut self, path: PathBuf, admitted: Result<PathBuf, LeftOut>, room: &mut usize) {
        let is_there = admitted.as_ref().is_ok_and(|real| real.is_file());
        match admitted.and_then(|real| imports::read(&path, &real)) {
            Ok(text) if text.len() <= *room => {
                *room -= text.len();
                self.text += &format!("\n\n# The file {}\n\n{}", path.display(), text.trim_end());
                self.files.push(path);
            }
            Err(cause) if !is_there => self.text += &format!("\n\n[{cause}]"),
            // The read tool takes long files, pictures and PDFs.
            _ => self.text += &format!("\n\n[{} cannot be shown here. Read what you need.]", path.display()),
        }
    }
}

fn asks_to_run(template: &str) -> bool {
    let begins_word = |at: usize| template[..at].chars().next_back().is_none_or(char::is_whitespace);
    template.match_indices("!`").any(|(at, _)| begins_word(at)) || template.lines().any(|line| line.trim() == "```!")
}

/// The file that a name stands for. As in Claude Code, a skill also answers to its folder's name, and a command to its
/// file's.
fn find(
    places: &Places<'_>,
    name: &str,
    packages: impl FnOnce() -> Vec<PathBuf>,
) -> Result<Option<(PathBuf, Owner)>, String> {
    let skills = skills(places);
    let commands = commands(places, &skills.items);
    let file = |skill: &Skill| (skill.path.clone(), skill.owner);
    let usable = || skills.items.iter().filter(|skill| !skill.model_only);
    let found = usable().find(|skill| skill.name == name).map(file).or_else(|| {
        let command = commands.items.iter().find(|command| command.name == name);
        command.map(|command| (command.path.clone(), command.owner))
    });
    if let Some(found) = found.or_else(|| usable().find(|skill| is_in_folder(&skill.path, name)).map(file)) {
        return Ok(Some(found));
    }
    let as_command = Path::new("commands").join(format!("{}.md", name.replace(':', "/")));
    let mut unusable = skills.left_out.iter().chain(&commands.left_out).filter(|it| it.severity != Severity::Note);
    if let Some(cause) = unusable.find(|it| it.path.ends_with(&as_command) || is_in_folder(&it.path, name)) {
        return Err(format!("/{name} cannot be used. {cause}"));
    }
    let nested = commands.items.into_iter().filter(|command| command.name.ends_with(&format!(":{name}")));
    let mut matching: Vec<_> = nested.map(|command| (command.name, (command.path, command.owner))).collect();
    if matching.is_empty() {
        matching.extend(of_packages(places, name, packages).iter().map(|skill| (skill.name.clone(), file(skill))));
    }
    if matching.len() > 1 {
        let names = crate::text::some_of(matching.iter().map(|(name, _)| format!("/{name}")), 10);
        return Err(format!("/{name} can mean several. Choose one of {names}."));
    }
    Ok(matching.pop().map(|(_, found)| found))
}

/// The skills of the project's other folders that `package:name` or a bare name can mean.
fn of_packages(places: &Places<'_>, name: &str, packages: impl FnOnce() -> Vec<PathBuf>) -> Vec<Skill> {
    let (mut folders, bare) = match name.split_once(':') {
        Some((package, bare)) => (vec![tidied(&places.root().join(package))], bare),
        None if name.contains('/') => return Vec::new(),
        None => (packages(), name),
    };
    folders.retain(|folder| folder.starts_with(places.root()));
    let is_meant = |skill: &Skill| skill.name.ends_with(&format!(":{bare}")) || is_in_folder(&skill.path, bare);
    let all = folders.iter().flat_map(|folder| package_skills(places, folder).items);
    all.filter(|skill| !skill.model_only && is_meant(skill)).collect()
}

fn is_in_folder(file: &Path, name: &str) -> bool {
    file.ends_with(SKILL_FILE) && file.parent().and_then(Path::file_name).is_some_and(|folder| folder == name)
}
