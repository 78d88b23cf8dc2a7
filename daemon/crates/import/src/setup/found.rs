//! What a set-up comes to in Horon's terms: the things that can be copied, and a report of the rest.

use std::path::{Path, PathBuf};

use base::policy::Rule;
use harness_api::{ImportItem, ImportKind, ImportStatus};
use serde_json::{Map, Value};

#[derive(Debug, Default)]
pub struct Setup {
    pub instructions: Vec<Found<String>>,
    pub rules: Vec<Found<ScopedRule>>,
    pub servers: Vec<Found<Server>>,
    pub hooks: Vec<Found<Hook>>,
    /// Commands, agent types and skills.
    pub documents: Vec<Found<Document>>,
    /// What is left out, and what Horon reads where it lies. Nothing in it is masked yet.
    pub remarks: Vec<ImportItem>,
    pub secrets: super::Secrets,
    pub(super) lost_guards: Vec<super::hooks::LostGuard>,
}

#[derive(Clone, Debug)]
pub struct Found<T> {
    pub label: Label,
    pub value: T,
}

/// How the report names a thing.
#[derive(Clone, Debug)]
pub struct Label {
    pub kind: ImportKind,
    pub name: String,
    pub from: PathBuf,
    /// Sentences on how the copy differs.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ScopedRule {
    pub rule: Rule,
    pub deny: bool,
    /// The main root of the project that it is for. None for all.
    pub project: Option<PathBuf>,
    /// Its file lies in the project, and is the person's own only if git does not track it.
    pub is_from_local_file: bool,
}

#[derive(Clone, Debug)]
pub struct Server {
    /// The keys of `[mcp.NAME]`.
    pub table: Map<String, Value>,
    /// The main root of the project that it is for. None for all.
    pub project: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hook {
    pub event: String,
    pub matcher: String,
    /// The entry of a `hooks` list, with its command.
    pub handler: Value,
}

#[derive(Clone, Debug)]
pub struct Document {
    /// From Horon's home.
    pub path: PathBuf,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Text(String),
    /// A folder's files: the path of each in it, and the file to copy.
    Folder(Vec<(PathBuf, PathBuf)>),
}

impl Label {
    pub fn new(kind: ImportKind, name: impl Into<String>, from: &Path) -> Self {
        Self { kind, name: name.into(), from: from.into(), notes: Vec::new() }
    }

    /// Named after the file.
    pub fn of_file(kind: ImportKind, file: &Path) -> Self {
        Self::new(kind, file.file_name().unwrap_or_default().to_string_lossy(), file)
    }

    pub fn noting(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn with<T>(self, value: T) -> Found<T> {
        Found { label: self, value }
    }

    /// The notes follow the detail of what is copied.
    pub fn item(&self, status: ImportStatus, detail: impl Into<String>) -> ImportItem {
        let is_copied = matches!(status, ImportStatus::New | ImportStatus::Copied);
        let notes = self.notes.iter().filter(|_| is_copied);
        ImportItem {
            kind: self.kind,
            name: self.name.clone(),
            from: self.from.display().to_string(),
            status,
            detail: notes.fold(detail.into(), |detail, note| format!("{detail} {note}")),
        }
    }
}

impl Setup {
    pub(super) fn leave_out(&mut self, label: &Label, reason: impl Into<String>) {
        self.remarks.push(label.item(ImportStatus::LeftOut, reason));
    }

    pub(super) fn read_in_place(&mut self, label: &Label) {
        self.remarks.push(label.item(ImportStatus::Present, "Horon reads it where it lies."));
    }

    /// Names each of these entries of a folder that is there, and not empty, with its reason. None is opened.
    pub(super) fn leave_out_entries(&mut self, folder: &Path, entries: &[(&str, &str)]) {
        for (name, reason) in entries {
            let path = folder.join(name);
            if path.is_file() || path.is_dir() && !base::files::list(&path).is_empty() {
                self.leave_out(&Label::of_file(ImportKind::Setting, &path), *reason);
            }
        }
    }

    /// Names the keys of a config that no reader has taken. Their values may be secret, and are never shown.
    pub(super) fn leave_out_settings(&mut self, file: &Path, config: &Value, taken: &[&str]) {
        let keys = config.as_object().into_iter().flat_map(Map::keys);
        for key in keys.filter(|key| *key != "$schema" && !taken.contains(&key.as_str())) {
            self.leave_out(&Label::new(ImportKind::Setting, key, file), why_not(key));
        }
    }
}

pub(super) const SIGN_IN: &str = "Horon never takes a sign-in, and does not open this file.";
pub(super) const PLUGINS: &str = "Another agent's plugins and tools do not run in Horon, nor does what they bring.";
pub(super) const NO_SUCH_SETTING: &str = "Horon has no such setting.";

fn why_not(key: &str) -> String {
    let key = key.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| key.contains(word));
    let reason = if has(&["model", "provider", "effort", "profile", "apikey", "base_url"]) {
        "Models, providers and their keys are not carried over. Choose them in Horon's settings."
    } else if has(&["sandbox", "approval", "defaultmode", "permissions"]) {
        "Horon has its own modes and sandbox."
    } else if key == "projects" || has(&["mcpjsonservers", "projectmcpservers"]) {
        return format!("Trust in a project is not carried over. {}", base::advice::GIVE_TRUST.text());
    } else if has(&["plugin", "marketplace"]) {
        PLUGINS
    } else if key == "env" || has(&["environment"]) {
        "Commands and hooks get the variables of your shell. Set these there."
    } else if has(&["instructions"]) || ["command", "commands", "agent", "agents"].contains(&key.as_str()) {
        "Horon takes these from files: AGENTS.md, and those in commands/ and agents/."
    } else {
        NO_SUCH_SETTING
    };
    reason.into()
}
