//! A tool call in Claude Code's names, as hooks are shown it, and the way back for arguments that a hook has changed.
//! One call is shown several times if it changes several files.

use std::path::{Path, PathBuf};

use base::hooks::Subject;
use base::policy::{Site, expand_home, tidied};
use serde_json::{Map, Value, json};
use session_store::record::{FileChange, FileDiff};

use super::names::{Fields, counterpart, renamed, to_ours};
use super::set::Entry;
use crate::boundary::Effect;
use crate::io::files::patch::{self, Action, Hunk, Mark, Section};
use crate::tools::Context;

#[derive(Clone)]
pub struct ShownCall {
    pub name: String,
    pub input: Map<String, Value>,
    /// The folder that a command runs in.
    pub cwd: Option<PathBuf>,
    /// The file that it reads or changes, or the folder that it searches.
    pub path: Option<PathBuf>,
    /// It shows the call once more, such as under the name of the link that the model gave.
    pub is_for_guards: bool,
    /// The tool that the model called.
    own_name: String,
    url: Option<url::Url>,
    form: Form,
}

#[derive(Clone, Copy)]
enum Form {
    Renamed(Fields),
    /// The arguments are the tool's own.
    Same,
    /// They are those of the tool that `mcp_call` stands in for.
    Wrapped,
    /// A command that is typed into a job. It is whole if it is one line, and nothing was typed before it.
    Typed {
        is_whole: bool,
    },
    Patch,
    /// The file that a picture is saved in.
    Picture,
}

/// `arguments` are as the tool gets them. `is_own` is false for a client's tool, also one with the name of ours.
pub fn show(tool: &str, is_own: bool, arguments: &Value, effect: &Effect, context: &Context) -> Vec<ShownCall> {
    let fields = |value: &Value| value.as_object().cloned().unwrap_or_default();
    let mut shown = ShownCall {
        name: tool.into(),
        input: fields(arguments),
        cwd: None,
        path: None,
        is_for_guards: false,
        own_name: tool.into(),
        url: None,
        form: Form::Same,
    };
    if let Some((name, names)) = counterpart(tool).filter(|_| is_own) {
        shown.show_as(name, renamed(name, names, arguments), Form::Renamed(names));
    }
    let diffs = diffs(effect);
    match effect {
        _ if !is_own => {}
        _ if tool == "apply_patch" => {
            let sections = patch::parse(arguments["input"].as_str().unwrap_or_default()).unwrap_or_default();
            return diffs.iter().flat_map(|diff| shown.part_of_patch(diff, &sections, context)).collect();
        }
        _ if tool == "generate_image" => {
            let input = fields(&json!({ "file_path": "", "content": "" }));
            let write = ShownCall { name: "Write".into(), input, form: Form::Picture, ..shown.clone() };
            let named = named(arguments["path"].as_str().unwrap_or_default(), context);
            let writes = diffs.iter().flat_map(|diff| write.clone().at(diff.path.clone(), named.clone()));
            return [shown].into_iter().chain(writes.map(|it| ShownCall { is_for_guards: true, ..it })).collect();
        }
        Effect::Command { command, cwd, typing: Some(typing), .. } => {
            let is_whole = typing.keys == *command && arguments["input"] == *command;
            let input = json!({ "command": command.trim_end(), "description": format!("Typed into {}", typing.job) });
            shown.show_as("Bash", fields(&input), Form::Typed { is_whole });
            shown.cwd = Some(cwd.clone());
        }
        Effect::Command { cwd, .. } => shown.cwd = Some(cwd.clone()),
        Effect::Fetch { url, .. } => shown.url = Some(url.clone()),
        Effect::Tool { name, arguments } if name != tool => {
            shown.show_as(name, fields(arguments), Form::Wrapped);
        }
        _ if matches!(shown.form, Form::Renamed(_)) && matches!(tool, "read" | "write" | "edit" | "glob" | "grep") => {
            let named = named(arguments["path"].as_str().unwrap_or("."), context);
            let real = match effect {
                Effect::Read { path } if tool != "glob" => path.clone(),
                Effect::Write { diff, .. } => diff.path.clone(),
                _ => context.boundary.locate(&context.cwd, &named),
            };
            return shown.at(real, named);
        }
        _ => {}
    }
    vec![shown]
}

impl ShownCall {
    /// Whether the hook's `matcher` and `if` take this call.
    pub fn concerns(&self, entry: &Entry, context: &Context) -> bool {
        let earlier_name = if self.name == "Agent" { "Task" } else { &self.name };
        // A hook that names the tool sees it under that name already.
        let own_name = if matches!(self.form, Form::Picture) { &self.name } else { &self.own_name };
        let names = [&*self.name, own_name, earlier_name];
        let holds = |condition: &base::hooks::Condition| {
            let paths = context.boundary.paths();
            let site = Site {
                cwd: &context.cwd,
                project: &paths.project.root,
                is_repository: paths.project.git.is_some(),
                user: paths.user.as_deref(),
                has_sandbox: true,
            };
            let subject = match (&self.cwd, &self.path, &self.url) {
                (Some(_), ..) => Subject::Command(self.text("command")),
                (_, Some(path), _) => Subject::Path(path),
                (.., Some(url)) => Subject::Url(url),
                _ => Subject::Other,
            };
            condition.holds(&names, subject, &site)
        };
        entry.matcher.matches(&names) && entry.condition.as_ref().is_none_or(holds)
    }

    /// The tool's own arguments with a hook's changes. The error is for the model.
    pub fn changed(&self, mut arguments: Value, wanted: &Map<String, Value>) -> Result<Value, String> {
        match self.form {
            Form::Same => return Ok(wanted.clone().into()),
            Form::Wrapped => arguments["arguments"] = wanted.clone().into(),
            Form::Renamed(fields) => {
                for (name, value) in wanted.iter().filter(|(name, value)| self.input.get(*name) != Some(value)) {
                    let ours = fields.iter().find(|(_, theirs)| theirs == name).map(|(ours, _)| *ours);
                    // A fetch has no prompt here, and a worker no description.
                    if ours.is_some() || !self.input.contains_key(name) {
                        arguments[ours.unwrap_or(name)] = to_ours(name, value);
                    }
                }
            }
            Form::Typed { is_whole: true } => {
                let command = wanted.get("command").and_then(Value::as_str).unwrap_or(self.text("command"));
                let end =
                    if arguments["input"].as_str().is_some_and(|typed| typed.ends_with('\n')) { "\n" } else { "" };
                arguments["input"] = format!("{command}{end}").into();
            }
            Form::Typed { .. } => return Err("Clear the line with Ctrl-C, and type it in one piece.".into()),
            Form::Patch => return Err("Make this change with edit or write.".into()),
            Form::Picture => arguments["path"] = wanted.get("file_path").unwrap_or(&arguments["path"]).clone(),
        }
        Ok(arguments)
    }

    /// Whether a hook's arguments differ from those that it was shown.
    pub fn differs_from(&self, wanted: &Map<String, Value>) -> bool {
        match self.form {
            Form::Same | Form::Wrapped => self.input != *wanted,
            _ => wanted.iter().any(|(name, value)| self.input.get(name) != Some(value)),
        }
    }

    pub(super) fn text(&self, name: &str) -> &str {
        self.input.get(name).and_then(Value::as_str).unwrap_or_default()
    }

    fn show_as(&mut self, name: &str, input: Map<String, Value>, form: Form) {
        self.name = name.into();
        self.input = input;
        self.form = form;
    }

    /// A guard may know a file by either name.
    fn at(self, real: PathBuf, named: PathBuf) -> Vec<Self> {
        let under = |path: PathBuf, is_for_guards| {
            let mut shown = Self { is_for_guards, ..self.clone() };
            let field = if matches!(&*self.name, "Glob" | "Grep") { "path" } else { "file_path" };
            shown.input.insert(field.into(), path.to_string_lossy().into());
            Self { path: Some(path), ..shown }
        };
        let link = (named.file_name() != real.file_name() && named.is_symlink()).then(|| under(named, true));
        [under(real, false)].into_iter().chain(link).collect()
    }

    /// A new file is shown as a write and all else as an edit, with the lines of all of its hunks.
    fn part_of_patch(&self, diff: &FileDiff, sections: &[Section<'_>], context: &Context) -> Vec<Self> {
        let name_in = |section: &Section<'_>| {
            let moved = if let Action::Update { move_to, .. } = section.action { move_to } else { None };
            let mut names = [section.path].into_iter().chain(moved).map(|path| named(path, context));
            names.find(|path| context.boundary.locate(&context.cwd, path) == diff.path)
        };
        let mut own: Vec<_> = sections.iter().filter(|section| name_in(section).is_some()).collect();
        let named = own.first().and_then(|section| name_in(section)).unwrap_or_else(|| diff.path.clone());
        // The patch only spelled its name alike, and no guard must miss what goes into it.
        if own.is_empty() {
            own.extend(sections);
        }
        let mut old = String::new();
        let mut new = String::new();
        for section in &own {
            match &section.action {
                Action::Add(content) => new += content,
                Action::Delete => {}
                Action::Update { hunks, .. } => {
                    old += &lines(hunks, Mark::Added);
                    new += &lines(hunks, Mark::Removed);
                }
            }
        }
        let is_whole = own.iter().any(|section| matches!(section.action, Action::Add(_)));
        let (name, input) = match is_whole && diff.change != FileChange::Deleted {
            true => ("Write", json!({ "file_path": "", "content": new })),
            false => ("Edit", json!({ "file_path": "", "old_string": old, "new_string": new })),
        };
        let input = input.as_object().cloned().unwrap_or_default();
        Self { name: name.into(), input, form: Form::Patch, ..self.clone() }.at(diff.path.clone(), named)
    }
}

fn diffs(effect: &Effect) -> Vec<&FileDiff> {
    match effect {
        Effect::Write { diff, .. } => vec![diff],
        Effect::All(parts) => parts.iter().flat_map(diffs).collect(),
        _ => Vec::new(),
    }
}

fn lines(hunks: &[Hunk], left_out: Mark) -> String {
    let kept = hunks.iter().flat_map(|hunk| &hunk.lines).filter(|(mark, _)| *mark != left_out);
    kept.flat_map(|(_, line)| [line, "\n"]).collect()
}

/// The absolute path, with its links as they are.
fn named(path: impl AsRef<Path>, context: &Context) -> PathBuf {
    tidied(&context.cwd.join(expand_home(&path.as_ref().to_string_lossy(), context.env.user_home())))
}
