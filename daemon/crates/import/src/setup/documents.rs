//! Finds the instructions, prompt commands, agent types and skills that Horon does not read where they lie.

use std::path::{Path, PathBuf};

use base::catalog::{self, SKILL_FILE};
use base::policy::real_path;
use harness_api::ImportKind;
use serde_json::{Value, json};

use super::agent::{Agent, Computer};
use super::files::{self, has_extension, pairs};
use super::found::{Content, Document, Label, Setup};

const MOST_SKILL_FILES: usize = 2_000;
const LARGEST_SKILL: u64 = 64 << 20;

/// A file of personal instructions, with what it imports written out.
pub fn instructions(setup: &mut Setup, file: &Path, user: &Path) {
    let label = Label::of_file(ImportKind::Instructions, file);
    if files::is_sign_in(file) {
        return setup.leave_out(&label, super::found::SIGN_IN);
    }
    match catalog::with_imports(file, user) {
        Ok(Some(inlined)) => {
            for left_out in &inlined.left_out {
                let label = Label::new(ImportKind::Instructions, left_out.path.display().to_string(), file);
                setup.leave_out(&label, format!("This import is left out: {}.", left_out.cause));
            }
            add_instructions(setup, label, &inlined.text);
        }
        Ok(None) => {}
        Err(cause) => setup.leave_out(&label, files::unreadable(cause)),
    }
}

pub fn add_instructions(setup: &mut Setup, label: Label, text: &str) {
    let text = text.replace("\r\n", "\n");
    if !text.trim().is_empty() {
        setup.instructions.push(label.with(text.trim().to_owned()));
    }
}

/// Each Markdown file at any depth, with its name: its path in the folder, without the ending.
pub fn markdown_in(setup: &mut Setup, kind: ImportKind, folder: &Path) -> Vec<(Label, String)> {
    let found = files::search(folder, &|path| has_extension(path, "md") && !path.is_dir());
    let found = found.inspect_err(|reason| setup.leave_out(&Label::of_file(kind, folder), reason)).unwrap_or_default();
    let read = |file: PathBuf| {
        let name = file.strip_prefix(folder).unwrap_or(&file).with_extension("");
        let label = Label::new(kind, name.to_string_lossy().replace('\\', "/"), &file);
        let text =
            files::text(&file, base::text::LARGEST).and_then(|text| text.ok_or("It is a link to nothing.".into()));
        text.inspect_err(|reason| setup.leave_out(&label, reason)).ok().map(|text| (label, text))
    };
    found.into_iter().filter_map(read).collect()
}

/// The prompt commands of a folder.
pub fn commands(setup: &mut Setup, folder: &Path) {
    for (label, text) in markdown_in(setup, ImportKind::Command, folder) {
        match catalog::Document::parse(&text) {
            Ok(document) => {
                let keys = ["description", "argument-hint", "model", "agent", "subtask"];
                let header = keys.iter().filter_map(|key| Some((key.to_string(), document.text(key)?.into())));
                command(setup, label, &Value::Object(header.collect()), &document.body);
            }
            Err(cause) => setup.leave_out(&label, files::unreadable(cause)),
        }
    }
}

/// The header keeps only what describes the command: a model's or an agent's name means nothing in Horon.
pub fn command(setup: &mut Setup, mut label: Label, header: &Value, template: &str) {
    if ["model", "agent", "subtask"].iter().any(|key| header.get(key).is_some()) {
        label = label.noting("It runs in the session as that is, without its own model or agent.");
    }
    let header = json!({ "description": header["description"], "argument-hint": header["argument-hint"] });
    add_text(setup, label, "commands", &header, template);
}

/// Adds `folder/NAME.md`. JSON's values are YAML too, so each field of the header is written as JSON.
pub fn add_text(setup: &mut Setup, label: Label, folder: &str, header: &Value, body: &str) {
    let is_plain = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && !part.contains(|c: char| c.is_control() || r#"\:*?"<>|"#.contains(c))
    };
    if !label.name.split('/').all(is_plain) {
        return setup.leave_out(&label, "Its name cannot be that of a file.");
    }
    if body.trim().is_empty() {
        return setup.leave_out(&label, "It has no prompt of its own.");
    }
    let fields: String =
        pairs(header).filter(|(_, value)| !value.is_null()).map(|(key, value)| format!("{key}: {value}\n")).collect();
    let content = Content::Text(format!("---\n{fields}---\n\n{}\n", body.trim()));
    let path = Path::new(folder).join(format!("{}.md", label.name));
    setup.documents.push(label.with(Document { path, content }));
}

/// The skills of a folder, but for those whose real folder is among `turned_off`.
pub fn skills(setup: &mut Setup, folder: &Path, turned_off: &[PathBuf], computer: &Computer<'_>) {
    let shared =
        [computer.user.join(".agents"), computer.folder(Agent::Claude)].map(|it| real_path(&it.join("skills")));
    let found = files::search(folder, &|path| path.join(SKILL_FILE).is_file());
    let found = found.inspect_err(|reason| setup.leave_out(&Label::of_file(ImportKind::Skill, folder), reason));
    for skill in found.unwrap_or_default() {
        let label = Label::of_file(ImportKind::Skill, &skill);
        let real = real_path(&skill);
        // Installers keep one copy there, and link each agent to it.
        if shared.iter().any(|shared| real.starts_with(shared)) {
            setup.read_in_place(&label);
        } else if turned_off.contains(&real) {
            setup.leave_out(&label, super::servers::TURNED_OFF);
        } else {
            match skill_files(&real) {
                Ok(files) => {
                    let path = Path::new("skills").join(skill.strip_prefix(folder).unwrap_or(Path::new(&label.name)));
                    setup.documents.push(label.with(Document { path, content: Content::Folder(files) }));
                }
                Err(reason) => setup.leave_out(&label, reason),
            }
        }
    }
}

/// The model may read a skill of Horon's home without asking, so hidden files such as `.env` stay behind, and a link
/// may lead out of the folder only to Markdown.
fn skill_files(skill: &Path) -> Result<Vec<(PathBuf, PathBuf)>, String> {
    let leaves = |path: &Path| !real_path(path).starts_with(skill);
    let found = files::search(skill, &|path| !path.is_dir() || leaves(path))?;
    let mut bytes = 0;
    let mut files = Vec::new();
    for file in found {
        let name = file.strip_prefix(skill).unwrap_or(&file).to_owned();
        let real = real_path(&file);
        if leaves(&file) && !has_extension(&real, "md") || files::is_sign_in(&real) || !real.is_file() {
            return Err(format!("Its {} is a sign-in, a link that leaves it, or no regular file.", name.display()));
        }
        bytes += real.metadata().map_err(files::unreadable)?.len();
        files.push((name, real));
    }
    if files.len() > MOST_SKILL_FILES || bytes > LARGEST_SKILL {
        return Err(format!("It has more than {MOST_SKILL_FILES} files or {} MiB.", LARGEST_SKILL >> 20));
    }
    Ok(files)
}
