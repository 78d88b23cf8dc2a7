//! Puts the other agents' tool calls in the terms of Horon's tools, so that they get the same cards and the model sees
//! examples of calls that it can make. A tool that Horon lacks keeps its name and its arguments.

use std::path::PathBuf;

use serde_json::{Map, Value, json};
use session_store::record::{FileChange, FileDiff, PlanStep, StepStatus, View};

use super::lines::Fields;

const LARGEST_PATCH: usize = 256 << 10;
const PATH: Argument = ("path", &["file_path", "filePath", "path"]);

/// One of Horon's arguments, and its names elsewhere.
type Argument = (&'static str, &'static [&'static str]);

/// Horon's tool, the other agents' names for it, and its arguments. A call that lacks the first of those is not mapped.
const EQUIVALENTS: [(&str, &[&str], &[Argument]); 9] = [
    (
        "bash",
        &["Bash", "bash", "exec_command", "shell", "shell_command", "local_shell", "container.exec"],
        &[("command", &["command", "cmd"]), ("workdir", &["workdir", "working_directory"])],
    ),
    ("read", &["Read", "read", "view_image"], &[PATH, ("offset", &["offset"]), ("limit", &["limit"])]),
    ("write", &["Write", "write"], &[PATH, ("content", &["content"])]),
    (
        "edit",
        &["Edit", "edit"],
        &[
            PATH,
            ("old_string", &["old_string", "oldString"]),
            ("new_string", &["new_string", "newString"]),
            ("replace_all", &["replace_all", "replaceAll"]),
        ],
    ),
    ("apply_patch", &["apply_patch"], &[("input", &["input", "patchText"])]),
    ("grep", &["Grep", "grep"], &[("pattern", &["pattern"]), PATH, ("glob", &["glob", "include"])]),
    ("glob", &["Glob", "glob"], &[("pattern", &["pattern"]), PATH]),
    ("fetch_url", &["WebFetch", "webfetch"], &[("url", &["url"])]),
    ("spawn_worker", &["Agent", "Task", "task"], &[("task", &["prompt"])]),
];

pub struct Mapped {
    pub name: String,
    /// A JSON object.
    pub arguments: String,
    pub expected: Option<View>,
}

pub fn map(name: &str, input: &Value) -> Mapped {
    if let Some(steps) = plan(name, input) {
        let arguments = json!({ "steps": steps }).to_string();
        return Mapped { name: "plan".into(), arguments, expected: Some(View::Plan { steps }) };
    }
    let (name, arguments) = equivalent(name, input).unwrap_or_else(|| match input {
        Value::Object(_) => (name, input.to_string()),
        Value::Null => (name, "{}".into()),
        _ => (name, json!({ "input": input }).to_string()),
    });
    Mapped { name: name.into(), arguments, expected: None }
}

fn equivalent(name: &str, input: &Value) -> Option<(&'static str, String)> {
    let (own, _, arguments) = EQUIVALENTS.iter().find(|(_, names, _)| names.contains(&name))?;
    let mut mapped = Map::new();
    for (own, names) in *arguments {
        match names.iter().map(|name| &input[name]).find(|value| !value.is_null()) {
            Some(Value::Array(words)) => mapped.insert((*own).into(), command_line(words).into()),
            Some(value) => mapped.insert((*own).into(), value.clone()),
            None if mapped.is_empty() => return None,
            None => continue,
        };
    }
    Some((own, Value::Object(mapped).to_string()))
}

/// What a person would type for a program and its arguments.
fn command_line(words: &[Value]) -> String {
    let words: Vec<_> = words.iter().filter_map(Value::as_str).collect();
    if let [shell, "-c" | "-lc", script] = words[..]
        && shell.ends_with("sh")
    {
        return script.into();
    }
    words.into_iter().map(base::text::shell_word).collect::<Vec<_>>().join(" ")
}

fn plan(name: &str, input: &Value) -> Option<Vec<PlanStep>> {
    let (list, text) = match name {
        "TodoWrite" | "todowrite" => ("todos", "content"),
        "update_plan" => ("plan", "step"),
        _ => return None,
    };
    let step = |item: &Value| {
        let status = match item.text("status") {
            "cancelled" => return None,
            "completed" => StepStatus::Done,
            "in_progress" => StepStatus::Active,
            _ => StepStatus::Pending,
        };
        Some(PlanStep { text: item.text(text).into(), status })
    };
    Some(input[list].as_array()?.iter().filter_map(step).collect())
}

/// A change from its unified diff, which may have a header.
pub fn diff(path: &str, change: FileChange, unified: &str) -> FileDiff {
    let start = if unified.starts_with("@@") { Some(0) } else { unified.find("\n@@").map(|at| at + 1) };
    let hunks = &unified[start.unwrap_or(unified.len())..];
    let count = |sign: char| hunks.lines().filter(|line| line.starts_with(sign)).count() as u64;
    let patch = (hunks.len() <= LARGEST_PATCH).then(|| hunks.into());
    FileDiff { path: path.into(), change, added: count('+'), removed: count('-'), patch }
}

/// A file that was added or deleted with this content.
pub fn whole_file(path: &str, change: FileChange, content: &str) -> FileDiff {
    let lines = content.lines().count();
    let (sign, header) = match change {
        FileChange::Deleted => ("-", format!("@@ -1,{lines} +0,0 @@\n")),
        _ => ("+", format!("@@ -0,0 +1,{lines} @@\n")),
    };
    let signed: String = content.lines().flat_map(|line| [sign, line, "\n"]).collect();
    diff(path, change, &(header + &signed))
}

/// The files whose content a mapped call or its result carries, as the call names them.
pub fn files(name: &str, arguments: &str, view: Option<&View>) -> Vec<PathBuf> {
    match (name, view) {
        (_, Some(View::Edit { diff })) => vec![diff.path.clone()],
        (_, Some(View::Patch { diffs })) => diffs.iter().map(|diff| diff.path.clone()).collect(),
        ("read" | "write" | "edit", _) => {
            let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
            arguments["path"].as_str().map(PathBuf::from).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

/// The bytes of a view's texts.
pub fn size(view: &View) -> usize {
    let of_diff = |diff: &FileDiff| diff.path.as_os_str().len() + diff.patch.as_ref().map_or(0, String::len);
    match view {
        View::Edit { diff } => of_diff(diff),
        View::Patch { diffs } => diffs.iter().map(of_diff).sum(),
        View::Plan { steps } => steps.iter().map(|step| step.text.len()).sum(),
        _ => 0,
    }
}
