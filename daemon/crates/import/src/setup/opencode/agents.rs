//! Turns opencode's agents into agent types. A type has a tool or lacks it, so a tool of which any use was denied is
//! taken away.

use std::path::Path;

use base::policy::fits;
use harness_api::ImportKind;
use serde_json::{Value, json};
use yaml_rust2::{Yaml, YamlLoader};

use super::rules::{self, Entry};
use crate::setup::documents;
use crate::setup::files::unreadable;
use crate::setup::found::{Label, Setup};
use crate::setup::rules::Effect;

/// Each action, with the tools that do it in Horon.
const TOOLS: [(&str, &str); 10] = [
    ("bash", "bash, job"),
    ("read", "read"),
    ("edit", "edit, write"),
    ("grep", "grep"),
    ("glob", "glob"),
    ("webfetch", "fetch_url"),
    ("websearch", "brave_search"),
    ("task", "spawn_worker"),
    ("todowrite", "plan"),
    ("question", "ask_user"),
];

pub fn in_folder(setup: &mut Setup, folder: &Path, servers: &[&str]) {
    for (label, text) in documents::markdown_in(setup, ImportKind::AgentType, folder) {
        match split(&text) {
            Ok((header, body)) => add(setup, label, &header, &body, servers),
            Err(cause) => setup.leave_out(&label, unreadable(cause)),
        }
    }
}

pub fn add(setup: &mut Setup, mut label: Label, agent: &Value, prompt: &str, servers: &[&str]) {
    if agent["disable"] == true || agent["disabled"] == true {
        return setup.leave_out(&label, crate::setup::servers::TURNED_OFF);
    }
    let entries = rules::entries(agent);
    if agent.get("model").is_some() {
        label = label.noting("It uses the session's model.");
    }
    if entries.iter().any(|entry| entry.effect == Some(Effect::Ask)) {
        label = label.noting("Where it asked, the session's mode decides.");
    }
    let is_taken = |covers: &dyn Fn(&Entry) -> bool| {
        let denies = |entry: &Entry| entry.effect.is_none_or(|effect| effect == Effect::Deny);
        let own = entries.iter().filter(|entry| covers(entry));
        own.fold(false, |is_taken, entry| denies(entry) || is_taken && entry.pattern != "*")
    };
    let mut taken: Vec<String> = Vec::new();
    for (action, tools) in TOOLS {
        // Turning on `write` does not give back what turning off `edit` took.
        let is_off =
            entries.iter().any(|it| it.key == "tools" && it.action == action && it.effect == Some(Effect::Deny));
        taken.extend((is_off || is_taken(&|entry| fits(&entry.action, action))).then(|| tools.into()));
    }
    for entry in entries.iter().filter(|entry| is_taken(&|other| other.action == entry.action)) {
        taken.extend(rules::mcp_tools(&entry.action, servers));
    }
    taken.dedup();
    let taken = (!taken.is_empty()).then(|| taken.join(", "));
    label.notes.extend(taken.iter().map(|taken| format!("It goes without {taken}.")));
    let header = json!({ "description": agent["description"], "disallowedTools": taken });
    documents::add_text(setup, label, "agents", &header, prompt);
}

/// The header, with its nested tables, and the text below it.
fn split(text: &str) -> Result<(Value, String), String> {
    let document = base::catalog::Document::parse(text)?;
    let mut lines = text.trim_start().lines();
    let has_header = lines.next().is_some_and(|line| line.trim_end() == "---");
    // A description is often no valid YAML, and has been read already.
    let mut is_description = false;
    let header = lines.take_while(|line| has_header && line.trim_end() != "---").map(|line| {
        if !line.is_empty() && !line.starts_with(char::is_whitespace) {
            is_description = line.starts_with("description:");
        }
        if is_description { "" } else { line }
    });
    let header = YamlLoader::load_from_str(&header.collect::<Vec<_>>().join("\n"))
        .map_err(|error| format!("its header is no YAML: {}", error.info()))?;
    let mut header = header.first().map(as_json).filter(Value::is_object).unwrap_or_default();
    header["description"] = document.text("description").into();
    Ok((header, document.body))
}

fn as_json(yaml: &Yaml) -> Value {
    match yaml {
        Yaml::String(text) => text.as_str().into(),
        Yaml::Boolean(is_on) => (*is_on).into(),
        Yaml::Array(items) => items.iter().map(as_json).collect(),
        Yaml::Hash(pairs) => pairs.iter().filter_map(|(key, value)| Some((key.as_str()?, as_json(value)))).collect(),
        _ => Value::Null,
    }
}
