//! Claude Code's names for Horon's tools and their arguments, and its forms for their values. Hooks are written for those.

use base::hooks::{Hook, first_line};
use serde_json::{Map, Value, json};

/// Each argument by Horon's name and by Claude Code's.
pub type Fields = &'static [(&'static str, &'static str)];

/// Each tool by Horon's name and by Claude Code's, with its arguments.
const TOOLS: [(&str, &str, Fields); 12] = [
    (
        "bash",
        "Bash",
        &[
            ("command", "command"),
            ("timeout", "timeout"),
            ("reason", "description"),
            ("description", "description"),
            ("background", "run_in_background"),
            ("access", "dangerouslyDisableSandbox"),
        ],
    ),
    ("read", "Read", &[("path", "file_path"), ("offset", "offset"), ("limit", "limit")]),
    ("write", "Write", &[("path", "file_path"), ("content", "content")]),
    (
        "edit",
        "Edit",
        &[
            ("path", "file_path"),
            ("old_string", "old_string"),
            ("new_string", "new_string"),
            ("replace_all", "replace_all"),
        ],
    ),
    ("glob", "Glob", &[("pattern", "pattern"), ("path", "path")]),
    (
        "grep",
        "Grep",
        &[
            ("pattern", "pattern"),
            ("path", "path"),
            ("glob", "glob"),
            ("ignore_case", "-i"),
            ("context", "-C"),
            ("output", "output_mode"),
            ("multiline", "multiline"),
            ("limit", "head_limit"),
        ],
    ),
    ("fetch_url", "WebFetch", &[("url", "url"), ("offset", "offset")]),
    ("brave_search", "WebSearch", &[("query", "query")]),
    ("spawn_worker", "Agent", &[("task", "prompt"), ("agent", "subagent_type")]),
    ("plan", "TodoWrite", &[("steps", "todos")]),
    ("ask_user", "AskUserQuestion", &[("questions", "questions")]),
    ("propose_plan", "ExitPlanMode", &[("plan", "plan")]),
];

/// Claude Code's name for one of Horon's tools, and the names of its arguments.
pub fn counterpart(tool: &str) -> Option<(&'static str, Fields)> {
    TOOLS.iter().find(|(ours, ..)| *ours == tool).map(|(_, theirs, fields)| (*theirs, *fields))
}

/// A sentence for a hook whose matcher takes none of Horon's tools, and is not for those of a server or a plugin. It stays
/// in force all the same, as a client may bring such a tool.
pub fn misses_all_tools(hook: &Hook) -> Option<String> {
    let matcher = hook
        .matcher
        .text()
        .filter(|text| hook.event.is_for_calls() && !text.contains("mcp") && !text.contains("__"))?;
    let takes = |names: &[&str]| hook.matcher.matches(names);
    let is_met = TOOLS.iter().any(|(ours, theirs, _)| takes(&[theirs, ours]))
        || ["Task", "apply_patch", "job", "generate_image"].iter().any(|name| takes(&[name]));
    let name = format!("{} hook `{}`", hook.event, first_line(&hook.command));
    (!is_met).then(|| format!("The {name} runs for none of Horon's tools: check its matcher, {matcher:?}."))
}

/// A call's name and arguments as hooks know them, as far as they can be told without looking at the project.
pub fn usual_name(tool: &str, arguments: Value) -> (&str, Value) {
    match counterpart(tool) {
        Some((name, fields)) => (name, renamed(name, fields, &arguments).into()),
        None => (tool, arguments),
    }
}

/// A call's arguments as Claude Code's `tool` has them.
pub fn renamed(tool: &str, fields: Fields, arguments: &Value) -> Map<String, Value> {
    let given = fields.iter().filter(|(ours, _)| !arguments[ours].is_null());
    let mut input: Map<_, _> =
        given.map(|(ours, theirs)| ((*theirs).into(), to_theirs(theirs, &arguments[ours]))).collect();
    let (name, value) = match tool {
        "Bash" if arguments["terminal"] == true => ("run_in_background", true.into()),
        "WebFetch" => ("prompt", "".into()),
        "Agent" => ("description", first_line(arguments["task"].as_str().unwrap_or_default()).into()),
        _ => return input,
    };
    input.insert(name.into(), value);
    input
}

fn to_theirs(name: &str, value: &Value) -> Value {
    let each = |convert: fn(&Value) -> Value| value.as_array().into_iter().flatten().map(convert).collect();
    match (name, value.as_str()) {
        // A number beyond the hour that `bash` takes is in milliseconds already.
        ("timeout", _) => value.as_u64().map(|time| if time > 3600 { time } else { time * 1000 }).into(),
        ("dangerouslyDisableSandbox", access) => (access != Some("sandbox")).into(),
        ("output_mode", Some("lines")) => "content".into(),
        ("output_mode", Some("files")) => "files_with_matches".into(),
        ("todos", _) => each(|step| {
            let status = match step["status"].as_str() {
                Some("active") => "in_progress",
                Some("done") => "completed",
                _ => "pending",
            };
            json!({ "content": step["text"], "status": status, "activeForm": step["text"] })
        }),
        ("questions", _) => each(|item| {
            let choices = item["choices"].as_array().into_iter().flatten();
            let options: Value = choices.map(|label| json!({ "label": label, "description": "" })).collect();
            json!({ "question": item["question"], "header": "", "options": options, "multiSelect": item["multiple"] == true })
        }),
        _ => value.clone(),
    }
}

/// The tools themselves know Claude Code's names for choices and for the fields of items.
pub fn to_ours(name: &str, value: &Value) -> Value {
    match (name, value.as_u64()) {
        ("timeout", Some(milliseconds)) => milliseconds.div_ceil(1000).into(),
        ("dangerouslyDisableSandbox", _) => (if *value == true { "full" } else { "sandbox" }).into(),
        _ => value.clone(),
    }
}
